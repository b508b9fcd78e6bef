//! Trusted movement: taking a client's word for where its inputs lead, and checking a random sample.
//!
//! A claim saves only the sweeps. Its inputs are still used one a tick, and it is neither taken nor held
//! against the client while the zone may know something that the client did not.

use std::collections::VecDeque;

use dee_model::catalog::World;
use dee_model::input::{InputNumber, Walker};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;

/// A checked claim that is further out than this is false. An honest one is within a few millimetres.
const FALSE_M: f64 = 0.05;
const FALSE_M_S: f64 = 0.5;
/// What steps and slopes can add to the distance that a character walks.
const CLIMB: f64 = 1.6;

/// What to do with the next input.
pub(crate) enum Course {
    /// Give it to the movement function.
    Walk,
    /// Go straight toward this state, which is so many inputs away.
    Glide(Walker, usize),
}

/// One character's claims.
pub(crate) struct Claims {
    /// States, each with the number of the input that is said to lead to it.
    waiting: VecDeque<(InputNumber, Walker)>,
    /// Whether the first is being taken on trust, once that has been decided.
    taken: Option<bool>,
    /// Inputs to apply before the client must have heard of the last thing that moved it.
    doubt: usize,
}

impl Default for Claims {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), taken: None, doubt: MAX_UNAPPLIED_INPUTS }
    }
}

impl Claims {
    pub(crate) fn add(&mut self, last: InputNumber, claim: Walker) {
        self.waiting.push_back((last, claim));
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Something that the client could not foresee has moved the character, or is near enough to.
    pub(crate) fn doubt(&mut self) {
        (self.doubt, self.taken) = (MAX_UNAPPLIED_INPUTS, None);
    }

    /// How to apply the input of this number. `spared` says whether a claim so many inputs away goes unchecked.
    pub(crate) fn course(
        &mut self,
        number: InputNumber,
        spared: impl FnOnce(&Walker, usize) -> bool,
    ) -> Course {
        let Some(&(last, claim)) = self.waiting.front().filter(|_| self.doubt == 0) else {
            return Course::Walk;
        };
        let inputs = last.after(number).unsigned_abs() + 1;
        match *self.taken.get_or_insert_with(|| spared(&claim, inputs)) {
            true => Course::Glide(claim, inputs),
            false => Course::Walk,
        }
    }

    /// Notes where the input of this number has led, and says whether that shows a claim to be false.
    #[inline]
    pub(crate) fn refutes(&mut self, number: InputNumber, actual: &Walker) -> bool {
        self.doubt = self.doubt.saturating_sub(1);
        let Some((_, claim)) = self.waiting.pop_front_if(|(last, _)| last.after(number) <= 0) else {
            return false;
        };
        let agrees = (claim.position - actual.position).norm() <= FALSE_M
            && (claim.momentum - actual.momentum).norm() <= FALSE_M_S;
        let refuted = self.taken.take() == Some(false) && !agrees;
        if refuted {
            self.doubt();
        }
        refuted
    }
}

/// Whether so many inputs could lead from one state to another. A claim that fails this is always checked.
pub(crate) fn is_plausible(
    from: &Walker,
    to: &Walker,
    inputs: usize,
    pace: (f64, f64),
    world: &World,
) -> bool {
    let ((speed, jump), seconds) = (pace, inputs as f64 * TICK_SECONDS);
    let level = |vector: Vector| vector.xz().norm();
    let (moved, gained) = (to.position - from.position, world.gravity * seconds);
    let knock = level(from.momentum) + level(gained);
    let rise = from.momentum.y.abs().max(jump) + gained.y.abs();
    level(moved) <= (speed + knock) * seconds + FALSE_M
        && moved.y.abs() <= (rise + (speed + knock) * CLIMB) * seconds + dee_geometry::STEP_HEIGHT_M
        && level(to.momentum) <= knock + FALSE_M
        && to.momentum.y.abs() <= rise + FALSE_M
}
