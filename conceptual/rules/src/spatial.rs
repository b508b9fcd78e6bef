//! Entities by square, for finding what lies in a zone without visiting empty space.
//!
//! Unlike geometry's `Grid`, these are ordered: they load in bulk, and give their entities in a fixed order.

use std::collections::BTreeMap;
use std::mem;

use dee_model::ids::{EntityId, WorldId, ZoneId};
use dee_model::space::{Bounds, Vector};

/// The side of the smallest cell of an [`BoundsIndex`]. Each level doubles it.
const FINEST_CELL_M: f64 = 64.0;

/// Entities, each indexed under one square.
pub(crate) struct ZoneIndex<V> {
    entries: BTreeMap<(ZoneId, EntityId), V>,
    /// What a start has read and not yet indexed. One sort is several times quicker than inserting each.
    unsorted: Vec<((ZoneId, EntityId), V)>,
}

impl<V> Default for ZoneIndex<V> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), unsorted: Vec::new() }
    }
}

impl<V> ZoneIndex<V> {
    /// In bulk, it is not there until [`Self::finish_bulk_insert`].
    pub(crate) fn insert(&mut self, square: ZoneId, id: EntityId, value: V, in_bulk: bool) {
        if in_bulk {
            self.unsorted.push(((square, id), value));
        } else {
            self.entries.insert((square, id), value);
        }
    }

    pub(crate) fn finish_bulk_insert(&mut self) {
        self.unsorted.sort_unstable_by_key(|(key, _)| *key);
        self.entries.append(&mut BTreeMap::from_iter(mem::take(&mut self.unsorted)));
    }

    pub(crate) fn remove(&mut self, square: ZoneId, id: EntityId) -> Option<V> {
        self.entries.remove(&(square, id))
    }

    pub(crate) fn at(&self, square: ZoneId) -> impl Iterator<Item = (EntityId, &V)> {
        self.entries
            .range((square, EntityId(0))..=(square, EntityId(u64::MAX)))
            .map(|((_, id), value)| (*id, value))
    }

    /// The squares of a rectangle that have anything in them. It may be of any size.
    pub(crate) fn occupied(&self, first: ZoneId, last: ZoneId) -> Vec<ZoneId> {
        let (mut found, mut from) = (Vec::new(), (first, EntityId(0)));
        while let Some(((square, _), _)) =
            self.entries.range(from..).next().filter(|((square, _), _)| *square <= last)
        {
            from = if square.z < first.z {
                (ZoneId { z: first.z, ..*square }, EntityId(0))
            } else if square.z > last.z {
                (ZoneId { z: i32::MAX, ..*square }, EntityId(u64::MAX))
            } else {
                found.push(*square);
                (*square, EntityId(u64::MAX))
            };
        }
        found
    }
}

/// Where an [`BoundsIndex`] keeps an entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BoundsCell {
    level: u8,
    pub(crate) square: ZoneId,
}

/// Boxes of any size. Each is indexed once, by its least corner, on a level whose cells are as wide as it is.
#[derive(Default)]
pub(crate) struct BoundsIndex(BTreeMap<u8, ZoneIndex<Bounds>>);

fn square(world: WorldId, level: u8, position: Vector) -> ZoneId {
    let cell = |coordinate: f64| (coordinate / (FINEST_CELL_M * f64::from(level).exp2())).floor() as i32;
    ZoneId { world, x: cell(position.x), z: cell(position.z) }
}

impl BoundsIndex {
    pub(crate) fn insert(
        &mut self,
        id: EntityId,
        world: WorldId,
        bounds: Bounds,
        in_bulk: bool,
    ) -> BoundsCell {
        let size = bounds.max - bounds.min;
        let level = (size.x.max(size.z) / FINEST_CELL_M).log2().ceil() as u8;
        let cell = BoundsCell { level, square: square(world, level, bounds.min) };
        self.0.entry(level).or_default().insert(cell.square, id, bounds, in_bulk);
        cell
    }

