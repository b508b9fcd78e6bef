//! Which entities are in which world. "main" is everything that is not listed here, so it costs nothing.

use std::collections::{BTreeMap, BTreeSet};

use dee_model::ids::{EntityId, TypeId, WorldId};
use rustc_hash::FxHashMap;

use super::entities::Entities;
use super::error::RuleError;
use super::holdings::Holdings;

#[derive(Default)]
pub(crate) struct Locations {
    worlds: FxHashMap<EntityId, WorldId>,
    by_world: BTreeMap<(WorldId, TypeId), BTreeSet<EntityId>>,
    /// How many of each type are outside "main".
    counts: BTreeMap<TypeId, usize>,
    /// Those that have changed world since [`Self::take_moved`].
    moved: Vec<EntityId>,
}

impl Locations {
    /// The world that an entity is in now. A held one is wherever its holder is.
    pub(crate) fn world_of(&self, id: EntityId) -> WorldId {
        self.worlds.get(&id).copied().unwrap_or(WorldId::MAIN)
    }

    /// Everything in a world other than "main", in no useful order.
    pub(crate) fn entities_in(&self, world: WorldId) -> impl Iterator<Item = EntityId> {
        let types = self.by_world.range((world, TypeId(0))..=(world, TypeId(u32::MAX)));
        types.flat_map(|(_, ids)| ids).copied()
    }

    /// Every entity of a type or class that is in a world, in order of id.
    pub(crate) fn all_in(
        &self,
        entities: &Entities,
        world: WorldId,
        family: &str,
    ) -> Result<Vec<EntityId>, RuleError> {
        if world == WorldId::MAIN {
            let mut all = entities.all(family)?;
            all.retain(|id| self.world_of(*id) == world);
            return Ok(all);
        }
        let types = entities.schema().family(family)?.iter();
        let mut all: Vec<_> =
            types.filter_map(|it| self.by_world.get(&(world, *it))).flatten().copied().collect();
        all.sort();
        Ok(all)
    }

    /// How many entities of a type or class there are, in one world or in all.
    pub(crate) fn count(
        &self,
        entities: &Entities,
        world: Option<WorldId>,
        family: &str,
    ) -> Result<usize, RuleError> {
        let count = |id: &TypeId| match world {
            None => entities.of_type(*id).len(),
            Some(WorldId::MAIN) => entities.of_type(*id).len() - self.counts.get(id).unwrap_or(&0),
            Some(world) => self.by_world.get(&(world, *id)).map_or(0, BTreeSet::len),
        };
        Ok(entities.schema().family(family)?.iter().map(count).sum())
    }

    /// The entity of this name that is in a world or, failing that, was made there.
    pub(crate) fn find(&self, entities: &Entities, world: WorldId, name: &str) -> Option<EntityId> {
        let (native, is_there) =
            (entities.created_in(world, name), |id: &EntityId| self.world_of(*id) == world);
        native.filter(is_there).or_else(|| entities.named(name).iter().copied().find(is_there)).or(native)
    }

    /// Works out again where an entity and its contents are, after anything that may have changed its world.
    pub(crate) fn update(&mut self, entities: &Entities, holdings: &Holdings, id: EntityId) {
        let Some(entity) = entities.get(id) else { return };
        let world = holdings.holder(id).map_or_else(|| entity.own_world(), |holder| self.world_of(holder));
        if world != self.world_of(id) {
            for id in holdings.with_contents(id) {
                let entity_type = entities.type_of(id).expect("what is held exists");
                self.remove(id, entity_type);
                self.insert(id, entity_type, world);
                self.moved.push(id);
            }
        }
    }

    pub(crate) fn take_moved(&mut self) -> Vec<EntityId> {
        std::mem::take(&mut self.moved)
    }

    pub(super) fn remove(&mut self, id: EntityId, entity_type: TypeId) {
        let Some(world) = self.worlds.remove(&id) else { return };
        let neighbours = self.by_world.entry((world, entity_type)).or_default();
        neighbours.remove(&id);
        if neighbours.is_empty() {
            self.by_world.remove(&(world, entity_type));
        }
        *self.counts.entry(entity_type).or_default() -= 1;
    }

    fn insert(&mut self, id: EntityId, entity_type: TypeId, world: WorldId) {
        if world != WorldId::MAIN {
            self.worlds.insert(id, world);
            self.by_world.entry((world, entity_type)).or_default().insert(id);
            *self.counts.entry(entity_type).or_default() += 1;
        }
    }
}
