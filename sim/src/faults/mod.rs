//! The fault simulator: a seeded half minute of play, with everything going wrong, under the checkers.
//!
//! A seed decides the network, the disk, what the players do and every fault, so a failure replays exactly.

mod audit;
mod fault_injection;
mod workload;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use dee_compiler::Folder;
use dee_model::time::Time;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde::Serialize;

use crate::{Cluster, Conditions, Options, SimError};
use fault_injection::Mischief;
use workload::Crowd;

/// How long faults go on for. Recovery and the audit come after.
const STORM: Duration = Duration::from_secs(30);
const STEP_S: f64 = 0.1;
const DYNAMIC_NODES: usize = 3;
const GATEWAYS: usize = 2;
const PLAYERS: usize = 8;
const ASSET_BYTES: usize = 200 << 10;

macro_rules! game {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../content/simulation/", $path)))),*] };
}
const GAME: [(&str, &str); 7] = game![
    "game.toml",
    "rules/auditor.lua",
    "rules/load.lua",
    "rules/players.lua",
    "rules/things.lua",
    "worlds/main.lua",
    "worlds/void.lua"
];

/// What happened in one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Run {
    /// The seed.
    pub seed: u64,
    /// The first invariant that was broken, if any was.
    pub failure: Option<String>,
    /// Every fault, with the second at which it began.
    pub faults: Vec<String>,
    /// Processes killed.
    pub kills: u64,
    /// Times that a watched body was seen to change node.
    pub handoffs: u64,
    /// Payments that clients were told had happened.
    pub confirmed: u64,
    /// Packets sent in all. Two runs that differ anywhere are very unlikely to agree on it.
    pub packets: u64,
}

/// Plays one seed.
pub fn simulate(seed: u64) -> Run {
    let mut run = Run { seed, ..Run::default() };
    run.failure = match catch_unwind(AssertUnwindSafe(|| play(&mut run))) {
        Ok(result) => result.err().map(|error| error.to_string()),
        Err(panic) => {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Some(format!("a core panicked: {}", text.unwrap_or("no message")))
        }
    };
    run
}

/// The game's files. Each edition differs in something that reaches live bodies and clients, and every other one in
/// an asset that is larger than the store's whole log.
fn edition(number: u64) -> impl Iterator<Item = (String, Vec<u8>)> {
    let mass = format!("mass = {}", 10 + number);
    let files = GAME.map(|(path, text)| (path.to_owned(), text.replace("mass = 10", &mass).into_bytes()));
    files.into_iter().chain([("assets/bulk.bin".to_owned(), vec![(number / 2) as u8; ASSET_BYTES])])
}

fn options(random: &mut Pcg64) -> Options {
    let mut up_to = |choices: &[u64]| Duration::from_micros(choices[random.random_range(..choices.len())]);
    let (border_delay, jitter) = (up_to(&[0, 500, 5_000]), up_to(&[200, 2_000, 20_000]));
    let (commit_delay, delay) = (up_to(&[1_000, 10_000, 80_000]), up_to(&[1_000, 30_000, 75_000]));
    // Slow handlers come from a slow processor, which costs the simulator nothing.
    let instruction_time = up_to(&[0, 1, 1]);
    let conditions = Conditions {
        delay,
        jitter: delay,
        loss: random.random_range(0.0..0.15),
        duplication: 0.05,
        ..Conditions::default()
    };
    let (checkerboard, seed) = (random.random_bool(0.7), random.random());
    let (dynamic_nodes, gateways, brains) = (DYNAMIC_NODES, GATEWAYS, 0);
    Options {
        dynamic_nodes,
        gateways,
        brains,
        checkerboard,
        border_delay,
        jitter,
        commit_delay,
        instruction_time,
        conditions,
        seed,
    }
}

fn play(run: &mut Run) -> Result<(), SimError> {
    let mut random = Pcg64::seed_from_u64(run.seed);
    let mut cluster = Cluster::start(Folder::from_files(edition(0)), options(&mut random))?;
    let mut crowd = Crowd::gather(&mut cluster)?;
    let mut mischief = Mischief::new(&cluster, &mut random);
    let calm_at: Time = cluster.now() + STORM;
    while cluster.now() < calm_at {
        mischief.make(&mut cluster, &mut random, run);
        mischief.supervise(&mut cluster, &mut random)?;
        if run.handoffs == 0 && calm_at.since(cluster.now()) < STORM / 3 {
            crowd.force_handoff(&mut cluster, &mut random);
        }
        crowd.play(&mut cluster, &mut random);
        cluster.advance(STEP_S);
        crowd.watch(&mut cluster, run)?;
    }
    crowd.stand_still(&mut cluster);
    while !mischief.is_over(&cluster) {
        mischief.supervise(&mut cluster, &mut random)?;
        cluster.advance(STEP_S);
    }
    audit::audit(&mut cluster, &mut crowd, run)?;
    run.packets = cluster.network.sent();
    Ok(())
}

/// Fails the run unless `holds`.
fn ensure(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), SimError> {
    if holds { Ok(()) } else { Err(SimError::Refused(complaint())) }
}
