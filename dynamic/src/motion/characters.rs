//! Characters take one step for each input, and push what they walk into.
//!
//! A character is in rapier only while a rigid body is near it, so a crowd on open ground costs rapier nothing.

use dee_cluster_protocol::border::BorderEvent;
use dee_cluster_protocol::message::{InputRun, Violation};
use dee_cluster_protocol::record::KindState;
use dee_geometry::{Category, Character, SpatialIndex, WalkResult, ride, walk};
use dee_model::catalog::{BodyKind, World};
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::{Input, InputNumber, MovementState};
use dee_model::space::{Bounds, Pose, Vector, in_range, yaw_of, yawed};
use dee_model::time::TICK_SECONDS;
use smallvec::SmallVec;

use crate::body::{BodyDef, BodyState, CharacterController, InputHandling, WEAPON_GRACE, is_plausible};
use crate::context::NodeContext;
use crate::neighbours::Neighbours;
use crate::scene::{PROXY_RANGE_M, Scene, TOUCH_M};
use crate::zones::Zones;

const TICKS_TO_SLEEP: u32 = 12;

/// Gives a body that has just been placed its controller.
pub(crate) fn start(scene: &mut Scene, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    let record = &mut body.record;
    let (input, momentum, grounded) = match record.state {
        KindState::Character { input, momentum, grounded } => (input, momentum, grounded),
        _ => (InputNumber::default(), record.velocity, false),
    };
    record.state = KindState::Character { input, momentum, grounded };
    let movement = MovementState {
        position: record.pose.position,
        yaw: yaw_of(record.pose.rotation),
        momentum,
        grounded,
    };
    let character = Character::new(entity, body.def.solid.clone(), &body.def.dynamic);
    body.controller = Some(Box::new(CharacterController::new(
        character.expect("its category is a character's"),
        movement,
        input,
    )));
    let pose = record.pose;
    match (body.inert, record.asleep) {
        (true, _) => {}
        (_, true) => scene.make_dormant(entity, pose),
        _ => scene.wake(entity),
    }
}

/// Prepares to steer a character that has been handed over while moving.
pub(crate) fn take_over(cx: &mut NodeContext, scene: &mut Scene, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    let controller = body.controller.as_mut().expect("a character has a controller");
    controller.take_over(body.record.spent.steps.min(cx.tick), body.record.spent.fall);
    controller.weapon_grace_until = cx.now + WEAPON_GRACE;
    let mut trial = controller.movement;
    controller.support =
        walk(&mut trial, Input::default(), &controller.character, &scene.world, &scene.index).support;
    cx.publish_now = true;
}

/// Queues inputs from a gateway.
pub(crate) fn receive_inputs(scene: &mut Scene, gateway: NodeId, run: &InputRun) {
    let Some(body) = scene.bodies.get_mut(run.entity) else { return };
    let Some(controller) = &mut body.controller else { return };
    controller.receive(gateway, run);
    if body.inert {
        controller.discard_inputs();
        controller.movement = MovementState {
            position: body.record.pose.position,
            yaw: controller.movement.yaw,
            ..MovementState::default()
        };
        body.record.state = controller.kind_state();
    }
    if body.record.asleep && controller.has_inputs() {
        scene.wake(run.entity);
    } else if controller.published.is_none() || !controller.weapon_published || body.inert {
        scene.mark_for_review(run.entity);
    }
}

pub(crate) fn set_momentum(scene: &mut Scene, entity: EntityId, momentum: impl FnOnce(Vector) -> Vector) {
    let body = &mut scene.bodies[entity];
    let controller = body.controller.as_mut().expect("a character has a controller");
    controller.movement.momentum = momentum(controller.movement.momentum);
    controller.claims.suspend();
    (body.record.state, body.record.velocity) = (controller.kind_state(), controller.movement.momentum);
    scene.wake(entity);
}

/// Wakes the sleeping characters that stand on a body which has moved, or stood there until it did.
pub(crate) fn wake_riders(scene: &mut Scene, carrier: EntityId) {
    let body = &scene.bodies[carrier];
    let (space, mut riders) = (body.wake_bounds().grown(TOUCH_M), Vec::new());
    scene.index.visit(&space, &[Category::Character, Category::SolidCharacter], |entity, rider| {
        let feet = rider.solid.upright_bounds(rider.pose.position).min.y;
        if feet > space.min.y + 2.0 * TOUCH_M && scene.bodies[entity].dormant.is_some() {
            riders.push(entity);
        }
    });
    riders.sort_unstable();
    riders.into_iter().for_each(|rider| scene.wake_if_moved(rider));
}

/// Scenery has changed, so the claims of nearby characters are ignored until their clients have heard of it.
pub(crate) fn suspend_claims_near(scene: &mut Scene, bounds: &Bounds) {
    const WALKING_RANGE_M: f64 = 16.0;
    for entity in
        scene.index.within(&bounds.grown(WALKING_RANGE_M), &[Category::Character, Category::SolidCharacter])
    {
        scene.bodies[entity].controller.iter_mut().for_each(|controller| controller.claims.suspend());
    }
}

pub(crate) fn step(cx: &mut NodeContext, scene: &mut Scene, zones: &mut Zones, neighbours: &mut Neighbours) {
    let mut sleepers = Vec::new();
    for position in 0..scene.active.characters.len() {
        let entity = scene.active.characters[position];
        if step_one(cx, scene, neighbours, entity) {
            sleepers.push(entity);
        }
    }
    for entity in sleepers {
        scene.active.characters.swap_remove(&entity);
        let body = &mut scene.bodies[entity];
        body.record.asleep = true;
        let (pose, zone) = (body.record.pose, body.zone);
        scene.make_dormant(entity, pose);
        scene.dirty.save(entity);
        zones.note_activity(zone, cx.now);
    }
}

