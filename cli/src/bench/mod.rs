//! `dee bench`: scenarios that run real processes over real sockets, and report figures by name.

mod bank;
mod bodies;
mod borders;
mod crowd;
mod idle;
mod launcher;
mod reload;
mod rules;
mod scale;

use anyhow::Result;
use clap::Subcommand;
use serde_json::Value as Json;

use crate::output::{self, Output};

#[derive(Subcommand)]
pub(crate) enum Scenario {
    /// Players who walk about in sight of each other, and use a verb every five seconds
    Crowd(crowd::Options),
    /// Players who are all within sight of each other
    Huddle(crowd::Options),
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

pub(crate) fn run(scenario: &Scenario, output: Output) -> Result<()> {
    let figures = match scenario {
        Scenario::Crowd(options) => crowd::run(options),
        Scenario::Huddle(options) => crowd::huddle(options),
        Scenario::Rules(options) => rules::run(options),
        Scenario::Reload(options) => reload::run(options),
        Scenario::Bodies(options) => bodies::run(options),
        Scenario::Scale(options) => scale::run(options),
        Scenario::Idle(options) => idle::run(options),
        Scenario::Borders(options) => borders::run(options),
    }?;
    let rows =
        figures.as_object().into_iter().flatten().map(|(name, value)| [name.clone(), value.to_string()]);
    output.report(&figures, output::table(["FIGURE", "VALUE"], rows));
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
