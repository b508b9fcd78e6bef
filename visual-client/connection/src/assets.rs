//! Gets a client its assets: from the cache if they are there, and otherwise from the server into the cache.
//!
//! The disk is read and written on a thread of its own, so neither drawing nor prediction waits for it.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{io, thread};

use dee_model::asset::{Asset, Hash};
use dee_replica::{CacheRequest, DownloadError};
use rustc_hash::FxHashMap;

use crate::cache::DiskCache;
use crate::shared::SharedConnection;

const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default)]
pub enum AssetState {
    /// It is being looked up in the cache, or downloaded.
    #[default]
    Fetching,
    /// It is in this file, which matches its hash.
    Ready(PathBuf),
    Failed(AssetError),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum AssetError {
    #[error(transparent)]
    Download(DownloadError),
    #[error("it cannot be cached: {0}")]
    Cache(Arc<io::Error>),
}

#[derive(Default)]
struct Entry {
    /// Whether the cache has been searched for it.
    looked_up: bool,
    state: AssetState,
}

type Entries = Arc<Mutex<FxHashMap<Hash, Entry>>>;

fn lock(entries: &Entries) -> MutexGuard<'_, FxHashMap<Hash, Entry>> {
    entries.lock().unwrap_or_else(PoisonError::into_inner)
}

struct AssetRequest {
    hash: Hash,
    bytes: u32,
    distance_m: f64,
}

/// A handle to a client's asset thread. It is cheap to clone.
#[derive(Clone)]
pub struct Assets {
    entries: Entries,
    requests: Sender<AssetRequest>,
}

impl Assets {
    pub(crate) fn start(cache: DiskCache, connection: Weak<SharedConnection>) -> io::Result<Self> {
        let (requests, received) = mpsc::channel();
        let mut worker = CacheWorker { cache, entries: Entries::default() };
        let assets = Self { entries: worker.entries.clone(), requests };
        thread::Builder::new().name("assets".to_owned()).spawn(move || worker.run(&received, &connection))?;
        Ok(assets)
    }

    /// Requests one of the catalog's assets, and returns its state without waiting. The nearest is fetched first,
    /// so call this again as the distance to the nearest entity that uses it changes.
    pub fn request(&self, asset: &Asset, distance_m: f64) -> AssetState {
        let state = lock(&self.entries).entry(asset.hash).or_default().state.clone();
        if matches!(state, AssetState::Fetching) {
            // The worker stops only when the connection has been dropped.
            _ = self.requests.send(AssetRequest { hash: asset.hash, bytes: asset.bytes, distance_m });
        }
        state
    }
}

struct CacheWorker {
    cache: DiskCache,
    entries: Entries,
}

impl CacheWorker {
    fn run(&mut self, received: &Receiver<AssetRequest>, connection: &Weak<SharedConnection>) {
        loop {
            let first = received.recv_timeout(POLL);
            let is_abandoned = matches!(first, Err(RecvTimeoutError::Disconnected));
            let Some(connection) = connection.upgrade().filter(|_| !is_abandoned) else { return };
            let latest =
                FxHashMap::from_iter(first.into_iter().chain(received.try_iter()).map(|it| (it.hash, it)));
            while let Some(request) = { connection.lock().replica.poll_cache_request() } {
                self.serve(request, &connection);
            }
            for AssetRequest { hash, bytes, distance_m } in
                latest.into_values().filter(|it| self.is_missing(it.hash))
            {
                connection.lock().replica.fetch(hash, bytes, distance_m);
            }
        }
    }

    fn serve(&mut self, request: CacheRequest, connection: &SharedConnection) {
        match request {
            CacheRequest::Load(hash) => {
                let found = self.cache.read(hash);
                connection.lock().replica.cache_loaded(hash, found.as_deref());
            }
            CacheRequest::Store(hash, outcome) => {
                let stored = outcome.map_err(AssetError::Download).and_then(|bytes| {
                    self.cache.write(hash, &bytes).map_err(|error| AssetError::Cache(error.into()))
                });
                let state =
                    stored.map_or_else(AssetState::Failed, |()| AssetState::Ready(self.cache.path(hash)));
                lock(&self.entries).insert(hash, Entry { looked_up: true, state });
            }
        }
    }

    /// Searches the cache only the first time.
    fn is_missing(&self, hash: Hash) -> bool {
        if let Some(Entry { looked_up: true, state }) = lock(&self.entries).get(&hash) {
            return matches!(state, AssetState::Fetching);
        }
        let found = self.cache.read(hash).map(|_| AssetState::Ready(self.cache.path(hash)));
        let is_missing = found.is_none();
        lock(&self.entries).insert(hash, Entry { looked_up: true, state: found.unwrap_or_default() });
        is_missing
    }
}
