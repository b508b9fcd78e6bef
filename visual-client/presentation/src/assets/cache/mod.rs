//! Keeps the assets of one kind that are in use: asks for their files, hands those out to be decoded, follows their
//! changes and evicts those that are no longer requested.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use dee_model::asset::{Asset, Hash};
use dee_model::catalog::Catalog;
use rustc_hash::FxHashMap;

use super::error::AssetError;
use crate::sort;

/// How long an asset is kept after it was last wanted.
const EVICT_AFTER: Duration = Duration::from_secs(30);
/// How often the files of loading assets are asked for.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The most that the files of the assets that are being loaded may come to, since all are in memory until they have
/// been decoded. Further assets wait their turn.
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;

pub enum LoadState<T> {
    Loading,
    Ready(Arc<T>),
    Failed,
}

impl<T> Clone for LoadState<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Loading => Self::Loading,
            Self::Ready(asset) => Self::Ready(asset.clone()),
            Self::Failed => Self::Failed,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WantedFile {
    pub hash: Hash,
    pub bytes: u32,
    /// How far away the nearest thing that needs it is.
    pub distance_m: f64,
}

/// An asset as it was in one catalog.
#[derive(Clone)]
pub(super) struct Version {
    pub(super) name: String,
    hashes: Vec<Hash>,
}

pub(super) struct AssetFiles {
    pub(super) version: Version,
    pub(super) own: Bytes,
    pub(super) needed: BTreeMap<String, Bytes>,
}

