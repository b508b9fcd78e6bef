//! Characters take one step for each input, and push what they walk into.
//!
//! A character is in rapier only while a rigid body is near it, so a crowd on open ground costs rapier nothing.

use std::mem::take;

use dee_cluster_protocol::border::BorderEvent;
use dee_cluster_protocol::message::InputRun;
use dee_cluster_protocol::record::KindState;
use dee_geometry::{Category, Character, SpatialIndex, walk};
use dee_model::body::Stance;
use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::{Input, InputNumber, MovementState};
use dee_model::space::{Bounds, Pose, Vector, in_range, yaw_of, yawed};
use dee_model::time::Tick;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::crowd::{self, Turn};
use super::moves::MoveFilter;
use super::riders::{self, Driver};
use super::walking::{Stride, Walker};
use crate::body::{
    Body, BodySlot, BodyState, CharacterController, MoveClaims, PREFETCHED_BODIES, WEAPON_GRACE, modes,
};
use crate::context::NodeContext;
use crate::neighbours::Neighbours;
use crate::scene::{Scene, TOUCH_M};
use crate::zones::Zones;

pub(super) const TICKS_TO_SLEEP: u32 = 12;
/// Fewer characters than this are stepped too soon for other threads to help.
const MIN_FOR_THREADS: usize = 256;
/// The most characters that threads share out at once, and the fewest that one takes.
const PARALLEL_BATCH: usize = 512;
const MIN_WALKS_PER_TASK: usize = 8;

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
pub(crate) fn take_over(cx: &NodeContext, scene: &mut Scene, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    let controller = body.controller.as_mut().expect("a character has a controller");
    controller.take_over(body.record.spent.steps.min(cx.tick), body.record.spent.fall);
    controller.weapon_grace_until = cx.now + WEAPON_GRACE;
    if body.record.mount.is_none() {
        let (mut trial, idle) = (controller.movement, Input::idle(&controller.movement));
        controller.support =
            walk(&mut trial, idle, &controller.character, &scene.world, &scene.index).support;
    }
}

/// Queues a gateway's runs of inputs for the characters that the scene owns, in time for `tick`.
pub(crate) fn receive_inputs(scene: &mut Scene, tick: Tick, gateway: NodeId, runs: &[&InputRun]) {
    for runs in runs.chunks(PREFETCHED_BODIES) {
        let owned = runs.iter().filter_map(|run| Some((scene.bodies.owned(run.entity)?.slot, *run)));
        let owned: SmallVec<[(BodySlot, &InputRun); PREFETCHED_BODIES]> = owned.collect();
        let controllers = owned.iter().filter_map(|(slot, _)| scene.bodies[*slot].controller.as_ref());
        controllers.for_each(|controller| controller.prefetch_inputs());
        owned.into_iter().for_each(|(slot, run)| receive_run(scene, tick, gateway, slot, run));
    }
}

fn receive_run(scene: &mut Scene, tick: Tick, gateway: NodeId, slot: BodySlot, run: &InputRun) {
    let body = &mut scene.bodies[slot];
    let Some(controller) = &mut body.controller else { return };
    controller.receive(tick, gateway, run);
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

/// Steps a tile's characters.
pub(crate) fn step(cx: &mut NodeContext, scene: &mut Scene, zones: &mut Zones, neighbours: &mut Neighbours) {
    let mut others = crowd::take_turns(scene, cx.tick);
    if others.is_empty() {
        return;
    }
    let (is_large, may_wait) = (others.len() >= MIN_FOR_THREADS, crowd::may_wait(scene, cx.tick));
    let (solid, filter) = (crowd::take_solid(scene, &mut others), MoveFilter::new(cx, scene));
    let (sleepers, pushes) = cx.threads.clone().run(is_large, |in_parallel| {
        let (walks, sleepers, pushes) = Default::default();
        let mut pass = Pass { cx, scene, zones, filter, in_parallel, may_wait, walks, sleepers, pushes };
        for wave in solid.chunk_by(|a, b| a.0 == b.0) {
            pass.step_together(wave.iter().map(|(_, turn)| *turn));
        }
        // These do not meet each other, so how they are divided changes nothing.
        for batch in others.chunks(if in_parallel { PARALLEL_BATCH } else { PREFETCHED_BODIES }) {
            pass.step_together(batch.iter().copied());
        }
        (pass.sleepers, pass.pushes)
    });
    for (other, velocity) in pushes {
        push(scene, Some(neighbours), other, velocity);
    }
    for entity in sleepers {
        scene.active.characters.swap_remove(&entity);
        fall_asleep(cx, scene, zones, entity);
    }
}

/// A character that is walking, with its controller taken from its body.
type Walk = (Turn, Box<CharacterController>, Option<Stride>);

/// One tick's pass over the characters.
struct Pass<'a> {
    cx: &'a mut NodeContext,
    scene: &'a mut Scene,
    zones: &'a Zones,
    filter: MoveFilter,
    in_parallel: bool,
    may_wait: bool,
    walks: Vec<Walk>,
    sleepers: Vec<EntityId>,
    pushes: Vec<(EntityId, Vector)>,
}

