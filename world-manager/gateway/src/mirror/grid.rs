//! The broad phase of the mirror: one grid for each world that has bodies.

use dee_geometry::Grid;
use dee_model::ids::WorldId;
use dee_model::space::Bounds;
use rustc_hash::FxHashMap;

use crate::slot::Slot;

/// Cells are wider than a zone's own, since most searches cover a whole view distance.
type BodyGrid = Grid<Slot, 32>;

#[derive(Debug, Default)]
pub(crate) struct WorldGrids(FxHashMap<WorldId, BodyGrid>);

impl WorldGrids {
    pub(crate) fn insert(&mut self, slot: Slot, world: WorldId, bounds: &Bounds) {
        self.0.entry(world).or_default().insert(slot, bounds);
    }

    pub(crate) fn remove(&mut self, slot: Slot, world: WorldId, bounds: &Bounds) {
        let grid = self.0.get_mut(&world).expect("the body was inserted in this world");
        grid.remove(slot, bounds);
        if grid.is_empty() {
            self.0.remove(&world);
        }
    }

    /// Moves a body. It costs no lookup while the body stays in the same cells.
    #[inline]
    pub(crate) fn shift(&mut self, slot: Slot, from: (WorldId, &Bounds), to: (WorldId, &Bounds)) {
        if from.0 != to.0 || !BodyGrid::same_cells(from.1, to.1) {
            self.remove(slot, from.0, from.1);
            self.insert(slot, to.0, to.1);
        }
    }

    /// Visits, once each, every body whose box overlaps `bounds` and some whose boxes are only near.
    #[inline]
    pub(crate) fn visit(&self, world: WorldId, bounds: &Bounds, visit: impl FnMut(Slot)) {
        if let Some(grid) = self.0.get(&world) {
            grid.visit(bounds, visit);
        }
    }
}
