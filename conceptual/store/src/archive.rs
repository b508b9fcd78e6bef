//! The rows of content versions. A start reads only [`LiveRow`] and the files that it names; the rest stays on disk
//! until a command needs it.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::time::Time;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};

use crate::change::{RowKey, RowKind};
use crate::database::{BATCH_BYTES, BATCH_ROWS, Database, Result, columns};
use crate::error::StoreError;

/// Each file's hash, by path.
pub type Manifest = BTreeMap<String, Hash>;
/// A tuned value, and the default that it replaces.
pub type TuneRow = (Value, Value);

/// The live content version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LiveRow {
    pub version: u64,
    /// The versions up to this one have been pruned.
    pub pruned: u64,
    pub files: Manifest,
    pub tunes: BTreeMap<String, TuneRow>,
}

impl LiveRow {
    pub const KEY: RowKey = RowKey(RowKind::LiveContent, 0, 0);

    pub(super) fn is_valid(&self) -> bool {
        self.pruned < self.version && i64::try_from(self.version).is_ok()
    }
}

/// What a content version changed. Earlier versions are found by undoing these, from the live one back.
#[derive(Serialize, Deserialize)]
pub struct VersionRow {
    pub time: Time,
    pub author: String,
    pub summary: String,
    pub files: Vec<Difference<Hash>>,
    pub tunes: Vec<Difference<TuneRow>>,
}

impl VersionRow {
    pub fn key(version: u64) -> RowKey {
        RowKey(RowKind::Version, version, 0)
    }
}

/// One entry of a map, before and after.
#[derive(Serialize, Deserialize)]
pub struct Difference<T> {
    pub name: String,
    pub old: Option<T>,
    pub new: Option<T>,
}

impl<T: Clone + PartialEq> Difference<T> {
    /// Sets or removes an entry, and describes that.
    pub fn make(map: &mut BTreeMap<String, T>, name: String, new: Option<T>) -> Self {
        let old = match new.clone() {
            Some(value) => map.insert(name.clone(), value),
            None => map.remove(&name),
        };
        Self { name, old, new }
    }

    /// Replaces a whole map, and describes that.
    pub fn replace(map: &mut BTreeMap<String, T>, new: &BTreeMap<String, T>) -> Vec<Self> {
        let names = map.keys().chain(new.keys()).filter(|name| map.get(*name) != new.get(*name));
        let names = BTreeSet::from_iter(names.cloned());
        names.into_iter().map(|name| Self::make(map, name.clone(), new.get(&name).cloned())).collect()
    }

    pub fn undo(self, map: &mut BTreeMap<String, T>) {
        Self::make(map, self.name, self.old);
    }
}

/// Where a file's `(hash, bytes)` is stored: under the first 126 bits of the hash, as a database's numbers are signed.
pub fn blob_key(Hash(hash): Hash) -> RowKey {
    let (words, _) = hash.as_chunks();
    RowKey(RowKind::Blob, u64::from_be_bytes(words[0]) >> 1, u64::from_be_bytes(words[1]) >> 1)
}

/// The bytes of every one of these files.
pub(super) fn read_blobs(
    database: &mut dyn Database,
    hashes: impl Iterator<Item = Hash>,
) -> Result<BTreeMap<Hash, Bytes>> {
    let hashes: BTreeMap<_, _> = hashes.map(|hash| (blob_key(hash), hash)).collect();
    let rows = read_rows(database, hashes.keys().copied().collect())?;
    let unpack = |(key, row): (RowKey, Bytes)| match rmp_serde::from_slice::<(Hash, &[u8])>(&row) {
        Ok((hash, bytes)) if hash == hashes[&key] => Ok((hash, row.slice_ref(bytes))),
        _ => Err(damaged(key, "is malformed")),
    };
    rows.into_iter().map(unpack).collect()
}

/// Every one of these archived rows, in order of key.
pub(super) fn read_rows(database: &mut dyn Database, keys: BTreeSet<RowKey>) -> Result<Vec<(RowKey, Bytes)>> {
    let (keys, mut found) = (Vec::from_iter(keys), Vec::new());
    while let Some(&next) = keys.get(found.len()) {
        let wanted = &keys[found.len()..keys.len().min(found.len() + BATCH_ROWS)];
        let rows = database.rows(wanted.iter().copied().map(columns).collect(), BATCH_BYTES)?;
        if rows.is_empty() {
            return Err(damaged(next, "is missing"));
        }
        for (&key, row) in wanted.iter().zip(rows) {
            if row.key != columns(key) {
                return Err(damaged(key, "is missing"));
            }
            row.verify()?;
            found.push((key, row.data.into()));
        }
    }
    Ok(found)
}

pub(super) fn damaged(RowKey(kind, number, _): RowKey, problem: &str) -> StoreError {
    StoreError::Damaged(format!("{kind} {number} {problem}"))
}
