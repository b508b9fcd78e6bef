//! The replica against a scripted gateway.

mod assets;
mod personal;
mod prediction;
mod rig;
mod session;
mod view;
