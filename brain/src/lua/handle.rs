//! Entities as a brain holds them. A handle is only an id, so each question is answered from the present view.

use dee_model::ids::EntityId;
use dee_model::mount::MountPoint;
use dee_model::space::yaw_of;
use dee_model::value::Value;
use dee_script::{Host, did_you_mean, vector};
use mlua::{IntoLua, LightUserData, Lua, Table, Value as LuaValue};

use super::tables::to_lua;
use crate::senses::Senses;

pub(super) const PROPERTIES: &[&str] = &[
    "id", "name", "type", "position", "distance", "fields", "doing", "yaw", "velocity", "modes", "carrier",
    "seat",
];
pub(super) const METHODS: &[&str] = &["is", "exists"];

/// Light userdata, so that handles cost nothing to make, compare with `==` and serve as keys.
pub(super) fn handle(entity: EntityId) -> LuaValue {
    LuaValue::LightUserData(LightUserData(std::ptr::without_provenance_mut(entity.0 as usize)))
}

pub(super) fn entity_of(value: &LuaValue) -> Option<EntityId> {
    value.as_light_userdata().map(|handle| EntityId(handle.0.addr() as u64))
}

pub(super) struct Handles;

impl Host for Handles {
    fn identify(&self, _: &Lua, value: &LuaValue) -> mlua::Result<Option<Value>> {
        Ok(entity_of(value).map(Value::Entity))
    }

    fn entity(&self, _: &Lua, id: EntityId) -> mlua::Result<LuaValue> {
        Ok(handle(id))
    }
}

/// One of [`PROPERTIES`], but for `fields`. Something out of view has only its id.
pub(super) fn property(
    lua: &Lua,
    senses: &dyn Senses,
    entity: EntityId,
    name: &str,
) -> mlua::Result<Option<LuaValue>> {
    let (seen, is_held) = (senses.seen(entity), senses.personal().held.contains_key(&entity));
    let is_here = is_held || entity == senses.me();
    let value = match name {
        "id" => entity.0.into_lua(lua),
        "name" => seen.and_then(|seen| seen.visual_state?.name.as_deref()).into_lua(lua),
        "type" => senses.type_of(entity).map(|of| of.name.as_str()).into_lua(lua),
        "position" if is_here => vector(lua, senses.position()),
        "position" => seen.map_or(Ok(LuaValue::Nil), |seen| vector(lua, seen.pose.position)),
        "distance" if is_here => Ok(LuaValue::Number(0.0)),
        "distance" => {
            Ok(LuaValue::Number(seen.map_or(f64::INFINITY, |seen| seen.distance_from(senses.position()))))
        }
        "doing" => seen.and_then(|seen| seen.busy()).map_or(Ok(LuaValue::Nil), |busy| {
            to_lua(
                lua,
                &Value::record([("entity", Value::Entity(busy.target)), ("verb", busy.verb.as_str().into())]),
            )
        }),
        "yaw" => seen.map(|seen| yaw_of(seen.pose.rotation).to_degrees()).into_lua(lua),
        "velocity" => seen.map_or(Ok(LuaValue::Nil), |seen| vector(lua, seen.velocity)),
        "modes" => {
            let declared = seen.and_then(|seen| Some((seen.stance, &seen.of.dynamic.as_ref()?.modes)));
            let names = declared.into_iter().flat_map(|(stance, modes)| stance.names(modes));
            lua.create_table_from(names.map(|name| (name, true)))?.into_lua(lua)
        }
        "carrier" => {
            Ok(seen.and_then(|seen| seen.mount).map_or(LuaValue::Nil, |mount| handle(mount.carrier)))
        }
        "seat" => match seen.and_then(|seen| seen.mount).map(|mount| &mount.point) {
            Some(MountPoint::Seat(name)) => name.as_str().into_lua(lua),
            _ => Ok(LuaValue::Nil),
        },
        _ => return Ok(None),
    };
    value.map(Some)
}

/// A copy of the fields that may be seen.
pub(super) fn fields(lua: &Lua, senses: &dyn Senses, entity: EntityId) -> mlua::Result<Table> {
    let fields = match senses.personal().held.get(&entity) {
        Some(held) => held.fields.iter().map(|(name, value)| (name.as_str(), value)).collect(),
        None => senses.fields(entity),
    };
    let table = lua.create_table_with_capacity(0, fields.len())?;
    for (name, value) in fields {
        table.raw_set(name, to_lua(lua, &value.at(senses.now()))?)?;
    }
    Ok(table)
}

/// The error for a name that is neither a property nor a method.
pub(super) fn no_member(senses: &dyn Senses, entity: EntityId, name: &str, own: &[&[&str]]) -> mlua::Error {
    let is_me = entity == senses.me();
    let advice = if senses.fields(entity).iter().any(|(field, _)| *field == name) {
        format!("; its fields are in .fields, as .fields.{name}")
    } else if !is_me && own.concat().contains(&name) {
        "; only `me` has that".to_owned()
    } else {
        let own = if is_me { own.concat() } else { Vec::new() };
        did_you_mean(name, PROPERTIES.iter().chain(METHODS).chain(&own).copied())
    };
    mlua::Error::runtime(format!(
        "{} has no {name:?}{advice}",
        if is_me { "me" } else { "an entity in a brain" }
    ))
}
