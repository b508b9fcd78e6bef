//! Fetches assets in chunks, nearest first, and no faster than the link can spare.
//!
//! Chunks share the link with the game, so the amount asked for at once follows the delay: it grows while
//! answers come as quickly as they ever have, and shrinks as soon as they queue.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::download::{Chunk, Fetch, MAX_CHUNK_BYTES, MAX_FETCH_WINDOW_BYTES};
use dee_model::asset::{Hash, MAX_ASSET_BYTES};
use dee_model::time::Time;

/// The delay that downloads may add to everything else.
const MAX_ADDED_DELAY: Duration = Duration::from_millis(60);
/// A longer gap between calls is the client's own: a page that is drawing a slow frame reads no answers meanwhile.
const MAX_ATTENTIVE_GAP: Duration = Duration::from_millis(25);
const MIN_WINDOW_BYTES: u32 = 4 << 10;
const CHUNKS_PER_WINDOW: u32 = 4;
/// No further asset is begun while this much of others is held unfinished.
const MAX_UNFINISHED_BYTES: usize = MAX_ASSET_BYTES as usize;

/// The progress of the current batch of downloads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done_bytes: u64,
    /// The bytes wanted since there was last nothing to fetch. Zero when there is nothing now.
    pub total_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DownloadError {
    #[error("it is over the limit of {} MiB", MAX_ASSET_BYTES >> 20)]
    TooLarge,
    #[error("the server no longer has it")]
    Gone,
    #[error("what arrived does not match its hash")]
    HashMismatch,
}

/// A finished download. Its bytes match its hash.
pub(crate) type Outcome = (Hash, Result<Bytes, DownloadError>);

#[derive(Debug)]
struct Download {
    length: u32,
    distance_m: f64,
    requested_bytes: u32,
    arrived: Vec<u8>,
}

#[derive(Debug)]
struct InFlight {
    fetch: Fetch,
    asked_at: Time,
    /// The client's total of stalls by then.
    stalled: Duration,
}

#[derive(Debug)]
pub(crate) struct Downloads {
    wanted: BTreeMap<Hash, Download>,
    in_flight: VecDeque<InFlight>,
    last_called: Time,
    /// How long the client has been too busy to read answers, in all.
    stalled: Duration,
    window_bytes: u32,
    min_round_trip: Duration,
    finished_bytes: u64,
}

impl Default for Downloads {
    fn default() -> Self {
        Self {
            wanted: BTreeMap::new(),
            in_flight: VecDeque::new(),
            last_called: Time::default(),
            stalled: Duration::ZERO,
            window_bytes: 2 * MIN_WINDOW_BYTES,
            min_round_trip: Duration::MAX,
            finished_bytes: 0,
        }
    }
}

impl Downloads {
    /// Asks for an asset, or changes how near it is. Returns its outcome if that is known at once.
    pub(crate) fn request(&mut self, hash: Hash, length: u32, distance_m: f64) -> Option<Outcome> {
        if length > MAX_ASSET_BYTES {
            return Some((hash, Err(DownloadError::TooLarge)));
        } else if length == 0 {
            return Some(verified(hash, Vec::new()));
        }
        let fresh = Download { length, distance_m, requested_bytes: 0, arrived: Vec::new() };
        self.wanted.entry(hash).or_insert(fresh).distance_m = distance_m;
        None
    }

    /// Changes how near an asset is, if it is being downloaded.
    pub(crate) fn set_distance(&mut self, hash: Hash, distance_m: f64) {
        if let Some(download) = self.wanted.get_mut(&hash) {
            download.distance_m = distance_m;
        }
    }

    /// Gives up on assets that are no longer part of the game.
    pub(crate) fn retain(&mut self, keep: impl Fn(Hash) -> bool) {
        self.wanted.retain(|hash, _| keep(*hash));
    }

    /// Requests again the chunks that were in flight on the last connection.
    pub(crate) fn reconnected(&mut self) {
        let wanted = std::mem::take(&mut self.wanted);
        *self = Self { wanted, finished_bytes: self.finished_bytes, ..Self::default() };
        self.wanted.values_mut().for_each(|it| it.requested_bytes = it.arrived.len() as u32);
    }

