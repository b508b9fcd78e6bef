//! Limits that more than one role must agree on. `docs/limits.md` says what happens past each.

use std::time::Duration;

/// The furthest that anything may be from the origin along any axis.
pub const MAX_COORDINATE_M: f64 = 1e8;
/// A body below this height has fallen out of the world.
pub const FLOOR_OF_THE_WORLD_M: f64 = -1000.0;
/// The fastest that any body moves.
pub const MAX_SPEED_M_S: f64 = 400.0;

/// The largest message between two nodes.
pub const MAX_NODE_MESSAGE_BYTES: usize = 256 << 20;
/// The largest reliable message from a client.
pub const MAX_CLIENT_MESSAGE_BYTES: usize = 16 << 10;
/// The largest reliable message to a client.
pub const MAX_SERVER_MESSAGE_BYTES: usize = 16 << 20;
/// The largest datagram either way: what fits in QUIC's smallest packet.
pub const MAX_DATAGRAM_BYTES: usize = 1100;
/// How deeply tables may nest in a value.
pub const MAX_VALUE_DEPTH: usize = 32;

/// The longest account name.
pub const MAX_NAME_CHARS: usize = 32;
/// Inputs that a client may have sent and not yet seen applied. Past it, the client stands still.
pub const MAX_UNAPPLIED_INPUTS: usize = 120;
/// Verbs that a client may have waiting for replies, and replies that the rules keep for a resend.
pub const MAX_VERBS_IN_FLIGHT: usize = 16;

/// How long a connection may be silent before it counts as lost.
pub const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an avatar stays in the world after its connection is lost.
pub const QUIT_GRACE: Duration = Duration::from_secs(15);
/// A node that finds its clock further than this behind the manager's dials again, to set it. That happens when the
/// rules bring a later time from the store, after a run on a clock that was fast.
pub const MAX_CLOCK_LAG: Duration = Duration::from_millis(100);
