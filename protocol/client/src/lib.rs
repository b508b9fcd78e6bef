//! What a client and a gateway say to each other.

pub mod download;
pub mod input;
pub mod limits;
pub mod message;
mod motions;
mod player;
pub mod snapshot;
pub mod templates;

use dee_model::protocol::ConnectionProtocol;

use crate::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES, MAX_SERVER_MESSAGE_BYTES};

/// Raise it whenever the encoding of anything in this crate changes, or of a `dee_model` type that it carries.
pub const CLIENT_PROTOCOL_VERSION: u32 = 7;

/// What the transport needs to know to carry this protocol.
pub const CLIENT_PROTOCOL: ConnectionProtocol = ConnectionProtocol {
    version: CLIENT_PROTOCOL_VERSION,
    max_client_message_bytes: MAX_CLIENT_MESSAGE_BYTES,
    max_server_message_bytes: MAX_SERVER_MESSAGE_BYTES,
    max_datagram_bytes: MAX_DATAGRAM_BYTES,
};
