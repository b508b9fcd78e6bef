//! Finds the entities near a place, through square cells on the x-z plane.

use dee_protocol::ids::{EntityId, WorldId};
use dee_protocol::space::Bounds;
use rustc_hash::FxHashMap;

const CELL_M: f64 = 32.0;
/// Something that covers more cells than this goes in a list that every search reads.
const MAX_CELLS: i64 = 64;

/// A column and a row.
type Cell = [i32; 2];

/// A rectangle of cells, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    world: WorldId,
    min: Cell,
    max: Cell,
}

impl Span {
    pub(super) fn over(world: WorldId, bounds: &Bounds) -> Self {
        let cell = |metres: f64| (metres / CELL_M).floor() as i32;
        Self {
            world,
            min: [cell(bounds.min.x), cell(bounds.min.z)],
            max: [cell(bounds.max.x), cell(bounds.max.z)],
        }
    }

    fn is_vast(self) -> bool {
        let side = |axis: usize| i64::from(self.max[axis]) - i64::from(self.min[axis]) + 1;
        side(0).saturating_mul(side(1)) > MAX_CELLS
    }

    fn cells(self) -> impl Iterator<Item = (WorldId, Cell)> {
        (self.min[0]..=self.max[0])
            .flat_map(move |x| (self.min[1]..=self.max[1]).map(move |z| (self.world, [x, z])))
    }
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    /// Each entity in a cell comes with the least cell of its span.
    cells: FxHashMap<(WorldId, Cell), Vec<(EntityId, Cell)>>,
    vast: Vec<(WorldId, EntityId)>,
}

impl Grid {
    pub(super) fn insert(&mut self, entity: EntityId, span: Span) {
        if span.is_vast() {
            return self.vast.push((span.world, entity));
        }
        span.cells().for_each(|cell| self.cells.entry(cell).or_default().push((entity, span.min)));
    }

    pub(super) fn remove(&mut self, entity: EntityId, span: Span) {
        if span.is_vast() {
            return self.vast.retain(|(_, other)| *other != entity);
        }
        for cell in span.cells() {
            let Some(entities) = self.cells.get_mut(&cell) else { continue };
            if let Some(index) = entities.iter().position(|(other, _)| *other == entity) {
                entities.swap_remove(index);
            }
            if entities.is_empty() {
                self.cells.remove(&cell);
            }
        }
    }

    /// Every entity that may be in the span, once each.
    pub(super) fn search(&self, span: Span) -> impl Iterator<Item = EntityId> {
        let in_cells = span.cells().flat_map(move |cell| {
            // An entity in several cells is reported from the first that the search shares with it.
            let first = move |least: Cell| cell.1 == [least[0].max(span.min[0]), least[1].max(span.min[1])];
            self.cells
                .get(&cell)
                .into_iter()
                .flatten()
                .filter(move |(_, least)| first(*least))
                .map(|(entity, _)| *entity)
        });
        in_cells
            .chain(self.vast.iter().filter(move |(world, _)| *world == span.world).map(|(_, entity)| *entity))
    }
}
