//! The metatable of handles. `e.name` means a field, a method, or one of the engine's own names.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_store::RowKind;
use mlua::{IntoLua, LightUserData, Lua, LuaString, Value as LuaValue};
use rustc_hash::FxHashMap;

use super::bindings::{Bindings, function};
use super::classes::{ClassMember, Classes};
use super::context::HandlerContext;
use super::handles::Handle;
use super::options::to_value;
use super::sky;
use super::speech::Speech;
use super::tables::FieldTables;
use crate::state::{Read, RuleError, State};

/// All that a destroyed entity still has.
const TOMBSTONE_MEMBERS: [&str; 5] = ["id", "name", "type", "is", "exists"];

#[derive(Clone)]
enum Member {
    Class(ClassMember),
    Id,
    Name,
    Type,
    Body,
    Look,
    World,
    Holder,
}

const PROPERTIES: [(&str, Member); 7] = [
    ("id", Member::Id),
    ("name", Member::Name),
    ("type", Member::Type),
    ("body", Member::Body),
    ("look", Member::Look),
    ("world", Member::World),
    ("holder", Member::Holder),
];

struct Members {
    context: Rc<HandlerContext>,
    classes: Rc<Classes>,
    tables: Rc<FieldTables>,
    speech: Rc<Speech>,
    /// The engine's properties and methods on entities.
    engine: FxHashMap<&'static [u8], Member>,
    bindings: Bindings,
}

/// Comes after every topic has added its methods.
pub(super) fn install(
    lua: &Lua,
    bindings: Bindings,
    context: &Rc<HandlerContext>,
    classes: &Rc<Classes>,
    tables: &Rc<FieldTables>,
    speech: &Rc<Speech>,
) -> mlua::Result<()> {
    let methods =
        bindings.entity.iter().map(|(name, it)| (name, Member::Class(ClassMember::Method(it.clone()))));
    let engine = PROPERTIES.into_iter().chain(methods).map(|(name, it)| (name.as_bytes(), it)).collect();
    let (context, classes, tables, speech) =
        (context.clone(), classes.clone(), tables.clone(), speech.clone());
    let members = Rc::new(Members { context, classes, tables, speech, engine, bindings });

    let metatable = lua.create_table()?;
    metatable.set("__index", function(lua, &members, Members::index)?)?;
    metatable.set("__newindex", function(lua, &members, Members::assign)?)?;
    metatable.set("__tostring", function(lua, &members, Members::describe)?)?;
    metatable.set("__metatable", "entity")?;
    lua.set_type_metatable::<LightUserData>(Some(metatable));
    Ok(())
}

impl Members {
    fn find(&self, state: &State, id: EntityId, name: &[u8]) -> Result<Member, RuleError> {
        let (entities, text) = (&state.entities, || String::from_utf8_lossy(name));
        let engine = || self.engine.get(name).cloned();
        let Some(entity) = entities.get(id) else {
            let is_kept = TOMBSTONE_MEMBERS.iter().any(|kept| kept.as_bytes() == name);
            return engine().filter(|_| is_kept).ok_or_else(|| {
                RuleError(format!(
                    "{} has been destroyed, so it has no \"{}\"",
                    entities.describe(id),
                    text()
                ))
            });
        };
        self.classes.member(entity.entity_type, name).map(Member::Class).or_else(engine).ok_or_else(|| {
            RuleError(match entities.blueprint(id) {
                Some(blueprint) => blueprint.no_such_field(&text()),
                None => format!("the type of {} has been removed", entities.describe(id)),
            })
        })
    }

