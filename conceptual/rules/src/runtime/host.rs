//! Tells the sandbox what handles and stored tables are as plain data.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::value::Value;
use mlua::{Lua, Value as LuaValue};

use super::context::HandlerContext;
use super::handles::Handle;
use super::tables::FieldTables;

pub(super) struct Host {
    pub(super) context: Rc<HandlerContext>,
    pub(super) tables: Rc<FieldTables>,
}

impl dee_script::Host for Host {
    fn identify(&self, _: &Lua, value: &LuaValue) -> mlua::Result<Option<Value>> {
        match (Handle::of(value), value) {
            (Some(Handle::Entity(id)), _) => Ok(Some(Value::Entity(id))),
            (Some(Handle::World(id)), _) => {
                self.context.read(|state| Ok(Some(Value::Text(state.schema().world_name(id)))))
            }
            (Some(Handle::Body(_)), _) => Err(mlua::Error::runtime("a body is not data; use its entity")),
            (Some(Handle::Look(_)), _) => Err(mlua::Error::runtime("a look is not data; use its entity")),
            (Some(Handle::WorldLook(_)), _) => Err(mlua::Error::runtime("a look is not data; use its world")),
            (None, LuaValue::Table(table)) => self.tables.copy_of(table),
            (None, _) => Ok(None),
        }
    }

    fn entity(&self, _: &Lua, id: EntityId) -> mlua::Result<LuaValue> {
        Ok(Handle::Entity(id).value())
    }
}
