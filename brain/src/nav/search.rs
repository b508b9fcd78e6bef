//! Finds a route over the navmesh: A* between points on the polygons' shared edges, pulled straight afterwards.

use std::cell::Cell;
use std::collections::{BinaryHeap, VecDeque};
use std::hash::{Hash, Hasher};

use dee_model::space::Vector;
use pathfinding::directed::astar::astar;
use rustc_hash::FxHashSet;

use super::goal::{Endpoint, Goal};
use super::navigator::OutOfBudget;
use super::query::{NavPoint, NavQuery, PolygonRef, Portal};
use super::tile::{TileCoord, horizontal};

/// How far from the walker a search goes. A further goal is reached in stages.
pub(super) const HORIZON_M: f64 = 80.0;
/// A first search keeps to ways that are at most this much longer than the straight line.
const DETOUR_M: f64 = 24.0;
/// A goal with room to walk this far from it is taken to be in the open.
const MAX_ENCLOSURE_M: f64 = 20.0;
/// On terrain a stage must end this much nearer to the goal, or a walker would pace a coast or a cliff for ever.
const MIN_STAGE_GAIN_M: f64 = 10.0;
/// On terrain, a metre of walking is worth it only to end this much nearer to a goal that cannot be reached. Otherwise
/// a walker would go round a whole crag or island to gain a hand's breadth.
const WALK_SHARE: f64 = 0.1;
/// The most nodes that one search expands, among walls and on terrain, where many goals have no way to them.
const MAX_STEPS: (usize, usize) = (30_000, 10_000);
const STEP_WORK: f64 = 2.0;
/// What passing a closed door or a loose body costs: more than any way round.
const OBSTRUCTED_COST_M: f64 = 1000.0;
/// Overrating the distance left makes a search far narrower, and a route hardly longer.
const HEURISTIC_WEIGHT: f64 = 1.2;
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
    pub(super) tiles: Vec<(TileCoord, u64)>,
}

#[derive(Clone, Copy)]
struct SearchNode {
    spot: NavPoint,
    is_end: bool,
}

impl SearchNode {
    fn key(&self) -> (PolygonRef, i64, i64, bool) {
        let NavPoint { polygon_ref, point } = self.spot;
        (polygon_ref, (point.x * 100.0) as i64, (point.z * 100.0) as i64, self.is_end)
    }
}

