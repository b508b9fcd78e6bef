//! The rules as a role: which part takes each message, and in what order the parts run.

use std::sync::Arc;
use std::time::Duration;

use dee_accounts::{PasswordJob, PasswordOutcome, ProviderJob, ProviderOutcome};
use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::entities::BodyView;
use dee_client_protocol::message::Act;
use dee_cluster_protocol::message::{Message, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::record::BodyRecord;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_compiler::{Diagnostic, Folder};
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId, Term};
use dee_model::node::{Peer, Role};
use dee_model::service::{ServiceCall, ServiceOutcome};
use dee_model::time::Time;
use dee_script::work_done;
use dee_store::{Commit, StoredWorld};

use crate::admin::{AdminRequests, AdminTargets, stored_body};
use crate::custody::Custody;
use crate::live::{ArchiveJob, ArchiveOutcome, LiveContent, Offer, Preparation};
use crate::players::Players;
use crate::receipts::Receipts;
use crate::restore::{RowReader, damaged};
use crate::runtime::SharedState;
use crate::scatter::ScatterRunner;
use crate::schedule::{Lane, STEP_COST, Scheduler, TURN_COST, cost_of};
use crate::scripts::ScriptRunner;
use crate::services::ServiceRunner;
use crate::sign_in::SignIn;
use crate::timers::{TimerRunner, expire_next};
use crate::transaction::{Journal, Transactions};
use crate::verbs;

/// The core of the rules process.
pub struct Conceptual {
    tx: Transactions,
    custody: Custody,
    players: Players,
    sign_in: SignIn,
    receipts: Receipts,
    timers: TimerRunner,
    scatter: ScatterRunner,
    services: ServiceRunner,
    scripts: ScriptRunner,
    live: LiveContent,
    admin: AdminRequests,
    scheduler: Scheduler,
    stopped: bool,
}

impl Conceptual {
    /// Starts the rules on the one folder that their world has.
    pub fn start(folder: Folder, stored: StoredWorld, now: Time, seed: u64) -> Result<Self, Vec<Diagnostic>> {
        let offer = Offer { folder, source: String::new(), author: String::new() };
        Self::start_on(Some(offer), stored, now, seed)
    }

    /// Starts the rules, on the stored content if no folder is offered. What a folder has changed is a reload, and
    /// is refused for the same reasons, except that a conflict with another author is only logged. Nothing is stored
    /// until the first [`Self::take_commit`].
    pub fn start_on(
        offer: Option<Offer>,
        stored: StoredWorld,
        now: Time,
        seed: u64,
    ) -> Result<Self, Vec<Diagnostic>> {
        let (term, mut journal) = (stored.term, Journal::new(stored.term));
        let mut live = LiveContent::restore(&stored, journal.changes()).map_err(damaged)?;
        let (candidate, conflict) = live.candidate_at_start(offer)?;
        // The term is mixed in so that a restart with the same seed does not draw the same numbers again.
        let mut tx = Transactions::new(candidate.vm.clone(), journal, seed ^ term.0.rotate_left(32));
        tx.set_now(now);
        if let Some(conflict) = conflict {
            let text =
                format!("the folder was refused, so the world starts on its stored content:\n{conflict}");
            tx.log.write(now, true, text);
        }
        let (mut players, mut receipts, mut reader) =
            (Players::default(), Receipts::default(), RowReader::default());
        stored.consume(|key, row| {
            let parts = (players.sessions_mut(), &mut receipts, &mut live);
            reader.read(&mut tx, parts, key, row).ok_or_else(|| damaged(key))
        })?;
        tx.state
            .borrow_mut()
            .services
            .mix_into_keys([seed, term.0, now.0].map(u64::to_le_bytes).as_flattened());
        let services = ServiceRunner::restore(&mut tx);
        live.make_live(&mut tx, &mut Preparation::default(), candidate, false)?;
        // The very first commit has a new term, which fences out the process that this one replaces.
        let mut custody = Custody::new(Term(term.0 + 1));
        // Stored bodies are indexed before anything follows from a change to one.
        custody.restore(&mut tx, reader.bodies());
        let sign_in = SignIn::new([seed, term.0].map(u64::to_le_bytes).as_flattened());
        let (timers, scatter, admin, scheduler) = Default::default();
        let mut rules = Self {
            tx,
            custody,
            players,
            sign_in,
            receipts,
            timers,
            scatter,
            services,
            scripts: ScriptRunner::default(),
            live,
            admin,
            scheduler,
            stopped: false,
        };
        rules.apply_effects();
        Ok(rules)
    }

    /// Whether the rules are serving: they have a manager, and know who owns every body.
    pub fn ready(&self) -> bool {
        self.custody.is_settled() && !self.stopped
    }

