//! Keeps the authors of a world's content from overwriting each other.
//!
//! Any number of folders, and the console, change the live files. A folder brings only what it has changed since
//! the world last took it, and that is merged with what the others have changed meanwhile.

mod offer;
mod pulls;
mod rows;
mod snapshots;

use bytes::Bytes;
use dee_admin_protocol::versions::{Pull, ReloadMode};
use dee_compiler::{Diagnostic, Folder};
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;
use dee_model::wire;
use dee_store::{Changes, RowKey, RowKind};
use serde::Deserialize;

use self::offer::Merger;
pub use self::offer::Offer;
pub(crate) use self::offer::{Merged, Offered};
use self::pulls::Pulls;
pub(crate) use self::rows::Cause;
use self::rows::{FolderRow, Provenance};
use self::snapshots::{Manifest, Snapshot, Snapshots, differing, texts_by_hash};
use super::files::{Delta, Files};
use super::merge::is_text;

#[derive(Default)]
pub(crate) struct Authors {
    snapshots: Snapshots,
    provenance: Provenance,
    live: Manifest,
    /// The last folder that was offered, if it was refused.
    refused: Option<Manifest>,
    pulls: Pulls,
}

impl Authors {
    /// Takes the stored rows of [`RowKind::Folder`] in order, or gives the key of one that is damaged. A row of format 2
    /// is rewritten through `changes`.
    pub(crate) fn restore<'a>(
        live: &Files,
        rows: impl Iterator<Item = (RowKey, &'a [u8])>,
        changes: &mut Changes,
    ) -> Result<Self, RowKey> {
        let hashes = live.iter().map(|(path, bytes)| (path.clone(), Hash::of(bytes))).collect();
        let mut authors = Self { live: hashes, ..Self::default() };
        for (key, row) in rows {
            match key.1 {
                FolderRow::FORMAT_2 => wire::decode(row).ok().map(|it| authors.upgrade(live, it, changes)),
                FolderRow::TEXT => wire::decode(row).ok().map(|text| authors.snapshots.restore_text(text)),
                FolderRow::SNAPSHOT => {
                    wire::decode(row).ok().and_then(|it| authors.snapshots.restore(key.2, it))
                }
                FolderRow::PROVENANCE => {
                    wire::decode(row).ok().map(|provenance| authors.provenance = provenance)
                }
                _ => None,
            }
            .ok_or(key)?;
        }
        Ok(authors)
    }

    fn upgrade(&mut self, live: &Files, difference: Vec<Format2File>, changes: &mut Changes) {
        let (mut files, mut texts) = (self.live.clone(), texts_by_hash(live, &self.live));
        for Format2File { path, bytes, asset } in difference {
            self.provenance.causes.insert(path.clone(), Cause::Unknown);
            let hash = bytes.as_deref().map(Hash::of).or(asset);
            texts.extend(hash.zip(bytes));
            match hash.filter(|hash| !is_text(&path) || texts.contains_key(hash)) {
                Some(hash) => files.insert(path, hash),
                None => files.remove(&path),
            };
        }
        let snapshot = Snapshot { source: String::new(), author: String::new(), files, pulled: None };
        self.snapshots.add(snapshot, &texts, None, changes);
        changes.put(RowKey(RowKind::Folder, FolderRow::FORMAT_2, 0), None::<()>);
        self.store_provenance(changes);
    }

    /// Hashes an offer. Its files share the bytes of the live ones that they equal. The rest are copied, so that
    /// nothing holds on to the whole message that they came in.
    pub(super) fn read(&self, offer: Offer, mode: ReloadMode, live: &Files) -> Offered {
        let (mut files, mut hashes) = (Files::new(), Manifest::new());
        for (path, bytes) in offer.folder.files() {
            let (bytes, hash) = match live.get(path) {
                Some(known) if known.as_ptr_range() == bytes.as_ptr_range() || known == bytes => {
                    (known.clone(), self.live[path])
                }
                _ => (Bytes::copy_from_slice(bytes), Hash::of(bytes)),
            };
            files.insert(path.to_owned(), bytes);
            hashes.insert(path.to_owned(), hash);
        }
        Offered { files, hashes, source: offer.source, author: offer.author, mode, is_at_start: false }
    }

    /// Refuses a merge that does not load, though the folder alone does.
    pub(super) fn merge_errors(&self, merged: &Merged) -> Vec<Diagnostic> {
        let misfit = |path: &String| {
            let why =
                format!("the folder's changes do not load with what was {}", self.provenance.cause(path));
            Diagnostic::new(path, 0, why)
        };
        merged.kept.iter().map(misfit).collect()
    }

    pub(super) fn has_rollback(&self) -> bool {
        self.provenance.causes.values().any(|cause| *cause == Cause::Rollback)
    }

