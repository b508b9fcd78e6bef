//! The manager: who is in the cluster, and the roll call. It stores nothing; what it knows, it can ask for again.

mod balance;
mod commands;
mod losses;
mod placement;
mod routing;
mod survey;
mod zones;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::message::{Message, ToConceptual, ToDynamic, ToGateway, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::catalog::Catalog;
use dee_model::ids::{NodeId, Term, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::time::Time;

use commands::Errands;
use losses::Losses;
pub use placement::Dealing;
use placement::Placement;
use routing::Directory;
use survey::Surveys;

/// How long a new manager waits for the dynamic nodes that it expects, before it does without them.
const MUSTER: Duration = Duration::from_secs(3);

/// How a manager runs its cluster.
#[derive(Clone, Debug)]
pub struct ManagerSettings {
    /// The dynamic nodes that must have joined for the cluster to be ready.
    pub dynamic_nodes: usize,
    /// The gateways that must have joined for the cluster to be ready.
    pub gateways: usize,
    /// The brain nodes that must have joined for the cluster to be ready.
    pub brains: usize,
    /// How zones are given to nodes.
    pub dealing: Dealing,
}

impl Default for ManagerSettings {
    fn default() -> Self {
        Self { dynamic_nodes: 1, gateways: 1, brains: 0, dealing: Dealing::ByLoad }
    }
}

/// How far the present roll call has got.
#[derive(Debug)]
enum Roll {
    /// The rules have yet to commit a term for it.
    Awaited,
    /// These nodes have yet to answer.
    Calling(BTreeSet<NodeId>),
    Done,
}

/// The manager's core.
#[derive(Debug)]
pub struct Manager {
    me: Peer,
    settings: ManagerSettings,
    peers: BTreeMap<NodeId, Peer>,
    rules: Option<NodeId>,
    term: Term,
    catalog: Option<Arc<Catalog>>,
    roll: Roll,
    /// When to stop waiting for expected nodes; none before the first link, and after the first roll call.
    muster_ends: Option<Time>,
    /// Whether a roll call has been completed, after which a joining node's own zones count for nothing.
    mustered: bool,
    placement: Placement,
    directory: Directory,
    surveys: Surveys,
    errands: Errands,
    losses: Losses,
}

impl Manager {
    /// A manager that knows of no other node.
    pub fn new(me: Peer, settings: ManagerSettings) -> Self {
        Self {
            me,
            placement: Placement::new(settings.dealing),
            settings,
            peers: BTreeMap::new(),
            rules: None,
            term: Term::default(),
            catalog: None,
            roll: Roll::Awaited,
            muster_ends: None,
            mustered: false,
            directory: Directory::default(),
            surveys: Surveys::default(),
            errands: Errands::default(),
            losses: Losses::default(),
        }
    }

    /// Whether every role has joined, every body is accounted for and a player could appear.
    pub fn ready(&self) -> bool {
        self.lacks().is_none()
    }

    /// What keeps the cluster from being ready, in words.
    pub fn lacks(&self) -> Option<&'static str> {
        let short_of = |role, wanted: usize| self.nodes(role).count() < wanted;
        Some(match self.roll {
            _ if self.errands.stopping() => "its end",
            _ if short_of(Role::Dynamic, self.settings.dynamic_nodes.max(1)) => "a dynamic node",
            _ if short_of(Role::Gateway, self.settings.gateways) => "a gateway",
            _ if short_of(Role::Brain, self.settings.brains) => "a brain node",
            Roll::Awaited => "the rules",
            Roll::Calling(_) => "the roll call",
            Roll::Done if self.spawn_zones().iter().all(|zone| self.placement.holder(*zone).is_some()) => {
                return None;
            }
            Roll::Done => "the spawn point to load",
        })
    }

    /// The name of the node that holds a zone, if it is loaded.
    pub fn holder(&self, zone: ZoneId) -> Option<&str> {
        Some(&self.peers.get(&self.placement.holder(zone)?)?.name)
    }

    fn nodes(&self, role: Role) -> impl Iterator<Item = NodeId> {
        self.peers.values().filter(move |peer| peer.role == role).map(|peer| peer.id)
    }

    /// Every node that is serving, this one included: not operators, nor rules that have no term.
    fn members(&self) -> impl Iterator<Item = &Peer> {
        self.peers.values().chain([&self.me]).filter(|peer| match peer.role {
            Role::Conceptual => self.rules == Some(peer.id),
            role => role != Role::Operator,
        })
    }

    fn tell_rules(&self, message: ToConceptual, out: &mut Outbox) {
        if let Some(rules) = self.rules {
            out.send(rules, message);
        }
    }

    fn tell_dynamics(&self, message: &ToDynamic, out: &mut Outbox) {
        self.nodes(Role::Dynamic).for_each(|node| out.send(node, message.clone()));
    }

    fn send_roster(&self, now: Time, out: &mut Outbox) {
        let roster: Vec<Peer> = self.members().cloned().collect();
        for peer in roster.iter().filter(|peer| peer.id != self.me.id) {
            out.send(peer.id, Message::Roster(roster.clone(), now));
        }
    }

    fn dynamic_joined(&mut self, peer: &Peer, out: &mut Outbox) {
        self.placement.add_node(peer.id, &peer.name);
        let Some(catalog) = &self.catalog else { return };
        out.send(peer.id, ToDynamic::Roll(self.term, catalog.clone()));
        if let Roll::Calling(waiting) = &mut self.roll {
            waiting.insert(peer.id);
        }
        if self.mustered {
            out.send(peer.id, ToDynamic::Zones(self.placement.map()));
        }
    }

    /// Asks for a new term, because bodies or messages may have been lost.
    fn ask_for_roll(&mut self, out: &mut Outbox) {
        if !matches!(self.roll, Roll::Awaited) && !self.errands.stopping() {
            self.roll = Roll::Awaited;
            self.tell_rules(ToConceptual::CallRoll, out);
        }
    }

    /// Only one process can commit a term, so the one with the latest is the rules, whoever else is linked.
    fn call_roll(&mut self, now: Time, rules: NodeId, term: Term, catalog: Arc<Catalog>, out: &mut Outbox) {
        if self.rules.replace(rules) != Some(rules) {
            self.rules_lost(out);
            self.send_roster(now, out);
        }
        self.term = term;
        self.tell_dynamics(&ToDynamic::Roll(term, catalog.clone()), out);
        self.catalog = Some(catalog);
        self.roll = Roll::Calling(self.nodes(Role::Dynamic).collect());
        self.placement.abandon_openings();
    }

    fn finish_roll(&mut self, now: Time, out: &mut Outbox) {
        if self.nodes(Role::Dynamic).count() >= self.settings.dynamic_nodes
            || self.muster_ends.is_some_and(|ends| now >= ends)
        {
            self.muster_ends = None;
        }
        if self.muster_ends.is_none() && matches!(&self.roll, Roll::Calling(waiting) if waiting.is_empty()) {
            self.roll = Roll::Done;
            self.mustered = true;
            self.tell_rules(ToConceptual::RollDone(self.term), out);
            self.announce(&self.placement.map(), out);
            self.placement.reopen();
            self.placement.want(self.spawn_zones());
        }
    }

    fn hear_rules(&mut self, now: Time, message: ToManager, out: &mut Outbox) {
        match message {
            ToManager::Catalog(catalog) => {
                self.tell_dynamics(&ToDynamic::Catalog(catalog.clone()), out);
                self.catalog = Some(catalog);
            }
            ToManager::ZoneContents(fill) => self.route_fill(now, fill, out),
            ToManager::Load(zone, records) => self.route_load(zone, records, out),
            ToManager::Scenery(zones, change) => self.route_scenery(&zones, &change, out),
            ToManager::BodyMessages(mail) => self.route_mail(mail, out),
            ToManager::Answer(call, answer) => self.rules_answered(call, answer, out),
            ToManager::Stopped => self.stopped(out),
            other => tracing::warn!(?other, "the manager ignored a message from the rules"),
        }
    }

    fn hear_dynamic(&mut self, now: Time, from: NodeId, message: ToManager, out: &mut Outbox) {
        match message {
            ToManager::Holding(zones) if !self.mustered => self.placement.adopt(from, &zones),
            ToManager::Draining => self.placement.mark_drained(from),
            ToManager::Pinned(zones) => self.placement.adopt_pins(from, &zones),
            ToManager::Saves(term, saves) => self.route_saves(from, term, saves, out),
            ToManager::RollAnswered(term) if term == self.term => {
                if let Roll::Calling(waiting) = &mut self.roll {
                    waiting.remove(&from);
                }
            }
            ToManager::LinkLost => self.ask_for_roll(out),
            ToManager::Quiet(zones) => self.close_zones(from, zones, out),
            ToManager::Workload(loads) => self.placement.measure(now, from, &loads),
            ToManager::Halted => self.errands.halted(from),
            ToManager::Holding(_) | ToManager::RollAnswered(_) => {}
            other => tracing::warn!(?other, "the manager ignored a message from a dynamic node"),
        }
    }
}

impl Core for Manager {
    fn link_up(&mut self, now: Time, peer: &Peer, out: &mut Outbox) {
        if !self.mustered && peer.role != Role::Operator {
            self.muster_ends = Some(now + MUSTER);
        }
        self.peers.insert(peer.id, peer.clone());
        match peer.role {
            Role::Dynamic => self.dynamic_joined(peer, out),
            Role::Gateway | Role::Brain => out.send(peer.id, ToGateway::Zones(self.placement.map())),
            Role::Manager | Role::Conceptual | Role::Operator => return,
        }
        self.send_roster(now, out);
    }

