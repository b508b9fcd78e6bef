//! The search for a good layout: equal work, in compact groups, with few borders through busy places.
//!
//! A node's cost is the work of its zones plus that of their borders with other nodes. A layout is judged by
//! the sum of the squares of those costs, which falls both when work is evened out and when a border is saved.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dee_model::ids::{NodeId, ZoneId};

/// What each side of a border pays for ghosts, as a share of the work in the band on both sides. A ghost costs
/// about as much as a body, and a body in the band costs half as much again.
const GHOST_SHARE: f32 = 0.75;
/// What each side pays for any border at all, as a share of both zones' work. It keeps groups compact.
const EDGE_SHARE: f32 = 0.01;
/// A node with less work than this, in awake bodies, has nothing worth moving.
const LIGHT_WORK: f32 = 40.0;
/// The share by which moves must lower the squared cost, over the nodes that they touch, to be worth their handoffs.
const MIN_GAIN: f32 = 0.06;
/// Or the share by which they must relieve the busiest node. The squared cost alone lets two nodes split 62 to 38.
const MIN_PEAK_REDUCTION: f32 = 0.08;
/// The share by which a fresh layout must beat one that is reached by single moves.
const MIN_REPARTITION_GAIN: f32 = 0.02;
/// The most zones that move at once by single moves, and in a fresh layout.
const MAX_MOVES: usize = 64;
const MAX_REPARTITIONED_ZONES: usize = 256;
/// The four edges, in the order of `ZoneLoad::edges`. Flipping the low bit of an index gives the opposite one.
const SIDES: [(i32, i32); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

/// The measured work of one zone and of the band along each of its edges.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ZoneWeight {
    pub(crate) work: f32,
    pub(crate) edges: [f32; 4],
    pub(crate) movable: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct NodeLoad {
    cost: f32,
    zones: usize,
}

/// A proposed assignment of zones to nodes.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The nodes that may take more zones.
    serving: Vec<NodeId>,
    zones: BTreeMap<ZoneId, (NodeId, ZoneWeight)>,
    loads: BTreeMap<NodeId, NodeLoad>,
    /// Of all the zones.
    work: f32,
}

impl Layout {
    pub(crate) fn new(serving: &[NodeId]) -> Self {
        let loads = serving.iter().map(|node| (*node, NodeLoad::default())).collect();
        Self { serving: serving.to_vec(), zones: BTreeMap::new(), loads, work: 0.0 }
    }

    pub(crate) fn node_of(&self, zone: ZoneId) -> Option<NodeId> {
        Some(self.zones.get(&zone)?.0)
    }

    pub(crate) fn has_empty_node(&self) -> bool {
        self.serving.iter().any(|node| self.loads[node].zones == 0)
    }

    pub(crate) fn put(&mut self, zone: ZoneId, node: NodeId, weight: ZoneWeight) {
        self.add_cost(zone, node, weight, 1.0);
        self.loads.entry(node).or_default().zones += 1;
        if self.zones.insert(zone, (node, weight)).is_none() {
            self.work += weight.work;
        }
    }

    /// Moves a zone, and returns the node that it was on.
    fn move_zone(&mut self, zone: ZoneId, to: NodeId) -> NodeId {
        let (from, weight) = self.zones[&zone];
        self.add_cost(zone, from, weight, -1.0);
        self.loads.entry(from).or_default().zones -= 1;
        self.put(zone, to, weight);
        from
    }

    fn add_cost(&mut self, zone: ZoneId, node: NodeId, weight: ZoneWeight, sign: f32) {
        self.loads.entry(node).or_default().cost += sign * weight.work;
        for (side, (x, z)) in SIDES.into_iter().enumerate() {
            if let Some(&(other, neighbour)) =
                self.zones.get(&zone.offset(x, z)).filter(|(other, _)| *other != node)
            {
                let border = GHOST_SHARE * (weight.edges[side] + neighbour.edges[side ^ 1])
                    + EDGE_SHARE * (weight.work + neighbour.work);
                for payer in [node, other] {
                    self.loads.entry(payer).or_default().cost += sign * border;
                }
            }
        }
    }

