//! The replica against a scripted gateway.

mod assets;
mod decoder;
mod dialer;
mod driving;
mod gateway_move;
mod land;
mod personal;
mod prediction;
mod rig;
mod session;
mod view;
