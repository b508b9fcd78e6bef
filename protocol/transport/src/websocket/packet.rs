//! What one WebSocket message holds: a tag byte, and a payload.

use bytes::{BufMut, Bytes, BytesMut};

use crate::event::CloseReason;

const STREAM: u8 = 0;
const DATAGRAM: u8 = 1;
const REFUSED: u8 = 2;
const LOST: u8 = 3;
const PING: u8 = 4;
const PONG: u8 = 5;
const MAX_PING_BYTES: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) enum Packet {
    /// The next bytes of the reliable stream.
    Stream(Bytes),
    Datagram(Bytes),
    /// WebSocket's own close frame has room for only 123 bytes of a reason.
    Close(CloseReason),
    /// A page can neither send nor see WebSocket's own pings.
    Ping(Bytes),
    Pong(Bytes),
}

#[derive(Debug, thiserror::Error)]
#[error("a WebSocket message was malformed")]
pub(super) struct MalformedPacket;

impl Packet {
    pub(super) fn decode(message: &Bytes, max_datagram_bytes: usize) -> Result<Self, MalformedPacket> {
        let (tag, payload) = (*message.first().ok_or(MalformedPacket)?, message.slice(1..));
        let text = || String::from_utf8_lossy(&payload).into_owned();
        Ok(match tag {
            STREAM => Self::Stream(payload),
            DATAGRAM if payload.len() <= max_datagram_bytes => Self::Datagram(payload),
            REFUSED => Self::Close(CloseReason::Refused(text())),
            LOST => Self::Close(CloseReason::Lost(text())),
            PING if payload.len() <= MAX_PING_BYTES => Self::Ping(payload),
            PONG if payload.len() <= MAX_PING_BYTES => Self::Pong(payload),
            _ => return Err(MalformedPacket),
        })
    }

    pub(super) fn encode(&self) -> Bytes {
        let (tag, payload) = match self {
            Self::Stream(bytes) => (STREAM, &bytes[..]),
            Self::Datagram(bytes) => (DATAGRAM, &bytes[..]),
            Self::Close(CloseReason::Refused(text)) => (REFUSED, text.as_bytes()),
            Self::Close(CloseReason::Lost(text)) => (LOST, text.as_bytes()),
            Self::Ping(bytes) => (PING, &bytes[..]),
            Self::Pong(bytes) => (PONG, &bytes[..]),
        };
        let mut message = BytesMut::with_capacity(1 + payload.len());
        message.put_u8(tag);
        message.put_slice(payload);
        message.freeze()
    }
}
