//! The part of a body that only an owned vehicle has.

use dee_cluster_protocol::record::KindState;
use dee_geometry::vehicle::{Vehicle, angular_velocity};
use dee_model::ids::EntityId;
use dee_model::input::MovementState;

use super::state::BodyState;

pub(crate) struct VehicleController {
    pub(crate) vehicle: Vehicle,
    pub(crate) movement: MovementState,
    /// The body that it stands on.
    pub(crate) support: Option<EntityId>,
    /// Ticks for which nothing has changed.
    pub(crate) still_ticks: u32,
}

impl VehicleController {
    pub(crate) fn body_state(&self) -> BodyState {
        let movement = &self.movement;
        BodyState { pose: movement.pose(), velocity: movement.momentum, spin: angular_velocity(movement) }
    }

    /// The rest of its state, as its body's record stores that.
    pub(crate) fn kind_state(&self) -> KindState {
        KindState::Vehicle { rates: self.movement.attitude.rates, grounded: self.movement.grounded }
    }
}
