//! Divides the worlds between gateways, so that each mirrors only its own part and all are equally busy.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use dee_cluster_protocol::message::ToGateway;
use dee_cluster_protocol::regions::{Cell, Census, Region};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::NodeId;
use dee_model::node::Role;
use dee_model::time::Time;

use crate::membership::Membership;

const REVIEW_INTERVAL: Duration = Duration::from_secs(2);
/// How long regions stay as they are, which gives their players time to move.
const MIN_LIFETIME: Duration = Duration::from_secs(10);
/// What regions must achieve to be drawn. With fewer players a mirror of everything is cheap, and a crowd that is
/// mostly near borders would be mirrored on both sides of them in any case.
const TO_DRAW: Limits = Limits { players: 200.0, imbalance: 1.3, border_share: 0.5 };
/// What they must go on achieving.
const TO_KEEP: Limits = Limits { players: 100.0, imbalance: 1.6, border_share: 0.65 };
/// Regions are drawn again only if that takes this share of the mean off the busiest gateway.
const MIN_GAIN: f64 = 0.1;
/// Under this load a gateway's time is mostly fixed costs, and says little of what its players cost.
const MIN_TELLING_LOAD: f32 = 0.25;
/// Regions are cut across x unless they are this much longer in z, so that a square does not flip between the two.
const ASPECT_BIAS: f64 = 1.3;

struct Limits {
    players: f64,
    imbalance: f64,
    border_share: f64,
}

/// How good a set of regions is.
struct Score {
    /// The busiest gateway's work over the least that it could be.
    imbalance: f64,
    /// The share of the movable work that is in a cell beside another region.
    border_share: f64,
}

/// One gateway, with the work of its players that cannot move.
#[derive(Clone, Copy)]
struct Share {
    gateway: NodeId,
    address: SocketAddr,
    fixed: f64,
}

/// The work to be divided, in which an average player is 1.
struct Workload {
    shares: Vec<Share>,
    cells: Vec<(Cell, f64)>,
    total: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Regions {
    censuses: BTreeMap<NodeId, Census>,
    current: Vec<Region>,
    reviewed_at: Time,
    drawn_at: Time,
}

impl Regions {
    pub(crate) fn record(
        &mut self,
        now: Time,
        gateway: NodeId,
        census: Census,
        members: &Membership,
        out: &mut Outbox,
    ) {
        self.censuses.insert(gateway, census);
        if now.since(self.reviewed_at) >= REVIEW_INTERVAL {
            self.review(now, members, out);
        }
    }

    /// Call it also when a gateway joins or leaves.
    pub(crate) fn review(&mut self, now: Time, members: &Membership, out: &mut Outbox) {
        self.reviewed_at = now;
        self.censuses.retain(|gateway, _| members.get(*gateway).is_some());
        let regions = self.choose(now, self.workload(members));
        if regions != self.current {
            (self.current, self.drawn_at) = (regions, now);
            members
                .nodes(Role::Gateway)
                .for_each(|node| out.send(node, ToGateway::Regions(self.current.clone())));
        }
    }

    fn choose(&self, now: Time, mut work: Workload) -> Vec<Region> {
        let is_whole = self.current.iter().map(|it| it.gateway).eq(work.shares.iter().map(|it| it.gateway));
        let needed = if self.current.is_empty() { TO_DRAW } else { TO_KEEP };
        let addresses = BTreeSet::from_iter(work.shares.iter().map(|share| share.address));
        if addresses.len() < work.shares.len().max(2) || work.total < needed.players {
            return Vec::new();
        }
        let kept = is_whole.then(|| work.score(&self.current)).filter(|score| score.is_within(&TO_KEEP));
        if is_whole && now.since(self.drawn_at) < MIN_LIFETIME
            || kept.as_ref().is_some_and(|it| it.imbalance < 1.0 + MIN_GAIN)
        {
            return self.current.clone();
        }
        let fresh = work.divide();
        let score = work.score(&fresh);
        match kept {
            Some(kept) if kept.imbalance < score.imbalance + MIN_GAIN || !score.is_within(&TO_DRAW) => {
                self.current.clone()
            }
            _ if score.is_within(&TO_DRAW) => fresh,
            _ => Vec::new(),
        }
    }

