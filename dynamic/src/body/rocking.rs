//! Notices a body that moves without getting anywhere. On uneven land, rapier's contacts can keep one rocking for
//! ever: a box by a few millimetres, and a cylinder by several degrees.

use dee_model::space::Pose;
use dee_model::time::TICK_HZ;

use super::state::displacement_m;

/// A body is rocking once no point of it has gone this far in so many ticks.
const RANGE_M: f64 = 0.2;
const TICKS: u64 = 3 * TICK_HZ;
/// It then counts as slow at this many times the usual speed.
const TOLERANCE: f64 = 10.0;

pub(crate) struct Rocking {
    anchor: Pose,
    /// Ticks for which it has been near the anchor.
    ticks: u64,
}

impl Rocking {
    pub(crate) fn new(anchor: Pose) -> Box<Self> {
        Box::new(Self { anchor, ticks: 0 })
    }

    /// How many times faster than usual it may move and still count as slow.
    pub(crate) fn tolerance(&self) -> f64 {
        if self.ticks >= TICKS { TOLERANCE } else { 1.0 }
    }

    /// Notes the pose after a tick, and returns the tolerance if that has changed.
    pub(crate) fn note(&mut self, pose: &Pose, reach_m: f64) -> Option<f64> {
        let before = self.tolerance();
        if displacement_m(&self.anchor, pose, reach_m) < RANGE_M {
            self.ticks += 1;
        } else {
            (self.anchor, self.ticks) = (*pose, 0);
        }
        Some(self.tolerance()).filter(|now| *now != before)
    }
}
