//! The awake bodies that the tile moves itself. Rapier keeps its own list of rigid bodies.

use dee_model::ids::EntityId;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::body::BodySlot;

type EntitySet = IndexSet<EntityId, FxBuildHasher>;

/// When an awake character is next stepped. It is kept apart from the body, so that a tick in which the character
/// waits reads nothing else of it.
#[derive(Default)]
pub(crate) struct Pace {
    pub(crate) slot: BodySlot,
    pub(crate) waits_for_round: bool,
    /// The ticks whose steps it has yet to take.
    pub(crate) owed_ticks: u8,
}

/// Bodies are stepped in the order of these sets.
#[derive(Default)]
pub(crate) struct ActiveSets {
    pub(crate) characters: IndexMap<EntityId, Pace, FxBuildHasher>,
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
        self.count() == 0 && self.held.is_empty()
    }
}
