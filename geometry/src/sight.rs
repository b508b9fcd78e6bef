//! Line of sight, as a verb's reach and a creature's senses both judge it.

use dee_model::catalog::EntityType;
use dee_model::space::{Bounds, Pose, Vector};

use crate::index::Category;
use crate::queries::cast_ray;

/// A wall this close behind the target's surface does not hide it, so that a switch may be set flush.
const TOLERANCE_M: f64 = 0.02;

pub struct SightLine {
    from: Vector,
    to: Vector,
}

impl SightLine {
    pub fn new(from: Vector, to: Vector) -> Self {
        Self { from, to }
    }

    /// Whatever blocks it overlaps this.
    pub fn bounds(&self) -> Bounds {
        Bounds::point(self.from).union(Bounds::point(self.to))
    }

    /// Only walls and doors do. A crowd or a loose crate in front of a lever should not disable it.
    pub fn is_blocked_by(&self, entity_type: &EntityType, pose: impl FnOnce() -> Pose) -> bool {
        let (offset, length_m) = (self.to - self.from, (self.to - self.from).norm());
        entity_type.dynamic.as_ref().is_some_and(|dynamic| {
            matches!(Category::of(&dynamic.kind), Category::Fixed | Category::Driven)
                && length_m > TOLERANCE_M
                && cast_ray(&dynamic.shape, &pose(), self.from, offset / length_m, length_m - TOLERANCE_M)
                    .is_some()
        })
    }
}
