//! A widget's table, taken apart key by key, and the mistakes that can be found in it.

use std::fmt::{Display, Write};
use std::ops::RangeInclusive;

use dee_compiler::InvalidValue;
use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_model::widget::MAX_WIDGETS;
use dee_script::describe;
use mlua::{Lua, Table, Value as LuaValue};
use smallvec::SmallVec;

use crate::runtime::options;
use crate::state::RuleError;

pub(super) type Result<T> = std::result::Result<T, Mistake>;

/// Something wrong in what `draw` has returned. Where it is is added as the reader unwinds, so success pays nothing.
pub(super) struct Mistake(Box<MistakeDetail>);

struct MistakeDetail {
    message: String,
    /// From the inside out.
    path: Vec<String>,
    /// The innermost table that has it.
    table: Option<Table>,
}

impl Mistake {
    pub(super) fn new(message: impl Display) -> Self {
        Self(Box::new(MistakeDetail { message: message.to_string(), path: Vec::new(), table: None }))
    }

    pub(super) fn under(mut self, step: impl Display) -> Self {
        self.0.path.push(step.to_string());
        self
    }

    pub(super) fn inside(mut self, value: &LuaValue) -> Self {
        self.0.table = self.0.table.take().or_else(|| value.as_table().cloned());
        self
    }

    pub(super) fn table(&self) -> Option<&Table> {
        self.0.table.as_ref()
    }

    /// Such as `column[2].row[1]: a text has no key "colour"`.
    pub(super) fn describe(&self) -> String {
        let mut text = String::new();
        for (index, step) in self.0.path.iter().enumerate().rev() {
            _ = write!(text, "{step}{}", if index == 0 { ": " } else { "." });
        }
        text + &self.0.message
    }
}

impl From<RuleError> for Mistake {
    fn from(error: RuleError) -> Self {
        Self::new(error)
    }
}

impl From<InvalidValue> for Mistake {
    fn from(error: InvalidValue) -> Self {
        Self::new(error)
    }
}

impl From<mlua::Error> for Mistake {
    fn from(error: mlua::Error) -> Self {
        match error {
            mlua::Error::RuntimeError(message) => Self::new(message),
            other => Self::new(other),
        }
    }
}

/// A value as messages show it.
pub(super) fn shown(lua: &Lua, value: &LuaValue) -> String {
    options::to_value(lua, value).map_or_else(|_| format!("a {}", value.type_name()), |it| describe(&it))
}

/// Visits the entries of a table, which may be frozen or a stored field.
fn for_each(
    lua: &Lua,
    table: &Table,
    visit: impl FnMut(LuaValue, LuaValue) -> mlua::Result<()>,
) -> mlua::Result<()> {
    if !table.has_metatable() {
        return table.for_each(visit);
    }
    let contents = dee_script::contents(table);
    if contents != *table {
        return contents.for_each(visit);
    }
    let copy = dee_script::to_lua(lua, &options::to_value(lua, &LuaValue::Table(table.clone()))?)?;
    copy.as_table().unwrap_or(table).for_each(visit)
}

/// The items of a list in order, each with its index. Holes and `false` are skipped.
pub(super) fn items(lua: &Lua, list: &LuaValue, key: &str) -> Result<SmallVec<[(i64, LuaValue); 4]>> {
    let Some(table) = list.as_table() else {
        return Err(Mistake::new(format!("\"{key}\" must be a list, not {}", shown(lua, list))));
    };
    let mut items = SmallVec::<[_; 4]>::new();
    for_each(lua, table, |index, item| match index {
        _ if items.len() > MAX_WIDGETS => {
            Err(mlua::Error::runtime(format!("a screen may have at most {MAX_WIDGETS} widgets")))
        }
        LuaValue::Integer(index) => {
            items.extend((item != LuaValue::Boolean(false)).then_some((index, item)));
            Ok(())
        }
        name => Err(mlua::Error::runtime(format!(
            "\"{key}\" must be a list, so it cannot have the key {}; should that be beside it?",
            shown(lua, &name)
        ))),
    })?;
    items.sort_unstable_by_key(|(index, _)| *index);
    Ok(items)
}

/// The named entries of a table that have not been taken yet.
pub(super) struct Entries<'a> {
    lua: &'a Lua,
    left: SmallVec<[(SmallVec<[u8; 16]>, LuaValue); 6]>,
}

impl<'a> Entries<'a> {
    /// No widget has as many keys, so a longer table need not be read to be refused.
    const MAX_KEYS: usize = 64;

    pub(super) fn new(lua: &'a Lua, value: &LuaValue, what: &str) -> Result<Self> {
        let Some(table) = value.as_table() else {
            return Err(Mistake::new(format!("{what} must be a table, not {}", shown(lua, value))));
        };
        let mut entries = Self { lua, left: SmallVec::new() };
        for_each(lua, table, |key, value| match key {
            LuaValue::String(key) if entries.left.len() < Self::MAX_KEYS => {
                entries.left.push((SmallVec::from_slice(&key.as_bytes()), value));
                Ok(())
            }
            LuaValue::String(_) => Err(mlua::Error::runtime(format!("{what} has too many keys"))),
            _ => Err(mlua::Error::runtime(format!(
                "{what} has only named keys; a list of widgets goes in {{ row = ... }} or {{ column = ... }}"
            ))),
        })?;
        Ok(entries)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.left.is_empty()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.left.iter().map(|(key, _)| &key[..])
    }

    pub(super) fn take_raw(&mut self, key: &str) -> Option<LuaValue> {
        let index = self.keys().position(|known| known == key.as_bytes())?;
        Some(self.left.swap_remove(index).1)
    }

    /// `false` counts as absent, so that `key = condition and value` works.
    pub(super) fn take(&mut self, key: &str) -> Option<LuaValue> {
        self.take_raw(key).filter(|value| !matches!(value, LuaValue::Boolean(false)))
    }

    pub(super) fn data(&mut self, key: &str) -> Result<Option<Value>> {
        Ok(self.take(key).map(|value| options::data(self.lua, &value, key)).transpose()?)
    }

    /// A key's value, as one of the readers in [`options`] understands it.
    pub(super) fn read<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(Value, &str) -> std::result::Result<T, RuleError>,
    ) -> Result<Option<T>> {
        Ok(self.data(key)?.map(|value| read(value, key)).transpose()?)
    }

    pub(super) fn number(&mut self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
        self.read(key, |value, what| options::number(value, range, what))
    }

    pub(super) fn flag(&mut self, key: &str) -> Result<bool> {
        Ok(self.read(key, options::boolean)?.unwrap_or_default())
    }

    pub(super) fn name(&mut self, key: &str) -> Result<Option<String>> {
        self.read(key, options::text)
    }

    pub(super) fn entity(&mut self) -> Result<Option<EntityId>> {
        self.read("entity", options::entity)
    }

    /// Refuses any key that is left and is not among its `own`. The keys that have been `taken` may be suggested too.
    pub(super) fn check_keys(&self, what: &str, own: &[&str], taken: &[&str]) -> Result<()> {
        let unknown = self.keys().filter(|key| !own.iter().any(|own| own.as_bytes() == *key));
        let Some(key) = unknown.min().map(String::from_utf8_lossy) else { return Ok(()) };
        let hint = options::hint(&key, "its keys are", &[own, taken].concat());
        Err(Mistake::new(format!("this {what} has no key \"{key}\"{hint}")))
    }
}
