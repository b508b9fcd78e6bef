//! Requests that wait while the shell reads an earlier content version from the store.

use std::collections::VecDeque;

use dee_model::ids::ContentVersion;

use super::pending::PendingRequest;
use crate::live::{ArchiveJob, ArchiveOutcome, History};

#[derive(Default)]
pub(crate) struct ArchiveQueue {
    /// The first is the one that a job is for.
    waiting: VecDeque<PendingRequest>,
    /// The live version when the running job was taken.
    running: Option<ContentVersion>,
    /// The live version as of the last commit that was taken, and the last that is durable.
    taken: ContentVersion,
    durable: ContentVersion,
}

impl ArchiveQueue {
    pub(crate) fn push(&mut self, pending: PendingRequest) {
        self.waiting.push_back(pending);
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(crate) fn commit_taken(&mut self, history: &History) {
        self.taken = history.version();
    }

    pub(crate) fn commit_durable(&mut self) {
        self.durable = self.taken;
    }

    /// There is none while another runs, or until the store has the live version.
    pub(crate) fn take_job(&mut self, history: &History) -> Option<ArchiveJob> {
        let next = self
            .waiting
            .front_mut()
            .filter(|_| self.running.is_none() && self.durable == history.version())?;
        self.running = Some(history.version());
        next.preparation.archive().job(history)
    }

    /// Gives the command that is to be tried again, at once.
    pub(crate) fn finish_job(
        &mut self,
        outcome: ArchiveOutcome,
        history: &History,
    ) -> Option<PendingRequest> {
        let outdated = self.running.take()? != history.version();
        let usable = self.waiting.front_mut()?.preparation.archive().finish(outcome, outdated);
        if usable { self.waiting.pop_front() } else { None }
    }
}
