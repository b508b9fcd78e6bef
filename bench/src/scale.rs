//! `dee bench scale`: how much less the busiest node has to do when there are more of them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use dee_sim::borders::{Scene, Site, set_up};
use serde_json::{Value as Json, json};

use crate::borders::BordersWorld;
use crate::report::{figure, progress};
use crate::world::{Usage, World};

/// As many as one transaction may spawn.
const BODIES_AT_ONCE: u64 = 10_000;
/// Five seconds of the world's time, which is most of a pour.
const STEPS: u64 = 300;
/// Zones count as placed once none has moved for this long, which is more than a moved zone is made to stay.
const PLACED_AFTER: Duration = Duration::from_secs(23);
/// One node only has to load its zones.
const ARRIVED_AFTER: Duration = Duration::from_secs(4);
const PLACEMENT_TIMEOUT: Duration = Duration::from_secs(90);
const STEPPING_TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub fn scale(bodies: u64) -> Result<Json> {
    let (one, two, eight) = (scattered(bodies, 1)?, scattered(bodies, 2)?, scattered(bodies, 8)?);
    let (pile_one, pile_two) = (pile(Scene::WidePour, 1)?, pile(Scene::WidePour, 2)?);
    let narrow_ratio = pile(Scene::Pour, 2)? / pile(Scene::Pour, 1)?;
    Ok(json!({
        "bodies": bodies,
        "busiest_ratio_2": figure(two / one),
        "busiest_ratio_8": figure(eight / one),
        "pile_ratio_2": figure(pile_two / pile_one),
        "narrow_pile_ratio_2": figure(narrow_ratio),
        "busiest_ms_per_step": { "1": figure(one), "2": figure(two), "8": figure(eight) },
        "pile_ms_per_step": { "1": figure(pile_one), "2": figure(pile_two) },
    }))
}

fn scattered(bodies: u64, nodes: usize) -> Result<f64> {
    progress(format_args!("{bodies} bodies, {nodes}-node"));
    let mut world = World::start("scale", &[], &["--dynamic", &nodes.to_string(), "--unpaced"])?;
    for first in (0..bodies).step_by(BODIES_AT_ONCE as usize) {
        let last = (first + BODIES_AT_ONCE).min(bodies) - 1;
        world.operator().eval(&format!("dee.find('field'):scatter({first}, {last}, {bodies})"))?;
    }
    wait_until_placed(&mut world, if nodes > 1 { PLACED_AFTER } else { ARRIVED_AFTER })?;
    let usage = measure(&mut world)?;
    let awake: u64 = usage.dynamic_nodes().map(|node| node.report.awake).sum();
    ensure!(awake * 10 >= bodies * 9, "only {awake} of {bodies} bodies were still awake");
    busiest_ms_per_step(&usage)
}

fn pile(scene: Scene, nodes: usize) -> Result<f64> {
    progress(format_args!("{} on a border, {nodes}-node", scene.name()));
    let mut testbed = BordersWorld::open(nodes, &["--unpaced"])?;
    set_up(&mut testbed, scene, Site::Border, nodes)?;
    busiest_ms_per_step(&measure(testbed.world())?)
}

fn wait_until_placed(world: &mut World, still_for: Duration) -> Result<()> {
    let (started, mut changed, mut placement) = (Instant::now(), Instant::now(), Vec::new());
    while changed.elapsed() < still_for && started.elapsed() < PLACEMENT_TIMEOUT {
        std::thread::sleep(POLL_INTERVAL);
        let now = Vec::from_iter(world.operator().status()?.nodes.into_iter().map(|node| node.zones));
        if now != placement {
            (placement, changed) = (now, Instant::now());
        }
    }
    Ok(())
}

/// What the processes use while every node takes at least [`STEPS`] steps.
fn measure(world: &mut World) -> Result<Usage> {
    let before = world.usage()?;
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let usage = world.usage()?.since(&before)?;
        if usage.dynamic_nodes().all(|node| node.report.steps >= STEPS) {
            return Ok(usage);
        }
        ensure!(before.at.elapsed() < STEPPING_TIMEOUT, "a node has stopped stepping");
    }
}

fn busiest_ms_per_step(usage: &Usage) -> Result<f64> {
    let costs = usage.dynamic_nodes().map(|node| node.cpu.as_secs_f64() * 1e3 / node.report.steps as f64);
    costs.reduce(f64::max).context("no dynamic node")
}
