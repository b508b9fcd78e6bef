//! Headless players. Each is a whole client, on the real protocol, so a server cannot tell it from a person.

mod bot;
mod control;
mod report;
mod swarm;

pub use bot::Wanderer;
pub use control::Control;
pub use dee_replica::Server;
pub use report::{SwarmReport, percentile};
pub use swarm::{MAX_BOTS, SwarmError, SwarmOptions, run_swarm};
