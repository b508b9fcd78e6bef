//! The live content version, and the making of the next. Earlier versions are only in the store; see `archive`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;
use dee_model::time::Time;

use super::authors::Authors;
use super::preparation::Preparation;
use super::tunes::{Tune, Tunes};
use dee_store::archive::{Difference, LiveRow, TuneRow, VersionRow, blob_key};
use dee_store::{Changes, Stored};

/// A game folder's files, by path.
pub(crate) type Files = BTreeMap<String, Bytes>;
/// Files that have changed, with nothing for one that has gone.
pub(crate) type Delta = Vec<(String, Option<Bytes>)>;

pub(super) fn is_asset(path: &str) -> bool {
    path.starts_with("assets/") || path.contains("/assets/")
}

pub(super) fn delta(from: &Files, to: &Files) -> Delta {
    let paths: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let changed = paths.into_iter().filter(|path| !from.get(*path).zip(to.get(*path)).is_some_and(same));
    changed.map(|path| (path.clone(), to.get(path).cloned())).collect()
}

/// Files that have not changed share their bytes, so most need not be compared.
fn same((a, b): (&Bytes, &Bytes)) -> bool {
    a.as_ptr_range() == b.as_ptr_range() || a == b
}

pub(super) fn tunes_from(rows: BTreeMap<String, TuneRow>) -> Tunes {
    rows.into_iter().map(|(name, (value, base))| (name, Tune { value, base })).collect()
}

/// A version that is about to be recorded.
pub(super) struct Version {
    pub(super) time: Time,
    pub(super) author: String,
    pub(super) summary: String,
    pub(super) files: Delta,
    /// Every tune that is in force.
    pub(super) tunes: Tunes,
}

#[derive(Default)]
pub(crate) struct History {
    row: LiveRow,
    pub(super) live: Files,
    pub(crate) authors: Authors,
    /// That of the command that is being tried.
    pub(crate) preparation: RefCell<Preparation>,
}

impl History {
    pub(crate) fn restore(stored: &Stored) -> Self {
        let (row, live) = stored.live_content();
        Self { row, live, ..Self::default() }
    }

    pub(crate) fn version(&self) -> ContentVersion {
        ContentVersion(self.row.version)
    }

    pub(crate) fn row(&self) -> &LiveRow {
        &self.row
    }

    pub(super) fn tunes(&self) -> Tunes {
        tunes_from(self.row.tunes.clone())
    }

    /// The live files' bytes, by hash.
    pub(super) fn blobs(&self) -> BTreeMap<Hash, Bytes> {
        self.row.files.iter().map(|(path, hash)| (*hash, self.live[path].clone())).collect()
    }

    /// The assets that a reload need not send, in order.
    pub(crate) fn asset_hashes(&self) -> Vec<Hash> {
        let assets = self.row.files.iter().filter(|(path, _)| is_asset(path));
        Vec::from_iter(BTreeSet::from_iter(assets.map(|(_, hash)| *hash)))
    }

    /// A whole folder, from the files that were sent and those that were only named.
    pub(crate) fn complete(
        &self,
        sent: Vec<(String, Bytes)>,
        known: Vec<(String, Hash)>,
    ) -> Result<Files, String> {
        let blobs = self.blobs();
        let known = known.into_iter().map(|(path, hash)| match blobs.get(&hash) {
            Some(bytes) => Ok((path, bytes.clone())),
            None => Err(format!("{path} was not sent, and the live content does not have it; reload again")),
        });
        known.chain(sent.into_iter().map(Ok)).collect()
    }

    /// Stores the next version, and makes it the live one.
    pub(super) fn record(&mut self, version: Version, changes: &mut Changes) {
        let Version { time, author, summary, files: delta, tunes } = version;
        let (mut stored, mut files) = (BTreeSet::from_iter(self.row.files.values().copied()), Vec::new());
        for (path, bytes) in delta {
            let hash = bytes.as_deref().map(Hash::of);
            // One that an earlier version had is written over itself, which also makes it safe from a prune.
            if let Some((hash, bytes)) = hash.zip(bytes.as_ref()).filter(|(hash, _)| stored.insert(*hash)) {
                changes.put(blob_key(hash), Some((hash, bytes)));
            }
            match bytes {
                Some(bytes) => self.live.insert(path.clone(), bytes),
                None => self.live.remove(&path),
            };
            files.push(Difference::make(&mut self.row.files, path, hash));
        }
        let tunes = tunes.into_iter().map(|(name, tune)| (name, (tune.value, tune.base))).collect();
        let tunes = Difference::replace(&mut self.row.tunes, &tunes);
        self.row.version += 1;
        changes
            .put(VersionRow::key(self.row.version), Some(VersionRow { time, author, summary, files, tunes }));
        changes.put(LiveRow::KEY, Some(&self.row));
    }

    /// Deletes the versions up to this one, and the files that no later one has.
    pub(crate) fn prune(&mut self, through: u64, unused: &BTreeSet<Hash>, changes: &mut Changes) {
        let keys =
            (self.row.pruned + 1..=through).map(VersionRow::key).chain(unused.iter().copied().map(blob_key));
        keys.for_each(|key| changes.put(key, None::<()>));
        self.row.pruned = self.row.pruned.max(through);
        changes.put(LiveRow::KEY, Some(&self.row));
    }

    /// What a change does to the live files, a sentence each.
    pub(super) fn describe(&self, delta: &Delta) -> Vec<String> {
        let describe = |(path, bytes): &(String, Option<_>)| match (self.live.contains_key(path), bytes) {
            (true, Some(_)) => format!("{path} is changed"),
            (false, _) => format!("{path} is added"),
            (true, None) => format!("{path} is removed"),
        };
        delta.iter().map(describe).collect()
    }
}
