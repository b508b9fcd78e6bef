//! Which node holds which zone, and which should.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dee_cluster_protocol::message::{ZoneLoad, ZoneMap};
use dee_model::catalog::Catalog;
use dee_model::ids::{NodeId, WorldId, ZoneId};
use dee_model::space::Bounds;
use dee_model::time::Time;

use crate::balance::{Layout, ZoneWeight};

/// How often measured load is looked at, while there is any.
const BALANCE_INTERVAL: Duration = Duration::from_secs(2);
/// How long a zone stays where it was moved to, so that placement cannot flap.
const MOVE_COOLDOWN: Duration = Duration::from_secs(20);
/// The share of a zone's load that its latest report makes up.
const SMOOTHING: f32 = 0.5;
const SPAWN_MARGIN_M: f64 = 16.0;

/// How zones are given to nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlacementPolicy {
    /// In compact groups of about equal measured work.
    ByLoad,
    /// So that every border is between two nodes and, given four, every corner between four. For tests.
    Checkerboard,
}

#[derive(Debug)]
struct DynamicNode {
    name: String,
    draining: bool,
}

#[derive(Debug)]
struct LoadedZone {
    node: NodeId,
    work: f32,
    edges: [f32; 4],
    cooldown_ends: Time,
}

#[derive(Debug)]
pub(crate) struct Placement {
    policy: PlacementPolicy,
    nodes: BTreeMap<NodeId, DynamicNode>,
    held: BTreeMap<ZoneId, LoadedZone>,
    /// Zones whose contents the rules have been asked for, each with the node that will then hold it.
    opening: BTreeMap<ZoneId, NodeId>,
    /// Zones to ask the rules for, whether or not they have a holder.
    requested: BTreeSet<ZoneId>,
    pins: BTreeMap<ZoneId, NodeId>,
    /// Nodes that have yet to be told of a change to their pins.
    repinned: BTreeSet<NodeId>,
    /// Whether nodes or pins have changed since zones were last checked against them.
    needs_assignment: bool,
    /// The last layout, while nothing but new zones has changed it. Those are then placed without looking at the rest.
    layout: Option<Layout>,
    /// Whether zones must be checked again once none is opening, since those that were could not be moved.
    awaits_openings: bool,
    next_balance: Option<Time>,
}

impl Placement {
    pub(crate) fn new(policy: PlacementPolicy) -> Self {
        Self {
            policy,
            nodes: BTreeMap::new(),
            held: BTreeMap::new(),
            opening: BTreeMap::new(),
            requested: BTreeSet::new(),
            pins: BTreeMap::new(),
            repinned: BTreeSet::new(),
            needs_assignment: false,
            layout: None,
            awaits_openings: false,
            next_balance: None,
        }
    }

    pub(crate) fn holder(&self, zone: ZoneId) -> Option<NodeId> {
        Some(self.held.get(&zone)?.node)
    }

    pub(crate) fn zones_of(&self, node: NodeId) -> impl Iterator<Item = ZoneId> {
        self.held.iter().filter(move |(_, held)| held.node == node).map(|(zone, _)| *zone)
    }

    pub(crate) fn map(&self) -> ZoneMap {
        ZoneMap {
            whole: true,
            zones: self.held.iter().map(|(zone, held)| (*zone, Some(held.node))).collect(),
        }
    }

    pub(crate) fn next_balance(&self) -> Option<Time> {
        self.next_balance
    }

    pub(crate) fn add_node(&mut self, node: NodeId, name: &str) {
        self.nodes.insert(node, DynamicNode { name: name.to_owned(), draining: false });
        self.needs_assignment = true;
    }

    /// Forgets a node and requests its zones elsewhere. Returns the change to the map.
    pub(crate) fn remove_node(&mut self, node: NodeId) -> ZoneMap {
        self.nodes.remove(&node);
        self.layout = None;
        self.pins.retain(|_, pinned| *pinned != node);
        self.requested.extend(self.opening.extract_if(.., |_, to| *to == node).map(|(zone, _)| zone));
        let zones: Vec<_> =
            self.held.extract_if(.., |_, held| held.node == node).map(|(zone, _)| (zone, None)).collect();
        self.requested.extend(zones.iter().map(|(zone, _)| zone));
        ZoneMap { whole: false, zones }
    }

    /// Accepts the zones that a node held under the previous manager.
    pub(crate) fn adopt(&mut self, node: NodeId, zones: &[ZoneId]) {
        self.layout = None;
        for zone in zones {
            self.held.entry(*zone).or_insert(LoadedZone {
                node,
                work: 0.0,
                edges: [0.0; 4],
                cooldown_ends: Time::default(),
            });
        }
    }

