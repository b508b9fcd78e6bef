//! One entity, and the description of one that is to be spawned.

use std::mem;
use std::rc::Rc;

use dee_cluster_protocol::record::{Arrival, BodyRecord, Place};
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::space::{Pose, Vector};
use dee_model::table::{self, Edit};
use dee_model::time::Time;
use dee_model::value::{Key, Value};

use super::body::{Body, rotation_of};
use super::error::RuleError;
use super::schema::{Blueprint, Slot};
use crate::limits::MAX_ENTITY_BYTES;

/// The fields that an entity has written, by name. The rest follow their defaults.
pub(crate) type WrittenFields = Vec<(Rc<str>, Value)>;

pub(super) fn size_in_bytes(fields: &[(Rc<str>, Value)]) -> usize {
    fields.iter().map(|(_, value)| table::bytes(value)).sum()
}

#[derive(Debug)]
pub(crate) struct Entity {
    pub(crate) entity_type: TypeId,
    /// The world that it was made in.
    pub(crate) home: WorldId,
    pub(crate) name: Option<Rc<str>>,
    /// Whether its name is an account's, which `dee.find` does not look at.
    pub(crate) avatar: bool,
    pub(crate) fields: Box<[(Rc<str>, Value)]>,
    pub(crate) body: Option<Box<Body>>,
    field_bytes: u32,
}

impl Entity {
    pub(crate) fn new(
        entity_type: TypeId,
        home: WorldId,
        name: Option<Rc<str>>,
        fields: WrittenFields,
    ) -> Self {
        let field_bytes = size_in_bytes(&fields) as u32;
        Self { entity_type, home, name, avatar: false, fields: fields.into(), body: None, field_bytes }
    }

    pub(crate) fn written(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(written, _)| **written == *name).map(|(_, value)| value)
    }

    pub(crate) fn read<'a>(&'a self, slot: &'a Slot) -> &'a Value {
        self.written(&slot.name).unwrap_or(&slot.default)
    }

    /// What a field would hold if it drifted at this rate from now. `None` if it does already.
    pub(super) fn with_drift_rate(
        &self,
        blueprint: &Blueprint,
        slot: usize,
        rate: f64,
        now: Time,
    ) -> Result<Option<Value>, RuleError> {
        let slot = &blueprint.slots[slot];
        let value = self.read(slot);
        let unset = (*value == Value::Nil && rate != 0.0).then_some("it is nil");
        if let Some(reason) = slot.why_cannot_drift().or(unset) {
            return Err(RuleError(format!("{} cannot drift, since {reason}", blueprint.field_title(slot))));
        }
        let earlier = if let Value::Drift(drift) = value { Some(&**drift) } else { None };
        let is_changed = earlier.map_or(0.0, |drift| drift.rate) != rate;
        Ok(is_changed.then(|| slot.drifting(value.at(now).into_owned(), rate, earlier, now)))
    }

    pub(super) fn check_edit(
        &self,
        blueprint: &Blueprint,
        slot: &Slot,
        path: &[Key],
        edit: &Edit,
    ) -> Result<(), RuleError> {
        let field = || blueprint.field_title(slot);
        if table::descend(self.read(slot), path).is_none() {
            return Err(RuleError(format!("this table is no longer part of {}", field())));
        }
        table::check_depth(path, edit).map_err(|reason| RuleError(format!("{} {reason}", field())))
    }

    /// Checks the limits on size, after a change to one field.
    pub(super) fn check_size(
        &self,
        blueprint: &Blueprint,
        slot: usize,
        describe: impl FnOnce() -> String,
    ) -> Result<(), RuleError> {
        let slot = &blueprint.slots[slot];
        if self.field_bytes() > MAX_ENTITY_BYTES {
            let (field, entity) = (blueprint.field_title(slot), describe());
            return Err(RuleError(format!(
                "{field} takes {entity} over the entity size limit of {MAX_ENTITY_BYTES} bytes"
            )));
        }
        match slot.field.max_length.map(|most| (most, self.read(slot))) {
            Some((most, Value::Table(table))) if table.len() > most => {
                let field = blueprint.field_title(slot);
                Err(RuleError(format!("{field} may have at most {most} entries (its max_length)")))
            }
            _ => Ok(()),
        }
    }

    fn field_bytes(&self) -> usize {
        self.field_bytes as usize
    }

    /// The world that it is in, unless it is held.
    pub(super) fn own_world(&self) -> WorldId {
        self.body.as_ref().map_or(self.home, |body| body.world())
    }

    pub(super) fn replace_field(&mut self, name: &Rc<str>, value: Option<Value>) -> Option<Value> {
        let added = value.as_ref().map_or(0, table::bytes);
        let old = match (self.fields.iter().position(|(written, _)| written == name), value) {
            (Some(index), Some(value)) => Some(mem::replace(&mut self.fields[index].1, value)),
            (Some(index), None) => Some(self.resize_fields(|fields| fields.remove(index).1)),
            (None, Some(value)) => {
                self.resize_fields(|fields| {
                    fields.reserve_exact(1);
                    fields.push((name.clone(), value));
                });
                None
            }
            (None, None) => None,
        };
        self.field_bytes = (self.field_bytes() + added - old.as_ref().map_or(0, table::bytes)) as u32;
        old
    }

    fn resize_fields<R>(&mut self, change: impl FnOnce(&mut WrittenFields) -> R) -> R {
        let mut fields = mem::take(&mut self.fields).into_vec();
        let result = change(&mut fields);
        self.fields = fields.into();
        result
    }

    /// Edits a table inside a written field, and returns the inverse edit.
    pub(super) fn apply_edit(&mut self, name: &Rc<str>, path: &[Key], edit: Edit) -> Edit {
        let field = self.fields.iter_mut().find(|(written, _)| written == name);
        let table =
            field.and_then(|(_, value)| table::descend_mut(value, path)).expect("the path was checked");
        let added = edit.bytes();
        let inverse = edit.apply(table);
        self.field_bytes = (self.field_bytes() + added - inverse.bytes()) as u32;
        inverse
    }

    pub(super) fn replace_fields(&mut self, fields: WrittenFields) -> WrittenFields {
        self.field_bytes = size_in_bytes(&fields) as u32;
        mem::replace(&mut self.fields, fields.into()).into_vec()
    }
}

/// What a new entity starts with.
pub(crate) struct EntitySpec {
    pub(crate) entity_type: TypeId,
    pub(crate) place: Place,
    pub(crate) velocity: Vector,
    pub(crate) name: Option<Rc<str>>,
    pub(crate) avatar: bool,
    pub(crate) fields: Vec<(String, Value)>,
    pub(crate) holder: Option<EntityId>,
}

impl EntitySpec {
    pub(crate) fn new(entity_type: TypeId, place: Place) -> Self {
        let velocity = Vector::zeros();
        Self { entity_type, place, velocity, name: None, avatar: false, fields: Vec::new(), holder: None }
    }

    pub(super) fn body(&self, id: EntityId) -> Box<Body> {
        let pose =
            Pose { position: self.place.position, rotation: rotation_of(&self.place).unwrap_or_default() };
        let mut record = BodyRecord::new(id, self.entity_type, self.place.world, pose);
        record.velocity = self.velocity;
        record.arrival =
            self.place.nearest_free.then(|| Box::new(Arrival { place: self.place, pending_move: None }));
        let mut body = Body::new(record);
        body.present = self.holder.is_none();
        body
    }
}