    /// Merges what a folder has changed into the live files, or gives a mistake for each file that conflicts.
    pub(super) fn merge(
        &self,
        offered: &Offered,
        mode: ReloadMode,
        live: &Files,
    ) -> Result<Merged, Vec<Diagnostic>> {
        Merger { snapshots: &self.snapshots, provenance: &self.provenance, live: &self.live }
            .merge(offered, mode, live)
    }

    /// `tuned` is the `live` files with the tunes written in.
    pub(super) fn begin_pull(
        &mut self,
        source: String,
        version: ContentVersion,
        live: &Files,
        tuned: &Folder,
    ) -> Pull {
        self.pulls.begin(&self.snapshots, source, version, (live, &self.live), tuned)
    }

    /// Gives nothing if no such pull is under way.
    pub(super) fn end_pull(
        &mut self,
        source: &str,
        version: ContentVersion,
        changes: &mut Changes,
    ) -> Option<()> {
        let home = self.provenance.home.as_deref();
        self.pulls.end(&mut self.snapshots, home, source, version, changes)?;
        if home.is_none_or(|home| home == source) {
            self.refused = None;
        }
        Some(())
    }

    fn store_provenance(&self, changes: &mut Changes) {
        changes.put(RowKey(RowKind::Folder, FolderRow::PROVENANCE, 0), Some(&self.provenance));
    }

    /// Notes a change to the live files. Those that have `kept` another author's changes stay in that one's name.
    pub(super) fn changed(&mut self, files: &Delta, cause: &Cause, kept: &[String], changes: &mut Changes) {
        let is_first = self.live.is_empty();
        for (path, bytes) in files {
            match bytes {
                Some(bytes) => self.live.insert(path.clone(), Hash::of(bytes)),
                None => self.live.remove(path),
            };
        }
        if !is_first && !files.is_empty() {
            let own = files.iter().filter(|(path, _)| kept.binary_search(path).is_err());
            self.provenance.causes.extend(own.map(|(path, _)| (path.clone(), cause.clone())));
            let is_known = |path| self.snapshots.iter().any(|(_, it)| it.files.contains_key::<String>(path));
            let forgotten =
                self.provenance.causes.keys().filter(|it| !self.live.contains_key(*it) && !is_known(it));
            for path in Vec::from_iter(forgotten.cloned()) {
                self.provenance.causes.remove(&path);
            }
            self.store_provenance(changes);
        }
    }

    /// Notes that the world has taken a folder, so that its next offer shows what it has changed since.
    pub(super) fn record_accepted(&mut self, offered: &Offered, changes: &mut Changes) {
        if offered.is_home() && self.provenance.home.as_ref() != Some(&offered.source) {
            self.provenance.home = Some(offered.source.clone());
            self.store_provenance(changes);
        }
        let (source, author) = (offered.source.clone(), offered.author.clone());
        let snapshot = Snapshot { source, author, files: offered.hashes.clone(), pulled: None };
        let texts = texts_by_hash(&offered.files, &offered.hashes);
        self.snapshots.add(snapshot, &texts, self.provenance.home.as_deref(), changes);
        self.refused = None;
    }

    pub(super) fn refused(&mut self, offered: &Offered) {
        self.refused = Some(offered.hashes.clone());
    }

    /// The folder that the world was started on or, without one, the last that was pushed.
    fn folder(&self) -> Option<&Manifest> {
        let home = self.provenance.home.as_deref().and_then(|home| self.snapshots.latest_of(home));
        let pushed = || self.snapshots.iter().rfind(|(_, snapshot)| snapshot.pulled.is_none());
        home.or_else(pushed).map(|(_, snapshot)| &snapshot.files)
    }

    /// The paths at which the live files differ from the game's folder.
    pub(crate) fn paths_differing_from_folder(&self) -> Vec<&str> {
        self.folder()
            .map_or_else(|| self.live.keys().map(String::as_str).collect(), |it| differing(&self.live, it))
    }

    /// How the live files differ from the game's folder, a sentence each.
    pub(crate) fn differences(&self) -> Vec<String> {
        let Some(folder) = self.refused.as_ref().or(self.folder()) else { return Vec::new() };
        let sentence = |path| match self.refused {
            Some(_) => format!("{path} differs, since the folder was refused"),
            None => format!("{path} differs, since it was {}", self.provenance.cause(path)),
        };
        differing(&self.live, folder).into_iter().map(sentence).collect()
    }
}

/// A changed file in format 2. With neither bytes nor an asset, it has gone.
#[derive(Deserialize)]
struct Format2File {
    path: String,
    bytes: Option<Bytes>,
    #[serde(default)]
    asset: Option<Hash>,
}
