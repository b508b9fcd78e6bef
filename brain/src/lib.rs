//! Creatures and bots: brains in Lua, what they sense, and the paths that they walk.
//!
//! A brain is a client. [`Brain`] runs a game's creatures as the clients of a gateway of its own; [`Autopilot`] runs
//! the same Lua over one replica, for a bot or a test's player. A bot is a whole client on the real protocol, so a
//! server cannot tell it from a person.
//!
//! Both give an `Agent` its `Senses` once a round. The agent runs the brain's handlers (`lua/`), which fill its
//! `ActionQueue`. That walks by a `PathFollower` (`nav/`), and yields the round's input and commands.
//!
//! A brain node also runs players' scripts, in its `ScriptHost`.

mod actions;
mod agent;
mod autopilot;
mod bots;
mod coverage;
mod creature_senses;
mod events;
mod headless;
mod held;
mod log;
mod lua;
mod nav;
mod node;
mod replica_senses;
mod script_host;
mod senses;
mod utility;

pub use autopilot::Autopilot;
pub use bots::{
    BrainReport, MAX_BOTS, Sightings, SwarmError, SwarmHandle, SwarmOptions, SwarmReport, ViewErrors,
    Wanderer, percentile, run_swarm,
};
pub use coverage::Coverage;
pub use dee_connection::Server;
pub use headless::{
    Aim, HeadlessPlayer, ItemKind, LieOfLand, MAX_PRESS, ModeState, ReadScreen, Ride, ScreenItem, SeenEntity,
    Situation, translated_panel,
};
pub use held::UnknownMode;
pub use log::LogLine;
pub use lua::BrainError;
pub use nav::Target;
pub use node::Brain;
