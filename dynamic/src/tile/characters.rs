//! Characters: one step for each input, pushing what they walk into.
//!
//! A character is in rapier only while a rigid body is near it, so a crowd on open ground costs rapier nothing.

use dee_cluster_protocol::border::Note;
use dee_cluster_protocol::message::InputRun;
use dee_cluster_protocol::message::Violation;
use dee_cluster_protocol::record::KindState;
use dee_geometry::{Category, Character, SpatialIndex, WalkResult, ride, walk};
use dee_model::catalog::{Kind, World};
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::{Input, InputNumber, Walker};
use dee_model::space::{Bounds, Pose, Rotation, Vector, in_range, yaw_of, yawed};
use dee_model::time::TICK_SECONDS;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::firing::LENIENCE;
use super::rest::TOUCH_M;
use super::{Tile, mark_moved, move_body};
use crate::body::State;
use crate::body::controller::Pilot;
use crate::body::def::Form;
use crate::body::trusted_movement::{Course, is_plausible};
use crate::context::Context;

const TICKS_TO_SLEEP: u32 = 12;
/// A rigid body this near puts a character in rapier. It stays there until none is within twice this.
const PROXY_RANGE_M: f64 = 1.0;
/// The most characters in one half-metre cell that are kept in rapier in one tick. Characters can stand at one
/// point in any number, and these few stop a rigid body as well as all would.
const MAX_PROXIES_PER_CELL: u8 = 8;

/// How many characters in each cell have been kept in rapier in this tick.
#[derive(Default)]
pub(super) struct ProxyDensity(FxHashMap<[i64; 3], u8>);

impl ProxyDensity {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Counts one more, if there is room for it.
    fn admit(&mut self, position: Vector) -> bool {
        let count = self.0.entry(position.map(|metres| (metres * 2.0) as i64).into()).or_default();
        *count = count.saturating_add(1);
        *count <= MAX_PROXIES_PER_CELL
    }
}

impl Tile {
    pub(super) fn start_character(&mut self, entity: EntityId) {
        let body = self.body_mut(entity);
        let record = &mut body.record;
        let (input, momentum, grounded) = match record.state {
            KindState::Character { input, momentum, grounded } => (input, momentum, grounded),
            _ => (InputNumber::default(), record.velocity, false),
        };
        record.state = KindState::Character { input, momentum, grounded };
        let walker =
            Walker { position: record.pose.position, yaw: yaw_of(record.pose.rotation), momentum, grounded };
        let character = Character::new(entity, body.form.solid.clone(), &body.form.dynamic);
        body.pilot =
            Some(Box::new(Pilot::new(character.expect("its class is a character's"), walker, input)));
        let pose = record.pose;
        match (body.inert, record.asleep) {
            (true, _) => {}
            (_, true) => self.lie_dormant(entity, pose),
            _ => self.wake(entity),
        }
    }

    /// Gets ready to steer a character that has been handed over in mid-stride.
    pub(super) fn take_over_character(&mut self, cx: &mut Context, entity: EntityId) {
        let body = self.bodies.get_mut(&entity).expect("it has just been placed");
        let pilot = body.pilot.as_mut().expect("a character has a pilot");
        pilot.take_over(body.record.spent.steps.min(cx.tick), body.record.spent.fall);
        pilot.lenient_until = cx.now + LENIENCE;
        let mut trial = pilot.walker;
        pilot.support =
            walk(&mut trial, Input::default(), &pilot.character, &self.world, &self.index).support;
        cx.publish_now = true;
    }

    pub(crate) fn steer(&mut self, gateway: NodeId, run: &InputRun) {
        let Some(body) = self.bodies.get_mut(&run.entity) else { return };
        let Some(pilot) = &mut body.pilot else { return };
        pilot.receive(gateway, run);
        if body.inert {
            pilot.discard_inputs();
            pilot.walker =
                Walker { position: body.record.pose.position, yaw: pilot.walker.yaw, ..Walker::default() };
            body.record.state = kind_state(pilot);
        }
        if body.record.asleep && pilot.has_inputs() {
            self.wake(run.entity);
        } else if pilot.told.is_none() || !pilot.weapon_told || body.inert {
            self.stir(run.entity);
        }
    }

    /// Sets a character's momentum.
    pub(super) fn knock(&mut self, entity: EntityId, momentum: impl FnOnce(Vector) -> Vector) {
        let body = self.body_mut(entity);
        let pilot = body.pilot.as_mut().expect("a character has a pilot");
        pilot.walker.momentum = momentum(pilot.walker.momentum);
        pilot.claims.doubt();
        (body.record.state, body.record.velocity) = (kind_state(pilot), pilot.walker.momentum);
        self.wake(entity);
    }