    fn workload(&self, members: &Membership) -> Workload {
        let players = |census: &Census| {
            f64::from(census.fixed) + census.cells.iter().map(|it| f64::from(it.1)).sum::<f64>()
        };
        let cost = |census: &Census| {
            (census.load >= MIN_TELLING_LOAD).then(|| f64::from(census.load) / players(census).max(1.0))
        };
        let costs = Vec::from_iter(self.censuses.values().filter_map(cost));
        let mean_cost = costs.iter().sum::<f64>() / costs.len() as f64;
        let (mut shares, mut cells) = (Vec::new(), Vec::new());
        for peer in members.peers().filter(|peer| peer.role == Role::Gateway) {
            let Some(address) = peer.play else { continue };
            let census = self.censuses.get(&peer.id);
            let weight = census.and_then(cost).map_or(1.0, |cost| (cost / mean_cost).clamp(0.5, 2.0));
            let fixed = census.map_or(0.0, |census| f64::from(census.fixed) * weight);
            shares.push(Share { gateway: peer.id, address, fixed });
            let counts = census.into_iter().flat_map(|census| &census.cells);
            cells.extend(counts.map(|&(cell, count)| (cell, f64::from(count) * weight)));
        }
        Workload { shares, total: weight_of(&cells), cells }
    }
}

impl Score {
    fn is_within(&self, limits: &Limits) -> bool {
        self.imbalance <= limits.imbalance && self.border_share <= limits.border_share
    }
}

impl Workload {
    /// The work that each gateway would have if it were even.
    fn mean(&self) -> f64 {
        (self.total + self.shares.iter().map(|share| share.fixed).sum::<f64>()) / self.shares.len() as f64
    }

    /// The regions are in the order of the shares.
    fn score(&self, regions: &[Region]) -> Score {
        let (mut loads, mut at_borders) = (Vec::from_iter(self.shares.iter().map(|share| share.fixed)), 0.0);
        let least = loads.iter().copied().fold(self.mean(), f64::max);
        for &(cell, weight) in &self.cells {
            let Some(index) = regions.iter().position(|region| region.contains(cell)) else { continue };
            let Region { min, max, .. } = regions[index];
            loads[index] += weight;
            if (1..3).any(|axis| cell[axis] == min[axis] || cell[axis] == max[axis]) {
                at_borders += weight;
            }
        }
        Score {
            imbalance: loads.into_iter().fold(0.0, f64::max) / least,
            border_share: at_borders / self.total,
        }
    }

    fn divide(&mut self) -> Vec<Region> {
        let (mean, mut regions) = (self.mean(), Vec::new());
        bisect(&self.shares, mean, &mut self.cells, ([i64::MIN; 3], [i64::MAX; 3]), &mut regions);
        regions
    }
}

/// Cuts a box in two, for half of its gateways each, until each has its own.
fn bisect(
    shares: &[Share],
    mean: f64,
    cells: &mut [(Cell, f64)],
    (min, max): (Cell, Cell),
    regions: &mut Vec<Region>,
) {
    if let [Share { gateway, address, .. }] = *shares {
        return regions.push(Region { gateway, address, min, max });
    }
    let (first, second) = shares.split_at(shares.len() / 2);
    let room =
        |shares: &[Share]| shares.iter().map(|share| (mean - share.fixed).max(f64::EPSILON)).sum::<f64>();
    let wanted = weight_of(cells) * room(first) / room(shares);
    let extent = |axis: usize| {
        let along = || cells.iter().map(|(cell, _)| cell[axis] as f64);
        along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min) + 1.0
    };
    let longer = if extent(2) > ASPECT_BIAS * extent(1) { 2 } else { 1 };
    // A cut between worlds makes no border, so it is taken if it is nearly even.
    let axis =
        if (weight_of(best_cut(cells, 0, wanted)) - wanted).abs() < MIN_GAIN * mean { 0 } else { longer };
    let before = best_cut(cells, axis, wanted);
    let last = before.last().map_or(min[axis].saturating_sub(1), |(cell, _)| cell[axis]);
    let (count, mut first_max, mut second_min) = (before.len(), max, min);
    (first_max[axis], second_min[axis]) = (last, last.saturating_add(1));
    let (first_cells, second_cells) = cells.split_at_mut(count);
    bisect(first, mean, first_cells, (min, first_max), regions);
    bisect(second, mean, second_cells, (second_min, max), regions);
}

/// Sorts cells along an axis, and returns the whole rows at the start whose weight is nearest to what is wanted.
fn best_cut(cells: &mut [(Cell, f64)], axis: usize, wanted: f64) -> &[(Cell, f64)] {
    cells.sort_by_key(|(cell, _)| cell[axis]);
    let (mut count, mut weight) = (0, 0.0);
    for row in cells.chunk_by(|a, b| a.0[axis] == b.0[axis]) {
        if weight + weight_of(row) / 2.0 > wanted {
            break;
        }
        (count, weight) = (count + row.len(), weight + weight_of(row));
    }
    &cells[..count]
}

fn weight_of(cells: &[(Cell, f64)]) -> f64 {
    cells.iter().map(|(_, weight)| weight).sum()
}
