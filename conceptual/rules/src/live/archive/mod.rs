//! Commands that need an earlier content version, which only the store has.
//!
//! Such a command fails for now, and waits here while the shell runs an [`ArchiveJob`] for it. It is then tried again,
//! and finds what was read. Play goes on meanwhile.

mod diff;
mod job;

use std::collections::{BTreeSet, VecDeque};

use dee_admin_protocol::paging::{Page, PageRequest};
use dee_admin_protocol::versions::VersionView;
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;

pub use self::job::{ArchiveJob, ArchiveOutcome};
use self::job::{Found, Query};
use super::History;
use super::history::Files;
use super::tunes::Tunes;
use crate::schedule::PendingCommand;
use dee_store::archive::Manifest;

/// What one command needs of the store.
#[derive(Default)]
pub(crate) struct Recall(Stage);

#[derive(Default)]
enum Stage {
    #[default]
    Unasked,
    Wanted(Query),
    Read(Result<Found, String>),
}

impl Recall {
    pub(crate) fn is_waiting(&self) -> bool {
        matches!(self.0, Stage::Wanted(_))
    }

    /// Until it has been read, this is an error that nobody is shown.
    fn get(&mut self, query: Query) -> Result<Found, String> {
        if let Stage::Read(found) = &self.0 {
            return found.clone();
        }
        self.0 = Stage::Wanted(query);
        Err(String::new())
    }
}

impl History {
    fn recall(&self, query: Query) -> Result<Found, String> {
        self.preparation.borrow_mut().recall.get(query)
    }

    /// The number, files and tunes of a version, or of the one before the live one.
    pub(super) fn content_of(&self, version: Option<ContentVersion>) -> Result<(u64, Files, Tunes), String> {
        let query = Query::Content(version.map(|version| version.0));
        let Found::Content(version, files, tunes) = self.recall(query)? else { unreachable!() };
        Ok((version, files, tunes))
    }

    pub(crate) fn manifest_of(&self, version: ContentVersion) -> Result<Manifest, String> {
        if version == self.version() {
            return Ok(self.row().files.clone());
        }
        let Found::Manifest(manifest) = self.recall(Query::Manifest(version.0))? else { unreachable!() };
        Ok(manifest)
    }

    /// Versions, from the newest back.
    pub(crate) fn views(&self, window: PageRequest, diffs: bool) -> Result<Page<VersionView>, String> {
        let Found::Versions(page) = self.recall(Query::Versions(window, diffs))? else { unreachable!() };
        Ok(page)
    }

    /// If only the latest few versions are kept: the last to go, and the files that no later one has.
    pub(crate) fn unused(&self, keep: u64) -> Result<(u64, BTreeSet<Hash>), String> {
        let Found::Unused(through, files) = self.recall(Query::Unused(keep))? else { unreachable!() };
        Ok((through, files))
    }
}

/// The commands that wait for the store.
#[derive(Default)]
pub(crate) struct Archive {
    /// The first is the one that a job is for.
    waiting: VecDeque<PendingCommand>,
    /// The live version when the running job was taken.
    running: Option<ContentVersion>,
    /// The live version as of the last commit that was taken, and the last that is durable.
    sealed: ContentVersion,
    durable: ContentVersion,
}

impl Archive {
    pub(crate) fn push(&mut self, pending: PendingCommand) {
        self.waiting.push_back(pending);
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(crate) fn commit_taken(&mut self, history: &History) {
        self.sealed = history.version();
    }

    pub(crate) fn commit_durable(&mut self) {
        self.durable = self.sealed;
    }

    /// There is none while another runs, or until the store has the live version.
    pub(crate) fn take_job(&mut self, history: &History) -> Option<ArchiveJob> {
        let next =
            self.waiting.front().filter(|_| self.running.is_none() && self.durable == history.version())?;
        let Stage::Wanted(query) = next.preparation.recall.0 else { unreachable!("only those are pushed") };
        self.running = Some(history.version());
        Some(ArchiveJob::new(query, history))
    }

    /// Gives the command that is to be tried again, at once.
    pub(crate) fn finish_job(
        &mut self,
        outcome: ArchiveOutcome,
        history: &History,
    ) -> Option<PendingCommand> {
        let (version, found) = (self.running.take()?, outcome.into_found());
        // A later version may use a file that was unused, so the job is run again.
        if matches!(found, Ok(Found::Unused(..))) && version != history.version() {
            return None;
        }
        let mut pending = self.waiting.pop_front()?;
        pending.preparation.recall = Recall(Stage::Read(found));
        Some(pending)
    }
}
