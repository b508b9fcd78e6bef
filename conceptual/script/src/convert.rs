//! Converts between Lua values and the plain data that is stored and sent.

use std::fmt::Write;

use dee_model::ids::EntityId;
use dee_model::limits::MAX_VALUE_DEPTH;
use dee_model::space::Vector;
use dee_model::value::{Key, Table, Value};
use mlua::{Lua, Value as LuaValue};

use crate::frozen::contents;
use crate::meter::{BYTES_PER_INSTRUCTION, charge};
use crate::state::SandboxState;

/// What converting one value costs.
const VALUE_INSTRUCTIONS: u64 = 30;
/// About where [`describe`] gives up.
const MAX_DESCRIPTION_BYTES: usize = 600;

fn refusal(message: impl ToString) -> mlua::Error {
    mlua::Error::runtime(message.to_string())
}

/// A deep copy of a Lua value. It refuses what could not be stored.
pub fn to_value(lua: &Lua, value: &LuaValue) -> mlua::Result<Value> {
    copy(lua, value, 0)
}

fn copy(lua: &Lua, value: &LuaValue, depth: usize) -> mlua::Result<Value> {
    charge(VALUE_INSTRUCTIONS)?;
    match value {
        LuaValue::Nil => Ok(Value::Nil),
        LuaValue::Boolean(boolean) => Ok(Value::Boolean(*boolean)),
        LuaValue::Integer(integer) => Ok(Value::Integer(*integer)),
        LuaValue::Number(number) => finite(*number).map(Value::Number),
        LuaValue::String(text) => {
            let text = text.to_str().map_err(|_| refusal("text must be UTF-8"))?;
            charge((text.len() / BYTES_PER_INSTRUCTION * 4) as u64)?;
            Ok(Value::Text(text.to_owned()))
        }
        LuaValue::Table(table) if !table.has_metatable() => copy_table(lua, table, depth),
        _ => {
            let shared = SandboxState::of(lua);
            if let Some(value) = shared.host().map_or(Ok(None), |host| host.identify(lua, value))? {
                return Ok(value);
            }
            match value {
                LuaValue::Table(table) if is_vector(&shared, table)? => {
                    to_vector(lua, value).map(Value::Vector)
                }
                LuaValue::Table(table) => copy_table(lua, &contents(table), depth),
                LuaValue::Function(_) => Err(refusal("a function is not data, and cannot be stored or sent")),
                _ => Err(refusal("this value is not data, and cannot be stored or sent")),
            }
        }
    }
}

fn is_vector(shared: &SandboxState, table: &mlua::Table) -> mlua::Result<bool> {
    let Some(meta) = table.metatable() else { return Ok(false) };
    let original = meta.raw_get::<LuaValue>("__original")?;
    let wanted = shared.internals().vector_metatable.to_pointer();
    Ok(meta.to_pointer() == wanted || original.to_pointer() == wanted)
}

fn copy_table(lua: &Lua, table: &mlua::Table, depth: usize) -> mlua::Result<Value> {
    if depth >= MAX_VALUE_DEPTH {
        return Err(refusal(format!(
            "tables may nest at most {MAX_VALUE_DEPTH} deep; does this one contain itself?"
        )));
    }
    let mut entries = Table::new();
    table.for_each(|key: LuaValue, value: LuaValue| {
        entries.insert(to_key(lua, &key)?, copy(lua, &value, depth + 1)?);
        Ok(())
    })?;
    Ok(Value::Table(entries))
}

fn finite(number: f64) -> mlua::Result<f64> {
    match number {
        _ if number.is_finite() => Ok(number),
        _ if number.is_nan() => Err(refusal("NaN is not a valid number")),
        _ => Err(refusal("infinity is not a valid number")),
    }
}

/// A Lua value as the key of a stored table.
pub fn to_key(lua: &Lua, key: &LuaValue) -> mlua::Result<Key> {
    let value = if key.is_table() || key.is_function() { Value::Nil } else { to_value(lua, key)? };
    match value {
        Value::Integer(integer) => Ok(Key::Integer(integer)),
        Value::Number(number) if number as i64 as f64 == number => Ok(Key::Integer(number as i64)),
        Value::Text(text) => Ok(Key::Text(text)),
        Value::Entity(id) => Ok(Key::Entity(id)),
        Value::Boolean(boolean) => Ok(Key::Boolean(boolean)),
        _ => Err(refusal(format!(
            "a stored table's keys are integers, strings, booleans or entities, not {}",
            key.as_number().map_or_else(|| key.type_name().to_owned(), |number| number.to_string())
        ))),
    }
}

/// A fresh Lua copy of a value.
pub fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<LuaValue> {
    Ok(match value {
        Value::Nil => LuaValue::Nil,
        Value::Boolean(boolean) => LuaValue::Boolean(*boolean),
        Value::Integer(integer) => LuaValue::Integer(*integer),
        Value::Number(number) => LuaValue::Number(*number),
        Value::Drift(drift) => to_lua(lua, &drift.at(drift.since))?,
        Value::Text(text) => LuaValue::String(lua.create_string(text)?),
        Value::Vector(components) => vector(lua, *components)?,
        Value::Entity(id) => entity(lua, *id)?,
        Value::Table(entries) => {
            charge(VALUE_INSTRUCTIONS * entries.len() as u64)?;
            let table = lua.create_table()?;
            for (key, value) in entries {
                table.raw_set(key_to_lua(lua, key)?, to_lua(lua, value)?)?;
            }
            LuaValue::Table(table)
        }
    })
}

