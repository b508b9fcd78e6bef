//! How each kind of body moves in a tick.

pub(crate) mod characters;
mod drive_sweep;
pub(crate) mod drives;
pub(crate) mod projectiles;
mod rigid;
pub(crate) mod sleep;

pub(crate) use rigid::{RigidBodies, awake_bodies};
