//! `e.body:get` and `e.body:modes`: a body's settings, as they will be once its zone has applied what the rules have asked.

use dee_cluster_protocol::record::Action;
use dee_compiler::options::SETTING_KEYS;
use dee_model::body::{Facing, Locomotion, Medium};
use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_model::vehicle::Handling;
use dee_script::{charge, to_lua};
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue};

use super::context::HandlerContext;
use super::handles::{Handle, needs_colon};
use super::options;
use crate::state::{Read, RuleError};

/// What looking at one waiting request counts as, in instructions.
const WAITING_REQUEST_COST: u64 = 20;

/// A setting's present value, and its type's.
pub(super) fn get(
    context: &HandlerContext,
    lua: &Lua,
    (this, key): (LuaValue, LuaValue),
) -> mlua::Result<(LuaValue, LuaValue)> {
    let Some(Handle::Body(id)) = Handle::of(&this) else { return Err(needs_colon("body", "get")) };
    let key = options::data(lua, &key, "get")?;
    let key = options::text(key, "what get is given")?;
    if !SETTING_KEYS.contains(&key.as_str()) {
        let hint = options::hint(&key, "its keys are", &SETTING_KEYS);
        return Err(RuleError(format!("a body has no key {key:?}{hint}")).into());
    }
    let present = expected_dynamic(context, id)?.map_or(Value::Nil, |dynamic| value_of(&dynamic, &key));
    let declared =
        context.read(|state| Ok(state.entities.dynamic(id).map(|dynamic| value_of(dynamic, &key))))?;
    Ok((to_lua(lua, &present)?, to_lua(lua, &declared.unwrap_or_default())?))
}

/// Whether each of a body's declared modes is allowed, by name.
pub(super) fn modes(context: &HandlerContext, lua: &Lua, this: LuaValue) -> mlua::Result<mlua::Table> {
    let Some(Handle::Body(id)) = Handle::of(&this) else { return Err(needs_colon("body", "modes")) };
    let modes = expected_dynamic(context, id)?.map(|dynamic| dynamic.modes).unwrap_or_default();
    lua.create_table_from(modes.iter().map(|mode| (mode.name.as_str(), mode.allowed)))
}

fn expected_dynamic(context: &HandlerContext, id: EntityId) -> mlua::Result<Option<Dynamic>> {
    context.note([Read::Rows(id, RowKind::Request)])?;
    let (dynamic, waiting) = context.read(|state| {
        let record = &state.entities.require_body(id)?.record;
        let (mut settings, mut waiting) = (record.overrides.clone(), 0);
        for request in state.requests.after(id, record.applied) {
            waiting += 1;
            if let Action::Set(more) = request.action {
                settings.extend(more);
            }
        }
        Ok((state.entities.dynamic(id).map(|dynamic| dynamic.with(&settings)), waiting))
    })?;
    charge(waiting * WAITING_REQUEST_COST)?;
    Ok(dynamic)
}

/// Nil if a body of that kind has no such key.
pub(crate) fn value_of(dynamic: &Dynamic, key: &str) -> Value {
    let Locomotion { step, slope, air_jumps, swim, climb, fly, face } = dynamic.locomotion;
    match (key, dynamic.kind) {
        ("medium", BodyKind::Sensor) => match dynamic.effect.medium {
            Some(Medium::Water) => "water".into(),
            Some(Medium::Ladder) => "ladder".into(),
            None => Value::Nil,
        },
        ("push", BodyKind::Sensor) => Value::Vector(dynamic.effect.push),
        (_, BodyKind::Sensor) => Value::Nil,
        ("gravity", BodyKind::Fixed | BodyKind::Hinge { .. } | BodyKind::Slider { .. }) => Value::Nil,
        ("gravity", _) => Value::Number(dynamic.gravity),
        ("step", BodyKind::Character { .. }) => Value::Number(step),
        ("slope", BodyKind::Character { .. }) => Value::Number(slope),
        ("air_jumps", BodyKind::Character { .. }) => Value::Integer(air_jumps.into()),
        ("swim", BodyKind::Character { .. }) => Value::Number(swim),
        ("climb", BodyKind::Character { .. }) => Value::Number(climb),
        ("fly", BodyKind::Character { .. }) => Value::Boolean(fly),
        ("face", BodyKind::Character { .. }) => if face == Facing::Aim { "aim" } else { "movement" }.into(),
        ("friction", _) => Value::Number(dynamic.friction),
        ("restitution", _) => Value::Number(dynamic.restitution),
        ("mass", BodyKind::Mobile { mass: number, .. })
        | ("speed", BodyKind::Character { speed: number, .. })
        | ("jump", BodyKind::Character { jump: number, .. })
        | ("mass", BodyKind::Vehicle(Handling { mass: number, .. }))
        | ("speed", BodyKind::Vehicle(Handling { speed: number, .. }))
        | ("acceleration", BodyKind::Vehicle(Handling { acceleration: number, .. }))
        | ("turn", BodyKind::Vehicle(Handling { turn: number, .. }))
        | ("lifetime", BodyKind::Projectile { lifetime: number }) => Value::Number(number),
        ("ccd", BodyKind::Mobile { ccd: flag, .. }) | ("solid", BodyKind::Character { solid: flag, .. }) => {
            Value::Boolean(flag)
        }
        _ => Value::Nil,
    }
}
