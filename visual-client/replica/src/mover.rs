//! The body that the player's inputs move: the avatar, or the vehicle or the mount that it steers.

use dee_geometry::vehicle::{Vehicle, mount_input};
use dee_geometry::{Character, Solid, SpatialIndex};
use dee_model::body::Facing;
use dee_model::catalog::{Dynamic, Setting, World};
use dee_model::ids::EntityId;
use dee_model::input::{Input, MovementState};

#[derive(Debug)]
pub(crate) struct Mover {
    pub(crate) id: EntityId,
    pub(crate) reach_m: f64,
    pub(crate) body: MoverBody,
    is_ridden: bool,
    /// Whether it turns toward the aim, in any of its modes.
    heeds_aim: bool,
}

#[derive(Debug)]
pub(crate) enum MoverBody {
    Character(Character),
    Vehicle(Vehicle),
}

impl Mover {
    /// `None` unless `dynamic` is a character's or a vehicle's.
    pub(crate) fn new(id: EntityId, solid: Solid, dynamic: &Dynamic, is_ridden: bool) -> Option<Self> {
        let reach_m = solid.reach_m();
        let body = match Character::new(id, solid.clone(), dynamic) {
            Some(character) => MoverBody::Character(character),
            None => MoverBody::Vehicle(Vehicle::new(id, solid, dynamic)?),
        };
        let mut settings = dynamic.modes.iter().flat_map(|mode| &mode.settings);
        let heeds_aim = dynamic.locomotion.face == Facing::Aim
            || settings.any(|setting| matches!(setting, Setting::Face(Facing::Aim)));
        Some(Self { id, reach_m, body, is_ridden, heeds_aim })
    }

    pub(crate) fn is_vehicle(&self) -> bool {
        matches!(self.body, MoverBody::Vehicle(_))
    }

    /// An input without what this body ignores, so that looking about sends nothing.
    pub(crate) fn heeded(&self, input: Input) -> Input {
        let modes = if self.is_vehicle() { Default::default() } else { input.modes };
        Input { modes, aim: input.aim.filter(|_| self.heeds_aim), ..input }
    }

    /// The input that a character's step is given.
    pub(crate) fn walking(&self, input: Input, movement: &MovementState) -> Input {
        if self.is_ridden { mount_input(input, movement) } else { input }
    }

    /// Whether it can be left to its zone. That includes a character that stands on something which moves.
    pub(crate) fn is_at_rest(&self, movement: &MovementState, world: &World, index: &SpatialIndex) -> bool {
        match &self.body {
            MoverBody::Character(_) if movement.grounded && movement.stance.medium.is_none() => true,
            MoverBody::Character(character) => character.is_at_rest(movement, world, index),
            MoverBody::Vehicle(vehicle) => vehicle.is_at_rest(movement, world, index),
        }
    }
}
