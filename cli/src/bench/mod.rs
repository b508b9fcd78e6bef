//! `dee bench`: scenarios that run real processes over real sockets, and report figures by name.

mod bank;
mod crowd;
mod launcher;
mod reload;
mod rules;

use anyhow::Result;
use clap::Subcommand;
use serde_json::Value as Json;

use crate::output::{self, Output};

#[derive(Subcommand)]
pub(crate) enum Scenario {
    /// Players who walk about in sight of each other, and use a verb every five seconds
    Crowd(crowd::Options),
    /// Durable Lua transactions, against plain SQLite upserts
    Rules(rules::Options),
    /// How long a saved rule takes to go live, in a small world and a large one
    Reload(reload::Options),
}

pub(crate) fn run(scenario: &Scenario, output: Output) -> Result<()> {
    let figures = match scenario {
        Scenario::Crowd(options) => crowd::run(options),
        Scenario::Rules(options) => rules::run(options),
        Scenario::Reload(options) => reload::run(options),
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
