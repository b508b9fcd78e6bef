//! A whole cluster in one thread: starting and ending its nodes, and running its clock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use dee_conceptual::{Conceptual, Diagnostic, Folder, Store, StoreError};
use dee_dynamic::Dynamic;
use dee_protocol::ids::NodeId;
use dee_protocol::message::Message;
use dee_protocol::operator::{Answer, Command};
use dee_protocol::role::{Outbox, Peer, Role};
use dee_protocol::time::Time;
use dee_protocol::wire;
use dee_world_manager::{Dealing, Gateway, Manager, ManagerSettings};
use rand::RngExt;

use crate::network::{Conditions, Network, Packet};
use crate::node::{Node, Program};
use crate::player::Player;

/// Every run starts at midnight UTC on 1 January 2030.
const START: Time = Time(1_893_456_000_000_000);
/// How long, in virtual time, anything that should happen is waited for.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
/// A cluster that is still busy after this many passes at one instant is in a loop.
const MAX_PASSES_AN_INSTANT: usize = 1_000_000;
pub(crate) const OPERATOR: NodeId = NodeId(0);

/// The shape of a simulated cluster.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many dynamic nodes it starts with, named `dynamic-1` and so on.
    pub dynamic_nodes: usize,
    /// How many gateways it has, named `gateway-1` and so on.
    pub gateways: usize,
    /// Whether zones are dealt like a checkerboard, so that every border is a real one, and not by load.
    pub checkerboard: bool,
    /// The time that a message takes from one dynamic node to another.
    pub border_delay: Duration,
    /// The connection that each player starts with.
    pub conditions: Conditions,
    /// Decides everything random.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        let (border_delay, conditions) = Default::default();
        Self { dynamic_nodes: 2, gateways: 1, checkerboard: true, border_delay, conditions, seed: 0 }
    }
}

/// Why a simulated cluster could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum SimError {
    /// The game does not load.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Content(Vec<Diagnostic>),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The engine said no, for this reason.
    #[error("{0}")]
    Refused(String),
    /// This never happened.
    #[error("gave up waiting for {0}")]
    Stuck(&'static str),
}

/// The whole engine, with its players, on a virtual clock.
pub struct Cluster {
    pub(crate) options: Options,
    pub(crate) folder: Folder,
    pub(crate) now: Time,
    pub(crate) network: Network,
    pub(crate) nodes: BTreeMap<NodeId, Node>,
    pub(crate) players: BTreeMap<String, Player>,
    pub(crate) answers: BTreeMap<u64, Result<Answer, String>>,
    /// Numbers connections and commands.
    pub(crate) serial: u64,
    /// The instant, and the count of packets sent, at which clients last caught up.
    pub(crate) caught_up: (Time, u64),
    pub(crate) script_errors: Vec<String>,
    /// Each open link, from both ends.
    links: BTreeSet<(NodeId, NodeId)>,
    store: Store,
}

