//! Writes values as Lua source.

use dee_model::value::{Key, Value};

const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or repeat return then true until while";

/// A value as Lua source; nothing if it refers to an entity.
pub(crate) fn literal(value: &Value) -> Option<String> {
    Some(match value {
        Value::Nil => "nil".to_owned(),
        Value::Entity(_) | Value::Drift(_) => return None,
        Value::Boolean(boolean) => boolean.to_string(),
        Value::Integer(i64::MIN) => "math.mininteger".to_owned(),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::Text(text) => quoted(text),
        Value::Vector(vector) => format!("dee.vector({:?}, {:?}, {:?})", vector.x, vector.y, vector.z),
        Value::Table(table) if table.is_empty() => "{}".to_owned(),
        Value::Table(table) => {
            let entry = |((key, value), place): ((&Key, &Value), i64)| {
                let key = match key {
                    Key::Integer(index)
                        if *index == place && table.keys().next() == Some(&Key::Integer(1)) =>
                    {
                        return literal(value);
                    }
                    Key::Integer(index) => format!("[{index}]"),
                    Key::Text(name) if is_identifier(name) => name.clone(),
                    Key::Text(name) => format!("[{}]", quoted(name)),
                    Key::Boolean(boolean) => format!("[{boolean}]"),
                    Key::Entity(_) => return None,
                };
                Some(format!("{key} = {}", literal(value)?))
            };
            format!("{{ {} }}", table.iter().zip(1..).map(entry).collect::<Option<Vec<_>>>()?.join(", "))
        }
    })
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !KEYWORDS.split(' ').any(|keyword| keyword == name)
}

pub(super) fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        control if control.is_control() => format!("\\u{{{:x}}}", control as u32),
        plain => plain.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
