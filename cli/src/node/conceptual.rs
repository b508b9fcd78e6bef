//! The rules' shell: the game folder, the store, and the threads that commit, check passwords and call services.

use std::collections::vec_deque;
use std::mem::ManuallyDrop;
use std::task::{Context, Poll};
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToConceptual};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_compiler::Folder;
use dee_conceptual::{Conceptual, Offer};
use dee_model::node::Role;
use dee_model::time::Time;
use dee_operator::{Access, FolderLock};
use dee_store::{LeaseRole, Store, StoredWorld};
use dee_transport::link::LinkEvent;

use super::players_key;
use super::process::NodeProcess;
use super::shell::Shell;
use super::shell_metrics::ShellMetrics;
use super::workers::{PasswordWorker, ServiceWorkers, StoreWorker};
use crate::args::NodeArgs;
use crate::game::load_error;
use crate::{output, store};

pub(super) fn run(node: NodeProcess<'_>) -> Result<()> {
    let access = Access::for_node(&node.args().world, Role::Conceptual)?;
    let data = node.data();
    let _only_rules = data.as_ref().map(|data| data.lock(FolderLock::Rules)).transpose()?;
    let location = node.args().cluster.store.locate(data.as_ref())?;
    let location =
        location.context("say where the world is kept: --data DIR, --store URL or --store-file FILE")?;
    let _lease = node.lease(Some(&location), LeaseRole::Conceptual)?;
    let mut store = Store::open_at(&location).with_context(|| location.to_string())?;
    let stored = store.load().with_context(|| location.to_string())?;
    let identity = access.credentials(node.me(Role::Conceptual, "conceptual"));
    let stored_time = dee_conceptual::stored_time(&stored);
    identity.clock.resume_from(stored_time);
    _ = identity.players_key.set(players_key::stored(data.as_ref(), &location)?);

    let links = node.join(&access, identity)?;
    let core = start(node.args(), stored, links.identity().clock.now())?;
    if let Some(data) = &data {
        store::remember(data, &location)?;
        node.args().game.iter().try_for_each(|game| data.record_game(game))?;
    }
    release_free_memory();
    node.serve(RulesShell::new(core, store), links)
}

/// The allocator gives freed pages back only as it goes on working, so an idle world would keep its start's buffers.
#[expect(unsafe_code, reason = "the mimalloc crate does not wrap this call")]
fn release_free_memory() {
    unsafe extern "C" {
        // SAFETY: this is mimalloc's own signature, and it may be called at any time.
        safe fn mi_collect(force: bool);
    }
    mi_collect(true);
}

/// A process that replaces another takes the stored content, since the folder may be half edited.
fn start(NodeArgs { game, restarted, .. }: &NodeArgs, stored: StoredWorld, now: Time) -> Result<Conceptual> {
    let has_content = || dee_conceptual::stored_folder(&stored).is_some();
    let offer = match game {
        Some(game) if !(*restarted && has_content()) => Some(Offer {
            folder: Folder::read(game).map_err(|errors| load_error(game, &errors))?,
            source: dee_operator::source_of(game)?,
            author: dee_operator::user_name(),
        }),
        None if !has_content() => {
            tracing::warn!("the store has no content, so the world is empty until `dee reload --game DIR`");
            None
        }
        _ => None,
    };
    Conceptual::start_on(offer, stored, now, rand::random()).map_err(|errors| match game {
        Some(game) => load_error(game, &errors),
        None => {
            anyhow!("the stored content does not load; start with --game DIR\n{}", output::lines(errors))
        }
    })
}

struct RulesShell {
    /// It lasts until the process ends, since freeing a million entities one by one would delay a restart.
    core: ManuallyDrop<Conceptual>,
    store: StoreWorker,
    passwords: PasswordWorker,
    services: ServiceWorkers,
}

impl RulesShell {
    fn new(mut core: Conceptual, store: Store) -> Self {
        let started = Instant::now();
        core.set_stopwatch(Box::new(move || started.elapsed()));
        core.set_entropy(rand::random());
        Self {
            core: ManuallyDrop::new(core),
            store: StoreWorker::start(store),
            passwords: PasswordWorker::start(),
            services: ServiceWorkers::start(),
        }
    }
}

impl Shell for RulesShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut *self.core
    }

    /// The rules queue what they are sent and take it in turns of their own, so it is handed over as it comes.
    fn max_events_per_turn(&self) -> usize {
        4096
    }

    fn prefetch(&mut self, events: vec_deque::Iter<'_, LinkEvent<Message>>) {
        self.core.prefetch(events.filter_map(|event| match event {
            LinkEvent::Message(_, Message::Conceptual(ToConceptual::Act(_, act, _))) => Some(act),
            _ => None,
        }));
    }

    fn poll_own_work(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        // Each is polled, so that a stream of replies from services cannot keep a commit waiting.
        let polled = [self.store.poll(cx), self.passwords.poll(cx), self.services.poll(cx)];
        if polled.iter().any(Poll::is_ready) { Poll::Ready(()) } else { Poll::Pending }
    }

    fn report(&self) -> NodeReport {
        self.core.report()
    }

    fn add_metrics(&self, metrics: &mut ShellMetrics) {
        metrics.commits = self.store.commit_times().clone();
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        self.store.finish_job(&mut self.core, now, out)?;
        self.passwords.finish_job(&mut self.core, now);
        self.services.finish_jobs(&mut self.core, now);
        self.core.wake(now, out);
        // Sign-ins are taken up in the wake, and an idle world may have no other for a long time.
        self.passwords.start_job(&mut self.core)?;
        self.store.start_jobs(&mut self.core);
        self.services.start_jobs(&mut self.core);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.store.close()
    }
}
