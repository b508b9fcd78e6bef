//! A whole cluster in one thread: starting and ending its nodes, and running its clock.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::{AdminRequest, AdminResult};
use dee_brain::Brain;
use dee_compiler::{Diagnostic, Folder};
use dee_conceptual::Conceptual;
use dee_dynamic::Dynamic;
use dee_gateway::Gateway;
use dee_manager::{Dealing, Manager, ManagerSettings};
use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use dee_store::StoreError;
use rand::RngExt;

use crate::disk::Disk;
use crate::links::Links;
use crate::network::{Conditions, Network, Packet};
use crate::player::Player;
use crate::process::{Node, Program};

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
    /// How many brain nodes it has, named `brain-1` and so on.
    pub brains: usize,
    /// Whether zones are dealt like a checkerboard, so that every border is a real one, and not by load.
    pub checkerboard: bool,
    /// The time that a message takes from one dynamic node to another.
    pub border_delay: Duration,
    /// The most that any message between nodes takes, beyond that.
    pub jitter: Duration,
    /// The most that a commit takes.
    pub commit_delay: Duration,
    /// How long the rules take over one Lua instruction. At zero, handlers take no time.
    pub instruction_time: Duration,
    /// The connection that each player starts with.
    pub conditions: Conditions,
    /// Decides everything random.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        let (border_delay, jitter, commit_delay, instruction_time, conditions) = Default::default();
        Self {
            dynamic_nodes: 2,
            gateways: 1,
            brains: 1,
            checkerboard: true,
            border_delay,
            jitter,
            commit_delay,
            instruction_time,
            conditions,
            seed: 0,
        }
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
    pub(crate) answers: BTreeMap<u64, AdminResult>,
    /// Numbers connections and commands.
    pub(crate) serial: u64,
    /// The instant, and the count of packets sent, at which clients last caught up.
    pub(crate) caught_up: (Time, u64),
    pub(crate) script_errors: Vec<String>,
    pub(crate) links: Links,
    pub(crate) disk: Disk,
    /// How fast the wall clock is on the host that the next manager starts on.
    pub(crate) wall_clock_lead: Duration,
    pub(crate) longest_turn: Duration,
    /// Set while a restart has yet to renew the players' passes.
    pub(crate) is_closed_to_players: bool,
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
            links: Links::default(),
            disk: Disk::new()?,
            wall_clock_lead: Duration::ZERO,
            longest_turn: Duration::ZERO,
            is_closed_to_players: false,
        };
        cluster.boot()?;
        Ok(cluster)
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The longest that the rules have worked without stopping to commit and to read their messages.
    pub fn longest_turn(&self) -> Duration {
        self.longest_turn
    }

    /// Makes the wall clock so many seconds fast, or right again, for the managers that start from now on.
    pub fn set_wall_clock_lead(&mut self, seconds: u64) {
        self.wall_clock_lead = Duration::from_secs(seconds);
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
        self.command(AdminRequest::Stop)?;
        self.collect_script_errors();
        self.nodes.clear();
        self.links = Links::default();
        self.hang_up_on_players();
        self.now += downtime;
        self.is_closed_to_players = true;
        self.boot()?;
        self.renew_passes()?;
        self.is_closed_to_players = false;
        self.redial_players();
        self.wait_for("the players to reconnect", |cluster| {
            cluster.players.values().all(Player::is_in_or_out)
        })
    }

    /// Starts a node. The rules start from the store and the folder last given.
    pub fn start_node(&mut self, role: Role, name: &str) -> Result<(), SimError> {
        let peer = Peer::new(NodeId(self.network.random.random_range(1..u64::MAX)), name, role);
        let mut clock_lead = Duration::ZERO;
        let program = match role {
            Role::Manager => {
                clock_lead = self.wall_clock_lead;
                let Options { dynamic_nodes, gateways, brains, checkerboard, .. } = self.options;
                let dealing = if checkerboard { Dealing::Checkerboard } else { Dealing::ByLoad };
                Program::Manager(
                    Manager::new(peer.clone(), ManagerSettings { dynamic_nodes, gateways, brains, dealing })
                        .into(),
                )
            }
            Role::Conceptual => {
                let (stored, seed) = (self.disk.load(peer.id)?, self.network.random.random());
                // Whole seconds keep every node's ticks in step with the players'.
                clock_lead = Duration::from_secs(
                    dee_conceptual::stored_time(&stored).since(self.now).as_secs_f64().ceil() as u64,
                );
                let core = Conceptual::start(self.folder.clone(), stored, self.now + clock_lead, seed);
                let (mut core, instruction_time) =
                    (core.map_err(SimError::Content)?, self.options.instruction_time);
                core.set_stopwatch(Box::new(move || script_time(instruction_time)));
                Program::Conceptual(core.into())
            }
            Role::Dynamic => Program::Dynamic(Dynamic::new(peer.id, dee_dynamic::Settings::default()).into()),
            Role::Gateway => Program::Gateway(Gateway::new().into()),
            Role::Brain => Program::Brain(Brain::new(self.network.random.random()).into()),
            Role::Operator => return Err(SimError::Refused("an operator is not a node".to_owned())),
        };
        let node =
            Node { clock_lead, clock_is_set: role == Role::Conceptual, ..Node::new(peer.clone(), program) };
        self.nodes.insert(peer.id, node);
        if role == Role::Manager {
            self.links.managers.push(peer.id);
            self.call(peer.id, |node, now, out| {
                node.stir().link_up(now, &Peer::new(OPERATOR, "operator", Role::Operator), out);
            });
        }
        self.redial();
        Ok(())
    }

    /// Ends a node at once. What it had not sent, or not committed, is lost.
    ///
    /// # Panics
    /// If no node has that name.
    pub fn kill(&mut self, name: &str) {
        self.end(self.node_named(name));
    }

    pub(crate) fn end(&mut self, id: NodeId) {
        self.collect_script_errors();
        if let Some((_, commit)) = self.nodes.remove(&id).and_then(|node| node.writing) {
            self.abandon_write(id, &commit);
        }
        self.sever(id);
        self.hang_up_on_players();
    }

    /// Stops a node for so many seconds, as `SIGSTOP` would. Its links stay up until their silence is noticed.
    ///
    /// # Panics
    /// If no node has that name.
    pub fn freeze(&mut self, name: &str, seconds: f64) {
        let (id, thaws) = (self.node_named(name), self.now + Duration::from_secs_f64(seconds));
        self.nodes.entry(id).and_modify(|node| node.frozen.get_or_insert_default().0 = thaws);
        for peer in self.nodes.keys().copied().collect::<Vec<_>>() {
            self.silence(id, peer, thaws);
        }
    }

    pub(crate) fn node_named(&self, name: &str) -> NodeId {
        let node = self.nodes.values().find(|node| node.peer.name == name);
        node.unwrap_or_else(|| panic!("the cluster has no node {name:?}")).peer.id
    }

    fn boot(&mut self) -> Result<(), SimError> {
        self.start_node(Role::Manager, "manager")?;
        self.start_node(Role::Conceptual, "conceptual")?;
        let Options { dynamic_nodes, gateways, brains, .. } = self.options;
        for (role, count) in
            [(Role::Dynamic, dynamic_nodes), (Role::Gateway, gateways), (Role::Brain, brains)]
        {
            (1..=count).try_for_each(|number| self.start_node(role, &format!("{role}-{number}")))?;
        }
        self.wait_for("the cluster to be ready", |cluster| cluster.ready())
    }

    pub(crate) fn run_to(&mut self, end: Time) {
        loop {
            self.run_instant();
            if self.now >= end {
                return;
            }
            let next_tick = self
                .players
                .values()
                .any(|player| player.closed.is_none())
                .then(|| (self.now.tick() + 1).start());
            let wakes = self.nodes.values().filter_map(|node| node.next_wake(self.now));
            self.now = wakes
                .chain(self.network.next_arrival())
                .chain(self.links.redial_at)
                .chain(next_tick)
                .fold(end, Time::min);
            if next_tick == Some(self.now) {
                self.step_players();
            }
        }
    }

    /// Does everything that can be done without time passing.
    fn run_instant(&mut self) {
        let now = self.now;
        if self.links.redial_at.is_some_and(|time| time <= now) {
            self.redial();
        }
        let mut due = Vec::new();
        for _ in 0..MAX_PASSES_AN_INSTANT {
            while let Some(packet) = self.network.arrived(now) {
                self.arrive(packet);
            }
            self.send_for_players();
            let nodes =
                self.nodes.values().filter(|node| node.next_wake(now).is_some_and(|time| time <= now));
            due.extend(nodes.map(|node| node.peer.id));
            if due.is_empty() && self.network.next_arrival().is_none_or(|time| time > now) {
                return;
            }
            due.drain(..).for_each(|id| self.wake(id));
        }
        panic!("the cluster never comes to rest at one instant");
    }

    fn arrive(&mut self, packet: Packet) {
        let to = match &packet {
            Packet::Link { to, .. } => Some(*to),
            Packet::Up { connection, .. } => self.gateway_of(*connection),
            Packet::Down { .. } => None,
        };
        if let Some((_, backlog)) = to.and_then(|to| self.nodes.get_mut(&to)?.frozen.as_mut()) {
            return backlog.push(packet);
        }
        match (packet, to) {
            (Packet::Link { from, to, link, message }, _) => self.deliver(from, to, link, message),
            (Packet::Up { connection, reliable, bytes }, Some(to)) => {
                self.deliver_up(to, connection, reliable, &bytes)
            }
            (Packet::Up { .. }, None) => {}
            (Packet::Down { connection, output }, _) => self.deliver_down(connection, output),
        }
    }

    fn wake(&mut self, id: NodeId) {
        if let Some((_, backlog)) = self.nodes.get_mut(&id).and_then(|node| node.frozen.take()) {
            backlog.into_iter().for_each(|packet| self.arrive(packet));
        }
        let began = script_time(self.options.instruction_time);
        self.call(id, |node, now, out| {
            node.stir().wake(now, out);
            node.stirred = false;
        });
        let turn = script_time(self.options.instruction_time) - began;
        self.longest_turn = self.longest_turn.max(turn);
        self.nodes.entry(id).and_modify(|node| node.busy_until = self.now + turn);
        self.serve_disk(id);
        if let Some(Program::Gateway(gateway)) = self.nodes.get_mut(&id).map(|node| &mut node.program) {
            let outputs: Vec<_> = gateway.drain_clients().collect();
            outputs.into_iter().for_each(|(connection, output)| self.send_down(connection, output));
        }
    }
}

/// The time that all the Lua run on this thread has taken, on a processor of this speed.
fn script_time(instruction_time: Duration) -> Duration {
    Duration::from_nanos(dee_script::work_done() * instruction_time.as_nanos() as u64)
}
