//! The network: QUIC [`Endpoint`]s for clients, [`link`]s between nodes, and the certificates of both.
//!
//! It does not know what the bytes mean. A protocol describes itself with the types in [`dee_model::protocol`].

pub mod link;
mod quic;
mod tls;

pub use self::quic::{BUFFER_BYTES, BufferError, CloseReason, Endpoint, Event, Impairment, Traffic};
pub use self::tls::{Authority, Identity, KeySeed, RoleCredential, Trust};
