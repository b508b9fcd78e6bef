//! What a designer is placing or moving, and where it would go.

use dee_model::catalog::EntityType;
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::{Pose, Vector, yaw_toward};

use crate::frame::Body;

/// The steps that things can be made to move and turn in: metres and degrees.
pub(super) const SNAPS: [(f64, f64); 4] = [(0.5, 45.0), (1.0, 90.0), (0.1, 15.0), (0.001, 5.0)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Placement {
    pub(super) entity_type: TypeId,
    /// What is being moved, unless this is something new.
    pub(super) entity: Option<EntityId>,
    pub(super) yaw_degrees: f64,
}

impl Placement {
    pub(super) fn take(body: &Body) -> Self {
        let yaw_degrees = yaw_toward(body.pose.rotation * -Vector::z()).to_degrees().round();
        Self { entity_type: body.entity_type, entity: Some(body.id), yaw_degrees }
    }

    /// Turns to the next whole number of steps.
    pub(super) fn turn(&mut self, step_degrees: f64) {
        self.yaw_degrees =
            (((self.yaw_degrees / step_degrees).floor() + 1.0) * step_degrees).rem_euclid(360.0);
    }

    /// It rests against the surface at `point`, and is snapped along that surface.
    pub(super) fn pose(
        &self,
        entity_type: &EntityType,
        (point, normal): (Vector, Vector),
        step_m: f64,
    ) -> Pose {
        let turned = Pose::new(Vector::zeros(), self.yaw_degrees.to_radians());
        let (bounds, outward) = (entity_type.bounds(&turned), normal.iamax());
        let mut position = point.map(|metres| (metres / step_m).round() * step_m);
        let face = if normal[outward] < 0.0 { bounds.max } else { bounds.min };
        position[outward] = point[outward] - face[outward];
        // What it rests on is known here only to a few millimetres.
        let tidy = |metres: f64, per_m: f64| (metres * per_m).round() / per_m;
        position[outward] = tidy(position[outward], 200.0);
        Pose { position: position.map(|metres| tidy(metres, 1000.0)), ..turned }
    }
}

#[cfg(test)]
mod tests {
    use dee_model::catalog::{BodyKind, Dynamic, Shape};

    use super::*;

    #[test]
    fn a_thing_rests_on_what_is_pointed_at_and_snaps_along_it() {
        let shape = Shape::Box { size: Vector::new(4.0, 3.0, 0.2) };
        let wall =
            EntityType { dynamic: Some(Dynamic::new(BodyKind::Fixed, shape)), ..EntityType::default() };
        let mut held = Placement { entity_type: TypeId(0), entity: None, yaw_degrees: 10.0 };
        let at = |held: &Placement, point, normal| held.pose(&wall, (point, normal), 0.5).position;
        assert_eq!(at(&held, Vector::new(1.3, 0.101, -2.1), Vector::y()), Vector::new(1.5, 1.6, -2.0));
        held.turn(90.0);
        assert_eq!(at(&held, Vector::new(7.0, 1.4, 0.2), -Vector::x()), Vector::new(6.9, 1.5, 0.0));
        let turns = [-90.0, -90.0].map(|step| (held.turn(step), held.yaw_degrees).1);
        assert_eq!(turns, [0.0, 270.0]);
    }
}
