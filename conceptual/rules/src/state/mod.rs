//! Everything that a handler can change, held in Rust, with the undo log that makes a handler atomic.
//!
//! Every change here pushes a [`Step`]. A transaction ends by undoing its steps or by handing them on, to
//! be stored and acted on.

mod bodies;
mod channels;
mod doings;
mod drift;
mod entities;
mod fields;
mod graves;
mod holding;
mod indexes;
mod instances;
pub(crate) mod ledger;
mod looks;
mod names;
mod residents;
mod schema;
mod screens;
mod timers;
mod undo;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::time::Time;
use dee_model::value::Value;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use self::bodies::{Body, Pending, Reseat};
use self::channels::Channels;
pub(crate) use self::doings::{Cooldowns, Doing, Party};
use self::entities::Entities;
use self::graves::Graves;
use self::indexes::Indexes;
use self::ledger::{Ledgers, toggle};
pub(crate) use self::looks::Played;
use self::residents::Residents;
pub(crate) use self::schema::{Blueprint, FieldLayout, Layout, Schema, Slot};
pub(crate) use self::screens::{Asked, Shown};
pub(crate) use self::timers::{Timer, Timers};
pub(crate) use self::undo::Step;
use crate::limits::MAX_ENTITY_NAME_BYTES;

/// The fields that an entity has written, by name.
pub(crate) type Written = Vec<(Rc<str>, Value)>;

/// An entity that exists.
#[derive(Debug)]
pub(crate) struct Entity {
    pub(crate) entity_type: TypeId,
    /// The world that it was made in.
    pub(crate) home: WorldId,
    pub(crate) name: Option<Rc<str>>,
    /// Whether its name is an account's, which `dee.find` does not look at.
    pub(crate) avatar: bool,
    pub(crate) fields: Written,
    pub(crate) body: Option<Box<Body>>,
    /// The size of its written fields.
    bytes: u32,
    timers: u32,
}

impl Entity {
    pub(crate) fn new(entity_type: TypeId, home: WorldId, name: Option<Rc<str>>, fields: Written) -> Self {
        let bytes = fields::size(&fields) as u32;
        Self { entity_type, home, name, avatar: false, fields, body: None, bytes, timers: 0 }
    }

    /// The world that it is in, unless it is held.
    fn own_world(&self) -> WorldId {
        let Some(body) = &self.body else { return self.home };
        let pending_move = body.record.arrival.as_ref().and_then(|arrival| arrival.pending_move.as_ref());
        let sent_to = body.destination().map(|place| place.world);
        sent_to.or(pending_move.map(|pending_move| pending_move.world)).unwrap_or(body.record.world)
    }
}

/// A method to be called later, with its arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Callback {
    pub(crate) method: Rc<str>,
    pub(crate) args: Vec<Value>,
}

/// The conceptual model of one world.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) schema: Rc<Schema>,
    pub(crate) now: Time,
    /// The undo log of the open transaction.
    pub(crate) steps: Vec<Step>,
    /// What `dee.log` has said since it was last collected. It is not undone.
    pub(crate) said: Vec<String>,
    pub(crate) timers: Timers,
    pub(crate) requests: BTreeMap<(EntityId, u64), Pending>,
    /// Each sensor and the bodies that it has been told are inside it.
    pub(crate) occupants: BTreeSet<(EntityId, EntityId)>,
    entities: Entities,
    graves: Graves,
    by_type: BTreeMap<TypeId, BTreeSet<EntityId>>,
    /// Each world may have an entity of each name.
    names: FxHashMap<Rc<str>, SmallVec<[EntityId; 1]>>,
    accounts: FxHashMap<Rc<str>, EntityId>,
    /// The avatars that are in the world.
    online: BTreeSet<EntityId>,
    residents: Residents,
    indexes: Indexes,
    ledgers: Ledgers,
    /// Each holder and what it holds. This and the rest are indexes of the ledgers.
    contents: BTreeSet<(EntityId, EntityId)>,
    /// Each entity and the actors that are in its timed verbs.
    doers: BTreeSet<(EntityId, EntityId)>,
    channels: Channels,
    instances: BTreeSet<WorldId>,
}

impl State {
    pub(crate) fn get(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(id)
    }

    /// An entity that a script needs to exist.
    pub(crate) fn living(&self, id: EntityId) -> Result<&Entity, String> {
        self.get(id).ok_or_else(|| format!("{} has been destroyed", self.describe(id)))
    }

    pub(crate) fn blueprint(&self, id: EntityId) -> Option<&Blueprint> {
        self.schema.blueprint(self.get(id)?.entity_type)
    }

    /// The type of an entity that exists, or that has been destroyed and can still be referred to.
    pub(crate) fn type_of(&self, id: EntityId) -> Option<TypeId> {
        self.get(id).map(|it| it.entity_type).or_else(|| Some(self.graves.get(id)?.entity_type))
    }

