//! Characters take one step for each input, and push what they walk into.
//!
//! A character is in rapier only while a rigid body is near it, so a crowd on open ground costs rapier nothing.

use dee_cluster_protocol::border::BorderEvent;
use dee_cluster_protocol::message::{InputRun, Violation};
use dee_cluster_protocol::record::KindState;
use dee_geometry::vehicle::mount_input;
use dee_geometry::{Category, Character, SpatialIndex, WalkResult, ride, surroundings, walk};
use dee_model::body::Stance;
use dee_model::catalog::{BodyKind, World};
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::{HeldKeys, Input, InputNumber, MovementState};
use dee_model::space::{Bounds, Pose, Vector, in_range, yaw_of, yawed};
use dee_model::time::TICK_SECONDS;
use smallvec::SmallVec;

use super::riders::{self, Driver};
use crate::body::{
    Body, BodyDef, BodyState, CharacterController, InputHandling, MoveClaims, WEAPON_GRACE, is_plausible,
    modes,
};
use crate::context::NodeContext;
use crate::neighbours::Neighbours;
use crate::scene::{PROXY_RANGE_M, Scene, TOUCH_M};
use crate::zones::Zones;

pub(super) const TICKS_TO_SLEEP: u32 = 12;

/// Gives a body that has just been placed its controller.
pub(crate) fn start(scene: &mut Scene, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    let record = &mut body.record;
    let (position, yaw) = (record.pose.position, yaw_of(record.pose.rotation));
    let placed = MovementState { position, yaw, momentum: record.velocity, ..MovementState::default() };
    let (movement, input, relocations) = match record.state {
        KindState::Character { input, momentum, grounded, stance, held, relocations } => {
            (MovementState { momentum, grounded, stance, held, ..placed }, input, relocations)
        }
        _ => (placed, InputNumber::default(), 0),
    };
    let character = Character::new(entity, body.def.own_solid().clone(), &body.def.dynamic);
    let mut controller =
        CharacterController::new(character.expect("its category is a character's"), movement, input);
    controller.relocations = relocations;
    (record.state, body.controller) = (controller.kind_state(), Some(Box::new(controller)));
    let pose = record.pose;
    match (body.inert || record.mount.is_some(), record.asleep) {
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
    if body.record.mount.is_none() {
        let (mut trial, idle) = (controller.movement, Input::idle(&controller.movement));
        controller.support =
            walk(&mut trial, idle, &controller.character, &scene.world, &scene.index).support;
    }
    cx.publish_now = true;
}

/// Queues inputs from a gateway.
pub(crate) fn receive_inputs(scene: &mut Scene, gateway: NodeId, run: &InputRun) {
    let Some(body) = scene.bodies.get_mut(run.entity) else { return };
    let Some(controller) = &mut body.controller else { return };
    controller.receive(gateway, run);
    if body.record.mount.is_some() {
        controller.claims = MoveClaims::default();
        // Its review wakes the carrier that it steers, or counts the inputs as applied.
        let carrier = body.record.mount.as_ref().map(|mount| mount.carrier);
        let driving = !body.record.asleep && controller.published.is_some() && controller.weapon_published;
        if !driving || carrier.and_then(|carrier| riders::driver_of(scene, carrier)) != Some(run.entity) {
            scene.mark_for_review(run.entity);
        }
        return;
    }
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
        fall_asleep(cx, scene, zones, entity);
    }
}

/// Makes dormant a character or a vehicle that is no longer stepped.
pub(super) fn fall_asleep(cx: &NodeContext, scene: &mut Scene, zones: &mut Zones, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    body.record.asleep = true;
    let (pose, zone) = (body.record.pose, body.zone);
    scene.make_dormant(entity, pose);
    scene.dirty.save(entity);
    zones.note_activity(zone, cx.now);
}

/// What the steps of one tick have done.
#[derive(Default)]
struct Stride {
    steps: usize,
    /// How far the last step went.
    last_move: Option<Vector>,
    pushes: SmallVec<[(EntityId, Vector); 2]>,
}

impl Stride {
    #[inline]
    fn add(&mut self, controller: &mut CharacterController, from: &MovementState, result: WalkResult) {
        let mut moved = controller.movement.position - from.position;
        if controller.movement.stance.modes != from.stance.modes {
            // A change of shape moves its centre, which is no motion to extrapolate.
            let feet = |state: &MovementState| {
                controller.character.solid_in(state.stance.modes).upright_bounds(state.position).min.y
            };
            moved.y = feet(&controller.movement) - feet(from);
        }
        (controller.support, self.pushes, self.last_move) = (result.support, result.pushes, Some(moved));
        self.steps += 1;
    }
}

