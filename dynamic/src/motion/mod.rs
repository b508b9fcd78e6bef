//! How each kind of body moves in a tick.

pub(crate) mod characters;
mod crowd;
mod drive_sweep;
pub(crate) mod drives;
pub(crate) mod lifting;
mod moves;
pub(crate) mod projectiles;
pub(crate) mod riders;
mod rigid;
pub(crate) mod sleep;
pub(crate) mod vehicles;
mod walking;

pub(crate) use rigid::{RigidBodies, awake_among, awake_bodies};
