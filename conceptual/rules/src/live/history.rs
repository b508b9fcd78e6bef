//! The live content version, and the making of the next. Earlier versions are only in the store; see `archive`.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use dee_compiler::Content;
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_store::archive::{Difference, LiveRow, TuneRow, VersionRow, blob_key};
use dee_store::{Changes, StoredWorld};

use super::error::ChangeError;
use super::files::{Delta, Files, is_asset};
use super::tunes::{Defaults, Tune, Tunes};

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

pub(crate) struct History {
    row: LiveRow,
    live: Files,
}

impl History {
    pub(crate) fn restore(stored: &StoredWorld) -> Self {
        let (row, live) = stored.live_content();
        Self { row, live }
    }

    pub(crate) fn live(&self) -> &Files {
        &self.live
    }

    /// Each tuned `Class.field`, with its value and the default that the files give it.
    pub(crate) fn tuned(&self) -> BTreeMap<String, (Value, Value)> {
        self.tunes().into_iter().map(|(name, tune)| (name, (tune.value, tune.base))).collect()
    }

    /// The defaults of the live `content`, with the tunes.
    pub(crate) fn defaults<'a>(&self, content: &'a Content) -> Defaults<'a> {
        Defaults::new(content, &self.tunes())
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
    ) -> Result<Files, ChangeError> {
        let blobs = self.blobs();
        let known = known.into_iter().map(|(path, hash)| match blobs.get(&hash) {
            Some(bytes) => Ok((path, bytes.clone())),
            None => Err(ChangeError::NotSent(path)),
        });
        known.chain(sent.into_iter().map(Ok)).collect()
    }

    /// Stores the next version, and makes it the live one.
    pub(super) fn record(&mut self, version: Version, changes: &mut Changes) {
        let Version { time, author, summary, files: delta, tunes } = version;
        let (mut stored, mut files) = (BTreeSet::from_iter(self.row.files.values().copied()), Vec::new());
        for (path, bytes) in delta {
            let hash = bytes.as_deref().map(Hash::of);
            // A blob that an earlier version had is written again, so a prune cannot have removed it.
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