impl PartialEq for SearchNode {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for SearchNode {}

impl Hash for SearchNode {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

/// The way to a goal or, if there is none, to as near it as can be reached.
pub(super) fn route(
    query: &mut NavQuery<'_>,
    start: NavPoint,
    goal: &Goal<'_>,
) -> Result<Route, OutOfBudget> {
    let (mut spots, mut finish) = find_path(query, start, goal)?;
    if finish == Finish::Short && query.could_swim_further() {
        query.allow_swimming(true);
        match find_path(query, start, goal)? {
            (_, Finish::Short) => query.allow_swimming(false),
            wet => (spots, finish) = wet,
        }
    }
    if finish == Finish::Short
        && let Some(landing) = landing(query, spots[spots.len() - 1])?
        && let (onward, ending @ (Finish::AtGoal | Finish::AtHorizon)) = find_path(query, landing, goal)?
    {
        spots.extend(onward);
        finish = ending;
    }
    Route::along(query, &spots, finish)
}

/// The nearest floor that can be dropped to, for a walker that is on top of something with no steps.
fn landing(query: &mut NavQuery<'_>, ledge: NavPoint) -> Result<Option<NavPoint>, OutOfBudget> {
    let (senses, within_m) = (query.senses, 4.0 * query.size.radius_m() + 1.0);
    let (step_m, swims) = (query.size.step_m().max(0.1), query.swims());
    let (eye, mut nearest) = (ledge.point + Vector::y() * query.size.height_m() / 2.0, None);
    query.visit_near(ledge.point, within_m, |polygon_ref, polygon| {
        let point = polygon.nearest(ledge.point);
        let (aside, drop_m) = (horizontal(point - ledge.point), ledge.point.y - point.y);
        // The floor under the ledge, or inside it, is no use.
        let is_open = || {
            senses.is_clear(eye, eye + aside, None)
                && senses.is_clear(eye + aside, point + Vector::y() * step_m, None)
        };
        if (step_m..=MAX_DROP_M).contains(&drop_m)
            && (swims || !polygon.water)
            && aside.norm() < nearest.map_or(within_m, |(least_m, _)| least_m)
            && is_open()
        {
            nearest = Some((aside.norm(), NavPoint { polygon_ref, point }));
        }
    })?;
    Ok(nearest.map(|(_, spot)| spot))
}

fn find_path(
    query: &mut NavQuery<'_>,
    start: NavPoint,
    goal: &Goal<'_>,
) -> Result<(Vec<NavPoint>, Finish), OutOfBudget> {
    let anchor = goal.anchor(query.mover.position);
    let is_far = horizontal(anchor - start.point).norm() > HORIZON_M;
    let endpoints = if is_far { Vec::new() } else { usable_endpoints(query, start, goal)? };
    let cost = |(spot, extra_m): &&Endpoint| (spot.point - start.point).norm() + extra_m;
    if let Some(&(end, _)) = endpoints.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))
        && query.is_straight(start, end)?
    {
        return Ok((vec![start, end], Finish::AtGoal));
    }
    let mut search = Search {
        query,
        start,
        anchor,
        endpoints,
        is_far,
        nearest: start,
        detour_m: DETOUR_M,
        obstructed_cost_m: OBSTRUCTED_COST_M,
    };
    let mut found = search.run()?;
    if found.as_ref().is_none_or(|(_, cost_m)| *cost_m >= OBSTRUCTED_COST_M) {
        // Looking everywhere bakes every tile in reach, so first make sure that it could help.
        match search.enclosure()? {
            Enclosure::Walled => {}
            Enclosure::Obstructed if found.is_some() => {}
            enclosure => {
                search.detour_m = f64::INFINITY;
                search.obstructed_cost_m =
                    if enclosure == Enclosure::Obstructed { DETOUR_M } else { OBSTRUCTED_COST_M };
                found = search.run()?;
            }
        }
    }
    let (spots, finish) = match found {
        Some((spots, _)) => (spots, if is_far { Finish::AtHorizon } else { Finish::AtGoal }),
        None => {
            // From there its horizon takes in new ground, which may have a way on.
            let is_stage = is_far && search.is_on_land() && gains(start, search.nearest, anchor);
            (search.endpoints, search.is_far, search.obstructed_cost_m) =
                (vec![(search.nearest, 0.0)], false, DETOUR_M);
            (search.anchor, search.detour_m) = (search.nearest.point, f64::INFINITY);
            let spots = search.run()?.map(|(spots, _)| spots);
            let finish = if is_stage && spots.is_some() { Finish::AtHorizon } else { Finish::Short };
            (spots.unwrap_or_else(|| vec![start]), finish)
        }
    };
    Ok((straighten(query, &spots)?, finish))
}

/// A goal that can be met only in deep water is swum to, or else has nowhere to end, without a search to find that out.
fn usable_endpoints(
    query: &mut NavQuery<'_>,
    start: NavPoint,
    goal: &Goal<'_>,
) -> Result<Vec<Endpoint>, OutOfBudget> {
    let endpoints = goal.endpoints(query)?;
    for (spot, _) in &endpoints {
        if !query.is_water(*spot)? {
            return Ok(endpoints);
        }
    }
    if !endpoints.is_empty() {
        query.allow_swimming(true);
    }
    Ok(if query.swims() || query.is_water(start)? { endpoints } else { Vec::new() })
}

/// Whether a stage that ends at `end` is worth walking.
fn gains(start: NavPoint, end: NavPoint, anchor: Vector) -> bool {
    horizontal(anchor - end.point).norm() < horizontal(anchor - start.point).norm() - MIN_STAGE_GAIN_M
}

