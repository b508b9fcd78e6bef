//! `dee bench idle`: what a great many sleeping entities cost, beyond an empty world.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use dee_admin_protocol::cluster::NodeReport;
use dee_model::value::Value;
use serde_json::{Value as Json, json};

use crate::report::{figure, progress};
use crate::world::World;

const CRATES_PER_DEPOT: u64 = 100;
const DEPOTS_PER_TRANSACTION: u64 = 20;
/// A zone stays loaded for a minute after its last crate sleeps. Building the world in this many runs unloads
/// them sooner, and leaves only the memory that a sleeping world needs, not the peak of building one.
const RUNS: u64 = 10;
/// For new crates to reach their zones, before which they would not count as awake.
const ARRIVAL_TIME: Duration = Duration::from_millis(500);
/// Crates are made awake. More are made only while fewer than this have yet to fall asleep.
const MAX_AWAKE: u64 = 6000;
const WAIT_TIMEOUT: Duration = Duration::from_secs(300);
/// For the last saves to be committed and folded, which is no part of being idle.
const SETTLE_TIME: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn idle(entities: u64, duration: Duration) -> Result<Json> {
    ensure!(duration >= Duration::from_secs(1), "measure for at least a second");
    let mut world = World::start("idle", &[], &[])?;
    progress("measuring the empty world");
    let (empty_percent, empty_bytes) = measure(&mut world, duration)?;

    let (depots, started) = (entities.div_ceil(CRATES_PER_DEPOT), Instant::now());
    let entities = depots * CRATES_PER_DEPOT;
    progress(format_args!("making {entities} entities, and letting each fall asleep"));
    let (mut restart, depots_per_run) = (Duration::ZERO, depots.div_ceil(RUNS));
    for first in (0..depots).step_by(depots_per_run as usize) {
        build(&mut world, first..(first + depots_per_run).min(depots), depots)?;
        let stopping = Instant::now();
        world = world.restart()?;
        restart = stopping.elapsed();
        let made = (first + depots_per_run).min(depots) * CRATES_PER_DEPOT;
        progress(format_args!("{made} made, and restarted in {:.1} s", restart.as_secs_f64()));
    }
    wait_for(&mut world, "the zones to be unloaded", |report| report.bodies == 0)?;
    let making = started.elapsed();
    std::thread::sleep(SETTLE_TIME);

    progress("measuring");
    let (full_percent, full_bytes) = measure(&mut world, duration)?;
    let last = world.operator().eval("return dee.spawn('country', {}).id")?;
    ensure!(matches!(last, Value::Integer(id) if id as u64 > entities), "the entities were not all made");
    Ok(json!({
        "entities": entities,
        "extra_cpu_percent": figure(full_percent - empty_percent),
        "bytes_per_entity": figure((full_bytes - empty_bytes) / entities as f64),
        "empty_cpu_percent": figure(empty_percent),
        "rss_mb": figure(full_bytes / f64::from(1 << 20)),
        "restart_seconds": figure(restart.as_secs_f64()),
        "making_seconds": figure(making.as_secs_f64()),
    }))
}

/// Builds some of the depots, and waits until all their crates are asleep.
fn build(world: &mut World, depots: Range<u64>, total: u64) -> Result<()> {
    for first in depots.clone().step_by(DEPOTS_PER_TRANSACTION as usize) {
        let last = (first + DEPOTS_PER_TRANSACTION).min(depots.end) - 1;
        world.operator().eval(&format!("dee.find('country'):build({first}, {last}, {total})"))?;
        wait_for(world, "the crates to fall asleep", |report| report.awake < MAX_AWAKE)?;
    }
    std::thread::sleep(ARRIVAL_TIME);
    wait_for(world, "the last crates to fall asleep", |report| report.awake == 0)
}

/// The share of a core that the server uses, as a percentage, and its resident bytes.
fn measure(world: &mut World, duration: Duration) -> Result<(f64, f64)> {
    let before = world.usage()?;
    std::thread::sleep(duration);
    let usage = world.usage()?.since(&before)?;
    Ok((usage.cpu().div_duration_f64(usage.at - before.at) * 100.0, usage.resident_bytes() as f64))
}

/// Waits until every node answers, and says this of itself.
fn wait_for(world: &mut World, what: &str, holds: impl Fn(&NodeReport) -> bool) -> Result<()> {
    let started = Instant::now();
    while !world.operator().status()?.nodes.iter().all(|node| node.report.as_ref().is_some_and(&holds)) {
        ensure!(started.elapsed() < WAIT_TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
