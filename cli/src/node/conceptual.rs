//! The rules' shell: the game folder, and a thread that writes one group of transactions while the next runs.

use std::path::Path;
use std::sync::mpsc as blocking;
use std::task::{Context, Poll};
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use dee_conceptual::{Commit, Conceptual, Folder, Store, StoreError};
use dee_protocol::role::{Core, Outbox};
use dee_protocol::time::Time;
use tokio::sync::mpsc;

use super::drive::Shell;
use super::watchdog::Watchdog;
use crate::commands::check;
use crate::data::DataFolder;
use crate::link::LinkEvent;

pub(super) struct RulesShell {
    core: Conceptual,
    writer: Option<(blocking::Sender<Commit>, JoinHandle<()>)>,
    outcomes: mpsc::UnboundedReceiver<Result<(), StoreError>>,
    outcome: Option<Result<()>>,
    writing: bool,
    watchdog: Watchdog,
}

impl RulesShell {
    /// Loads the world. A process that replaces another takes the stored content, as the folder may be half edited.
    pub(super) fn start(game: &Path, data: &DataFolder, now: Time, restarted: bool) -> Result<Self> {
        let path = data.store();
        let unusable = || path.display().to_string();
        let mut store = Store::open(&path).with_context(unusable)?;
        let stored = store.load().with_context(unusable)?;
        let folder = restarted.then(|| stored.folder()).flatten().map_or_else(|| Folder::read(game), Ok);
        let core = folder.and_then(|folder| Conceptual::start(folder, stored, now, rand::random()));
        let mut core = core.map_err(|errors| check::refusal(game, &errors))?;
        let started = Instant::now();
        core.set_stopwatch(Box::new(move || started.elapsed()));
        let (commits, to_write) = blocking::channel::<Commit>();
        let (written, outcomes) = mpsc::unbounded_channel();
        let thread = std::thread::spawn(move || {
            to_write.into_iter().for_each(|commit| _ = written.send(store.commit(&commit)));
        });
        Ok(Self {
            core,
            writer: Some((commits, thread)),
            outcomes,
            outcome: None,
            writing: false,
            watchdog: Watchdog::start(),
        })
    }

    fn write_next(&mut self) {
        if !self.writing
            && let Some((commits, _)) = &self.writer
            && let Some(commit) = self.core.take_commit()
        {
            // If the thread has gone, `poll_outside` says so.
            _ = commits.send(commit);
            self.writing = true;
        }
    }
}

impl Shell for RulesShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    fn poll_outside(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.outcomes.poll_recv(cx).map(|outcome| {
            let outcome = outcome.ok_or_else(|| anyhow!("the thread that writes the store has ended"));
            self.outcome = Some(outcome.and_then(|written| Ok(written?)));
        })
    }

    fn observe(&mut self, _: &LinkEvent) {
        self.watchdog.begin();
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        self.watchdog.begin();
        if let Some(outcome) = self.outcome.take() {
            // Memory is now ahead of the store for good, so the process must end and start from the store.
            outcome.context("the rules cannot commit")?;
            self.writing = false;
            self.core.committed(now, out);
        }
        self.core.wake(now, out);
        self.write_next();
        self.watchdog.rest();
        Ok(())
    }

    /// Lets the store close tidily. What has not been committed was never told to anyone.
    fn finish(&mut self) -> Result<()> {
        let Some((commits, thread)) = self.writer.take() else { return Ok(()) };
        drop(commits);
        thread.join().map_err(|_| anyhow!("the thread that writes the store has failed"))
    }
}
