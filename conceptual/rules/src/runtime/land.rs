//! `w:height` and `w:sculpt`.

use std::rc::Rc;

use dee_compiler::options::SCULPT_KEYS;
use dee_geometry::terrain::{Brush, Stroke};
use dee_model::ids::WorldId;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::terrain::{HEIGHT_RANGE_M, MAX_SCULPT_RADIUS_M, PatchEdits};
use dee_model::value::Value;
use dee_script::charge;
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::handles::world_receiver;
use super::options::{self, Options};
use crate::state::{Read, RuleError, State};

// What the land costs, in the instructions that a budget counts.
const HEIGHT_COST: u64 = 200;
/// For each square metre under a brush.
const SAMPLE_COST: f64 = 20.0;
/// For each patch that is stored and sent again, and for each sample that has been edited in it.
const PATCH_COST: u64 = 4_000;
const STORED_SAMPLE_COST: u64 = 5;

const MIN_RADIUS_M: f64 = 0.01;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.world.add("height", context, height)?;
    bindings.world.add("sculpt", context, sculpt)
}

fn height(
    context: &HandlerContext,
    lua: &Lua,
    (this, x, z): (LuaValue, LuaValue, LuaValue),
) -> mlua::Result<f64> {
    let world = world_receiver(&this, "height")?;
    let coordinate = |given, what| -> mlua::Result<f64> {
        Ok(options::number(options::data(lua, given, what)?, -MAX_COORDINATE_M..=MAX_COORDINATE_M, what)?)
    };
    let (x, z) = (coordinate(&x, "height's x")?, coordinate(&z, "height's z")?);
    charge(HEIGHT_COST)?;
    context.note([Read::world_rows(world, RowKind::Patch)])?;
    context.read(|state| {
        state.world_settings(world)?;
        Ok(state.lands.height(state.schema(), world, x, z).unwrap_or(0.0))
    })
}

fn sculpt(context: &HandlerContext, lua: &Lua, (this, given): (LuaValue, LuaValue)) -> mlua::Result<()> {
    context.count_request()?;
    let world = world_receiver(&this, "sculpt")?;
    let mut given = Options::new(options::data(lua, &given, "sculpt")?, "sculpt's table", SCULPT_KEYS)?;
    let brush = context.read(|state| take_brush(state, world, &mut given))?;
    charge(((2.0 * brush.radius).powi(2) * SAMPLE_COST) as u64)?;
    let edits = context.read(|state| Ok(sculpted(state, world, &brush)))?;
    for (_, edit) in &edits {
        let samples =
            edit.raised.len() + edit.painted.iter().map(|(_, samples)| samples.len()).sum::<usize>();
        charge(PATCH_COST + samples as u64 * STORED_SAMPLE_COST)?;
    }
    context.write(|state| {
        state.lands.replace(&mut state.undo, world, &edits);
        Ok(())
    })
}

/// What a brush would make of the patches that it changes.
pub(crate) fn sculpted(state: &State, world: WorldId, brush: &Brush) -> PatchEdits {
    state.lands.read(state.schema(), world, |land| land.sculpt(brush)).unwrap_or_default()
}

/// Reads `at`, `radius`, and one of `raise`, `level` and `paint`.
pub(crate) fn take_brush(state: &State, world: WorldId, given: &mut Options) -> Result<Brush, RuleError> {
    let Some(terrain) = &state.world_settings(world)?.terrain else {
        let world = state.schema().world_name(world);
        return Err(RuleError(format!("the world \"{world}\" has no terrain, so it cannot be sculpted")));
    };
    let at = given.take("at", options::vector)?.ok_or_else(|| given.missing("at"))?;
    let radius =
        given.number("radius", MIN_RADIUS_M..=MAX_SCULPT_RADIUS_M)?.ok_or_else(|| given.missing("radius"))?;
    let span = HEIGHT_RANGE_M.end() - HEIGHT_RANGE_M.start();
    let raise = given.number("raise", -span..=span)?.map(Stroke::Raise);
    let level = given.take("level", |level, what| match level {
        Value::Boolean(true) => Ok(state.lands.height(state.schema(), world, at.x, at.z).unwrap_or(0.0)),
        level => options::number(level, HEIGHT_RANGE_M, &format!("{what}, unless it is true,")),
    })?;
    let paint = given.take("paint", |paint, what| {
        let (name, known) =
            (options::text(paint, what)?, Vec::from_iter(terrain.materials.iter().map(|it| &*it.name)));
        if !known.contains(&&*name) {
            let hint = options::hint(&name, "its materials are", &known);
            return Err(RuleError(format!("the terrain has no material \"{name}\"{hint}")));
        }
        Ok(Stroke::Paint(name))
    })?;
    let mut strokes = [raise, level.map(Stroke::Level), paint].into_iter().flatten();
    match (strokes.next(), strokes.next()) {
        (Some(stroke), None) => Ok(Brush { x: at.x, z: at.z, radius, stroke }),
        _ => Err("a sculpt needs exactly one of \"raise\", \"level\" and \"paint\"".into()),
    }
}
