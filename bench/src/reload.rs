//! `dee bench reload`: from saving one rule to its being live, in a world of N entities and one of a tenth.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use dee_admin_protocol::versions::ReloadMode;
use dee_compiler::Folder;
use dee_model::value::Value;
use dee_operator::reply;
use serde_json::{Value as Json, json};

use crate::bank;
use crate::report::{figure, progress};
use crate::world::World;

const RULE: &str = "rules/fee.lua";
/// The median of this many is taken.
const RELOADS: i64 = 11;
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const LIVE_TIMEOUT: Duration = Duration::from_secs(30);

struct Timing {
    entities: u32,
    live_ms: f64,
    pause_ms: f64,
}

pub fn reload(entities: u32, placements: u32) -> Result<Json> {
    let (small, large) = (time_reloads(entities / 10, placements)?, time_reloads(entities, placements)?);
    let to_json = |timing: &Timing| json!({ "entities": timing.entities, "live_ms": figure(timing.live_ms), "pause_ms": figure(timing.pause_ms) });
    Ok(json!({
        "live_ms": figure(large.live_ms.max(small.live_ms)),
        "pause_ms": figure(large.pause_ms.max(small.pause_ms)),
        "growth": figure((large.live_ms / small.live_ms).max(large.pause_ms / small.pause_ms)),
        "small": to_json(&small),
        "large": to_json(&large),
    }))
}

fn time_reloads(entities: u32, placements: u32) -> Result<Timing> {
    let (mut world, _) = bank::open(entities as usize, placements)?;
    progress("reloading");
    let live_ms = median((1..=RELOADS).map(|fee| save_to_live_ms(&mut world, fee)))?;
    let pause_ms = median((1..=RELOADS).map(|fee| pause_ms(&mut world, RELOADS + fee)))?;
    Ok(Timing { entities, live_ms, pause_ms })
}

fn rule(fee: i64) -> String {
    format!("return function() return {fee} end\n")
}

/// Writes the file, and waits until a transaction that runs the new rule has been answered.
fn save_to_live_ms(world: &mut World, fee: i64) -> Result<f64> {
    let saved = Instant::now();
    fs::write(world.game().join(RULE), rule(fee))?;
    while world.operator().eval("dee.find('bank'):fee()")? != Value::Integer(fee) {
        ensure!(
            saved.elapsed() < LIVE_TIMEOUT,
            "a saved rule was not live after {} s",
            LIVE_TIMEOUT.as_secs()
        );
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(saved.elapsed().as_secs_f64() * 1e3)
}

/// Sends the same change by command, whose answer says how long the rules ran nothing else.
fn pause_ms(world: &mut World, fee: i64) -> Result<f64> {
    let folder =
        Folder::read(world.game()).map_err(|errors| anyhow!("the bank does not load: {errors:?}"))?;
    let files = folder
        .files()
        .map(|(path, bytes)| (path.to_owned(), if path == RULE { rule(fee).into() } else { bytes.clone() }));
    let (folder, source) = (Folder::from_files(files), dee_operator::source_of(world.game())?);
    let command = dee_operator::reload_request(world.operator(), &folder, source, ReloadMode::Asked, false)?;
    let change = reply!(world.operator().rules(command)?, Change);
    ensure!(change.changed, "a changed rule made no new version");
    Ok(change.pause_ms)
}

fn median(samples: impl Iterator<Item = Result<f64>>) -> Result<f64> {
    let mut samples = samples.collect::<Result<Vec<_>>>()?;
    samples.sort_by(f64::total_cmp);
    Ok(samples[samples.len() / 2])
}