impl Cluster {
    /// Starts a fresh world, and returns once it is ready.
    pub fn start(folder: Folder, options: Options) -> Result<Self, SimError> {
        let mut cluster = Self {
            network: Network::new(options.seed),
            options,
            folder,
            now: START,
            nodes: BTreeMap::new(),
            players: BTreeMap::new(),
            answers: BTreeMap::new(),
            serial: 0,
            caught_up: Default::default(),
            script_errors: Vec::new(),
            links: BTreeSet::new(),
            store: Store::in_memory()?,
        };
        cluster.boot()?;
        Ok(cluster)
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Whether every role is serving.
    pub fn ready(&self) -> bool {
        let present = |role| self.nodes.values().any(|node| node.peer.role == role);
        present(Role::Manager) && present(Role::Conceptual) && self.nodes.values().all(Node::ready)
    }

    /// Runs the world for so many seconds.
    pub fn advance(&mut self, seconds: f64) {
        self.run_to(self.now + Duration::from_secs_f64(seconds));
    }

    /// Runs the world a tick at a time until `done`, or for `seconds` at most. Says whether it came true.
    pub fn advance_until(&mut self, seconds: f64, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let deadline = self.now + Duration::from_secs_f64(seconds);
        self.run_to(self.now);
        while !done(self) {
            if self.now >= deadline {
                return false;
            }
            self.run_to((self.now.tick() + 1).start());
        }
        true
    }

    pub(crate) fn wait_for(
        &mut self,
        what: &'static str,
        done: impl FnMut(&mut Self) -> bool,
    ) -> Result<(), SimError> {
        self.advance_until(PATIENCE.as_secs_f64(), done).then_some(()).ok_or(SimError::Stuck(what))
    }

    /// Stops every part gracefully, lets `downtime` pass, starts from the store and reconnects the players.
    pub fn restart(&mut self, downtime: Duration) -> Result<(), SimError> {
        self.command(Command::Stop)?;
        self.collect_script_errors();
        self.nodes.clear();
        self.links.clear();
        self.hang_up_on_players();
        self.now += downtime;
        self.boot()?;
        self.redial_players();
        self.wait_for("the players to reconnect", |cluster| {
            cluster.players.values().all(Player::is_in_or_out)
        })
    }

    /// Starts a node. The rules start from the store and the folder last given.
    pub fn start_node(&mut self, role: Role, name: &str) -> Result<(), SimError> {
        let peer = Peer::new(NodeId(self.network.random.random_range(1..u64::MAX)), name, role);
        let program = match role {
            Role::Manager => {
                let Options { dynamic_nodes, gateways, checkerboard, .. } = self.options;
                let dealing = if checkerboard { Dealing::Checkerboard } else { Dealing::ByLoad };
                Program::Manager(
                    Manager::new(peer.clone(), ManagerSettings { dynamic_nodes, gateways, dealing }).into(),
                )
            }
            Role::Conceptual => {
                let (stored, seed) = (self.store.load()?, self.network.random.random());
                let core = Conceptual::start(self.folder.clone(), stored, self.now, seed);
                Program::Conceptual(core.map_err(SimError::Content)?.into())
            }
            Role::Dynamic => Program::Dynamic(Dynamic::new(peer.id, dee_dynamic::Settings::default()).into()),
            Role::Gateway => Program::Gateway(Gateway::new().into()),
            Role::Operator => return Err(SimError::Refused("an operator is not a node".to_owned())),
        };
        let others: Vec<Peer> = self.nodes.values().map(|node| node.peer.clone()).collect();
        self.nodes.insert(peer.id, Node::new(peer.clone(), program));
        if role == Role::Manager {
            self.call(peer.id, |node, now, out| {
                node.stir().link_up(now, &Peer::new(OPERATOR, "operator", Role::Operator), out);
            });
        }
        others
            .iter()
            .filter(|other| [role, other.role].contains(&Role::Manager))
            .for_each(|other| self.link(&peer, other));
        Ok(())
    }

    /// Ends a node at once. What it had not sent, or not committed, is lost; so is what it had sent and is
    /// still in flight.
    ///
    /// # Panics
    /// If no node has that name.
    pub fn kill(&mut self, name: &str) {
        self.collect_script_errors();
        let dead = self.node_named(name);
        self.nodes.remove(&dead);
        let ends: Vec<_> = self.links.extract_if(.., |(a, b)| *a == dead || *b == dead).collect();
        for (peer, _) in ends {
            self.call(peer, |node, now, out| node.stir().link_down(now, dead, out));
        }
        self.hang_up_on_players();
    }

    /// Stops a node for so many seconds, as `SIGSTOP` would. Its links stay up.
    ///
    /// # Panics
    /// If no node has that name.
    pub fn freeze(&mut self, name: &str, seconds: f64) {
        let (id, thaws) = (self.node_named(name), self.now + Duration::from_secs_f64(seconds));
        self.nodes.entry(id).and_modify(|node| node.frozen.get_or_insert_default().0 = thaws);
    }

    fn node_named(&self, name: &str) -> NodeId {
        let node = self.nodes.values().find(|node| node.peer.name == name);
        node.unwrap_or_else(|| panic!("the cluster has no node {name:?}")).peer.id
    }

    fn boot(&mut self) -> Result<(), SimError> {
        self.start_node(Role::Manager, "manager")?;
        self.start_node(Role::Conceptual, "conceptual")?;
        for (role, count) in
            [(Role::Dynamic, self.options.dynamic_nodes), (Role::Gateway, self.options.gateways)]
        {
            (1..=count).try_for_each(|number| self.start_node(role, &format!("{role}-{number}")))?;
        }
        self.wait_for("the cluster to be ready", |cluster| cluster.ready())
    }

    fn link(&mut self, a: &Peer, b: &Peer) {
        if self.nodes.contains_key(&a.id) && self.nodes.contains_key(&b.id) && self.links.insert((a.id, b.id))
        {
            self.links.insert((b.id, a.id));
            self.call(a.id, |node, now, out| node.stir().link_up(now, b, out));
            self.call(b.id, |node, now, out| node.stir().link_up(now, a, out));
        }
    }

    /// Calls into a node, if it is alive, and sends what it says.
    pub(crate) fn call(&mut self, id: NodeId, call: impl FnOnce(&mut Node, Time, &mut Outbox)) {
        let Some(node) = self.nodes.get_mut(&id) else { return };
        let mut out = Outbox::default();
        call(node, self.now, &mut out);
        let from_dynamic = node.peer.role == Role::Dynamic;
        for (to, message) in out.drain() {
            if let Message::Operator(number, answer) = message {
                self.answers.insert(number, answer);
            } else if self.links.contains(&(id, to)) {
                let border = from_dynamic && self.nodes[&to].peer.role == Role::Dynamic;
                let arrival = if border { self.now + self.options.border_delay } else { self.now };
                self.network
                    .send_for(arrival, Packet::Link { from: id, to, message: wire::encode(&message) });
            }
        }
    }

    pub(crate) fn run_to(&mut self, end: Time) {
        loop {
            self.run_instant();
            if self.now >= end {
                return;
            }
            let next_tick = (!self.players.is_empty()).then(|| (self.now.tick() + 1).start());
            let wakes = self.nodes.values().filter_map(|node| node.next_wake(self.now));
            self.now = wakes.chain(self.network.next_arrival()).chain(next_tick).fold(end, Time::min);
            self.step_players();
        }
    }

    /// Does everything that can be done without time passing.
    fn run_instant(&mut self) {
        for _ in 0..MAX_PASSES_AN_INSTANT {
            self.send_for_players();
            while let Some(packet) = self.network.arrived(self.now) {
                match packet {
                    Packet::Link { from, to, message } => self.deliver(from, to, message),
                    Packet::Up { connection, reliable, bytes } => {
                        self.deliver_up(connection, reliable, &bytes)
                    }
                    Packet::Down { connection, output } => self.deliver_down(connection, output),
                }
            }
            self.send_for_players();
            let now = self.now;
            let due = self.nodes.values().filter(|node| node.next_wake(now).is_some_and(|time| time <= now));
            let due: Vec<NodeId> = due.map(|node| node.peer.id).collect();
            if due.is_empty() && self.network.next_arrival().is_none_or(|time| time > now) {
                return;
            }
            due.into_iter().for_each(|id| self.wake(id));
        }
        panic!("the cluster never comes to rest at one instant");
    }

    fn deliver(&mut self, from: NodeId, to: NodeId, bytes: Bytes) {
        let Some(node) = self.nodes.get_mut(&to).filter(|_| self.links.contains(&(from, to))) else { return };
        if let Some((_, backlog)) = &mut node.frozen {
            return backlog.push((from, bytes));
        }
        match wire::decode(&bytes).expect("a message decodes as it was encoded") {
            Message::Roster(peers) => {
                let me = node.peer.clone();
                peers.iter().filter(|peer| me.dials(peer)).for_each(|peer| self.link(&me, peer));
            }
            message => self.call(to, |node, now, out| node.stir().receive(now, from, message, out)),
        }
    }

    fn wake(&mut self, id: NodeId) {
        if let Some((_, backlog)) = self.nodes.get_mut(&id).and_then(|node| node.frozen.take()) {
            backlog.into_iter().for_each(|(from, bytes)| self.deliver(from, id, bytes));
        }
        self.call(id, |node, now, out| {
            node.stir().wake(now, out);
            node.stirred = false;
        });
        match self.nodes.get_mut(&id).map(|node| &mut node.program) {
            Some(Program::Conceptual(rules)) => {
                let Some(commit) = rules.take_commit() else { return };
                self.store.commit(&commit).expect("a store in memory takes every commit of its only writer");
                self.call(id, |node, now, out| {
                    node.stirred = true;
                    if let Program::Conceptual(rules) = &mut node.program {
                        rules.committed(now, out);
                    }
                });
            }
            Some(Program::Gateway(gateway)) => {
                let outputs: Vec<_> = gateway.drain_clients().collect();
                outputs.into_iter().for_each(|(connection, output)| self.send_down(connection, output));
            }
            _ => {}
        }
    }
}
