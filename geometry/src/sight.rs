//! Line of sight, as a verb's reach and a creature's senses both judge it.

use dee_model::catalog::EntityType;
use dee_model::space::{Bounds, Pose, Vector};

use crate::index::Category;
use crate::queries::cast_ray;
use crate::terrain::Land;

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

    /// Whether a hill is in the way. An end that lies on the land, or is sunk a little into it, can still be seen.
    pub fn is_blocked_by_land(&self, land: &Land) -> bool {
        const SUNK_M: f64 = 1.0;
        const PROUD_M: f64 = 0.1;
        let [from, to] = [self.from, self.to].map(|end| {
            let height = land.height(end.x, end.z);
            Vector::new(
                end.x,
                if end.y > height - SUNK_M { end.y.max(height + PROUD_M) } else { end.y },
                end.z,
            )
        });
        let length_m = (to - from).norm();
        length_m > TOLERANCE_M && land.cast_ray(from, (to - from) / length_m, length_m).is_some()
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
