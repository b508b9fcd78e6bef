//! The `migrate` functions that are due for one entity type, and how an entity's fields go through them.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_compiler::Class;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_script::to_lua;
use mlua::{Function, Lua};

use crate::runtime::options;
use crate::state::Layout;

pub(super) type Fields = BTreeMap<String, Value>;

/// The function that migrates one class to one version.
pub(super) struct MigrationStep {
    pub(super) class: Rc<Class>,
    pub(super) version: u32,
    pub(super) function: Function,
}

impl MigrationStep {
    pub(super) fn call(&self, lua: &Lua, given: &Value) -> mlua::Result<Vec<(String, Value)>> {
        let returned = self.function.call(to_lua(lua, given)?)?;
        match options::data(lua, &returned, "what a migration returns")? {
            Value::Nil => Err("a migration must return the new table of fields".into()),
            table => options::named(table, "what a migration returns"),
        }
        .map_err(Into::into)
    }
}

pub(super) struct MigrationSteps {
    /// How the entities are saved.
    pub(super) old: Layout,
    /// Ancestors' first.
    pub(super) due: Vec<MigrationStep>,
}

impl MigrationSteps {
    /// Takes an entity's fields through every step; nothing if `call` fails. Steps see defaults as values, and a
    /// default that comes out as it went in is still not written.
    pub(super) fn run(
        &self,
        written: &[(Rc<str>, Value)],
        now: Time,
        mut call: impl FnMut(&MigrationStep, &Value) -> Option<Vec<(String, Value)>>,
    ) -> Option<Fields> {
        let mut fields: Fields =
            written.iter().map(|(name, it)| (name.to_string(), it.at(now).into_owned())).collect();
        if self.due.is_empty() {
            return Some(fields);
        }
        let unwritten =
            self.old.fields.iter().filter(|(name, field)| field.saved && !fields.contains_key(*name));
        let unwritten: Vec<_> = unwritten.map(|(name, field)| (name, &field.default)).collect();
        fields.extend(unwritten.iter().map(|(name, default)| ((*name).clone(), (*default).clone())));
        for step in &self.due {
            let given = Value::record(fields.extract_if(.., |name, _| self.is_given(&step.class.name, name)));
            fields.extend(call(step, &given)?);
        }
        fields.retain(|name, value| !unwritten.contains(&(name, value)));
        Some(fields)
    }

    /// Whether a class's `migrate` is given a field: not if it is unsaved, hidden, or only a subclass's.
    fn is_given(&self, class: &str, name: &str) -> bool {
        match self.old.fields.get(name) {
            Some(field) => field.saved && self.old.classes[class].1.contains(name),
            None => !self.old.dormant.contains(name),
        }
    }
}
