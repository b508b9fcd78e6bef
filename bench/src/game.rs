//! `dee bench game`: what a real game costs, with its meshes, creatures and guns, role by role.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use dee_brain::SwarmOptions;
use serde_json::Value as Json;

use crate::crowd;
use crate::playing::{CrowdOptions, play};
use crate::report::figure;
use crate::world::World;

/// Long enough for the bots to leave the spawn point.
const WARM_UP: Duration = Duration::from_secs(20);

/// Bots with the named brain play the game that `write_game` puts in a folder.
pub fn game(
    write_game: impl FnOnce(&Path) -> Result<()>,
    brain: &str,
    options: &CrowdOptions,
) -> Result<Json> {
    let mut world = World::with_game(write_game)?;
    let brain = Some((brain.to_owned(), world.operator().brains()?));
    let played = play(world, options, SwarmOptions { warm_up: WARM_UP, brain, ..SwarmOptions::default() })?;

    let mut by_role = BTreeMap::<_, Duration>::new();
    for process in played.usage.processes.values() {
        *by_role.entry(process.role.map_or("supervisor".to_owned(), |role| role.to_string())).or_default() +=
            process.cpu;
    }
    let reports = || played.usage.processes.values().map(|process| &process.report);
    let mut figures = crowd::figures(&played, |errors| &errors.nearest_m)?;
    figures["cpu_ms_by_role"] =
        by_role.into_iter().map(|(role, cpu)| (role, figure(played.share_ms(cpu)))).collect();
    figures["creatures"] = reports().map(|report| report.creatures).sum::<u64>().into();
    figures["script_errors"] = reports().map(|report| report.script_errors).sum::<u64>().into();
    Ok(figures)
}