    pub(crate) fn name_of(&self, id: EntityId) -> Option<&Rc<str>> {
        self.get(id).map_or_else(|| self.graves.get(id)?.name.as_ref(), |entity| entity.name.as_ref())
    }

    /// An entity as messages name it, such as `lever "outer_lever"` or `crate #12`.
    pub(crate) fn describe(&self, id: EntityId) -> String {
        let kind = self.type_of(id).map_or("entity", |entity_type| self.schema.type_name(entity_type));
        self.name_of(id).map_or_else(|| format!("{kind} #{id}"), |name| format!("{kind} \"{name}\""))
    }

    pub(crate) fn of_type(&self, entity_type: TypeId) -> impl ExactSizeIterator<Item = EntityId> {
        self.by_type.get(&entity_type).map(BTreeSet::iter).unwrap_or_default().copied()
    }

    /// Every entity of a type or class, in order of id.
    pub(crate) fn all(&self, family: &str) -> Result<Vec<EntityId>, String> {
        let mut all: Vec<_> = self.schema.family(family)?.iter().flat_map(|id| self.of_type(*id)).collect();
        all.sort();
        Ok(all)
    }

    /// The avatars whose players have joined and not quit, in order of id.
    pub(crate) fn online(&self) -> impl Iterator<Item = EntityId> {
        self.online.iter().copied()
    }

    pub(crate) fn is_online(&self, id: EntityId) -> bool {
        self.online.contains(&id)
    }

    pub(crate) fn next_id(&self) -> EntityId {
        self.entities.next_id()
    }

    /// Whether an id is that of an entity that exists or has existed.
    pub(crate) fn was_issued(&self, id: EntityId) -> bool {
        id.0 > 0 && id < self.next_id()
    }

    /// The entities with this id or a later one, in order.
    pub(crate) fn entities_from(&self, first: EntityId) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.entities.starting_at(first)
    }

    /// Adds an entity, under [`Self::next_id`].
    pub(crate) fn spawn(&mut self, entity: Entity) -> Result<EntityId, String> {
        if let Some(name) = entity.name.as_deref().filter(|_| !entity.avatar) {
            if name.is_empty() || name.len() > MAX_ENTITY_NAME_BYTES {
                return Err(format!("an entity's name has 1 to {MAX_ENTITY_NAME_BYTES} bytes"));
            } else if let Some(other) = self.made_in(entity.home, name) {
                return Err(format!("the name \"{name}\" is taken, by {}", self.describe(other)));
            }
        }
        let id = self.next_id();
        self.restore(id, entity, true);
        self.steps.push(Step::Spawned(id));
        Ok(id)
    }

    /// Adds an entity from the store, or only its grave. Its id is later than any so far.
    pub(crate) fn restore(&mut self, id: EntityId, entity: Entity, exists: bool) {
        self.entities.issue(id);
        if exists {
            self.insert(id, Box::new(entity));
        } else {
            self.graves.insert(id, &entity);
            self.graves.enqueue(id);
        }
    }

    /// Marks a stored entity as its account's avatar.
    pub(crate) fn restore_avatar(&mut self, id: EntityId) -> Option<()> {
        self.get(id)?;
        let mut entity = self.remove(id);
        entity.avatar = true;
        self.insert(id, entity);
        Some(())
    }

    /// Removes an entity that exists, with all that it holds and all that is kept about it.
    pub(crate) fn destroy(&mut self, id: EntityId) {
        Vec::from_iter(self.contents(id)).into_iter().for_each(|held| self.destroy(held));
        let actors = Vec::from_iter(self.doers(id).map(|(actor, _)| actor));
        actors.into_iter().for_each(|actor| self.set_doing(actor, None));
        self.strike_off(id);
        self.cancel(id, None);
        self.drop_requests(id);
        let entity = self.remove(id);
        self.graves.insert(id, &entity);
        self.steps.push(Step::Destroyed(id, entity));
    }

    fn insert(&mut self, id: EntityId, entity: Box<Entity>) {
        self.by_type.entry(entity.entity_type).or_default().insert(id);
        self.indexes.file(id, &entity, true);
        self.entities.insert(id, entity);
        self.list_name(id);
        self.refile(id);
    }

    fn remove(&mut self, id: EntityId) -> Box<Entity> {
        self.unlist_name(id);
        let entity = self.entities.remove(id).expect("only what exists is removed");
        self.by_type.entry(entity.entity_type).or_default().remove(&id);
        self.indexes.file(id, &entity, false);
        self.residents.file(id, entity.entity_type, WorldId::MAIN);
        self.online.remove(&id);
        entity
    }

    /// Brings what is filed by an entity's body up to date.
    fn refile(&mut self, id: EntityId) {
        self.relocate(id);
        if self.get(id).is_some_and(|entity| entity.avatar) {
            let present = self.body(id).is_some_and(|body| body.present);
            toggle(&mut self.online, id, present);
        }
    }

    fn entity_mut(&mut self, id: EntityId) -> &mut Entity {
        self.entities.get_mut(id).expect("only what exists is changed")
    }
}
