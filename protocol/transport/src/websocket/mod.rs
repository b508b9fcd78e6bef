//! WebSocket, for browsers that cannot use WebTransport. It carries the same stream and datagrams as QUIC does.
//!
//! An HTTP server makes the handshake, and hands the socket to a [`WebSocketEndpoint`] through its
//! [`WebSocketAcceptor`]. The endpoint has no thread, and is driven like the QUIC [`Endpoint`](crate::Endpoint).

mod connection;
mod endpoint;
mod flow;
mod packet;
mod socket;

pub use self::endpoint::{UpgradedSocket, WebSocketAcceptor, WebSocketEndpoint};
