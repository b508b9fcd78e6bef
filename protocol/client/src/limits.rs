//! Limits on a client's connection. `docs/limits.md` lists those that a user can run into.

/// The largest reliable message from a client.
pub const MAX_CLIENT_MESSAGE_BYTES: usize = 16 << 10;
/// The largest reliable message to a client. The transport closes a connection that has more than twice this
/// much unsent.
pub const MAX_SERVER_MESSAGE_BYTES: usize = 16 << 20;
/// The largest datagram either way: what fits in QUIC's smallest packet.
pub const MAX_DATAGRAM_BYTES: usize = 1100;
/// The longest account name.
pub const MAX_NAME_CHARS: usize = 32;
/// Verbs that a client may have waiting for replies, and replies that the rules keep for a resend.
pub const MAX_VERBS_IN_FLIGHT: usize = 16;

/// A gateway's refusal of a verb that is past its client's rate.
pub const TOO_OFTEN: &str = dee_model::tr!("You are doing that too often.");
