//! Finds a route over the navmesh: A* between points on the polygons' shared edges, pulled straight afterwards.

use std::cell::Cell;
use std::collections::{BinaryHeap, VecDeque};
use std::hash::{Hash, Hasher};

use dee_geometry::STEP_HEIGHT_M;
use dee_model::space::Vector;
use pathfinding::directed::astar::astar;
use rustc_hash::FxHashSet;

use super::Later;
use super::goal::{Ending, Goal};
use super::query::{Mesh, Patch, Portal, Spot};
use super::tile::{Square, level};

/// How far from the walker a search goes. A further goal is reached in stages.
pub(super) const HORIZON_M: f64 = 80.0;
/// A first search keeps to ways that are at most this much longer than the straight line.
const DETOUR_M: f64 = 24.0;
/// A goal with room to walk this far from it is taken to be in the open.
const MAX_ENCLOSURE_M: f64 = 20.0;
/// The most points that one search goes on from.
const MAX_STEPS: usize = 30_000;
const STEP_WORK: f64 = 2.0;
/// What passing a closed door or a loose body costs: more than any way round.
const BARRED_COST_M: f64 = 1000.0;
/// Overrating the distance left makes a search far narrower, and a route hardly longer.
const HASTE: f64 = 1.2;
/// The furthest that a walker drops from a ledge, if there is no other way.
const MAX_DROP_M: f64 = 3.0;
/// How far inside a portal's ends a route passes.
const INSET_M: f64 = 0.06;
/// A portal longer than this may also be crossed in its middle.
const WIDE_M: f64 = 2.0;

/// How a route ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finish {
    AtGoal,
    AtHorizon,
    /// As near as it can get.
    Short,
}

#[derive(Debug)]
pub(super) struct Route {
    pub(super) corners: VecDeque<Vector>,
    pub(super) finish: Finish,
    /// The tiles that it crosses, as they were.
    pub(super) tiles: Vec<(Square, u64)>,
}

#[derive(Clone, Copy)]
struct Node {
    spot: Spot,
    is_end: bool,
}

impl Node {
    fn key(&self) -> (Patch, i64, i64, bool) {
        let Spot { patch, point } = self.spot;
        (patch, (point.x * 100.0) as i64, (point.z * 100.0) as i64, self.is_end)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

/// The way to a goal or, if there is none, to as near it as can be reached.
pub(super) fn route(mesh: &mut Mesh<'_>, start: Spot, goal: &Goal<'_>) -> Result<Route, Later> {
    let (mut spots, mut finish) = way(mesh, start, goal)?;
    if finish == Finish::Short
        && let Some(landing) = landing(mesh, spots[spots.len() - 1])?
        && let (onward, ending @ (Finish::AtGoal | Finish::AtHorizon)) = way(mesh, landing, goal)?
    {
        spots.extend(onward);
        finish = ending;
    }
    Route::along(mesh, &spots, finish)
}

/// The nearest floor that can be dropped to, for a walker that is on top of something with no steps.
fn landing(mesh: &mut Mesh<'_>, ledge: Spot) -> Result<Option<Spot>, Later> {
    let (senses, within_m) = (mesh.senses, 4.0 * mesh.size.radius_m() + 1.0);
    let (eye, mut nearest) = (ledge.point + Vector::y() * mesh.size.height_m() / 2.0, None);
    mesh.round(ledge.point, within_m, |patch, polygon| {
        let point = polygon.nearest(ledge.point);
        let (aside, drop_m) = (level(point - ledge.point), ledge.point.y - point.y);
        // The floor under the ledge, or inside it, is no use.
        let is_open = || {
            senses.is_clear(eye, eye + aside, None)
                && senses.is_clear(eye + aside, point + Vector::y() * STEP_HEIGHT_M, None)
        };
        if (STEP_HEIGHT_M..=MAX_DROP_M).contains(&drop_m)
            && aside.norm() < nearest.map_or(within_m, |(least_m, _)| least_m)
            && is_open()
        {
            nearest = Some((aside.norm(), Spot { patch, point }));
        }
    })?;
    Ok(nearest.map(|(_, spot)| spot))
}

fn way(mesh: &mut Mesh<'_>, start: Spot, goal: &Goal<'_>) -> Result<(Vec<Spot>, Finish), Later> {
    let anchor = goal.anchor(mesh.senses.position());
    let is_far = level(anchor - start.point).norm() > HORIZON_M;
    let endings = if is_far { Vec::new() } else { goal.endings(mesh)? };
    let cost = |(spot, extra_m): &&Ending| (spot.point - start.point).norm() + extra_m;
    if let Some(&(end, _)) = endings.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))
        && mesh.is_straight(start, end)?
    {
        return Ok((vec![start, end], Finish::AtGoal));
    }
    let mut search = Search {
        mesh,
        start,
        anchor,
        endings,
        is_far,
        nearest: start,
        detour_m: DETOUR_M,
        barred_m: BARRED_COST_M,
    };
    let mut found = search.run()?;
    if found.as_ref().is_none_or(|(_, cost_m)| *cost_m >= BARRED_COST_M) {
        // Looking everywhere bakes every tile in reach, so first make sure that it could help.
        match search.enclosure()? {
            Enclosure::Walled => {}
            Enclosure::Barred if found.is_some() => {}
            enclosure => {
                search.detour_m = f64::INFINITY;
                search.barred_m = if enclosure == Enclosure::Barred { DETOUR_M } else { BARRED_COST_M };
                found = search.run()?;
            }
        }
    }
    let (spots, finish) = match found {
        Some((spots, _)) => (spots, if is_far { Finish::AtHorizon } else { Finish::AtGoal }),
        None => {
            (search.endings, search.is_far, search.barred_m) = (vec![(search.nearest, 0.0)], false, DETOUR_M);
            (search.anchor, search.detour_m) = (search.nearest.point, f64::INFINITY);
            (search.run()?.map_or_else(|| vec![start], |(spots, _)| spots), Finish::Short)
        }
    };
    Ok((straighten(mesh, &spots)?, finish))
}

