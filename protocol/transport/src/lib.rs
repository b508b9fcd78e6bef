//! The network: QUIC [`Endpoint`]s for clients, [`link`]s between nodes, and the certificates of both.
//!
//! It does not know what the bytes mean. A protocol describes itself with the types in [`dee_model::protocol`].

mod address_limit;
mod event;
pub mod link;
mod message_stream;
mod probe;
mod quic;
mod tls;
mod websocket;
pub mod webtransport;

pub use self::address_limit::AddressLimit;
pub use self::event::{CloseReason, Event};
pub use self::quic::{BUFFER_BYTES, BufferError, Endpoint, Impairment, Traffic};
pub use self::tls::{Authority, Identity, KeySeed, RoleCredential, Trust};
pub use self::websocket::{UpgradedSocket, WebSocketAcceptor, WebSocketEndpoint};
