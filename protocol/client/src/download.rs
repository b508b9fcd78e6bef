//! How a client fetches assets, a chunk at a time.

use bytes::Bytes;
use dee_model::asset::Hash;
use serde::{Deserialize, Serialize};

/// The most that one [`Fetch`] may ask for.
pub const MAX_CHUNK_BYTES: u32 = 64 << 10;
/// The most that a client may have asked for and not yet been sent. Past it, the client is disconnected and
/// its trust is lowered.
pub const MAX_FETCH_WINDOW_BYTES: u32 = 512 << 10;

/// A client's request for part of an asset or of a [`Mesh`](dee_model::mesh::Mesh). Requests are answered in order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fetch {
    pub hash: Hash,
    pub offset: u32,
    /// Its length, at most [`MAX_CHUNK_BYTES`].
    pub bytes: u32,
}

/// The answer to a [`Fetch`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub hash: Hash,
    pub offset: u32,
    /// The part. It is empty if the content has changed, so that the server no longer has that asset.
    pub bytes: Bytes,
}
