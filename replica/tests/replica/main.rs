//! The replica against a scripted gateway.

mod driver;
mod prediction;
mod rig;
mod session;
mod view;
