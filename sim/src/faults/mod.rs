//! The fault simulator: up to half a minute of seeded play, with everything going wrong, under the checkers.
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

const STEP_S: f64 = 0.1;

/// Plays one seed, in a game of the size that it draws.
pub fn simulate(seed: u64) -> SeedReport {
    simulate_in(seed, None)
}

/// Plays one seed in the largest game, which takes about four times as long.
pub fn simulate_largest(seed: u64) -> SeedReport {
    simulate_in(seed, Some(Scenario::LARGEST))
}

fn simulate_in(seed: u64, scenario: Option<Scenario>) -> SeedReport {
    let mut run = SeedReport { seed, ..SeedReport::default() };
    run.failure = match catch_unwind(AssertUnwindSafe(|| play(&mut run, scenario))) {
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
        folds_often: true,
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

fn play(run: &mut SeedReport, scenario: Option<Scenario>) -> Result<(), SimError> {
    let mut random = Pcg64::seed_from_u64(run.seed);
    let scenario = scenario.unwrap_or_else(|| Scenario::draw(&mut random));
    let mut cluster = Cluster::start(Folder::from_files(scenario.files(0)), options(&mut random))?;
    let mut workload = Workload::join(&mut cluster, scenario.players)?;
    let mut injector = FaultInjector::new(&cluster, scenario, &mut random);
    let faults_end: Time = cluster.now() + scenario.fault_period;
    while cluster.now() < faults_end {
        injector.inject_due(&mut cluster, &mut random, run);
        injector.supervise(&mut cluster, &mut random)?;
        if run.handoffs == 0 && faults_end.since(cluster.now()) < scenario.fault_period / 3 {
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
