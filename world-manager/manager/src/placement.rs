//! Which node holds which zone, and which should.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dee_cluster_protocol::message::{ZoneLoad, ZoneMap};
use dee_model::ids::{NodeId, ZoneId};
use dee_model::time::Time;

use super::balance::{Layout, Plot};

/// How often measured load is looked at, while there is any.
const BALANCE_EVERY: Duration = Duration::from_secs(2);
/// How long a zone stays where it was moved to, so that placement cannot flap.
const SETTLING: Duration = Duration::from_secs(20);
/// The share of a zone's load that its latest report makes up.
const SMOOTHING: f32 = 0.5;

/// How zones are given to nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dealing {
    /// In compact groups of about equal measured work.
    ByLoad,
    /// So that every border is between two nodes and, given four, every corner between four. For tests.
    Checkerboard,
}

#[derive(Debug)]
struct Node {
    name: String,
    draining: bool,
}

#[derive(Debug)]
struct Held {
    node: NodeId,
    work: f32,
    edges: [f32; 4],
    settles: Time,
}

#[derive(Debug)]
pub(super) struct Placement {
    dealing: Dealing,
    nodes: BTreeMap<NodeId, Node>,
    held: BTreeMap<ZoneId, Held>,
    /// Zones whose contents the rules have been asked for, each with the node that will then hold it.
    opening: BTreeMap<ZoneId, NodeId>,
    /// Zones to ask the rules for, whether or not they have a holder.
    wanted: BTreeSet<ZoneId>,
    pins: BTreeMap<ZoneId, NodeId>,
    /// Nodes that have yet to be told of a change to their pins.
    repinned: BTreeSet<NodeId>,
    /// Whether nodes or pins have changed since zones were last checked against them.
    unsettled: bool,
    next_balance: Option<Time>,
}

impl Placement {
    pub(super) fn new(dealing: Dealing) -> Self {
        Self {
            dealing,
            nodes: BTreeMap::new(),
            held: BTreeMap::new(),
            opening: BTreeMap::new(),
            wanted: BTreeSet::new(),
            pins: BTreeMap::new(),
            repinned: BTreeSet::new(),
            unsettled: false,
            next_balance: None,
        }
    }

    pub(super) fn holder(&self, zone: ZoneId) -> Option<NodeId> {
        Some(self.held.get(&zone)?.node)
    }

    pub(super) fn zones_of(&self, node: NodeId) -> impl Iterator<Item = ZoneId> {
        self.held.iter().filter(move |(_, held)| held.node == node).map(|(zone, _)| *zone)
    }

    pub(super) fn map(&self) -> ZoneMap {
        ZoneMap {
            whole: true,
            zones: self.held.iter().map(|(zone, held)| (*zone, Some(held.node))).collect(),
        }
    }

    pub(super) fn next_balance(&self) -> Option<Time> {
        self.next_balance
    }

    pub(super) fn add_node(&mut self, node: NodeId, name: &str) {
        self.nodes.insert(node, Node { name: name.to_owned(), draining: false });
        self.unsettled = true;
    }

    /// Forgets a node and wants its zones elsewhere. Returns the change to the map.
    pub(super) fn remove_node(&mut self, node: NodeId) -> ZoneMap {
        self.nodes.remove(&node);
        self.pins.retain(|_, pinned| *pinned != node);
        self.wanted.extend(self.opening.extract_if(.., |_, to| *to == node).map(|(zone, _)| zone));
        let zones: Vec<_> =
            self.held.extract_if(.., |_, held| held.node == node).map(|(zone, _)| (zone, None)).collect();
        self.wanted.extend(zones.iter().map(|(zone, _)| zone));
        ZoneMap { whole: false, zones }
    }

    /// Takes a node's word for what it held under the previous manager.
    pub(super) fn adopt(&mut self, node: NodeId, zones: &[ZoneId]) {
        for zone in zones {
            self.held.entry(*zone).or_insert(Held {
                node,
                work: 0.0,
                edges: [0.0; 4],
                settles: Time::default(),
            });
        }
    }