    fn squared_cost(&self) -> f32 {
        self.loads.values().map(|load| load.cost * load.cost).sum()
    }

    fn highest_cost(&self) -> f32 {
        self.loads.values().map(|load| load.cost).fold(0.0, f32::max)
    }

    /// How many of a zone's four neighbours are on `node`.
    fn neighbours_on(&self, zone: ZoneId, node: NodeId) -> usize {
        SIDES
            .iter()
            .filter(|(x, z)| self.zones.get(&zone.offset(*x, *z)).is_some_and(|(on, _)| *on == node))
            .count()
    }

    /// Finds nodes for zones that have none: beside their neighbours, until that node has more than its share.
    pub(crate) fn place_unassigned(&mut self, unassigned: Vec<(ZoneId, ZoneWeight)>) {
        let nodes = self.serving.len();
        let share_of_zones = (self.zones.len() + unassigned.len()).div_ceil(nodes);
        let work = self.work + unassigned.iter().map(|(_, weight)| weight.work).sum::<f32>();
        let share_of_work = work / nodes as f32 + LIGHT_WORK;
        for (zone, weight) in unassigned {
            let rank = |node: &&NodeId| {
                let load = self.loads[*node];
                let full =
                    if weight.work > 0.0 { load.cost > share_of_work } else { load.zones >= share_of_zones };
                (full, Reverse(self.neighbours_on(zone, **node)), (load.cost / LIGHT_WORK) as u32, load.zones)
            };
            let node =
                *self.serving.iter().min_by_key(rank).expect("zones are assigned only when there are nodes");
            self.put(zone, node, weight);
        }
    }

    /// Gives every node with no zone the least busy zone of the node with the most.
    pub(crate) fn fill_empty_nodes(&mut self) {
        for node in self.serving.clone() {
            if self.loads[&node].zones > 0 {
                continue;
            }
            let spare =
                self.zones.iter().filter(|(_, (from, weight))| weight.movable && self.loads[from].zones > 1);
            let rank = |(zone, (from, weight)): &(&ZoneId, &(NodeId, ZoneWeight))| {
                (Reverse(self.loads[from].zones), weight.work as u32, self.neighbours_on(**zone, *from))
            };
            if let Some((&zone, _)) = spare.min_by_key(rank) {
                self.move_zone(zone, node);
            }
        }
    }

    /// Moves zones off the busiest nodes, if the whole set of moves is worth making.
    pub(crate) fn balance(&mut self) {
        let incremental = self.clone().improved();
        // Single moves leave groups ragged. Starting afresh moves far more, so it must be clearly better.
        let fresh = self.repartition().map(Self::improved);
        let plan = fresh
            .filter(|fresh| fresh.squared_cost() < (1.0 - MIN_REPARTITION_GAIN) * incremental.squared_cost())
            .unwrap_or(incremental);
        let touched =
            self.loads.iter().filter(|(node, load)| (plan.loads[*node].cost - load.cost).abs() >= 1.0);
        let touched_cost: f32 = touched.map(|(_, load)| load.cost * load.cost).sum();
        let gains = self.squared_cost() - plan.squared_cost() >= MIN_GAIN * touched_cost;
        if touched_cost > 0.0
            && (gains || plan.highest_cost() <= (1.0 - MIN_PEAK_REDUCTION) * self.highest_cost())
        {
            *self = plan;
        }
    }

    fn improved(mut self) -> Self {
        for _ in 0..MAX_MOVES {
            let mut busiest: Vec<_> = self.loads.iter().map(|(node, load)| (*node, load.cost)).collect();
            busiest.retain(|(_, cost)| *cost >= LIGHT_WORK);
            busiest.sort_by(|a, b| b.1.total_cmp(&a.1));
            let Some((zone, to)) = busiest.into_iter().find_map(|(node, _)| self.best_move_from(node)) else {
                break;
            };
            self.move_zone(zone, to);
        }
        self
    }

