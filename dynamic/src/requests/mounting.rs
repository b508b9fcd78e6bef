//! Putting a body on a carrier, and taking it off again.

use dee_cluster_protocol::record::{KindState, Place};
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::input::HeldKeys;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::mount::Mount;
use dee_model::space::{Pose, Vector};

use crate::body::{count_relocation, out_of_bounds};
use crate::context::NodeContext;
use crate::custody::Custody;
use crate::motion::riders;
use crate::neighbours::Neighbours;
use crate::placement::{
    PositionTester, SpotFinder, Verdict, judge_place, spot_along_throw, spot_beside_carrier,
};
use crate::scene::Scene;
use crate::zones::Zones;
use crate::{arrival, joints};

pub(super) fn mount(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
    mount: &Mount,
) {
    if scene.bodies.owned(entity).is_none() {
        return;
    }
    // A joint that stayed would snap it back when it was put down.
    joints::unjoin(scene, entity, None);
    drop_reins(scene, entity);
    let record = &mut scene.bodies[entity].record;
    (record.mount, record.asleep) = (Some(Box::new(mount.clone())), false);
    record.touching.clear();
    count_relocation(record);
    arrival::restart(cx, scene, custody, neighbours, entity);
    riders::follow(scene, entity);
    // If its carrier is not here now, there is no reason to expect it.
    scene.mounts.wait(entity, cx.now);
}

/// Ends the modes that a rider has held for the character that it steers.
fn drop_reins(scene: &mut Scene, rider: EntityId) {
    let Some(carrier) = scene.bodies[rider].record.mount.as_ref().map(|mount| mount.carrier) else { return };
    if riders::driver_of(scene, carrier) == Some(rider) {
        let body = &mut scene.bodies[carrier];
        if let Some(controller) = &mut body.controller {
            controller.movement.held = HeldKeys::default();
            body.record.state = controller.kind_state();
        }
        scene.wake(carrier);
    }
}

/// Where a rider is to be put down. `None` if no free spot can be found at once.
pub(super) fn landing_spot(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    spots: &mut SpotFinder,
    entity: EntityId,
    velocity: Option<Vector>,
) -> Option<Vector> {
    riders::follow(scene, entity);
    let body = &scene.bodies[entity];
    let (tester, position) = (PositionTester::for_body(scene, body), body.position());
    if body.def.category == Category::Projectile || out_of_bounds(position) {
        return Some(position);
    }
    let beside = match body.is_seated() {
        true => spot_beside_carrier(scene, body),
        false => velocity.and_then(|velocity| spot_along_throw(scene, body, velocity)),
    };
    beside.or_else(|| tester.is_free(position).then_some(position)).or_else(|| {
        let place = Place { world: scene.world.id, position, nearest_free: true, ..Place::default() };
        let verdict = judge_place(cx, scene, zones, spots, &body.record, &place);
        if let Verdict::Free(pose) = verdict { Some(pose.position) } else { None }
    })
}

/// Takes a rider off its carrier. Without a spot it stays where it is, until a longer search has found one.
pub(super) fn dismount(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
    spot: Option<Vector>,
    velocity: Option<Vector>,
) {
    drop_reins(scene, entity);
    let body = &mut scene.bodies[entity];
    let kept = if body.is_seated() { Vector::zeros() } else { body.record.velocity };
    let (position, record) = (spot.unwrap_or(body.position()), &mut body.record);
    (record.mount, record.pose) = (None, Pose { position, ..record.pose });
    (record.velocity, record.spin) = (velocity.unwrap_or(kept).cap_magnitude(MAX_SPEED_M_S), Vector::zeros());
    match &mut record.state {
        KindState::Character { momentum, grounded, .. } => (*momentum, *grounded) = (record.velocity, false),
        other => *other = KindState::None,
    }
    // One that has fallen out of the world with its carrier has reported that already.
    (body.inert, record.asleep) = (out_of_bounds(position), out_of_bounds(position));
    count_relocation(record);
    arrival::restart(cx, scene, custody, neighbours, entity);
    if spot.is_none() {
        custody.checks_mut().queue_move(entity, position);
    }
}
