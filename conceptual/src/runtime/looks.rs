//! `e.look`: an entity's channel to its visual representatives.

use std::rc::Rc;

use dee_protocol::ids::EntityId;
use dee_protocol::value::Value;
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::handles::needs_colon;
use super::members::Methods;
use super::{Handle, Runtime, calls, options};
use crate::content;
use crate::state::State;

type Change = fn(&mut State, EntityId, Value) -> Result<(), String>;

const CHANGES: [(&str, Change); 4] = [
    ("set", set),
    ("play", |state, id, given| {
        state.play(id, content::timeline(&given, state.model(id), &state.schema.assets)?)
    }),
    ("sound", |state, id, file| state.play(id, content::sound(&file, &state.schema.assets)?)),
    ("say", |state, id, line| state.play(id, content::speech(&options::text(line, "what is said")?)?)),
];

pub(super) fn methods(lua: &Lua, runtime: &Rc<Runtime>) -> mlua::Result<Methods> {
    let method = |(name, change): (&'static str, Change)| {
        let call = move |runtime: &Runtime, lua: &Lua, (this, given): (LuaValue, LuaValue)| {
            runtime.count_request()?;
            let Some(Handle::Look(id)) = Handle::of(&this) else { return Err(needs_colon("look", name)) };
            let given = match name {
                "say" => Value::Text(calls::line(lua, &given, "what is said")?),
                _ => options::data(lua, &given, name)?,
            };
            charge(crate::table::bytes(&given) as u64)?;
            runtime.write(|state| change(state, id, given))
        };
        Ok((name, runtime.function(lua, call)?))
    };
    CHANGES.into_iter().map(method).collect()
}

fn set(state: &mut State, id: EntityId, given: Value) -> Result<(), String> {
    let schema = state.schema.clone();
    state.change_look(id, |look, visual| content::look_change(&given, look, visual, &schema.assets))
}
