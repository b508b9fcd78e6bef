//! Interest regions: the space round a large, fast or far-flung body in which other bodies need extra ghosts.

use dee_geometry::Grid;
use dee_model::ids::EntityId;
use dee_model::space::Bounds;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct InterestRegions {
    spaces: FxHashMap<EntityId, Bounds>,
    grid: Grid<EntityId>,
}

impl InterestRegions {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.spaces.is_empty()
    }

    /// Sets or clears a body's region, and returns its previous one.
    pub(crate) fn set(&mut self, entity: EntityId, space: Option<Bounds>) -> Option<Bounds> {
        let old = match space {
            Some(space) => self.spaces.insert(entity, space),
            None => self.spaces.remove(&entity),
        };
        match (old, space) {
            (Some(old), Some(new)) => self.grid.shift(entity, &old, &new),
            (Some(old), None) => self.grid.remove(entity, &old),
            (None, Some(new)) => self.grid.insert(entity, &new),
            (None, None) => {}
        }
        old
    }

    /// Visits every region that overlaps `bounds`, and some that are only near.
    pub(crate) fn visit(&self, bounds: &Bounds, mut visit: impl FnMut(EntityId, &Bounds)) {
        self.grid.visit(bounds, |entity| visit(entity, &self.spaces[&entity]));
    }
}