    /// Whether nothing is waiting to be stored or sent, other than routine saves of moving bodies.
    pub fn idle(&self) -> bool {
        self.tx.journal.is_idle()
            && self.tx.backlog.is_empty()
            && !self.is_unsettled()
            && !self.players.has_messages()
            && !self.scatter.has_work()
            && self.admin.is_idle()
    }

    /// The live content, without its rules.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.tx.catalog()
    }

    /// An entity's body as it was last saved, if it has one in a world.
    pub fn stored_body(&self, id: EntityId) -> Option<BodyView> {
        stored_body(&self.tx, id)
    }

    /// An entity's record as it was last saved, if it has a body in a world.
    pub fn stored_record(&self, id: EntityId) -> Option<BodyRecord> {
        self.tx
            .state
            .borrow()
            .entities
            .body(id)
            .filter(|body| body.present)
            .map(|body| body.record.to_record())
    }

    /// What the rules say of themselves when surveyed.
    pub fn report(&self) -> NodeReport {
        let (differs_from_folder, script_errors) = (self.live.differences(), self.tx.log.error_count());
        NodeReport { ready: self.ready(), differs_from_folder, script_errors, ..NodeReport::default() }
    }

    /// Lets the rules time their handlers and reloads, and end a turn that takes longer than its cost suggests.
    pub fn set_stopwatch(&mut self, stopwatch: Box<dyn Fn() -> Duration>) {
        self.tx.set_stopwatch(stopwatch);
    }

    /// The script errors since the last call, with their tracebacks, for a test harness.
    pub fn take_errors(&mut self) -> Vec<String> {
        self.tx.log.take_errors()
    }

    /// Gives the rules what they make tokens and salts from. Without it they use their seed, which suits only a test.
    pub fn set_entropy(&mut self, entropy: [u8; 32]) {
        self.sign_in.secrets().set_key(entropy);
        self.tx.state.borrow_mut().services.mix_into_keys(&entropy);
    }

    /// Brings the entities that a burst of verbs names into the processor's cache, and changes nothing.
    pub fn prefetch<'a>(&self, acts: impl Iterator<Item = &'a Act>) {
        verbs::prefetch(&self.tx.state.borrow(), acts);
    }

    /// What must be stored next. There is no other until [`Self::committed`] has been called.
    pub fn take_commit(&mut self) -> Option<Commit> {
        self.settle();
        let Transactions { state, journal, backlog, .. } = &mut self.tx;
        let state = state.borrow();
        journal.is_due(state.now).then(|| {
            self.admin.archive().commit_taken(self.live.history());
            self.services.commit_taken();
            let sessions = self.players.sessions();
            journal.take_commit(&state, backlog, self.custody.term(), |key, to| sessions.store_row(key, to))
        })
    }

    /// The last commit taken is durable, so what waited for it is sent.
    pub fn committed(&mut self, now: Time, out: &mut Outbox) {
        self.tx.set_now(now);
        self.tx.journal.committed(out);
        self.admin.archive().commit_durable();
        self.services.commit_durable(&self.tx);
        self.settle();
        self.tx.journal.release(out);
    }

    /// What must be read from the store next. There is no other until [`Self::archive_done`] has been called.
    pub fn take_archive_job(&mut self) -> Option<ArchiveJob> {
        self.admin.archive().take_job(self.live.history())
    }

    /// Carries out the request that waited for the last job taken.
    pub fn archive_done(&mut self, now: Time, outcome: ArchiveOutcome) {
        self.tx.set_now(now);
        self.with_admin(|admin, targets| admin.archive_done(targets, outcome));
        self.apply_effects();
    }

    /// The next password to work on. Its outcome goes to [`Self::password_done`].
    pub fn take_password_job(&mut self) -> Option<PasswordJob> {
        self.sign_in.take_job()
    }

    /// Finishes a sign-up or a sign-in. The answer leaves with the next commit.
    pub fn password_done(&mut self, now: Time, outcome: PasswordOutcome) {
        self.tx.set_now(now);
        if !self.stopped
            && let Some(verdict) = self.sign_in.password_done(&mut self.tx, outcome)
        {
            self.players.admit(&mut self.tx, verdict);
        }
        self.apply_effects();
    }

    /// The attempts at outside services that can be made now. Each one's outcome goes to [`Self::service_answered`].
    pub fn take_service_calls(&mut self) -> Vec<ServiceCall> {
        if self.stopped { Vec::new() } else { self.services.take_calls(&self.tx) }
    }

    /// Takes the outcome of an attempt. The answer, or the next attempt, follows in a later turn.
    pub fn service_answered(&mut self, now: Time, id: u64, outcome: ServiceOutcome) {
        self.tx.set_now(now);
        self.services.attempted(&mut self.tx, id, outcome);
    }

    /// The next question for an OpenID Connect provider. Its outcome goes to [`Self::provider_done`].
    pub fn take_provider_job(&mut self) -> Option<ProviderJob> {
        self.sign_in.take_provider_job()
    }

    pub fn provider_done(&mut self, now: Time, outcome: ProviderOutcome) {
        self.tx.set_now(now);
        if !self.stopped {
            self.sign_in.provider_done(&mut self.tx, outcome);
        }
    }

    /// Whether the commit just taken erases an account, so that the store should be purged after it.
    pub fn take_purge_request(&mut self) -> bool {
        self.tx.journal.take_purge_request()
    }

    /// Runs Lua from outside the rules, which is a game's test, as one transaction.
    pub(crate) fn run_external<R>(&mut self, now: Time, run: impl FnOnce(&SharedState) -> R) -> R {
        self.tx.set_now(now);
        let result = run(&self.tx.state);
        self.tx.log.collect(&mut self.tx.state.borrow_mut());
        self.tx.accept_steps();
        self.finish_step();
        result
    }

    /// Works until nothing is due, the turn is over, or the store must catch up.
    fn take_turn(&mut self) {
        let (mut spent, mut before) = (0, (work_done(), self.tx.profile().read_stopwatch()));
        while spent < TURN_COST && !self.tx.journal.is_full() {
            let Some(lane) =
                self.scheduler.next(|lane| self.due(lane).is_some_and(|due| due <= self.tx.now()))
            else {
                return self.scheduler = Default::default();
            };
            let native_cost = self.step(lane);
            self.finish_step();
            let after = (work_done(), self.tx.profile().read_stopwatch());
            let instructions = STEP_COST + native_cost + (after.0 - before.0);
            let cost = instructions.max(cost_of(after.1.saturating_sub(before.1)));
            self.scheduler.charge(lane, cost);
            self.tx.journal.add_work(instructions);
            (spent, before) = (spent + cost, after);
        }
    }

    /// When a kind of work will next have something to do.
    fn due(&self, lane: Lane) -> Option<Time> {
        let (tx, at_once) = (&self.tx, |busy: bool| busy.then(|| self.tx.now()));
        match lane {
            Lane::AdminRequests => at_once(self.admin.has_new()),
            Lane::Changes => at_once(self.admin.is_preparing()),
            _ if self.stopped || self.admin.stops_play() => None,
            Lane::Calls => at_once(tx.backlog.has_calls()),
            // A sensor must hear that a body has left before it hears that it is back.
            Lane::Answers | Lane::Events if tx.backlog.has_calls() => None,
            Lane::Answers => at_once(tx.backlog.has_answers()),
            Lane::Events => at_once(tx.backlog.has_events()),
            Lane::WaitingVerbs => self.players.next_waiting_verb(tx),
            Lane::Clients => at_once(self.players.has_messages()),
            Lane::Quits => self.players.sessions().next_deadline(),
            Lane::Timers => tx.state.borrow().timers.next_due(),
            Lane::Expiries => tx.state.borrow().next_due_row().map(|(due, _)| due),
            Lane::Scatter => at_once(self.scatter.has_work()),
            Lane::Dormancy => self.players.next_dormancy_review(),
            Lane::Screens => self.players.next_redraw(),
            Lane::Services => self.services.next_due(tx.now()),
            Lane::Scripts => self.scripts.next_due(tx),
        }
    }

    /// Does one piece of work, and gives what it has cost besides its Lua and [`STEP_COST`].
    fn step(&mut self, lane: Lane) -> u64 {
        let Self { tx, custody, players, sign_in, receipts, timers, .. } = self;
        match lane {
            Lane::Calls => custody.run_next_call(tx),
            Lane::Answers | Lane::Events => custody.serve_next_body(tx, lane == Lane::Answers),
            Lane::WaitingVerbs => players.resume_next_verb(tx, receipts),
            Lane::Clients => players.serve_next(tx, sign_in, receipts),
            Lane::AdminRequests => self.with_admin(AdminRequests::serve_next),
            Lane::Changes => self.with_admin(AdminRequests::prepare_next_change),
            Lane::Quits => players.sessions_mut().quit_next_expired(tx),
            Lane::Timers => {
                if let Some(actor) = timers.fire_next(tx, |entity| players.take_waiting_actor(entity)) {
                    players.resume_verb(tx, receipts, actor);
                }
            }
            Lane::Expiries => expire_next(tx),
            Lane::Scatter => return self.scatter.step(tx),
            Lane::Dormancy => players.review_next_creature(tx),
            Lane::Screens => players.draw_next(tx),
            Lane::Services => self.services.step(tx),
            Lane::Scripts => self.scripts.step(tx),
        }
        0
    }

    fn with_admin(&mut self, work: impl FnOnce(&mut AdminRequests, &mut AdminTargets)) {
        let Self { tx, live, sign_in, receipts, admin, .. } = self;
        work(admin, &mut AdminTargets { tx, live, sign_in, receipts, stopped: self.stopped });
    }

    /// Runs the handlers that a piece of work has called for, such as `on_leave`, and applies the effects of it all.
    fn finish_step(&mut self) {
        self.custody.run_follow_ups(&mut self.tx);
        self.apply_effects();
    }

    /// Lets each part act on the transactions so far. None of this runs Lua.
    fn apply_effects(&mut self) {
        self.custody.apply_effects(&mut self.tx);
        self.players.apply_effects(&mut self.tx);
        self.timers.apply_effects(&mut self.tx);
        self.scatter.apply_effects(&mut self.tx);
        self.live.apply_effects(&mut self.tx);
        self.services.apply_effects(&mut self.tx);
    }

    fn is_unsettled(&self) -> bool {
        self.custody.has_work(&self.tx) || self.players.has_work(&self.tx)
    }

    /// Does all that follows from the transactions so far, so that it is stored and sent along with them.
    fn settle(&mut self) {
        loop {
            self.players.review_accounts(&mut self.tx);
            self.custody.settle(&mut self.tx);
            self.apply_effects();
            if !self.custody.has_work(&self.tx) {
                break;
            }
        }
        self.players.publish(&mut self.tx);
        self.tx.journal.queue_replies();
    }
}

