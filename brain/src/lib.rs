//! Creatures and bots: brains in Lua, what they sense, and the paths that they walk.
//!
//! A brain is a client. [`Brain`] runs a game's creatures as the clients of a gateway of its own; [`Autopilot`] runs
//! the same Lua over one replica, for a bot or a test's player. A bot is a whole client on the real protocol, so a
//! server cannot tell it from a person.

mod autonomy;
mod autopilot;
mod bot;
mod control;
mod coverage;
mod creatures;
mod lua;
mod mind;
mod nav;
mod report;
mod senses;
mod swarm;
mod troupe;
mod visitor;
mod will;

pub use autopilot::Autopilot;
pub use bot::Wanderer;
pub use control::Control;
pub use coverage::Coverage;
pub use creatures::Brain;
pub use dee_connection::Server;
pub use lua::BrainError;
pub use mind::LogLine;
pub use nav::Target;
pub use report::{BrainReport, SwarmReport, percentile};
pub use swarm::{MAX_BOTS, SwarmError, SwarmOptions, run_swarm};
pub use visitor::{Sighting, Visitor};
