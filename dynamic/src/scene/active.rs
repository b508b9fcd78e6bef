//! The awake bodies that the tile moves itself. Rapier keeps its own list of rigid bodies.

use dee_model::ids::EntityId;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

type EntitySet = IndexSet<EntityId, FxBuildHasher>;

/// Bodies are stepped in the order of these sets.
#[derive(Default)]
pub(crate) struct ActiveSets {
    pub(crate) characters: EntitySet,
    pub(crate) vehicles: EntitySet,
    pub(crate) drives: EntitySet,
    pub(crate) projectiles: EntitySet,
    pub(crate) held: EntitySet,
    /// Moving hinges, sliders and vehicles. Unlike the other sets, it includes ghosts.
    pub(crate) platforms: EntitySet,
}

impl ActiveSets {
    /// How many of the tile's own bodies it moves.
    pub(crate) fn count(&self) -> usize {
        self.characters.len() + self.vehicles.len() + self.drives.len() + self.projectiles.len()
    }

    /// Whether none of the tile's own bodies is listed.
    pub(crate) fn is_idle(&self) -> bool {
        [&self.characters, &self.vehicles, &self.drives, &self.projectiles, &self.held]
            .iter()
            .all(|set| set.is_empty())
    }
}
