//! Trusted movement: accepting a client's claim of where its inputs lead, and checking a random sample.
//!
//! A claim saves only the sweeps. Its inputs are still used one a tick, and it is neither accepted nor counted
//! as cheating while the zone may know something that the client did not.

use std::collections::VecDeque;

use dee_model::catalog::{BodyKind, Dynamic, World};
use dee_model::input::{InputNumber, MovementState};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;

/// A checked claim that is further out than this is false. An honest one is within a few millimetres. A false
/// claim is corrected, and lowers the client's trust.
const TOLERANCE_M: f64 = 0.05;
const TOLERANCE_M_S: f64 = 0.5;
/// What steps and slopes can add to the distance that a character walks.
const CLIMB_FACTOR: f64 = 1.6;

/// What to do with the next input.
pub(crate) enum InputHandling {
    /// Give it to the movement function.
    Simulate,
    /// Go straight toward this state, which is so many inputs away.
    Interpolate(MovementState, usize),
}

pub(crate) struct MoveClaims {
    /// States, each with the number of the input that is said to lead to it.
    waiting: VecDeque<(InputNumber, MovementState)>,
    /// Whether the first is being taken on trust, once that has been decided.
    trusted: Option<bool>,
    /// Claims are ignored for this many more inputs, by when the client must know what last moved it.
    suspended_inputs: usize,
}

impl Default for MoveClaims {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), trusted: None, suspended_inputs: MAX_UNAPPLIED_INPUTS }
    }
}

impl MoveClaims {
    pub(crate) fn add(&mut self, last: InputNumber, claim: MovementState) {
        self.waiting.push_back((last, claim));
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// The last input of the next claim, until it has been decided whether to trust that.
    pub(crate) fn undecided(&self) -> Option<InputNumber> {
        self.waiting.front().filter(|_| self.trusted.is_none()).map(|(last, _)| *last)
    }

    /// Ignores claims for a while, since something that the client could not predict has moved the character, or may.
    pub(crate) fn suspend(&mut self) {
        (self.suspended_inputs, self.trusted) = (MAX_UNAPPLIED_INPUTS, None);
    }

    /// How to apply the input of this number. `unchecked` says whether a claim so many inputs away goes unchecked.
    pub(crate) fn handling(
        &mut self,
        number: InputNumber,
        unchecked: impl FnOnce(&MovementState, usize) -> bool,
    ) -> InputHandling {
        let Some(&(last, claim)) = self.waiting.front().filter(|_| self.suspended_inputs == 0) else {
            return InputHandling::Simulate;
        };
        let inputs = last.after(number).unsigned_abs() + 1;
        match *self.trusted.get_or_insert_with(|| unchecked(&claim, inputs)) {
            true => InputHandling::Interpolate(claim, inputs),
            false => InputHandling::Simulate,
        }
    }

    /// Notes where the input of this number has led, and says whether that shows a claim to be false.
    #[inline]
    pub(crate) fn refutes(&mut self, number: InputNumber, actual: &MovementState) -> bool {
        self.suspended_inputs = self.suspended_inputs.saturating_sub(1);
        let Some((_, claim)) = self.waiting.pop_front_if(|(last, _)| last.after(number) <= 0) else {
            return false;
        };
        let agrees = (claim.position - actual.position).norm() <= TOLERANCE_M
            && (claim.momentum - actual.momentum).norm() <= TOLERANCE_M_S;
        let refuted = self.trusted.take() == Some(false) && !agrees;
        if refuted {
            self.suspend();
        }
        refuted
    }
}

/// Whether so many inputs could lead from one state to another. A claim that fails this is always checked.
pub(crate) fn is_plausible(
    from: &MovementState,
    to: &MovementState,
    inputs: usize,
    dynamic: &Dynamic,
    world: &World,
) -> bool {
    let BodyKind::Character { speed, jump, .. } = dynamic.kind else { return false };
    let seconds = inputs as f64 * TICK_SECONDS;
    let level = |vector: Vector| vector.xz().norm();
    let (moved, gained) = (to.position - from.position, world.gravity * dynamic.gravity * seconds);
    let knock = level(from.momentum) + level(gained);
    let rise = from.momentum.y.abs().max(jump) + gained.y.abs();
    level(moved) <= (speed + knock) * seconds + TOLERANCE_M
        && moved.y.abs() <= (rise + (speed + knock) * CLIMB_FACTOR) * seconds + dynamic.locomotion.step
        && level(to.momentum) <= knock + TOLERANCE_M
        && to.momentum.y.abs() <= rise + TOLERANCE_M
}
