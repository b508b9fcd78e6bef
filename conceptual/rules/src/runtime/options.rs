//! The arguments of the engine's calls, checked by name on the way in.

use std::ops::RangeInclusive;

use dee_model::ids::EntityId;
use dee_model::limits::{MAX_COORDINATE_M, MAX_VALUE_DEPTH};
use dee_model::space::{Vector, in_range};
use dee_model::table;
use dee_model::value::{Key, Table, Value};
use dee_script::{as_vector, describe, did_you_mean};
use mlua::{Lua, Value as LuaValue};

use crate::limits::{MAX_ARGUMENT_BYTES, MAX_LINE_BYTES};
use crate::state::RuleError;

/// How messages name an argument that is a type or a class.
pub(super) const FAMILY: &str = "the name of a type or class";

/// A Lua value as plain data. Stored tables inside it count toward its depth like any others.
pub(crate) fn to_value(lua: &Lua, value: &LuaValue) -> mlua::Result<Value> {
    let value = dee_script::to_value(lua, value)?;
    if table::depth(&value) > MAX_VALUE_DEPTH {
        return Err(mlua::Error::runtime(format!("tables may nest at most {MAX_VALUE_DEPTH} deep")));
    }
    Ok(value)
}

/// An argument as plain data, or an error that says whose it is.
pub(crate) fn data(lua: &Lua, value: &LuaValue, what: &str) -> mlua::Result<Value> {
    to_value(lua, value).map_err(|error| match error {
        mlua::Error::RuntimeError(reason) => mlua::Error::runtime(format!("{what}: {reason}")),
        other => other,
    })
}

pub(super) fn text_argument(lua: &Lua, value: &LuaValue, what: &str) -> mlua::Result<String> {
    Ok(text(data(lua, value, what)?, what)?)
}

pub(super) fn entity_argument(lua: &Lua, value: &LuaValue, what: &str) -> mlua::Result<EntityId> {
    Ok(entity(data(lua, value, what)?, what)?)
}

/// Text for a player. A number will do, as it does for `..`.
pub(super) fn line_argument(lua: &Lua, value: &LuaValue, what: &str) -> mlua::Result<String> {
    let value = lua.coerce_string(value.clone())?.map_or_else(|| value.clone(), LuaValue::String);
    let line = text_argument(lua, &value, what)?;
    if line.len() > MAX_LINE_BYTES {
        return Err(mlua::Error::runtime(format!("{what} is over the limit of {MAX_LINE_BYTES} bytes")));
    }
    Ok(line)
}

/// The arguments that a method will be called with later.
pub(super) fn saved_arguments(lua: &Lua, args: &[LuaValue], what: &str) -> mlua::Result<Vec<Value>> {
    let args = args.iter().map(|arg| data(lua, arg, what)).collect::<mlua::Result<Vec<_>>>()?;
    let bytes = args.iter().map(table::bytes).sum::<usize>();
    dee_script::charge(bytes as u64)?;
    if bytes > MAX_ARGUMENT_BYTES {
        let message = format!("{what}: the arguments are over the limit of {MAX_ARGUMENT_BYTES} bytes");
        return Err(mlua::Error::runtime(message));
    }
    Ok(args)
}

pub(crate) fn text(value: Value, what: &str) -> Result<String, RuleError> {
    match value {
        Value::Text(text) => Ok(text),
        other => Err(RuleError(format!("{what} must be a string, not {}", describe(&other)))),
    }
}

pub(crate) fn number(value: Value, range: RangeInclusive<f64>, what: &str) -> Result<f64, RuleError> {
    match value {
        Value::Integer(integer) if range.contains(&(integer as f64)) => Ok(integer as f64),
        Value::Number(number) if range.contains(&number) => Ok(number),
        other => Err(RuleError(format!(
            "{what} must be a number from {} to {}, not {}",
            range.start(),
            range.end(),
            describe(&other)
        ))),
    }
}

pub(crate) fn vector(value: Value, what: &str) -> Result<Vector, RuleError> {
    match as_vector(&value) {
        Some(vector) if in_range(vector) => Ok(vector),
        Some(_) => Err(RuleError(format!(
            "{what} must be within {MAX_COORDINATE_M} along each axis, not {}",
            describe(&value)
        ))),
        None => {
            Err(RuleError(format!("{what} must be a vector such as {{ 0, 1, 0 }}, not {}", describe(&value))))
        }
    }
}

pub(super) fn boolean(value: Value, what: &str) -> Result<bool, RuleError> {
    match value {
        Value::Boolean(boolean) => Ok(boolean),
        other => Err(RuleError(format!("{what} must be true or false, not {}", describe(&other)))),
    }
}

pub(super) fn direction(value: Value, what: &str) -> Result<Vector, RuleError> {
    vector(value, what)?.try_normalize(1e-12).ok_or_else(|| RuleError(format!("{what} must not be zero")))
}

pub(crate) fn entity(value: Value, what: &str) -> Result<EntityId, RuleError> {
    match value {
        Value::Entity(id) => Ok(id),
        other => Err(RuleError(format!("{what} must be an entity, not {}", describe(&other)))),
    }
}

/// The entries of a table whose keys are all names. Nil has none.
pub(crate) fn named(value: Value, what: &str) -> Result<Vec<(String, Value)>, RuleError> {
    let wrong = |value: &Value| format!("{what} must be a table of named values, not {}", describe(value));
    match value {
        Value::Nil => Ok(Vec::new()),
        Value::Table(table) if table.keys().all(|key| matches!(key, Key::Text(_))) => {
            let name = |key| if let Key::Text(name) = key { Some(name) } else { None };
            Ok(table.into_iter().filter_map(|(key, value)| Some((name(key)?, value))).collect())
        }
        other => Err(RuleError(wrong(&other))),
    }
}

/// The end of a message about an unknown name: the nearest valid one or, with none near, all of them.
pub(super) fn hint(name: &str, introduction: &str, valid: &[&str]) -> String {
    let nearest = did_you_mean(name, valid.iter().copied());
    if nearest.is_empty() { format!("; {introduction} {}", valid.join(", ")) } else { nearest }
}

/// A table of optional keys, all of which are known.
pub(crate) struct Options {
    what: &'static str,
    entries: Table,
}

impl Options {
    pub(crate) fn new(value: Value, what: &'static str, keys: &[&str]) -> Result<Self, RuleError> {
        let entries = named(value, what)?;
        if let Some((key, _)) = entries.iter().find(|(key, _)| !keys.contains(&key.as_str())) {
            return Err(RuleError(format!("{what} has no key \"{key}\"{}", hint(key, "its keys are", keys))));
        }
        Ok(Self { what, entries: entries.into_iter().map(|(key, value)| (Key::Text(key), value)).collect() })
    }

    /// A key's value, if it has one, as `read` understands it.
    pub(crate) fn take<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(Value, &str) -> Result<T, RuleError>,
    ) -> Result<Option<T>, RuleError> {
        let value = self.entries.remove(&Key::Text(key.to_owned()));
        value.map(|value| read(value, &format!("\"{key}\" in {}", self.what))).transpose()
    }

    pub(super) fn number(&mut self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, RuleError> {
        self.take(key, |value, what| number(value, range, what))
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.entries.contains_key(&Key::Text(key.to_owned()))
    }

    pub(super) fn missing(&self, key: &str) -> String {
        format!("{} needs \"{key}\"", self.what)
    }
}
