//! How each kind of body moves in a tick.

pub(crate) mod characters;
mod drive_sweep;
pub(crate) mod drives;
pub(crate) mod lifting;
pub(crate) mod projectiles;
pub(crate) mod riders;
mod rigid;
pub(crate) mod sleep;
pub(crate) mod vehicles;

pub(crate) use rigid::{RigidBodies, awake_bodies};
