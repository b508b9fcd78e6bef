//! The names and values that a designer wrote, as a player reads them.

use std::collections::BTreeMap;

use dee_protocol::value::{Key, Table, Value};

use crate::frame::{Body, Frame};

/// The most fields that a panel lists.
const MAX_FIELDS: usize = 12;
/// The longest that a value is shown.
const MAX_VALUE_CHARS: usize = 80;

pub(crate) fn name_of(frame: &Frame, body: &Body) -> String {
    match frame.type_of(body) {
        _ if frame.is_avatar(body.id) => frame.name.clone(),
        Some(entity_type) => title(&entity_type.name),
        None => format!("#{}", body.id),
    }
}

/// `key_hook` as "Key hook".
pub(crate) fn title(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// Each field's name and value.
pub(crate) fn fields(fields: &BTreeMap<String, Value>) -> Vec<(String, String)> {
    let row = |(name, field): (&String, &Value)| (title(name), shortened(value(field), MAX_VALUE_CHARS));
    let mut rows: Vec<_> = fields.iter().take(MAX_FIELDS).map(row).collect();
    if fields.len() > MAX_FIELDS {
        rows.push((format!("and {} more", fields.len() - MAX_FIELDS), String::new()));
    }
    rows
}

pub(crate) fn shortened(mut text: String, max_chars: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(max_chars) {
        text.replace_range(end.., "…");
    }
    text
}

fn value(value: &Value) -> String {
    let number = |number: f64| ((number * 100.0).round() / 100.0 + 0.0).to_string();
    match value {
        Value::Nil => "none".to_owned(),
        Value::Boolean(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(float) => number(*float),
        Value::Text(text) => text.clone(),
        Value::Drift(drift) => number(drift.value),
        Value::Vector(vector) => format!("{}, {}, {}", number(vector.x), number(vector.y), number(vector.z)),
        Value::Entity(id) => format!("#{id}"),
        Value::Table(entries) if entries.is_empty() => "none".to_owned(),
        Value::Table(entries) => table(entries),
    }
}

/// A list is its items, a set is its keys, and anything else is both.
fn table(entries: &Table) -> String {
    let entry = |((key, item), place): ((&Key, &Value), i64)| {
        let name = match key {
            Key::Integer(index) if *index == place => return value(item),
            Key::Integer(index) => index.to_string(),
            Key::Text(name) => name.replace('_', " "),
            Key::Entity(id) => format!("#{id}"),
            Key::Boolean(boolean) => boolean.to_string(),
        };
        if *item == Value::Boolean(true) { name } else { format!("{name}: {}", value(item)) }
    };
    entries.iter().zip(1..).take(MAX_VALUE_CHARS).map(entry).collect::<Vec<_>>().join(", ")
}
