//! `dee bench scale`: how much less the busiest node has to do when there are more of them, and how
//! much sooner a pile is stepped by two threads.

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
const PLACEMENT_TIMEOUT: Duration = Duration::from_secs(90);
const STEPPING_TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub fn scale(bodies: u64) -> Result<Json> {
    let (two, eight) = (Scattered::measure(bodies, 2)?, Scattered::measure(bodies, 8)?);
    let (wide, narrow) = (Pile::measure(Scene::WidePour)?, Pile::measure(Scene::Pour)?);
    Ok(json!({
        "bodies": bodies,
        "busiest_ratio_2": figure(two.busiest_ms / two.alone_ms),
        "busiest_ratio_8": figure(eight.busiest_ms / eight.alone_ms),
        "pile_ratio_2": figure(wide.split.busiest_cpu_ms / wide.alone.busiest_cpu_ms),
        "narrow_pile_ratio_2": figure(narrow.split.busiest_cpu_ms / narrow.alone.busiest_cpu_ms),
        "pile_threads_ratio": figure(wide.threaded.elapsed_ms / wide.alone.elapsed_ms),
        "narrow_pile_threads_ratio": figure(narrow.threaded.elapsed_ms / narrow.alone.elapsed_ms),
        "busiest_ms_per_step": {
            "1": figure(two.alone_ms),
            "2": figure(two.busiest_ms),
            "8": figure(eight.busiest_ms),
            "1_beside_8": figure(eight.alone_ms),
        },
        "pile_ms_per_step": wide.times(),
        "narrow_pile_ms_per_step": narrow.times(),
    }))
}

/// What one step takes.
struct StepCost {
    busiest_cpu_ms: f64,
    /// By the clock, for the node that has taken the fewest steps.
    elapsed_ms: f64,
}

/// A pour on one node, on the border between two, and on one node with two threads.
struct Pile {
    alone: StepCost,
    split: StepCost,
    threaded: StepCost,
}

impl Pile {
    fn measure(scene: Scene) -> Result<Self> {
        Ok(Self { alone: pour(scene, 1, "1")?, threaded: pour(scene, 1, "2")?, split: pour(scene, 2, "1")? })
    }

    fn times(&self) -> Json {
        json!({
            "1": figure(self.alone.busiest_cpu_ms),
            "2": figure(self.split.busiest_cpu_ms),
            "one_thread_elapsed": figure(self.alone.elapsed_ms),
            "two_threads_elapsed": figure(self.threaded.elapsed_ms),
            "two_threads_cpu": figure(self.threaded.busiest_cpu_ms),
        })
    }
}

/// The CPU of a step on the busiest of several nodes, and on a lone node that steps the same scene beside them.
struct Scattered {
    busiest_ms: f64,
    alone_ms: f64,
}

impl Scattered {
    /// The two worlds run at once. A shared machine's speed drifts by a third within a minute, and a step grows dearer
    /// as the bodies mix, so a lone node that was measured first would be compared with neither the same machine nor
    /// the same scene.
    fn measure(bodies: u64, nodes: usize) -> Result<Self> {
        progress(format_args!("{bodies} bodies on {nodes} nodes, beside the same on one"));
        let (mut alone, mut split) = (scatter(bodies, 1)?, scatter(bodies, nodes)?);
        wait_until_placed(&mut split)?;
        let before = alone.usage()?;
        let (split_usage, cost) = measure(&mut split)?;
        let alone_usage = alone.usage()?.since(&before)?;
        for usage in [&split_usage, &alone_usage] {
            let awake: u64 = usage.dynamic_nodes().map(|node| node.report.awake).sum();
            ensure!(awake * 10 >= bodies * 9, "only {awake} of {bodies} bodies were still awake");
        }
        Ok(Self { busiest_ms: cost.busiest_cpu_ms, alone_ms: busiest_cpu_ms(&alone_usage) })
    }
}

/// Each node has one thread. A lone one would otherwise spend CPU on a second, which would flatter the others.
fn scatter(bodies: u64, nodes: usize) -> Result<World> {
    let options = ["--dynamic", &nodes.to_string(), "--unpaced", "--physics-threads", "1"];
    let mut world = World::start("scale", &[], &options)?;
    for first in (0..bodies).step_by(BODIES_AT_ONCE as usize) {
        let last = (first + BODIES_AT_ONCE).min(bodies) - 1;
        world.operator().eval(&format!("dee.find('field'):scatter({first}, {last}, {bodies})"))?;
    }
    Ok(world)
}

fn pour(scene: Scene, nodes: usize, threads: &str) -> Result<StepCost> {
    progress(format_args!("{} on a border, {nodes}-node, {threads}-thread", scene.name()));
    let mut testbed = BordersWorld::open(nodes, &["--unpaced", "--physics-threads", threads])?;
    set_up(&mut testbed, scene, Site::Border, nodes)?;
    Ok(measure(testbed.world())?.1)
}

fn wait_until_placed(world: &mut World) -> Result<()> {
    let (started, mut changed, mut placement) = (Instant::now(), Instant::now(), Vec::new());
    while changed.elapsed() < PLACED_AFTER && started.elapsed() < PLACEMENT_TIMEOUT {
        std::thread::sleep(POLL_INTERVAL);
        let now = Vec::from_iter(world.operator().status()?.nodes.into_iter().map(|node| node.zones));
        if now != placement {
            (placement, changed) = (now, Instant::now());
        }
    }
    Ok(())
}

/// What the processes use while every node takes at least [`STEPS`] steps.
fn measure(world: &mut World) -> Result<(Usage, StepCost)> {
    let before = world.usage()?;
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let usage = world.usage()?.since(&before)?;
        let steps = usage.dynamic_nodes().map(|node| node.report.steps).min().context("no dynamic node")?;
        if steps >= STEPS {
            let elapsed_ms = (usage.at - before.at).as_secs_f64() * 1e3 / steps as f64;
            let cost = StepCost { busiest_cpu_ms: busiest_cpu_ms(&usage), elapsed_ms };
            return Ok((usage, cost));
        }
        ensure!(before.at.elapsed() < STEPPING_TIMEOUT, "a node has stopped stepping");
    }
}

fn busiest_cpu_ms(usage: &Usage) -> f64 {
    let costs = usage.dynamic_nodes().map(|node| node.cpu.as_secs_f64() * 1e3 / node.report.steps as f64);
    costs.fold(0.0, f64::max)
}
