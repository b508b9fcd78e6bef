//! Works out which files a folder makes live.

use dee_admin_protocol::versions::ReloadMode;
use dee_compiler::{Diagnostic, Folder};
use dee_model::asset::Hash;

use super::rows::{Cause, Provenance};
use super::snapshots::{Manifest, Snapshot, Snapshots, differing};
use crate::live::files::Files;
use crate::live::merge::{Conflict, merge};

/// A game folder that is to be made live.
pub struct Offer {
    pub folder: Folder,
    /// What tells it from other folders, such as its host and path.
    pub source: String,
    pub author: String,
}

/// An offer whose files have been hashed.
pub(crate) struct Offered {
    pub(crate) files: Files,
    pub(crate) hashes: Manifest,
    pub(crate) source: String,
    pub(crate) author: String,
    pub(crate) mode: ReloadMode,
    pub(crate) is_at_start: bool,
}

impl Offered {
    pub(super) fn is_home(&self) -> bool {
        self.mode == ReloadMode::Saved
    }

    pub(crate) fn cause(&self) -> Cause {
        Cause::Folder { author: self.author.clone(), source: self.source.clone() }
    }
}

/// The files that an offer makes live.
pub(crate) struct Merged {
    pub(crate) files: Files,
    /// What becomes of other authors' changes, a sentence each.
    pub(crate) notes: Vec<String>,
    /// The paths at which other authors' changes are kept.
    pub(crate) kept: Vec<String>,
}

/// What a folder is compared with, to see what it has changed.
#[derive(Clone, Copy)]
struct Base<'a> {
    number: u64,
    snapshot: &'a Snapshot,
    /// Whether the world has never seen the folder itself.
    is_guess: bool,
}

/// What the world knows of its folders, as a merge needs it.
pub(super) struct Merger<'a> {
    pub(super) snapshots: &'a Snapshots,
    pub(super) provenance: &'a Provenance,
    pub(super) live: &'a Manifest,
}

impl Merger<'_> {
    /// Merges what a folder has changed into the live files, or gives a mistake for each file that conflicts.
    pub(super) fn merge(
        &self,
        offered: &Offered,
        mode: ReloadMode,
        live: &Files,
    ) -> Result<Merged, Vec<Diagnostic>> {
        let base = self.base_of(offered);
        let mut merged = Merged { files: offered.files.clone(), notes: Vec::new(), kept: Vec::new() };
        let mut conflicts = Vec::new();
        for path in differing(self.live, &offered.hashes) {
            let (cause, before) = (self.provenance.cause(path), self.base_hash(base, path));
            let is_changed = offered.hashes.get(path) != before;
            if self.live.get(path) == before || offered.is_home() && self.is_former_homes(offered, path) {
                if matches!(cause, Cause::Folder { author, .. } if *author != offered.author) {
                    merged.notes.push(format!("{path} was last {cause}"));
                }
                continue;
            } else if (is_changed || mode != ReloadMode::Saved) && self.is_own_rollback(base, path) {
                merged.notes.push(format!("{path} is no longer rolled back"));
                continue;
            } else if mode == ReloadMode::Overwrite {
                merged.notes.push(format!("{path} is overwritten, though it was {cause}"));
                continue;
            }
            let (outcome, note) = match before.map(|hash| self.snapshots.text(hash)) {
                _ if !is_changed => (Ok(live.get(path).cloned()), "stays as it was"),
                Some(None) => (Err(Conflict::NotText), ""),
                text => (
                    merge(path, text.flatten(), offered.files.get(path), live.get(path)),
                    "is merged with what was",
                ),
            };
            match outcome {
                Ok(Some(bytes)) => _ = merged.files.insert(path.to_owned(), bytes),
                Ok(None) => _ = merged.files.remove(path),
                Err(conflict) => {
                    let why = format!("the folder's change conflicts with what was {cause}: {conflict}");
                    conflicts.push(Diagnostic::new(path, 0, why));
                }
            }
            merged.notes.push(format!("{path} {note} {cause}"));
            merged.kept.push(path.to_owned());
        }
        // Whoever pushes an earlier state from a new place means to go back to it, or has mistaken the folder.
        let is_old_copy = base.is_some_and(|base| base.is_guess && base.snapshot.files == offered.hashes);
        if is_old_copy && offered.mode == ReloadMode::Asked {
            let pushed =
                merged.kept.iter().filter(|path| matches!(self.provenance.cause(path), Cause::Folder { .. }));
            conflicts.extend(pushed.map(|path| {
                let why =
                    format!("the folder is a copy from before this was {}", self.provenance.cause(path));
                Diagnostic::new(path, 0, why)
            }));
        }
        if !merged.kept.is_empty() {
            // One author may have added a package whose files another has dropped.
            let whole = Folder::sharing(merged.files).with_bundled_packages();
            merged.files = whole.files().map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect();
        }
        if conflicts.is_empty() { Ok(merged) } else { Err(conflicts) }
    }

    fn base_of(&self, offered: &Offered) -> Option<Base<'_>> {
        let known = self.snapshots.latest_of(&offered.source);
        let found =
            known.or_else(|| self.snapshots.closest(&offered.files, &offered.hashes, &offered.author));
        found.map(|(number, snapshot)| Base { number, snapshot, is_guess: known.is_none() })
    }

    /// A world that has taken no folder has the files of its first version, which is empty, as its base.
    fn base_hash<'a>(&'a self, base: Option<Base<'a>>, path: &str) -> Option<&'a Hash> {
        match base {
            Some(base) => base.snapshot.files.get(path),
            None => self.live.get(path).filter(|_| !self.provenance.causes.contains_key(path)),
        }
    }

    /// Whether a file is unchanged since the world's previous home folder wrote it. A world that is started
    /// on another folder is meant to follow that one.
    fn is_former_homes(&self, offered: &Offered, path: &str) -> bool {
        let Some(home) = self.provenance.home.as_ref().filter(|home| **home != offered.source) else {
            return false;
        };
        let is_by_home = |cause: &Cause| matches!(cause, Cause::Folder { source, .. } if source == home);
        self.provenance.causes.get(path).is_none_or(is_by_home)
            && self.snapshots.latest_of(home).is_some_and(|(_, it)| it.files.get(path) == self.live.get(path))
    }

    /// Whether a file has been rolled back to what this folder once had, so that it holds nobody else's work.
    fn is_own_rollback(&self, base: Option<Base>, path: &str) -> bool {
        let Some(base) = base.filter(|_| *self.provenance.cause(path) == Cause::Rollback) else {
            return false;
        };
        let earlier = || {
            let snapshots = self.snapshots.iter().take_while(|(number, _)| *number <= base.number);
            snapshots.map(|(_, snapshot)| snapshot)
        };
        let has_text = |snapshot: &Snapshot| snapshot.files.get(path) == self.live.get(path);
        // Earlier snapshots count as ancestors only up to the first that has the same text as the base.
        let mut ancestors = earlier()
            .take_while(|it| it.files.get(path) != base.snapshot.files.get(path))
            .take_while(|it| base.is_guess || it.source != base.snapshot.source);
        earlier().any(|it| it.source == base.snapshot.source && has_text(it))
            || ancestors.any(|it| it.pulled.is_none() && has_text(it))
    }
}
