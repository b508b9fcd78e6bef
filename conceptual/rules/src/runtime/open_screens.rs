//! `dee.open`, `dee.close` and `dee.is_open`.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::options::{entity_argument, saved_arguments, text_argument};
use super::screens::has_player;
use crate::state::{OpenScreen, Read};

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("open", context, open)?;
    bindings.dee.add("close", context, close)?;
    bindings.dee.add("is_open", context, is_open)
}

/// Reads an avatar, and the name of a screen that is declared.
fn arguments(
    context: &HandlerContext,
    lua: &Lua,
    (avatar, name): (LuaValue, LuaValue),
) -> mlua::Result<(EntityId, String)> {
    let avatar = entity_argument(lua, &avatar, "the avatar whose screen it is")?;
    let name = text_argument(lua, &name, "a screen's name")?;
    context.read(|state| state.schema().check_screen(&name))?;
    Ok((avatar, name))
}

fn open(
    context: &HandlerContext,
    lua: &Lua,
    (avatar, name, args): (LuaValue, LuaValue, Variadic<LuaValue>),
) -> mlua::Result<()> {
    context.count_request()?;
    let (avatar, name) = arguments(context, lua, (avatar, name))?;
    let screen = OpenScreen { name: name.into(), args: saved_arguments(lua, &args, "dee.open")? };
    context.write(|state| {
        if has_player(state, avatar, "shown a screen")? {
            state.open_screens.open(&mut state.undo, &state.entities, avatar, screen)?;
        }
        Ok(())
    })
}

fn close(context: &HandlerContext, lua: &Lua, given: (LuaValue, LuaValue)) -> mlua::Result<()> {
    context.count_request()?;
    let (avatar, name) = arguments(context, lua, given)?;
    context.write(|state| {
        state.open_screens.close(&mut state.undo, avatar, &name);
        Ok(())
    })
}

fn is_open(context: &HandlerContext, lua: &Lua, given: (LuaValue, LuaValue)) -> mlua::Result<bool> {
    let (avatar, name) = arguments(context, lua, given)?;
    context.read(|state| {
        state.reads.note(Read::Rows(avatar, RowKind::Screen));
        Ok(state.open_screens.number_of(avatar, &name).is_some())
    })
}
