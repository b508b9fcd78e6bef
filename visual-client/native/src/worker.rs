//! A thread that does slow jobs in order, so that no frame waits for them.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};

/// Its thread ends when it is dropped. Its owner bounds the jobs that are outstanding.
pub(crate) struct Worker<Job, Outcome> {
    jobs: Sender<Job>,
    outcomes: Mutex<Receiver<Outcome>>,
}

impl<Job: Send + 'static, Outcome: Send + 'static> Worker<Job, Outcome> {
    pub(crate) fn start(run: fn(Job) -> Outcome) -> Self {
        let ((jobs, waiting), (finished, outcomes)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || waiting.into_iter().try_for_each(|job| finished.send(run(job))).ok());
        Self { jobs, outcomes: outcomes.into() }
    }

    pub(crate) fn send(&self, job: Job) {
        _ = self.jobs.send(job);
    }

    pub(crate) fn finished(&mut self) -> impl Iterator<Item = Outcome> {
        self.outcomes.get_mut().unwrap_or_else(PoisonError::into_inner).try_iter()
    }
}
