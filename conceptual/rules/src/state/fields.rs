//! Reading and writing entities' fields, within their declarations and the limits on size.

use std::mem;

use dee_model::ids::EntityId;
use dee_model::value::{Key, Value};
use dee_script::describe;

use super::undo::Edited;
use super::{Blueprint, Entity, Indexes, Slot, State, Step, Written};
use crate::limits::MAX_ENTITY_BYTES;
use dee_model::table::{self, Edit};

pub(super) fn size(fields: &Written) -> usize {
    fields.iter().map(|(_, value)| table::bytes(value)).sum()
}

impl Entity {
    pub(crate) fn written(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(written, _)| **written == *name).map(|(_, value)| value)
    }

    pub(crate) fn read<'a>(&'a self, slot: &'a Slot) -> &'a Value {
        self.written(&slot.name).unwrap_or(&slot.default)
    }
}

impl Blueprint {
    /// A value as one of its fields would hold it, or why it cannot.
    pub(crate) fn check(&self, slot: &Slot, value: Value) -> Result<Value, String> {
        let checked = if value == Value::Nil && slot.field.default != Value::Nil {
            Err(format!("has a default ({}), so it cannot be nil", describe(&slot.field.default)))
        } else {
            slot.field.check(value).map_err(String::from)
        };
        checked.map_err(|reason| format!("{}.{} {reason}", self.title(), slot.name))
    }
}

impl State {
    pub(crate) fn read(&self, id: EntityId, slot: usize) -> Result<&Value, String> {
        let entity = self.living(id)?;
        Ok(entity.read(&self.blueprint_of(entity).slots[slot]))
    }

    /// The size of the default that an entity's next edit to a field would have to copy.
    pub(crate) fn unwritten_bytes(&self, id: EntityId, slot: usize) -> usize {
        let Some(entity) = self.get(id) else { return 0 };
        let slot = &self.blueprint_of(entity).slots[slot];
        if entity.written(&slot.name).is_some() { 0 } else { table::bytes(&slot.default) }
    }

    fn blueprint_of(&self, entity: &Entity) -> &Blueprint {
        self.schema.blueprint(entity.entity_type).expect("a slot is of a type that the content has")
    }

    /// Writes a field whole or, given nothing, lets it follow its default again.
    pub(crate) fn write(&mut self, id: EntityId, slot: usize, value: Option<Value>) -> Result<(), String> {
        let entity = self.living(id)?;
        let blueprint = self.blueprint_of(entity);
        let declared = &blueprint.slots[slot];
        let value = value.map(|value| blueprint.check(declared, value)).transpose()?;
        let value = match entity.written(&declared.name) {
            Some(Value::Drift(drift)) => {
                value.map(|it| declared.drifting(it, drift.rate, Some(drift), self.now))
            }
            _ => value,
        };
        self.put(id, slot, value)
    }

    /// Writes a value that has been checked.
    pub(super) fn put(&mut self, id: EntityId, slot: usize, value: Option<Value>) -> Result<(), String> {
        let mark = self.steps.len();
        let old = self.swap_field(id, slot, value);
        self.steps.push(Step::Wrote { entity: id, slot, old });
        self.check_size(id, slot).inspect_err(|_| self.undo_to(mark))
    }

    /// Changes a table inside a field. The entity's first change is to its own copy of the default.
    pub(crate) fn edit(
        &mut self,
        id: EntityId,
        slot: usize,
        path: Vec<Key>,
        edit: Edit,
    ) -> Result<(), String> {
        let entity = self.living(id)?;
        let blueprint = self.blueprint_of(entity);
        let declared = &blueprint.slots[slot];
        let name = || format!("{}.{}", blueprint.title(), declared.name);
        if table::descend(entity.read(declared), &path).is_none() {
            return Err(format!("this table is no longer part of {}", name()));
        }
        table::check_depth(&path, &edit).map_err(|reason| format!("{} {reason}", name()))?;
        let mark = self.steps.len();
        if entity.written(&declared.name).is_none() {
            let copy = declared.default.clone();
            self.swap_field(id, slot, Some(copy));
            self.steps.push(Step::Wrote { entity: id, slot, old: None });
        }
        let undo = self.swap_edit(id, slot, &path, edit.clone());
        self.steps.push(Step::Edited {
            entity: id,
            slot,
            change: Box::new(Edited { path, redo: edit, undo }),
        });
        self.check_size(id, slot).inspect_err(|_| self.undo_to(mark))
    }