    /// Something has come near a sleeping character, or gone from it. It wakes only if that moves it.
    pub(super) fn nudge_character(&mut self, entity: EntityId) {
        let body = &self.bodies[&entity];
        let position = body.position();
        if body.handle.is_none() && self.index.has(Category::Mobile) && self.proxies.admit(position) {
            self.add_proxy(entity, position);
        }
        self.wake_if_moved(entity);
    }

    fn wake_if_moved(&mut self, entity: EntityId) {
        let moves = self.bodies[&entity].pilot.as_ref().is_some_and(|pilot| {
            let mut trial = pilot.walker;
            dee_geometry::step(&mut trial, Input::default(), &pilot.character, &self.world, &self.index);
            trial != pilot.walker
        });
        if moves {
            self.wake(entity);
        }
    }

    /// Wakes the sleeping characters that stand on a body which has moved, or stood there until it did.
    pub(super) fn nudge_riders(&mut self, carrier: EntityId) {
        let body = &self.bodies[&carrier];
        let (space, mut riders) = (body.stirs().grown(TOUCH_M), Vec::new());
        self.index.visit(&space, &[Category::Character, Category::SolidCharacter], |entity, rider| {
            let feet = rider.solid.upright_bounds(rider.pose.position).min.y;
            if feet > space.min.y + 2.0 * TOUCH_M && self.bodies[&entity].dormant.is_some() {
                riders.push(entity);
            }
        });
        riders.sort_unstable();
        riders.into_iter().for_each(|rider| self.wake_if_moved(rider));
    }

    /// Scenery has changed in a space, and the clients of those who may walk into it have yet to hear.
    pub(super) fn doubt_claims(&mut self, bounds: &Bounds) {
        const WALKING_RANGE_M: f64 = 16.0;
        for entity in self
            .index
            .within(&bounds.grown(WALKING_RANGE_M), &[Category::Character, Category::SolidCharacter])
        {
            self.body_mut(entity).pilot.iter_mut().for_each(|pilot| pilot.claims.doubt());
        }
    }

    pub(super) fn step_characters(&mut self, cx: &mut Context) {
        let mut sleepers = Vec::new();
        for place in 0..self.walkers.len() {
            let entity = self.walkers[place];
            if self.step_character(cx, entity) {
                sleepers.push(entity);
            }
        }
        for entity in sleepers {
            self.walkers.swap_remove(&entity);
            let body = self.body_mut(entity);
            body.record.asleep = true;
            let (pose, zone) = (body.record.pose, body.zone);
            self.lie_dormant(entity, pose);
            self.unsaved.insert(entity);
            self.zones.note_activity(zone, cx.now);
        }
    }

    /// Steps one character, and says whether it should now sleep.
    fn step_character(&mut self, cx: &mut Context, entity: EntityId) -> bool {
        let body = self.bodies.get_mut(&entity).expect("every walker is a body");
        let Some(pilot) = body.pilot.as_mut().filter(|_| !body.held) else { return false };
        let (before, applied) = (pilot.walker, pilot.applied);
        let (mut pushes, mut last_stride, mut steps) = (SmallVec::new(), None, 0);
        if !pilot.claims.is_empty() && is_among_moving_things(entity, &body.bounds, &self.index) {
            pilot.claims.doubt();
        }
        while let Some((input, numbered)) = pilot.next(cx.tick, steps, &self.world) {
            let from = pilot.walker;
            let stride = if numbered && glide(cx, pilot, &body.form, &self.world) {
                WalkResult::default()
            } else {
                walk(&mut pilot.walker, input, &pilot.character, &self.world, &self.index)
            };
            if !numbered && pilot.walker != from {
                pilot.claims.doubt();
            } else if numbered && pilot.claims.refutes(pilot.applied, &pilot.walker) {
                (pilot.caught, pilot.told) = (Some(Violation::FalseMove), None);
            }
            if input == Input::default() && pilot.walker == from {
                pilot.came_to_rest();
            }
            (pilot.support, pushes) = (stride.support, stride.pushes);
            last_stride = Some(pilot.walker.position - from.position);
            steps += 1;
        }
        let unridden = pilot.walker.position;
        if let Some(support) = pilot.support {
            ride(&mut pilot.walker, support, &pilot.character, &self.world, &self.index);
        }
        let carried = (pilot.walker.position - unridden) / TICK_SECONDS;
        // While it waits for a late input it keeps its velocity, which is the best guess for those who watch.
        let velocity = last_stride.map_or(body.record.velocity, |stride| stride / TICK_SECONDS + carried);
        let changed = pilot.walker != before || pilot.applied != applied || velocity != body.record.velocity;
        pilot.still_ticks = if changed || steps == 0 { 0 } else { pilot.still_ticks + 1 };
        let sleeps = pilot.still_ticks >= TICKS_TO_SLEEP;
        if changed {
            let rotation = if pilot.walker.yaw == before.yaw {
                body.record.pose.rotation
            } else {
                yawed(pilot.walker.yaw)
            };
            let pose = Pose { position: pilot.walker.position, rotation };
            body.record.state = kind_state(pilot);
            move_body(body, &State { pose, velocity, spin: Vector::zeros() }, &mut self.index);
            mark_moved(body, &mut self.stirred);
        }
        if body.handle.is_some() || self.index.has(Category::Mobile) {
            self.fit_proxy(entity, unridden, carried);
        }
        for (other, velocity) in pushes {
            self.push(other, velocity, true);
        }
        sleeps
    }

