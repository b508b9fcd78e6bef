//! What a client and a gateway say to each other.

pub mod download;
pub mod input;
pub mod message;
pub mod snapshot;

/// Raise it whenever the encoding of anything in this crate changes, or of a `dee_model` type that it carries.
pub const CLIENT_PROTOCOL_VERSION: u32 = 4;
