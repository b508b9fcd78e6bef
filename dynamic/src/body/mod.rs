pub(crate) mod controller;
pub(crate) mod def;
mod instance;
pub(crate) mod trusted_movement;

pub(crate) use instance::*;