/// Steps a character by its own client's inputs.
#[inline]
fn walk_by_own_inputs(
    cx: &mut NodeContext,
    controller: &mut CharacterController,
    def: &BodyDef,
    world: &World,
    index: &SpatialIndex,
) -> Stride {
    let mut stride = Stride::default();
    loop {
        let from = controller.movement;
        let next = controller.next(cx.tick, stride.steps, def.is_falling(&from, world), Input::idle(&from));
        let Some((input, numbered)) = next else { return stride };
        let result = if numbered && follow_claim(cx, controller, input, def, world, index) {
            WalkResult::default()
        } else {
            walk(&mut controller.movement, input, &controller.character, world, index)
        };
        let to = controller.movement;
        if !numbered && to != from {
            controller.claims.suspend();
        } else if numbered && controller.claims.refutes(controller.applied, &to) {
            (controller.violation, controller.published) = (Some(Violation::FalseMove), None);
        }
        controller.note_step(input, &from, &to);
        stride.add(controller, &from, result);
    }
}

/// Steps a mount by its rider's inputs. Its own count as applied, and do nothing.
fn walk_by_rider(
    cx: &NodeContext,
    controller: &mut CharacterController,
    rider: &mut CharacterController,
    def: &BodyDef,
    world: &World,
    index: &SpatialIndex,
) -> Stride {
    let mut stride = Stride::default();
    controller.discard_inputs();
    loop {
        let from = controller.movement;
        let next = rider.next(cx.tick, stride.steps, def.is_falling(&from, world), Input::idle(&from));
        let Some((input, _)) = next else { return stride };
        let result =
            walk(&mut controller.movement, mount_input(input, &from), &controller.character, world, index);
        rider.note_step(input, &from, &controller.movement);
        stride.add(controller, &from, result);
    }
}

/// Steps one character, and says whether it should now sleep.
fn step_one(cx: &mut NodeContext, scene: &mut Scene, neighbours: &mut Neighbours, entity: EntityId) -> bool {
    let mut driver = Driver::take(scene, entity);
    let stepped = advance(cx, scene, entity, driver.as_mut().map(|driver| &mut *driver.controller));
    let steered = driver.is_some_and(|driver| driver.put_back(scene));
    let Some((stride, still)) = stepped else { return false };
    for (other, velocity) in stride.pushes {
        push(scene, Some(neighbours), other, velocity);
    }
    still && !steered
}

/// Takes a character's steps of this tick, unless it is held. The flag says whether it has long been still.
#[inline]
fn advance(
    cx: &mut NodeContext,
    scene: &mut Scene,
    entity: EntityId,
    rider: Option<&mut CharacterController>,
) -> Option<(Stride, bool)> {
    let (body, world, index) = (&mut scene.bodies[entity], &scene.world, &scene.index);
    let controller = body.controller.as_mut().filter(|_| !body.held)?;
    let (before, applied) = (controller.movement, controller.applied);
    if !controller.claims.is_empty() && is_near_moving_bodies(entity, &body.bounds, index) {
        controller.claims.suspend();
    }
    let stride = match rider {
        Some(rider) => walk_by_rider(cx, controller, rider, &body.def, world, index),
        None => walk_by_own_inputs(cx, controller, &body.def, world, index),
    };
    let unridden = controller.movement.position;
    if let Some(support) = controller.support.filter(|support| !is_creeping(*support, index)) {
        ride(&mut controller.movement, support, &controller.character, world, index);
    }
    let carried = (controller.movement.position - unridden) / TICK_SECONDS;
    // While it waits for a late input it keeps its velocity, which is the best guess for those who watch.
    let velocity = stride.last_move.map_or(body.record.velocity, |moved| moved / TICK_SECONDS + carried);
    let changed =
        controller.movement != before || controller.applied != applied || velocity != body.record.velocity;
    controller.still_ticks = if changed || stride.steps == 0 { 0 } else { controller.still_ticks + 1 };
    let support = controller.support;
    let (still, has_proxy) = (controller.still_ticks >= TICKS_TO_SLEEP, body.handle.is_some());
    if changed {
        let MovementState { position, yaw, stance, .. } = controller.movement;
        let rotation = if yaw == before.yaw { body.record.pose.rotation } else { yawed(yaw) };
        let state = BodyState { pose: Pose { position, rotation }, velocity, spin: Vector::zeros() };
        body.record.state = controller.kind_state();
        let in_modes = stance != Stance::default() || !body.record.modes.is_empty();
        if in_modes && modes::report(&mut body.record, &body.def) {
            scene.dirty.save(entity);
        }
        if stance.modes == before.stance.modes {
            body.set_state(&state, &mut scene.index);
            scene.dirty.review_moved(body);
        } else {
            scene.reshape(entity);
            scene.set_state(entity, &state);
        }
    }
    if has_proxy || scene.index.has(Category::Mobile) {
        // The proxy has only the velocity at which it is carried. One that walked would push with infinite force.
        let pose = Pose { position: unridden, ..Pose::default() };
        // Moving with something that it has only stepped on, it would push that along for ever.
        let is_pushing = support.is_some_and(|it| is_trodden_on(it, &scene.bodies[entity], &scene.index));
        let velocity = if is_pushing { Vector::zeros() } else { carried };
        scene.update_proxy(entity, &BodyState { pose, velocity, spin: Vector::zeros() });
    }
    Some((stride, still))
}

