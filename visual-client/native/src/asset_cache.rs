//! Keeps the assets of one kind that are in use: asks for their files, decodes them on another thread, follows
//! their changes and evicts those that are no longer requested.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use dee_connection::AssetState;
use dee_model::asset::{Asset, Hash};
use dee_model::catalog::Catalog;

use crate::memory::{MemoryBudget, OverBudget, Reservation};

/// How long an asset is kept after it was last wanted.
const EVICT_AFTER: Duration = Duration::from_secs(30);
/// How often the files of loading assets are polled.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The most that the files of one asset may come to, since all are in memory while it is decoded.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Takes an asset's name and bytes, and the way to the bytes of the others that it needs.
pub(crate) type Decode<Raw> = fn(&str, Vec<u8>, &dyn Fn(&str) -> Option<Vec<u8>>, Reservation) -> Result<Raw>;

/// Asks for a file that is needed so many metres away.
pub(crate) type Fetch<'a> = &'a dyn Fn(&Asset, f64) -> AssetState;

pub(crate) enum LoadState<T> {
    Loading,
    Ready(Arc<T>),
    Failed,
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

struct DecodeJob {
    name: String,
    hashes: Vec<Hash>,
    files: BTreeMap<String, PathBuf>,
}

pub(crate) struct AssetCache<Raw, T> {
    entries: HashMap<String, Entry<T>>,
    catalog: Arc<Catalog>,
    now: Duration,
    polled_at: Duration,
    jobs: Sender<DecodeJob>,
    done: Mutex<Receiver<(DecodeJob, Result<Raw>)>>,
}

impl<Raw: Send + 'static, T> AssetCache<Raw, T> {
    pub(crate) fn new(max_bytes: usize, decode: Decode<Raw>) -> Self {
        let ((jobs, waiting), (finished, done)) = (mpsc::channel::<DecodeJob>(), mpsc::channel());
        let budget = MemoryBudget::new(max_bytes);
        std::thread::spawn(move || {
            for job in waiting {
                let read = |name: &str| std::fs::read(job.files.get(name)?).ok();
                let run = || {
                    decode(
                        &job.name,
                        read(&job.name).context("it has gone from the cache")?,
                        &read,
                        budget.reserve(),
                    )
                };
                // The decoders of images and sounds are not proof against every bad file.
                let outcome = std::panic::catch_unwind(run).unwrap_or_else(|_| Err(anyhow!("it is damaged")));
                _ = finished.send((job, outcome));
            }
        });
        Self {
            entries: default(),
            catalog: default(),
            now: default(),
            polled_at: default(),
            jobs,
            done: done.into(),
        }
    }

    /// Call it every few seconds, at least, for as long as the asset is needed.
    pub(crate) fn request(&mut self, name: &str, distance_m: f32) -> &LoadState<T> {
        let (requested_at, hashes) = (self.now, Vec::new());
        let new = || Entry {
            state: LoadState::Loading,
            step: LoadStep::Fetching,
            hashes,
            requested_at,
            distance_m,
        };
        let entry = self.entries.entry_ref(name).or_insert_with(new);
        entry.distance_m =
            if entry.requested_at == requested_at { entry.distance_m.min(distance_m) } else { distance_m };
        entry.requested_at = requested_at;
        &entry.state
    }

    /// Whether anything that is wanted is still on its way.
    pub(crate) fn is_busy(&self) -> bool {
        self.entries.values().any(|entry| matches!(entry.step, LoadStep::Fetching | LoadStep::Decoding))
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
    }

