//! What an endpoint reports to its owner.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use dee_model::ids::ConnectionId;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The other end has proved who it is and that it speaks our version.
    Connected(ConnectionId),
    /// The next reliable message, still encoded.
    Message(ConnectionId, Bytes),
    Datagram(ConnectionId, Bytes),
    /// This many reliable bytes now wait for the other end to make room.
    Backlog(ConnectionId, usize),
    /// The connection closed, other than by `Endpoint::close`. A server gets this only after `Connected`.
    Closed(ConnectionId, CloseReason),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CloseReason {
    /// One end closed it on purpose, so reconnecting is no use. The text is empty for a normal disconnect.
    Refused(String),
    /// The network or the server has gone away, and may come back.
    Lost(String),
}

const BUSY: &str = "the server is too busy to take a connection";

impl CloseReason {
    pub(crate) fn busy() -> Self {
        Self::Lost(BUSY.to_owned())
    }

    /// Whether the server is there, and has more connections or handshakes than it can take now.
    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Lost(reason) if reason == BUSY)
    }

    pub(crate) fn no_answer(peer: SocketAddr, silence: Duration) -> Self {
        Self::Lost(format!("no answer from {peer} for {} s", silence.as_secs()))
    }
}

impl fmt::Display for CloseReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Refused(reason) | Self::Lost(reason)) = self;
        f.write_str(reason)
    }
}
