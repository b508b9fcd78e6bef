//! The navmesh for one walker and one query: tiles joined at their sides, and straight lines over them.

use std::rc::Rc;

use dee_model::space::{Bounds, Vector};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::mover::Mover;
use super::navigator::{Navigator, OutOfBudget};
use super::size::WalkerSize;
use super::tile::{Neighbour, Polygon, SIDES, Tile, TileCoord, horizontal};
use crate::senses::Senses;

/// How far from the mesh a walker may stand and still be taken to be on it, beyond its own radius.
const MAX_OFF_MESH_M: f64 = 1.0;
/// More polygons than any straight line within the horizon crosses.
const MAX_CROSSINGS: usize = 1000;
const TOUCHING_M: f64 = 1e-3;

/// One polygon of one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PolygonRef(pub(super) TileCoord, pub(super) u16);

/// A point, and the polygon that it is in.
#[derive(Clone, Copy, Debug)]
pub(super) struct NavPoint {
    pub(super) polygon_ref: PolygonRef,
    pub(super) point: Vector,
}

/// A stretch of edge by which one polygon leads to another.
pub(super) struct Portal {
    pub(super) to: PolygonRef,
    pub(super) ends: (Vector, Vector),
    /// Whether it leads from open ground to where a door or a loose body is in the way.
    pub(super) obstructed: bool,
    enters_water: bool,
}

pub(super) struct NavQuery<'a> {
    pub(super) navigator: &'a mut Navigator,
    pub(super) senses: &'a dyn Senses,
    pub(super) mover: Mover,
    pub(super) size: WalkerSize,
    /// Whether a way may lead into deep water. One that starts there may always go on through it.
    swims: bool,
    /// Whether a way has been closed for that reason.
    was_kept_dry: bool,
    tiles: FxHashMap<TileCoord, Rc<Tile>>,
}

impl<'a> NavQuery<'a> {
    pub(super) fn new(navigator: &'a mut Navigator, senses: &'a dyn Senses, mover: Mover) -> Self {
        let (size, tiles) = (mover.size, FxHashMap::default());
        Self { navigator, senses, mover, size, swims: false, was_kept_dry: false, tiles }
    }

    /// It has no effect on a walker that cannot swim.
    pub(super) fn allow_swimming(&mut self, allowed: bool) {
        self.swims = allowed && self.mover.can_swim;
    }

    pub(super) fn swims(&self) -> bool {
        self.swims
    }

    /// Whether swimming would open a way that has been tried.
    pub(super) fn could_swim_further(&self) -> bool {
        self.was_kept_dry && self.mover.can_swim && !self.swims
    }

    pub(super) fn is_water(&mut self, spot: NavPoint) -> Result<bool, OutOfBudget> {
        Ok(self.tile(spot.polygon_ref.0)?.polygons[usize::from(spot.polygon_ref.1)].water)
    }

    pub(super) fn tile(&mut self, coord: TileCoord) -> Result<Rc<Tile>, OutOfBudget> {
        if let Some(tile) = self.tiles.get(&coord) {
            return Ok(Rc::clone(tile));
        }
        let tile = self.navigator.check_tile(self.senses, self.size, coord)?.tile;
        self.tiles.insert(coord, Rc::clone(&tile));
        Ok(tile)
    }

    pub(super) fn fingerprint(&mut self, coord: TileCoord) -> Result<u64, OutOfBudget> {
        Ok(self.navigator.check_tile(self.senses, self.size, coord)?.fingerprint)
    }

    /// Visits every polygon of the tiles that come within `metres` of `centre`.
    pub(super) fn visit_near(
        &mut self,
        centre: Vector,
        metres: f64,
        mut visit: impl FnMut(PolygonRef, &Polygon),
    ) -> Result<(), OutOfBudget> {
        let bounds = Bounds::point(centre).grown(metres);
        let (first, last) = (self.size.tile_at(bounds.min), self.size.tile_at(bounds.max));
        for coord in (first.0..=last.0).flat_map(|x| (first.1..=last.1).map(move |z| (x, z))) {
            (0..)
                .zip(&self.tile(coord)?.polygons)
                .for_each(|(index, it)| visit(PolygonRef(coord, index), it));
        }
        Ok(())
    }

    /// Where on the mesh the walker is. One that is pressed against a wall is a little off it.
    pub(super) fn locate_walker(&mut self) -> Result<Option<NavPoint>, OutOfBudget> {
        let feet = self.mover.position - Vector::y() * self.size.height_m() / 2.0;
        let (limit_m, mut best) = (self.size.radius_m() + MAX_OFF_MESH_M, None);
        self.visit_near(feet, limit_m, |polygon_ref, polygon| {
            let point = polygon.nearest(feet);
            let aside_m = horizontal(point - feet).norm();
            let misfit = aside_m + (point.y - feet.y).abs() / 2.0;
            if aside_m <= limit_m && best.is_none_or(|(least, _)| misfit < least) {
                best = Some((misfit, NavPoint { polygon_ref, point }));
            }
        })?;
        Ok(best.map(|(_, spot)| spot))
    }

