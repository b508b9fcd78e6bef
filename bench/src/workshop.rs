//! `dee bench workshop`: how a crowd's verbs fare among players' scripted objects, some of which run away.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dee_model::node::Role;
use serde_json::{Value as Json, json};

use crate::crowd;
use crate::playing::{CrowdOptions, Played, play, walkers};
use crate::report::{figure, progress};
use crate::world::World;

/// The workshop's quota for one owner.
const OBJECTS_PER_OWNER: u32 = 100;
/// How often it looks whether all the scripts have started, before it gives up.
const MAX_POLLS: u32 = 3000;
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The same crowd plays with no objects, among idle ones, and while `runaways` owners keep restarting bad scripts.
pub fn workshop(options: &CrowdOptions, objects: u32, runaways: u32) -> Result<Json> {
    progress("the crowd with no objects, to compare with");
    let none = play(start(options, 0, 0)?, options, walkers())?;
    progress(format_args!("the crowd among {objects} idle objects"));
    let idle = play(start(options, objects, 0)?, options, walkers())?;
    progress(format_args!("the same, with {runaways} owners' runaway scripts"));
    let runaway = play(start(options, objects, runaways)?, options, walkers())?;
    let errors: u64 = runaway.usage.processes.values().map(|process| process.report.script_errors).sum();
    ensure!(errors == 0, "the rules raised {errors} errors");
    let p99 = |played: &Played| played.report.verb_ms_p99.context("no verb was answered");
    Ok(json!({
        "players": runaway.report.connected,
        "objects": objects,
        "runaway_owners": runaways,
        "verb_ratio": figure(p99(&runaway)? / p99(&none)?),
        "verb_ms_p99": figure(p99(&runaway)?),
        "idle_verb_ms_p99": figure(p99(&idle)?),
        "plain_verb_ms_p99": figure(p99(&none)?),
        "rules_core_share": figure(runaway.rules_core_share()),
        "idle_rules_core_share": figure(idle.rules_core_share()),
        "plain_rules_core_share": figure(none.rules_core_share()),
        "brain_core_share": figure(brain_core_share(&runaway)),
        "idle_brain_core_share": figure(brain_core_share(&idle)),
    }))
}

fn start(options: &CrowdOptions, objects: u32, runaways: u32) -> Result<World> {
    let mut world = crowd::start(&["crowd", "workshop"], crowd::side_m(options.players), options.gateways)?;
    for first in (0..objects).step_by(OBJECTS_PER_OWNER as usize) {
        let count = OBJECTS_PER_OWNER.min(objects - first);
        world.operator().eval(&format!("require('settlers').add_honest({count})"))?;
    }
    let mut polls = 0;
    while count(&mut world, "calls_waiting")? > 0.0 {
        polls += 1;
        ensure!(polls < MAX_POLLS, "the objects' scripts never started");
        std::thread::sleep(POLL_INTERVAL);
    }
    let started = count(&mut world, "started")?;
    ensure!(started == f64::from(objects), "only {started} of {objects} scripts started");
    for _ in 0..runaways {
        world.operator().eval("require('settlers').add_runaway()")?;
    }
    Ok(world)
}

fn count(world: &mut World, what: &str) -> Result<f64> {
    world.operator().eval(&format!("require('settlers').{what}()"))?.number().context("not a count")
}

fn brain_core_share(played: &Played) -> f64 {
    let brains = played.usage.processes.values().filter(|process| process.role == Some(Role::Brain));
    brains.map(|process| process.cpu.div_duration_f64(played.elapsed)).sum()
}
