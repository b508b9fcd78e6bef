//! A character's queue of numbered inputs, and how many of them it may use in a tick.

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Duration;

use dee_cluster_protocol::message::{InputRun, Violation};
use dee_cluster_protocol::record::{FallDelay, KindState};
use dee_geometry::Character;
use dee_model::ids::{EntityId, NodeId};
use dee_model::input::{Control, Input, InputNumber, MovementState, PlayerState};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};
use smallvec::SmallVec;

use super::trusted_movement::MoveClaims;

/// With more inputs waiting than this, a character catches up.
const JITTER_INPUTS: usize = 2 * TICKS_PER_ROUND as usize;
/// The most steps in one tick while it does.
const MAX_STEPS_PER_TICK: usize = 3;
/// Ticks without a step that can be made up later. Over any longer time, it takes one step a tick at most.
/// Further inputs wait, so a fast clock gains nothing.
const BANKED_TICKS: u64 = 30;
/// After a longer gap than this the client has been standing, not cut off, and has nothing to make up.
const LONGEST_OUTAGE_TICKS: u64 = MAX_UNAPPLIED_INPUTS as u64;
/// How long a character in mid-stride waits for its next input before it is stepped without one. In the air
/// it waits this long in all, so that holding inputs back does not slow a fall. With no input it stops, and a
/// fall makes up the ticks that it lost.
const INPUT_WAIT_TICKS: u8 = 15;

/// How long a client may go on firing a weapon that has changed, gone or run out before that is a violation.
/// A violation lowers the client's trust.
pub(crate) const WEAPON_GRACE: Duration = Duration::from_secs(3);

pub(crate) struct CharacterController {
    pub(crate) character: Character,
    pub(crate) movement: MovementState,
    pub(crate) applied: InputNumber,
    pub(crate) control: Control,
    /// The state of the carrier that it steers, if it does.
    pub(crate) steered: Option<MovementState>,
    /// See [`PlayerState::relocations`].
    pub(crate) relocations: u8,
    /// The body that it stands on.
    pub(crate) support: Option<EntityId>,
    /// The gateways that have asked to steer it. A late run can come from one that its player has left.
    pub(crate) gateways: SmallVec<[NodeId; 2]>,
    /// What those gateways were last sent.
    pub(crate) published: Option<PlayerState>,
    /// Ticks for which nothing has changed.
    pub(crate) still_ticks: u32,
    /// Whether they have been sent its present weapon.
    pub(crate) weapon_published: bool,
    /// Cheating by its client that they have yet to be told of.
    pub(crate) violation: Option<Violation>,
    /// When its client says that it last fired.
    pub(crate) last_shot_time: Time,
    /// Until then bad shots are not violations, since its client may not know that its weapon has changed.
    pub(crate) weapon_grace_until: Time,
    pub(crate) claims: MoveClaims,
    inputs: VecDeque<Input>,
    /// The last two ticks for which inputs came, latest first, and how many. A step that is taken late sees only the
    /// inputs that it would have seen on time.
    arrivals: [(Tick, usize); TICKS_PER_ROUND as usize - 1],
    /// Each step uses up one tick. This is the last tick used.
    pub(crate) last_used_tick: Tick,
    /// How many more ticks it will wait for an input.
    wait_ticks: u8,
    pub(crate) fall: FallDelay,
}

impl CharacterController {
    pub(crate) fn new(character: Character, movement: MovementState, applied: InputNumber) -> Self {
        Self {
            character,
            movement,
            applied,
            control: Control::Itself,
            steered: None,
            relocations: 0,
            support: None,
            gateways: SmallVec::new(),
            published: None,
            still_ticks: 0,
            weapon_published: false,
            violation: None,
            last_shot_time: Time::default(),
            weapon_grace_until: Time::default(),
            claims: MoveClaims::default(),
            inputs: VecDeque::new(),
            arrivals: Default::default(),
            last_used_tick: Tick::default(),
            wait_ticks: 0,
            fall: FallDelay::default(),
        }
    }

    /// Prepares for the gateway to send again what the last owner had not applied.
    pub(crate) fn take_over(&mut self, last_used_tick: Tick, fall: FallDelay) {
        (self.last_used_tick, self.fall) = (last_used_tick, fall);
        self.wait_ticks = INPUT_WAIT_TICKS;
    }

    /// Takes those inputs of a run that come next, in time for `tick`. A run that would leave a gap is ignored.
    pub(crate) fn receive(&mut self, tick: Tick, gateway: NodeId, run: &InputRun) {
        let known = usize::try_from(self.applied.plus(self.inputs.len() + 1).after(run.first));
        let fresh = !self.gateways.contains(&gateway);
        self.gateways.extend(fresh.then_some(gateway));
        let asked = fresh || run.inputs.is_empty();
        self.weapon_published &= !asked;
        if asked || known.is_err() {
            self.published = None;
        }
        if let Ok(known) = known {
            let room = MAX_UNAPPLIED_INPUTS - self.inputs.len();
            let new = run.inputs.iter().skip(known).take(room);
            if self.arrivals[0].0 != tick {
                self.arrivals.rotate_right(1);
                self.arrivals[0] = (tick, 0);
            }
            self.arrivals[0].1 += new.len();
            self.inputs.extend(new);
            if let Some(claim) =
                run.claim.as_ref().filter(|_| (known + 1..=known + room).contains(&run.inputs.len()))
            {
                self.claims.add(self.received(), **claim);
            }
        }
    }