/// What is round a goal.
#[derive(Clone, Copy, PartialEq)]
enum Enclosure {
    Open,
    /// The only ways to it are past doors or loose bodies.
    Barred,
    Walled,
}

impl Route {
    pub(super) fn along(mesh: &mut Mesh<'_>, spots: &[Spot], finish: Finish) -> Result<Self, Later> {
        let mut tiles: Vec<(Square, u64)> = Vec::new();
        for leg in spots.windows(2) {
            let samples = (leg[1].point - leg[0].point).norm().ceil().max(1.0);
            for sample in 0..=samples as usize {
                let square = mesh.size.square_at(leg[0].point.lerp(&leg[1].point, sample as f64 / samples));
                if tiles.last().is_none_or(|(last, _)| *last != square) {
                    tiles.push((square, mesh.fingerprint(square)?));
                }
            }
        }
        Ok(Self { corners: spots.iter().skip(1).map(|spot| spot.point).collect(), finish, tiles })
    }
}

struct Search<'a, 'b> {
    mesh: &'a mut Mesh<'b>,
    start: Spot,
    anchor: Vector,
    endings: Vec<Ending>,
    /// Whether the goal is over the horizon, so that reaching that is enough.
    is_far: bool,
    /// The nearest to the anchor that it has come.
    nearest: Spot,
    /// How much longer than the straight line a way by any one point may be.
    detour_m: f64,
    /// What passing a door or a loose body costs.
    barred_m: f64,
}

impl Search<'_, '_> {
    /// Spreads out from the goal, furthest first, until it is out in the open or has nowhere left to go.
    fn enclosure(&mut self) -> Result<Enclosure, Later> {
        let mut seen: FxHashSet<_> = self.endings.iter().map(|(spot, _)| spot.patch).collect();
        let mut waiting: BinaryHeap<_> = self.endings.iter().map(|(spot, _)| (0, spot.patch)).collect();
        let mut enclosure = if self.is_far { Enclosure::Open } else { Enclosure::Walled };
        while let Some((away_mm, patch)) = waiting.pop() {
            if patch == self.start.patch || away_mm > millimetres(MAX_ENCLOSURE_M) {
                return Ok(Enclosure::Open);
            }
            for edge in 0..self.mesh.tile(patch.0)?.polygons[usize::from(patch.1)].corners.len() {
                for portal in self.mesh.portals(patch, edge)? {
                    if portal.barred {
                        enclosure = Enclosure::Barred;
                    } else if seen.insert(portal.to) {
                        waiting.push((millimetres(level(portal.ends.0 - self.anchor).norm()), portal.to));
                    }
                }
            }
        }
        Ok(enclosure)
    }

