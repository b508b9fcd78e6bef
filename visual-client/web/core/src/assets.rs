//! Gets a client its assets: from the host's cache if they are there, and otherwise from the server into the cache.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use dee_model::asset::{Asset, Hash};
use dee_replica::{CacheRequest, DownloadError, Replica};

pub(crate) type Outcome = (Hash, Result<Bytes, DownloadError>);

#[derive(Debug)]
enum Wanted {
    InLookup { length: u32, distance_m: f64 },
    Downloading,
    Finished(Result<Bytes, DownloadError>),
}

/// Every collection has at most one entry for each of the catalog's assets and colliders.
#[derive(Debug, Default)]
pub(crate) struct Assets {
    wanted: BTreeMap<Hash, Wanted>,
    /// Lookups that the host has yet to begin.
    lookups: VecDeque<Hash>,
    /// Downloads that the host has yet to store.
    stores: VecDeque<(Hash, Bytes)>,
    /// Colliders that the replica is waiting to have looked up.
    colliders: Vec<Hash>,
}

impl Assets {
    pub(crate) fn request(&mut self, replica: &mut Replica, asset: &Asset, distance_m: f64) {
        let in_lookup = Wanted::InLookup { length: asset.bytes, distance_m };
        match self.wanted.get_mut(&asset.hash) {
            None => {
                self.wanted.insert(asset.hash, in_lookup);
                self.lookups.push_back(asset.hash);
            }
            Some(wanted @ Wanted::InLookup { .. }) => *wanted = in_lookup,
            Some(Wanted::Downloading) => replica.fetch(asset.hash, asset.bytes, distance_m),
            Some(Wanted::Finished(_)) => {}
        }
    }

    /// Call this whenever the replica may have finished a download, so that none is begun again.
    pub(crate) fn collect(&mut self, replica: &mut Replica) {
        while let Some(request) = replica.poll_cache_request() {
            match request {
                CacheRequest::Load(hash) => {
                    self.colliders.push(hash);
                    self.lookups.push_front(hash);
                }
                CacheRequest::Store(hash, outcome) => {
                    self.stores.extend(outcome.iter().map(|bytes| (hash, bytes.clone())));
                    if let Some(wanted) = self.wanted.get_mut(&hash) {
                        *wanted = Wanted::Finished(outcome);
                    }
                }
            }
        }
    }

    pub(crate) fn poll_finished(&mut self) -> Option<Outcome> {
        let (&hash, _) = self.wanted.iter().find(|(_, it)| matches!(it, Wanted::Finished(_)))?;
        let Wanted::Finished(outcome) = self.wanted.remove(&hash)? else { return None };
        Some((hash, outcome))
    }

    pub(crate) fn poll_lookup(&mut self) -> Option<Hash> {
        self.lookups.pop_front()
    }

    pub(crate) fn poll_store(&mut self) -> Option<(Hash, Bytes)> {
        self.stores.pop_front()
    }

    /// Bytes that do not match their hash count as a miss, and the download then replaces them.
    pub(crate) fn looked_up(&mut self, replica: &mut Replica, hash: Hash, found: Option<Vec<u8>>) {
        let found = found.filter(|bytes| Hash::of(bytes) == hash);
        if let Some(index) = self.colliders.iter().position(|it| *it == hash) {
            self.colliders.swap_remove(index);
            replica.cache_loaded(hash, found.as_deref());
        }
        if let Some(wanted) = self.wanted.get_mut(&hash)
            && let Wanted::InLookup { length, distance_m } = *wanted
        {
            *wanted = found.map_or(Wanted::Downloading, |bytes| Wanted::Finished(Ok(bytes.into())));
            if matches!(wanted, Wanted::Downloading) {
                replica.fetch(hash, length, distance_m);
            }
        }
        self.collect(replica);
    }
}
