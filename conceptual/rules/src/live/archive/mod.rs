//! Commands that need an earlier content version, which only the store has.
//!
//! Such a command fails for now, and waits while the shell runs an [`ArchiveJob`] for it. It is then tried again,
//! and finds what was read. Play goes on meanwhile.

mod diff;
mod job;

use std::collections::BTreeSet;

use dee_admin_protocol::paging::{Page, PageRequest};
use dee_admin_protocol::versions::VersionView;
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;
use dee_store::archive::Manifest;

use self::job::{ArchiveData, ArchiveQuery};
pub use self::job::{ArchiveJob, ArchiveOutcome};
use super::error::ArchiveError;
use super::files::Files;
use super::history::History;
use super::tunes::Tunes;

/// What one command needs of the store.
#[derive(Default)]
pub(crate) struct ArchiveRead(ReadState);

#[derive(Default)]
enum ReadState {
    #[default]
    Unasked,
    Wanted(ArchiveQuery),
    Read(Result<ArchiveData, ArchiveError>),
}

impl ArchiveRead {
    pub(crate) fn is_waiting(&self) -> bool {
        matches!(self.0, ReadState::Wanted(_))
    }

    /// The number, files and tunes of a version, or of the one before the live one.
    pub(super) fn content_of(
        &mut self,
        version: Option<ContentVersion>,
    ) -> Result<(u64, Files, Tunes), ArchiveError> {
        let query = ArchiveQuery::Content(version.map(|version| version.0));
        let ArchiveData::Content(version, files, tunes) = self.get(query)? else { unreachable!() };
        Ok((version, files, tunes))
    }

    pub(crate) fn manifest_of(
        &mut self,
        history: &History,
        version: ContentVersion,
    ) -> Result<Manifest, ArchiveError> {
        if version == history.version() {
            return Ok(history.row().files.clone());
        }
        let ArchiveData::Manifest(manifest) = self.get(ArchiveQuery::Manifest(version.0))? else {
            unreachable!()
        };
        Ok(manifest)
    }

    /// Versions, from the newest back.
    pub(crate) fn views(
        &mut self,
        window: PageRequest,
        diffs: bool,
    ) -> Result<Page<VersionView>, ArchiveError> {
        let ArchiveData::Versions(page) = self.get(ArchiveQuery::Versions(window, diffs))? else {
            unreachable!()
        };
        Ok(page)
    }

    /// If only the latest few versions are kept: the last to go, and the files that no later one has.
    pub(crate) fn unused(&mut self, keep: u64) -> Result<(u64, BTreeSet<Hash>), ArchiveError> {
        let ArchiveData::Unused(through, files) = self.get(ArchiveQuery::Unused(keep))? else {
            unreachable!()
        };
        Ok((through, files))
    }

    pub(crate) fn job(&self, history: &History) -> Option<ArchiveJob> {
        let ReadState::Wanted(query) = self.0 else { return None };
        Some(ArchiveJob::new(query, history))
    }

    /// Takes what the job found, and says whether that will do. `outdated` says that a later version has gone live since.
    pub(crate) fn finish(&mut self, outcome: ArchiveOutcome, outdated: bool) -> bool {
        let found = outcome.into_found();
        // A later version may use a file that was unused, so the job must be run again.
        let usable = !(outdated && matches!(found, Ok(ArchiveData::Unused(..))));
        if usable {
            self.0 = ReadState::Read(found);
        }
        usable
    }

    fn get(&mut self, query: ArchiveQuery) -> Result<ArchiveData, ArchiveError> {
        if let ReadState::Read(found) = &self.0 {
            return found.clone();
        }
        self.0 = ReadState::Wanted(query);
        Err(ArchiveError::NotYetRead)
    }
}
