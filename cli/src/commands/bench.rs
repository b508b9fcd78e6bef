//! `dee bench`: scenarios that run real processes over real sockets, and report figures by name.

mod bank;
mod bodies;
mod borders;
mod crowd;
mod game;
mod idle;
mod launcher;
mod reload;
mod rules;
mod scale;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use serde_json::Value as Json;

use crate::output::{self, Output};

/// What `dee bench all` runs, each with the figures that have targets.
const ALL: [(&str, &[&str]); 10] = [
    (
        "crowd",
        &[
            "server_cpu_ms_per_player_second",
            "down_bytes_per_player_second",
            "view_error_p99_m",
            "verb_ms_p99",
        ],
    ),
    ("crowd --loss 5 --delay 75", &["view_error_p99_m", "disconnects"]),
    ("crowd --players 1500", &["server_cpu_ms_per_player_second", "tick_hz", "rss_mb"]),
    ("huddle", &["down_bytes_per_player_second", "view_error_p99_m", "tick_hz"]),
    ("game", &["server_cpu_ms_per_player_second", "tick_hz"]),
    ("bodies", &["cpu_ratio"]),
    ("scale", &["busiest_ratio_2", "busiest_ratio_8", "pile_ratio_2"]),
    ("rules", &["transactions_per_second", "ratio"]),
    ("reload", &["live_ms", "pause_ms", "growth"]),
    ("idle", &["extra_cpu_percent", "bytes_per_entity"]),
];

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Line {
    #[command(subcommand)]
    scenario: Scenario,
}

#[derive(Subcommand)]
pub(crate) enum Scenario {
    /// Every scenario that has a target, in one table
    All,
    /// Players who walk about in sight of each other, and use a verb every five seconds
    Crowd(crowd::Options),
    /// Players who are all within sight of each other
    Huddle(crowd::Options),
    /// Bots that play the bundled game
    Game(game::Options),
    /// Durable Lua transactions, against plain SQLite upserts
    Rules(rules::Options),
    /// How long a saved rule takes to go live, in a small world and a large one
    Reload(reload::Options),
    /// A node that steps 2,000 stirred bodies, against bare rapier
    Bodies(bodies::Options),
    /// The busiest node's work with 1, 2 and 8 nodes
    Scale(scale::Options),
    /// A million sleeping entities, against an empty world
    Idle(idle::Options),
    /// Collisions, stacks and joints on a border and on a corner, against one node
    Borders(borders::Options),
}

fn measure(scenario: &Scenario) -> Result<Json> {
    match scenario {
        Scenario::All => measure_all(),
        Scenario::Game(options) => game::run(options),
        Scenario::Crowd(options) => crowd::run(options),
        Scenario::Huddle(options) => crowd::huddle(options),
        Scenario::Rules(options) => rules::run(options),
        Scenario::Reload(options) => reload::run(options),
        Scenario::Bodies(options) => bodies::run(options),
        Scenario::Scale(options) => scale::run(options),
        Scenario::Idle(options) => idle::run(options),
        Scenario::Borders(options) => borders::run(options),
    }
}

fn measure_all() -> Result<Json> {
    let each = (1..).zip(ALL).map(|(number, (line, _))| {
        progress(format_args!("[{number}/{}] {line}", ALL.len()));
        Ok((line, measure(&Line::try_parse_from(line.split(' '))?.scenario).context(line)?))
    });
    each.collect()
}

pub(crate) fn run(scenario: &Scenario, output: Output) -> Result<()> {
    let figures = measure(scenario)?;
    let table = if let Scenario::All = scenario {
        let rows = ALL.iter().flat_map(|(line, names)| names.iter().map(move |name| (*line, *name)));
        let rows =
            rows.map(|(line, name)| [line.to_owned(), name.to_owned(), figures[line][name].to_string()]);
        output::table(["SCENARIO", "FIGURE", "VALUE"], rows)
    } else {
        let rows =
            figures.as_object().into_iter().flatten().map(|(name, value)| [name.clone(), value.to_string()]);
        output::table(["FIGURE", "VALUE"], rows)
    };
    output.report(&figures, table);
    Ok(())
}

/// A measurement to four significant figures, which is more than any of them repeats to.
fn figure(value: f64) -> Json {
    format!("{value:.3e}").parse::<f64>().ok().into()
}

/// Says what a scenario is doing, apart from its report.
fn progress(doing: impl std::fmt::Display) {
    output::note(format_args!("{doing}..."));
}