    pub(crate) fn is_draining(&self, node: NodeId) -> bool {
        self.nodes.get(&node).is_some_and(|node| node.draining)
    }

    /// Gives a node's zones to the others. False, with nothing changed, if there are no others.
    pub(crate) fn drain(&mut self, node: NodeId) -> bool {
        let others = self.nodes.iter().any(|(id, other)| *id != node && !other.draining);
        if others {
            self.mark_drained(node);
        }
        others
    }

    pub(crate) fn mark_drained(&mut self, node: NodeId) {
        self.nodes.entry(node).and_modify(|node| node.draining = true);
        self.pins.retain(|_, pinned| *pinned != node);
        self.repinned.insert(node);
        self.needs_assignment = true;
    }

    pub(crate) fn undrain(&mut self, node: NodeId) {
        self.nodes.entry(node).and_modify(|node| node.draining = false);
        self.needs_assignment = true;
    }

    /// Keeps a zone on a node, which goes back into service if it was drained.
    pub(crate) fn pin(&mut self, zone: ZoneId, node: NodeId) {
        self.undrain(node);
        self.repinned.extend(self.pins.insert(zone, node).into_iter().chain([node]));
        self.request_zones([zone]);
        self.needs_assignment = true;
    }

    pub(crate) fn pinned_to(&self, zone: ZoneId) -> Option<NodeId> {
        self.pins.get(&zone).copied()
    }

    pub(crate) fn unpin(&mut self, zone: ZoneId) {
        self.repinned.extend(self.pins.remove(&zone));
    }

    /// Accepts the pins that a node had under the previous manager, unless the zone has been pinned since.
    pub(crate) fn adopt_pins(&mut self, node: NodeId, zones: &[ZoneId]) {
        zones.iter().for_each(|zone| _ = self.pins.entry(*zone).or_insert(node));
        self.repinned.insert(node);
        self.needs_assignment = true;
    }

    /// The nodes whose pins have changed since the last call, each with all of its pins.
    pub(crate) fn take_repinned(&mut self) -> Vec<(NodeId, Vec<ZoneId>)> {
        let pins_of = |node| self.pins.iter().filter(move |(_, to)| **to == node).map(|(zone, _)| *zone);
        std::mem::take(&mut self.repinned).into_iter().map(|node| (node, pins_of(node).collect())).collect()
    }

    pub(crate) fn request_zones(&mut self, zones: impl IntoIterator<Item = ZoneId>) {
        let new = zones
            .into_iter()
            .filter(|zone| !self.held.contains_key(zone) && !self.opening.contains_key(zone));
        self.requested.extend(new);
    }

    /// A roll call has begun, so the rules will not answer what they were asked before it.
    pub(crate) fn abandon_openings(&mut self) {
        self.layout = None;
        self.requested.extend(std::mem::take(&mut self.opening).into_keys());
    }

    /// A roll call has ended, so the rules must be told of every zone again.
    pub(crate) fn reopen(&mut self) {
        self.requested.extend(self.held.keys());
        self.needs_assignment = true;
    }

    /// A zone's contents have come. Returns the node that holds it from now on.
    pub(crate) fn finish_opening(&mut self, now: Time, zone: ZoneId) -> Option<NodeId> {
        if let Some(node) = self.opening.remove(&zone) {
            let held = self.held.entry(zone).or_insert(LoadedZone {
                node,
                work: 0.0,
                edges: [0.0; 4],
                cooldown_ends: now,
            });
            if held.node != node {
                (held.node, held.cooldown_ends) = (node, now + MOVE_COOLDOWN);
            }
            self.needs_assignment |= self.opening.is_empty() && self.awaits_openings;
        }
        self.holder(zone)
    }

    /// Unloads a zone, if it is this node's to give up.
    pub(crate) fn close(&mut self, node: NodeId, zone: ZoneId) -> bool {
        self.layout = None;
        self.holder(zone) == Some(node)
            && !self.opening.contains_key(&zone)
            && self.held.remove(&zone).is_some()
    }

    pub(crate) fn work(&self, zone: ZoneId) -> f32 {
        self.held.get(&zone).map_or(0.0, |held| held.work)
    }

