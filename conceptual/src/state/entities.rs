//! Entities by id. Ids are given out in order and never reused, so finding one needs no hashing.

use dee_protocol::ids::{EntityId, TypeId};

use super::Entity;

/// Every entity that there has ever been, from id 1.
#[derive(Default)]
pub(super) struct Entities {
    types: Vec<TypeId>,
    /// Boxed, so that the place of one that has been destroyed is small.
    living: Vec<Option<Box<Entity>>>,
}

fn index(id: EntityId) -> usize {
    id.0.wrapping_sub(1) as usize
}

impl Entities {
    pub(super) fn get(&self, id: EntityId) -> Option<&Entity> {
        self.living.get(index(id))?.as_deref()
    }

    pub(super) fn get_mut(&mut self, id: EntityId) -> Option<&mut Entity> {
        self.living.get_mut(index(id))?.as_deref_mut()
    }

    pub(super) fn type_of(&self, id: EntityId) -> Option<TypeId> {
        self.types.get(index(id)).copied()
    }

    pub(super) fn next_id(&self) -> EntityId {
        EntityId(self.types.len() as u64 + 1)
    }

    /// Gives out the next id, with nothing yet in its place.
    pub(super) fn issue(&mut self, entity_type: TypeId) {
        self.types.push(entity_type);
        self.living.push(None);
    }

    /// Takes back the last id, which an undone transaction was given.
    pub(super) fn retract(&mut self) {
        self.types.pop();
        self.living.pop();
    }

    pub(super) fn place(&mut self, id: EntityId) -> &mut Option<Box<Entity>> {
        &mut self.living[index(id)]
    }
}
