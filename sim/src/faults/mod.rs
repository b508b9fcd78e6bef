//! The fault simulator: a seeded half minute of play, with everything going wrong, under the checkers.
//!
//! A seed decides the network, the disk, what the players do and every fault, so a failure replays exactly.

mod audit;
mod fault_injection;
mod game;
mod land_audit;
mod report;
mod workload;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use dee_compiler::Folder;
use dee_model::time::Time;
use fault_injection::FaultInjector;
use game::{DYNAMIC_NODES, GATEWAYS, Scenario};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
pub use report::SeedReport;
use workload::Workload;

use crate::{Cluster, Conditions, Options, SimError};

/// How long faults go on for. Recovery and the audit come after.
const FAULT_PERIOD: Duration = Duration::from_secs(30);
const STEP_S: f64 = 0.1;
/// Plays one seed.
pub fn simulate(seed: u64) -> SeedReport {
    let mut run = SeedReport { seed, ..SeedReport::default() };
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

fn play(run: &mut SeedReport) -> Result<(), SimError> {
    let mut random = Pcg64::seed_from_u64(run.seed);
    let scenario = Scenario::draw(&mut random);
    let mut cluster = Cluster::start(Folder::from_files(scenario.files(0)), options(&mut random))?;
    let mut workload = Workload::join(&mut cluster, scenario.players)?;
    let mut injector = FaultInjector::new(&cluster, scenario, &mut random);
    let faults_end: Time = cluster.now() + FAULT_PERIOD;
    while cluster.now() < faults_end {
        injector.inject_due(&mut cluster, &mut random, run);
        injector.supervise(&mut cluster, &mut random)?;
        if run.handoffs == 0 && faults_end.since(cluster.now()) < FAULT_PERIOD / 3 {
            workload.force_handoff(&mut cluster, &mut random);
        }
        workload.play(&mut cluster, &mut random);
        cluster.advance(STEP_S);
        workload.check(&mut cluster, run)?;
    }
    workload.stand_still(&mut cluster);
    while !injector.is_over(&cluster) {
        injector.supervise(&mut cluster, &mut random)?;
        cluster.advance(STEP_S);
    }
    audit::audit(&mut cluster, &mut workload, run)?;
    run.packets = cluster.packets_sent();
    Ok(())
}
