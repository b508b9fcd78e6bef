//! Steers an avatar in a straight line to a goal, ignoring y.

use std::time::Duration;

use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::{TICK_SECONDS, Time};

/// A walk has succeeded if it ends this near its goal.
const SUCCESS_WITHIN_M: f64 = 0.1;
/// A walk stops this near its goal.
const STOP_WITHIN_M: f64 = 0.01;
const CLIMB_M: f64 = 0.25;
/// A walk that gets no nearer, and no higher, for this long has failed.
const STUCK_AFTER: Duration = Duration::from_secs(1);

pub(crate) struct StraightWalk {
    goal: Vector,
    nearest_m: f64,
    highest_m: f64,
    progressed_at: Time,
}

impl StraightWalk {
    pub(crate) fn new(now: Time, goal: Vector) -> Self {
        Self { goal, nearest_m: f64::INFINITY, highest_m: f64::NEG_INFINITY, progressed_at: now }
    }

    /// The next input for an avatar with this position and speed, or `None` once it has arrived or is stuck.
    pub(crate) fn steer(&mut self, now: Time, avatar: Option<(Vector, f64)>) -> Option<Input> {
        if now.since(self.progressed_at) >= STUCK_AFTER {
            return None;
        }
        let Some((position, speed)) = avatar else { return Some(Input::default()) };
        let offset = self.offset_from(position);
        if offset.norm() <= STOP_WITHIN_M {
            return None;
        } else if offset.norm() < self.nearest_m - STOP_WITHIN_M {
            (self.nearest_m, self.progressed_at) = (offset.norm(), now);
        }
        // Climbing a ladder is progress too.
        if position.y > self.highest_m + CLIMB_M {
            (self.highest_m, self.progressed_at) = (position.y, now);
        }
        Some(Input::toward(offset, (offset.norm() / (speed * TICK_SECONDS)).min(1.0)))
    }

    pub(crate) fn succeeds_at(&self, position: Vector) -> bool {
        self.offset_from(position).norm() <= SUCCESS_WITHIN_M
    }

    fn offset_from(&self, position: Vector) -> Vector {
        Vector::new(self.goal.x - position.x, 0.0, self.goal.z - position.z)
    }
}