    pub(crate) fn record_load(&mut self, now: Time, node: NodeId, loads: &[ZoneLoad]) {
        self.layout = None;
        let loads: BTreeMap<ZoneId, &ZoneLoad> = loads.iter().map(|load| (load.zone, load)).collect();
        for (zone, held) in self.held.iter_mut().filter(|(_, held)| held.node == node) {
            // A zone that has just moved seems lighter than it is, until all its bodies have followed.
            let is_lighter = loads.get(zone).is_none_or(|load| load.work < held.work);
            if now < held.cooldown_ends && is_lighter && !loads.is_empty() {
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
        if self.policy == PlacementPolicy::ByLoad && self.nodes.len() > 1 {
            self.next_balance.get_or_insert(now + BALANCE_INTERVAL);
        }
    }

    /// Chooses nodes for the zones that need one or should move. Returns the zones to ask the rules for.
    pub(crate) fn assign(&mut self, now: Time) -> Vec<ZoneId> {
        let balance = self.next_balance.take_if(|due| now >= *due).is_some();
        if self.nodes.is_empty() || !(balance || self.needs_assignment || !self.requested.is_empty()) {
            return Vec::new();
        }
        let is_changed = std::mem::take(&mut self.needs_assignment);
        let requested = std::mem::take(&mut self.requested);
        let (serving, mut zones) = (self.serving(), requested.clone());
        let kept = self.layout.take().filter(|it| !(balance || is_changed || it.has_empty_node()));
        let mut layout = match kept {
            Some(layout) if zones.iter().all(|zone| layout.node_of(*zone).is_none()) => layout,
            _ => {
                zones.extend(self.held.keys().chain(self.opening.keys()));
                Layout::new(&serving)
            }
        };
        self.lay_out(now, &mut layout, &zones, &serving);
        if self.policy == PlacementPolicy::ByLoad {
            if balance {
                layout.balance();
            }
            layout.fill_empty_nodes();
        }
        let could_not_move = !self.opening.is_empty() && (is_changed || self.awaits_openings);
        self.awaits_openings = could_not_move || layout.has_empty_node();
        let changed = |(zone, node): &(ZoneId, NodeId)| {
            !self.opening.contains_key(zone)
                && (requested.contains(zone) || self.holder(*zone) != Some(*node))
        };
        let placed = zones.into_iter().filter_map(|zone| Some((zone, layout.node_of(zone)?)));
        let opened: Vec<(ZoneId, NodeId)> = placed.filter(changed).collect();
        self.opening.extend(opened.iter().copied());
        self.layout = Some(layout);
        opened.into_iter().map(|(zone, _)| zone).collect()
    }

    /// Adds zones to a layout: where they are or must be, or else where they fit best.
    fn lay_out(&self, now: Time, layout: &mut Layout, zones: &BTreeSet<ZoneId>, serving: &[NodeId]) {
        let mut unassigned = Vec::new();
        for &zone in zones {
            let (held, opening, pin) = (self.held.get(&zone), self.opening.get(&zone), self.pins.get(&zone));
            let weight = ZoneWeight {
                work: held.map_or(0.0, |held| held.work),
                edges: held.map_or([0.0; 4], |held| held.edges),
                movable: opening.is_none()
                    && pin.is_none()
                    && held.is_none_or(|held| now >= held.cooldown_ends),
            };
            let kept = held.map(|held| &held.node).filter(|node| serving.contains(node));
            match opening.or(pin).or(kept).copied() {
                Some(node) => layout.put(zone, node, weight),
                None if self.policy == PlacementPolicy::Checkerboard => {
                    layout.put(zone, checkerboard(zone, serving), weight)
                }
                None => unassigned.push((zone, weight)),
            }
        }
        layout.place_unassigned(unassigned);
    }

    /// The nodes that may be given zones, by name. Drained ones serve again if no other is left.
    fn serving(&self) -> Vec<NodeId> {
        let all_drained = self.nodes.values().all(|node| node.draining);
        let mut nodes: Vec<_> = self.nodes.iter().filter(|(_, node)| all_drained || !node.draining).collect();
        nodes.sort_by_key(|(_, node)| &node.name);
        nodes.into_iter().map(|(id, _)| *id).collect()
    }
}

/// The zones near the spawn point. They stay loaded, so that a first player does not wait for them.
pub(crate) fn spawn_zones(catalog: Option<&Catalog>) -> Vec<ZoneId> {
    let main = catalog.and_then(|catalog| catalog.worlds.get(&WorldId::MAIN));
    main.into_iter()
        .flat_map(|world| world.zones_over(Bounds::point(world.spawn).grown(SPAWN_MARGIN_M)))
        .collect()
}

fn checkerboard(zone: ZoneId, nodes: &[NodeId]) -> NodeId {
    let row_step = if nodes.len() >= 4 { 2 } else { 1 };
    nodes[(i64::from(zone.x) + i64::from(zone.z) * row_step).rem_euclid(nodes.len() as i64) as usize]
}