    /// Replaces all of an entity's fields with ones that have been checked.
    pub(crate) fn rewrite(&mut self, id: EntityId, fields: Written) -> Result<(), String> {
        if size(&fields) > MAX_ENTITY_BYTES {
            return Err(format!("it would be over the entity size limit of {MAX_ENTITY_BYTES} bytes"));
        }
        let old = self.swap_fields(id, fields);
        self.steps.push(Step::Rewrote(id, old));
        Ok(())
    }

    fn check_size(&self, id: EntityId, slot: usize) -> Result<(), String> {
        let entity = self.living(id)?;
        let blueprint = self.blueprint_of(entity);
        let slot = &blueprint.slots[slot];
        let name = || format!("{}.{}", blueprint.title(), slot.name);
        if entity.bytes as usize > MAX_ENTITY_BYTES {
            let (name, entity) = (name(), self.describe(id));
            return Err(format!(
                "{name} takes {entity} over the entity size limit of {MAX_ENTITY_BYTES} bytes"
            ));
        }
        match slot.field.max_length.map(|most| (most, entity.read(slot))) {
            Some((most, Value::Table(table))) if table.len() > most => {
                Err(format!("{} may have at most {most} entries (its max_length)", name()))
            }
            _ => Ok(()),
        }
    }

    fn slot_mut(&mut self, id: EntityId, slot: usize) -> (&mut Entity, &Slot, &mut Indexes) {
        let entity = self.entities.get_mut(id).expect("only what exists is changed");
        let blueprint = self.schema.blueprint(entity.entity_type).expect("a slot is of a known type");
        (entity, &blueprint.slots[slot], &mut self.indexes)
    }

    pub(super) fn swap_field(&mut self, id: EntityId, slot: usize, value: Option<Value>) -> Option<Value> {
        let (entity, slot, indexes) = self.slot_mut(id, slot);
        if slot.field.index {
            indexes.file(id, entity, false);
        }
        let added = value.as_ref().map_or(0, table::bytes);
        let old = match (entity.fields.iter().position(|(name, _)| *name == slot.name), value) {
            (Some(index), Some(value)) => Some(mem::replace(&mut entity.fields[index].1, value)),
            (Some(index), None) => Some(entity.fields.remove(index).1),
            (None, Some(value)) => {
                entity.fields.reserve_exact(1);
                entity.fields.push((slot.name.clone(), value));
                None
            }
            (None, None) => None,
        };
        entity.bytes = (entity.bytes as usize + added - old.as_ref().map_or(0, table::bytes)) as u32;
        if slot.field.index {
            indexes.file(id, entity, true);
        }
        old
    }

    pub(super) fn swap_edit(&mut self, id: EntityId, slot: usize, path: &[Key], edit: Edit) -> Edit {
        let (entity, slot, _) = self.slot_mut(id, slot);
        let field = entity.fields.iter_mut().find(|(name, _)| *name == slot.name);
        let table =
            field.and_then(|(_, value)| table::descend_mut(value, path)).expect("the path was checked");
        let added = edit.bytes();
        let inverse = edit.apply(table);
        entity.bytes = (entity.bytes as usize + added - inverse.bytes()) as u32;
        inverse
    }

    pub(super) fn swap_fields(&mut self, id: EntityId, fields: Written) -> Written {
        let entity = self.entities.get_mut(id).expect("only what exists is changed");
        self.indexes.file(id, entity, false);
        entity.bytes = size(&fields) as u32;
        let old = mem::replace(&mut entity.fields, fields);
        self.indexes.file(id, entity, true);
        old
    }
}
