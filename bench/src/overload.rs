//! `dee bench overload`: how the players who are in fare when far more arrive than a gateway can take.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use dee_admin_protocol::cluster::{ClusterStatus, NodeReport};
use dee_brain::{SwarmHandle, SwarmOptions, run_swarm};
use serde_json::{Value as Json, json};

use crate::crowd;
use crate::playing::{wait_until_measuring, walkers};
use crate::report::{figure, progress};
use crate::world::World;

/// The square has the crowd's usual density once it holds this many.
const SQUARE_FOR_PLAYERS: u32 = 3000;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// If no more arrive for this long, the rest have been turned away.
const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(20);

/// The early players are measured from the first arrival until `duration` after the last.
pub fn overload(early: u32, arrivals: u32, duration: Duration) -> Result<Json> {
    let mut world = crowd::start(&["crowd"], crowd::side_m(SQUARE_FOR_PLAYERS), 1)?;
    let servers = world.operator().servers()?;
    let first = SwarmOptions { count: early as usize, measure: Duration::MAX, ..walkers() };
    let (count, earlier_bots) = (arrivals as usize, first.count);
    let second = SwarmOptions { count, earlier_bots, seed: 1, ..first.clone() };
    let handles = [SwarmHandle::default(), SwarmHandle::default()];
    progress(format_args!("joining {early} players"));
    let (early_report, late_report, status) = std::thread::scope(|scope| {
        let playing = scope.spawn(|| run_swarm(&first, &servers, &handles[0]));
        let arriving = wait_until_measuring(&handles[0], &playing).map(|()| {
            progress(format_args!("{arrivals} more arrive"));
            scope.spawn(|| run_swarm(&second, &servers, &handles[1]))
        });
        let status = arriving.as_ref().ok().map(|_| {
            wait_for_arrivals(&mut world, u64::from(early + arrivals))?;
            std::thread::sleep(duration);
            anyhow::Ok(world.operator().status()?)
        });
        handles.iter().for_each(SwarmHandle::stop);
        let late = arriving.map(|arriving| arriving.join().expect("the bots do not panic"));
        (playing.join().expect("the bots do not panic"), late, status)
    });
    let (early_report, late_report) = (early_report?, late_report??);
    let status = status.expect("the others arrived")?;
    ensure!(early_report.verbs > 0, "no early player's verb was answered");
    Ok(json!({
        "early_players": early,
        "early_dropped": early_report.disconnects.max((first.count - early_report.connected) as u64),
        "early_verb_ms_p50": early_report.verb_ms_p50.map(figure),
        "early_verb_ms_p99": early_report.verb_ms_p99.map(figure),
        "arrivals": arrivals,
        "admitted": late_report.connected,
        "queued": late_report.queued,
        "arrivals_per_capacity": figure(f64::from(arrivals) / (early_report.connected + late_report.connected) as f64),
        "status_players": total(&status, |report| report.players),
        "status_queued": total(&status, |report| report.queued),
        "seconds": figure(early_report.seconds),
    }))
}

/// Returns once so many are playing or in the queue.
fn wait_for_arrivals(world: &mut World, expected: u64) -> Result<()> {
    let (mut most, mut rose_at) = (0, Instant::now());
    while most < expected && rose_at.elapsed() < ARRIVAL_TIMEOUT {
        std::thread::sleep(POLL_INTERVAL);
        let arrived = total(&world.operator().status()?, |report| report.players + report.queued);
        if arrived > most {
            (most, rose_at) = (arrived, Instant::now());
        }
    }
    Ok(())
}

fn total(status: &ClusterStatus, count: impl Fn(&NodeReport) -> u64) -> u64 {
    status.nodes.iter().filter_map(|node| node.report.as_ref()).map(count).sum()
}
