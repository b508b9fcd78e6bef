//! `e.body:get`: a body's settings, as they will be once its zone has applied what the rules have asked.

use dee_cluster_protocol::record::Action;
use dee_compiler::options::SETTING_KEYS;
use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::value::Value;
use dee_script::{charge, to_lua};
use mlua::{Lua, Value as LuaValue};

use super::context::HandlerContext;
use super::handles::{Handle, needs_colon};
use super::options;
use crate::state::RuleError;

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
    let (present, declared, waiting) = context.read(|state| {
        let key = options::text(key, "what get is given")?;
        if !SETTING_KEYS.contains(&key.as_str()) {
            return Err(RuleError(format!(
                "a body has no key {key:?}{}",
                options::hint(&key, "its keys are", &SETTING_KEYS)
            )));
        }
        let record = &state.entities.require_body(id)?.record;
        let (mut settings, mut waiting) = (record.overrides.clone(), 0);
        for request in state.requests.after(id, record.applied) {
            waiting += 1;
            if let Action::Set(more) = request.action {
                settings.extend(more);
            }
        }
        let declared = state.entities.blueprint(id).and_then(|it| it.declared.entity_type.dynamic.as_ref());
        let present = declared.map_or(Value::Nil, |dynamic| value_of(&dynamic.with(&settings), &key));
        Ok((present, declared.map_or(Value::Nil, |dynamic| value_of(dynamic, &key)), waiting))
    })?;
    charge(waiting * WAITING_REQUEST_COST)?;
    Ok((to_lua(lua, &present)?, to_lua(lua, &declared)?))
}

/// Nil if a body of that kind has no such key.
fn value_of(dynamic: &Dynamic, key: &str) -> Value {
    match (key, dynamic.kind) {
        (_, BodyKind::Sensor) => Value::Nil,
        ("friction", _) => Value::Number(dynamic.friction),
        ("restitution", _) => Value::Number(dynamic.restitution),
        ("mass", BodyKind::Mobile { mass: number, .. })
        | ("speed", BodyKind::Character { speed: number, .. })
        | ("jump", BodyKind::Character { jump: number, .. })
        | ("lifetime", BodyKind::Projectile { lifetime: number }) => Value::Number(number),
        ("ccd", BodyKind::Mobile { ccd: flag, .. }) | ("solid", BodyKind::Character { solid: flag, .. }) => {
            Value::Boolean(flag)
        }
        _ => Value::Nil,
    }
}
