//! The functions of `dee` that find entities and describe types. None of them scans the world.

use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};
use dee_model::space::{Pose, Vector};
use dee_model::value::Value;
use dee_script::{charge, to_lua};
use mlua::{Lua, Value as LuaValue};

use super::calls::text;
use super::{Handle, Runtime, options};
use crate::accounts::aliased;
use crate::state::{Blueprint, State};

/// The instructions that one entity in a list counts as.
const LISTED_COST: u64 = 8;
const FAMILY: &str = "the name of a type or class";

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>, dee: &mlua::Table) -> mlua::Result<()> {
    let all = |runtime: &Runtime, lua: &Lua, family: LuaValue| {
        let family = text(lua, &family, FAMILY)?;
        runtime.list(lua, |state| state.all(&family))
    };
    let count = |runtime: &Runtime, lua: &Lua, family: LuaValue| {
        let family = text(lua, &family, FAMILY)?;
        runtime.read(|state| state.count(None, &family))
    };
    let players = |runtime: &Runtime, lua: &Lua, ()| runtime.list(lua, |state| Ok(state.online().collect()));
    dee.set("all", runtime.function(lua, all)?)?;
    dee.set("count", runtime.function(lua, count)?)?;
    dee.set("players", runtime.function(lua, players)?)?;
    dee.set("find", runtime.function(lua, Runtime::find)?)?;
    dee.set("player", runtime.function(lua, Runtime::player)?)?;
    dee.set("where", runtime.function(lua, Runtime::having)?)?;
    dee.set("field_names", runtime.function(lua, Runtime::field_names)?)?;
    dee.set("type", runtime.function(lua, Runtime::entity_type)?)?;
    dee.set("types", runtime.function(lua, Runtime::entity_types)?)
}

impl Runtime {
    /// Entities as a Lua list.
    pub(super) fn list(
        &self,
        lua: &Lua,
        entities: impl FnOnce(&State) -> Result<Vec<EntityId>, String>,
    ) -> mlua::Result<mlua::Table> {
        let entities = self.read(entities)?;
        charge(entities.len() as u64 * LISTED_COST)?;
        lua.create_sequence_from(entities.into_iter().map(Handle::Entity))
    }

    fn find(&self, lua: &Lua, name: LuaValue) -> mlua::Result<Option<Handle>> {
        let name = text(lua, &name, "the name to find")?;
        self.read(|state| {
            let found = state.find(self.here(state), &name).or_else(|| state.find(WorldId::MAIN, &name));
            Ok(found.map(Handle::Entity))
        })
    }

    fn player(&self, lua: &Lua, account: LuaValue) -> mlua::Result<Option<Handle>> {
        let account = text(lua, &account, "an account's name")?;
        self.read(|state| Ok(state.player(&account).or_else(|| aliased(state, &account)).map(Handle::Entity)))
    }

    fn having(
        &self,
        lua: &Lua,
        (family, field, value): (LuaValue, LuaValue, LuaValue),
    ) -> mlua::Result<mlua::Table> {
        let (family, field) = (text(lua, &family, FAMILY)?, text(lua, &field, "a field's name")?);
        let value = options::data(lua, &value, "dee.where")?;
        self.list(lua, |state| state.having(&family, &field, &value))
    }

    fn entity_type(&self, lua: &Lua, name: LuaValue) -> mlua::Result<LuaValue> {
        let name = text(lua, &name, "a type's name")?;
        let described = self.read(|state| {
            let blueprint = state.schema.type_ids.get(&name).and_then(|id| state.schema.blueprint(*id));
            Ok(blueprint.map_or(Value::Nil, describe))
        })?;
        charge(dee_model::table::bytes(&described) as u64)?;
        to_lua(lua, &described)
    }

    fn field_names(&self, lua: &Lua, name: LuaValue) -> mlua::Result<mlua::Table> {
        let name = text(lua, &name, "a type's name")?;
        let names = self.read(|state| {
            let blueprint = state.schema.blueprint(state.schema.type_named(&name)?);
            Ok(Vec::from_iter(blueprint.iter().flat_map(|it| &it.slots).map(|slot| slot.name.clone())))
        })?;
        charge(names.len() as u64 * LISTED_COST)?;
        lua.create_sequence_from(names.iter().map(|name| &**name))
    }

    fn entity_types(&self, lua: &Lua, family: LuaValue) -> mlua::Result<mlua::Table> {
        let family = text(lua, &family, FAMILY)?;
        let mut names: Vec<_> = self.read(|state| {
            Ok(state
                .schema
                .family(&family)?
                .iter()
                .map(|id| state.schema.type_name(*id).to_owned())
                .collect())
        })?;
        charge(names.len() as u64 * LISTED_COST)?;
        names.sort();
        lua.create_sequence_from(names)
    }
}

/// What `dee.type` gives. It is a copy, so writing to it changes nothing.
fn describe(blueprint: &Blueprint) -> Value {
    let entity_type = &blueprint.declared.entity_type;
    let bounds = entity_type.shape().map(|shape| shape.bounds(&Pose::new(Vector::zeros(), 0.0)));
    Value::record([
        ("name", entity_type.name.as_str().into()),
        ("label", Value::Text(entity_type.label())),
        ("fields", Value::record(blueprint.slots.iter().map(|slot| (&*slot.name, slot.default.clone())))),
        ("size", bounds.map_or(Value::Nil, |bounds| Value::Vector(bounds.max - bounds.min))),
    ])
}
