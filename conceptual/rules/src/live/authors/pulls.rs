//! The world's side of `dee pull`. It hands out the live content, and takes that as the folder's base only once it
//! hears that the files are written: otherwise the folder's old files would seem to undo what they lack.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use dee_admin_protocol::versions::{BaseFile, Pull};
use dee_compiler::Folder;
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;
use dee_store::Changes;

use super::snapshots::{Manifest, Snapshot, Snapshots, texts_by_hash};
use crate::live::files::{Files, with_packages_inside};

/// How many pulls may be under way. Past it, the oldest must begin again.
const MAX_PULLS: usize = 8;

/// A pull whose files are being written.
struct OpenPull {
    version: ContentVersion,
    snapshot: Snapshot,
    texts: BTreeMap<Hash, Bytes>,
    /// The number of the folder's latest snapshot when it began.
    after: Option<u64>,
}

#[derive(Default)]
pub(super) struct Pulls(Vec<OpenPull>);

impl Pulls {
    /// `tuned` is the `live` files with the tunes written in.
    pub(super) fn begin(
        &mut self,
        snapshots: &Snapshots,
        source: String,
        version: ContentVersion,
        (live, hashes): (&Files, &Manifest),
        tuned: &Folder,
    ) -> Pull {
        let latest = snapshots.latest_of(&source);
        let on_disk = latest.map(|(_, snapshot)| snapshot.pulled.as_ref().unwrap_or(&snapshot.files));
        let has = |package: &str| {
            on_disk.iter().flat_map(|it| it.keys()).any(|it| it.starts_with(&format!("{package}/")))
        };
        let files = with_packages_inside(tuned, has);
        let hash = |(path, bytes): (&String, &Bytes)| match live.get(path) {
            Some(same) if same.as_ptr_range() == bytes.as_ptr_range() => (path.clone(), hashes[path]),
            _ => (path.clone(), Hash::of(bytes)),
        };
        let written: Manifest = files.iter().map(hash).collect();
        let base_file = |(path, hash): (&String, &Hash)| BaseFile {
            path: path.clone(),
            hash: *hash,
            text: snapshots.text(hash).cloned(),
        };
        let base = on_disk.map(|manifest| manifest.iter().map(base_file).collect());
        let seen = snapshots.iter().flat_map(|(_, snapshot)| snapshot.files.values()).chain(hashes.values());
        let seen = Vec::from_iter(BTreeSet::from_iter(seen.copied()));
        let after = latest.map(|(number, _)| number);

        let texts = texts_by_hash(live, hashes).into_iter().chain(texts_by_hash(&files, &written)).collect();
        self.0.retain(|pull| pull.snapshot.source != source);
        self.0.drain(..(self.0.len() + 1).saturating_sub(MAX_PULLS));
        let snapshot =
            Snapshot { source, author: String::new(), files: hashes.clone(), pulled: Some(written) };
        self.0.push(OpenPull { version, snapshot, texts, after });
        Pull { version, files: files.into_iter().collect(), base, seen }
    }

    /// Gives nothing if no such pull is under way.
    pub(super) fn end(
        &mut self,
        snapshots: &mut Snapshots,
        home: Option<&str>,
        source: &str,
        version: ContentVersion,
        changes: &mut Changes,
    ) -> Option<()> {
        let at = self.0.iter().position(|pull| pull.snapshot.source == source && pull.version == version)?;
        let OpenPull { snapshot, texts, after, .. } = self.0.remove(at);
        // A folder that is watched may have been taken already.
        if snapshots.latest_of(source).map(|(number, _)| number) == after {
            snapshots.add(snapshot, &texts, home, changes);
        }

        Some(())
    }
}
