//! The search for the nearest free spot.
//!
//! It is a flood fill of a grid round the place, and passes from cell to cell only where a ball nearly as thick
//! as the body can. So whatever it finds can be reached from the place. A long search is spread over ticks, and
//! the next body that is sent to the same place carries on from where the last one stopped.

use std::collections::BTreeMap;

use dee_geometry::{Category, Obstacle, Solid};
use dee_model::catalog::Shape;
use dee_model::ids::{TypeId, ZoneId};
use dee_model::space::{Bounds, Pose, Vector};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tester::PositionTester;

/// How far from a place a free spot is looked for, across and up.
const MAX_SEARCH_M: f64 = 32.0;
/// How far characters that pass through each other go to keep apart.
const SPREAD_M: f64 = 3.0;
/// How far into another site's zone a tile can see what is there.
const VISIBLE_PAST_BORDER_M: f64 = 2.0;
/// A spot whose floor is this much lower than the place's, and its distance, is over a ledge.
const LEDGE_M: f64 = 1.0;
/// Such a spot counts as this much further away.
const LEDGE_DETOUR_M: f64 = 3.0;
/// The tallest solid that a body is lifted out of.
const MAX_RISE_M: f64 = 2000.0;
/// A surface whose normal is at least this near to straight up is a floor.
const FLOOR_NORMAL_Y: f64 = 0.64;
/// The positions that a tile tries in one tick, which take about 10 ms. A search that needs more waits for
/// the next tick.
const TRIES_PER_TICK: usize = 4096;
/// Every search gets this many however busy the tile is, so that an empty place is never waited for.
const FREE_TRIES: usize = 2;
/// A shorter search is begun again for the next body.
const MIN_RESUMABLE_CELLS: usize = 64;

/// What a search counts as free.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SearchMode {
    /// Anywhere that the body is allowed.
    Any,
    /// Only a spot close by, on the same floor, with nobody else in it.
    Apart,
}

/// How a search has ended.
pub(crate) enum SearchResult {
    Spot(Vector),
    /// It needs another tick, or a zone that is not yet known.
    Later,
    /// There is none. This is the nearest position that is clear of walls, if any is.
    Nothing(Option<Vector>),
}

/// One tile's searches, and the work that it may still do on them in this tick.
#[derive(Default)]
pub(crate) struct SpotFinder {
    suspended: FxHashMap<([u64; 3], TypeId, SearchMode), FloodFill>,
    tried: usize,
}

impl SpotFinder {
    /// Forgets the searches that nobody is waiting for, since spots that they have passed may be free by now.
    pub(crate) fn begin_tick(&mut self) {
        self.tried = 0;
        self.suspended.retain(|_, search| std::mem::take(&mut search.awaited));
    }

    /// Forgets every search, because the walls have changed.
    pub(crate) fn clear(&mut self) {
        self.suspended.clear();
    }

    /// Counts other work against the tick. False if that work must wait for the next.
    pub(crate) fn spend(&mut self, tries: usize) -> bool {
        let allowed = tries == 0 || self.tried < TRIES_PER_TICK;
        self.tried += tries;
        allowed
    }

    /// Whether the search for a place is under way, and can go no further in this tick.
    pub(crate) fn is_suspended(&self, place: Vector, entity_type: TypeId) -> bool {
        let search = self.suspended.get(&(place.map(f64::to_bits).into(), entity_type, SearchMode::Any));
        self.tried >= TRIES_PER_TICK && search.is_some_and(|search| search.awaited)
    }

    /// The nearest free spot to `place`, which is in a zone that the tile `serves`.
    /// `knows` says whether everything in a box beside one of those zones is known.
    pub(crate) fn find(
        &mut self,
        tester: &PositionTester,
        (place, entity_type, mode): (Vector, TypeId, SearchMode),
        serves: impl Fn(ZoneId) -> bool,
        mut knows: impl FnMut(ZoneId, &Bounds) -> bool,
    ) -> SearchResult {
        let key = (place.map(f64::to_bits).into(), entity_type, mode);
        let suspended = self.suspended.remove(&key);
        let (resumed, mut tries) = (suspended.is_some(), 0);
        let mut search = suspended.unwrap_or_else(|| FloodFill::new(tester, place, mode));
        let found = loop {
            let Some((&rank, &next)) = search.queue.first_key_value() else {
                break SearchResult::Nothing(search.clear_of_walls);
            };
            tries += 1;
            let surroundings = tester.bounds(next.position).grown(1.5 * search.spacing_m);
            if !(self.spend(1) || (!resumed && tries <= FREE_TRIES)) || !knows(next.home, &surroundings) {
                break SearchResult::Later;
            }
            search.queue.remove(&rank);
            if let Some(spot) = search.try_candidate(tester, rank, next, &serves) {
                // Another site's spot is not seen to fill up, so it is offered only once.
                if serves(tester.world.zone_at(spot)) {
                    search.queue.insert(rank, next);
                }
                break SearchResult::Spot(spot);
            }
        };
        let later = matches!(found, SearchResult::Later);
        search.awaited |= later;
        if resumed || search.reached.len() >= MIN_RESUMABLE_CELLS || (later && tries > FREE_TRIES + 1) {
            self.suspended.insert(key, search);
        }
        found
    }
}

