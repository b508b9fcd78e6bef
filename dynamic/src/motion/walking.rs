//! The steps that one character takes in its turn. They change only its controller, so many can be taken at once.

use dee_cluster_protocol::message::Violation;
use dee_geometry::vehicle::mount_input;
use dee_geometry::{Category, SpatialIndex, WalkResult, ride, surroundings, walk};
use dee_model::body::Stance;
use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::input::{HeldKeys, Input, MovementState};
use dee_model::space::Vector;
use dee_model::time::{TICK_SECONDS, TICKS_PER_ROUND, Tick};
use smallvec::SmallVec;

use crate::body::{Body, CharacterController, InputHandling, is_plausible};
use crate::context::Sampler;
use crate::scene::PROXY_RANGE_M;

/// The node's sampler and the share of claims that it checks, in a game that trusts clients' moves.
type Trust<'a> = Option<(&'a mut Sampler, f64)>;

/// What can move into a character's way, and so may be in another place for its client than for the zone.
const MOVING_SOLIDS: &[Category] =
    &[Category::Driven, Category::Mobile, Category::Vehicle, Category::SolidCharacter];
/// Whatever is faster than this is stepped in every tick, since it soon comes to what was not near.
const MAX_WAITING_SPEED_M_S: f64 = 10.0;

/// What the steps of one turn have done.
#[derive(Default)]
pub(super) struct Stride {
    steps: usize,
    /// Whether the body has a new state.
    pub(super) changed: bool,
    pub(super) turned: bool,
    pub(super) changed_modes: bool,
    /// Whether nothing needs its next steps until the end of the round.
    pub(super) can_wait: bool,
    pub(super) velocity: Vector,
    /// Where it was before its support carried it, and how fast that did.
    pub(super) unridden: Vector,
    pub(super) carried: Vector,
    pub(super) pushes: SmallVec<[(EntityId, Vector); 2]>,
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
        (controller.support, self.pushes, self.velocity) =
            (result.support, result.pushes, moved / TICK_SECONDS);
        self.steps += 1;
    }
}

/// A character's body, and what it walks through.
pub(super) struct Walker<'a> {
    /// The last of the ticks to make, and how many there are.
    pub(super) tick: Tick,
    pub(super) ticks: u8,
    pub(super) body: &'a Body,
    pub(super) world: &'a World,
    pub(super) index: &'a SpatialIndex,
}