impl AssetFiles {
    pub(super) fn total_bytes(&self) -> usize {
        self.own.len() + self.needed.values().map(Bytes::len).sum::<usize>()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LoadStep {
    Fetching,
    Decoding,
    Done,
    /// It will be tried again when there is more memory.
    OutOfMemory,
}

struct Entry<T> {
    /// While a changed asset is on its way, this is still the old one.
    state: LoadState<T>,
    step: LoadStep,
    /// Of the files that `step` is about.
    hashes: Vec<Hash>,
    requested_at: Duration,
    distance_m: f32,
}

pub(super) struct AssetCache<T> {
    entries: FxHashMap<String, Entry<T>>,
    catalog: Arc<Catalog>,
    now: Duration,
    next_poll: Duration,
    /// The files that have been asked for, each with the host's answer once that has come.
    files: FxHashMap<Hash, Option<Result<Bytes, String>>>,
    /// The assets that those are for, nearest first.
    fetching: Vec<String>,
    /// The bytes of each asset that is out to be decoded.
    decoding: Vec<(Version, u64)>,
    changed: Vec<String>,
    failures: Vec<(String, AssetError)>,
}

impl<T> Default for AssetCache<T> {
    fn default() -> Self {
        let (entries, catalog, now, next_poll, files, fetching, decoding, changed, failures) =
            Default::default();
        Self { entries, catalog, now, next_poll, files, fetching, decoding, changed, failures }
    }
}

impl<T> AssetCache<T> {
    pub(super) fn request(&mut self, name: &str, distance_m: f32) -> LoadState<T> {
        let requested_at = self.now;
        let Some(entry) = self.entries.get_mut(name) else {
            let (state, step) = (LoadState::Loading, LoadStep::Fetching);
            self.entries
                .insert(name.into(), Entry { state, step, hashes: Vec::new(), requested_at, distance_m });
            self.next_poll = self.now;
            return LoadState::Loading;
        };
        entry.distance_m =
            if entry.requested_at == requested_at { entry.distance_m.min(distance_m) } else { distance_m };
        entry.requested_at = requested_at;
        entry.state.clone()
    }

    /// Whether anything that is wanted is still on its way, or has come and not yet been reported.
    pub(super) fn is_busy(&self) -> bool {
        !self.changed.is_empty()
            || self
                .entries
                .values()
                .any(|entry| matches!(entry.step, LoadStep::Fetching | LoadStep::Decoding))
    }

    pub(super) fn clear(&mut self) {
        *self = Self { now: self.now, decoding: mem::take(&mut self.decoding), ..Self::default() };
    }

    /// Evicts what was unused as of the last update, and reloads what has changed or may now fit.
    pub(super) fn update(&mut self, now: Duration, catalog: &Arc<Catalog>) {
        let last = mem::replace(&mut self.now, now);
        let unwanted = self.entries.extract_if(|_, entry| last > entry.requested_at + EVICT_AFTER);
        let freed = unwanted.filter(|(_, entry)| matches!(entry.state, LoadState::Ready(_))).count() > 0;
        let is_new = !Arc::ptr_eq(&mem::replace(&mut self.catalog, catalog.clone()), catalog);
        for (name, entry) in &mut self.entries {
            let changed = is_new && hashes(&files(catalog, name).unwrap_or_default()) != entry.hashes;
            if changed || (freed && entry.step == LoadStep::OutOfMemory) {
                entry.step = LoadStep::Fetching;
            }
        }
    }

    /// The names of the assets whose state has changed.
    pub(super) fn take_changed(&mut self) -> Vec<String> {
        mem::take(&mut self.changed)
    }

    pub(super) fn take_failures(&mut self) -> Vec<(String, AssetError)> {
        mem::take(&mut self.failures)
    }

    /// Chooses the assets to fetch, drops any files that those do not need, and lists the ones that they lack.
    pub(super) fn take_wanted(&mut self) -> Vec<WantedFile> {
        if self.now < self.next_poll {
            return Vec::new();
        }
        self.next_poll = self.now + POLL_INTERVAL;
        let waiting = self.entries.iter().filter(|(_, entry)| entry.step == LoadStep::Fetching);
        let mut waiting = Vec::from_iter(waiting.map(|(name, entry)| (entry.distance_m, name.clone())));
        sort::by_rank(&mut waiting, |it| it.0);
        let (catalog, mut held, mut wanted) = (self.catalog.clone(), mem::take(&mut self.files), Vec::new());
        let mut total_bytes: u64 = self.decoding.iter().map(|(_, bytes)| bytes).sum();
        self.fetching.clear();
        for (distance_m, name) in waiting {
            let files = match files(&catalog, &name) {
                Ok(files) => files,
                Err(error) => {
                    self.set_outcome(&Version { name, hashes: Vec::new() }, Err(error));
                    continue;
                }
            };
            total_bytes += total_length(&files);
            if total_bytes > MAX_FILE_BYTES {
                break;
            }
            for (_, &Asset { hash, bytes, .. }) in files {
                self.files.entry(hash).or_insert_with(|| {
                    let answer = held.remove(&hash).flatten();
                    wanted.extend(answer.is_none().then_some(WantedFile {
                        hash,
                        bytes,
                        distance_m: distance_m.into(),
                    }));
                    answer
                });
            }
            self.fetching.push(name);
        }
        wanted
    }

    pub(super) fn file_arrived(&mut self, hash: Hash, outcome: &Result<Bytes, String>) {
        if let Some(answer) = self.files.get_mut(&hash) {
            *answer = Some(outcome.clone());
        }
    }

    /// The files of the nearest asset that has them all. Each asset that is handed out must be finished.
    pub(super) fn poll_decodable(&mut self) -> Option<AssetFiles> {
        loop {
            let gathered = |(place, name): (usize, &String)| Some((place, self.gather(name)?));
            let (place, (version, outcome)) = self.fetching.iter().enumerate().find_map(gathered)?;
            self.fetching.remove(place);
            let Some(entry) = self.entries.get_mut(&version.name) else { continue };
            match outcome {
                Ok(files) => {
                    (entry.step, entry.hashes) = (LoadStep::Decoding, version.hashes.clone());
                    self.decoding.push((version, files.total_bytes() as u64));
                    return Some(files);
                }
                Err(error) => self.set_outcome(&version, Err(error)),
            }
        }
    }

    /// Installs a decoded asset, unless it has changed or been evicted meanwhile.
    pub(super) fn finish(&mut self, version: &Version, install: impl FnOnce() -> Result<T, AssetError>) {
        self.decoding.retain(|(other, _)| (&other.name, &other.hashes) != (&version.name, &version.hashes));
        let entry = self.entries.get(&version.name);
        if entry.is_some_and(|entry| entry.step == LoadStep::Decoding && entry.hashes == version.hashes) {
            self.set_outcome(version, install());
        }
    }

    /// An asset's files, or the failure of one. It is `None` while any is still on its way.
    fn gather(&self, name: &str) -> Option<(Version, Result<AssetFiles, AssetError>)> {
        let answer = |asset: &Asset| self.files.get(&asset.hash)?.as_ref();
        answer(self.catalog.assets.get(name)?)?;
        let files = files(&self.catalog, name).ok()?;
        let version = Version { name: name.into(), hashes: hashes(&files) };
        let mut needed = BTreeMap::new();
        for (name, asset) in files {
            match answer(asset)? {
                Ok(bytes) => drop(needed.insert(name.clone(), bytes.clone())),
                Err(cause) => {
                    return Some((
                        version,
                        Err(AssetError::Fetch { name: name.clone(), cause: cause.clone() }),
                    ));
                }
            }
        }
        Some((version.clone(), Ok(AssetFiles { version, own: needed.remove(name)?, needed })))
    }

    fn set_outcome(&mut self, Version { name, hashes }: &Version, outcome: Result<T, AssetError>) {
        let Some(entry) = self.entries.get_mut(name) else { return };
        entry.hashes.clone_from(hashes);
        (entry.step, entry.state) = match outcome {
            Ok(asset) => (LoadStep::Done, LoadState::Ready(asset.into())),
            Err(error) => {
                let may_fit_later = matches!(error, AssetError::OverBudget { .. });
                self.failures.push((name.clone(), error));
                (if may_fit_later { LoadStep::OutOfMemory } else { LoadStep::Done }, LoadState::Failed)
            }
        };
        self.changed.push(name.clone());
    }
}

/// An asset and those that it needs. One that is not in the catalog is left for the decoder to miss.
fn files<'a>(catalog: &'a Catalog, name: &str) -> Result<Vec<(&'a String, &'a Asset)>, AssetError> {
    let own = catalog.assets.get_key_value(name).ok_or(AssetError::Unknown)?;
    let needed = own.1.needs.iter().filter_map(|name| catalog.assets.get_key_value(name));
    let files = Vec::from_iter([own].into_iter().chain(needed));
    if total_length(&files) > MAX_FILE_BYTES { Err(AssetError::FilesTooLarge) } else { Ok(files) }
}

fn total_length(files: &[(&String, &Asset)]) -> u64 {
    files.iter().map(|(_, asset)| u64::from(asset.bytes)).sum()
}

fn hashes(files: &[(&String, &Asset)]) -> Vec<Hash> {
    files.iter().map(|(_, asset)| asset.hash).collect()
}