    /// The ways out of a polygon through one of its edges that the walker may take.
    pub(super) fn portals(
        &mut self,
        from: PolygonRef,
        edge: usize,
    ) -> Result<SmallVec<[Portal; 2]>, OutOfBudget> {
        let mut portals = self.all_portals(from, edge)?;
        if !self.swims && portals.iter().any(|portal| portal.enters_water) {
            self.was_kept_dry = true;
            portals.retain(|portal| !portal.enters_water);
        }
        Ok(portals)
    }

    fn all_portals(
        &mut self,
        PolygonRef(coord, index): PolygonRef,
        edge: usize,
    ) -> Result<SmallVec<[Portal; 2]>, OutOfBudget> {
        let tile = self.tile(coord)?;
        let polygon = &tile.polygons[usize::from(index)];
        let (from, beyond) = polygon.corners[edge];
        let to = polygon.corners[(edge + 1) % polygon.corners.len()].0;
        let portal = |there: &Tile, to: PolygonRef, ends| Portal {
            to,
            ends,
            obstructed: there.polygons[usize::from(to.1)].obstructed && !polygon.obstructed,
            enters_water: there.polygons[usize::from(to.1)].water && !polygon.water,
        };
        let side = match beyond {
            Neighbour::Wall => return Ok(SmallVec::new()),
            Neighbour::Polygon(next) => {
                return Ok([portal(&tile, PolygonRef(coord, next), (from, to))].into_iter().collect());
            }
            Neighbour::Side(side) => usize::from(side),
        };
        let next = (coord.0 + SIDES[side].0, coord.1 + SIDES[side].1);
        let there = self.tile(next)?;
        let (axis, facing) = (if SIDES[side].0 == 0 { 0 } else { 2 }, &there.sides[(side + 2) % 4]);
        let portals = facing.iter().filter_map(|&(index, a, b)| {
            let low = from[axis].min(to[axis]).max(a[axis].min(b[axis]));
            let high = from[axis].max(to[axis]).min(a[axis].max(b[axis]));
            let middle = (low + high) / 2.0;
            let is_open = high - low > TOUCHING_M
                && nearest_floor(facing, axis, at(from, to, axis, middle)) == Some(index)
                && nearest_floor(&tile.sides[side], axis, at(a, b, axis, middle))
                    .is_some_and(|mine| std::ptr::eq(&tile.polygons[usize::from(mine)], polygon));
            is_open.then(|| {
                portal(&there, PolygonRef(next, index), (at(from, to, axis, low), at(from, to, axis, high)))
            })
        });
        Ok(portals.collect())
    }

    /// Follows a straight line toward `end`, seen from above, until that or something in the way.
    pub(super) fn trace(&mut self, start: NavPoint, end: Vector) -> Result<NavPoint, OutOfBudget> {
        let (travel, mut spot) = (horizontal(end - start.point), start);
        for _ in 0..MAX_CROSSINGS {
            let tile = self.tile(spot.polygon_ref.0)?;
            let polygon = &tile.polygons[usize::from(spot.polygon_ref.1)];
            let exit = polygon.exit(start.point, travel);
            let Some((edge, share)) = exit.filter(|(_, share)| (1.0 - share) * travel.norm() > TOUCHING_M)
            else {
                return Ok(NavPoint { point: polygon.nearest(end), ..spot });
            };
            spot.point = polygon.nearest(start.point + travel * share.max(0.0));
            let holds = |portal: &Portal| {
                let (a, b) = (horizontal(portal.ends.0 - spot.point), horizontal(portal.ends.1 - spot.point));
                a.norm() + b.norm() <= (a - b).norm() + TOUCHING_M
            };
            match self.portals(spot.polygon_ref, edge)?.into_iter().find(holds) {
                Some(portal) if !portal.obstructed => spot.polygon_ref = portal.to,
                _ => break,
            }
        }
        Ok(spot)
    }

    /// Whether a straight line leads from one spot to the other, and not to a floor above or below it.
    pub(super) fn is_straight(&mut self, from: NavPoint, to: NavPoint) -> Result<bool, OutOfBudget> {
        let end = self.trace(from, to.point)?;
        let miss = end.point - to.point;
        let has_one_floor =
            self.tile(end.polygon_ref.0)?.polygons[usize::from(end.polygon_ref.1)].heights.is_some();
        let is_same_floor = has_one_floor || miss.y.abs() < self.size.height_m() / 2.0;
        Ok(horizontal(miss).norm() < 10.0 * TOUCHING_M && is_same_floor)
    }
}

/// The point of an edge that has this coordinate along an axis.
fn at(from: Vector, to: Vector, axis: usize, coordinate: f64) -> Vector {
    from.lerp(&to, (coordinate - from[axis]) / (to[axis] - from[axis]))
}

/// Of the edges along a side that pass over or under a point, the polygon of the nearest.
fn nearest_floor(side: &[(u16, Vector, Vector)], axis: usize, point: Vector) -> Option<u16> {
    let passing = side.iter().filter(|(_, a, b)| (a[axis] - point[axis]) * (b[axis] - point[axis]) <= 0.0);
    let gaps = passing.map(|&(index, a, b)| (index, (at(a, b, axis, point[axis]).y - point.y).abs()));
    gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
