//! `dee bench game`: what a real game costs, with its meshes, creatures and guns, role by role.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use dee_brain::{SwarmHandle, SwarmOptions, run_swarm};
use serde_json::{Value as Json, json};

use crate::report::{figure, progress};
use crate::world::World;

/// Long enough for the bots to leave the spawn point.
const WARM_UP: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Bots with the named brain play the game that `write_game` puts in a folder.
pub fn game(
    write_game: impl FnOnce(&Path) -> Result<()>,
    brain: &str,
    players: u32,
    duration: Duration,
) -> Result<Json> {
    ensure!(duration >= Duration::from_secs(1), "measure for at least a second");
    let mut world = World::with_game(write_game)?;
    let servers = world.operator().servers()?;
    let brain = Some((brain.to_owned(), world.operator().brains()?));
    // They stay a little longer, so that their leaving is not counted.
    let measure = duration + Duration::from_secs(1);
    let swarm =
        SwarmOptions { count: players as usize, warm_up: WARM_UP, measure, brain, ..SwarmOptions::default() };
    progress(format_args!("joining {players} players"));
    let handle = SwarmHandle::default();
    let (report, measured) = std::thread::scope(|scope| {
        let bots = scope.spawn(|| run_swarm(&swarm, &servers, &handle));
        while !handle.is_measuring() && !bots.is_finished() {
            std::thread::sleep(POLL_INTERVAL);
        }
        progress(format_args!("measuring for {} s", duration.as_secs_f64()));
        let measured = world.usage().and_then(|before| {
            std::thread::sleep(duration);
            Ok((world.usage()?.since(&before)?, before.at.elapsed().as_secs_f64()))
        });
        (bots.join().expect("the bots do not panic"), measured)
    });
    let (report, (usage, elapsed_s)) = (report?, measured?);
    ensure!(
        report.connected == swarm.count,
        "only {} of {players} players were in at the end",
        report.connected
    );

    let per_player_second = |cpu: Duration| figure(cpu.as_secs_f64() * 1e3 / f64::from(players) / elapsed_s);
    let mut by_role = BTreeMap::<_, Duration>::new();
    for process in usage.processes.values() {
        *by_role.entry(process.role.map_or("supervisor".to_owned(), |role| role.to_string())).or_default() +=
            process.cpu;
    }
    let reports = || usage.processes.values().map(|process| &process.report);
    Ok(json!({
        "players": players,
        "creatures": reports().map(|report| report.creatures).sum::<u64>(),
        "server_cpu_ms_per_player_second": per_player_second(usage.cpu()),
        "cpu_ms_by_role": by_role.into_iter().map(|(role, cpu)| (role, per_player_second(cpu))).collect::<Json>(),
        "down_bytes_per_player_second": figure(report.down_bytes_per_player_second),
        "tick_hz": usage.dynamic_nodes().map(|node| node.report.steps).min().map(|steps| figure(steps as f64 / elapsed_s)),
        "script_errors": reports().map(|report| report.script_errors).sum::<u64>(),
        "disconnects": report.disconnects,
        "rss_mb": figure(usage.resident_bytes() as f64 / f64::from(1 << 20)),
    }))
}
