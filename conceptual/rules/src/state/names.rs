//! Entities by name. Every instance of a template has the same names, so each name's list is kept sorted.

use std::mem;
use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};

use super::{State, Step};
use dee_store::{RowKey, RowKind};

impl State {
    /// The entities of this name, in order of the world that they were made in.
    pub(crate) fn named(&self, name: &str) -> &[EntityId] {
        self.names.get(name).map_or(&[], |ids| ids)
    }

    /// The entity of this name that is in a world or, failing that, was made there.
    pub(crate) fn find(&self, world: WorldId, name: &str) -> Option<EntityId> {
        let (native, present) = (self.made_in(world, name), |id: &EntityId| self.world_of(*id) == world);
        native.filter(present).or_else(|| self.named(name).iter().copied().find(present)).or(native)
    }

    pub(crate) fn made_in(&self, world: WorldId, name: &str) -> Option<EntityId> {
        let named = self.named(name);
        named.get(self.place_among(named, world, EntityId(0))).copied().filter(|id| self.home(*id) == world)
    }

    pub(crate) fn player(&self, account: &str) -> Option<EntityId> {
        self.accounts.get(account).copied()
    }

    /// Gives an entity that exists a name which is free in its world, or takes its name away.
    pub(crate) fn rename(&mut self, id: EntityId, name: Option<Rc<str>>) {
        let old = self.swap_name(id, name);
        let undo = Box::new(move |state: &mut Self| _ = state.swap_name(id, old));
        self.steps.push(Step::Entered(RowKey::of(RowKind::Entity, id), undo));
    }

    fn swap_name(&mut self, id: EntityId, name: Option<Rc<str>>) -> Option<Rc<str>> {
        self.unlist_name(id);
        let old = mem::replace(&mut self.entity_mut(id).name, name);
        self.list_name(id);
        old
    }

    fn home(&self, id: EntityId) -> WorldId {
        self.get(id).expect("only what exists is listed").home
    }

    fn place_among(&self, named: &[EntityId], home: WorldId, id: EntityId) -> usize {
        named.partition_point(|other| (self.home(*other), *other) < (home, id))
    }

    pub(super) fn list_name(&mut self, id: EntityId) {
        let Some((entity, name)) = self.get(id).and_then(|it| Some((it, it.name.clone()?))) else { return };
        if entity.avatar {
            self.accounts.insert(name, id);
        } else {
            let place = self.place_among(self.named(&name), entity.home, id);
            self.names.entry(name).or_default().insert(place, id);
        }
    }

    pub(super) fn unlist_name(&mut self, id: EntityId) {
        let Some((entity, name)) = self.get(id).and_then(|it| Some((it, it.name.clone()?))) else { return };
        if entity.avatar {
            self.accounts.remove(&name);
        } else if self.named(&name).len() == 1 {
            self.names.remove(&name);
        } else {
            let place = self.place_among(self.named(&name), entity.home, id);
            self.names.entry(name).or_default().remove(place);
        }
    }
}