impl Walker<'_> {
    /// Takes its ticks' steps, by the inputs of `rider` if it has one.
    #[inline]
    pub(super) fn take_steps(
        &self,
        controller: &mut CharacterController,
        mut rider: Option<&mut CharacterController>,
        mut trust: Trust,
    ) -> Stride {
        let Self { body, world, index, .. } = *self;
        let (before, applied, mut stride) = (controller.movement, controller.applied, Stride::default());
        if !controller.claims.is_empty() && self.is_near(2.0 * PROXY_RANGE_M, MOVING_SOLIDS) {
            controller.claims.suspend();
        }
        for tick in (0..self.ticks).rev().map(|back| Tick(self.tick.0.saturating_sub(back.into()))) {
            match &mut rider {
                Some(rider) => self.walk_by_rider(tick, controller, rider, &mut stride),
                None => self.walk_by_own_inputs(tick, controller, &mut trust, &mut stride),
            }
        }
        stride.unridden = controller.movement.position;
        if let Some(support) = controller.support.filter(|support| !is_creeping(*support, index)) {
            ride(&mut controller.movement, support, &controller.character, world, index);
            stride.carried = (controller.movement.position - stride.unridden) / TICK_SECONDS;
        }
        // While it waits for a late input it keeps its velocity, which is the best guess for those who watch.
        stride.velocity =
            if stride.steps > 0 { stride.velocity + stride.carried } else { body.record.velocity };
        let after = &controller.movement;
        stride.changed =
            controller.applied != applied || *after != before || stride.velocity != body.record.velocity;
        (stride.turned, stride.changed_modes) =
            (after.yaw != before.yaw, after.stance.modes != before.stance.modes);
        let is_still = !stride.changed && stride.steps > 0;
        controller.still_ticks = if is_still { controller.still_ticks + u32::from(self.ticks) } else { 0 };
        stride
    }

    /// Whether its next steps can wait a round, because nothing could collide with it sooner. In a game that hears of
    /// contacts, that goes for scenery too.
    #[inline]
    pub(super) fn can_wait(&self, stride: &Stride, contacts_matter: bool) -> bool {
        // Its body has yet to make this turn's move, and will make another.
        let walk_m = 2.0 * MAX_WAITING_SPEED_M_S * TICKS_PER_ROUND as f64 * TICK_SECONDS;
        stride.velocity.norm_squared() <= MAX_WAITING_SPEED_M_S.powi(2)
            && !self.is_near(walk_m + TICKS_PER_ROUND as f64 * PROXY_RANGE_M, MOVING_SOLIDS)
            && !(contacts_matter && self.is_near(walk_m, &[Category::Fixed]))
    }

    #[inline]
    fn walk_by_own_inputs(
        &self,
        tick: Tick,
        controller: &mut CharacterController,
        trust: &mut Trust,
        stride: &mut Stride,
    ) {
        for taken in 0.. {
            let is_falling = self.body.def.is_falling(&controller.movement, self.world);
            let next = controller.next(tick, taken, is_falling, Input::idle(&controller.movement));
            let Some((input, numbered)) = next else { return };
            let from = controller.movement;
            let result = if numbered && self.follow_claim(controller, input, trust) {
                WalkResult::default()
            } else {
                walk(&mut controller.movement, input, &controller.character, self.world, self.index)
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

    /// A mount's own inputs count as applied, and do nothing.
    fn walk_by_rider(
        &self,
        tick: Tick,
        controller: &mut CharacterController,
        rider: &mut CharacterController,
        stride: &mut Stride,
    ) {
        let Self { body, world, index, .. } = *self;
        controller.discard_inputs();
        for taken in 0.. {
            let from = controller.movement;
            let next = rider.next(tick, taken, body.def.is_falling(&from, world), Input::idle(&from));
            let Some((input, _)) = next else { return };
            let result = walk(
                &mut controller.movement,
                mount_input(input, &from),
                &controller.character,
                world,
                index,
            );
            rider.note_step(input, &from, &controller.movement);
            stride.add(controller, &from, result);
        }
    }

    #[inline]
    fn is_near(&self, range_m: f64, categories: &[Category]) -> bool {
        let (near, mut found) = (self.body.bounds.grown(range_m), false);
        self.index.visit(&near, categories, |other, _| found |= other != self.body.record.entity);
        found
    }

    /// Moves a character one input nearer to where its client says that it gets, if that is taken on trust.
    ///
    /// Only plain walking is. The zone itself takes every step in a mode, in water, on a ladder or in the wind, so no
    /// claim gains a mode that is forbidden.
    #[inline]
    fn follow_claim(&self, controller: &mut CharacterController, input: Input, trust: &mut Trust) -> bool {
        let Some((sampler, share)) = trust else { return false };
        let (def, world, index) = (&self.body.def, self.world, self.index);
        let from = controller.movement;
        let plain =
            from.stance == Stance::default() && input.modes.is_empty() && !controller.claim_covers_modes();
        let unchecked = |to: &MovementState, inputs| {
            let in_open_air = || {
                let path =
                    def.solid.upright_bounds(from.position).union(def.solid.upright_bounds(to.position));
                let (around, end) = (surroundings(&path, index), to.position);
                (around.water_level, around.ladder, around.push) == (None, false, Vector::zeros())
                    && index.land().is_none_or(|land| land.height(end.x, end.z) <= end.y)
            };
            plain
                && is_plausible(&from, to, inputs, &def.dynamic, world)
                && in_open_air()
                && !sampler.chance(*share)
        };
        let InputHandling::Interpolate(claim, inputs) =
            controller.claims.handling(controller.applied, unchecked)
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
