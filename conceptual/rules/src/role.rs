//! The rules as a role: what they do with each message, and when.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId};
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use rand_pcg::Pcg64Mcg;

use crate::accounts::Accounts;
use crate::custody::Custody;
use crate::journal::Journal;
use crate::live::{Archive, ArchiveJob, ArchiveOutcome, History, Placed};
use crate::log::Log;
use crate::players::{Creatures, Personal, Queues, Sessions, Subscriptions};
use crate::profile::Profile;
use crate::receipts::Receipts;
use crate::runtime::{Shared, Vm};
use crate::schedule::{Backlog, Inbox, PendingChanges, Scheduler};
use dee_store::Commit;

/// The core of the rules process.
pub struct Conceptual {
    pub(crate) state: Shared,
    pub(crate) rules: Rc<Vm>,
    pub(crate) random: Pcg64Mcg,
    pub(crate) journal: Journal,
    pub(crate) custody: Custody,
    pub(crate) sessions: Sessions,
    pub(crate) accounts: Accounts,
    pub(crate) receipts: Receipts,
    pub(crate) subscriptions: Subscriptions,
    pub(crate) personal: Personal,
    pub(crate) queues: Queues,
    pub(crate) creatures: Creatures,
    pub(crate) history: History,
    pub(crate) archive: Archive,
    pub(crate) placed: Placed,
    pub(crate) undos: crate::console::edit_mode::Undos,
    pub(crate) log: Log,
    pub(crate) profile: Profile,
    pub(crate) scheduler: Scheduler,
    pub(crate) inbox: Inbox,
    pub(crate) backlog: Backlog,
    pub(crate) changes: PendingChanges,
    /// Due timers of entities that are waiting for a zone's answer.
    pub(crate) waiting_timers: BTreeMap<EntityId, Vec<u64>>,
    /// Sensors, each with a body that has gone from the world while inside it.
    pub(crate) departures: VecDeque<(EntityId, EntityId)>,
    pub(crate) stopped: bool,
}

impl Conceptual {
    /// Whether the rules are serving: they have a manager, and know who owns every body.
    pub fn ready(&self) -> bool {
        self.custody.is_settled() && !self.stopped
    }

    /// Whether nothing is waiting to be stored or sent, other than routine saves of moving bodies.
    pub fn idle(&self) -> bool {
        self.journal.is_idle()
            && !self.has_loose_ends()
            && self.inbox.is_empty()
            && self.changes.is_empty()
            && self.archive.is_idle()
            && self.backlog.is_empty()
    }

    /// The live content, without its rules.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.state.borrow().schema.catalog.clone()
    }

    /// Lets the rules time their handlers and reloads, and end a turn that takes longer than its cost suggests.
    pub fn set_stopwatch(&mut self, stopwatch: Box<dyn Fn() -> Duration>) {
        self.profile.stopwatch = Some(stopwatch);
    }

    /// The script errors since the last call, with their tracebacks, for a test harness.
    pub fn take_errors(&mut self) -> Vec<String> {
        self.log.take_errors()
    }

    /// What must be stored next. There is no other until [`Self::committed`] has been called.
    pub fn take_commit(&mut self) -> Option<Commit> {
        self.settle();
        self.journal.is_due(self.now()).then(|| self.seal())
    }

    /// The last commit taken is durable, so what waited for it is sent.
    pub fn committed(&mut self, now: Time, out: &mut Outbox) {
        self.set_now(now);
        self.journal.landed(out);
        self.archive.commit_durable();
        self.settle();
        self.journal.release(out);
    }

    /// What must be read from the store next. There is no other until [`Self::archive_done`] has been called.
    pub fn take_archive_job(&mut self) -> Option<ArchiveJob> {
        self.archive.take_job(&self.history)
    }

    /// Carries out the command that waited for the last job taken.
    pub fn archive_done(&mut self, now: Time, outcome: ArchiveOutcome) {
        self.set_now(now);
        if let Some(pending) = self.archive.finish_job(outcome, &self.history) {
            self.try_command(pending);
        }
    }

    pub(crate) fn now(&self) -> Time {
        self.state.borrow().now
    }

    pub(crate) fn set_now(&mut self, now: Time) {
        let mut state = self.state.borrow_mut();
        state.now = state.now.max(now);
    }

    fn has_loose_ends(&self) -> bool {
        self.has_accounts_to_review()
            || !self.departures.is_empty()
            || self.custody.has_work()
            || self.creatures.has_work()
            || self.subscriptions.has_news()
            || !self.personal.news.is_empty()
    }

    /// Does all that follows from the transactions so far, so that it is stored and sent along with them.
    fn settle(&mut self) {
        loop {
            self.review_accounts();
            self.queue_departures();
            self.review_bodies();
            if self.departures.is_empty() && !self.custody.has_work() {
                break;
            }
        }
        self.deal_creatures();
        self.publish_fields();
        self.publish_personal();
        self.journal.gather();
    }

    /// What the rules say of themselves when surveyed.
    pub fn report(&self) -> NodeReport {
        let (differs_from_folder, script_errors) = (self.history.differences(), self.log.faults);
        NodeReport { ready: self.ready(), differs_from_folder, script_errors, ..NodeReport::default() }
    }
}