/// What is round a goal.
#[derive(Clone, Copy, PartialEq)]
enum Enclosure {
    Open,
    /// The only ways to it are past doors or loose bodies.
    Obstructed,
    Walled,
}

impl Route {
    pub(super) fn along(
        query: &mut NavQuery<'_>,
        spots: &[NavPoint],
        finish: Finish,
    ) -> Result<Self, OutOfBudget> {
        let mut tiles: Vec<(TileCoord, u64)> = Vec::new();
        for leg in spots.windows(2) {
            let samples = (leg[1].point - leg[0].point).norm().ceil().max(1.0);
            for sample in 0..=samples as usize {
                let coord = query.size.tile_at(leg[0].point.lerp(&leg[1].point, sample as f64 / samples));
                if tiles.last().is_none_or(|(last, _)| *last != coord) {
                    tiles.push((coord, query.fingerprint(coord)?));
                }
            }
        }
        Ok(Self { corners: spots.iter().skip(1).map(|spot| spot.point).collect(), finish, tiles })
    }
}

struct Search<'a, 'b> {
    query: &'a mut NavQuery<'b>,
    start: NavPoint,
    anchor: Vector,
    endpoints: Vec<Endpoint>,
    /// Whether the goal is over the horizon, so that reaching that is enough.
    is_far: bool,
    /// The nearest to the anchor that it has come.
    nearest: NavPoint,
    /// How much longer than the straight line a way by any one point may be.
    detour_m: f64,
    /// What passing a door or a loose body costs.
    obstructed_cost_m: f64,
}

impl Search<'_, '_> {
    fn is_on_land(&self) -> bool {
        self.query.senses.land().is_some()
    }

    /// Spreads out from the goal, furthest first, until it is out in the open or has nowhere left to go.
    fn enclosure(&mut self) -> Result<Enclosure, OutOfBudget> {
        let mut seen: FxHashSet<_> = self.endpoints.iter().map(|(spot, _)| spot.polygon_ref).collect();
        let mut waiting: BinaryHeap<_> =
            self.endpoints.iter().map(|(spot, _)| (0, spot.polygon_ref)).collect();
        let mut enclosure = if self.is_far { Enclosure::Open } else { Enclosure::Walled };
        while let Some((away_mm, polygon_ref)) = waiting.pop() {
            if polygon_ref == self.start.polygon_ref || away_mm > millimetres(MAX_ENCLOSURE_M) {
                return Ok(Enclosure::Open);
            }
            for edge in 0..self.query.tile(polygon_ref.0)?.polygons[usize::from(polygon_ref.1)].corners.len()
            {
                for portal in self.query.portals(polygon_ref, edge)? {
                    if portal.obstructed {
                        enclosure = Enclosure::Obstructed;
                    } else if seen.insert(portal.to) {
                        waiting
                            .push((millimetres(horizontal(portal.ends.0 - self.anchor).norm()), portal.to));
                    }
                }
            }
        }
        Ok(enclosure)
    }

    /// The points on the way, and what it costs in metres.
    fn run(&mut self) -> Result<Option<(Vec<NavPoint>, f64)>, OutOfBudget> {
        let (mut steps, is_on_land) = (0, self.is_on_land());
        let max_steps = if is_on_land { MAX_STEPS.1 } else { MAX_STEPS.0 };
        let (start, anchor, is_far, must_wait) = (self.start, self.anchor, self.is_far, Cell::new(false));
        let slack_m =
            self.endpoints.iter().map(|(spot, _)| horizontal(spot.point - anchor).norm()).fold(0.0, f64::max);
        let left = |node: &SearchNode| {
            millimetres(HEURISTIC_WEIGHT * (horizontal(anchor - node.spot.point).norm() - slack_m).max(0.0))
        };
        let ends_stage = |spot| is_over_horizon(start, spot) && (!is_on_land || gains(start, spot, anchor));
        let found = astar(
            &SearchNode { spot: start, is_end: false },
            |node| {
                steps += 1;
                let onward = if steps > max_steps { Ok(Vec::new()) } else { self.successors(node.spot) };
                onward.inspect_err(|_| must_wait.set(true)).unwrap_or_default()
            },
            left,
            |node| must_wait.get() || node.is_end || is_far && ends_stage(node.spot),
        );
        if must_wait.get() {
            return Err(OutOfBudget);
        }
        // Only a whole search is charged for, or a long one would spend what its last tiles need.
        self.query.navigator.charge(STEP_WORK * steps as f64);
        Ok(found.map(|(nodes, cost_mm)| {
            (nodes.into_iter().map(|node| node.spot).collect(), cost_mm as f64 / 1000.0)
        }))
    }

