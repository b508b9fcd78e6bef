//! Gets a client its assets: from the cache if they are there, and otherwise from the server into the cache.
//!
//! The disk is read and written on a thread of its own, so neither drawing nor prediction waits for it.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{io, thread};

use dee_model::asset::{Asset, Hash};
use dee_replica::CacheRequest;
use rustc_hash::FxHashMap;

use crate::DiskCache;
use crate::driver::Shared;

const POLL: Duration = Duration::from_millis(10);

/// How one asset stands.
#[derive(Clone, Debug, PartialEq)]
pub enum AssetState {
    /// It is being looked for or fetched.
    Fetching,
    /// It is in this file, which matches its hash.
    Ready(PathBuf),
    /// It cannot be had, for this reason.
    Failed(String),
}

/// Whether each asset has been looked for in the cache yet, and how it stands.
type States = Arc<Mutex<FxHashMap<Hash, (bool, AssetState)>>>;

fn lock(states: &States) -> MutexGuard<'_, FxHashMap<Hash, (bool, AssetState)>> {
    states.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A client's assets. It is cheap to clone.
#[derive(Clone)]
pub struct Assets {
    states: States,
    wishes: Sender<(Hash, u32, f64)>,
}

impl Assets {
    pub(crate) fn start(cache: DiskCache, client: Weak<Shared>) -> io::Result<Self> {
        let (wishes, wished) = mpsc::channel();
        let mut keeper = Keeper { cache, states: States::default() };
        let assets = Self { states: keeper.states.clone(), wishes };
        thread::Builder::new().name("assets".to_owned()).spawn(move || keeper.run(&wished, &client))?;
        Ok(assets)
    }

    /// Asks for an asset of the catalog's, and says how it stands. It never waits. The nearest is fetched first,
    /// so ask again as the distance to its nearest user changes.
    pub fn want(&self, asset: &Asset, distance_m: f64) -> AssetState {
        let state = lock(&self.states).entry(asset.hash).or_insert((false, AssetState::Fetching)).1.clone();
        if state == AssetState::Fetching {
            // The keeper ends only with its client.
            _ = self.wishes.send((asset.hash, asset.bytes, distance_m));
        }
        state
    }
}

struct Keeper {
    cache: DiskCache,
    states: States,
}

impl Keeper {
    fn run(&mut self, wished: &Receiver<(Hash, u32, f64)>, client: &Weak<Shared>) {
        loop {
            let first = wished.recv_timeout(POLL);
            let Some(client) = client.upgrade().filter(|_| first != Err(RecvTimeoutError::Disconnected))
            else {
                return;
            };
            let wishes =
                FxHashMap::from_iter(first.into_iter().chain(wished.try_iter()).map(|it| (it.0, it)));
            while let Some(errand) = { client.lock().replica.poll_cache_request() } {
                self.serve(errand, &client);
            }
            for (hash, length, distance_m) in wishes.into_values().filter(|it| self.is_missing(it.0)) {
                client.lock().replica.fetch(hash, length, distance_m);
            }
        }
    }

    fn serve(&mut self, errand: CacheRequest, client: &Shared) {
        match errand {
            CacheRequest::Load(hash) => {
                let found = self.cache.read(hash);
                client.lock().replica.supply(hash, found.as_deref());
            }
            CacheRequest::Store(hash, outcome) => {
                let kept = outcome.and_then(|bytes| {
                    self.cache.write(hash, &bytes).map_err(|error| format!("it cannot be cached: {error}"))
                });
                let state =
                    kept.map_or_else(AssetState::Failed, |()| AssetState::Ready(self.cache.path(hash)));
                lock(&self.states).insert(hash, (true, state));
            }
        }
    }

    /// Looks in the cache the first time.
    fn is_missing(&self, hash: Hash) -> bool {
        if let Some((true, state)) = lock(&self.states).get(&hash) {
            return *state == AssetState::Fetching;
        }
        let found = self.cache.read(hash).map(|_| AssetState::Ready(self.cache.path(hash)));
        lock(&self.states).insert(hash, (true, found.clone().unwrap_or(AssetState::Fetching)));
        found.is_none()
    }
}
