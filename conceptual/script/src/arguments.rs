//! Takes a native function's arguments as Lua's own library does. mlua would cut the fraction off a number.

use mlua::{Lua, LuaString, Value};

/// The name of the function that was called, for errors.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub(crate) lua: &'a Lua,
    pub(crate) function: &'static str,
}

impl Arguments<'_> {
    pub(crate) fn bad(self, position: usize, why: &str) -> mlua::Error {
        mlua::Error::runtime(format!("bad argument #{position} to '{}' ({why})", self.function))
    }

    pub(crate) fn wrong_type(self, position: usize, expected: &str, value: &Value) -> mlua::Error {
        let found = match value {
            Value::Integer(_) => "number",
            Value::LightUserData(_) => "userdata",
            other => other.type_name(),
        };
        self.bad(position, &format!("{expected} expected, got {found}"))
    }

    pub(crate) fn text(self, position: usize, value: Value) -> mlua::Result<LuaString> {
        match value {
            Value::String(text) => Ok(text),
            other => (self.lua.coerce_string(other.clone())?)
                .ok_or_else(|| self.wrong_type(position, "string", &other)),
        }
    }

    pub(crate) fn integer(self, position: usize, value: &Value) -> mlua::Result<i64> {
        match self.lua.coerce_integer(value.clone())? {
            Some(integer) => Ok(integer),
            None if self.lua.coerce_number(value.clone())?.is_some() => {
                Err(self.bad(position, "number has no integer representation"))
            }
            None => Err(self.wrong_type(position, "number", value)),
        }
    }

    pub(crate) fn optional_integer(self, position: usize, value: &Value) -> mlua::Result<Option<i64>> {
        (!value.is_nil()).then(|| self.integer(position, value)).transpose()
    }
}