    fn successors(&mut self, from: NavPoint) -> Result<Vec<(SearchNode, u64)>, OutOfBudget> {
        let mut next = Vec::new();
        let apart_m = |a: Vector, b: Vector| horizontal(a - b).norm();
        let by_here_m = apart_m(self.start.point, from.point) + apart_m(from.point, self.anchor);
        if by_here_m > apart_m(self.start.point, self.anchor) + self.detour_m
            || is_over_horizon(self.start, from)
        {
            return Ok(next);
        }
        let cost = |to: Vector, extra_m: f64| millimetres((to - from.point).norm() + extra_m);
        let tile = self.query.tile(from.polygon_ref.0)?;
        let polygon = &tile.polygons[usize::from(from.polygon_ref.1)];
        let point = polygon.nearest(self.anchor);
        let walk_share = if self.is_on_land() { WALK_SHARE } else { 0.0 };
        let miss_m = |at: Vector| (at - self.anchor).norm() + walk_share * apart_m(self.start.point, at);
        if miss_m(point) < miss_m(self.nearest.point) - INSET_M {
            self.nearest = NavPoint { point, ..from };
        }
        for &(spot, extra_m) in self.endpoints.iter().filter(|(spot, _)| spot.polygon_ref == from.polygon_ref)
        {
            next.push((SearchNode { spot, is_end: true }, cost(spot.point, extra_m)));
        }
        for edge in 0..polygon.corners.len() {
            for portal in self.query.portals(from.polygon_ref, edge)? {
                let extra_m = if portal.obstructed { self.obstructed_cost_m } else { 0.0 };
                for point in crossings(&portal) {
                    next.push((
                        SearchNode { spot: NavPoint { polygon_ref: portal.to, point }, is_end: false },
                        cost(point, extra_m),
                    ));
                }
            }
        }
        Ok(next)
    }
}

fn is_over_horizon(start: NavPoint, spot: NavPoint) -> bool {
    horizontal(spot.point - start.point).norm() > HORIZON_M
}

fn millimetres(metres: f64) -> u64 {
    (metres * 1000.0).ceil() as u64
}

/// A shortest route bends only at corners, and those are portals' ends.
fn crossings(portal: &Portal) -> impl Iterator<Item = Vector> {
    let (from, to) = portal.ends;
    let length_m = horizontal(to - from).norm();
    let inset = INSET_M / length_m;
    let (ends, middle) = (inset < 0.25, inset >= 0.25 || length_m > WIDE_M);
    let shares = [(ends, inset), (middle, 0.5), (ends, 1.0 - inset)];
    shares.into_iter().filter(|(is_used, _)| *is_used).map(move |(_, share)| from.lerp(&to, share))
}

/// Leaves out each point that can be passed by in a straight line.
fn straighten(query: &mut NavQuery<'_>, spots: &[NavPoint]) -> Result<Vec<NavPoint>, OutOfBudget> {
    /// A point that is hidden may be followed by some that are not.
    const MAX_MISSES: usize = 6;
    let (mut kept, mut from) = (vec![spots[0]], 0);
    while from + 1 < spots.len() {
        let (mut furthest, mut next) = (from + 1, from + 2);
        while next < spots.len() && next - furthest <= MAX_MISSES {
            if query.is_straight(spots[from], spots[next])? {
                furthest = next;
            }
            next += 1;
        }
        kept.push(spots[furthest]);
        from = furthest;
    }
    Ok(kept)
}
