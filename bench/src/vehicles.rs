//! `dee bench vehicles`: what a driver costs the server against a walker, and how well driving is predicted.

use anyhow::{Result, ensure};
use dee_brain::{SwarmOptions, percentile};
use serde_json::{Value as Json, json};

use crate::crowd::start_with_sheet;
use crate::playing::{CrowdOptions, Played, play, walkers};
use crate::report::{figure, progress};

const AREA_PER_PLAYER_M2: f64 = 400.0;

/// Players drive over open hills, and then as many walk there. Every one is a whole client that predicts its moves.
pub fn vehicles(options: &CrowdOptions) -> Result<Json> {
    let (drivers, on_foot) = (roam(options, true)?, roam(options, false)?);
    let report = &drivers.report;
    ensure!(report.states_compared > 0, "no driver's prediction was checked against the server");
    let mut errors_m = vec![0.0; report.states_compared as usize - report.corrections_m.len()];
    errors_m.extend(&report.corrections_m);
    Ok(json!({
        "vehicles": options.players,
        "seconds": figure(drivers.elapsed.as_secs_f64()),
        "server_cpu_ms_per_player_second": figure(drivers.cpu_ms()),
        "walker_cpu_ms_per_player_second": figure(on_foot.cpu_ms()),
        "cpu_ratio": figure(drivers.cpu_ms() / on_foot.cpu_ms()),
        // The percentile is of all the states that were checked, most of which need no correction.
        "correction_p99_m": percentile(&errors_m, 0.99).map(figure),
        "correction_max_m": errors_m.last().copied().map(figure),
        "corrections": report.corrections_m.len(),
        "states_compared": report.states_compared,
        "speed_p50_m_s": median_speed(&drivers).map(figure),
        "underground": report.underground,
        "down_bytes_per_player_second": figure(report.down_bytes_per_player_second),
        "tick_hz": figure(drivers.tick_hz()?),
        "disconnects": report.disconnects,
        "cpu_ms_by_process": drivers.cpu_ms_by_process(),
    }))
}

fn roam(options: &CrowdOptions, drives: bool) -> Result<Played> {
    progress(if drives { "the drivers" } else { "walkers, to compare with" });
    let side_m = (f64::from(options.players) * AREA_PER_PLAYER_M2).sqrt();
    let sheet = format!("name,metres,drives\nside,{side_m},{drives}\n");
    let world = start_with_sheet(&["crowd", "vehicles"], &sheet, options.gateways)?;
    play(world, options, SwarmOptions { predict: true, ..walkers() })
}

/// It shows that the vehicles were really being driven.
fn median_speed(played: &Played) -> Option<f64> {
    let mut speeds = Vec::from_iter(played.truth.iter().map(|body| body.velocity.norm()));
    speeds.sort_by(f64::total_cmp);
    percentile(&speeds, 0.5)
}
