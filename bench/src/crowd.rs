//! `dee bench crowd`, `huddle` and `screens`: what a walking player costs the server, and how well others are drawn.

use anyhow::{Result, ensure};
use dee_brain::{ViewErrors, percentile};
use serde_json::{Value as Json, json};

use crate::playing::{CrowdOptions, Played, play, walkers};
use crate::report::{figure, progress};
use crate::world::World;

/// The file that sizes the crowd's square.
pub(crate) const SQUARE_SHEET_PATH: &str = "data/square.csv";
const AREA_PER_PLAYER_M2: f64 = 100.0;
/// Its diagonal is within the view distance.
const HUDDLE_SIDE_M: f64 = 35.0;

/// Players spread over a square that grows with their number. Several gateways are compared with one.
pub fn crowd(options: &CrowdOptions) -> Result<Json> {
    if options.gateways == 1 {
        return figures(&walk(&["crowd"], options)?, |errors| &errors.all_m);
    }
    progress("one gateway, to compare with");
    let one = walk(&["crowd"], &CrowdOptions { gateways: 1, ..*options })?;
    progress(format_args!("{} gateways", options.gateways));
    compared(&walk(&["crowd"], options)?, "one_gateway", &one)
}

/// The same on hills, among buildings and trees, against the flat crowd.
pub fn crowd_on_hills(options: &CrowdOptions) -> Result<Json> {
    progress("the flat crowd, to compare with");
    let flat = walk(&["crowd"], options)?;
    progress("the crowd on hills");
    compared(&walk(&["crowd", "hills"], options)?, "flat", &flat)
}

/// Players who all see each other. Their view error is that of the nearest.
pub fn huddle(options: &CrowdOptions) -> Result<Json> {
    let world = start(&["crowd"], HUDDLE_SIDE_M, options.gateways)?;
    figures(&play(world, options, walkers())?, |errors| &errors.nearest_m)
}

/// Walkers who each have a long screen open, one row of which changes each second, against the plain crowd.
pub fn screens(options: &CrowdOptions) -> Result<Json> {
    progress("the crowd without screens, to compare with");
    let plain = walk(&["crowd"], options)?;
    progress("the crowd with screens");
    let with = walk(&["crowd", "screens"], options)?;
    let errors: u64 = with.usage.processes.values().map(|process| process.report.script_errors).sum();
    ensure!(errors == 0, "the screens raised {errors} errors");
    let extra_bytes = with.report.down_bytes_per_player_second - plain.report.down_bytes_per_player_second;
    Ok(json!({
        "players": with.report.connected,
        "rules_core_share": figure(with.rules_core_share()),
        "plain_rules_core_share": figure(plain.rules_core_share()),
        "extra_bytes_per_player_second": figure(extra_bytes),
        "verb_ms_p99": with.report.verb_ms_p99.map(figure),
    }))
}

pub(crate) fn side_m(players: u32) -> f64 {
    (f64::from(players) * AREA_PER_PLAYER_M2).sqrt()
}

pub(crate) fn square_sheet(side_m: f64) -> String {
    format!("name,metres\nside,{side_m}\n")
}

pub(crate) fn start(games: &[&str], side_m: f64, gateways: u16) -> Result<World> {
    start_with_sheet(games, &square_sheet(side_m), gateways)
}

pub(crate) fn start_with_sheet(games: &[&str], sheet: &str, gateways: u16) -> Result<World> {
    World::start_layered(games, &[(SQUARE_SHEET_PATH, sheet)], &["--gateways", &gateways.to_string()])
}

fn walk(games: &[&str], options: &CrowdOptions) -> Result<Played> {
    play(start(games, side_m(options.players), options.gateways)?, options, walkers())
}

fn compared(played: &Played, name: &str, baseline: &Played) -> Result<Json> {
    let mut figures = figures(played, |errors| &errors.all_m)?;
    figures[format!("{name}_cpu_ms_per_player_second")] = figure(baseline.cpu_ms());
    figures["cpu_ratio"] = figure(played.cpu_ms() / baseline.cpu_ms());
    Ok(figures)
}

/// `counted` picks the errors that make up the view error.
pub(crate) fn figures(played: &Played, counted: fn(&ViewErrors) -> &[f64]) -> Result<Json> {
    let Played { report, usage, elapsed, truth } = played;
    let errors = report.sightings.errors(truth);
    Ok(json!({
        "players": report.connected,
        "queued": report.queued,
        "seconds": figure(elapsed.as_secs_f64()),
        "server_cpu_ms_per_player_second": figure(played.cpu_ms()),
        "down_bytes_per_player_second": figure(report.down_bytes_per_player_second),
        "up_bytes_per_player_second": figure(report.up_bytes_per_player_second),
        "view_error_p99_m": percentile(counted(&errors), 0.99).map(figure),
        "far_view_error_p99_share": percentile(&errors.further_shares, 0.99).map(figure),
        "missing_share": figure(errors.missing as f64 / errors.all_m.len() as f64),
        "view_samples": counted(&errors).len(),
        "verb_ms_p50": report.verb_ms_p50.map(figure),
        "verb_ms_p99": report.verb_ms_p99.map(figure),
        "tick_hz": figure(played.tick_hz()?),
        "disconnects": report.disconnects,
        "rss_mb": figure(usage.resident_bytes() as f64 / f64::from(1 << 20)),
        "cpu_ms_by_process": played.cpu_ms_by_process(),
    }))
}
