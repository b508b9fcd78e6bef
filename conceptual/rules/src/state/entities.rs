//! The entities and their fields, with the indexes by type, name and field value.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use dee_accounts::Avatars;
use dee_compiler::Verb;
use dee_model::catalog::Dynamic;
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::look::Visual;
use dee_model::table::{self, Edit};
use dee_model::time::Time;
use dee_model::value::{Key, Value};
use dee_store::{RowKey, RowKind};
use rustc_hash::FxHashMap;

use super::body::{Body, Whereabouts, is_in_bounds, stays_in_place};
use super::entity::{Entity, WrittenFields, size_in_bytes};
use super::error::RuleError;
use super::indexes::FieldIndexes;
use super::names::NameIndex;
use super::pages::EntityPages;
use super::schema::{Blueprint, Schema};
use super::sets::toggle;
use super::undo::{FieldEdit, OldRow, Step, UndoLog};
use crate::limits::{MAX_ENTITY_BYTES, MAX_ENTITY_NAME_BYTES};

/// What is kept of a destroyed entity, for as long as a script could still refer to it.
pub(super) struct Tombstone {
    entity_type: TypeId,
    name: Option<Rc<str>>,
    /// The last cycle of the collector that found a reference to it.
    pub(super) marked: Cell<u64>,
}

#[derive(Default)]
pub(crate) struct Entities {
    schema: Rc<Schema>,
    pages: EntityPages,
    tombstones: FxHashMap<EntityId, Tombstone>,
    by_type: BTreeMap<TypeId, BTreeSet<EntityId>>,
    names: NameIndex,
    indexes: FieldIndexes,
    /// The avatars whose players have joined and not quit.
    online: BTreeSet<EntityId>,
}

impl Entities {
    pub(crate) fn schema(&self) -> &Rc<Schema> {
        &self.schema
    }

    /// Switches to other content, building the indexes that it has gained and dropping those that it has lost.
    pub(crate) fn set_schema(&mut self, schema: Rc<Schema>) {
        let mut indexes = mem::take(&mut self.indexes);
        indexes.rebuild(&schema, |it| self.of_type(it).filter_map(|id| Some((id, self.get(id)?))));
        (self.schema, self.indexes) = (schema, indexes);
    }

    // One entity.

    pub(crate) fn get(&self, id: EntityId) -> Option<&Entity> {
        self.pages.get(id)
    }

    pub(crate) fn require(&self, id: EntityId) -> Result<&Entity, RuleError> {
        self.get(id).ok_or_else(|| RuleError(format!("{} has been destroyed", self.describe(id))))
    }

    pub(crate) fn blueprint(&self, id: EntityId) -> Option<&Blueprint> {
        self.schema.blueprint(self.get(id)?.entity_type)
    }

    /// The type of an entity that exists, or that has a tombstone.
    pub(crate) fn type_of(&self, id: EntityId) -> Option<TypeId> {
        self.get(id).map(|it| it.entity_type).or_else(|| Some(self.tombstone(id)?.entity_type))
    }

    pub(crate) fn name_of(&self, id: EntityId) -> Option<&Rc<str>> {
        self.get(id).map_or_else(|| self.tombstone(id)?.name.as_ref(), |entity| entity.name.as_ref())
    }

    /// An entity as messages name it, such as `lever "outer_lever"` or `crate #12`.
    pub(crate) fn describe(&self, id: EntityId) -> String {
        let kind = self.type_of(id).map_or("entity", |entity_type| self.schema.type_name(entity_type));
        self.name_of(id).map_or_else(|| format!("{kind} #{id}"), |name| format!("{kind} \"{name}\""))
    }

    /// As [`Self::describe`], with the id even if it has a name.
    pub(crate) fn describe_with_id(&self, id: EntityId) -> String {
        if self.name_of(id).is_some() { format!("{} #{id}", self.describe(id)) } else { self.describe(id) }
    }

    pub(crate) fn account_of(&self, avatar: EntityId) -> Option<&str> {
        self.get(avatar).filter(|entity| entity.avatar)?.name.as_deref()
    }

    pub(crate) fn is_online(&self, id: EntityId) -> bool {
        self.online.contains(&id)
    }

    /// Whether an entity can use verbs: it is an avatar, or a creature.
    pub(crate) fn is_actor(&self, id: EntityId) -> bool {
        self.get(id).is_some_and(|entity| entity.avatar) || self.is_creature(id)
    }

    pub(crate) fn is_creature(&self, id: EntityId) -> bool {
        self.get(id).is_some_and(|entity| !entity.avatar)
            && self.blueprint(id).is_some_and(|blueprint| blueprint.declared.entity_type.brain.is_some())
    }

