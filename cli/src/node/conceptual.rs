//! The rules' shell: the game folder, a thread that writes one group of transactions while the next runs, and
//! another that checks passwords.

use std::collections::vec_deque;
use std::sync::mpsc as blocking;
use std::task::{Context, Poll};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow};
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToConceptual};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_compiler::Folder;
use dee_conceptual::{ArchiveJob, ArchiveOutcome, Conceptual, Offer, PasswordJob, PasswordOutcome};
use dee_model::node::Role;
use dee_model::time::Time;
use dee_store::{Commit, LeaseRole, Store, StoreError, Stored};
use tokio::sync::mpsc;

use super::drive::Shell;
use super::meters::{Histogram, Meters};
use super::{Node, players_key};
use crate::args::NodeArgs;
use crate::commands::{check, content};
use crate::data::Claim;
use crate::operator::Access;
use crate::{os, output, store};
use dee_transport::link::LinkEvent;

pub(super) fn run(mut node: Node<'_>) -> Result<()> {
    let access = Access::for_node(&node.args.world, Role::Conceptual)?;
    let _only_rules = node.data.as_ref().map(|data| data.claim(Claim::Rules)).transpose()?;
    let location = node.args.cluster.store.locate(node.data.as_ref())?;
    let location =
        location.context("say where the world is kept: --data DIR, --store URL or --store-file FILE")?;
    let _lease = node.lease(Some(&location), LeaseRole::Conceptual)?;
    let mut store = Store::open_at(&location).with_context(|| location.to_string())?;
    let stored = store.load().with_context(|| location.to_string())?;
    node.stored_time = dee_conceptual::stored_time(&stored);
    node.players_key = Some(players_key::stored(node.data.as_ref(), &location)?);

    let (links, credentials) = node.join(&access, node.me(Role::Conceptual, "conceptual"))?;
    let core = start(node.args, stored, credentials.clock.now())?;
    if let Some(data) = &node.data {
        store::remember(data, &location)?;
        node.args.game.iter().try_for_each(|game| data.record_game(game))?;
    }
    node.serve(RulesShell::new(core, store), links, &credentials)
}

/// A process that replaces another takes the stored content, since the folder may be half edited.
fn start(NodeArgs { game, restarted, .. }: &NodeArgs, stored: Stored, now: Time) -> Result<Conceptual> {
    let has_content = || dee_conceptual::stored_folder(&stored).is_some();
    let offer = match game {
        Some(game) if !(*restarted && has_content()) => Some(Offer {
            folder: Folder::read(game).map_err(|errors| check::refusal(game, &errors))?,
            source: content::source_of(game)?,
            author: os::user_name(),
        }),
        None if !has_content() => {
            tracing::warn!("the store has no content, so the world is empty until `dee reload --game DIR`");
            None
        }
        _ => None,
    };
    Conceptual::start_on(offer, stored, now, rand::random()).map_err(|errors| match game {
        Some(game) => check::refusal(game, &errors),
        None => {
            anyhow!("the stored content does not load; start with --game DIR\n{}", output::lines(errors))
        }
    })
}

enum StoreWork {
    Commit(Commit),
    Read(ArchiveJob),
}

enum StoreOutcome {
    /// How long the commit took.
    Committed(Result<Duration, StoreError>),
    Read(ArchiveOutcome),
}

impl StoreWork {
    fn run(self, store: &mut Store) -> StoreOutcome {
        let began = Instant::now();
        match self {
            Self::Commit(commit) => StoreOutcome::Committed(store.commit(&commit).map(|()| began.elapsed())),
            Self::Read(job) => StoreOutcome::Read(job.run(store)),
        }
    }
}

struct RulesShell {
    core: Conceptual,
    writer: Option<(blocking::Sender<StoreWork>, JoinHandle<()>)>,
    outcomes: mpsc::UnboundedReceiver<StoreOutcome>,
    outcome: Option<Result<StoreOutcome>>,
    writing: bool,
    commits: Histogram,
    passwords: Passwords,
}

/// The thread that checks passwords, one at a time, so that sign-ins take at most one core.
struct Passwords {
    jobs: blocking::Sender<PasswordJob>,
    outcomes: mpsc::UnboundedReceiver<PasswordOutcome>,
    outcome: Option<PasswordOutcome>,
    busy: bool,
}

