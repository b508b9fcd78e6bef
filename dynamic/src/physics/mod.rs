//! The only code that calls rapier.

mod fast_spin;
mod world;

pub(crate) use world::Physics;
