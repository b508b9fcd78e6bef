//! Bodies that are inert because there was no room for them.

use std::collections::BTreeSet;
use std::mem::take;

use dee_model::ids::EntityId;

#[derive(Default)]
pub(crate) struct ParkedBodies {
    bodies: BTreeSet<EntityId>,
    /// Whether anything has moved or gone since room was last looked for.
    vacated: bool,
}

impl ParkedBodies {
    pub(crate) fn insert(&mut self, entity: EntityId) {
        self.bodies.insert(entity);
    }

    pub(crate) fn remove(&mut self, entity: EntityId) {
        self.bodies.remove(&entity);
    }

    pub(crate) fn contains(&self, entity: EntityId) -> bool {
        self.bodies.contains(&entity)
    }

    /// Something has moved or gone, so there may be room for a parked body.
    pub(crate) fn note_vacancy(&mut self) {
        self.vacated = !self.bodies.is_empty();
    }

    pub(crate) fn may_have_room(&self) -> bool {
        self.vacated
    }

    /// Every parked body, if there has been a vacancy since the last call.
    pub(crate) fn take_retries(&mut self) -> Vec<EntityId> {
        if take(&mut self.vacated) { self.bodies.iter().copied().collect() } else { Vec::new() }
    }
}
