//! The broad phase of the mirror: one grid for each world that has bodies.

use dee_geometry::Grid;
use dee_model::ids::WorldId;
use dee_model::space::Bounds;
use rustc_hash::FxHashMap;

use crate::slot::BodySlot;

/// Cells are wider than a zone's own, since most searches cover a whole view distance.
type BodyGrid = Grid<BodySlot, 32>;

#[derive(Debug, Default)]
pub(super) struct WorldGrids(FxHashMap<WorldId, BodyGrid>);

impl WorldGrids {
    pub(super) fn insert(&mut self, slot: BodySlot, world: WorldId, bounds: &Bounds) {
        self.0.entry(world).or_default().insert(slot, bounds);
    }

    pub(super) fn remove(&mut self, slot: BodySlot, world: WorldId, bounds: &Bounds) {
        let grid = self.0.get_mut(&world).expect("the body was inserted in this world");
        grid.remove(slot, bounds);
        if grid.is_empty() {
            self.0.remove(&world);
        }
    }

    /// Moves a body. It costs no lookup while the body stays in the same cells.
    #[inline]
    pub(super) fn shift(&mut self, slot: BodySlot, from: (WorldId, &Bounds), to: (WorldId, &Bounds)) {
        if from.0 != to.0 || !BodyGrid::same_cells(from.1, to.1) {
            self.remove(slot, from.0, from.1);
            self.insert(slot, to.0, to.1);
        }
    }

    /// Visits, once each, every body whose box overlaps `bounds` and some whose boxes are only near.
    #[inline]
    pub(super) fn visit(&self, world: WorldId, bounds: &Bounds, visit: impl FnMut(BodySlot)) {
        if let Some(grid) = self.0.get(&world) {
            grid.visit(bounds, visit);
        }
    }
}