impl Passwords {
    fn new() -> Self {
        let (jobs, to_run) = blocking::channel::<PasswordJob>();
        let (done, outcomes) = mpsc::unbounded_channel();
        std::thread::spawn(move || to_run.into_iter().try_for_each(|job| done.send(job.run()).ok()));
        Self { jobs, outcomes, outcome: None, busy: false }
    }

    fn finish_job(&mut self, core: &mut Conceptual, now: Time) {
        if let Some(outcome) = self.outcome.take() {
            self.busy = false;
            core.password_done(now, outcome);
        }
    }

    fn start_job(&mut self, core: &mut Conceptual) -> Result<()> {
        if !self.busy
            && let Some(job) = core.take_password_job()
        {
            self.jobs.send(job).map_err(|_| anyhow!("the thread that checks passwords has ended"))?;
            self.busy = true;
        }
        Ok(())
    }
}

impl RulesShell {
    fn new(mut core: Conceptual, mut store: Store) -> Self {
        let started = Instant::now();
        core.set_stopwatch(Box::new(move || started.elapsed()));
        core.set_entropy(rand::random());
        let (work, to_do) = blocking::channel::<StoreWork>();
        let (done, outcomes) = mpsc::unbounded_channel();
        let thread = std::thread::spawn(move || {
            to_do.into_iter().for_each(|work| _ = done.send(work.run(&mut store)))
        });
        let writer = Some((work, thread));
        Self {
            core,
            writer,
            outcomes,
            outcome: None,
            writing: false,
            commits: Histogram::default(),
            passwords: Passwords::new(),
        }
    }

    /// If the thread has gone, `poll_outside` says so.
    fn feed_store(&mut self) {
        let Some((work, _)) = &self.writer else { return };
        if !self.writing
            && let Some(commit) = self.core.take_commit()
        {
            _ = work.send(StoreWork::Commit(commit));
            self.writing = true;
        }
        if let Some(job) = self.core.take_archive_job() {
            _ = work.send(StoreWork::Read(job));
        }
    }
}

impl Shell for RulesShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    /// The rules queue what they are sent and take it in turns of their own, so it is handed over as it comes.
    fn max_events_per_turn(&self) -> usize {
        4096
    }

    fn foresee(&mut self, events: vec_deque::Iter<'_, LinkEvent<Message>>) {
        self.core.prefetch(events.filter_map(|event| match event {
            LinkEvent::Message(_, Message::Conceptual(ToConceptual::Act(_, act, _))) => Some(act),
            _ => None,
        }));
    }

    fn poll_outside(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if let Poll::Ready(outcome @ Some(_)) = self.passwords.outcomes.poll_recv(cx) {
            self.passwords.outcome = outcome;
            return Poll::Ready(());
        }
        self.outcomes.poll_recv(cx).map(|outcome| {
            self.outcome = Some(outcome.context("the thread that writes the store has ended"));
        })
    }

    fn report(&self) -> NodeReport {
        self.core.report()
    }

    fn meter(&self, meters: &mut Meters) {
        meters.commits = self.commits.clone();
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        match self.outcome.take().transpose()? {
            Some(StoreOutcome::Committed(outcome)) => {
                // Memory is now ahead of the store for good, so the process must end and start from the store.
                self.commits.record(outcome.context("the rules cannot commit")?);
                self.writing = false;
                self.core.committed(now, out);
            }
            Some(StoreOutcome::Read(outcome)) => self.core.archive_done(now, outcome),
            None => {}
        }
        self.passwords.finish_job(&mut self.core, now);
        self.core.wake(now, out);
        // Sign-ins are taken up in the wake, and an idle world may have no other for a long time.
        self.passwords.start_job(&mut self.core)?;
        self.feed_store();
        Ok(())
    }

    /// Lets the store close tidily. What has not been committed was never told to anyone.
    fn finish(&mut self) -> Result<()> {
        let Some((work, thread)) = self.writer.take() else { return Ok(()) };
        drop(work);
        thread.join().map_err(|_| anyhow!("the thread that writes the store has failed"))
    }
}
