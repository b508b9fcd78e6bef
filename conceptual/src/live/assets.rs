//! Files as the store keeps them. An asset is stored once, under its hash, however many versions have it.

use std::collections::BTreeMap;

use bytes::Bytes;
use dee_protocol::asset::Hash;
use serde::{Deserialize, Serialize};

use super::history::{Delta, Files};
use crate::store::{Changes, Kind, RowKey};

pub(super) fn is_asset(path: &str) -> bool {
    path.starts_with("assets/") || path.contains("/assets/")
}

/// A file that has changed. With neither bytes nor an asset, it has gone.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredFile {
    path: String,
    bytes: Option<Bytes>,
    #[serde(default)]
    asset: Option<Hash>,
}

/// Every asset of every content version.
#[derive(Default)]
pub(crate) struct Archive(BTreeMap<Hash, Bytes>);

impl Archive {
    pub(crate) fn restore(&mut self, (hash, bytes): (Hash, Bytes)) {
        self.0.insert(hash, bytes);
    }

    pub(crate) fn hashes(&self) -> Vec<Hash> {
        self.0.keys().copied().collect()
    }

    /// A whole folder, from the files that were sent and those that were only named.
    pub(crate) fn complete(
        &self,
        sent: Vec<(String, Bytes)>,
        known: Vec<(String, Hash)>,
    ) -> Result<Files, String> {
        let known = known.into_iter().map(|(path, hash)| match self.0.get(&hash) {
            Some(bytes) => Ok((path, bytes.clone())),
            None => Err(format!("{path} was not sent, and the store does not have it; reload again")),
        });
        known.chain(sent.into_iter().map(Ok)).collect()
    }

    /// Logs the assets that are new, and has the rest share the bytes that are here.
    pub(super) fn store(&mut self, delta: &mut Delta, changes: &mut Changes) -> Vec<StoredFile> {
        let stored = |(path, bytes): &mut (String, Option<Bytes>)| match bytes {
            Some(bytes) if is_asset(path) => {
                let hash = Hash::of(bytes);
                let kept = self.0.entry(hash).or_insert_with(|| {
                    changes.put(row_key(hash), Some((hash, &*bytes)));
                    bytes.clone()
                });
                *bytes = kept.clone();
                StoredFile { path: path.clone(), bytes: None, asset: Some(hash) }
            }
            _ => StoredFile { path: path.clone(), bytes: bytes.clone(), asset: None },
        };
        delta.iter_mut().map(stored).collect()
    }

    /// Nothing if an asset is missing.
    pub(super) fn recall(&self, files: Vec<StoredFile>) -> Option<Delta> {
        let recalled = |StoredFile { path, bytes, asset }| match asset {
            Some(hash) => Some((path, Some(self.0.get(&hash)?.clone()))),
            None => Some((path, bytes)),
        };
        files.into_iter().map(recalled).collect()
    }
}

/// The first 126 bits of the hash: a database's numbers are signed.
fn row_key(Hash(hash): Hash) -> RowKey {
    let (words, _) = hash.as_chunks();
    RowKey(Kind::Asset, u64::from_be_bytes(words[0]) >> 1, u64::from_be_bytes(words[1]) >> 1)
}
