//! What each game folder held when the world last took it. These are the bases of merges.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_store::Changes;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::rows::FolderRow;
use crate::live::files::Files;
use crate::live::merge::is_text;

/// The most snapshots that are kept. Those that a later one of the same folder has superseded go first.
const MAX_SNAPSHOTS: usize = 100;
/// About the most memory that they take, though the newest of the home folder and the newest of all always stay.
const MAX_BYTES: usize = 96 << 20;
const BYTES_PER_PATH: usize = 128;

/// The hash of each file, by path.
pub(crate) type Manifest = BTreeMap<String, Hash>;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub(super) source: String,
    pub(super) author: String,
    pub(super) files: Manifest,
    /// For a pull, what was written. It differs from `files` by the tunes, which are thus the folder's to push.
    pub(super) pulled: Option<Manifest>,
}

impl Snapshot {
    /// The hashes of its text files. Assets are never merged, so their bytes are not kept.
    fn texts(&self) -> impl Iterator<Item = Hash> {
        let files = self.files.iter().chain(self.pulled.iter().flatten());
        files.filter(|(path, _)| is_text(path)).map(|(_, hash)| *hash)
    }
}

#[derive(Default)]
pub(super) struct Snapshots {
    by_number: BTreeMap<u64, Snapshot>,
    /// Each text, with how many files of snapshots have it.
    texts: BTreeMap<Hash, (Bytes, usize)>,
}

impl Snapshots {
    pub(super) fn restore_text(&mut self, text: Bytes) {
        self.texts.insert(Hash::of(&text), (text, 0));
    }

    /// Gives nothing if one of its texts has not been restored.
    pub(super) fn restore(&mut self, number: u64, snapshot: Snapshot) -> Option<()> {
        for hash in snapshot.texts() {
            self.texts.get_mut(&hash)?.1 += 1;
        }
        self.by_number.insert(number, snapshot);
        Some(())
    }

    pub(super) fn text(&self, hash: &Hash) -> Option<&Bytes> {
        self.texts.get(hash).map(|(text, _)| text)
    }

    /// Oldest first.
    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = (u64, &Snapshot)> {
        self.by_number.iter().map(|(number, snapshot)| (*number, snapshot))
    }

    pub(super) fn latest_of(&self, source: &str) -> Option<(u64, &Snapshot)> {
        self.iter().rfind(|(_, snapshot)| snapshot.source == source)
    }

    /// The snapshot that a folder which the world has never seen was most likely copied from: the one from which
    /// the fewest lines differ. Of several that are as close, a later one counts only if the folder's author made
    /// it, since another author's change to the same line must show as a conflict.
    pub(super) fn closest(&self, files: &Files, hashes: &Manifest, author: &str) -> Option<(u64, &Snapshot)> {
        let mut distances = BTreeMap::new();
        let mut best: Option<(usize, (u64, &Snapshot))> = None;
        for (number, snapshot) in self.iter() {
            let mut distance = hashes.keys().filter(|path| !snapshot.files.contains_key(*path)).count();
            for (path, hash) in snapshot.files.iter().filter(|(path, hash)| hashes.get(*path) != Some(hash)) {
                distance += *distances.entry((path, hash)).or_insert_with(|| {
                    self.text(hash)
                        .zip(files.get(path))
                        .map_or(1, |(old, new)| differing_lines(old, new).max(1))
                });
            }
            let is_own = snapshot.author == author && snapshot.pulled.is_none();
            if best.is_none_or(|(least, _)| distance < least || distance == least && (is_own || least == 0)) {
                best = Some((distance, (number, snapshot)));
            }
        }
        best.map(|(_, found)| found)
    }

    /// Adds a snapshot, unless it is the folder's latest already. `texts` has the text of each of its hashes.
    pub(super) fn add(
        &mut self,
        snapshot: Snapshot,
        texts: &BTreeMap<Hash, Bytes>,
        home: Option<&str>,
        changes: &mut Changes,
    ) {
        let is_same = |old: &Snapshot| old.files == snapshot.files && old.pulled == snapshot.pulled;
        if self.latest_of(&snapshot.source).is_some_and(|(_, old)| is_same(old)) {
            return;
        }
        for hash in snapshot.texts() {
            let (_, users) = self.texts.entry(hash).or_insert_with(|| {
                changes.put(FolderRow::text(hash), Some(&texts[&hash]));
                (texts[&hash].clone(), 0)
            });
            *users += 1;
        }
        let number = self.by_number.last_key_value().map_or(0, |(number, _)| number + 1);
        changes.put(FolderRow::snapshot(number), Some(&snapshot));
        self.by_number.insert(number, snapshot);
        while let Some(next_to_evict) = self.next_to_evict(home) {
            self.remove(next_to_evict, changes);
        }
    }

    fn next_to_evict(&self, home: Option<&str>) -> Option<u64> {
        let paths: usize = self.by_number.values().map(|snapshot| snapshot.files.len()).sum();
        let bytes = paths * BYTES_PER_PATH + self.texts.values().map(|(text, _)| text.len()).sum::<usize>();
        if self.by_number.len() <= MAX_SNAPSHOTS && bytes <= MAX_BYTES {
            return None;
        }
        let mut seen = BTreeSet::new();
        let superseded = self.iter().rev().filter(|(_, snapshot)| !seen.insert(&snapshot.source));
        let oldest = superseded.map(|(number, _)| number).min();
        let mut others =
            self.iter().take(self.by_number.len() - 1).filter(|(_, it)| Some(&*it.source) != home);
        oldest.or_else(|| others.next().map(|(number, _)| number))
    }

    fn remove(&mut self, number: u64, changes: &mut Changes) {
        changes.put(FolderRow::snapshot(number), None::<()>);
        for hash in self.by_number.remove(&number).iter().flat_map(Snapshot::texts) {
            let (_, users) = self.texts.get_mut(&hash).expect("a snapshot's texts are kept");
            *users -= 1;
            if *users == 0 {
                self.texts.remove(&hash);
                changes.put(FolderRow::text(hash), None::<()>);
            }
        }
    }
}

/// How many lines are in only one of two texts, in whatever order.
fn differing_lines(old: &[u8], new: &[u8]) -> usize {
    let mut next_to_evict = FxHashMap::<_, isize>::default();
    for (text, weight) in [(old, 1), (new, -1)] {
        for line in text.split(|byte| *byte == b'\n') {
            *next_to_evict.entry(line.trim_ascii_end()).or_default() += weight;
        }
    }
    next_to_evict.into_values().map(isize::unsigned_abs).sum()
}

pub(super) fn differing<'a>(a: &'a Manifest, b: &'a Manifest) -> Vec<&'a str> {
    let paths = a.keys().chain(b.keys()).filter(|path| a.get(*path) != b.get(*path));
    Vec::from_iter(BTreeSet::from_iter(paths.map(String::as_str)))
}

pub(super) fn texts_by_hash(files: &Files, hashes: &Manifest) -> BTreeMap<Hash, Bytes> {
    let texts = files.iter().filter(|(path, _)| is_text(path));
    texts.map(|(path, bytes)| (hashes[path], bytes.clone())).collect()
}
