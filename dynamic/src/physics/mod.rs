//! The only code that calls rapier.

mod fast_spin;
mod forces;
mod land_colliders;
mod world;

pub(crate) use forces::Forces;
pub(crate) use world::{Physics, spin_from};
