//! The data of one body. Nothing here knows of other bodies.

mod controller;
mod def;
mod ghost;
mod instance;
pub(crate) mod modes;
mod record;
mod rocking;
mod state;
mod trusted_movement;
mod vehicle;

pub(crate) use controller::{CharacterController, WEAPON_GRACE};
pub(crate) use def::{BodyDef, BodyDefs};
pub(crate) use ghost::{Ghost, HISTORY_TICKS};
pub(crate) use instance::{Audience, Body, BodySlot, GhostHolder, PREFETCHED_BODIES};
pub(crate) use record::{MAX_UNACKNOWLEDGED_EVENTS, count_relocation, push_answer, push_event};
pub(crate) use rocking::Rocking;
pub(crate) use state::{BodyState, displacement_m, out_of_bounds};
pub(crate) use trusted_movement::{InputHandling, MoveClaims, is_plausible};
pub(crate) use vehicle::VehicleController;
