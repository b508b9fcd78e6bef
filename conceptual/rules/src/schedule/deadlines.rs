//! At most one deadline for each entity, with the earliest at hand.

use std::collections::BTreeSet;

use dee_model::ids::EntityId;
use dee_model::time::Time;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Deadlines {
    by_entity: FxHashMap<EntityId, Time>,
    by_time: BTreeSet<(Time, EntityId)>,
}

impl Deadlines {
    pub(crate) fn insert(&mut self, id: EntityId, deadline: Time) {
        self.remove(id);
        self.by_entity.insert(id, deadline);
        self.by_time.insert((deadline, id));
    }

    pub(crate) fn remove(&mut self, id: EntityId) {
        if let Some(deadline) = self.by_entity.remove(&id) {
            self.by_time.remove(&(deadline, id));
        }
    }

    pub(crate) fn has_passed(&self, id: EntityId, now: Time) -> bool {
        self.by_entity.get(&id).is_some_and(|deadline| *deadline <= now)
    }

    pub(crate) fn earliest(&self) -> Option<Time> {
        self.by_time.first().map(|(deadline, _)| *deadline)
    }

    /// The entity whose deadline passed first, if any has.
    pub(crate) fn first_due(&self, now: Time) -> Option<EntityId> {
        self.by_time.first().filter(|(deadline, _)| *deadline <= now).map(|(_, id)| *id)
    }
}
