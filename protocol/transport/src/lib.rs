//! QUIC between clients and gateways: quinn's state machines, driven by hand over batched sockets.
//!
//! There is no runtime and no thread. The owner of an [`Endpoint`] calls [`receive`](Endpoint::receive),
//! takes events with [`poll`](Endpoint::poll), queues what it has to say and calls
//! [`flush`](Endpoint::flush), about once a tick. Each connection carries one stream each way, framed as in
//! [`wire`](dee_model::wire). Its datagrams go beside QUIC, sealed with keys from the same handshake.

mod channel;
mod credential;
mod door;
mod endpoint;
mod identity;
mod impairment;
mod intake;
mod lane;
mod repeats;
mod socket;
mod tls;
mod tuning;

use std::fmt;

use bytes::Bytes;

pub use self::credential::{Authority, RoleCredential};
pub use self::endpoint::Endpoint;
pub use self::identity::{Identity, KeySeed};
pub use self::impairment::Impairment;
pub use self::socket::{BUFFER_BYTES, BufferError};
pub use self::tls::Trust;
use dee_model::ids::ConnectionId;

/// Something that has happened to a connection.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The other end has proved who it is and that it speaks our version.
    Connected(ConnectionId),
    /// The next reliable message, still encoded.
    Message(ConnectionId, Bytes),
    /// A datagram.
    Datagram(ConnectionId, Bytes),
    /// This many reliable bytes now wait for the other end to make room.
    Backlog(ConnectionId, usize),
    /// The connection is over, other than by [`Endpoint::close`]. A server hears this only after `Connected`.
    Closed(ConnectionId, Ending),
}

/// Why a connection is over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// One end wants no more of the other, so connecting again is no use. Empty for a plain goodbye.
    Refused(String),
    /// The network or the server has gone away, and may come back.
    Lost(String),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Refused(reason) | Self::Lost(reason)) = self;
        f.write_str(reason)
    }
}

/// UDP payload, counted since a connection or socket opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Bytes sent.
    pub sent_bytes: u64,
    /// Bytes received.
    pub received_bytes: u64,
    /// Packets sent.
    pub sent_packets: u64,
    /// Packets received.
    pub received_packets: u64,
}
