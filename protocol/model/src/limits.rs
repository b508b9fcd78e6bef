//! Limits that nodes and clients share. `docs/limits.md` lists those that a user can run into.

use std::time::Duration;

/// The furthest that anything may be from the origin along any axis.
pub const MAX_COORDINATE_M: f64 = 1e8;
/// A body below this height has fallen out of the world.
pub const FLOOR_OF_THE_WORLD_M: f64 = -1000.0;
/// The fastest that any body moves.
pub const MAX_SPEED_M_S: f64 = 400.0;

/// How deeply tables may nest in a value.
pub const MAX_VALUE_DEPTH: usize = 32;

/// Inputs that a client may have sent and not yet seen applied. Past it, the client stands still.
pub const MAX_UNAPPLIED_INPUTS: usize = 120;

/// How long a connection may be silent before it counts as lost. One whose preamble takes longer is closed.
pub const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
/// A node that finds its clock further than this behind the manager's dials again, to set it. That happens when the
/// rules bring a later time from the store, after a run on a clock that was fast.
pub const MAX_CLOCK_LAG: Duration = Duration::from_millis(100);
