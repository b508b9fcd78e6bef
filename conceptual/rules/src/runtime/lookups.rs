//! The functions of `dee` that find entities and describe types. None of them scans the world.

use std::rc::Rc;

use dee_model::ids::{TypeId, WorldId};
use dee_model::space::{Pose, Vector};
use dee_model::value::Value;
use dee_script::{charge, to_lua};
use dee_store::RowKind;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::{HandlerContext, ITEM_COST};
use super::handles::Handle;
use super::options::{self, FAMILY, text_argument};
use crate::state::{Blueprint, Read};

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("all", context, all)?;
    bindings.dee.add("count", context, count)?;
    bindings.dee.add("players", context, players)?;
    bindings.dee.add("find", context, find)?;
    bindings.dee.add("player", context, player)?;
    bindings.dee.add("where", context, with_value)?;
    bindings.dee.add("field_names", context, field_names)?;
    bindings.dee.add("type", context, entity_type)?;
    bindings.dee.add("types", context, entity_types)
}

/// Notes that a script depends on something about each type in a family.
pub(super) fn note_family(
    context: &HandlerContext,
    family: &str,
    read: fn(TypeId) -> Read,
) -> mlua::Result<()> {
    context.read(|state| {
        state.schema().family(family).map(|types| state.reads.note_all(types.iter().copied().map(read)))
    })
}

fn all(context: &HandlerContext, lua: &Lua, family: LuaValue) -> mlua::Result<mlua::Table> {
    let family = text_argument(lua, &family, FAMILY)?;
    note_family(context, &family, Read::Type)?;
    context.list(lua, |state| state.entities.all(&family))
}

fn count(context: &HandlerContext, lua: &Lua, family: LuaValue) -> mlua::Result<usize> {
    let family = text_argument(lua, &family, FAMILY)?;
    note_family(context, &family, Read::Type)?;
    context.read(|state| state.locations.count(&state.entities, None, &family))
}

fn players(context: &HandlerContext, lua: &Lua, (): ()) -> mlua::Result<mlua::Table> {
    context.note([Read::Players])?;
    context.list(lua, |state| Ok(state.entities.online().collect()))
}

fn find(context: &HandlerContext, lua: &Lua, name: LuaValue) -> mlua::Result<Option<Handle>> {
    let name = text_argument(lua, &name, "the name to find")?;
    context.read(|state| {
        let found = state
            .locations
            .find(&state.entities, context.current_world(state), &name)
            .or_else(|| state.locations.find(&state.entities, WorldId::MAIN, &name));
        state
            .reads
            .note_all(found.into_iter().chain(context.acting()).map(Read::Entity).chain([Read::name(&name)]));
        Ok(found.map(Handle::Entity))
    })
}

fn player(context: &HandlerContext, lua: &Lua, account: LuaValue) -> mlua::Result<Option<Handle>> {
    let account = text_argument(lua, &account, "an account's name")?;
    context.read(|state| {
        state.reads.note(Read::name(&account));
        let found = state.entities.avatar_of(&account).or_else(|| {
            state.reads.note(Read::AnyRow(RowKind::Profile));
            state.accounts().avatar_with_alias(&account)
        });
        state.reads.note_all(found.map(Read::Entity));
        Ok(found.map(Handle::Entity))
    })
}

fn with_value(
    context: &HandlerContext,
    lua: &Lua,
    (family, field, value): (LuaValue, LuaValue, LuaValue),
) -> mlua::Result<mlua::Table> {
    let (family, field) =
        (text_argument(lua, &family, FAMILY)?, text_argument(lua, &field, "a field's name")?);
    let value = options::data(lua, &value, "dee.where")?;
    context.list(lua, |state| {
        let found = state.entities.with_value(&family, &field, &value)?;
        let slot = |entity_type| state.schema().blueprint(entity_type)?.slot_index(&field);
        let joining = state
            .schema()
            .family(&family)?
            .iter()
            .filter_map(|it| Some(Read::indexed(*it, slot(*it)?, &value)));
        let leaving =
            found.iter().filter_map(|id| Some(Read::Field(*id, slot(state.entities.type_of(*id)?)?)));
        state.reads.note_all(joining.chain(leaving));
        Ok(found)
    })
}

fn entity_type(context: &HandlerContext, lua: &Lua, name: LuaValue) -> mlua::Result<LuaValue> {
    let name = text_argument(lua, &name, "a type's name")?;
    let described = context.read(|state| {
        let blueprint = state.schema().type_ids.get(&name).and_then(|id| state.schema().blueprint(*id));
        Ok(blueprint.map_or(Value::Nil, describe))
    })?;
    charge(dee_model::table::bytes(&described) as u64)?;
    to_lua(lua, &described)
}

fn field_names(context: &HandlerContext, lua: &Lua, name: LuaValue) -> mlua::Result<mlua::Table> {
    let name = text_argument(lua, &name, "a type's name")?;
    let names = context.read(|state| {
        let blueprint = state.schema().blueprint(state.schema().type_named(&name)?);
        Ok(Vec::from_iter(blueprint.iter().flat_map(|it| &it.slots).map(|slot| slot.name.clone())))
    })?;
    charge(names.len() as u64 * ITEM_COST)?;
    lua.create_sequence_from(names.iter().map(|name| &**name))
}

fn entity_types(context: &HandlerContext, lua: &Lua, family: LuaValue) -> mlua::Result<mlua::Table> {
    let family = text_argument(lua, &family, FAMILY)?;
    let mut names: Vec<_> = context.read(|state| {
        Ok(state
            .schema()
            .family(&family)?
            .iter()
            .map(|id| state.schema().type_name(*id).to_owned())
            .collect())
    })?;
    charge(names.len() as u64 * ITEM_COST)?;
    names.sort();
    lua.create_sequence_from(names)
}

/// What `dee.type` gives. It is a copy, so writing to it changes nothing.
fn describe(blueprint: &Blueprint) -> Value {
    let entity_type = &blueprint.declared.entity_type;
    let bounds = entity_type.shape().map(|shape| shape.bounds(&Pose::new(Vector::zeros(), 0.0)));
    Value::record([
        ("name", entity_type.name.as_str().into()),
        ("label", Value::Text(entity_type.label())),
        ("fields", Value::record(blueprint.slots.iter().map(|slot| (&*slot.name, slot.default.clone())))),
        ("size", bounds.map_or(Value::Nil, |bounds| Value::Vector(bounds.max - bounds.min))),
    ])
}
