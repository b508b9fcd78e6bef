//! Entities by name, and avatars by account.

use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pages::EntityPages;

#[derive(Default)]
pub(super) struct NameIndex {
    /// Every instance of a template has the same names, so each list is kept sorted by home world and id.
    entities: FxHashMap<Rc<str>, SmallVec<[EntityId; 1]>>,
    avatars: FxHashMap<Rc<str>, EntityId>,
}

impl NameIndex {
    pub(super) fn named(&self, name: &str) -> &[EntityId] {
        self.entities.get(name).map_or(&[], |ids| ids)
    }

    pub(super) fn avatar_of(&self, account: &str) -> Option<EntityId> {
        self.avatars.get(account).copied()
    }

    pub(super) fn created_in(&self, pages: &EntityPages, world: WorldId, name: &str) -> Option<EntityId> {
        let named = self.named(name);
        named.get(position(pages, named, world, EntityId(0))).copied().filter(|id| home(pages, *id) == world)
    }

    pub(super) fn insert(&mut self, pages: &EntityPages, id: EntityId) {
        let Some((entity, name)) = pages.get(id).and_then(|it| Some((it, it.name.clone()?))) else { return };
        if entity.avatar {
            self.avatars.insert(name, id);
        } else {
            let named = self.entities.entry(name).or_default();
            named.insert(position(pages, named, entity.home, id), id);
        }
    }

    pub(super) fn remove(&mut self, pages: &EntityPages, id: EntityId) {
        let Some((entity, name)) = pages.get(id).and_then(|it| Some((it, it.name.as_ref()?))) else { return };
        if entity.avatar {
            self.avatars.remove(name);
        } else if let Some(named) = self.entities.get_mut(name).filter(|named| named.len() > 1) {
            named.remove(position(pages, named, entity.home, id));
        } else {
            self.entities.remove(name);
        }
    }
}

fn home(pages: &EntityPages, id: EntityId) -> WorldId {
    pages.get(id).expect("only what exists is indexed").home
}

fn position(pages: &EntityPages, named: &[EntityId], world: WorldId, id: EntityId) -> usize {
    named.partition_point(|other| (home(pages, *other), *other) < (world, id))
}
