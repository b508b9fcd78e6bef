//! Limits that nodes must agree on. `docs/limits.md` lists those that a user can run into.

use std::time::Duration;

/// The largest message between two nodes. A larger one closes the link.
pub const MAX_NODE_MESSAGE_BYTES: usize = 256 << 20;
/// How long an avatar stays in the world after its connection is lost.
pub const QUIT_GRACE: Duration = Duration::from_secs(15);