impl Core for Conceptual {
    fn link_up(&mut self, now: Time, peer: &Peer, _: &mut Outbox) {
        self.tx.set_now(now);
        match peer.role {
            Role::Manager => self.custody.add_manager(&mut self.tx, peer.id),
            Role::Gateway => self.players.add_gateway(&mut self.tx, peer.id, false),
            Role::Brain => {
                self.players.add_gateway(&mut self.tx, peer.id, true);
                self.scripts.add_brain_node(peer.id);
            }
            _ => {}
        }
    }

    fn link_down(&mut self, now: Time, peer: NodeId, _: &mut Outbox) {
        self.tx.set_now(now);
        self.tx.journal.forget(peer);
        self.admin.link_down(peer);
        self.custody.link_down(peer);
        self.scripts.link_down(peer);
        self.sign_in.forget(|(gateway, _)| gateway == peer);
        self.players.link_down(&mut self.tx, peer);
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        self.tx.set_now(now);
        let Message::Conceptual(message) = message else { return };
        match message {
            ToConceptual::StatusRequest(number) => {
                out.send(from, ToManager::StatusReport(number, self.report()))
            }
            ToConceptual::Stop => {
                self.settle();
                self.stopped = true;
                self.tx.journal.make_urgent();
                self.tx.journal.reply(from, ToManager::Stopped);
            }
            ToConceptual::Command(call, command) => self.admin.push(from, call, command),
            _ if self.stopped => {}
            // What a manager that has been replaced says may be older than what its successor has.
            ToConceptual::CallRoll
            | ToConceptual::RollDone(_)
            | ToConceptual::Opened(_)
            | ToConceptual::Closed(_)
            | ToConceptual::Saves(..)
                if self.custody.manager() != Some(from) => {}
            ToConceptual::CallRoll => self.custody.call_roll(&mut self.tx),
            ToConceptual::RollDone(term) => self.custody.end_roll(term),
            ToConceptual::Opened(zones) => self.custody.open_zones(&mut self.tx, zones),
            ToConceptual::Closed(zones) => self.custody.close_zones(&zones),
            ToConceptual::Saves(term, saves) => self.custody.store_saves(&mut self.tx, term, saves),
            ToConceptual::Asset(hash) => {
                out.send(from, ToGateway::Asset(hash, self.tx.vm().content.assets.bytes(hash)))
            }
            ToConceptual::BrainLog(brain, line, error) => {
                self.tx.log.brain(self.tx.now(), &brain, line, error)
            }
            ToConceptual::ScriptDone(owner, outcome) => self.scripts.receive(from, owner, *outcome),
            about_clients => self.players.receive(&mut self.tx, from, about_clients),
        }
        self.apply_effects();
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        self.tx.set_now(now);
        self.take_turn();
        self.settle();
        self.tx.journal.release(out);
    }

    fn next_wake(&self) -> Option<Time> {
        let journal = &self.tx.journal;
        let at_once = (self.is_unsettled() || journal.has_free_messages()).then(|| self.tx.now());
        let turn =
            Lane::ALL.into_iter().filter_map(|lane| self.due(lane)).min().filter(|_| !journal.is_full());
        let trust = self.players.next_trust_review().filter(|_| !self.stopped);
        [at_once, turn, trust, journal.deadline()].into_iter().flatten().min()
    }
}
