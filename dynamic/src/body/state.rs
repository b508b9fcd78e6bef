//! A body's kinematic state.

use dee_cluster_protocol::record::BodyRecord;
use dee_model::limits::FLOOR_OF_THE_WORLD_M;
use dee_model::space::{Pose, Rotation, Vector, in_range};
use dee_model::time::TICK_SECONDS;

/// A pose and its rates of change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BodyState {
    pub(crate) pose: Pose,
    pub(crate) velocity: Vector,
    pub(crate) spin: Vector,
}

impl BodyState {
    pub(crate) fn still(pose: Pose) -> Self {
        Self { pose, velocity: Vector::zeros(), spin: Vector::zeros() }
    }

    pub(crate) fn of(record: &BodyRecord) -> Self {
        Self { pose: record.pose, velocity: record.velocity, spin: record.spin }
    }

    /// This state so many ticks later, if nothing changes its rates.
    pub(crate) fn extrapolated(&self, ticks: u64) -> Self {
        if ticks == 0 {
            return *self;
        }
        let seconds = ticks as f64 * TICK_SECONDS;
        let position = self.pose.position + self.velocity * seconds;
        let rotation = Rotation::from_scaled_axis(self.spin * seconds) * self.pose.rotation;
        Self { pose: Pose { position, rotation }, ..*self }
    }
}

/// How far any point of a shape of this reach is between two poses, at most.
pub(crate) fn displacement_m(a: &Pose, b: &Pose, reach_m: f64) -> f64 {
    let turn = a.rotation.inverse() * b.rotation;
    (a.position - b.position).norm() + 2.0 * turn.imag().norm() * reach_m
}

pub(crate) fn out_of_bounds(position: Vector) -> bool {
    position.y <= FLOOR_OF_THE_WORLD_M || !in_range(position)
}
