//! Finds the bodies near a place, through square cells on the x-z plane.

use dee_model::ids::WorldId;
use dee_model::space::Bounds;
use rustc_hash::FxHashMap;

use super::slab::Slot;

const CELL_M: f64 = 32.0;
/// Something that covers more cells than this goes in a list that every search of its world reads.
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
        // Truncating after a shift is `floor` without a call into the maths library.
        const SHIFT: i64 = 1 << 30;
        let cell =
            |metres: f64| (((metres / CELL_M + SHIFT as f64) as i64).clamp(0, 2 * SHIFT) - SHIFT) as i32;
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
    /// Each body in a cell comes with the least cell of its span.
    cells: FxHashMap<(WorldId, Cell), Vec<(Slot, Cell)>>,
    vast: FxHashMap<WorldId, Vec<Slot>>,
}

impl Grid {
    pub(super) fn insert(&mut self, slot: Slot, span: Span) {
        if span.is_vast() {
            return self.vast.entry(span.world).or_default().push(slot);
        }
        span.cells().for_each(|cell| self.cells.entry(cell).or_default().push((slot, span.min)));
    }

    pub(super) fn remove(&mut self, slot: Slot, span: Span) {
        if span.is_vast() {
            return take_out(&mut self.vast, span.world, |other| *other == slot);
        }
        span.cells().for_each(|cell| take_out(&mut self.cells, cell, |(other, _)| *other == slot));
    }

    /// Every body that may be in the span, once each.
    pub(super) fn search(&self, span: Span) -> impl Iterator<Item = Slot> {
        let in_cells = span.cells().flat_map(move |cell| {
            // A body in several cells is reported from the first that the search shares with it.
            let first = move |least: Cell| cell.1 == [least[0].max(span.min[0]), least[1].max(span.min[1])];
            let bodies = self.cells.get(&cell).map_or(&[][..], Vec::as_slice);
            bodies.iter().filter(move |(_, least)| first(*least)).map(|(slot, _)| *slot)
        });
        in_cells.chain(self.vast.get(&span.world).into_iter().flatten().copied())
    }
}

fn take_out<K: std::hash::Hash + Eq, T>(
    lists: &mut FxHashMap<K, Vec<T>>,
    key: K,
    is_it: impl Fn(&T) -> bool,
) {
    let Some(list) = lists.get_mut(&key) else { return };
    if let Some(index) = list.iter().position(is_it) {
        list.swap_remove(index);
    }
    if list.is_empty() {
        lists.remove(&key);
    }
}
