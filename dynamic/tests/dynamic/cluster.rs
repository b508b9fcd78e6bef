//! Nodes, the links between them, and the virtual clock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::entities::BodyView;
use dee_cluster_protocol::message::{Message, ToDynamic};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_dynamic::{Dynamic, Settings};
use dee_model::catalog::{Catalog, World};
use dee_model::ids::{EntityId, NodeId, WorldId, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::space::Vector;
use dee_model::time::{TICK_HZ, Tick, Time};

use crate::fake_gateway::FakeGateway;
use crate::fake_manager::FakeManager;

pub(crate) const MANAGER: NodeId = NodeId(100);
pub(crate) const GATEWAY: NodeId = NodeId(200);
pub(crate) const ZONE_M: f64 = 32.0;

pub(crate) fn v(x: f64, y: f64, z: f64) -> Vector {
    Vector::new(x, y, z)
}

pub(crate) fn zone(x: i32, z: i32) -> ZoneId {
    ZoneId { world: WorldId::MAIN, x, z }
}

#[track_caller]
pub(crate) fn assert_near(actual: Vector, expected: Vector, tolerance: f64) {
    let error = (actual - expected).norm();
    assert!(error <= tolerance, "{actual:?} is {error} from {expected:?}, over {tolerance}");
}

pub(crate) struct Cluster {
    pub(crate) now: Time,
    pub(crate) nodes: Vec<Dynamic>,
    pub(crate) rules: FakeManager,
    pub(crate) gateway: FakeGateway,
    /// How long each node's messages take to reach another.
    pub(crate) delays: Vec<Duration>,
    /// A frozen node hears and does nothing, and its messages wait for it.
    pub(crate) frozen: Option<usize>,
    pub(crate) border_messages: usize,
    settings: Settings,
    in_flight: BTreeMap<(Time, u64), (NodeId, NodeId, Message)>,
    last_arrival: BTreeMap<(NodeId, NodeId), Time>,
    sent: u64,
}

impl Cluster {
    /// Two nodes are dealt zones like a checkerboard, and four so that all four meet at every corner.
    pub(crate) fn new(nodes: usize) -> Self {
        Self::with(nodes, Duration::ZERO, Settings::default())
    }

    pub(crate) fn with(nodes: usize, delay: Duration, settings: Settings) -> Self {
        let world = World { zone_size: ZONE_M, ..World::new(WorldId::MAIN, "main") };
        let catalog = Catalog { worlds: [(world.id, world)].into(), ..Catalog::default() };
        let mut cluster = Self {
            now: Tick(100_000 * TICK_HZ).start(),
            nodes: Vec::new(),
            rules: FakeManager::new(catalog, nodes),
            gateway: FakeGateway::default(),
            delays: vec![delay; nodes],
            frozen: None,
            border_messages: 0,
            settings,
            in_flight: BTreeMap::new(),
            last_arrival: BTreeMap::new(),
            sent: 0,
        };
        cluster.start_nodes();
        cluster
    }

    fn start_nodes(&mut self) {
        let ids = (0..self.delays.len() as u64).map(NodeId);
        self.nodes = ids.clone().map(|id| Dynamic::new(id, self.settings)).collect();
        for (node, me) in self.nodes.iter_mut().zip(ids.clone()) {
            let others = ids.clone().filter(|id| *id != me).map(|id| (id, Role::Dynamic));
            for (id, role) in others.chain([(MANAGER, Role::Manager), (GATEWAY, Role::Gateway)]) {
                node.link_up(self.now, &Peer::new(id, "peer", role), &mut Outbox::default());
            }
        }
        self.rules.call_roll();
        self.settle();
    }

    /// Stops every node gracefully and starts new ones from the store, with no time passing.
    pub(crate) fn restart(&mut self) {
        self.rules.broadcast(&ToDynamic::Halt);
        self.settle();
        self.in_flight.clear();
        self.rules.forget_cluster();
        self.start_nodes();
    }

    pub(crate) fn change_catalog(&mut self, change: impl FnOnce(&mut Catalog)) {
        change(&mut self.rules.catalog);
        self.rules.catalog.version.0 += 1;
        self.rules.broadcast(&ToDynamic::Catalog(Arc::new(self.rules.catalog.clone())));
    }

    fn send(&mut self, from: NodeId, to: NodeId, message: Message) {
        let between_nodes = from < MANAGER && to < MANAGER;
        self.border_messages += usize::from(between_nodes);
        let delay = if between_nodes { self.delays[from.0 as usize] } else { Duration::ZERO };
        let last = self.last_arrival.entry((from, to)).or_default();
        *last = (*last).max(self.now + delay);
        self.sent += 1;
        self.in_flight.insert((*last, self.sent), (from, to, message));
    }

    fn is_frozen(&self, node: NodeId) -> bool {
        self.frozen == Some(node.0 as usize)
    }

    /// Delivers what is due, and wakes each node that is due or has heard something. False if none was.
    fn pass(&mut self) -> bool {
        let outgoing = std::mem::take(&mut self.rules.outgoing).into_iter().map(|sent| (MANAGER, sent));
        for (from, (node, message)) in
            outgoing.chain(self.gateway.take_outgoing().map(|sent| (GATEWAY, sent)))
        {
            self.send(from, NodeId(node as u64), message.into());
        }
        let due = self.in_flight.range(..(Time(self.now.0 + 1), 0));
        let due: Vec<_> = due.filter(|(_, (_, to, _))| !self.is_frozen(*to)).map(|(key, _)| *key).collect();
        let mut outboxes: Vec<Option<Outbox>> = self.nodes.iter().map(|_| None).collect();
        for key in &due {
            match self.in_flight.remove(key).expect("it was found") {
                (from, _, Message::Manager(message)) => self.rules.receive(from.0 as usize, message),
                (_, to, Message::Gateway(_)) if to != GATEWAY => {}
                (from, _, Message::Gateway(message)) => self.gateway.receive(from.0 as usize, message),
                (from, to, message) => {
                    let out = outboxes[to.0 as usize].get_or_insert_default();
                    self.nodes[to.0 as usize].receive(self.now, from, message, out);
                }
            }
        }
        let mut busy = !due.is_empty();
        for (index, out) in outboxes.into_iter().enumerate() {
            let due =
                self.frozen != Some(index) && self.nodes[index].next_wake().is_some_and(|at| at <= self.now);
            if let Some(mut out) = out.or_else(|| due.then(Outbox::default)) {
                busy = true;
                self.nodes[index].wake(self.now, &mut out);
                out.drain().for_each(|(to, message)| self.send(NodeId(index as u64), to, message));
            }
        }
        busy
    }

    /// Does everything that takes no time.
    pub(crate) fn settle(&mut self) {
        let passes = std::iter::from_fn(|| self.pass().then_some(())).take(100_000).count();
        assert!(passes < 100_000, "the cluster never settles");
    }

    pub(crate) fn run_ticks(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.gateway.tick();
            self.run_nodes_for_a_tick();
        }
    }

    /// Runs until just before the tick after the next, by when any node that waited has stepped.
    pub(crate) fn run_nodes_for_a_tick(&mut self) {
        let end = (self.now.tick() + 2).start() - Duration::from_micros(1);
        while self.now < end {
            self.settle();
            let awake = self.nodes.iter().enumerate().filter(|(index, _)| self.frozen != Some(*index));
            let wakes = awake.filter_map(|(_, node)| node.next_wake());
            let arrivals = self.in_flight.keys().map(|(at, _)| *at).find(|at| *at > self.now);
            self.now = wakes.chain(arrivals).fold(end, Time::min);
        }
        self.settle();
    }

    pub(crate) fn run(&mut self, seconds: f64) {
        self.run_ticks((seconds * TICK_HZ as f64).round() as u64);
    }

    /// Runs until a condition holds, and gives the seconds that it took.
    #[track_caller]
    pub(crate) fn run_until(&mut self, most_seconds: f64, done: impl Fn(&Self) -> bool) -> f64 {
        let start = self.now;
        self.settle();
        while !done(self) {
            assert!(self.now.seconds_after(start) < most_seconds, "not done in {most_seconds} s");
            self.run_ticks(1);
        }
        self.now.seconds_after(start)
    }

    /// Loads the sixteen zones round a corner, so that a scene starts at once however slow the links are.
    pub(crate) fn preload(&mut self, corner: Vector) {
        let (x, z) = ((corner.x / ZONE_M).round() as i32, (corner.z / ZONE_M).round() as i32);
        self.rules.open((-2..2).flat_map(|dx| (-2..2).map(move |dz| zone(x + dx, z + dz))));
        self.run(0.25);
    }

    /// Watches every zone that is loaded.
    pub(crate) fn watch(&mut self) {
        self.gateway.watch(self.rules.map.keys().copied().collect(), self.nodes.len());
        self.settle();
    }

    pub(crate) fn owner(&self, entity: EntityId) -> Option<usize> {
        let mut owners = (0..self.nodes.len()).filter(|node| self.nodes[*node].body(entity).is_some());
        let owner = owners.next();
        assert_eq!(owners.next(), None, "two nodes own {entity}");
        owner
    }

    pub(crate) fn view(&self, entity: EntityId) -> Option<BodyView> {
        self.nodes[self.owner(entity)?].body(entity)
    }

    /// Where a body is, or was last saved if it is in no node's hands.
    pub(crate) fn position(&self, entity: EntityId) -> Vector {
        self.view(entity).map_or_else(|| self.rules.record(entity).pose.position, |view| view.position)
    }

    pub(crate) fn velocity(&self, entity: EntityId) -> Vector {
        self.view(entity).map_or_else(|| self.rules.record(entity).velocity, |view| view.velocity)
    }

    pub(crate) fn all_asleep(&self, entities: &[EntityId]) -> bool {
        entities.iter().all(|entity| self.view(*entity).is_some_and(|view| view.asleep))
    }

    pub(crate) fn ghosts(&self) -> usize {
        self.nodes.iter().map(|node| node.ghosts().len()).sum()
    }

    /// Makes one pass of deliveries and wakes, for a test that interrupts something at every stage.
    pub(crate) fn single_step(&mut self) {
        if !self.pass() {
            self.now += Duration::from_millis(4);
        }
    }
}
