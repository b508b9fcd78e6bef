//! Small collections that the stores use as indexes.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use dee_model::ids::EntityId;
use rustc_hash::FxHashMap;

/// A one-to-many relation between entities.
pub(super) type Pairs = BTreeSet<(EntityId, EntityId)>;

/// Adds an item to a set, or removes it.
pub(super) fn toggle<T: Ord>(set: &mut BTreeSet<T>, item: T, present: bool) {
    _ = if present { set.insert(item) } else { set.remove(&item) };
}

/// The entities that are paired with `first`, in order of id.
pub(super) fn paired_with(pairs: &Pairs, first: EntityId) -> impl Iterator<Item = EntityId> {
    pairs.range((first, EntityId(0))..=(first, EntityId(u64::MAX))).map(|(_, second)| *second)
}

/// A count for each entity. Zeros take no room.
#[derive(Default)]
pub(super) struct Counts(FxHashMap<EntityId, u32>);

impl Counts {
    pub(super) fn get(&self, id: EntityId) -> u32 {
        self.0.get(&id).copied().unwrap_or(0)
    }

    pub(super) fn increment(&mut self, id: EntityId) {
        *self.0.entry(id).or_default() += 1;
    }

    pub(super) fn decrement(&mut self, id: EntityId) {
        match self.0.entry(id) {
            Entry::Occupied(mut count) if *count.get() > 1 => *count.get_mut() -= 1,
            Entry::Occupied(count) => _ = count.remove(),
            Entry::Vacant(_) => unreachable!("only what was counted is taken away"),
        }
    }
}
