//! Bots: whole clients on the real protocol, many to a thread, for load tests and demos.

mod group;
mod handle;
mod report;
mod roaming;
mod swarm;
mod wanderer;
mod watching;

pub use self::handle::SwarmHandle;
pub use self::report::{BrainReport, SwarmReport, percentile};
pub use self::swarm::{MAX_BOTS, SwarmError, SwarmOptions, run_swarm};
pub use self::wanderer::Wanderer;
pub use self::watching::{Sightings, ViewErrors};
