//! The JSON that outside services send and receive.

use dee_model::limits::MAX_VALUE_DEPTH;
use dee_model::value::{Key, Value};
use serde_json::Value as Json;

use crate::plain::{make_plain, without_markers};

/// Messages are written out, and the rest is as [`Value::to_json`] has it.
pub(crate) fn from_value(mut value: Value) -> Json {
    make_plain(&mut value);
    value.to_json()
}

/// JSON as plain data. A service can name no entity and write no message, and what nests too deeply is left out.
pub(crate) fn to_value(json: Json) -> Value {
    value_of(json, 1)
}

fn value_of(json: Json, depth: usize) -> Value {
    let entry = |(key, json)| Some((key, value_of(json, depth + 1))).filter(|(_, it)| *it != Value::Nil);
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Boolean(boolean),
        Json::Number(number) => {
            number.as_i64().map(Value::Integer).or(number.as_f64().map(Value::Number)).unwrap_or_default()
        }
        Json::String(text) => Value::Text(without_markers(text)),
        _ if depth >= MAX_VALUE_DEPTH => Value::Nil,
        Json::Array(items) => Value::Table((1..).map(Key::Integer).zip(items).filter_map(entry).collect()),
        Json::Object(object) => {
            let named = object.into_iter().map(|(name, json)| (Key::Text(without_markers(name)), json));
            Value::Table(named.filter_map(entry).collect())
        }
    }
}