impl Core for Conceptual {
    fn link_up(&mut self, now: Time, peer: &Peer, _: &mut Outbox) {
        self.set_now(now);
        match peer.role {
            Role::Manager => {
                self.custody.manager = Some(peer.id);
                self.call_roll();
            }
            Role::Gateway | Role::Brain => {
                self.subscriptions.add_gateway(peer.id, peer.role == Role::Brain);
                self.journal.send(peer.id, ToGateway::Catalog(self.catalog()));
                if peer.role == Role::Brain {
                    self.add_brain_node(peer.id);
                }
            }
            _ => {}
        }
    }

    fn link_down(&mut self, now: Time, peer: NodeId, _: &mut Outbox) {
        self.set_now(now);
        self.journal.forget(peer);
        self.inbox.forget(peer);
        if self.custody.manager == Some(peer) {
            self.custody.lose_manager();
        }
        self.subscriptions.remove_gateway(peer);
        self.creatures.remove_node(peer);
        self.lose_gateway(peer);
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        self.set_now(now);
        let Message::Conceptual(message) = message else { return };
        match message {
            ToConceptual::Survey(number) => out.send(from, ToManager::Surveyed(number, self.report())),
            ToConceptual::Stop => {
                self.settle();
                self.stopped = true;
                self.journal.hurry();
                self.journal.reply(from, ToManager::Stopped);
            }
            ToConceptual::Command(call, command) => self.inbox.push_command(from, call, command),
            _ if self.stopped => {}
            // What a manager that has been replaced says may be older than what its successor has.
            ToConceptual::CallRoll
            | ToConceptual::RollDone(_)
            | ToConceptual::Opened(_)
            | ToConceptual::Closed(_)
            | ToConceptual::Saves(..)
                if self.custody.manager != Some(from) => {}
            ToConceptual::CallRoll => self.call_roll(),
            ToConceptual::RollDone(term) => self.end_roll(term),
            ToConceptual::Opened(zones) => self.open_zones(zones),
            ToConceptual::Closed(zones) => self.custody.close_zones(&zones),
            ToConceptual::Saves(term, saves) => self.store_saves(term, saves),
            ToConceptual::Menu(connection, target, _) if self.inbox.is_crowded((from, connection)) => {
                self.journal.reply(from, ToGateway::Menu(connection, target, Vec::new()))
            }
            ToConceptual::Connect(connection, ..)
            | ToConceptual::Disconnect { connection, .. }
            | ToConceptual::Act(connection, ..)
            | ToConceptual::Menu(connection, ..)
            | ToConceptual::Strayed(connection, _) => self.inbox.push_client((from, connection), message),
            ToConceptual::Remeasured(connection, number, vantage) => {
                self.remeasured((from, connection), number, vantage)
            }
            ToConceptual::Locate(connection) => {
                self.actor_on((from, connection)).into_iter().for_each(|actor| self.send_whereabouts(actor))
            }
            ToConceptual::Heard(connection, number) => self.heard((from, connection), number),
            ToConceptual::Subscribe(entities) => self.subscriptions.subscribe(from, entities),
            ToConceptual::Asset(hash) => {
                out.send(from, ToGateway::Asset(hash, self.rules.content.assets.bytes(hash)))
            }
            ToConceptual::Violation(connection, violation) => {
                self.take_violation((from, connection), violation)
            }
            ToConceptual::BrainLog(brain, line, error) => {
                self.log.brain(self.state.borrow().now, &brain, line, error)
            }
            ToConceptual::Unsubscribe(entities) => self.subscriptions.unsubscribe(from, &entities),
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        self.set_now(now);
        self.take_turn();
        self.settle();
        self.journal.release(out);
    }

    fn next_wake(&self) -> Option<Time> {
        let at_once = (self.has_loose_ends() || self.journal.has_free_messages()).then(|| self.now());
        let trust = self.accounts.next_deadline().filter(|_| !self.stopped);
        [at_once, self.next_turn(), trust, self.journal.deadline()].into_iter().flatten().min()
    }
}
