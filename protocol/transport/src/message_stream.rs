//! A connection's reliable messages as bytes: a preamble each way, and then frames. Every transport carries the same.

use std::collections::VecDeque;

use bytes::{Buf, BytesMut};
use dee_model::ids::ConnectionId;
use dee_model::protocol::ConnectionProtocol;
use dee_model::wire::{self, PREAMBLE_BYTES, WireError};
use quinn_proto::Side;

use crate::event::Event;

/// A buffer that has grown past this is freed once it is empty.
const KEPT_BUFFER_BYTES: usize = 4 << 10;

/// Why a stream of messages cannot go on. Both ends show it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum MessageError {
    #[error(
        "the client speaks protocol version {client} and the server version {server}; \
         use the same release of DEE on both"
    )]
    Version { client: u32, server: u32 },
    #[error("more than {} MiB of messages have gone unread", .limit_bytes >> 20)]
    Backlog { limit_bytes: usize },
    #[error("a datagram of {bytes} bytes is over the limit of {limit}")]
    LongDatagram { bytes: usize, limit: usize },
    #[error(transparent)]
    Wire(#[from] WireError),
}

pub(crate) fn check_datagram(protocol: &ConnectionProtocol, datagram: &[u8]) -> Result<(), MessageError> {
    let (bytes, limit) = (datagram.len(), protocol.max_datagram_bytes);
    if bytes > limit { Err(MessageError::LongDatagram { bytes, limit }) } else { Ok(()) }
}

pub(crate) struct MessageStream {
    id: ConnectionId,
    protocol: ConnectionProtocol,
    side: Side,
    is_established: bool,
    unread: BytesMut,
    unsent: BytesMut,
    /// Whether `unsent` has grown past [`KEPT_BUFFER_BYTES`].
    is_unsent_large: bool,
    reported_backlog: usize,
}

impl MessageStream {
    /// A stream that will begin by sending `opening`, which is normally the preamble.
    pub(crate) fn new(id: ConnectionId, protocol: ConnectionProtocol, side: Side, opening: &[u8]) -> Self {
        Self {
            id,
            protocol,
            side,
            is_established: false,
            unread: BytesMut::new(),
            unsent: opening.into(),
            is_unsent_large: false,
            reported_backlog: 0,
        }
    }

    /// Whether the other end's preamble has arrived.
    pub(crate) fn is_established(&self) -> bool {
        self.is_established
    }

    /// Takes the next bytes from the other end, and reports its preamble and each whole message.
    pub(crate) fn receive(&mut self, bytes: &[u8], events: &mut VecDeque<Event>) -> Result<(), MessageError> {
        self.unread.extend_from_slice(bytes);
        if !self.is_established {
            let Some(preamble) = self.unread.first_chunk::<PREAMBLE_BYTES>() else { return Ok(()) };
            wire::check_preamble(*preamble, self.protocol.version).map_err(|error| self.explain(error))?;
            self.unread.advance(PREAMBLE_BYTES);
            self.is_established = true;
            events.push_back(Event::Connected(self.id));
        }
        let limit = match self.side {
            Side::Client => self.protocol.max_server_message_bytes,
            Side::Server => self.protocol.max_client_message_bytes,
        };
        let large = self.unread.capacity() > KEPT_BUFFER_BYTES;
        while let Some(frame) = wire::take_frame(&mut self.unread, limit)? {
            events.push_back(Event::Message(self.id, frame));
        }
        if large && self.unread.is_empty() {
            self.unread = BytesMut::new();
        }
        Ok(())
    }

    fn explain(&self, error: WireError) -> MessageError {
        match (error, self.side) {
            (WireError::Version { theirs, ours }, Side::Client) => {
                MessageError::Version { client: ours, server: theirs }
            }
            (WireError::Version { theirs, ours }, Side::Server) => {
                MessageError::Version { client: theirs, server: ours }
            }
            (error, _) => error.into(),
        }
    }

    pub(crate) fn queue(&mut self, message: &[u8]) {
        wire::put_frame(&mut self.unsent, message);
        self.is_unsent_large |= self.unsent.capacity() > KEPT_BUFFER_BYTES;
    }

    pub(crate) fn unsent(&self) -> &[u8] {
        &self.unsent
    }

    /// Forgets the first bytes of [`Self::unsent`], which the transport has taken or will never send.
    pub(crate) fn consume(&mut self, bytes: usize) {
        self.unsent.advance(bytes);
        if self.is_unsent_large && self.unsent.is_empty() {
            (self.unsent, self.is_unsent_large) = (BytesMut::new(), false);
        }
    }

    /// Reports a change in how much is unsent, and fails if that is more than may wait.
    pub(crate) fn report_backlog(&mut self, events: &mut VecDeque<Event>) -> Result<(), MessageError> {
        let limit_bytes = 2 * self.protocol.max_server_message_bytes;
        if self.unsent.len() > limit_bytes {
            return Err(MessageError::Backlog { limit_bytes });
        }
        if self.is_established && self.unsent.len() != self.reported_backlog {
            self.reported_backlog = self.unsent.len();
            events.push_back(Event::Backlog(self.id, self.reported_backlog));
        }
        Ok(())
    }
}
