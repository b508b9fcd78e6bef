//! The result of a distance query.

use dee_model::space::Vector;

/// Where two shapes are nearest, or overlap most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// Metres apart; negative if they overlap.
    pub distance: f64,
    /// The unit direction in which the first shape would move to widen the gap.
    pub normal: Vector,
    /// The point on the second shape.
    pub point: Vector,
}

impl Gap {
    pub(crate) fn reversed(self) -> Self {
        Self { normal: -self.normal, point: self.point + self.normal * self.distance, ..self }
    }
}
