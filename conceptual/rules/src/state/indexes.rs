//! The indexes of fields that have `index = true`. They are rebuilt from the entities, and never stored.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use dee_model::ids::{EntityId, TypeId};
use dee_model::value::{Key, Value};
use dee_script::did_you_mean;

use super::entity::Entity;
use super::error::RuleError;
use super::schema::Schema;
use super::sets::toggle;

/// Entities that follow the default are kept apart, so that it can change freely.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum IndexKey {
    Default,
    Nil,
    Value(Key),
}

impl IndexKey {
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

type Index = BTreeSet<(IndexKey, EntityId)>;

/// By type and field.
#[derive(Default)]
pub(super) struct FieldIndexes(BTreeMap<TypeId, BTreeMap<Rc<str>, Index>>);

impl FieldIndexes {
    /// Adds an entity to the index of each of its indexed fields, or removes it.
    pub(super) fn update(&mut self, id: EntityId, entity: &Entity, present: bool) {
        for (field, index) in self.0.get_mut(&entity.entity_type).into_iter().flatten() {
            toggle(index, (IndexKey::of(entity.written(field)), id), present);
        }
    }

    /// Builds the indexes that new content has gained, and drops those that it has lost.
    pub(super) fn rebuild<'a, I: Iterator<Item = (EntityId, &'a Entity)>>(
        &mut self,
        schema: &Schema,
        of_type: impl Fn(TypeId) -> I,
    ) {
        let mut old = mem::take(&mut self.0);
        for &entity_type in schema.type_ids.values() {
            let slots = schema.blueprint(entity_type).into_iter().flat_map(|blueprint| &blueprint.slots);
            for slot in slots.filter(|slot| slot.field.index) {
                let entry = |(id, entity): (_, &Entity)| (IndexKey::of(entity.written(&slot.name)), id);
                let kept = old.get_mut(&entity_type).and_then(|indexes| indexes.remove(&slot.name));
                let index = kept.unwrap_or_else(|| of_type(entity_type).map(entry).collect());
                self.0.entry(entity_type).or_default().insert(slot.name.clone(), index);
            }
        }
    }

    /// The entities of a type or class whose indexed field has a value, in order of id.
    pub(super) fn find(
        &self,
        schema: &Schema,
        family: &str,
        field: &str,
        value: &Value,
    ) -> Result<Vec<EntityId>, RuleError> {
        let mut found = Vec::new();
        let mut without = None;
        let mut declared = false;
        for entity_type in schema.family(family)? {
            let blueprint = schema.blueprint(*entity_type).expect("a family is of the content's types");
            let Some(slot) = blueprint.slot(field) else {
                without = Some(blueprint);
                continue;
            };
            declared = true;
            let name = || format!("{}.{field}", blueprint.title());
            let index = self.0.get(entity_type).and_then(|indexes| indexes.get(field));
            let index =
                index.ok_or_else(|| format!("{} has no index; declare it with index = true", name()))?;
            if !slot.field.kind.admits(value) {
                let (kind, value) = (slot.field.kind.name(), dee_script::describe(value));
                return Err(RuleError(format!(
                    "{} is of the type \"{kind}\", so it is never {value}",
                    name()
                )));
            }
            let wanted = IndexKey::of(Some(value));
            let follows = (IndexKey::of(Some(&slot.default)) == wanted).then_some(IndexKey::Default);
            for key in follows.into_iter().chain([wanted]) {
                let entries = index.range((key.clone(), EntityId(0))..=(key, EntityId(u64::MAX)));
                found.extend(entries.map(|(_, id)| *id));
            }
        }
        if let Some(blueprint) = without.filter(|_| !declared) {
            let hint = did_you_mean(field, blueprint.slots.iter().map(|slot| &*slot.name));
            return Err(RuleError(format!("{family} has no field \"{field}\"{hint}")));
        }
        found.sort_unstable();
        Ok(found)
    }
}