/// The order in which positions are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// How many times it has been stacked higher. A spot over nothing at all comes after any.
    layer: u32,
    distance_mm: u64,
    serial: usize,
}

#[derive(Clone, Copy)]
struct Candidate {
    kind: CandidateKind,
    position: Vector,
    /// The tile's zone that it is in or beside.
    home: ZoneId,
}

#[derive(Clone, Copy)]
enum CandidateKind {
    /// A cell that the fill has reached, and may spread from.
    Cell(i32, i32),
    /// A position that is clear of walls.
    Spot,
    /// The position above a spot that was taken.
    Stacked,
    /// The top of the solid that the place is inside.
    Top,
}

struct FloodFill {
    mode: SearchMode,
    origin: Vector,
    /// How far the floor is below the origin, if there is one.
    floor_m: Option<f64>,
    spacing_m: f64,
    probe: Solid,
    queue: BTreeMap<Rank, Candidate>,
    reached: FxHashSet<(i32, i32)>,
    serial: usize,
    clear_of_walls: Option<Vector>,
    awaited: bool,
}

impl FloodFill {
    fn new(tester: &PositionTester, place: Vector, mode: SearchMode) -> Self {
        let (origin, home) = (tester.above_ground(place), tester.world.zone_at(place));
        let mut search = Self {
            mode,
            origin,
            floor_m: tester.floor_m(origin),
            spacing_m: (tester.size().xz().min() / 2.0).max(0.1),
            probe: Solid::new(&Shape::Ball { radius: (0.4 * tester.def.solid.thickness_m()).max(0.01) }),
            queue: BTreeMap::new(),
            reached: [(0, 0)].into_iter().collect(),
            serial: 0,
            clear_of_walls: None,
            awaited: false,
        };
        search.push(0, 0.0, Candidate { kind: CandidateKind::Cell(0, 0), position: origin, home });
        if !tester.enclosing(origin).is_empty() {
            // The floor that it was meant for is unknown, so any will do.
            search.floor_m = Some(f64::INFINITY);
            if let Some(position) = top_of_solid(tester, origin) {
                // A way out at the side is preferred to the top of a wall.
                search.push(
                    0,
                    2.0 * (position.y - origin.y),
                    Candidate { kind: CandidateKind::Top, position, home },
                );
            }
        }
        search
    }

    fn push(&mut self, layer: u32, distance_m: f64, candidate: Candidate) {
        self.serial += 1;
        self.queue
            .insert(Rank { layer, distance_mm: (distance_m * 1e3) as u64, serial: self.serial }, candidate);
    }

    /// Tries one position, and returns it if it is free.
    fn try_candidate(
        &mut self,
        tester: &PositionTester,
        rank: Rank,
        candidate: Candidate,
        serves: &impl Fn(ZoneId) -> bool,
    ) -> Option<Vector> {
        let Candidate { kind, position, .. } = candidate;
        let rise = Vector::y() * (tester.size().y / 2.0).max(0.1);
        match kind {
            CandidateKind::Cell(x, z) => self.spread(tester, (x, z), candidate, serves),
            CandidateKind::Top if self.clear_of_walls.is_none() => {
                *self = Self { awaited: self.awaited, ..Self::new(tester, position, self.mode) };
                self.queue.retain(|_, candidate| !matches!(candidate.kind, CandidateKind::Top));
            }
            CandidateKind::Top => {}
            CandidateKind::Stacked
                if !self.passes(tester, position - rise, position)
                    || tester.wall_overlap(position).is_some() => {}
            CandidateKind::Spot | CandidateKind::Stacked => {
                let apart = self.mode == SearchMode::Apart;
                let occupiers = if apart { Category::MATERIAL } else { tester.occupiers() };
                if !tester.overlaps(position, occupiers) && !tester.is_crowded(position) {
                    return Some(position);
                }
                if !apart && rank.layer < u32::MAX && position.y + rise.y - self.origin.y <= MAX_SEARCH_M {
                    let above =
                        Candidate { kind: CandidateKind::Stacked, position: position + rise, ..candidate };
                    self.push(rank.layer + 1, rank.distance_mm as f64 / 1e3, above);
                }
            }
        }
        None
    }