/// A stored table's key as a Lua value.
pub fn key_to_lua(lua: &Lua, key: &Key) -> mlua::Result<LuaValue> {
    match key {
        Key::Integer(integer) => Ok(LuaValue::Integer(*integer)),
        Key::Text(text) => lua.create_string(text).map(LuaValue::String),
        Key::Entity(id) => entity(lua, *id),
        Key::Boolean(boolean) => Ok(LuaValue::Boolean(*boolean)),
    }
}

fn entity(lua: &Lua, id: EntityId) -> mlua::Result<LuaValue> {
    SandboxState::of(lua).host().ok_or_else(|| refusal("there are no entities here"))?.entity(lua, id)
}

/// A vector with `.x`, `:length()` and arithmetic.
pub fn vector(lua: &Lua, vector: Vector) -> mlua::Result<LuaValue> {
    let table = lua.create_sequence_from([vector.x, vector.y, vector.z])?;
    table.set_metatable(Some(SandboxState::of(lua).internals().vector_metatable.clone()))?;
    Ok(LuaValue::Table(table))
}

/// A [`vector`] that refuses writes, for a copy whose changes would otherwise be lost.
pub fn read_only_vector(lua: &Lua, vector: Vector) -> mlua::Result<LuaValue> {
    SandboxState::of(lua).internals().read_only_vector.call((vector.x, vector.y, vector.z))
}

/// Any list of three finite numbers.
pub fn to_vector(_: &Lua, value: &LuaValue) -> mlua::Result<Vector> {
    let wrong = |what: &str| refusal(format!("expected a vector {{ x, y, z }}, not {what}"));
    let table = value.as_table().ok_or_else(|| wrong(value.type_name()))?;
    let component = |index: i64| match table.get(index)? {
        LuaValue::Integer(integer) => Ok(integer as f64),
        LuaValue::Number(number) => finite(number),
        _ => Err(wrong("a table that does not list three numbers")),
    };
    let vector = Vector::new(component(1)?, component(2)?, component(3)?);
    if table.len()? == 3 { Ok(vector) } else { Err(wrong("a longer list")) }
}

/// A vector, or a list of three numbers.
pub fn as_vector(value: &Value) -> Option<Vector> {
    match value {
        Value::Vector(vector) => Some(*vector),
        Value::Table(table) if table.len() == 3 => {
            let component = |index| match table.get(&Key::Integer(index))? {
                Value::Integer(integer) => Some(*integer as f64),
                Value::Number(number) => Some(*number),
                _ => None,
            };
            Some(Vector::new(component(1)?, component(2)?, component(3)?))
        }
        _ => None,
    }
}

/// A value as it would be written in Lua, cut short if it is long.
pub fn describe(value: &Value) -> String {
    let mut text = String::new();
    write_value(&mut text, value);
    if text.len() > MAX_DESCRIPTION_BYTES {
        text.truncate(text.floor_char_boundary(MAX_DESCRIPTION_BYTES));
        text.push_str("...");
    }
    text
}

fn write_value(text: &mut String, value: &Value) {
    let _ = match value {
        Value::Nil => write!(text, "nil"),
        Value::Boolean(boolean) => write!(text, "{boolean}"),
        Value::Integer(integer) => write!(text, "{integer}"),
        Value::Number(number) => write!(text, "{}", numeral(*number)),
        Value::Drift(drift) => return write_value(text, &drift.at(drift.since)),
        Value::Text(string) => {
            write!(text, "{:?}", &string[..string.floor_char_boundary(MAX_DESCRIPTION_BYTES)])
        }
        Value::Vector(v) => write!(text, "{{ {}, {}, {} }}", numeral(v.x), numeral(v.y), numeral(v.z)),
        Value::Entity(id) => write!(text, "entity #{id}"),
        Value::Table(table) if table.is_empty() => write!(text, "{{}}"),
        Value::Table(table) => return write_table(text, table),
    };
}

fn write_table(text: &mut String, table: &Table) {
    for ((key, value), position) in table.iter().zip(1..) {
        if text.len() > MAX_DESCRIPTION_BYTES {
            return;
        }
        text.push_str(if position == 1 { "{ " } else { ", " });
        let _ = match key {
            Key::Integer(index) if *index == position => Ok(()),
            Key::Integer(index) => write!(text, "[{index}] = "),
            Key::Text(name)
                if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_') =>
            {
                write!(text, "{name} = ")
            }
            Key::Text(name) => write!(text, "[{name:?}] = "),
            Key::Entity(id) => write!(text, "[entity #{id}] = "),
            Key::Boolean(boolean) => write!(text, "[{boolean}] = "),
        };
        write_value(text, value);
    }
    text.push_str(" }");
}

fn numeral(number: f64) -> String {
    match number {
        _ if number.is_infinite() => format!("{}infinity", if number < 0.0 { "-" } else { "" }),
        _ if number == 0.0 || (1e-6..1e15).contains(&number.abs()) => number.to_string(),
        _ => format!("{number:e}"),
    }
}