    /// The spots on the way, and what it costs in metres.
    fn run(&mut self) -> Result<Option<(Vec<Spot>, f64)>, Later> {
        let mut steps = 0;
        let (start, anchor, is_far, must_wait) = (self.start, self.anchor, self.is_far, Cell::new(false));
        let slack_m =
            self.endings.iter().map(|(spot, _)| level(spot.point - anchor).norm()).fold(0.0, f64::max);
        let left =
            |node: &Node| millimetres(HASTE * (level(anchor - node.spot.point).norm() - slack_m).max(0.0));
        let found = astar(
            &Node { spot: start, is_end: false },
            |node| {
                steps += 1;
                let onward = if steps > MAX_STEPS { Ok(Vec::new()) } else { self.onward(node.spot) };
                onward.inspect_err(|_| must_wait.set(true)).unwrap_or_default()
            },
            left,
            |node| must_wait.get() || node.is_end || is_far && is_over_horizon(start, node.spot),
        );
        if must_wait.get() {
            return Err(Later);
        }
        // Only a whole search is charged for, or a long one would spend what its last tiles need.
        self.mesh.navigator.work_left -= STEP_WORK * steps as f64;
        Ok(found.map(|(nodes, cost_mm)| {
            (nodes.into_iter().map(|node| node.spot).collect(), cost_mm as f64 / 1000.0)
        }))
    }

    fn onward(&mut self, from: Spot) -> Result<Vec<(Node, u64)>, Later> {
        let mut next = Vec::new();
        let apart_m = |a: Vector, b: Vector| level(a - b).norm();
        let by_here_m = apart_m(self.start.point, from.point) + apart_m(from.point, self.anchor);
        if by_here_m > apart_m(self.start.point, self.anchor) + self.detour_m
            || is_over_horizon(self.start, from)
        {
            return Ok(next);
        }
        let cost = |to: Vector, extra_m: f64| millimetres((to - from.point).norm() + extra_m);
        let tile = self.mesh.tile(from.patch.0)?;
        let polygon = &tile.polygons[usize::from(from.patch.1)];
        let point = polygon.nearest(self.anchor);
        if (point - self.anchor).norm() < (self.nearest.point - self.anchor).norm() - INSET_M {
            self.nearest = Spot { point, ..from };
        }
        for &(spot, extra_m) in self.endings.iter().filter(|(spot, _)| spot.patch == from.patch) {
            next.push((Node { spot, is_end: true }, cost(spot.point, extra_m)));
        }
        for edge in 0..polygon.corners.len() {
            for portal in self.mesh.portals(from.patch, edge)? {
                let extra_m = if portal.barred { self.barred_m } else { 0.0 };
                for point in crossings(&portal) {
                    next.push((
                        Node { spot: Spot { patch: portal.to, point }, is_end: false },
                        cost(point, extra_m),
                    ));
                }
            }
        }
        Ok(next)
    }
}

fn is_over_horizon(start: Spot, spot: Spot) -> bool {
    level(spot.point - start.point).norm() > HORIZON_M
}

fn millimetres(metres: f64) -> u64 {
    (metres * 1000.0).ceil() as u64
}

/// A shortest route bends only at corners, and those are portals' ends.
fn crossings(portal: &Portal) -> impl Iterator<Item = Vector> {
    let (from, to) = portal.ends;
    let length_m = level(to - from).norm();
    let inset = INSET_M / length_m;
    let (ends, middle) = (inset < 0.25, inset >= 0.25 || length_m > WIDE_M);
    let shares = [(ends, inset), (middle, 0.5), (ends, 1.0 - inset)];
    shares.into_iter().filter(|(is_used, _)| *is_used).map(move |(_, share)| from.lerp(&to, share))
}

/// Leaves out each spot that can be passed by in a straight line.
fn straighten(mesh: &mut Mesh<'_>, spots: &[Spot]) -> Result<Vec<Spot>, Later> {
    /// A spot that is hidden may be followed by some that are not.
    const MAX_MISSES: usize = 6;
    let (mut kept, mut from) = (vec![spots[0]], 0);
    while from + 1 < spots.len() {
        let (mut furthest, mut next) = (from + 1, from + 2);
        while next < spots.len() && next - furthest <= MAX_MISSES {
            if mesh.is_straight(spots[from], spots[next])? {
                furthest = next;
            }
            next += 1;
        }
        kept.push(spots[furthest]);
        from = furthest;
    }
    Ok(kept)
}
