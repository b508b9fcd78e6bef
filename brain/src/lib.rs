//! Creatures and bots: brains in Lua, what they sense, and the paths that they walk.
//!
//! A brain is a client. [`Brain`] runs a game's creatures as the clients of a gateway of its own; [`Autopilot`] runs
//! the same Lua over one replica, for a bot or a test's player. A bot is a whole client on the real protocol, so a
//! server cannot tell it from a person.

mod actions;
mod agent;
mod autopilot;
mod bots;
mod coverage;
mod lua;
mod nav;
mod node;
mod senses;
mod utility;
mod visitor;

pub use agent::LogLine;
pub use autopilot::Autopilot;
pub use bots::{
    BrainReport, Control, MAX_BOTS, SwarmError, SwarmOptions, SwarmReport, Wanderer, percentile, run_swarm,
};
pub use coverage::Coverage;
pub use dee_connection::Server;
pub use lua::BrainError;
pub use nav::Target;
pub use node::Brain;
pub use visitor::{Sighting, Visitor};
