//! `e.look`: an entity's channel to its visual representatives.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::timeline::Timeline;
use dee_model::value::{Key, Value};
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::handles::needs_colon;
use super::members::Methods;
use super::{Handle, Runtime, calls, options};
use crate::state::State;
use dee_compiler as content;

type Change = fn(&Runtime, EntityId, Value) -> mlua::Result<()>;

const CHANGES: [(&str, Change); 4] = [
    ("set", set),
    ("play", |runtime, id, given| {
        play(runtime, id, |state| Ok(content::parse_timeline(&given, state.model(id), &state.schema.assets)?))
    }),
    ("sound", |runtime, id, file| {
        play(runtime, id, |state| Ok(content::parse_sound(&file, &state.schema.assets)?))
    }),
    ("say", |runtime, id, line| {
        play(runtime, id, |_| Ok(content::parse_speech(&options::text(line, "what is said")?)?))
    }),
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
            charge(dee_model::table::bytes(&given) as u64)?;
            change(runtime, id, given)
        };
        Ok((name, runtime.function(lua, call)?))
    };
    CHANGES.into_iter().map(method).collect()
}

fn set(runtime: &Runtime, id: EntityId, mut given: Value) -> mlua::Result<()> {
    if let Value::Table(keys) = &mut given
        && let Some(Value::Text(label)) = keys.get_mut(&Key::Text("label".to_owned()))
    {
        runtime.mask(label.len(), None, |mask| mask.string(label))?;
    }
    runtime.write(|state| {
        let schema = state.schema.clone();
        state.change_look(id, |look, visual| {
            Ok(content::apply_look_change(&given, look, visual, &schema.assets)?)
        })
    })
}

fn play(
    runtime: &Runtime,
    id: EntityId,
    read: impl FnOnce(&State) -> Result<Timeline, String>,
) -> mlua::Result<()> {
    let mut timeline = runtime.read(read)?;
    runtime.vet_timeline(&mut timeline, id)?;
    runtime.write(|state| state.play(id, timeline))
}
