//! Finds the screens that have read what a transaction has changed. With no screen open it does nothing.

use std::collections::BTreeSet;
use std::mem;

use dee_model::ids::EntityId;
use dee_store::{RowKey, RowKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::state::{Read, State, Step};

/// An avatar's open screen, by its number, or an entity's sign.
pub(crate) type ViewId = (EntityId, u64);

#[derive(Default)]
pub(crate) struct Watchers {
    /// The views that have read each thing, and have not been told of a change to it since. None is empty.
    by_read: FxHashMap<Read, FxHashSet<ViewId>>,
    stale: BTreeSet<ViewId>,
}

impl Watchers {
    /// Has a view watch what it has just read, in place of what it read before. Both lists are in order.
    pub(crate) fn watch(&mut self, view: ViewId, before: &[Read], now: &[Read]) {
        for read in before.iter().filter(|read| now.binary_search(read).is_err()) {
            if self.by_read.get_mut(read).is_some_and(|views| views.remove(&view) && views.is_empty()) {
                self.by_read.remove(read);
            }
        }
        now.iter().for_each(|read| _ = self.by_read.entry(*read).or_default().insert(view));
    }

    /// The views are forgotten until they are drawn again, so further changes meanwhile cost nothing for each.
    pub(crate) fn changed(&mut self, read: Read) {
        if let Some(views) = self.by_read.remove(&read) {
            self.stale.extend(views);
        }
    }

    pub(crate) fn take_stale(&mut self) -> BTreeSet<ViewId> {
        mem::take(&mut self.stale)
    }

    /// Notes that an entity is in another world.
    pub(crate) fn moved(&mut self, state: &State, id: EntityId) {
        self.changed(Read::Entity(id));
        state.entities.type_of(id).into_iter().for_each(|it| self.changed(Read::Worlds(it)));
        state.entities.name_of(id).into_iter().for_each(|name| self.changed(Read::name(name)));
    }

    pub(super) fn follow(&mut self, steps: &[Step], state: &State) {
        for step in steps {
            match *step {
                _ if self.by_read.is_empty() => return,
                Step::Wrote { entity, slot, .. } | Step::Edited { entity, slot, .. } => {
                    self.field_changed(state, entity, slot)
                }
                Step::Spawned(id) | Step::Rewrote(id, _) => self.entity_changed(state, id),
                Step::Destroyed(id, ref entity) => {
                    self.entity_changed(state, id);
                    if entity.avatar {
                        self.presence_changed(id);
                    }
                }
                Step::Presence(id, _) if state.entities.account_of(id).is_some() => self.presence_changed(id),
                Step::Request(id, ..) => self.changed(Read::Rows(id, RowKind::Request)),
                Step::Row(key, _) => self.row_changed(state, key),
                _ => {}
            }
        }
    }

    fn field_changed(&mut self, state: &State, id: EntityId, slot: usize) {
        self.changed(Read::Field(id, slot));
        let declared = state.entities.blueprint(id).and_then(|blueprint| blueprint.slots.get(slot));
        if let Some((entity, declared)) = state.entities.get(id).zip(declared.filter(|it| it.field.index)) {
            self.changed(Read::indexed(entity.entity_type, slot, entity.read(declared)));
        }
    }

    fn entity_changed(&mut self, state: &State, id: EntityId) {
        self.moved(state, id);
        let Some(entity_type) = state.entities.type_of(id) else { return };
        self.changed(Read::Type(entity_type));
        let slots = state.schema().blueprint(entity_type).map_or(0, |blueprint| blueprint.slots.len());
        (0..slots).for_each(|slot| self.field_changed(state, id, slot));
        if state.entities.is_online(id) {
            self.presence_changed(id);
        }
    }

    fn presence_changed(&mut self, avatar: EntityId) {
        self.changed(Read::Players);
        self.changed(Read::Account(avatar));
    }

    fn row_changed(&mut self, state: &State, RowKey(kind, first, _): RowKey) {
        let id = EntityId(first);
        self.changed(Read::Rows(id, kind));
        self.changed(Read::AnyRow(kind));
        match (kind, state.holdings.holder(id)) {
            (RowKind::Entity, _) => self.moved(state, id),
            (RowKind::Holder, Some(holder)) => self.changed(Read::Contents(holder)),
            _ => {}
        }
    }
}
