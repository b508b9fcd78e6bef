//! What `e.name` means: a field, a method, or one of the engine's own names.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use dee_protocol::ids::EntityId;

use mlua::{Function, IntoLua, LightUserData, Lua, LuaString, Value as LuaValue};
use rustc_hash::FxHashMap;

use super::options::{hint, to_value};
use super::{Handle, Runtime, calls, requests};
use crate::content::{Content, not_yet};
use crate::state::{Schema, State};

/// The engine's names for what is still to come.
const LATER: [&str; 8] = ["look", "holder", "ask", "show", "put_in", "contents", "drop", "drift"];
const LATER_REQUESTS: [&str; 3] = ["arm", "disarm", "noise"];
/// All that a destroyed entity answers.
const OF_THE_DEAD: [&str; 5] = ["id", "name", "type", "is", "exists"];

#[derive(Clone)]
enum Member {
    Field(usize),
    Method(Function),
    Id,
    Name,
    Type,
    Body,
    World,
}

type Names = FxHashMap<Box<[u8]>, Member>;
/// The methods of a kind of handle.
pub(super) type Methods = Vec<(&'static str, Function)>;

/// Every name that a handle answers to, in one VM.
#[derive(Default)]
pub(super) struct Members {
    /// Fields and methods, by type.
    types: RefCell<Vec<Names>>,
    engine: OnceCell<Names>,
    body: OnceCell<Methods>,
    world: OnceCell<Methods>,
}

impl Members {
    pub(super) fn bind(&self, content: &Content, schema: &Schema) {
        let names = |name: &String| {
            let class = content.types.get(name).and_then(|declared| declared.class.as_ref())?;
            let methods = class.methods.iter().map(|(name, method)| (name, Member::Method(method.clone())));
            let fields = class.fields.keys().zip(0..).map(|(name, slot)| (name, Member::Field(slot)));
            Some(methods.chain(fields).map(|(name, member)| (name.as_bytes().into(), member)).collect())
        };
        let layouts = schema.numbering.types.iter();
        self.types.replace(layouts.map(|layout| names(&layout.name).unwrap_or_default()).collect());
    }

    fn find(&self, state: &State, id: EntityId, name: &[u8]) -> Result<Member, String> {
        let engine = || self.engine.get().and_then(|names| names.get(name));
        let text = || String::from_utf8_lossy(name);
        let Some(entity) = state.get(id) else {
            let answers = OF_THE_DEAD.iter().any(|allowed| allowed.as_bytes() == name);
            return engine().filter(|_| answers).cloned().ok_or_else(|| {
                format!("{} has been destroyed, so it has no \"{}\"", state.describe(id), text())
            });
        };
        let types = self.types.borrow();
        types[entity.entity_type.0 as usize].get(name).or_else(engine).cloned().ok_or_else(|| {
            match state.blueprint(id) {
                _ if LATER.contains(&&*text()) => not_yet(format!("an entity's \"{}\"", text())),
                Some(blueprint) => blueprint.no_such_field(&text()),
                None => format!("the type of {} has been removed", state.describe(id)),
            }
        })
    }
}

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>) -> mlua::Result<()> {
    let properties = [
        ("id", Member::Id),
        ("name", Member::Name),
        ("type", Member::Type),
        ("body", Member::Body),
        ("world", Member::World),
    ];
    let methods = calls::entity_methods(lua, runtime)?;
    let methods = methods.into_iter().map(|(name, method)| (name, Member::Method(method)));
    let engine = properties.into_iter().chain(methods).map(|(name, member)| (name.as_bytes().into(), member));
    let members = &runtime.members;
    _ = members.engine.set(engine.collect());
    _ = members.body.set(requests::methods(lua, runtime)?);
    _ = members.world.set(calls::world_methods(lua, runtime)?);

    let metatable = lua.create_table()?;
    metatable.set("__index", runtime.function(lua, Runtime::index)?)?;
    metatable.set("__newindex", runtime.function(lua, Runtime::assign)?)?;
    metatable.set("__tostring", runtime.function(lua, Runtime::describe)?)?;
    metatable.set("__metatable", "entity")?;
    lua.set_type_metatable::<LightUserData>(Some(metatable));
    Ok(())
}

