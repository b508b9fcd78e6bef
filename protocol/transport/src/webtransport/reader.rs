//! Parses the request stream, and the header of the message stream. Either may come in pieces of any size.

use std::collections::HashMap;

use wtransport_proto::bytes::BytesReader;
use wtransport_proto::qpack::Decoder;

use super::error::SessionError;
use super::frames::{
    CLOSE_CAPSULE, DATA_FRAME, HEADERS_FRAME, MAX_REASON_BYTES, REFUSED, SESSION_ID, WEBTRANSPORT_STREAM,
};
use crate::event::CloseReason;

/// The longest frame or capsule on the request stream. A browser's request is a few hundred bytes.
pub const MAX_FRAME_BYTES: usize = 4 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum RequestItem {
    /// The request or the response. It comes first, and once.
    Headers(HashMap<String, String>),
    /// The other end has closed the session.
    Close(CloseReason),
}

/// Reads one direction of the request stream. The library's own reader is not used, because it cannot skip a frame
/// of an unknown type, or read a capsule that spans frames.
#[derive(Default)]
pub struct RequestReader {
    frames: Vec<u8>,
    /// The payloads of `DATA` frames, end to end.
    capsules: Vec<u8>,
    has_headers: bool,
}

impl RequestReader {
    /// Takes the stream's next bytes. To bound what it holds, call [`Self::poll`] until that has nothing.
    pub fn push(&mut self, bytes: &[u8]) {
        self.frames.extend_from_slice(bytes);
    }

    pub fn poll(&mut self) -> Result<Option<RequestItem>, SessionError> {
        loop {
            while let Some((kind, payload)) = take_frame(&mut self.capsules)? {
                if kind == CLOSE_CAPSULE {
                    return Ok(Some(RequestItem::Close(close_reason(&payload)?)));
                }
            }
            match take_frame(&mut self.frames)? {
                None => return Ok(None),
                Some((HEADERS_FRAME, payload)) if !self.has_headers => {
                    self.has_headers = true;
                    let headers = Decoder::decode(payload).map_err(|_| SessionError::Headers)?;
                    return Ok(Some(RequestItem::Headers(headers)));
                }
                Some((DATA_FRAME, payload)) if self.has_headers => self.capsules.extend(payload),
                Some((kind @ (DATA_FRAME | HEADERS_FRAME | WEBTRANSPORT_STREAM), _)) => {
                    return Err(SessionError::UnexpectedFrame { kind });
                }
                // Browsers send unknown types on purpose, to check that they are ignored.
                Some(_) => {}
            }
        }
    }

    /// The bytes of unfinished frames and capsules.
    pub fn buffered_bytes(&self) -> usize {
        self.frames.len() + self.capsules.len()
    }
}

/// The two numbers at the start of `bytes`, and what follows them.
fn split_header(mut bytes: &[u8]) -> Option<(u64, u64, &[u8])> {
    Some((bytes.get_varint()?.into_inner(), bytes.get_varint()?.into_inner(), bytes))
}

/// Takes the type and payload of the first frame or capsule, if all of it has arrived.
fn take_frame(buffer: &mut Vec<u8>) -> Result<Option<(u64, Vec<u8>)>, SessionError> {
    let Some((kind, bytes, rest)) = split_header(buffer) else { return Ok(None) };
    if bytes > MAX_FRAME_BYTES as u64 {
        return Err(SessionError::LongFrame { bytes, limit: MAX_FRAME_BYTES });
    }
    let Some((payload, after)) = rest.split_at_checked(bytes as usize) else { return Ok(None) };
    let (payload, taken) = (payload.to_vec(), buffer.len() - after.len());
    buffer.drain(..taken);
    Ok(Some((kind, payload)))
}

fn close_reason(payload: &[u8]) -> Result<CloseReason, SessionError> {
    let parts = payload.split_first_chunk().filter(|(_, text)| text.len() <= MAX_REASON_BYTES);
    let (code, text) = parts.ok_or(SessionError::CloseCapsule)?;
    let text = String::from_utf8_lossy(text).into_owned();
    Ok(if u32::from_be_bytes(*code) == REFUSED {
        CloseReason::Refused(text)
    } else {
        CloseReason::Lost(text)
    })
}

/// The start of the message stream, until its header is complete.
#[derive(Default)]
pub(super) struct StreamHeader(Vec<u8>);

impl StreamHeader {
    /// Takes the header's bytes off the front of `bytes`, and says whether it is now complete.
    pub(super) fn read(&mut self, bytes: &mut &[u8]) -> Result<bool, SessionError> {
        while let Some(byte) = bytes.split_off_first() {
            self.0.push(*byte);
            match split_header(&self.0) {
                Some((WEBTRANSPORT_STREAM, SESSION_ID, _)) => return Ok(true),
                Some(_) => return Err(SessionError::StreamHeader),
                None => {}
            }
        }
        Ok(false)
    }
}