    /// Advances loading and eviction, and returns the names of the assets whose state has changed.
    pub(crate) fn update(
        &mut self,
        now: Duration,
        catalog: &Arc<Catalog>,
        fetch: Fetch,
        mut install: impl FnMut(Raw) -> T,
    ) -> Vec<String> {
        let last = std::mem::replace(&mut self.now, now);
        self.evict_and_retry(catalog, last);
        let mut outcomes = Vec::new();
        if now >= self.polled_at + POLL_INTERVAL {
            self.polled_at = now;
            outcomes.extend(self.fetch_files(fetch));
        }
        for (job, outcome) in self.done.get_mut().unwrap_or_else(PoisonError::into_inner).try_iter() {
            if self
                .entries
                .get(&job.name)
                .is_some_and(|it| it.step == LoadStep::Decoding && it.hashes == job.hashes)
            {
                outcomes.push((job.name, outcome));
            }
        }
        let finish = |(name, outcome): (String, Result<Raw>)| {
            let entry = self.entries.get_mut(&name)?;
            (entry.step, entry.state) = match outcome {
                Ok(raw) => (LoadStep::Done, LoadState::Ready(install(raw).into())),
                Err(error) => {
                    warn!("{name:?} cannot be used: {error:#}");
                    (
                        if error.is::<OverBudget>() { LoadStep::OutOfMemory } else { LoadStep::Done },
                        LoadState::Failed,
                    )
                }
            };
            Some(name)
        };
        outcomes.into_iter().filter_map(finish).collect()
    }

    /// Evicts what was unused as of the `last` update, and reloads what has changed or may now fit.
    fn evict_and_retry(&mut self, catalog: &Arc<Catalog>, last: Duration) {
        let unwanted = self.entries.extract_if(|_, entry| last > entry.requested_at + EVICT_AFTER);
        let freed = unwanted.filter(|(_, entry)| matches!(entry.state, LoadState::Ready(_))).count() > 0;
        let is_new = !Arc::ptr_eq(&std::mem::replace(&mut self.catalog, catalog.clone()), catalog);
        for (name, entry) in &mut self.entries {
            let changed = is_new && hashes(&files(catalog, name).unwrap_or_default()) != entry.hashes;
            if changed || (freed && entry.step == LoadStep::OutOfMemory) {
                entry.step = LoadStep::Fetching;
            }
        }
    }

    /// Starts to decode the assets whose files have all arrived. Returns those whose files cannot be fetched.
    fn fetch_files(&mut self, fetch: Fetch) -> Vec<(String, Result<Raw>)> {
        let mut fetching =
            Vec::from_iter(self.entries.iter_mut().filter(|(_, it)| it.step == LoadStep::Fetching));
        fetching.sort_by(|a, b| a.1.distance_m.total_cmp(&b.1.distance_m));
        let mut failures = Vec::new();
        for (name, entry) in fetching {
            let files = files(&self.catalog, name);
            entry.hashes = hashes(files.as_deref().unwrap_or_default());
            match files.and_then(|files| paths(&files, entry.distance_m, fetch)) {
                Ok(None) => {}
                Ok(Some(files)) => {
                    entry.step = LoadStep::Decoding;
                    _ = self.jobs.send(DecodeJob { name: name.clone(), hashes: entry.hashes.clone(), files });
                }
                Err(error) => failures.push((name.clone(), Err(error))),
            }
        }
        failures
    }
}

/// An asset and those that it needs. One that is not in the catalog is left for the decoder to miss.
fn files<'a>(catalog: &'a Catalog, name: &str) -> Result<Vec<(&'a String, &'a Asset)>> {
    let own = catalog.assets.get_key_value(name).context("the game has no such asset")?;
    let needed = own.1.needs.iter().filter_map(|name| catalog.assets.get_key_value(name));
    let files = Vec::from_iter([own].into_iter().chain(needed));
    let bytes: u64 = files.iter().map(|(_, asset)| u64::from(asset.bytes)).sum();
    ensure!(
        bytes <= MAX_FILE_BYTES,
        "its files come to over {} MiB; make them smaller",
        MAX_FILE_BYTES >> 20
    );
    Ok(files)
}

fn hashes(files: &[(&String, &Asset)]) -> Vec<Hash> {
    files.iter().map(|(_, asset)| asset.hash).collect()
}

