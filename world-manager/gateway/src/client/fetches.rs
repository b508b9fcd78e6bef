//! One client's unanswered fetches of assets.

use std::collections::VecDeque;

use bytes::Bytes;
use dee_client_protocol::download::{Chunk, Fetch, MAX_CHUNK_BYTES, MAX_FETCH_WINDOW_BYTES};

use super::stream::ReliableStream;
use crate::error::ClientError;
use crate::output::Outputs;

/// Fetches that one client may have unanswered, however small. Past it, the client is disconnected and its
/// trust is lowered.
const MAX_WAITING_FETCHES: usize = 4096;
/// What answering a fetch is counted as, besides its bytes.
const CHUNK_COST_BYTES: usize = 256;

#[derive(Debug, Default)]
pub(super) struct FetchQueue {
    waiting: VecDeque<Fetch>,
    bytes: u64,
}

impl FetchQueue {
    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// An asset with no known `length` is not in the catalog. That is no offence, since content may just have changed.
    pub(super) fn push(&mut self, fetch: Fetch, length: Option<u32>) -> Result<(), ClientError> {
        self.bytes += u64::from(fetch.bytes);
        if fetch.bytes > MAX_CHUNK_BYTES || length.is_some_and(|length| fetch.offset > length) {
            return Err(ClientError::FetchOutOfRange);
        }
        if self.bytes > MAX_FETCH_WINDOW_BYTES.into() || self.waiting.len() == MAX_WAITING_FETCHES {
            return Err(ClientError::TooManyFetches);
        }
        self.waiting.push_back(fetch);
        Ok(())
    }

    /// Answers the next fetches that `read` can, if all that was sent before has gone. Returns the cost in bytes.
    pub(super) fn serve(
        &mut self,
        mut read: impl FnMut(Fetch) -> Option<Bytes>,
        stream: &mut ReliableStream,
        outputs: &mut Outputs,
    ) -> usize {
        let mut cost_bytes = 0;
        while stream.is_drained()
            && cost_bytes < MAX_CHUNK_BYTES as usize
            && let Some(&fetch) = self.waiting.front()
            && let Some(bytes) = read(fetch)
        {
            self.waiting.pop_front();
            self.bytes -= u64::from(fetch.bytes);
            cost_bytes += bytes.len() + CHUNK_COST_BYTES;
            stream.send_chunk(Chunk { hash: fetch.hash, offset: fetch.offset, bytes }, cost_bytes, outputs);
        }
        cost_bytes
    }
}
