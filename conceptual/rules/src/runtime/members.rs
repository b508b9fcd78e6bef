//! What `e.name` means: a field, a method, or one of the engine's own names.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use dee_model::ids::EntityId;

use mlua::{Function, IntoLua, LightUserData, Lua, LuaString, Value as LuaValue};
use rustc_hash::FxHashMap;

use super::options::{hint, to_value};
use super::{Handle, Runtime, calls, holding, looks, requests, screens, worlds};
use crate::state::{Schema, State};
use dee_compiler::{Class, Content};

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
    Look,
    World,
    Holder,
}

type Names = FxHashMap<Box<[u8]>, Member>;
/// The methods of a kind of handle.
pub(super) type Methods = Vec<(&'static str, Function)>;

/// Every name that a handle answers to, in one VM.
#[derive(Default)]
pub(super) struct Members {
    /// Fields and methods, by type.
    types: RefCell<Vec<Names>>,
    classes: RefCell<Vec<Option<Rc<Class>>>>,
    engine: OnceCell<Names>,
    look: OnceCell<Methods>,
    body: OnceCell<Methods>,
    world: OnceCell<Methods>,
}

impl Members {
    pub(super) fn bind(&self, content: &Content, schema: &Schema) {
        let names = |class: &Option<Rc<Class>>| {
            let class = class.as_ref()?;
            let methods = class.methods.iter().map(|(name, method)| (name, Member::Method(method.clone())));
            let fields = class.fields.keys().zip(0..).map(|(name, slot)| (name, Member::Field(slot)));
            Some(methods.chain(fields).map(|(name, member)| (name.as_bytes().into(), member)).collect())
        };
        let layouts = schema.numbering.types.iter();
        let classes: Vec<_> = layouts.map(|layout| content.types.get(&layout.name)?.class.clone()).collect();
        self.types.replace(classes.iter().map(|class| names(class).unwrap_or_default()).collect());
        self.classes.replace(classes);
    }

    /// The class, in this VM, of an entity that exists.
    pub(super) fn class(&self, state: &State, id: EntityId) -> Option<Rc<Class>> {
        self.classes.borrow()[state.get(id)?.entity_type.0 as usize].clone()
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
        ("look", Member::Look),
        ("world", Member::World),
        ("holder", Member::Holder),
    ];
    let methods = [
        calls::entity_methods(lua, runtime)?,
        holding::methods(lua, runtime)?,
        screens::methods(lua, runtime)?,
    ];
    let methods = methods.into_iter().flatten().map(|(name, method)| (name, Member::Method(method)));
    let engine = properties.into_iter().chain(methods).map(|(name, member)| (name.as_bytes().into(), member));
    let members = &runtime.members;
    _ = members.engine.set(engine.collect());
    _ = members.body.set(requests::methods(lua, runtime)?);
    _ = members.world.set(worlds::methods(lua, runtime)?);
    _ = members.look.set(looks::methods(lua, runtime)?);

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
            other => return self.index_other(lua, other, &key.to_string_lossy()),
        };
        match self.read(|state| self.members.find(state, id, &key.as_bytes()))? {
            Member::Field(slot) => self.read_field(lua, id, slot),
            Member::Method(method) => Ok(LuaValue::Function(method)),
            Member::Id => Ok(LuaValue::Integer(id.0.cast_signed())),
            Member::Name => {
                let name = self.read(|state| {
                    self.speech.note_name_read(state, id);
                    Ok(state.name_of(id).cloned())
                });
                name?.as_deref().into_lua(lua)
            }
            Member::Type => {
                let name = |state: &State| state.type_of(id).map(|it| state.schema.type_name(it).to_owned());
                self.read(|state| Ok(name(state)))?.into_lua(lua)
            }
            Member::Body => Ok(Handle::Body(id).value()),
            Member::Look => Ok(Handle::Look(id).value()),
            Member::World => self.read(|state| Ok(Handle::World(state.world_of(id)).value())),
            Member::Holder => self.read(|state| Ok(state.holder(id).map(Handle::Entity)))?.into_lua(lua),
        }
    }

    /// A name on a handle that is not an entity's.
    fn index_other(&self, lua: &Lua, handle: Handle, name: &str) -> mlua::Result<LuaValue> {
        let (owner, methods) = match (handle, name) {
            (Handle::World(id), "name") => {
                return self.read(|state| Ok(state.schema.world_name(id)))?.into_lua(lua);
            }
            (Handle::World(id), "template") => {
                let template = |state: &State| id.serial().map(|_| state.schema.world_name(id.declared()));
                return self.read(|state| Ok(template(state)))?.into_lua(lua);
            }
            (Handle::Look(id), "label") => return self.read(|state| state.shown_name(id))?.into_lua(lua),
            (Handle::World(_), _) => ("a world", &self.members.world),
            (Handle::Look(_), _) => ("a look", &self.members.look),
            (Handle::Body(_) | Handle::Entity(_), _) => ("a body", &self.members.body),
        };
        method_of(owner, methods.get().expect("set when the runtime was installed"), name)
    }

    fn assign(&self, lua: &Lua, (this, key, value): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        let key = name_in(&key)?;
        let fixed = |what: &str| mlua::Error::runtime(format!("\"{}\" cannot be set: {what}", key.display()));
        let Some(Handle::Entity(id)) = Handle::of(&this) else {
            return Err(fixed("only an entity has fields"));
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
                Handle::Look(id) => format!("the look of {}", state.describe(id)),
                Handle::World(id) => state.schema.world_name(id),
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

pub(super) fn method_of(owner: &str, methods: &Methods, name: &str) -> mlua::Result<LuaValue> {
    match methods.iter().find(|(known, _)| *known == name) {
        Some((_, method)) => Ok(LuaValue::Function(method.clone())),
        None => {
            let hint = hint(name, "it has", &methods.iter().map(|(known, _)| *known).collect::<Vec<_>>());
            Err(mlua::Error::runtime(format!("{owner} has no \"{name}\"{hint}")))
        }
    }
}