/// Where the files are, once all of them have come.
fn paths(
    files: &[(&String, &Asset)],
    distance_m: f32,
    fetch: Fetch,
) -> Result<Option<BTreeMap<String, PathBuf>>> {
    let (mut paths, mut whole) = (BTreeMap::new(), true);
    for &(name, asset) in files {
        match fetch(asset, distance_m.into()) {
            AssetState::Fetching => whole = false,
            AssetState::Ready(path) => drop(paths.insert(name.clone(), path)),
            AssetState::Failed(cause) => bail!("{name:?} could not be fetched: {cause}"),
        }
    }
    Ok(whole.then_some(paths))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cache of texts, each of which is its own file followed by the file called `tail`, with a budget of 8 bytes.
    struct Rig {
        cache: AssetCache<(String, Reservation), (String, Reservation)>,
        catalog: Arc<Catalog>,
        folder: tempfile::TempDir,
    }

    impl Rig {
        fn new() -> Self {
            let cache = AssetCache::new(8, |_, mut bytes, lookup, mut reservation| {
                bytes.extend(lookup("tail").unwrap_or_default());
                reservation.grow(bytes.len())?;
                Ok((String::from_utf8(bytes)?, reservation))
            });
            Self { cache, catalog: default(), folder: tempfile::tempdir().unwrap() }
        }

        fn save(&mut self, name: &str, bytes: &[u8], needs: &[&str]) {
            let needs = needs.iter().map(|&name| name.into()).collect();
            let asset = Asset { hash: Hash::of(bytes), bytes: bytes.len() as u32, needs };
            std::fs::write(self.folder.path().join(asset.hash.to_string()), bytes).unwrap();
            Arc::make_mut(&mut self.catalog).assets.insert(name.into(), asset);
        }

        fn now(&mut self, name: &str) -> &str {
            match self.cache.request(name, 0.0) {
                LoadState::Ready(text) => &text.0,
                LoadState::Loading => "(coming)",
                LoadState::Failed => "(broken)",
            }
        }

        fn after(&mut self, wait: Duration, name: &str) -> &str {
            let folder = self.folder.path().to_owned();
            let fetch = |asset: &Asset, _| AssetState::Ready(folder.join(asset.hash.to_string()));
            let end = self.cache.now + wait;
            while self.cache.now <= end || self.cache.is_busy() {
                self.cache.request(name, 0.0);
                // No time passes while the other thread is at work.
                let is_decoding = self.cache.entries.values().any(|entry| entry.step == LoadStep::Decoding);
                let step = if is_decoding { Duration::ZERO } else { POLL_INTERVAL };
                self.cache.update(self.cache.now + step, &self.catalog, &fetch, |raw| raw);
                std::thread::yield_now();
            }
            self.now(name)
        }
    }

    #[test]
    fn an_asset_is_replaced_when_it_or_a_file_that_it_needs_changes() {
        let mut rig = Rig::new();
        rig.save("hat", b"a", &["tail"]);
        rig.save("tail", b"1", &[]);
        assert_eq!(rig.now("hat"), "(coming)");
        assert_eq!(rig.after(POLL_INTERVAL, "hat"), "a1");
        rig.save("tail", b"2", &[]);
        assert_eq!(rig.after(POLL_INTERVAL, "hat"), "a2");
        rig.save("hat", b"\xff", &[]);
        assert_eq!(rig.after(POLL_INTERVAL, "hat"), "(broken)");
        rig.save("hat", b"b", &[]);
        assert_eq!(rig.after(POLL_INTERVAL, "hat"), "b", "only the files that it lists can be read");
        assert_eq!(rig.after(POLL_INTERVAL, "../hat"), "(broken)");
    }

    #[test]
    fn an_asset_that_does_not_fit_is_loaded_once_another_has_been_evicted() {
        let mut rig = Rig::new();
        rig.save("first", b"aaaaaa", &[]);
        rig.save("second", b"bbbbbb", &[]);
        assert_eq!(rig.after(POLL_INTERVAL, "first"), "aaaaaa");
        assert_eq!(rig.after(POLL_INTERVAL, "second"), "(broken)");
        assert_eq!(rig.after(EVICT_AFTER + POLL_INTERVAL, "second"), "bbbbbb");
        assert_eq!(rig.now("first"), "(coming)");
    }
}
