//! The entities that exist, by id. Ids are given out in order and never reused, so neighbours share a page, and a
//! page is freed with its last entity.

use std::collections::BTreeSet;

use dee_model::ids::EntityId;
use rustc_hash::FxHashMap;

use super::entity::Entity;

const PAGE_SLOTS: u64 = 64;

type Page = [Option<Box<Entity>>; PAGE_SLOTS as usize];

#[derive(Default)]
pub(super) struct EntityPages {
    pages: FxHashMap<u64, Box<Page>>,
    /// The numbers of those pages, in order.
    order: BTreeSet<u64>,
    last_id: u64,
}

fn page_and_slot(id: EntityId) -> (u64, usize) {
    (id.0 / PAGE_SLOTS, (id.0 % PAGE_SLOTS) as usize)
}

impl EntityPages {
    pub(super) fn get(&self, id: EntityId) -> Option<&Entity> {
        let (page, slot) = page_and_slot(id);
        self.pages.get(&page)?[slot].as_deref()
    }

    pub(super) fn get_mut(&mut self, id: EntityId) -> Option<&mut Entity> {
        let (page, slot) = page_and_slot(id);
        self.pages.get_mut(&page)?[slot].as_deref_mut()
    }

    /// Those with this id or a later one, in order.
    pub(super) fn starting_at(&self, first: EntityId) -> impl Iterator<Item = (EntityId, &Entity)> {
        let pages = self.order.range(first.0 / PAGE_SLOTS..);
        let slots = pages.flat_map(|page| (page * PAGE_SLOTS..).map(EntityId).zip(&*self.pages[page]));
        slots.filter_map(move |(id, slot)| Some((id, slot.as_deref().filter(|_| id >= first)?)))
    }

    pub(super) fn next_id(&self) -> EntityId {
        EntityId(self.last_id + 1)
    }

    pub(super) fn set_last_id(&mut self, id: EntityId) {
        self.last_id = id.0;
    }

    pub(super) fn existing_mut(&mut self, id: EntityId) -> &mut Entity {
        self.get_mut(id).expect("only what exists is changed")
    }

    pub(super) fn insert(&mut self, id: EntityId, entity: Box<Entity>) {
        let (page, slot) = page_and_slot(id);
        let slots = self.pages.entry(page).or_insert_with(|| {
            self.order.insert(page);
            Box::new([const { None }; PAGE_SLOTS as usize])
        });
        slots[slot] = Some(entity);
    }

    pub(super) fn remove(&mut self, id: EntityId) -> Option<Box<Entity>> {
        let (page, slot) = page_and_slot(id);
        let slots = self.pages.get_mut(&page)?;
        let entity = slots[slot].take();
        if slots.iter().all(Option::is_none) {
            self.pages.remove(&page);
            self.order.remove(&page);
        }
        entity
    }
}
