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
use dee_services::{Environment, Outcome, ServiceClient};
use dee_store::{Commit, Store, StoreError};
use tokio::sync::mpsc;

use super::shell_metrics::Histogram;

/// Commits wait for a purge and any player can cause one, so purges take at most one part in this many of the time.
const PURGE_SHARE: u32 = 20;
/// How many replies from services the rules are handed between two turns.
const MAX_OUTCOMES_AT_ONCE: usize = 16;

enum StoreJob {
    /// With whether it erases an account.
    Commit(Commit, bool),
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
            Self::Commit(commit, _) => {
                StoreOutcome::Committed(store.commit(&commit).map(|()| began.elapsed()))
            }
            Self::Read(job) => StoreOutcome::Read(job.run(store)),
        }
    }
}

/// Runs jobs until there are no more, and purges the store after those that erase an account.
fn serve_store(
    mut store: Store,
    jobs: &blocking::Receiver<StoreJob>,
    done: &mpsc::UnboundedSender<StoreOutcome>,
) {
    let (mut needs_purge, mut next_purge) = (false, Instant::now());
    loop {
        let job = match needs_purge {
            true => jobs.recv_timeout(next_purge.saturating_duration_since(Instant::now())),
            false => jobs.recv().map_err(Into::into),
        };
        let is_closed = matches!(job, Err(blocking::RecvTimeoutError::Disconnected));
        needs_purge |= matches!(job, Ok(StoreJob::Commit(_, true)));
        let outcome = job.ok().map(|job| job.run(&mut store));
        if needs_purge && (is_closed || Instant::now() >= next_purge) {
            let began = Instant::now();
            if let Err(error) = store.purge() {
                tracing::warn!("the store's files may still hold traces of an erased account: {error}");
            }
            (needs_purge, next_purge) = (false, began + began.elapsed() * PURGE_SHARE);
        }
        outcome.into_iter().for_each(|outcome| _ = done.send(outcome));
        if is_closed {
            return;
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
    pub(super) fn start(store: Store) -> Self {
        let (jobs, to_run) = blocking::channel::<StoreJob>();
        let (done, outcomes) = mpsc::unbounded_channel();
        let thread = std::thread::spawn(move || serve_store(store, &to_run, &done));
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
            _ = jobs.send(StoreJob::Commit(commit, core.take_purge_request()));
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

/// The threads that call outside services and OpenID Connect providers.
pub(super) struct ServiceWorkers {
    client: ServiceClient,
    outcomes: mpsc::UnboundedReceiver<Outcome>,
    finished: Vec<Outcome>,
}

impl ServiceWorkers {
    pub(super) fn start() -> Self {
        let (done, outcomes) = mpsc::unbounded_channel();
        let client = ServiceClient::new(Environment::of_process(), move |outcome| _ = done.send(outcome));
        Self { client, outcomes, finished: Vec::new() }
    }

    /// Ready when [`Self::finish_jobs`] has something to do.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.outcomes.poll_recv_many(cx, &mut self.finished, MAX_OUTCOMES_AT_ONCE).map(drop)
    }

    pub(super) fn finish_jobs(&mut self, core: &mut Conceptual, now: Time) {
        for outcome in self.finished.drain(..) {
            match outcome {
                Outcome::Service(id, outcome) => core.service_answered(now, id, outcome),
                Outcome::Provider(outcome) => core.provider_done(now, outcome),
            }
        }
    }

    pub(super) fn start_jobs(&self, core: &mut Conceptual) {
        core.take_service_calls().into_iter().for_each(|call| self.client.call_service(call));
        std::iter::from_fn(|| core.take_provider_job()).for_each(|job| self.client.ask_provider(job));
    }
}