    pub(crate) fn poll(&mut self, now: Time) -> Option<Fetch> {
        self.count_stall(now);
        if self.wanted.is_empty() {
            self.finished_bytes = 0;
            return None;
        }
        let chunk_bytes = (self.window_bytes / CHUNKS_PER_WINDOW).min(MAX_CHUNK_BYTES);
        if self.in_flight.iter().map(|it| it.fetch.bytes).sum::<u32>() + chunk_bytes > self.window_bytes {
            return None;
        }
        let may_begin =
            self.wanted.values().map(|it| it.requested_bytes as usize).sum::<usize>() < MAX_UNFINISHED_BYTES;
        let open = self
            .wanted
            .iter_mut()
            .filter(|(_, it)| it.requested_bytes < it.length && (may_begin || it.requested_bytes > 0));
        let (&hash, next) = open.min_by(|(_, a), (_, b)| a.distance_m.total_cmp(&b.distance_m))?;
        let fetch = Fetch {
            hash,
            offset: next.requested_bytes,
            bytes: chunk_bytes.min(next.length - next.requested_bytes),
        };
        next.requested_bytes += fetch.bytes;
        self.in_flight.push_back(InFlight { fetch, asked_at: now, stalled: self.stalled });
        Some(fetch)
    }

    /// Takes in a chunk, and returns the outcome if it was its asset's last. One not asked for is ignored.
    pub(crate) fn arrived(&mut self, now: Time, chunk: &Chunk) -> Option<Outcome> {
        self.count_stall(now);
        let is_answered = |it: &InFlight| (it.fetch.hash, it.fetch.offset) == (chunk.hash, chunk.offset);
        let InFlight { fetch, asked_at, stalled } =
            self.in_flight.remove(self.in_flight.iter().position(is_answered)?)?;
        self.adjust_window(now.since(asked_at), self.stalled - stalled, fetch.bytes);
        let download =
            self.wanted.get_mut(&chunk.hash).filter(|it| it.arrived.len() == fetch.offset as usize)?;
        if chunk.bytes.len() != fetch.bytes as usize {
            self.wanted.remove(&chunk.hash);
            return Some((chunk.hash, Err(DownloadError::Gone)));
        }
        download.arrived.extend_from_slice(&chunk.bytes);
        if download.arrived.len() < download.length as usize {
            return None;
        }
        self.finished_bytes += u64::from(download.length);
        Some(verified(chunk.hash, self.wanted.remove(&chunk.hash)?.arrived))
    }

    fn count_stall(&mut self, now: Time) {
        self.stalled += now.since(self.last_called).saturating_sub(MAX_ATTENTIVE_GAP);
        self.last_called = now;
    }

    fn adjust_window(&mut self, round_trip: Duration, stalled: Duration, bytes: u32) {
        self.min_round_trip = self.min_round_trip.min(round_trip);
        let queued = round_trip - self.min_round_trip > MAX_ADDED_DELAY + stalled;
        let window =
            if queued { self.window_bytes.saturating_sub(bytes / 2) } else { self.window_bytes + bytes / 2 };
        self.window_bytes = window.clamp(MIN_WINDOW_BYTES, MAX_FETCH_WINDOW_BYTES);
    }

    pub(crate) fn progress(&self) -> Progress {
        let finished = if self.wanted.is_empty() { 0 } else { self.finished_bytes };
        Progress {
            done_bytes: finished + self.wanted.values().map(|it| it.arrived.len() as u64).sum::<u64>(),
            total_bytes: finished + self.wanted.values().map(|it| u64::from(it.length)).sum::<u64>(),
        }
    }
}

fn verified(hash: Hash, bytes: Vec<u8>) -> Outcome {
    let is_intact = Hash::of(&bytes) == hash;
    (hash, is_intact.then(|| bytes.into()).ok_or(DownloadError::HashMismatch))
}