    pub(super) fn is_draining(&self, node: NodeId) -> bool {
        self.nodes.get(&node).is_some_and(|node| node.draining)
    }

    /// Gives a node's zones to the others. False, with nothing changed, if there are no others.
    pub(super) fn drain(&mut self, node: NodeId) -> bool {
        let others = self.nodes.iter().any(|(id, other)| *id != node && !other.draining);
        if others {
            self.mark_drained(node);
        }
        others
    }

    pub(super) fn mark_drained(&mut self, node: NodeId) {
        self.nodes.entry(node).and_modify(|node| node.draining = true);
        self.pins.retain(|_, pinned| *pinned != node);
        self.repinned.insert(node);
        self.unsettled = true;
    }

    pub(super) fn undrain(&mut self, node: NodeId) {
        self.nodes.entry(node).and_modify(|node| node.draining = false);
        self.unsettled = true;
    }

    /// Keeps a zone on a node, which goes back into service if it was drained.
    pub(super) fn pin(&mut self, zone: ZoneId, node: NodeId) {
        self.undrain(node);
        self.repinned.extend(self.pins.insert(zone, node).into_iter().chain([node]));
        self.want([zone]);
        self.unsettled = true;
    }

    pub(super) fn pinned_to(&self, zone: ZoneId) -> Option<NodeId> {
        self.pins.get(&zone).copied()
    }

    pub(super) fn unpin(&mut self, zone: ZoneId) {
        self.repinned.extend(self.pins.remove(&zone));
    }

    /// Takes a node's word for what was pinned to it under the previous manager, unless that has been pinned since.
    pub(super) fn adopt_pins(&mut self, node: NodeId, zones: &[ZoneId]) {
        zones.iter().for_each(|zone| _ = self.pins.entry(*zone).or_insert(node));
        self.repinned.insert(node);
        self.unsettled = true;
    }

    /// The nodes whose pins have changed since the last call, each with all of its pins.
    pub(super) fn take_repinned(&mut self) -> Vec<(NodeId, Vec<ZoneId>)> {
        let pins_of = |node| self.pins.iter().filter(move |(_, to)| **to == node).map(|(zone, _)| *zone);
        std::mem::take(&mut self.repinned).into_iter().map(|node| (node, pins_of(node).collect())).collect()
    }

    pub(super) fn want(&mut self, zones: impl IntoIterator<Item = ZoneId>) {
        let new = zones
            .into_iter()
            .filter(|zone| !self.held.contains_key(zone) && !self.opening.contains_key(zone));
        self.wanted.extend(new);
    }

    /// A roll call has begun, so the rules will not answer what they were asked before it.
    pub(super) fn abandon_openings(&mut self) {
        self.wanted.extend(std::mem::take(&mut self.opening).into_keys());
    }

    /// A roll call has ended, so the rules must be told of every zone again.
    pub(super) fn reopen(&mut self) {
        self.wanted.extend(self.held.keys());
        self.unsettled = true;
    }

    /// A zone's contents have come. Returns the node that holds it from now on.
    pub(super) fn filled(&mut self, now: Time, zone: ZoneId) -> Option<NodeId> {
        if let Some(node) = self.opening.remove(&zone) {
            let held =
                self.held.entry(zone).or_insert(Held { node, work: 0.0, edges: [0.0; 4], settles: now });
            if held.node != node {
                (held.node, held.settles) = (node, now + SETTLING);
            }
            self.unsettled |= self.opening.is_empty();
        }
        self.holder(zone)
    }

    /// Unloads a zone, if it is this node's to give up.
    pub(super) fn close(&mut self, node: NodeId, zone: ZoneId) -> bool {
        self.holder(zone) == Some(node)
            && !self.opening.contains_key(&zone)
            && self.held.remove(&zone).is_some()
    }

    pub(super) fn work(&self, zone: ZoneId) -> f32 {
        self.held.get(&zone).map_or(0.0, |held| held.work)
    }

