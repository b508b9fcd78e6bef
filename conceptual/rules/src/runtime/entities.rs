//! `e:is`, `e:exists` and `e:drift`.

use std::rc::Rc;

use dee_model::value::Value;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::handles::receiver;
use super::options::{self, FAMILY, text_argument};
use crate::limits::MAX_DRIFT_RATE;
use crate::state::Read;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.entity.add("is", context, is)?;
    bindings.entity.add("exists", context, exists)?;
    bindings.entity.add("drift", context, drift)
}

fn is(context: &HandlerContext, lua: &Lua, (this, family): (LuaValue, LuaValue)) -> mlua::Result<bool> {
    let (id, family) = (receiver(&this, "is")?, text_argument(lua, &family, FAMILY)?);
    context.read(|state| match state.entities.type_of(id) {
        Some(entity_type) if state.schema().type_name(entity_type) == family => Ok(true),
        entity_type => Ok(state.schema().family(&family)?.iter().any(|it| Some(*it) == entity_type)),
    })
}

fn exists(context: &HandlerContext, _: &Lua, this: LuaValue) -> mlua::Result<bool> {
    let id = receiver(&this, "exists")?;
    context.note([Read::Entity(id)])?;
    context.read(|state| Ok(state.entities.get(id).is_some()))
}

fn drift(
    context: &HandlerContext,
    lua: &Lua,
    (this, field, rate): (LuaValue, LuaValue, LuaValue),
) -> mlua::Result<()> {
    let (id, field) = (receiver(&this, "drift")?, text_argument(lua, &field, "a field's name")?);
    let rate = if rate.is_nil() { Value::Integer(0) } else { options::data(lua, &rate, "drift")? };
    context.write(|state| {
        let rate = options::number(rate, -MAX_DRIFT_RATE..=MAX_DRIFT_RATE, "a drift's rate")?;
        state.entities.drift(&mut state.undo, state.now, id, &field, rate)
    })
}
