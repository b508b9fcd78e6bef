//! Reads values from the JSON that [`Value::to_json`] writes.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::ids::EntityId;
use crate::interface::ValueKind;
use crate::value::{Key, Value};

impl ValueKind {
    /// The reverse of [`Value::to_json`], for a value that is meant to be of this kind. A bare id will do for an
    /// entity. A value of another kind is left for the rules to refuse.
    pub fn read(self, json: &Json) -> Value {
        match (self, json.as_u64(), <[f64; 3]>::deserialize(json)) {
            (Self::Entity, Some(id), _) => Value::Entity(EntityId(id)),
            (Self::Vector, _, Ok(vector)) => Value::Vector(vector.into()),
            _ => value_of(json),
        }
    }
}

fn value_of(json: &Json) -> Value {
    let entry = |(key, json): (Key, &Json)| (!json.is_null()).then(|| (key, value_of(json)));
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Boolean(*boolean),
        Json::String(text) => Value::Text(text.clone()),
        Json::Number(number) => {
            number.as_i64().map(Value::Integer).or(number.as_f64().map(Value::Number)).unwrap_or_default()
        }
        Json::Array(items) => Value::Table((1..).map(Key::Integer).zip(items).filter_map(entry).collect()),
        Json::Object(object) => match object.get("id").and_then(Json::as_u64) {
            Some(id) if object.len() == 1 => Value::Entity(EntityId(id)),
            _ => Value::Table(
                object.iter().map(|(name, json)| (key_of(name), json)).filter_map(entry).collect(),
            ),
        },
    }
}

fn key_of(name: &str) -> Key {
    let entity = name.strip_prefix('#').and_then(|id| id.parse().ok()).map(|id| Key::Entity(EntityId(id)));
    let integer = name.parse().ok().filter(|integer: &i64| integer.to_string() == name).map(Key::Integer);
    entity.or(integer).unwrap_or_else(|| Key::Text(name.to_owned()))
}
