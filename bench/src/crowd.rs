//! `dee bench crowd` and `huddle`: what a walking player costs the server, and how well others are drawn.

use anyhow::Result;
use dee_brain::{SwarmOptions, percentile};
use serde_json::{Value as Json, json};

use crate::playing::{CrowdOptions, Played, play};
use crate::report::{figure, progress};
use crate::world::World;

const AREA_PER_PLAYER_M2: f64 = 100.0;
/// Its diagonal is within the view distance.
const HUDDLE_SIDE_M: f64 = 35.0;
/// In a huddle, view error is that of so many players nearest to each watcher.
const HUDDLE_NEAREST: usize = 20;

/// Players spread over a square that grows with their number.
pub fn crowd(options: &CrowdOptions) -> Result<Json> {
    figures(&walk("crowd", options, side_m(options), None)?)
}

/// The same on hills, among buildings and trees, against the flat crowd.
pub fn crowd_on_hills(options: &CrowdOptions) -> Result<Json> {
    progress("the flat crowd, to compare with");
    let flat = walk("crowd", options, side_m(options), None)?;
    progress("the crowd on hills");
    let hills = walk("hills", options, side_m(options), None)?;
    let mut figures = figures(&hills)?;
    figures["flat_cpu_ms_per_player_second"] = figure(flat.cpu_ms());
    figures["cpu_ratio"] = figure(hills.cpu_ms() / flat.cpu_ms());
    Ok(figures)
}

/// Players who all see each other.
pub fn huddle(options: &CrowdOptions) -> Result<Json> {
    figures(&walk("crowd", options, HUDDLE_SIDE_M, Some(HUDDLE_NEAREST))?)
}

fn side_m(options: &CrowdOptions) -> f64 {
    (f64::from(options.players) * AREA_PER_PLAYER_M2).sqrt()
}

fn walk(game: &str, options: &CrowdOptions, side_m: f64, watch_nearest: Option<usize>) -> Result<Played> {
    let sheet = format!("name,metres\nside,{side_m}\n");
    let world = World::start(game, &[("data/square.csv", &sheet)], &[])?;
    play(world, options, SwarmOptions { watch_nearest, ..SwarmOptions::default() })
}

fn figures(played: &Played) -> Result<Json> {
    let Played { report, usage, elapsed, truth } = played;
    let view_errors = report.view_errors_m(truth);
    Ok(json!({
        "players": report.connected,
        "seconds": figure(elapsed.as_secs_f64()),
        "server_cpu_ms_per_player_second": figure(played.cpu_ms()),
        "down_bytes_per_player_second": figure(report.down_bytes_per_player_second),
        "up_bytes_per_player_second": figure(report.up_bytes_per_player_second),
        "view_error_p99_m": percentile(&view_errors, 0.99).map(figure),
        "view_samples": view_errors.len(),
        "verb_ms_p50": report.verb_ms_p50.map(figure),
        "verb_ms_p99": report.verb_ms_p99.map(figure),
        "tick_hz": figure(played.tick_hz()?),
        "disconnects": report.disconnects,
        "rss_mb": figure(usage.resident_bytes() as f64 / f64::from(1 << 20)),
        "cpu_ms_by_process": played.cpu_ms_by_process(),
    }))
}