    /// An entity's verb. Its functions belong to the rules' own VM, which may not be the caller's.
    pub(crate) fn verb(&self, id: EntityId, name: &str) -> Option<&Verb> {
        self.blueprint(id)?.declared.class.as_ref()?.verbs.get(name)
    }

    pub(crate) fn check_method(&self, id: EntityId, method: &str) -> Result<(), RuleError> {
        self.require(id)?;
        self.blueprint(id).ok_or("its type has been removed")?.check_method(method)
    }

    pub(crate) fn visual(&self, id: EntityId) -> Option<&Visual> {
        self.blueprint(id)?.declared.entity_type.visual.as_ref()
    }

    /// The dynamic representative of an entity's type, without the entity's own settings.
    pub(crate) fn dynamic(&self, id: EntityId) -> Option<&Dynamic> {
        self.blueprint(id)?.declared.entity_type.dynamic.as_ref()
    }

    pub(crate) fn stays_in_place(&self, id: EntityId) -> bool {
        self.blueprint(id).is_some_and(|blueprint| stays_in_place(&blueprint.declared.entity_type))
    }

    /// Whether an entity's kind of body can sit on another, or be attached to one.
    pub(crate) fn can_ride(&self, id: EntityId) -> bool {
        self.dynamic(id).is_some() && !self.stays_in_place(id)
    }

    pub(crate) fn body(&self, id: EntityId) -> Option<&Body> {
        self.get(id)?.body.as_deref()
    }

    /// A body, for custody to change. Nothing is logged, so it is not for use inside a transaction.
    pub(crate) fn body_mut(&mut self, id: EntityId) -> Option<&mut Body> {
        self.pages.get_mut(id)?.body.as_deref_mut()
    }

    pub(crate) fn require_body(&self, id: EntityId) -> Result<&Body, RuleError> {
        self.require(id)?.body.as_deref().ok_or_else(|| {
            let entity = self.describe(id);
            RuleError(format!("{entity} has no body, since its type has no dynamic or visual representative"))
        })
    }

    /// Whether a record, from a node or from the store, is of its entity's type and somewhere that exists.
    pub(crate) fn is_valid_record(&self, id: EntityId, entity_type: TypeId, at: Whereabouts) -> bool {
        self.type_of(id) == Some(entity_type) && is_in_bounds(at, |world| self.schema.has_numbered(world))
    }

    // Finding entities. Lists are in order of id.

    pub(crate) fn next_id(&self) -> EntityId {
        self.pages.next_id()
    }

    /// Whether an id is that of an entity that exists or has existed.
    pub(crate) fn was_issued(&self, id: EntityId) -> bool {
        id.0 > 0 && id < self.next_id()
    }

