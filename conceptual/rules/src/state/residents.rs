//! Which entities are in which world. "main" is everything that is not filed here, so it costs nothing.

use std::collections::{BTreeMap, BTreeSet};

use dee_cluster_protocol::record::Place;
use dee_model::ids::{EntityId, TypeId, WorldId};
use rustc_hash::FxHashMap;

use super::{Reseat, State, Step};

#[derive(Default)]
pub(super) struct Residents {
    worlds: FxHashMap<EntityId, WorldId>,
    by_world: BTreeMap<(WorldId, TypeId), BTreeSet<EntityId>>,
    /// How many of each type are filed.
    counts: BTreeMap<TypeId, usize>,
}

impl Residents {
    pub(super) fn file(&mut self, id: EntityId, entity_type: TypeId, world: WorldId) {
        if let Some(old) = self.worlds.remove(&id) {
            let neighbours = self.by_world.entry((old, entity_type)).or_default();
            neighbours.remove(&id);
            if neighbours.is_empty() {
                self.by_world.remove(&(old, entity_type));
            }
            *self.counts.entry(entity_type).or_default() -= 1;
        }
        if world != WorldId::MAIN {
            self.worlds.insert(id, world);
            self.by_world.entry((world, entity_type)).or_default().insert(id);
            *self.counts.entry(entity_type).or_default() += 1;
        }
    }
}

impl State {
    /// The world that an entity is in now. A held one is wherever its holder is.
    pub(crate) fn world_of(&self, id: EntityId) -> WorldId {
        self.residents.worlds.get(&id).copied().unwrap_or(WorldId::MAIN)
    }

    /// Files an entity again, with what it holds, after anything that may have changed its world.
    pub(crate) fn relocate(&mut self, id: EntityId) {
        let Some(entity) = self.get(id) else { return };
        let world = self.holder(id).map_or_else(|| entity.own_world(), |holder| self.world_of(holder));
        if world != self.world_of(id) {
            for id in self.with_contents(id) {
                let entity_type = self.type_of(id).expect("what is held exists");
                self.residents.file(id, entity_type, world);
            }
        }
    }

    /// Every entity of a type or class that is in a world, in order of id.
    pub(crate) fn all_in(&self, world: WorldId, family: &str) -> Result<Vec<EntityId>, String> {
        if world == WorldId::MAIN {
            let mut all = self.all(family)?;
            all.retain(|id| self.world_of(*id) == world);
            return Ok(all);
        }
        let types = self.schema.family(family)?.iter();
        let mut all: Vec<_> =
            types.filter_map(|it| self.residents.by_world.get(&(world, *it))).flatten().copied().collect();
        all.sort();
        Ok(all)
    }

    /// How many entities of a type or class there are, in one world or in all.
    pub(crate) fn count(&self, world: Option<WorldId>, family: &str) -> Result<usize, String> {
        let Residents { by_world, counts, .. } = &self.residents;
        let count = |id: &TypeId| match world {
            None => self.of_type(*id).len(),
            Some(WorldId::MAIN) => self.of_type(*id).len() - counts.get(id).unwrap_or(&0),
            Some(world) => by_world.get(&(world, *id)).map_or(0, BTreeSet::len),
        };
        Ok(self.schema.family(family)?.iter().map(count).sum())
    }

    /// Everything in a world other than "main", in no useful order.
    pub(crate) fn residents(&self, world: WorldId) -> impl Iterator<Item = EntityId> {
        let types = self.residents.by_world.range((world, TypeId(0))..=(world, TypeId(u32::MAX)));
        types.flat_map(|(_, ids)| ids).copied()
    }

    /// Sends an entity somewhere, in a way that no zone can refuse. One with no body only changes world.
    pub(crate) fn set_down(&mut self, id: EntityId, place: Place) {
        if self.body(id).is_some() {
            self.reseat(id, Reseat { place: Some(place), ..Reseat::default() });
        } else if self.get(id).is_some_and(|entity| entity.home != place.world) {
            let old = self.swap_home(id, place.world);
            self.steps.push(Step::Rehomed(id, old));
        }
    }

    pub(super) fn swap_home(&mut self, id: EntityId, world: WorldId) -> WorldId {
        self.unlist_name(id);
        let old = std::mem::replace(&mut self.entity_mut(id).home, world);
        self.list_name(id);
        self.relocate(id);
        old
    }
}
