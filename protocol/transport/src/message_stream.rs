//! A connection's reliable messages as bytes: a preamble each way, and then frames. Every transport carries the same.
//!
//! A native connection also sends messages in datagrams, and may then repeat them here. In place of a frame, the byte
//! [`RENUMBER`] and a message's number then say which message the next frame is.

use std::collections::VecDeque;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use dee_model::ids::ConnectionId;
use dee_model::protocol::ConnectionProtocol;
use dee_model::wire::{self, PREAMBLE_BYTES, WireError};
use quinn_proto::Side;

use crate::event::Event;

/// A buffer that has grown past this is freed once it is empty.
const KEPT_BUFFER_BYTES: usize = 4 << 10;
/// No frame's length begins with this, since it would be over every limit.
const RENUMBER: u8 = 0xfe;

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
    #[error("a datagram's messages are cut short")]
    MalformedDatagram,
    #[error("the stream has skipped some messages")]
    Skipped,
    #[error(transparent)]
    Wire(#[from] WireError),
}

pub(crate) fn check_datagram(protocol: &ConnectionProtocol, datagram: &[u8]) -> Result<(), MessageError> {
    let (bytes, limit) = (datagram.len(), protocol.max_datagram_bytes);
    if bytes > limit { Err(MessageError::LongDatagram { bytes, limit }) } else { Ok(()) }
}

/// Counts the messages that go one way on a connection. It wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MessageNumber(u32);

impl MessageNumber {
    const BYTES: usize = 3;
    const MASK: u32 = (1 << (8 * Self::BYTES)) - 1;

    pub(crate) fn plus(self, count: usize) -> Self {
        Self((self.0 + count as u32) & Self::MASK)
    }

    /// How many messages later than `earlier` it is, unless it is before that.
    pub(crate) fn since(self, earlier: Self) -> Option<usize> {
        let count = self.0.wrapping_sub(earlier.0) & Self::MASK;
        (count <= Self::MASK / 2).then_some(count as usize)
    }

    pub(crate) fn write(self, bytes: &mut impl BufMut) {
        bytes.put_uint(self.0.into(), Self::BYTES);
    }

    pub(crate) fn read(bytes: &mut impl Buf) -> Result<Self, MessageError> {
        let number = bytes.try_get_uint(Self::BYTES).map_err(|_| MessageError::MalformedDatagram)?;
        Ok(Self(number as u32))
    }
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
    /// The numbers of the next frame to be queued, of the next to be read, and of the next message to be delivered.
    next_to_queue: MessageNumber,
    next_to_read: MessageNumber,
    next_to_deliver: MessageNumber,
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
            next_to_queue: MessageNumber::default(),
            next_to_read: MessageNumber::default(),
            next_to_deliver: MessageNumber::default(),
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
        loop {
            if let Some([RENUMBER, ..]) = self.unread.first_chunk::<{ 1 + MessageNumber::BYTES }>() {
                self.unread.advance(1);
                self.next_to_read = MessageNumber::read(&mut self.unread)?;
                self.next_to_deliver.since(self.next_to_read).ok_or(MessageError::Skipped)?;
            } else if let Some(frame) = wire::take_frame(&mut self.unread, limit)? {
                self.deliver(self.next_to_read, frame, events);
                self.next_to_read = self.next_to_read.plus(1);
            } else {
                break;
            }
        }
        if large && self.unread.is_empty() {
            self.unread = BytesMut::new();
        }
        Ok(())
    }

    /// Reports a message, unless it has come before or has overtaken another.
    pub(crate) fn deliver(&mut self, number: MessageNumber, message: Bytes, events: &mut VecDeque<Event>) {
        if number == self.next_to_deliver {
            self.next_to_deliver = number.plus(1);
            events.push_back(Event::Message(self.id, message));
        }
    }

    pub(crate) fn next_to_deliver(&self) -> MessageNumber {
        self.next_to_deliver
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

    pub(crate) fn next_to_queue(&self) -> MessageNumber {
        self.next_to_queue
    }

    /// Says that the next message to be queued has this number.
    pub(crate) fn renumber(&mut self, number: MessageNumber) {
        if std::mem::replace(&mut self.next_to_queue, number) != number {
            self.unsent.put_u8(RENUMBER);
            number.write(&mut self.unsent);
        }
    }

    pub(crate) fn queue(&mut self, message: &[u8]) {
        self.next_to_queue = self.next_to_queue.plus(1);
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