    pub(super) fn measure(&mut self, now: Time, node: NodeId, loads: &[ZoneLoad]) {
        let loads: BTreeMap<ZoneId, &ZoneLoad> = loads.iter().map(|load| (load.zone, load)).collect();
        for (zone, held) in self.held.iter_mut().filter(|(_, held)| held.node == node) {
            // A zone that has just moved seems lighter than it is, until all its bodies have followed.
            let is_lighter = loads.get(zone).is_none_or(|load| load.work < held.work);
            if now < held.settles && is_lighter && !loads.is_empty() {
                continue;
            }
            // A node sends no more once all is asleep, so a zone that it leaves out is idle at once.
            let Some(load) = loads.get(zone) else {
                (held.work, held.edges) = (0.0, [0.0; 4]);
                continue;
            };
            let share = if held.work == 0.0 { 1.0 } else { SMOOTHING };
            held.work += (load.work - held.work) * share;
            held.edges
                .iter_mut()
                .zip(load.edges)
                .for_each(|(edge, latest)| *edge += (latest - *edge) * share);
        }
        if self.dealing == Dealing::ByLoad && self.nodes.len() > 1 {
            self.next_balance.get_or_insert(now + BALANCE_EVERY);
        }
    }

    /// Chooses nodes for the zones that need one or should move. Returns the zones to ask the rules for.
    pub(super) fn deal(&mut self, now: Time) -> Vec<ZoneId> {
        let balance = self.next_balance.take_if(|due| now >= *due).is_some();
        if self.nodes.is_empty() || !(balance || self.unsettled || !self.wanted.is_empty()) {
            return Vec::new();
        }
        self.unsettled = false;
        let serving = self.serving();
        let mut layout = Layout::new(&serving);
        let mut homeless = Vec::new();
        let zones: BTreeSet<ZoneId> =
            self.held.keys().chain(self.opening.keys()).chain(&self.wanted).copied().collect();
        for zone in zones {
            let (held, opening, pin) = (self.held.get(&zone), self.opening.get(&zone), self.pins.get(&zone));
            let plot = Plot {
                work: held.map_or(0.0, |held| held.work),
                edges: held.map_or([0.0; 4], |held| held.edges),
                movable: opening.is_none() && pin.is_none() && held.is_none_or(|held| now >= held.settles),
            };
            let kept = held.map(|held| &held.node).filter(|node| serving.contains(node));
            match opening.or(pin).or(kept).copied() {
                Some(node) => layout.put(zone, node, plot),
                None if self.dealing == Dealing::Checkerboard => {
                    layout.put(zone, checkerboard(zone, &serving), plot)
                }
                None => homeless.push((zone, plot)),
            }
        }
        if self.dealing == Dealing::ByLoad {
            layout.settle(homeless);
            if balance {
                layout.balance();
            }
            layout.give_each_some();
        }
        let wanted = std::mem::take(&mut self.wanted);
        let changed = |(zone, node): &(ZoneId, NodeId)| {
            !self.opening.contains_key(zone) && (wanted.contains(zone) || self.holder(*zone) != Some(*node))
        };
        let opened: Vec<(ZoneId, NodeId)> = layout.zones().filter(changed).collect();
        self.opening.extend(opened.iter().copied());
        opened.into_iter().map(|(zone, _)| zone).collect()
    }

    /// The nodes that may be given zones, by name. Drained ones serve again if no other is left.
    fn serving(&self) -> Vec<NodeId> {
        let all_drained = self.nodes.values().all(|node| node.draining);
        let mut nodes: Vec<_> = self.nodes.iter().filter(|(_, node)| all_drained || !node.draining).collect();
        nodes.sort_by_key(|(_, node)| &node.name);
        nodes.into_iter().map(|(id, _)| *id).collect()
    }
}

fn checkerboard(zone: ZoneId, nodes: &[NodeId]) -> NodeId {
    let row_step = if nodes.len() >= 4 { 2 } else { 1 };
    nodes[(i64::from(zone.x) + i64::from(zone.z) * row_step).rem_euclid(nodes.len() as i64) as usize]
}
