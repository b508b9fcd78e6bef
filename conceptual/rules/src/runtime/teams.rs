//! `dee.team`.

use std::rc::Rc;

use dee_model::value::Value;
use dee_script::describe;
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::options;
use crate::limits::MAX_ENTITY_NAME_BYTES;
use crate::state::Read;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("team", context, team)
}

/// Sets an entity's team if there is a second argument, even a nil one, and returns the team.
fn team(
    context: &HandlerContext,
    lua: &Lua,
    (entity, rest): (LuaValue, Variadic<LuaValue>),
) -> mlua::Result<Option<String>> {
    let id = options::entity_argument(lua, &entity, "the first argument of dee.team")?;
    if let Some(given) = rest.first() {
        context.count_request()?;
        let team = match options::data(lua, given, "dee.team")? {
            Value::Nil | Value::Boolean(false) => None,
            Value::Text(name) if (1..=MAX_ENTITY_NAME_BYTES).contains(&name.len()) => Some(name),
            other => {
                return Err(mlua::Error::runtime(format!(
                    "a team is a name of 1 to {MAX_ENTITY_NAME_BYTES} bytes, or false for none, not {}",
                    describe(&other)
                )));
            }
        };
        context.write(|state| {
            state.entities.require(id)?;
            state.teams.set(&mut state.undo, id, team);
            Ok(())
        })?;
    }
    context.read(|state| {
        state.reads.note(Read::Rows(id, RowKind::Team));
        state.entities.require(id).map(|_| state.teams.of(id).map(str::to_owned))
    })
}
