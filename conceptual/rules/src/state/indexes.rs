//! The indexes of fields that have `index = true`. They are rebuilt from the entities, and never stored.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use dee_model::ids::{EntityId, TypeId};
use dee_model::value::{Key, Value};
use dee_script::did_you_mean;

use super::ledger::toggle;
use super::{Entity, Schema, State};

/// What an entity is filed under. Those that follow the default are kept apart, so that it can change freely.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Heading {
    Default,
    Nil,
    Value(Key),
}

impl Heading {
    fn of(written: Option<&Value>) -> Self {
        match written {
            None => Self::Default,
            Some(Value::Boolean(boolean)) => Self::Value(Key::Boolean(*boolean)),
            Some(Value::Integer(integer)) => Self::Value(Key::Integer(*integer)),
            Some(Value::Number(number)) if *number as i64 as f64 == *number => {
                Self::Value(Key::Integer(*number as i64))
            }
            Some(Value::Text(text)) => Self::Value(Key::Text(text.clone())),
            Some(Value::Entity(id)) => Self::Value(Key::Entity(*id)),
            Some(_) => Self::Nil,
        }
    }
}

type Index = BTreeSet<(Heading, EntityId)>;

/// By type and field.
#[derive(Default)]
pub(super) struct Indexes(BTreeMap<TypeId, BTreeMap<Rc<str>, Index>>);

impl Indexes {
    /// Files an entity under each of its indexed fields, or takes it out.
    pub(super) fn file(&mut self, id: EntityId, entity: &Entity, present: bool) {
        for (field, index) in self.0.get_mut(&entity.entity_type).into_iter().flatten() {
            toggle(index, (Heading::of(entity.written(field)), id), present);
        }
    }
}

impl State {
    /// Takes other content, building the indexes that it has gained and dropping those that it has lost.
    pub(crate) fn set_schema(&mut self, schema: Rc<Schema>) {
        let mut old = mem::take(&mut self.indexes.0);
        self.schema = schema.clone();
        for &entity_type in schema.type_ids.values() {
            let slots = schema.blueprint(entity_type).into_iter().flat_map(|blueprint| &blueprint.slots);
            for slot in slots.filter(|slot| slot.field.index) {
                let filed = |id| Some((Heading::of(self.get(id)?.written(&slot.name)), id));
                let kept = old.get_mut(&entity_type).and_then(|indexes| indexes.remove(&slot.name));
                let index = kept.unwrap_or_else(|| self.of_type(entity_type).filter_map(filed).collect());
                self.indexes.0.entry(entity_type).or_default().insert(slot.name.clone(), index);
            }
        }
    }

    /// The entities of a type or class whose indexed field has a value, in order of id.
    pub(crate) fn having(&self, family: &str, field: &str, value: &Value) -> Result<Vec<EntityId>, String> {
        let mut found = Vec::new();
        let mut without = None;
        let mut declared = false;
        for entity_type in self.schema.family(family)? {
            let blueprint = self.schema.blueprint(*entity_type).expect("a family is of the content's types");
            let Some(slot) = blueprint.slot(field) else {
                without = Some(blueprint);
                continue;
            };
            declared = true;
            let name = || format!("{}.{field}", blueprint.title());
            let index = self.indexes.0.get(entity_type).and_then(|indexes| indexes.get(field));
            let index =
                index.ok_or_else(|| format!("{} has no index; declare it with index = true", name()))?;
            if !slot.field.kind.admits(value) {
                let (kind, value) = (slot.field.kind.name(), dee_script::describe(value));
                return Err(format!("{} is of the type \"{kind}\", so it is never {value}", name()));
            }
            let wanted = Heading::of(Some(value));
            let follows = (Heading::of(Some(&slot.default)) == wanted).then_some(Heading::Default);
            for heading in follows.into_iter().chain([wanted]) {
                let filed = index.range((heading.clone(), EntityId(0))..=(heading, EntityId(u64::MAX)));
                found.extend(filed.map(|(_, id)| *id));
            }
        }
        if let Some(blueprint) = without.filter(|_| !declared) {
            let hint = did_you_mean(field, blueprint.slots.iter().map(|slot| &*slot.name));
            return Err(format!("{family} has no field \"{field}\"{hint}"));
        }
        found.sort_unstable();
        Ok(found)
    }
}
