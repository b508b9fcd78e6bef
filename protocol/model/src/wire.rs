//! Reliable messages as bytes, and the preamble that versions every connection.
//!
//! ```text
//! preamble   "DEE\0"  version: u32 big-endian      each side's first eight bytes, in every version
//! frame      length: u32 big-endian  MessagePack   everything after
//! ```

use bytes::{Buf, BufMut, Bytes, BytesMut};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::limits::MAX_VALUE_DEPTH;

pub const PREAMBLE_BYTES: usize = 8;

const MAGIC: [u8; 4] = *b"DEE\0";
const LENGTH_BYTES: usize = 4;
/// Each level of a value is two levels of MessagePack, and the enclosing message adds a few more.
const MAX_NESTING: usize = 2 * MAX_VALUE_DEPTH + 24;

#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error("the other end is not DEE")]
    NotDee,
    #[error(
        "the other end speaks protocol version {theirs} and this end version {ours}; use the same release of DEE on both"
    )]
    Version { theirs: u32, ours: u32 },
    #[error("a message of {bytes} bytes is over the limit of {limit}")]
    TooLong { bytes: usize, limit: usize },
    #[error("malformed message: {0}")]
    Malformed(#[from] rmp_serde::decode::Error),
}

pub fn preamble(version: u32) -> [u8; PREAMBLE_BYTES] {
    let mut bytes = [0; PREAMBLE_BYTES];
    bytes[..4].copy_from_slice(&MAGIC);
    bytes[4..].copy_from_slice(&version.to_be_bytes());
    bytes
}

/// Checks the first bytes that the other end sent.
pub fn check_preamble(bytes: [u8; PREAMBLE_BYTES], ours: u32) -> Result<(), WireError> {
    match (bytes[..4] == MAGIC, (&bytes[4..]).get_u32()) {
        (false, _) => Err(WireError::NotDee),
        (true, theirs) if theirs == ours => Ok(()),
        (true, theirs) => Err(WireError::Version { theirs, ours }),
    }
}

pub fn encode(message: &impl Serialize) -> Bytes {
    rmp_serde::to_vec(message).expect("our own types serialise").into()
}

/// Decodes MessagePack, refusing nesting deep enough to exhaust the stack.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, WireError> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_NESTING);
    Ok(T::deserialize(&mut reader)?)
}

/// Appends an encoded message to a stream.
pub fn put_frame(stream: &mut BytesMut, message: &[u8]) {
    stream.put_u32(u32::try_from(message.len()).expect("messages are far smaller than 4 GiB"));
    stream.put_slice(message);
}

/// Takes the next encoded message off a stream, if all of it has arrived.
pub fn take_frame(stream: &mut BytesMut, limit: usize) -> Result<Option<Bytes>, WireError> {
    let Some(length) = stream.first_chunk::<LENGTH_BYTES>() else { return Ok(None) };
    let bytes = u32::from_be_bytes(*length) as usize;
    if bytes > limit {
        return Err(WireError::TooLong { bytes, limit });
    }
    if stream.len() < LENGTH_BYTES + bytes {
        return Ok(None);
    }
    stream.advance(LENGTH_BYTES);
    Ok(Some(stream.split_to(bytes).freeze()))
}