impl Pass<'_> {
    /// Has characters walk through the scene as it is, and only then moves their bodies.
    fn step_together(&mut self, turns: impl Iterator<Item = Turn>) {
        let mut walks = take(&mut self.walks);
        for turn in turns {
            let body = &mut self.scene.bodies[turn.slot];
            body.prefetch(&self.scene.index);
            let is_held = body.held;
            walks.extend(body.controller.take_if(|_| !is_held).map(|controller| (turn, controller, None)));
        }
        walks.iter().for_each(|(_, controller, _)| controller.prefetch());
        let Scene { bodies, mounts, world, index, .. } = &*self.scene;
        let (tick, may_wait, contacts_matter) = (self.cx.tick, self.may_wait, self.cx.defs.contacts_matter);
        let walk = |(turn, controller, stride): &mut Walk| {
            let walker = Walker { tick, ticks: turn.ticks, body: &bodies[turn.slot], world, index };
            if controller.claims.is_empty() && mounts.riders_of(walker.body.record.entity).is_empty() {
                let stride = stride.insert(walker.take_steps(controller, None, None));
                stride.can_wait = may_wait && walker.can_wait(stride, contacts_matter);
            }
        };
        if self.in_parallel {
            walks.par_iter_mut().with_min_len(MIN_WALKS_PER_TASK).for_each(walk);
        } else {
            walks.iter_mut().for_each(walk);
        }
        for (turn, controller, stride) in walks.drain(..) {
            self.scene.bodies[turn.slot].controller = Some(controller);
            match &stride {
                Some(stride) => self.apply(turn, stride, false),
                None => self.step_alone(turn),
            }
        }
        self.walks = walks;
    }

    /// Steps a character that may need a rider's inputs, or the node's sampler for its claims.
    fn step_alone(&mut self, turn: Turn) {
        let (cx, scene, Turn { slot, ticks, .. }) = (&mut *self.cx, &mut *self.scene, turn);
        let entity = scene.bodies[slot].record.entity;
        let mut driver = Driver::take(scene, entity);
        let mut controller = scene.bodies[slot].controller.take().expect("it has just been put back");
        let (body, world, index) = (&scene.bodies[slot], &scene.world, &scene.index);
        let walker = Walker { tick: cx.tick, ticks, body, world, index };
        let rider = driver.as_mut().map(|driver| &mut *driver.controller);
        let trust = cx.catalog.trusted_sample.map(|share| (&mut cx.sampler, share));
        let mut stride = walker.take_steps(&mut controller, rider, trust);
        stride.can_wait = self.may_wait
            && scene.mounts.riders_of(entity).is_empty()
            && walker.can_wait(&stride, cx.defs.contacts_matter);
        scene.bodies[slot].controller = Some(controller);
        let is_steered = driver.is_some_and(|driver| driver.put_back(scene));
        self.apply(turn, &stride, is_steered);
    }

    /// Moves a character's body to where its controller has walked.
    #[inline]
    fn apply(&mut self, Turn { place, slot, .. }: Turn, stride: &Stride, is_steered: bool) {
        let scene = &mut *self.scene;
        scene.active.characters[place].waits_for_round = stride.can_wait;
        let body = &mut scene.bodies[slot];
        let controller = body.controller.as_ref().expect("a character has a controller");
        let (entity, support, has_proxy) = (body.record.entity, controller.support, body.handle.is_some());
        if controller.still_ticks >= TICKS_TO_SLEEP && !is_steered {
            self.sleepers.push(entity);
        }
        self.pushes.extend_from_slice(&stride.pushes);
        if stride.changed {
            let MovementState { position, yaw, stance, .. } = controller.movement;
            let rotation = if stride.turned { yawed(yaw) } else { body.record.pose.rotation };
            let pose = Pose { position, rotation };
            let state = BodyState { pose, velocity: stride.velocity, spin: Vector::zeros() };
            body.record.state = controller.kind_state();
            let in_modes = stance != Stance::default() || !body.record.modes.is_empty();
            if in_modes && modes::report(&mut body.record, &body.def) {
                scene.dirty.save(entity);
            }
            if stride.changed_modes {
                scene.reshape(entity);
                scene.set_state(entity, &state);
            } else {
                body.set_state(&state, &mut scene.index);
                self.filter.note(self.cx, scene, self.zones, slot);
            }
        }
        if has_proxy || (!stride.can_wait && scene.index.has(Category::Mobile)) {
            // The proxy has only the velocity at which it is carried. One that walked would push with infinite force.
            let pose = Pose { position: stride.unridden, ..Pose::default() };
            // Moving with something that it has only stepped on, it would push that along for ever.
            let is_pushing = support.is_some_and(|it| is_trodden_on(it, &scene.bodies[slot], &scene.index));
            let velocity = if is_pushing { Vector::zeros() } else { stride.carried };
            scene.update_proxy(entity, &BodyState { pose, velocity, spin: Vector::zeros() });
        }
    }
}

/// Makes dormant a character or a vehicle that is no longer stepped.
pub(super) fn fall_asleep(cx: &NodeContext, scene: &mut Scene, zones: &mut Zones, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    body.record.asleep = true;
    zones.keep_for(body, cx.now);
    let pose = body.record.pose;
    scene.make_dormant(entity, pose);
    scene.dirty.save(entity);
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
