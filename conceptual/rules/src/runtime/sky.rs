//! `w.look`, `w:hour` and `w:set_hour`.

use std::rc::Rc;
use std::sync::Arc;

use dee_compiler::options::WORLD_LOOK_KEYS;
use dee_model::catalog::World;
use dee_model::ids::WorldId;
use dee_model::sky::{DayClock, HOURS_IN_A_DAY};
use dee_script::to_lua;
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue};

use super::bindings::{Bindings, Functions};
use super::context::HandlerContext;
use super::handles::{Handle, needs_colon, world_receiver};
use super::options::{self, Options};
use crate::limits::MAX_SECONDS;
use crate::state::Read;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.world.add("hour", context, hour)?;
    bindings.world.add("set_hour", context, set_hour)?;
    bindings.world_look.add("set", context, set_look)
}

fn hour(context: &HandlerContext, _: &Lua, this: LuaValue) -> mlua::Result<f64> {
    let world = world_receiver(&this, "hour")?;
    context.read(|state| {
        let settings = state.world_settings(world)?;
        state.reads.note(Read::world_rows(world, RowKind::Sky));
        state.reads.note_all(settings.day_length.map(|_| Read::Clock));
        Ok(state.skies.hour(world, settings, state.now))
    })
}

fn set_hour(context: &HandlerContext, lua: &Lua, (this, hour): (LuaValue, LuaValue)) -> mlua::Result<()> {
    context.count_request()?;
    let world = world_receiver(&this, "set_hour")?;
    let hour = options::number(options::data(lua, &hour, "set_hour")?, 0.0..=HOURS_IN_A_DAY, "the hour")?;
    context.write(|state| {
        let settings = state.world_settings(world)?.clone();
        state.skies.set_hour(&mut state.undo, world, &settings, DayClock { at: state.now, hour });
        Ok(())
    })
}

fn set_look(
    context: &HandlerContext,
    lua: &Lua,
    (this, given, blend): (LuaValue, LuaValue, LuaValue),
) -> mlua::Result<()> {
    context.count_request()?;
    let Some(Handle::WorldLook(world)) = Handle::of(&this) else { return Err(needs_colon("look", "set")) };
    let given = options::data(lua, &given, "set")?;
    let mut blend = Options::new(options::data(lua, &blend, "set")?, "set's second table", &["seconds"])?;
    let seconds = blend.number("seconds", 0.0..=MAX_SECONDS)?.unwrap_or(0.0);
    context.write(|state| {
        let declared = state.world_settings(world)?;
        let atmosphere = Arc::new(state.skies.atmosphere(world, declared));
        let settings = World { atmosphere, ..declared.clone() };
        let change = dee_compiler::parse_atmosphere(&given, &state.schema().assets, &settings)?;
        state.skies.change(&mut state.undo, (world, &settings), &change, (state.now, seconds));
        Ok(())
    })
}

/// A name on `w.look`: a method, or a key as it has been declared or last set.
pub(super) fn index_look(
    context: &HandlerContext,
    lua: &Lua,
    methods: &Functions,
    world: WorldId,
    name: &str,
) -> mlua::Result<LuaValue> {
    if let Some(method) = methods.get(name) {
        return Ok(LuaValue::Function(method.clone()));
    } else if !WORLD_LOOK_KEYS.contains(&name) {
        let hint = options::hint(name, "it has", &[&["set"], WORLD_LOOK_KEYS].concat());
        return Err(mlua::Error::runtime(format!("a world's look has no \"{name}\"{hint}")));
    }
    context.note([Read::world_rows(world, RowKind::Sky)])?;
    let atmosphere = context.read(|state| Ok(state.skies.atmosphere(world, state.world_settings(world)?)))?;
    to_lua(lua, &dee_compiler::atmosphere_value(&atmosphere, name))
}