    fn link_down(&mut self, now: Time, node: NodeId, out: &mut Outbox) {
        let Some(peer) = self.peers.remove(&node).filter(|peer| peer.role != Role::Operator) else { return };
        self.surveys.forget(node);
        self.losses.note(now, &peer, self.placement.is_draining(node));
        if self.rules == Some(node) {
            self.rules = None;
            self.roll = Roll::Awaited;
            self.rules_lost(out);
        } else if peer.role == Role::Dynamic {
            let lost = self.placement.remove_node(node);
            self.directory.forget(node);
            self.errands.halted(node);
            if !self.errands.stopping() {
                self.announce(&lost, out);
            }
            self.ask_for_roll(out);
        }
        self.send_roster(now, out);
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        let (Message::Manager(message), Some(peer)) = (message, self.peers.get(&from)) else { return };
        match (peer.role, message) {
            (Role::Operator, ToManager::Command(number, command)) => {
                self.command(now, from, number, command, out)
            }
            (_, ToManager::Need(zones)) => self.placement.want(zones),
            (_, ToManager::StatusReport(number, report)) => self.surveys.record(number, from, report),
            (Role::Conceptual, ToManager::Roll(term, catalog)) if term >= self.term => {
                self.call_roll(now, from, term, catalog, out);
            }
            (Role::Conceptual, message) if self.rules == Some(from) => self.hear_rules(now, message, out),
            (Role::Dynamic, message) => self.hear_dynamic(now, from, message, out),
            (role, _) => {
                tracing::warn!(%role, "the manager ignored a message that is not that role's to send")
            }
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        for (node, zones) in self.placement.take_repinned() {
            out.send(node, ToDynamic::Pins(zones));
        }
        self.finish_roll(now, out);
        if self.dealing() {
            self.open_zones(now, out);
        }
        self.finish_surveys(now, out);
        self.run_errands(now, out);
    }

    fn next_wake(&self) -> Option<Time> {
        let balance = self.placement.next_balance().filter(|_| self.dealing());
        [self.muster_ends, balance, self.surveys.deadline(), self.errands.next_check()]
            .into_iter()
            .flatten()
            .min()
    }
}