impl Runtime {
    fn index(&self, lua: &Lua, (this, key): (LuaValue, LuaValue)) -> mlua::Result<LuaValue> {
        let key = name_in(&key)?;
        let id = match Handle::of(&this).expect("only a handle has this metatable") {
            Handle::Entity(id) => id,
            Handle::Body(_) => return method_of("a body", &self.members.body, &key.to_string_lossy()),
            Handle::World(id) if *key == "name" => {
                return self.read(|state| Ok(state.schema.world_name(id).to_owned()))?.into_lua(lua);
            }
            Handle::World(_) => return method_of("a world", &self.members.world, &key.to_string_lossy()),
        };
        match self.read(|state| self.members.find(state, id, &key.as_bytes()))? {
            Member::Field(slot) => self.read_field(lua, id, slot),
            Member::Method(method) => Ok(LuaValue::Function(method)),
            Member::Id => Ok(LuaValue::Integer(id.0.cast_signed())),
            Member::Name => self.read(|state| Ok(state.name_of(id).cloned()))?.as_deref().into_lua(lua),
            Member::Type => {
                let name = |state: &State| state.type_of(id).map(|it| state.schema.type_name(it).to_owned());
                self.read(|state| Ok(name(state)))?.into_lua(lua)
            }
            Member::Body => Ok(Handle::Body(id).value()),
            Member::World => self.read(|state| Ok(Handle::World(state.living(id)?.world()).value())),
        }
    }

    fn assign(&self, lua: &Lua, (this, key, value): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        let key = name_in(&key)?;
        let fixed = |what: &str| mlua::Error::runtime(format!("\"{}\" cannot be set: {what}", key.display()));
        let Some(Handle::Entity(id)) = Handle::of(&this) else {
            return Err(fixed("a body or a world has no fields"));
        };
        let slot = match self.read(|state| self.members.find(state, id, &key.as_bytes()))? {
            Member::Field(slot) => slot,
            Member::Method(_) => return Err(fixed("it is a method")),
            _ => return Err(fixed("it is the engine's")),
        };
        if self.is_field(&value, id, slot) {
            return Ok(());
        }
        let value = to_value(lua, &value).map_err(|error| self.naming_field(id, slot, error))?;
        self.write_field(id, slot, value)
    }

    /// An error about a value, as one about the field that it was meant for.
    pub(super) fn naming_field(&self, id: EntityId, slot: usize, error: mlua::Error) -> mlua::Error {
        let name =
            |state: &State| state.blueprint(id).map(|it| format!("{}.{}", it.title(), it.slots[slot].name));
        match (self.read(|state| Ok(name(state))), error) {
            (Ok(Some(name)), mlua::Error::RuntimeError(reason)) => {
                mlua::Error::runtime(format!("{name}: {reason}"))
            }
            (_, error) => error,
        }
    }

    fn describe(&self, _: &Lua, this: LuaValue) -> mlua::Result<String> {
        self.read(|state| {
            Ok(match Handle::of(&this).ok_or("not an entity")? {
                Handle::Entity(id) => state.describe(id),
                Handle::Body(id) => format!("the body of {}", state.describe(id)),
                Handle::World(id) => state.schema.world_name(id).to_owned(),
            })
        })
    }

    /// An entity's method in this VM, if it exists and its class has one of that name.
    pub(crate) fn method(&self, id: EntityId, name: &str) -> mlua::Result<Option<Function>> {
        self.read(|state| {
            let types = self.members.types.borrow();
            Ok(
                match state
                    .get(id)
                    .and_then(|entity| types[entity.entity_type.0 as usize].get(name.as_bytes()))
                {
                    Some(Member::Method(method)) => Some(method.clone()),
                    _ => None,
                },
            )
        })
    }
}

fn name_in(key: &LuaValue) -> mlua::Result<&LuaString> {
    let wrong =
        || mlua::Error::runtime(format!("an entity is indexed by name, not by a {}", key.type_name()));
    key.as_string().ok_or_else(wrong)
}

fn method_of(owner: &str, methods: &OnceCell<Methods>, name: &str) -> mlua::Result<LuaValue> {
    let methods = methods.get().expect("set when the runtime was installed");
    match methods.iter().find(|(known, _)| *known == name) {
        Some((_, method)) => Ok(LuaValue::Function(method.clone())),
        None if LATER_REQUESTS.contains(&name) => Err(mlua::Error::runtime(not_yet(format!("body:{name}")))),
        None => {
            let hint = hint(name, "it has", &methods.iter().map(|(known, _)| *known).collect::<Vec<_>>());
            Err(mlua::Error::runtime(format!("{owner} has no \"{name}\"{hint}")))
        }
    }
}
