//! Projectiles are swept along their paths, outside rapier, until they hit once or their time is up.

use dee_cluster_protocol::record::{Contact, Event, KindState};
use dee_geometry::{Category, Obstacle, SweepHit, surroundings};
use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::{Angles, Bounds, Pose, Rotation, Vector, yaw_toward};
use dee_model::time::{TICK_SECONDS, Tick};
use smallvec::SmallVec;

use super::riders;
use crate::body::{Body, BodyState, HISTORY_TICKS, push_event};
use crate::context::NodeContext;
use crate::scene::{Scene, sweep_with_land};
use crate::tiling::{GHOST_NEAR_M, ZoneRect, swept};
use crate::zones::Zones;

/// For this long after it is launched, a projectile passes out of a character or a vehicle that it is inside.
const LAUNCH_S: f64 = 0.5;

pub(crate) fn start(scene: &mut Scene, entity: EntityId) {
    let record = &mut scene.bodies[entity].record;
    if !matches!(record.state, KindState::Projectile { .. }) {
        record.state = KindState::Projectile { age: 0.0 };
    }
    scene.active.projectiles.insert(entity);
}

pub(crate) fn step(cx: &NodeContext, scene: &mut Scene, zones: &Zones) {
    for entity in scene.active.projectiles.clone() {
        if !scene.bodies[entity].held {
            advance(cx, scene, zones, entity);
        }
    }
}

/// After a handoff, sweeps again the tick in which the projectile crossed, since its last owner saw only the
/// ghosts near the border, and then any ticks that the handoff was late by.
pub(crate) fn resume(cx: &NodeContext, scene: &mut Scene, zones: &Zones, entity: EntityId, handed: Tick) {
    let body = &scene.bodies[entity];
    if matches!(body.record.state, KindState::Projectile { age } if age > 0.0) && !body.inert {
        let travel = (body.record.velocity - gain(scene, body) / 2.0) * TICK_SECONDS;
        try_hit(cx, scene, zones, entity, body.position() - travel, travel);
    }
    for _ in 0..cx.tick.since(handed).min(HISTORY_TICKS) {
        let body = &scene.bodies[entity];
        if !body.inert && zones.serves(scene.world.zone_at(body.position())) {
            advance(cx, scene, zones, entity);
        }
    }
}

/// The velocity that a projectile gains in one tick, from gravity and wind.
fn gain(scene: &Scene, body: &Body) -> Vector {
    let wind = scene.environment.matters(&scene.index).then(|| surroundings(&body.bounds, &scene.index).push);
    (scene.world.gravity * body.def.dynamic.gravity + wind.unwrap_or_default()) * TICK_SECONDS
}

/// The orientation whose nose points along a velocity.
fn pointing_along(velocity: Vector) -> Rotation {
    Angles { yaw: yaw_toward(velocity), pitch: velocity.y.atan2(velocity.xz().norm()), roll: 0.0 }.rotation()
}

fn advance(cx: &NodeContext, scene: &mut Scene, zones: &Zones, entity: EntityId) {
    let body = &scene.bodies[entity];
    let (mut state, gain) = (BodyState::of(&body.record), gain(scene, body));
    let travel = (state.velocity + gain / 2.0) * TICK_SECONDS;
    if try_hit(cx, scene, zones, entity, state.pose.position, travel) {
        return;
    }
    if gain != Vector::zeros() {
        state.velocity = (state.velocity + gain).cap_magnitude(MAX_SPEED_M_S);
        state.pose.rotation = pointing_along(state.velocity);
    }
    let position = state.pose.position + travel;
    scene.set_state(entity, &BodyState { pose: Pose { position, ..state.pose }, ..state });
    let body = &mut scene.bodies[entity];
    if let (KindState::Projectile { age }, BodyKind::Projectile { lifetime }) =
        (&mut body.record.state, body.def.dynamic.kind)
    {
        *age += TICK_SECONDS;
        if *age >= lifetime - 1e-9 {
            push_event(&mut body.record, Event::Expired);
            scene.make_inert(entity, position);
        }
    }
}

fn first_hit(scene: &Scene, body: &Body, mover: &Obstacle, travel: Vector) -> Option<SweepHit> {
    let launching = matches!(body.record.state, KindState::Projectile { age } if age < LAUNCH_S);
    let is_launcher = |other: &Obstacle| {
        launching
            && matches!(other.category, Category::Character | Category::SolidCharacter | Category::Vehicle)
            && mover.solid.gap(&mover.pose, &other.solid, &other.pose, 0.0).is_some()
    };
    let (mut others, mut seated) = (SmallVec::<[_; 8]>::new(), Vec::new());
    scene.index.visit(&swept(&body.def.bounds(&mover.pose), travel), Category::MATERIAL, |entity, other| {
        if !is_launcher(other) {
            others.push((entity, other));
            seated.extend(riders::as_target(scene, entity, other).map(|target| (entity, target)));
        }
    });
    let others = others.iter().copied().chain(seated.iter().map(|(rider, target)| (*rider, target)));
    sweep_with_land(mover, travel, &scene.world, &scene.index, others)
}

/// Ends a projectile at the first thing along a path, and says whether there was one.
fn try_hit(
    cx: &NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    entity: EntityId,
    from: Vector,
    travel: Vector,
) -> bool {
    let body = &scene.bodies[entity];
    let mover = body.def.obstacle(&Pose { position: from, ..body.record.pose });
    let Some(hit) = first_hit(scene, body, &mover, travel) else { return false };
    let position = from + travel * hit.fraction;
    // Deep in another site's zone it may first hit something that has no ghost here, so that site decides.
    let mut round_hit = ZoneRect::under(&scene.world, &Bounds::point(position).grown(GHOST_NEAR_M)).zones();
    let next_site = cx.site_of(scene.world.zone_at(from + travel));
    let theirs = next_site.is_some_and(|site| site != scene.site && cx.is_reachable(site));
    if theirs && zones.serves(scene.world.zone_at(from)) && !round_hit.any(|zone| zones.serves(zone)) {
        return false;
    }
    let struck = hit.other.and_then(|other| scene.index.get(other));
    let closing = body.record.velocity - struck.map_or(Vector::zeros(), |struck| struck.velocity);
    let speed = (-closing.dot(&hit.normal)).max(0.0);
    let contact = Contact { other: hit.other, position: hit.point, normal: hit.normal, speed };
    push_event(&mut scene.bodies[entity].record, Event::Hit(contact));
    scene.make_inert(entity, position);
    true
}