/// Steps one character, and says whether it should now sleep.
fn step_one(cx: &mut NodeContext, scene: &mut Scene, neighbours: &mut Neighbours, entity: EntityId) -> bool {
    let body = &mut scene.bodies[entity];
    let Some(controller) = body.controller.as_mut().filter(|_| !body.held) else { return false };
    let (before, applied) = (controller.movement, controller.applied);
    let (mut pushes, mut last_move, mut steps) = (SmallVec::new(), None, 0);
    if !controller.claims.is_empty() && is_near_moving_bodies(entity, &body.bounds, &scene.index) {
        controller.claims.suspend();
    }
    while let Some((input, numbered)) = controller.next(cx.tick, steps, &scene.world) {
        let from = controller.movement;
        let result = if numbered && follow_claim(cx, controller, &body.def, &scene.world) {
            WalkResult::default()
        } else {
            walk(&mut controller.movement, input, &controller.character, &scene.world, &scene.index)
        };
        if !numbered && controller.movement != from {
            controller.claims.suspend();
        } else if numbered && controller.claims.refutes(controller.applied, &controller.movement) {
            (controller.violation, controller.published) = (Some(Violation::FalseMove), None);
        }
        if input == Input::default() && controller.movement == from {
            controller.came_to_rest();
        }
        (controller.support, pushes) = (result.support, result.pushes);
        last_move = Some(controller.movement.position - from.position);
        steps += 1;
    }
    let unridden = controller.movement.position;
    if let Some(support) = controller.support {
        ride(&mut controller.movement, support, &controller.character, &scene.world, &scene.index);
    }
    let carried = (controller.movement.position - unridden) / TICK_SECONDS;
    // While it waits for a late input it keeps its velocity, which is the best guess for those who watch.
    let velocity = last_move.map_or(body.record.velocity, |moved| moved / TICK_SECONDS + carried);
    let changed =
        controller.movement != before || controller.applied != applied || velocity != body.record.velocity;
    controller.still_ticks = if changed || steps == 0 { 0 } else { controller.still_ticks + 1 };
    let sleeps = controller.still_ticks >= TICKS_TO_SLEEP;
    if changed {
        let rotation = if controller.movement.yaw == before.yaw {
            body.record.pose.rotation
        } else {
            yawed(controller.movement.yaw)
        };
        let pose = Pose { position: controller.movement.position, rotation };
        body.record.state = controller.kind_state();
        body.set_state(&BodyState { pose, velocity, spin: Vector::zeros() }, &mut scene.index);
        scene.dirty.review_moved(body);
    }
    if body.handle.is_some() || scene.index.has(Category::Mobile) {
        scene.update_proxy(entity, unridden, carried);
    }
    for (other, velocity) in pushes {
        push(scene, Some(neighbours), other, velocity);
    }
    sleeps
}

/// Speeds a rigid body up toward the velocity of a character that walks into it. Only its owner can, so a push
/// on a ghost is forwarded, if `neighbours` is given.
pub(crate) fn push(
    scene: &mut Scene,
    neighbours: Option<&mut Neighbours>,
    entity: EntityId,
    velocity: Vector,
) {
    let Some(body) = scene.bodies.get_mut(entity).filter(|body| !body.inert && in_range(velocity)) else {
        return;
    };
    let BodyKind::Mobile { mass, .. } = body.def.dynamic.kind else { return };
    if let Some(owner) = body.ghost.as_ref().map(|ghost| ghost.owner) {
        if let Some(neighbours) = neighbours.filter(|neighbours| !neighbours.is_stalled(owner)) {
            neighbours.send(owner, BorderEvent::Push(entity, velocity));
        }
        return;
    }
    let gain = dee_geometry::push(velocity, body.record.velocity, mass);
    if gain != Vector::zeros() {
        body.record.velocity += gain;
        scene.wake_with_contacts(entity);
    }
}

/// Whether anything is near that a client may have in another place than the zone has.
fn is_near_moving_bodies(entity: EntityId, bounds: &Bounds, index: &SpatialIndex) -> bool {
    let (classes, mut found) = ([Category::Driven, Category::Mobile, Category::SolidCharacter], false);
    index.visit(&bounds.grown(2.0 * PROXY_RANGE_M), &classes, |other, _| found |= other != entity);
    found
}

/// Moves a character one input nearer to where its client says that it gets, if that is taken on trust.
#[inline]
fn follow_claim(
    cx: &mut NodeContext,
    controller: &mut CharacterController,
    def: &BodyDef,
    world: &World,
) -> bool {
    let (Some(sample), BodyKind::Character { speed, jump, .. }) =
        (cx.catalog.trusted_sample, def.dynamic.kind)
    else {
        return false;
    };
    let from = controller.movement;
    let unchecked = |to: &MovementState, inputs| {
        is_plausible(&from, to, inputs, (speed, jump), world) && !cx.sampler.chance(sample)
    };
    let InputHandling::Interpolate(claim, inputs) = controller.claims.handling(controller.applied, unchecked)
    else {
        return false;
    };
    controller.movement =
        MovementState { position: from.position.lerp(&claim.position, 1.0 / inputs as f64), ..claim };
    true
}