    /// Queues a cell's spot, if the body fits there, and the cells that can be reached from it.
    fn spread(
        &mut self,
        tester: &PositionTester,
        (x, z): (i32, i32),
        cell: Candidate,
        serves: &impl Fn(ZoneId) -> bool,
    ) {
        let distance_m = |x: i32, z: i32| f64::from(x * x + z * z).sqrt() * self.spacing_m;
        let (here_m, mut from) = (distance_m(x, z), cell.position);
        let ways = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)];
        let next = ways.map(|(dx, dz)| ((x + dx, z + dz), distance_m(x + dx, z + dz)));
        if let Some(position) = self.fit(tester, from) {
            from.y = position.y;
            let spot = Candidate { kind: CandidateKind::Spot, position, ..cell };
            match (self.floor_m, tester.floor_m(position)) {
                (Some(_), None) if self.mode == SearchMode::Apart => return,
                (Some(_), None) => return self.push(u32::MAX, here_m, spot),
                (Some(wanted_m), Some(floor_m)) if floor_m > wanted_m + LEDGE_M + here_m => {
                    if self.mode == SearchMode::Any {
                        self.push(0, here_m + LEDGE_DETOUR_M, spot);
                    }
                }
                _ => self.push(0, here_m, spot),
            }
            self.clear_of_walls.get_or_insert(position);
        }
        let most_m = if self.mode == SearchMode::Apart { SPREAD_M } else { MAX_SEARCH_M };
        for ((x, z), distance_m) in next {
            if distance_m > most_m || self.reached.contains(&(x, z)) {
                continue;
            }
            let offset = Vector::new(x.into(), 0.0, z.into()) * self.spacing_m;
            let to = Vector::new(self.origin.x, from.y, self.origin.z) + offset;
            let zone = tester.world.zone_at(to);
            let home = if serves(zone) { zone } else { cell.home };
            let beyond_m = tester.world.zone_bounds(home).distance_squared(to).sqrt();
            if beyond_m <= VISIBLE_PAST_BORDER_M.max(self.spacing_m)
                && let Some(position) = self.cross(tester, from, to)
            {
                self.reached.insert((x, z));
                self.push(0, distance_m, Candidate { kind: CandidateKind::Cell(x, z), position, home });
            }
        }
    }

    /// Where going from one cell to the next ends, if no wall is in the way. It goes up slopes.
    fn cross(&self, tester: &PositionTester, from: Vector, to: Vector) -> Option<Vector> {
        let Some(normal) = self.first_wall(tester, from, to) else { return Some(to) };
        let rise = Vector::y() * 1.2 * (to - from).norm();
        let slope = normal.y >= FLOOR_NORMAL_Y
            && self.passes(tester, from, from + rise)
            && self.passes(tester, from + rise, to + rise);
        slope.then(|| to + rise - Vector::y() * tester.fall_m(to + rise, rise.y).unwrap_or(rise.y))
    }

    /// The normal of the first wall between two positions. A solid that the first is inside does not count.
    fn first_wall(&self, tester: &PositionTester, from: Vector, to: Vector) -> Option<Vector> {
        let probe =
            Obstacle::new(self.probe.clone(), &tester.def.dynamic, Pose::new(tester.centre(from), 0.0));
        Some(tester.wall_on_path(&probe, to - from, &tester.enclosing(from))?.normal)
    }

    fn passes(&self, tester: &PositionTester, from: Vector, to: Vector) -> bool {
        self.first_wall(tester, from, to).is_none()
    }

    /// A position near a cell that is clear of walls: raised onto a floor, or moved a little off a wall.
    fn fit(&self, tester: &PositionTester, cell: Vector) -> Option<Vector> {
        const MAX_NUDGES: usize = 4;
        let mut position = cell;
        for _ in 0..=MAX_NUDGES {
            let Some(gap) = tester.wall_overlap(position) else {
                return (position == cell || self.passes(tester, cell, position)).then_some(position);
            };
            let floor = gap.normal.y >= FLOOR_NORMAL_Y;
            position -= if floor { Vector::y() / gap.normal.y } else { gap.normal } * gap.distance;
            let moved = position - cell;
            if moved.xz().norm() > 1.5 * self.spacing_m
                || moved.y.abs() > tester.size().y
                || tester.above_ground(position).y > position.y + 1e-6
                || !(floor || tester.enclosing(cell).is_empty())
            {
                break;
            }
        }
        None
    }
}

/// The first position straight above that is clear of walls.
fn top_of_solid(tester: &PositionTester, from: Vector) -> Option<Vector> {
    let (mut position, mut stride_m) = (from, (tester.size().y / 2.0).max(0.1));
    while position.y - from.y < MAX_RISE_M {
        stride_m = stride_m.max((position.y - from.y) / 16.0);
        position.y += stride_m;
        if tester.wall_overlap(position).is_none() {
            return Some(position - Vector::y() * tester.fall_m(position, stride_m).unwrap_or(0.0));
        }
    }
    None
}
