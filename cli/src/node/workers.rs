//! The threads that do the rules' slow work, so that transactions go on meanwhile.

use std::sync::mpsc as blocking;
use std::task::{Context, Poll};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow};
use dee_accounts::{PasswordJob, PasswordOutcome};
use dee_cluster_protocol::role::Outbox;
use dee_conceptual::{ArchiveJob, ArchiveOutcome, Conceptual};
use dee_model::time::Time;
use dee_store::{Commit, Store, StoreError};
use tokio::sync::mpsc;

use super::shell_metrics::Histogram;

enum StoreJob {
    Commit(Commit),
    Read(ArchiveJob),
}

enum StoreOutcome {
    /// How long the commit took.
    Committed(Result<Duration, StoreError>),
    Read(ArchiveOutcome),
}

impl StoreJob {
    fn run(self, store: &mut Store) -> StoreOutcome {
        let began = Instant::now();
        match self {
            Self::Commit(commit) => StoreOutcome::Committed(store.commit(&commit).map(|()| began.elapsed())),
            Self::Read(job) => StoreOutcome::Read(job.run(store)),
        }
    }
}

/// The thread that owns the store. It commits one group of transactions while the rules run the next.
pub(super) struct StoreWorker {
    /// None once it is closed.
    thread: Option<(blocking::Sender<StoreJob>, JoinHandle<()>)>,
    outcomes: mpsc::UnboundedReceiver<StoreOutcome>,
    outcome: Option<Result<StoreOutcome>>,
    is_committing: bool,
    commit_times: Histogram,
}

impl StoreWorker {
    pub(super) fn start(mut store: Store) -> Self {
        let (jobs, to_run) = blocking::channel::<StoreJob>();
        let (done, outcomes) = mpsc::unbounded_channel();
        let thread =
            std::thread::spawn(move || to_run.into_iter().for_each(|job| _ = done.send(job.run(&mut store))));
        Self {
            thread: Some((jobs, thread)),
            outcomes,
            outcome: None,
            is_committing: false,
            commit_times: Histogram::default(),
        }
    }

    pub(super) fn commit_times(&self) -> &Histogram {
        &self.commit_times
    }

    /// Ready when [`Self::finish_job`] has something to do.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.outcomes.poll_recv(cx).map(|outcome| {
            self.outcome = Some(outcome.context("the thread that writes the store has ended"));
        })
    }

    pub(super) fn finish_job(&mut self, core: &mut Conceptual, now: Time, out: &mut Outbox) -> Result<()> {
        match self.outcome.take().transpose()? {
            Some(StoreOutcome::Committed(outcome)) => {
                // If it failed, memory is ahead of the store for good, so the process must end and start from the store.
                self.commit_times.record(outcome.context("the rules cannot commit")?);
                self.is_committing = false;
                core.committed(now, out);
            }
            Some(StoreOutcome::Read(outcome)) => core.archive_done(now, outcome),
            None => {}
        }
        Ok(())
    }

    /// If the thread has gone, the next poll finds out.
    pub(super) fn start_jobs(&mut self, core: &mut Conceptual) {
        let Some((jobs, _)) = &self.thread else { return };
        if !self.is_committing
            && let Some(commit) = core.take_commit()
        {
            _ = jobs.send(StoreJob::Commit(commit));
            self.is_committing = true;
        }
        if let Some(job) = core.take_archive_job() {
            _ = jobs.send(StoreJob::Read(job));
        }
    }

    /// Lets the store close cleanly. What has not been committed was never sent to anyone.
    pub(super) fn close(&mut self) -> Result<()> {
        let Some((jobs, thread)) = self.thread.take() else { return Ok(()) };
        drop(jobs);
        thread.join().map_err(|_| anyhow!("the thread that writes the store has failed"))
    }
}

/// The thread that checks passwords, one at a time, so that sign-ins take at most one core.
pub(super) struct PasswordWorker {
    jobs: blocking::Sender<PasswordJob>,
    outcomes: mpsc::UnboundedReceiver<PasswordOutcome>,
    outcome: Option<PasswordOutcome>,
    busy: bool,
}

impl PasswordWorker {
    pub(super) fn start() -> Self {
        let (jobs, to_run) = blocking::channel::<PasswordJob>();
        let (done, outcomes) = mpsc::unbounded_channel();
        std::thread::spawn(move || to_run.into_iter().try_for_each(|job| done.send(job.run()).ok()));
        Self { jobs, outcomes, outcome: None, busy: false }
    }

    /// Ready when [`Self::finish_job`] has something to do.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let Poll::Ready(outcome @ Some(_)) = self.outcomes.poll_recv(cx) else { return Poll::Pending };
        self.outcome = outcome;
        Poll::Ready(())
    }

    pub(super) fn finish_job(&mut self, core: &mut Conceptual, now: Time) {
        if let Some(outcome) = self.outcome.take() {
            self.busy = false;
            core.password_done(now, outcome);
        }
    }

    pub(super) fn start_job(&mut self, core: &mut Conceptual) -> Result<()> {
        if !self.busy
            && let Some(job) = core.take_password_job()
        {
            self.jobs.send(job).map_err(|_| anyhow!("the thread that checks passwords has ended"))?;
            self.busy = true;
        }
        Ok(())
    }
}
