//! QUIC between clients and gateways: quinn's state machines, driven by hand over batched sockets.
//!
//! There is no runtime and no thread. About once a tick, the owner of an [`Endpoint`] calls
//! [`receive`](Endpoint::receive), takes events with [`poll`](Endpoint::poll), queues its output and calls
//! [`flush`](Endpoint::flush). Each connection carries one stream each way, framed as in [`wire`](dee_model::wire).
//! Its datagrams travel beside QUIC, encrypted with keys from the same handshake, and carry most small messages too.
//! A server's endpoint may also
//! accept [`webtransport`](crate::webtransport), whose connections its owner cannot tell from the others.

mod config;
mod connection;
mod datagram;
mod endpoint;
mod handshake_gate;
mod impairment;
mod packet;
mod piggyback;
mod redundancy;
mod socket;
mod table;

pub use self::endpoint::Endpoint;
pub use self::impairment::Impairment;
pub use self::packet::Traffic;
pub use self::socket::{BUFFER_BYTES, BufferError};