    /// The number of the last input that it has.
    pub(crate) fn received(&self) -> InputNumber {
        self.applied.plus(self.inputs.len())
    }

    /// See [`Body::prefetch`](super::Body::prefetch).
    #[inline]
    pub(crate) fn prefetch(&self) {
        let Self { movement, applied, claims, last_used_tick, .. } = self;
        black_box((
            movement.position.x + movement.attitude.roll,
            movement.grounded,
            *applied,
            *last_used_tick,
        ));
        black_box((
            claims.is_empty(),
            self.inputs.front().map(|input| input.heading),
            self.character.depth_m(),
        ));
    }

    /// The same for [`Self::receive`].
    #[inline]
    pub(crate) fn prefetch_inputs(&self) {
        black_box((self.received(), self.gateways.len(), self.published.is_some(), self.arrivals[0].0));
    }

    /// The same for publishing its state.
    #[inline]
    pub(crate) fn prefetch_published(&self) {
        let sent = self.published.as_ref().map(|it| (it.applied, it.movement.position.x));
        black_box((
            sent,
            self.movement.position.x,
            self.applied,
            self.gateways.len(),
            self.steered.is_some(),
        ));
    }

    pub(crate) fn has_inputs(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// Counts every waiting input as applied, for a character that cannot move.
    pub(crate) fn discard_inputs(&mut self) {
        self.applied = self.applied.plus(self.inputs.len());
        self.inputs.clear();
        self.claims = MoveClaims::default();
    }

    /// Whether the claim that is next to be judged covers a waiting input that holds a mode.
    pub(crate) fn claim_covers_modes(&self) -> bool {
        let covered = self.claims.undecided().map_or(0, |last| last.after(self.applied).unsigned_abs());
        self.inputs.iter().take(covered).any(|input| !input.modes.is_empty())
    }

    /// The next input to step by in this tick, after `taken` others, and whether it is one of the client's. If it is
    /// not, it is `idle`. `falling` is about whatever the inputs move.
    #[inline]
    pub(crate) fn next(
        &mut self,
        tick: Tick,
        taken: usize,
        falling: bool,
        idle: Input,
    ) -> Option<(Input, bool)> {
        if !falling {
            self.fall = FallDelay::default();
        }
        let later: usize = self.arrivals.iter().filter(|(at, _)| *at > tick).map(|(_, count)| count).sum();
        let waiting = self.inputs.len().saturating_sub(later);
        if waiting == 0 {
            return self.steps_without_input(taken, falling).then_some((idle, false));
        }
        let wanted = taken == 0 || (taken < MAX_STEPS_PER_TICK && waiting > JITTER_INPUTS);
        if !wanted || self.last_used_tick >= tick {
            return None;
        }
        let bank = if tick.since(self.last_used_tick) > LONGEST_OUTAGE_TICKS {
            TICKS_PER_ROUND
        } else {
            BANKED_TICKS
        };
        self.last_used_tick = self.last_used_tick.max(Tick(tick.0.saturating_sub(bank))) + 1;
        self.applied = self.applied.plus(1);
        self.wait_ticks = INPUT_WAIT_TICKS;
        self.fall.ticks = self.fall.ticks.saturating_sub(u8::from(taken > 0));
        Some((self.inputs.pop_front()?, true))
    }

    /// Whether to take a step with no input.
    ///
    /// An input that is merely late is waited for, so that its client's prediction holds. Once a fall is too far
    /// behind the clock, it makes up the ticks that it has lost and waits no more until it ends.
    fn steps_without_input(&mut self, taken: usize, falling: bool) -> bool {
        let fall = &mut self.fall;
        if taken > 0 {
            let makes_up = fall.overdue && fall.ticks > 0 && taken < MAX_STEPS_PER_TICK;
            fall.ticks -= u8::from(makes_up);
            return makes_up;
        }
        self.wait_ticks = self.wait_ticks.saturating_sub(1);
        fall.overdue |= fall.ticks >= INPUT_WAIT_TICKS - 1 || (self.wait_ticks == 0 && fall.ticks > 0);
        let steps = self.wait_ticks == 0 || fall.overdue;
        fall.ticks += u8::from(falling && !steps);
        steps
    }

    /// A client stops sending once an idle input leaves it where it was, so no more is waited for.
    #[inline]
    pub(crate) fn note_step(&mut self, input: Input, from: &MovementState, to: &MovementState) {
        if (Input { aim: None, ..input }) == Input::idle(from) && from == to {
            self.wait_ticks = 0;
        }
    }

    /// The part of its state that is stored in its body's record.
    pub(crate) fn kind_state(&self) -> KindState {
        KindState::Character {
            input: self.applied,
            momentum: self.movement.momentum,
            grounded: self.movement.grounded,
            stance: self.movement.stance,
            held: self.movement.held,
            relocations: self.relocations,
        }
    }

    pub(crate) fn player_state(&self) -> PlayerState {
        let Self { applied, control, relocations, .. } = *self;
        PlayerState { applied, movement: self.steered.unwrap_or(self.movement), control, relocations }
    }
}
