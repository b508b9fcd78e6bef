//! Keeps [messages](dee_model::text) out of what comes from outside the rules, and out of what would come back.

use dee_model::text::{has_markers, plain};
use dee_model::value::{Key, Value};

/// Whether any text in a value, at any depth and in keys too, has part of a message.
pub(crate) fn has_messages(value: &Value) -> bool {
    match value {
        Value::Text(text) => has_markers(text),
        Value::Table(table) => table
            .iter()
            .any(|(key, it)| matches!(key, Key::Text(key) if has_markers(key)) || has_messages(it)),
        _ => false,
    }
}

/// Writes out every message in a value, in the language that it was written in.
pub(crate) fn make_plain(value: &mut Value) {
    match value {
        _ if !has_messages(value) => {}
        Value::Text(text) => *text = plain(text).into_owned(),
        Value::Table(table) => {
            for (key, mut item) in std::mem::take(table) {
                make_plain(&mut item);
                table.insert(
                    if let Key::Text(key) = &key { Key::Text(plain(key).into_owned()) } else { key },
                    item,
                );
            }
        }
        _ => {}
    }
}

/// Text from outside, with no part of a message left in it.
pub(crate) fn without_markers(mut text: String) -> String {
    text.retain(|character| !has_markers(character.encode_utf8(&mut [0; 4])));
    text
}
