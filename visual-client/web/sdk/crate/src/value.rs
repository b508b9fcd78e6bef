//! Values and ids, to and from JavaScript.

use dee_model::ids::EntityId;
use dee_model::interface::{AIM_ARGUMENT, ValueKind, Verb};
use dee_model::limits::MAX_VALUE_DEPTH;
use dee_model::value::Value;
use serde_json::{Map, Value as Json};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
/** A position or a direction, in metres. Y is up. */
export type Vector = [x: number, y: number, z: number];
/** A field or an argument. A vector or a list is an array, and an entity is `{ id }`. */
export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };
export type Values = { [name: string]: Value | undefined };
"#;

pub(crate) type Values = Map<String, Json>;

pub(crate) fn entity_id(id: f64) -> EntityId {
    EntityId(id as u64)
}

pub(crate) fn to_values(named: &[(String, Value)]) -> Values {
    named.iter().map(|(name, value)| (name.clone(), value.to_json())).collect()
}

/// A colour as CSS writes it.
pub(crate) fn to_css([red, green, blue, opacity]: dee_model::color::Color) -> String {
    let opacity = if opacity == u8::MAX { String::new() } else { format!("{opacity:02x}") };
    format!("#{red:02x}{green:02x}{blue:02x}{opacity}")
}

/// Reads a verb's arguments from a JSON object. Only its declaration tells a vector from a list.
pub(crate) fn read_arguments(json: &str, verb: Option<&Verb>) -> Result<Vec<(String, Value)>, JsError> {
    let given = serde_json::from_str::<Values>(json)?.into_iter().filter(|(_, json)| !json.is_null());
    given
        .map(|(name, json)| {
            // The gateway would close the connection on it.
            if depth(&json) > MAX_VALUE_DEPTH {
                return Err(JsError::new(&format!("`{name}` is nested more than {MAX_VALUE_DEPTH} deep")));
            }
            let declared = verb.and_then(|verb| verb.args.iter().find(|arg| arg.name == name));
            let aim =
                (name == AIM_ARGUMENT && verb.is_some_and(|verb| verb.aim)).then_some(ValueKind::Vector);
            Ok((name, declared.map(|arg| arg.kind).or(aim).unwrap_or(ValueKind::Table).read(&json)))
        })
        .collect()
}

fn depth(json: &Json) -> usize {
    match json {
        Json::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Json::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