    /// The busy zones and those round them, cut into blocks of equal work. Each block goes to the node that has
    /// most of it already.
    fn repartition(&self) -> Option<Self> {
        let is_busy = |zone| self.zones.get(&zone).is_some_and(|(_, weight)| weight.work > 0.0);
        let loose =
            self.zones.iter().filter(|(zone, (_, weight))| weight.movable && zone.block().any(is_busy));
        let mut zones = Vec::from_iter(loose.map(|(zone, (_, weight))| (*zone, weight.work)));
        if zones.len() > MAX_REPARTITIONED_ZONES || self.loads.values().all(|load| load.cost < LIGHT_WORK) {
            return None;
        }
        let (mut plan, mut free) = (self.clone(), self.serving.clone());
        for block in blocks(&mut zones, free.len()) {
            let held = |node| block.iter().filter(|zone| self.zones[zone].0 == node).count();
            let node = free.remove((0..free.len()).max_by_key(|index| held(free[*index]))?);
            block.into_iter().for_each(|zone| _ = plan.move_zone(zone, node));
        }
        Some(plan)
    }

    /// The best move of one of a node's zones, to a neighbour's node or to the idlest, if any helps.
    ///
    /// Moves are ranked by gain for the work moved. By gain alone, the first move would take the busiest
    /// zone from the middle of a group, where it makes the most borders.
    fn best_move_from(&mut self, node: NodeId) -> Option<(ZoneId, NodeId)> {
        let idlest =
            *self.serving.iter().min_by(|a, b| self.loads[*a].cost.total_cmp(&self.loads[*b].cost))?;
        let zones =
            self.zones.iter().filter(|(_, (on, weight))| *on == node && weight.movable && weight.work > 0.0);
        let zones: Vec<(ZoneId, f32)> = zones.map(|(zone, (_, weight))| (*zone, weight.work)).collect();
        let (before, loads) = (self.squared_cost(), self.loads.clone());
        let mut best = None;
        for (zone, work) in zones {
            let beside = SIDES.iter().filter_map(|(x, z)| Some(self.zones.get(&zone.offset(*x, *z))?.0));
            let targets: Vec<NodeId> =
                beside.chain([idlest]).filter(|to| *to != node && self.serving.contains(to)).collect();
            for to in targets {
                self.move_zone(zone, to);
                let gain = before - self.squared_cost();
                self.move_zone(zone, node);
                if gain > before * 1e-4 && best.is_none_or(|(most, _, _)| gain / work > most) {
                    best = Some((gain / work, zone, to));
                }
            }
        }
        // Trying a move and taking it back leaves rounding errors.
        self.loads = loads;
        best.map(|(_, zone, to)| (zone, to))
    }
}

/// Cuts zones, each with its work, into blocks of about equal work, always across the longer side.
fn blocks(zones: &mut [(ZoneId, f32)], count: usize) -> Vec<Vec<ZoneId>> {
    if count <= 1 {
        return vec![zones.iter().map(|(zone, _)| *zone).collect()];
    }
    let span = |axis: fn(&ZoneId) -> i32| {
        let busy = || zones.iter().filter(|(_, work)| *work > 0.0).map(|(zone, _)| axis(zone));
        busy().max().zip(busy().min()).map(|(most, least)| most.abs_diff(least))
    };
    let is_wide = span(|zone| zone.x) >= span(|zone| zone.z);
    zones.sort_by_key(|(zone, _)| (zone.world, if is_wide { (zone.x, zone.z) } else { (zone.z, zone.x) }));
    let mut share = zones.iter().map(|(_, work)| work).sum::<f32>() * (count / 2) as f32 / count as f32;
    let fits = |(_, work): &&(ZoneId, f32)| {
        share -= work;
        share + work / 2.0 >= 0.0
    };
    let (first, second) = zones.split_at_mut(zones.iter().take_while(fits).count());
    [blocks(first, count / 2), blocks(second, count - count / 2)].concat()
}