    /// Keeps a character in rapier while rigid bodies could hit it. It moves there only as it is carried,
    /// since a kinematic body that walked would push with endless force.
    pub(super) fn fit_proxy(&mut self, entity: EntityId, position: Vector, carried: Vector) {
        let body = &self.bodies[&entity];
        let range = if body.handle.is_some() { 2.0 * PROXY_RANGE_M } else { PROXY_RANGE_M };
        let mut wanted = false;
        self.index.visit(&body.bounds.grown(range), &[Category::Mobile], |_, _| wanted = true);
        wanted = wanted && self.proxies.admit(position);
        if wanted && body.handle.is_none() {
            self.add_proxy(entity, position);
        }
        match self.bodies[&entity].handle {
            Some(handle) if wanted => {
                let pose = Pose { position, rotation: Rotation::identity() };
                let present = self.physics.state(handle);
                if (present.pose.position - position).norm() + (present.velocity - carried).norm() > 1e-4 {
                    self.physics.write(
                        handle,
                        &State { pose, velocity: carried, spin: Vector::zeros() },
                        false,
                    );
                }
            }
            Some(handle) => {
                self.physics.remove(handle);
                self.body_mut(entity).handle = None;
            }
            None => {}
        }
    }

    fn add_proxy(&mut self, entity: EntityId, position: Vector) {
        let handle = self.physics.insert(entity, &self.bodies[&entity].form, &Pose::new(position, 0.0));
        self.body_mut(entity).handle = Some(handle);
    }

    /// Speeds a rigid body up toward the velocity of a character that walks into it. Only its owner can.
    pub(super) fn push(&mut self, entity: EntityId, velocity: Vector, may_forward: bool) {
        let Some(body) = self.bodies.get_mut(&entity).filter(|body| !body.inert && in_range(velocity)) else {
            return;
        };
        let Kind::Mobile { mass, .. } = body.form.dynamic.kind else { return };
        if let Some(owner) = body.ghost.as_ref().map(|ghost| ghost.owner) {
            if may_forward && !self.is_stalled(owner) {
                self.neighbour(owner).notes.push(Note::Push(entity, velocity));
            }
            return;
        }
        let gain = dee_geometry::push(velocity, body.record.velocity, mass);
        if gain != Vector::zeros() {
            body.record.velocity += gain;
            self.shove(entity);
        }
    }

    /// Wakes an owned rigid body whose velocity has been changed, and all that lies against it.
    pub(super) fn shove(&mut self, entity: EntityId) {
        let path = self.bodies[&entity].path(2.0);
        self.wake_dormant(&path);
        self.wake(entity);
    }
}

/// Whether anything is near that a client may have in another place than the zone has.
fn is_among_moving_things(entity: EntityId, bounds: &Bounds, index: &SpatialIndex) -> bool {
    let (classes, mut found) = ([Category::Driven, Category::Mobile, Category::SolidCharacter], false);
    index.visit(&bounds.grown(2.0 * PROXY_RANGE_M), &classes, |other, _| found |= other != entity);
    found
}

/// Moves a character one input nearer to where its client says that it gets, if that is taken on trust.
#[inline]
fn glide(cx: &mut Context, pilot: &mut Pilot, form: &Form, world: &World) -> bool {
    let (Some(sample), Kind::Character { speed, jump, .. }) = (cx.catalog.trusted_sample, form.dynamic.kind)
    else {
        return false;
    };
    let from = pilot.walker;
    let spared = |to: &Walker, inputs| {
        is_plausible(&from, to, inputs, (speed, jump), world) && !cx.dice.chance(sample)
    };
    let Course::Glide(claim, inputs) = pilot.claims.course(pilot.applied, spared) else { return false };
    pilot.walker = Walker { position: from.position.lerp(&claim.position, 1.0 / inputs as f64), ..claim };
    true
}

fn kind_state(pilot: &Pilot) -> KindState {
    KindState::Character {
        input: pilot.applied,
        momentum: pilot.walker.momentum,
        grounded: pilot.walker.grounded,
    }
}
