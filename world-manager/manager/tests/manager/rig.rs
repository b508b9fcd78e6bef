//! A manager with rules that fill every zone at once, and nodes that answer every roll call.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::{AdminReply, AdminRequest};
use dee_cluster_protocol::message::{Message, ToConceptual, ToDynamic, ToManager, ZoneContents, ZoneLoad};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_manager::{Manager, ManagerSettings};
use dee_model::catalog::{Catalog, World};
use dee_model::ids::{NodeId, Term, WorldId, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::time::Time;

pub(crate) const RULES: NodeId = NodeId(100);
const OPERATOR: NodeId = NodeId(101);

pub(crate) fn zone(x: i32, z: i32) -> ZoneId {
    ZoneId { world: WorldId::MAIN, x, z }
}

pub(crate) fn square(side: i32) -> Vec<ZoneId> {
    (0..side * side).map(|index| zone(index / side - side / 2, index % side - side / 2)).collect()
}

pub(crate) struct Rig {
    pub(crate) manager: Manager,
    pub(crate) sent: Vec<(NodeId, Message)>,
    pub(crate) term: Term,
    now: Time,
    nodes: Vec<NodeId>,
}

impl Rig {
    pub(crate) fn new(dynamic_nodes: u64) -> Self {
        let settings =
            ManagerSettings { dynamic_nodes: dynamic_nodes as usize, gateways: 0, ..Default::default() };
        let manager = Manager::new(Peer::new(NodeId(99), "manager", Role::Manager), settings);
        let mut rig =
            Self { manager, sent: Vec::new(), term: Term(0), now: Time(1 << 50), nodes: Vec::new() };
        rig.link(&Peer::new(RULES, "conceptual", Role::Conceptual));
        rig.link(&Peer::new(OPERATOR, "operator", Role::Operator));
        let roll = rig.next_roll();
        rig.receive(RULES, roll);
        (1..=dynamic_nodes).for_each(|number| rig.join(number));
        assert!(rig.manager.ready());
        rig
    }

    pub(crate) fn join(&mut self, number: u64) {
        self.nodes.push(NodeId(number));
        self.link(&Peer::new(NodeId(number), &number.to_string(), Role::Dynamic));
    }

    pub(crate) fn lose(&mut self, number: u64) {
        self.nodes.retain(|node| node.0 != number);
        self.run(|manager, now, out| manager.link_down(now, NodeId(number), out));
    }

    pub(crate) fn receive(&mut self, from: NodeId, message: ToManager) {
        self.run(|manager, now, out| manager.receive(now, from, message.into(), out));
    }

    pub(crate) fn command(&mut self, command: AdminRequest) -> Result<AdminReply, String> {
        self.sent.clear();
        self.receive(OPERATOR, ToManager::Command(1, command));
        (0..5).for_each(|_| self.advance(Duration::from_millis(100)));
        let mut answers = self.sent.iter().filter_map(|(_, message)| match message {
            Message::Operator(1, answer) => Some(answer.clone()),
            _ => None,
        });
        answers.next().expect("an answer").map_err(|error| error.detail)
    }

    /// Each second, has every node report `load` for those of `zones` that it holds.
    pub(crate) fn work(
        &mut self,
        seconds: u32,
        zones: &[ZoneId],
        mut load: impl FnMut(ZoneId) -> (f32, [f32; 4]),
    ) {
        for _ in 0..seconds {
            for node in self.nodes.clone() {
                let held = zones.iter().filter(|zone| self.holder(**zone) == node.0);
                let loads = held.map(|zone| (*zone, load(*zone))).map(|(zone, (work, edges))| ZoneLoad {
                    zone,
                    work,
                    edges,
                });
                let loads = loads.collect();
                self.receive(node, ToManager::Workload(loads));
            }
            self.advance(Duration::from_secs(1));
        }
    }

    pub(crate) fn holder(&self, zone: ZoneId) -> u64 {
        self.manager.holder(zone).map_or(0, |name| name.parse().unwrap())
    }

    pub(crate) fn shares(&self, zones: &[ZoneId]) -> BTreeMap<u64, usize> {
        let mut shares = BTreeMap::new();
        zones.iter().for_each(|zone| *shares.entry(self.holder(*zone)).or_default() += 1);
        shares
    }

    pub(crate) fn advance(&mut self, time: Duration) {
        self.now += time;
        self.run(|_, _, _| {});
    }

    pub(crate) fn link(&mut self, peer: &Peer) {
        self.run(|manager, now, out| manager.link_up(now, peer, out));
    }

    fn next_roll(&mut self) -> ToManager {
        self.term.0 += 1;
        let worlds = [(WorldId::MAIN, World::new(WorldId::MAIN, "main"))].into();
        ToManager::Roll(self.term, Arc::new(Catalog { worlds, ..Catalog::default() }))
    }

    fn run(&mut self, call: impl FnOnce(&mut Manager, Time, &mut Outbox)) {
        let mut out = Outbox::default();
        call(&mut self.manager, self.now, &mut out);
        self.manager.wake(self.now, &mut out);
        let sent: Vec<_> = out.drain().collect();
        self.sent.extend(sent.iter().cloned());
        for (to, message) in sent {
            let replies = match message {
                Message::Conceptual(ToConceptual::CallRoll) => vec![self.next_roll()],
                Message::Conceptual(ToConceptual::Opened(zones)) => zones
                    .into_iter()
                    .map(|zone| {
                        ToManager::ZoneContents(ZoneContents {
                            zone,
                            scenery: vec![],
                            bodies: vec![],
                            land: Vec::new(),
                        })
                    })
                    .collect(),
                Message::Dynamic(ToDynamic::Roll(term, _)) => vec![ToManager::RollAnswered(term)],
                Message::Dynamic(ToDynamic::StatusRequest(number, _)) => {
                    vec![ToManager::StatusReport(number, NodeReport::default())]
                }
                _ => Vec::new(),
            };
            replies.into_iter().for_each(|reply| self.receive(to, reply));
        }
    }
}