    pub(crate) fn starting_at(&self, first: EntityId) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.pages.starting_at(first)
    }

    pub(crate) fn of_type(&self, entity_type: TypeId) -> impl ExactSizeIterator<Item = EntityId> {
        self.by_type.get(&entity_type).map(BTreeSet::iter).unwrap_or_default().copied()
    }

    /// Every entity of a type or class.
    pub(crate) fn all(&self, family: &str) -> Result<Vec<EntityId>, RuleError> {
        let mut all: Vec<_> = self.schema.family(family)?.iter().flat_map(|id| self.of_type(*id)).collect();
        all.sort();
        Ok(all)
    }

    /// The entities of a type or class whose indexed field has a value.
    pub(crate) fn with_value(
        &self,
        family: &str,
        field: &str,
        value: &Value,
    ) -> Result<Vec<EntityId>, RuleError> {
        self.indexes.find(&self.schema, family, field, value)
    }

    pub(crate) fn online(&self) -> impl Iterator<Item = EntityId> {
        self.online.iter().copied()
    }

    /// The entities of this name, in order of the world that they were made in.
    pub(crate) fn named(&self, name: &str) -> &[EntityId] {
        self.names.named(name)
    }

    pub(crate) fn created_in(&self, world: WorldId, name: &str) -> Option<EntityId> {
        self.names.created_in(&self.pages, world, name)
    }

    pub(crate) fn avatar_of(&self, account: &str) -> Option<EntityId> {
        self.names.avatar_of(account)
    }

    // Fields.

    pub(crate) fn read(&self, id: EntityId, slot: usize) -> Result<&Value, RuleError> {
        let entity = self.require(id)?;
        Ok(entity.read(&self.blueprint_of(entity).slots[slot]))
    }

    /// The size of the default that an entity's next edit to a field would have to copy.
    pub(crate) fn unwritten_bytes(&self, id: EntityId, slot: usize) -> usize {
        let Some(entity) = self.get(id) else { return 0 };
        let slot = &self.blueprint_of(entity).slots[slot];
        if entity.written(&slot.name).is_some() { 0 } else { table::bytes(&slot.default) }
    }

    /// Writes a field whole or, given `None`, lets it follow its default again.
    pub(crate) fn write(
        &mut self,
        undo: &mut UndoLog,
        now: Time,
        id: EntityId,
        slot: usize,
        value: Option<Value>,
    ) -> Result<(), RuleError> {
        let entity = self.require(id)?;
        let blueprint = self.blueprint_of(entity);
        let declared = &blueprint.slots[slot];
        let value = value.map(|value| blueprint.check(declared, value)).transpose()?;
        let value = match entity.written(&declared.name) {
            Some(Value::Drift(drift)) => value.map(|it| declared.drifting(it, drift.rate, Some(drift), now)),
            _ => value,
        };
        self.write_checked(undo, id, slot, value)
    }

    /// Sets the rate at which a field drifts. Zero stops it where it is.
    pub(crate) fn drift(
        &mut self,
        undo: &mut UndoLog,
        now: Time,
        id: EntityId,
        field: &str,
        rate: f64,
    ) -> Result<(), RuleError> {
        let entity = self.require(id)?;
        let blueprint = self.blueprint(id).ok_or("its type has been removed")?;
        let slot = blueprint.slot_index(field).ok_or_else(|| blueprint.no_such_field(field))?;
        let changed = entity.with_drift_rate(blueprint, slot, rate, now)?;
        changed.map_or(Ok(()), |value| self.write_checked(undo, id, slot, Some(value)))
    }

    /// Changes a table inside a field. The entity's first change is to its own copy of the default.
    pub(crate) fn edit(
        &mut self,
        undo: &mut UndoLog,
        id: EntityId,
        slot: usize,
        path: Vec<Key>,
        edit: Edit,
    ) -> Result<(), RuleError> {
        let entity = self.require(id)?;
        let blueprint = self.blueprint_of(entity);
        let declared = &blueprint.slots[slot];
        entity.check_edit(blueprint, declared, &path, &edit)?;
        let is_copied = entity.written(&declared.name).is_none();
        if is_copied {
            self.replace_field(id, slot, Some(declared.default.clone()));
        }
        let inverse = self.apply_edit(id, slot, &path, edit.clone());
        if let Err(error) = self.check_size(id, slot) {
            if is_copied {
                _ = self.replace_field(id, slot, None)
            } else {
                _ = self.apply_edit(id, slot, &path, inverse)
            }
            return Err(error);
        }
        undo.extend(is_copied.then_some(Step::Wrote { entity: id, slot, old: None }));
        let change = Box::new(FieldEdit { path, redo: edit, undo: inverse });
        undo.push(Step::Edited { entity: id, slot, change });
        Ok(())
    }

    /// Replaces all of an entity's fields with ones that have been checked.
    pub(crate) fn rewrite(
        &mut self,
        undo: &mut UndoLog,
        id: EntityId,
        fields: WrittenFields,
    ) -> Result<(), RuleError> {
        if size_in_bytes(&fields) > MAX_ENTITY_BYTES {
            return Err(RuleError(format!(
                "it would be over the entity size limit of {MAX_ENTITY_BYTES} bytes"
            )));
        }
        undo.push(Step::Rewrote(id, self.replace_fields(id, fields)));
        Ok(())
    }

    /// Gives an entity a name that is free in its world, or takes its name away.
    pub(crate) fn rename(&mut self, undo: &mut UndoLog, id: EntityId, name: Option<Rc<str>>) {
        undo.push(Step::Row(RowKey::of(RowKind::Entity, id), OldRow::new(self.replace_name(id, name))));
    }

    fn blueprint_of(&self, entity: &Entity) -> &Blueprint {
        self.schema.blueprint(entity.entity_type).expect("a slot is of a type that the content has")
    }

    fn write_checked(
        &mut self,
        undo: &mut UndoLog,
        id: EntityId,
        slot: usize,
        value: Option<Value>,
    ) -> Result<(), RuleError> {
        let old = self.replace_field(id, slot, value);
        let checked = self.check_size(id, slot);
        match checked {
            Ok(()) => undo.push(Step::Wrote { entity: id, slot, old }),
            Err(_) => _ = self.replace_field(id, slot, old),
        }
        checked
    }

    fn check_size(&self, id: EntityId, slot: usize) -> Result<(), RuleError> {
        let entity = self.require(id)?;
        entity.check_size(self.blueprint_of(entity), slot, || self.describe(id))
    }

    // Changes that are not logged, from which `State` builds spawning, destroying and undoing.

    pub(super) fn check_new_name(&self, world: WorldId, name: &str) -> Result<(), RuleError> {
        if name.is_empty() || name.len() > MAX_ENTITY_NAME_BYTES {
            return Err(RuleError(format!("an entity's name has 1 to {MAX_ENTITY_NAME_BYTES} bytes")));
        }
        let taken = |other| RuleError(format!("the name \"{name}\" is taken, by {}", self.describe(other)));
        self.created_in(world, name).map_or(Ok(()), |other| Err(taken(other)))
    }

    /// Counts this id, and every earlier one, as given out.
    pub(super) fn set_last_id(&mut self, id: EntityId) {
        self.pages.set_last_id(id);
    }

    pub(super) fn insert(&mut self, id: EntityId, entity: Box<Entity>) {
        self.by_type.entry(entity.entity_type).or_default().insert(id);
        self.indexes.update(id, &entity, true);
        self.pages.insert(id, entity);
        self.names.insert(&self.pages, id);
    }

    pub(super) fn remove(&mut self, id: EntityId) -> Box<Entity> {
        self.names.remove(&self.pages, id);
        let entity = self.pages.remove(id).expect("only what exists is removed");
        self.by_type.entry(entity.entity_type).or_default().remove(&id);
        self.indexes.update(id, &entity, false);
        self.online.remove(&id);
        entity
    }

    pub(super) fn update_online(&mut self, id: EntityId) {
        if let Some(avatar) = self.pages.get(id).filter(|entity| entity.avatar) {
            toggle(&mut self.online, id, avatar.body.as_ref().is_some_and(|body| body.present));
        }
    }

    pub(super) fn replace_body(&mut self, id: EntityId, body: Option<Box<Body>>) -> Option<Box<Body>> {
        mem::replace(&mut self.pages.existing_mut(id).body, body)
    }

    pub(super) fn replace_name(&mut self, id: EntityId, name: Option<Rc<str>>) -> Option<Rc<str>> {
        self.names.remove(&self.pages, id);
        let old = mem::replace(&mut self.pages.existing_mut(id).name, name);
        self.names.insert(&self.pages, id);
        old
    }

    pub(super) fn replace_home(&mut self, id: EntityId, world: WorldId) -> WorldId {
        self.names.remove(&self.pages, id);
        let old = mem::replace(&mut self.pages.existing_mut(id).home, world);
        self.names.insert(&self.pages, id);
        old
    }

    pub(super) fn replace_field(&mut self, id: EntityId, slot: usize, value: Option<Value>) -> Option<Value> {
        let entity = self.pages.existing_mut(id);
        let slot = self.schema.slot(entity.entity_type, slot);
        if slot.field.index {
            self.indexes.update(id, entity, false);
        }
        let old = entity.replace_field(&slot.name, value);
        if slot.field.index {
            self.indexes.update(id, entity, true);
        }
        old
    }

    pub(super) fn apply_edit(&mut self, id: EntityId, slot: usize, path: &[Key], edit: Edit) -> Edit {
        let entity = self.pages.existing_mut(id);
        entity.apply_edit(&self.schema.slot(entity.entity_type, slot).name, path, edit)
    }

    pub(super) fn replace_fields(&mut self, id: EntityId, fields: WrittenFields) -> WrittenFields {
        let entity = self.pages.existing_mut(id);
        self.indexes.update(id, entity, false);
        let old = entity.replace_fields(fields);
        self.indexes.update(id, entity, true);
        old
    }

    pub(super) fn tombstone(&self, id: EntityId) -> Option<&Tombstone> {
        self.tombstones.get(&id)
    }

    pub(super) fn add_tombstone(&mut self, id: EntityId, entity: &Entity) {
        let (entity_type, name) = (entity.entity_type, entity.name.clone());
        self.tombstones.insert(id, Tombstone { entity_type, name, marked: Cell::new(0) });
    }

    pub(crate) fn forget_name_of_destroyed(&mut self, id: EntityId) {
        self.tombstones.entry(id).and_modify(|tombstone| tombstone.name = None);
    }

    pub(super) fn remove_tombstone(&mut self, id: EntityId) {
        self.tombstones.remove(&id);
        self.tombstones.shrink_to(4 * self.tombstones.len());
    }
}

impl Avatars for Entities {
    fn avatar_of(&self, account: &str) -> Option<EntityId> {
        Self::avatar_of(self, account)
    }

    fn account_of(&self, avatar: EntityId) -> Option<&str> {
        Self::account_of(self, avatar)
    }

    fn is_online(&self, avatar: EntityId) -> bool {
        Self::is_online(self, avatar)
    }
}