    fn index(&self, lua: &Lua, (this, key): (LuaValue, LuaValue)) -> mlua::Result<LuaValue> {
        let (context, key) = (&self.context, name_in(&key)?);
        let id = match Handle::of(&this).expect("only a handle has this metatable") {
            Handle::Entity(id) => id,
            other => return self.index_other(lua, other, &key.to_string_lossy()),
        };
        match context.read(|state| self.find(state, id, &key.as_bytes()))? {
            Member::Class(ClassMember::Field(slot)) => self.tables.read_field(lua, id, slot),
            Member::Class(ClassMember::Method(method)) => Ok(LuaValue::Function(method)),
            Member::Id => Ok(LuaValue::Integer(id.0.cast_signed())),
            Member::Name => {
                let name = context.read(|state| {
                    state.reads.note(Read::Entity(id));
                    self.speech.note_name_read(state, id);
                    Ok(state.entities.name_of(id).cloned())
                });
                name?.as_deref().into_lua(lua)
            }
            Member::Type => {
                let name =
                    |state: &State| Some(state.schema().type_name(state.entities.type_of(id)?).to_owned());
                context.read(|state| Ok(name(state)))?.into_lua(lua)
            }
            Member::Body => Ok(Handle::Body(id).value()),
            Member::Look => Ok(Handle::Look(id).value()),
            Member::World => {
                context.note([Read::Entity(id)])?;
                context.read(|state| Ok(Handle::World(state.locations.world_of(id)).value()))
            }
            Member::Holder => {
                context.note([Read::Rows(id, RowKind::Holder)])?;
                context.read(|state| Ok(state.holdings.holder(id).map(Handle::Entity)))?.into_lua(lua)
            }
        }
    }

    /// A name on a handle that is not an entity's.
    fn index_other(&self, lua: &Lua, handle: Handle, name: &str) -> mlua::Result<LuaValue> {
        let context = &self.context;
        match (handle, name) {
            (Handle::World(id), "name") => {
                context.read(|state| Ok(state.schema().world_name(id)))?.into_lua(lua)
            }
            (Handle::World(id), "template") => {
                let template = |state: &State| id.serial().map(|_| state.schema().world_name(id.declared()));
                context.read(|state| Ok(template(state)))?.into_lua(lua)
            }
            (Handle::Look(id), "label") => context.read(|state| state.read_label(id))?.into_lua(lua),
            (Handle::World(id), "has_terrain") => {
                context.read(|state| Ok(state.world_settings(id)?.terrain.is_some()))?.into_lua(lua)
            }
            (Handle::World(id), "look") => Ok(Handle::WorldLook(id).value()),
            (Handle::WorldLook(id), _) => sky::index_look(context, lua, &self.bindings.world_look, id, name),
            (Handle::World(_), _) => self.bindings.world.require("a world", name),
            (Handle::Look(_), _) => self.bindings.look.require("a look", name),
            (Handle::Body(_) | Handle::Entity(_), _) => self.bindings.body.require("a body", name),
        }
    }

    fn assign(&self, lua: &Lua, (this, key, value): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        let key = name_in(&key)?;
        let fixed = |what: &str| mlua::Error::runtime(format!("\"{}\" cannot be set: {what}", key.display()));
        let Some(Handle::Entity(id)) = Handle::of(&this) else {
            return Err(fixed("only an entity has fields"));
        };
        let slot = match self.context.read(|state| self.find(state, id, &key.as_bytes()))? {
            Member::Class(ClassMember::Field(slot)) => slot,
            Member::Class(ClassMember::Method(_)) => return Err(fixed("it is a method")),
            _ => return Err(fixed("it is the engine's")),
        };
        if self.tables.is_field(&value, id, slot) {
            return Ok(());
        }
        let value = to_value(lua, &value).map_err(|error| self.tables.with_field_name(id, slot, error))?;
        self.tables.write_field(id, slot, value)
    }

    fn describe(&self, _: &Lua, this: LuaValue) -> mlua::Result<String> {
        self.context.read(|state| {
            Ok(match Handle::of(&this).ok_or("not an entity")? {
                Handle::Entity(id) => {
                    state.reads.note(Read::Entity(id));
                    self.speech.note_name_read(state, id);
                    state.entities.describe(id)
                }
                Handle::Body(id) => format!("the body of {}", state.entities.describe(id)),
                Handle::Look(id) => format!("the look of {}", state.entities.describe(id)),
                Handle::World(id) => state.schema().world_name(id),
                Handle::WorldLook(id) => format!("the look of {}", state.schema().world_name(id)),
            })
        })
    }
}

fn name_in(key: &LuaValue) -> mlua::Result<&LuaString> {
    let wrong =
        || mlua::Error::runtime(format!("an entity is indexed by name, not by a {}", key.type_name()));
    key.as_string().ok_or_else(wrong)
}
