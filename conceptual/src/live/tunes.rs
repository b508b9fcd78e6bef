//! Tunes: defaults that an operator has changed without touching the folder.

use std::collections::BTreeMap;

use dee_protocol::value::Value;
use dee_script::{describe, did_you_mean};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::content::{Class, Content, Field, FieldKind};
use crate::state::Schema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tune {
    pub(super) value: Value,
    /// The default that the content declared when it was tuned. The tune ends when that changes.
    pub(super) base: Value,
}

/// By `Class.field`.
pub(super) type Tunes = BTreeMap<String, Tune>;

fn find<'a>(content: &'a Content, name: &str) -> Result<(&'a Class, &'a Field), String> {
    let (class, field) =
        name.rsplit_once('.').ok_or_else(|| format!("name a field as Class.field, not as \"{name}\""))?;
    let class = content.classes.get(class).ok_or_else(|| {
        format!(
            "there is no class \"{class}\"{}",
            did_you_mean(class, content.classes.keys().map(String::as_str))
        )
    })?;
    Ok((class, class.fields.get(field).ok_or_else(|| class.no_such_field(field))?))
}

/// Adds a tune as an operator typed it. Tuning a field to its declared default ends its tune.
pub(super) fn add(tunes: &mut Tunes, content: &Content, name: &str, typed: &str) -> Result<(), String> {
    let (_, field) = find(content, name)?;
    let value = match serde_json::from_str(typed) {
        Ok(Json::String(text)) => Value::Text(text),
        _ if field.kind == FieldKind::String => typed.into(),
        Ok(json) => from_json(json),
        Err(_) => {
            return Err(format!(
                "{name} needs a value written as JSON, such as 5, true or [0, 1, 0], not {typed}"
            ));
        }
    };
    match field.check(value).map_err(|reason| format!("{name} {reason}"))? {
        value if value == field.default => _ = tunes.remove(name),
        Value::Nil => return Err(format!("{name} has a default, so it cannot be nil")),
        value => _ = tunes.insert(name.to_owned(), Tune { value, base: field.default.clone() }),
    }
    Ok(())
}

fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Boolean(boolean),
        Json::Number(number) => {
            number.as_i64().map(Value::Integer).or(number.as_f64().map(Value::Number)).unwrap_or_default()
        }
        Json::String(text) => Value::Text(text),
        Json::Array(items) => {
            Value::list(items.into_iter().map(from_json).filter(|item| *item != Value::Nil))
        }
        Json::Object(entries) => {
            Value::record(entries.into_iter().map(|(name, value)| (name, from_json(value))))
        }
    }
}

/// Says of each tune that a change of content has ended what its field now has.
pub(super) fn ended(before: &Tunes, after: &Tunes, content: &Content) -> Vec<String> {
    let sentence = |(name, tune): (&String, &Tune)| {
        let now = match find(content, name) {
            Ok((_, field)) => format!("its default is {}", describe(&field.default)),
            Err(_) => "the field has gone".to_owned(),
        };
        format!("the tune of {name} to {} ends; {now}", describe(&tune.value))
    };
    before.iter().filter(|(name, _)| !after.contains_key(*name)).map(sentence).collect()
}

/// Ends the tunes whose fields the content has changed, and gives the rest to the types that follow them.
pub(super) fn apply(tunes: &mut Tunes, content: &Content, schema: &mut Schema) {
    let holds =
        |field: &Field, tune: &Tune| field.default == tune.base && field.check(tune.value.clone()).is_ok();
    tunes.retain(|name, tune| find(content, name).is_ok_and(|(_, field)| holds(field, tune)));
    for blueprint in schema.types.iter_mut().flatten().filter(|_| !tunes.is_empty()) {
        let Some(class) = &blueprint.declared.class else { continue };
        // A type or a subclass with a default of its own keeps it.
        for slot in blueprint.slots.iter_mut().filter(|slot| slot.default == slot.field.default) {
            let nearest = class.lineage.iter().find_map(|class| tunes.get(&format!("{class}.{}", slot.name)));
            if let Some(tune) = nearest.filter(|tune| holds(&slot.field, tune)) {
                slot.default = tune.value.clone();
            }
        }
    }
}