    pub(crate) fn finish_bulk_insert(&mut self) {
        self.0.values_mut().for_each(ZoneIndex::finish_bulk_insert);
    }

    pub(crate) fn remove(&mut self, id: EntityId, cell: BoundsCell) -> Bounds {
        self.0
            .get_mut(&cell.level)
            .and_then(|grid| grid.remove(cell.square, id))
            .expect("it was indexed there")
    }

    pub(crate) fn overlapping(&self, world: WorldId, area: Bounds) -> Vec<EntityId> {
        let mut found = Vec::new();
        for (&level, grid) in &self.0 {
            for square in
                grid.occupied(square(world, level, area.min).offset(-1, -1), square(world, level, area.max))
            {
                found.extend(grid.at(square).filter(|(_, bounds)| bounds.overlaps(&area)).map(|(id, _)| id));
            }
        }
        found
    }
}

/// Where custody's indexes have a body. Nearly every idle body is in just one, so both together take a box.
#[derive(Debug, Default)]
pub(crate) enum IndexEntries {
    #[default]
    None,
    Parked(ZoneId),
    /// A [`BoundsCell`]'s fields, which leave room for the tag.
    Scenery(u8, ZoneId),
    Both(Box<(ZoneId, BoundsCell)>),
}

impl IndexEntries {
    pub(crate) fn replace_parked(&mut self, parked: Option<ZoneId>) -> Option<ZoneId> {
        let (old, scenery) = self.take();
        *self = Self::new(parked, scenery);
        old
    }

    pub(crate) fn replace_scenery(&mut self, scenery: Option<BoundsCell>) -> Option<BoundsCell> {
        let (parked, old) = self.take();
        *self = Self::new(parked, scenery);
        old
    }

    fn new(parked: Option<ZoneId>, scenery: Option<BoundsCell>) -> Self {
        match (parked, scenery) {
            (None, None) => Self::None,
            (Some(zone), None) => Self::Parked(zone),
            (None, Some(cell)) => Self::Scenery(cell.level, cell.square),
            (Some(zone), Some(cell)) => Self::Both(Box::new((zone, cell))),
        }
    }

    fn take(&mut self) -> (Option<ZoneId>, Option<BoundsCell>) {
        match mem::take(self) {
            Self::None => (None, None),
            Self::Parked(zone) => (Some(zone), None),
            Self::Scenery(level, square) => (None, Some(BoundsCell { level, square })),
            Self::Both(both) => (Some(both.0), Some(both.1)),
        }
    }
}

/// The side of the squares by which the rules follow avatars and creatures about.
const SQUARE_M: f64 = 16.0;

pub(crate) fn square_at(world: WorldId, position: Vector) -> ZoneId {
    ZoneId { world, x: (position.x / SQUARE_M).floor() as i32, z: (position.z / SQUARE_M).floor() as i32 }
}

/// At a height of 0.
pub(crate) fn square_bounds(square: ZoneId) -> Bounds {
    let min = Vector::new(square.x.into(), 0.0, square.z.into()) * SQUARE_M;
    Bounds { min, max: min + Vector::new(SQUARE_M, 0.0, SQUARE_M) }
}

/// The first and the last of the squares that may be within a distance of one.
pub(crate) fn squares_around(square: ZoneId, distance_m: f64) -> (ZoneId, ZoneId) {
    let count = (distance_m / SQUARE_M) as i32 + 1;
    (square.offset(-count, -count), square.offset(count, count))
}

/// The least distance between two squares of one world, in metres.
pub(crate) fn gap_between(first: ZoneId, second: ZoneId) -> f64 {
    let along = |first: i32, second: i32| f64::from(first.abs_diff(second).saturating_sub(1)) * SQUARE_M;
    along(first.x, second.x).hypot(along(first.z, second.z))
}
