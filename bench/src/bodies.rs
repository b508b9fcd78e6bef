//! `dee bench bodies`: what a dynamic node costs beyond the physics engine inside it.
//!
//! The baseline is built from what the watching client sees as the measurement starts, so the two step the
//! same scene from the same moment. They run side by side, because a shared machine's speed drifts within seconds.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use dee_connection::Driver;
use dee_geometry::precision;
use dee_model::catalog::BodyKind;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;
use dee_replica::Replica;
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, SharedShape, SpringCoefficients};
use rapier3d::rayon::ThreadPoolBuilder;
use serde_json::{Value as Json, json};

use crate::report::{figure, progress};
use crate::world::World;

/// Long enough for the bodies to land and for the paddle to have stirred them.
const WARM_UP: Duration = Duration::from_secs(5);
/// Steps that the baseline takes before it is timed, to find its contacts.
const BASELINE_WARM_UP_STEPS: u64 = 20;
const VIEW_TIMEOUT: Duration = Duration::from_secs(120);

pub fn bodies(count: u32, duration: Duration) -> Result<Json> {
    ensure!(duration >= Duration::from_secs(1), "measure for at least a second");
    let bodies = count as usize;
    progress(format_args!("stirring {bodies} bodies"));
    let sheet = format!("name,count\nbodies,{bodies}\n");
    let mut world = World::start("bodies", &[("data/tub.csv", &sheet)], &["--dynamic", "1"])?;
    let watcher = Driver::start("watcher", world.operator().servers()?.remove(0))?;
    let started = Instant::now();
    while started.elapsed() < WARM_UP || watcher.with(|replica, _| replica.entities().count()) < bodies {
        ensure!(started.elapsed() < VIEW_TIMEOUT, "the client has not been shown every body");
        std::thread::sleep(Duration::from_millis(100));
    }
    // The baseline is timed by this thread's clock, so rapier must do all of its work here.
    let _own_pool = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build()?;
    let mut bare = watcher.with(|replica, _| bare_rapier(replica))?;
    (0..BASELINE_WARM_UP_STEPS).for_each(|_| bare.step());

    progress("stepping the same scene in bare rapier beside it");
    let (before, bare_before, mut bare_steps) = (world.usage()?, dee_os::thread_time(), 0);
    while before.at.elapsed() < duration {
        bare.step();
        bare_steps += 1;
        let due = Duration::from_secs_f64(TICK_SECONDS) * bare_steps;
        std::thread::sleep(due.saturating_sub(before.at.elapsed()));
    }
    let bare_ms = ms_per_step(dee_os::thread_time() - bare_before, bare_steps.into());
    let usage = world.usage()?.since(&before)?;
    let node = usage.dynamic_nodes().next().context("no dynamic node")?;
    let steps = node.report.steps;
    ensure!(steps > 0, "the node took no steps");
    let node_ms = ms_per_step(node.cpu, steps);
    Ok(json!({
        "bodies": bodies,
        "cpu_ratio": figure(node_ms / bare_ms),
        "node_ms_per_step": figure(node_ms),
        "rapier_ms_per_step": figure(bare_ms),
        "server_ms_per_step": figure(ms_per_step(usage.cpu(), steps)),
        "node_awake": node.report.awake,
        "rapier_awake": bare.islands.num_active_bodies(),
        "tick_hz": figure(steps as f64 / (usage.at - before.at).as_secs_f64()),
    }))
}

fn ms_per_step(cpu: Duration, steps: u64) -> f64 {
    cpu.as_secs_f64() * 1e3 / steps as f64
}

/// The rigid bodies, scenery and paddle that a client sees, with the solver set as a node sets it.
fn bare_rapier(replica: &Replica) -> Result<PhysicsWorld> {
    let mut physics = PhysicsWorld::new();
    physics.integration_parameters.dt = TICK_SECONDS as f32;
    physics.integration_parameters.contact_softness =
        SpringCoefficients { natural_frequency: 45.0, damping_ratio: 20.0 };
    physics.gravity = precision::narrow(replica.world().context("the client is in no world")?.gravity);
    physics
        .insert_collider(ColliderBuilder::new(SharedShape::halfspace(precision::narrow(Vector::y()))), None);
    let newest = replica.entities().map(|(_, entity)| entity.motion().tick).max().unwrap_or_default();
    for (_, entity) in replica.entities() {
        let Some(dynamic) = entity.dynamic(replica.catalog()) else { continue };
        let (body, mass) = match dynamic.kind {
            BodyKind::Mobile { mass, .. } => (RigidBodyBuilder::dynamic(), mass),
            BodyKind::Hinge { .. } => (RigidBodyBuilder::kinematic_velocity_based(), 0.0),
            BodyKind::Fixed => (RigidBodyBuilder::fixed(), 0.0),
            _ => continue,
        };
        let motion = entity.motion();
        let body = body
            .pose(precision::narrow_pose(&motion.pose_at(newest.start()), Vector::zeros()))
            .linvel(precision::narrow(motion.velocity))
            .angvel(precision::narrow(motion.spin));
        let collider = ColliderBuilder::new(dee_geometry::collider_shape(&dynamic.shape))
            .mass(mass as f32)
            .friction(dynamic.friction as f32)
            .restitution(dynamic.restitution as f32);
        physics.insert(body, collider);
    }
    Ok(physics)
}
