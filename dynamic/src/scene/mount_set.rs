//! Who is on what, among a scene's bodies and ghosts. A rider is listed even while its carrier is elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use dee_model::ids::EntityId;
use dee_model::time::Time;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) type Riders = SmallVec<[EntityId; 4]>;

#[derive(Default)]
pub(crate) struct MountSet {
    /// By carrier, in order of id.
    riders: FxHashMap<EntityId, Riders>,
    /// By rider.
    carriers: FxHashMap<EntityId, EntityId>,
    /// The owned riders that are not yet with their carriers, each with when it stops waiting.
    waiting: BTreeMap<EntityId, Time>,
}

impl MountSet {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.carriers.is_empty()
    }

    pub(super) fn insert(&mut self, rider: EntityId, carrier: EntityId) {
        self.carriers.insert(rider, carrier);
        let riders = self.riders.entry(carrier).or_default();
        riders.insert(riders.partition_point(|other| *other < rider), rider);
    }

    pub(super) fn remove(&mut self, rider: EntityId) {
        let Some(carrier) = self.carriers.remove(&rider) else { return };
        self.waiting.remove(&rider);
        let riders = self.riders.get_mut(&carrier).expect("both maps list every rider");
        riders.retain(|other| *other != rider);
        if riders.is_empty() {
            self.riders.remove(&carrier);
        }
    }

    #[inline]
    pub(crate) fn riders_of(&self, carrier: EntityId) -> &[EntityId] {
        if self.is_empty() { &[] } else { self.riders.get(&carrier).map_or(&[], |riders| riders) }
    }

    /// The carrier at the bottom of all that a body is on, or the body itself.
    ///
    /// `None` if they form a ring. The rules allow none, but two bodies that swap places hear of it one at a time.
    pub(crate) fn root_of(&self, entity: EntityId) -> Option<EntityId> {
        let chain = std::iter::successors(Some(entity), |rider| self.carriers.get(rider).copied());
        chain.take(self.carriers.len() + 1).find(|link| !self.carriers.contains_key(link))
    }

    /// Adds whatever is on, or under, a body in the set.
    pub(crate) fn complete_groups(&self, entities: &mut BTreeSet<EntityId>) {
        let mut next: Vec<_> = if self.is_empty() { Vec::new() } else { entities.iter().copied().collect() };
        while let Some(entity) = next.pop() {
            let linked = self.riders_of(entity).iter().chain(self.carriers.get(&entity));
            next.extend(linked.filter(|other| entities.insert(**other)));
        }
    }

    /// Has a rider wait for its carrier until a time, or any earlier one that it has. Returns which.
    pub(crate) fn wait(&mut self, rider: EntityId, until: Time) -> Time {
        let deadline = self.waiting.entry(rider).or_insert(until);
        *deadline = until.min(*deadline);
        *deadline
    }

    pub(crate) fn stop_waiting(&mut self, rider: EntityId) {
        self.waiting.remove(&rider);
    }

    pub(crate) fn waiting(&self) -> impl ExactSizeIterator<Item = EntityId> {
        self.waiting.keys().copied()
    }
}