/// Whether a support is a rigid body that has all but stopped. Following it would keep both awake for ever.
fn is_creeping(support: EntityId, index: &SpatialIndex) -> bool {
    const AFLOAT_M_S: f64 = 0.005;
    const DRY_M_S: f64 = 0.0003;
    index.get(support).filter(|it| it.category == Category::Mobile).is_some_and(|it| {
        let speed = it.velocity.norm() + it.spin.norm() * it.solid.reach_m();
        speed < DRY_M_S
            || (speed < AFLOAT_M_S && surroundings(&it.solid.bounds(&it.pose), index).water_level.is_some())
    })
}

/// Whether a character has only stepped on a rigid body: on one that is much smaller, or on the edge of a small one.
fn is_trodden_on(support: EntityId, character: &Body, index: &SpatialIndex) -> bool {
    index.get(support).filter(|it| it.category == Category::Mobile).is_some_and(|it| {
        let size = it.solid.reach_m() / character.def.solid.reach_m();
        let over = Vector::new(character.position().x, it.pose.position.y, character.position().z);
        size < 0.5 || (size < 1.0 && it.solid.bounds(&it.pose).distance_squared(over) > 0.0)
    })
}

/// Speeds a rigid body up toward the velocity of a character that walks into it. Only its owner can, so a push
/// on a ghost is forwarded, if `neighbours` is given.
pub(crate) fn push(
    scene: &mut Scene,
    neighbours: Option<&mut Neighbours>,
    entity: EntityId,
    velocity: Vector,
) {
    let Some(body) =
        scene.bodies.get_mut(entity).filter(|it| !it.inert && it.is_mobile() && in_range(velocity))
    else {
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
    let (classes, mut found) =
        ([Category::Driven, Category::Mobile, Category::Vehicle, Category::SolidCharacter], false);
    index.visit(&bounds.grown(2.0 * PROXY_RANGE_M), &classes, |other, _| found |= other != entity);
    found
}

/// Moves a character one input nearer to where its client says that it gets, if that is taken on trust.
///
/// Only plain walking is. The zone itself takes every step in a mode, in water, on a ladder or in the wind, so no
/// claim gains a mode that is forbidden.
#[inline]
fn follow_claim(
    cx: &mut NodeContext,
    controller: &mut CharacterController,
    input: Input,
    def: &BodyDef,
    world: &World,
    index: &SpatialIndex,
) -> bool {
    let Some(sample) = cx.catalog.trusted_sample else { return false };
    let from = controller.movement;
    let plain =
        from.stance == Stance::default() && input.modes.is_empty() && !controller.claim_covers_modes();
    let unchecked = |to: &MovementState, inputs| {
        let in_open_air = || {
            let path = def.solid.upright_bounds(from.position).union(def.solid.upright_bounds(to.position));
            let (around, end) = (surroundings(&path, index), to.position);
            (around.water_level, around.ladder, around.push) == (None, false, Vector::zeros())
                && index.land().is_none_or(|land| land.height(end.x, end.z) <= end.y)
        };
        plain
            && is_plausible(&from, to, inputs, &def.dynamic, world)
            && in_open_air()
            && !cx.sampler.chance(sample)
    };
    let InputHandling::Interpolate(claim, inputs) = controller.claims.handling(controller.applied, unchecked)
    else {
        return false;
    };
    controller.movement = MovementState {
        position: from.position.lerp(&claim.position, 1.0 / inputs as f64),
        held: HeldKeys { modes: input.modes, jump: input.jump, air_jumps: claim.held.air_jumps },
        stance: from.stance,
        attitude: from.attitude,
        ..claim
    };
    true
}
