//! The data of one body. Nothing here knows of other bodies.

mod controller;
mod def;
mod ghost;
mod instance;
mod state;
mod trusted_movement;

pub(crate) use controller::{CharacterController, WEAPON_GRACE};
pub(crate) use def::{BodyDef, BodyDefs};
pub(crate) use ghost::{Ghost, HISTORY_TICKS};
pub(crate) use instance::{Body, GhostHolder, push_event};
pub(crate) use state::{BodyState, displacement_m, out_of_bounds};
pub(crate) use trusted_movement::{InputHandling, is_plausible};
