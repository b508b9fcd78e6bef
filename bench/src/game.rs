//! `dee bench game`: what a real game costs, with its meshes, creatures and guns, role by role.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use dee_brain::{Control, MAX_BOTS, SwarmOptions, run_swarm};
use serde_json::{Value as Json, json};

use super::launcher::World;
use super::{figure, progress};
use crate::args::seconds;
use crate::commands::demo;

/// Long enough for the bots to leave the spawn point.
const WARM_UP: Duration = Duration::from_secs(20);
const POLL_EVERY: Duration = Duration::from_millis(20);

#[derive(Args)]
pub(crate) struct Options {
    /// How many players
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = value_parser!(u32).range(1..=MAX_BOTS as i64))]
    players: u32,
    /// How long to measure for
    #[arg(long, value_name = "S", default_value = "20", value_parser = seconds)]
    seconds: Duration,
}

pub(super) fn run(&Options { players, seconds }: &Options) -> Result<Json> {
    ensure!(seconds >= Duration::from_secs(1), "measure for at least a second");
    let mut world = World::bundled(demo::GAME)?;
    let (servers, brain) = (world.operator.servers()?, demo::brain(&mut world.operator)?);
    // They stay a little longer, so that their leaving is not counted.
    let measure = seconds + Duration::from_secs(1);
    let swarm =
        SwarmOptions { count: players as usize, warm_up: WARM_UP, measure, brain, ..SwarmOptions::default() };
    progress(format_args!("joining {players} players"));
    let control = Control::default();
    let (report, measured) = std::thread::scope(|scope| {
        let bots = scope.spawn(|| run_swarm(&swarm, &servers, &control));
        while !control.is_measuring() && !bots.is_finished() {
            std::thread::sleep(POLL_EVERY);
        }
        progress(format_args!("measuring for {} s", seconds.as_secs_f64()));
        let measured = world.usage().and_then(|before| {
            std::thread::sleep(seconds);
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
