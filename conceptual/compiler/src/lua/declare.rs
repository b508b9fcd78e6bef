//! The functions that a game's files declare things with. They only record: files load in any order, so nothing
//! can be linked until all have run.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use dee_geometry::terrain::Land;
use dee_model::limits::MAX_COORDINATE_M;
use dee_script::{Sandbox, caller, charge, did_you_mean, grant};
use indexmap::IndexMap;
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Table, Value as LuaValue};

use crate::content::Test;
use crate::error::InvalidValue;
use crate::parse::placements::PlacementDeclaration;
use crate::parse::verbs::Verb;
use crate::tree::location::{KeyPath, SourceLocation};
use crate::tree::node::{NodeData, ValueNode, class_name};
use crate::tree::report::Report;

/// What one declaration costs, apart from its values.
const DECLARATION_INSTRUCTIONS: u64 = 200;
const HEIGHT_INSTRUCTIONS: u64 = 200;
/// What each placement adds to its file's budget: enough to work it out and declare it, with a few fields.
const PLACEMENT_INSTRUCTIONS: u64 = 1500;
const MAX_WORLD_PLACEMENTS: usize = 250_000;
const MAX_NAME_BYTES: usize = 128;

/// Which kind of file is running.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Phase {
    #[default]
    Rules,
    World(String),
    Tests,
    Loaded,
}

pub(crate) struct ClassDeclaration {
    pub(crate) node: ValueNode,
    /// What `dee.class` returned, which the file puts methods in.
    pub(crate) table: Table,
    /// What `dee.super` returns. It is filled when the class is linked.
    pub(crate) parent_members: Table,
    pub(crate) verbs: IndexMap<String, ValueNode>,
    /// The verbs of its parent and mixins, once the class is linked.
    pub(crate) parent_verbs: OnceCell<BTreeMap<String, Verb>>,
}

impl ClassDeclaration {
    /// The verb that this class has from its bases, or would have if it did not declare its own.
    pub(crate) fn parent_verb(&self, name: &str) -> Result<&Verb, InvalidValue> {
        let verbs = self.parent_verbs.get().ok_or_else(|| {
            InvalidValue::new("dee.super gives a verb only inside a handler, not while files load")
        })?;
        verbs.get(name).ok_or_else(|| {
            InvalidValue::new(format!(
                "the parent class has no verb {name:?}{}",
                did_you_mean(name, verbs.keys().map(String::as_str))
            ))
        })
    }
}

#[derive(Clone)]
pub(crate) struct ScatterDeclaration {
    pub(crate) name: String,
    pub(crate) world: String,
    pub(crate) entity_type: String,
    pub(crate) node: ValueNode,
}

#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) phase: Phase,
    pub(crate) classes: IndexMap<String, ClassDeclaration>,
    pub(crate) types: IndexMap<String, ValueNode>,
    pub(crate) screens: IndexMap<String, ValueNode>,
    /// Those of the world whose file is running.
    pub(crate) placements: Vec<PlacementDeclaration>,
    pub(crate) scatters: Vec<ScatterDeclaration>,
    /// How many declarations of any kind have been begun.
    pub(crate) calls: usize,
    pub(crate) tests: Vec<Test>,
    /// That of the world whose file is running, if it has terrain.
    pub(crate) land: Option<Land>,
}

/// What the declaring functions share.
pub(crate) struct Registry {
    pub(crate) declared: RefCell<Declarations>,
    pub(crate) report: Report,
}

fn failure(message: impl ToString) -> mlua::Error {
    mlua::Error::runtime(message.to_string())
}

pub(crate) fn install(sandbox: &Sandbox, dee: &Table, registry: &Rc<Registry>) -> mlua::Result<()> {
    let lua = sandbox.lua();
    dee.set("class", bind(lua, registry, class)?)?;
    dee.set("super", bind(lua, registry, parent_members)?)?;
    dee.set("entity", bind(lua, registry, entity)?)?;
    dee.set("screen", bind(lua, registry, screen)?)?;
    dee.set("place", bind(lua, registry, place)?)?;
    dee.set("scatter", bind(lua, registry, scatter)?)?;
    dee.set("height", bind(lua, registry, height)?)?;
    dee.set("test", bind(lua, registry, test)?)?;
    dee.set("vector", sandbox.vector_function())?;
    dee.set("random", lua.globals().get::<Table>("math")?.get::<Function>("random")?)?;
    let misplaced = |_: &Lua, ()| Err::<(), _>(failure("dee.brain belongs in a file in brains/"));
    dee.set("brain", lua.create_function(misplaced)?)
}

fn bind<A: FromLuaMulti + 'static, R: IntoLuaMulti + 'static>(
    lua: &Lua,
    registry: &Rc<Registry>,
    function: fn(&Lua, &Rc<Registry>, A) -> mlua::Result<R>,
) -> mlua::Result<Function> {
    let registry = Rc::clone(registry);
    lua.create_function(move |lua, arguments| function(lua, &registry, arguments))
}

impl Registry {
    /// Checks that declarations are open and that the first argument is a name, and says where the call is.
    fn begin(&self, lua: &Lua, function: &str, name: &LuaValue) -> mlua::Result<(String, SourceLocation)> {
        charge(DECLARATION_INSTRUCTIONS)?;
        if matches!(self.declared.borrow().phase, Phase::Tests | Phase::Loaded) {
            return Err(failure(format_args!(
                "{function} can be called only while rules and worlds are loading"
            )));
        }
        self.declared.borrow_mut().calls += 1;
        let (file, line) = caller(lua).unwrap_or_default();
        Ok((name_from(function, name)?, SourceLocation { file, line }))
    }

    /// Adds a declaration, unless one has its name.
    fn add<T>(&self, all: &mut IndexMap<String, T>, name: String, new: T, node: fn(&T) -> &ValueNode) {
        if let Some(first) = all.get(&name) {
            let (first, key_path) = (node(first).key_path.origin(), &node(&new).key_path);
            self.report
                .note(key_path, format!("{key_path} is declared twice; it is first declared at {first}"));
        } else {
            all.insert(name, new);
        }
    }
}

pub(crate) fn name_from(function: &str, name: &LuaValue) -> mlua::Result<String> {
    match name.as_string().and_then(|name| name.to_str().ok()) {
        Some(name) if (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control) => {
            Ok(name.to_owned())
        }
        Some(_) => {
            Err(failure(format_args!("{function} needs a name of 1 to {MAX_NAME_BYTES} bytes, on one line")))
        }
        None => Err(failure(format_args!("{function} needs a name as a string, not {}", name.type_name()))),
    }
}

fn options(lua: &Lua, value: &LuaValue, key_path: KeyPath) -> mlua::Result<ValueNode> {
    if value.is_nil() {
        Ok(ValueNode { key_path, data: NodeData::Table(Default::default()) })
    } else {
        ValueNode::from_lua(lua, value, key_path)
    }
}

fn class(lua: &Lua, registry: &Rc<Registry>, (name, value): (LuaValue, LuaValue)) -> mlua::Result<Table> {
    let (name, origin) = registry.begin(lua, "dee.class", &name)?;
    let node = options(lua, &value, KeyPath::new(origin, &name))?;
    let table = lua.create_table()?;
    let meta = lua.create_table_from([("__name", "class"), ("__metatable", "class"), ("__class", &name)])?;
    meta.set("__index", lua.create_table_from([("verb", bind(lua, registry, verb)?)])?)?;
    table.set_metatable(Some(meta))?;
    let declaration = ClassDeclaration {
        node,
        table: table.clone(),
        parent_members: late_bound_methods(lua)?,
        verbs: IndexMap::new(),
        parent_verbs: OnceCell::new(),
    };
    registry.add(&mut registry.declared.borrow_mut().classes, name, declaration, |class| &class.node);
    Ok(table)
}

/// A table of functions that look the method up when they are called. A file may ask for its parent's method before
/// the parent's file has run.
fn late_bound_methods(lua: &Lua) -> mlua::Result<Table> {
    let late_bound = lua.create_function(|lua, (members, name): (Table, String)| {
        lua.create_function(move |_, arguments: MultiValue| {
            match dee_script::contents(&members).raw_get(name.as_str())? {
                LuaValue::Function(method) => method.call::<MultiValue>(arguments),
                _ => Err(failure(format_args!("the parent class has no method {name:?}"))),
            }
        })
    })?;
    let table = lua.create_table()?;
    table.set_metatable(Some(lua.create_table_from([("__index", late_bound)])?))?;
    Ok(table)
}

fn verb(
    lua: &Lua,
    registry: &Rc<Registry>,
    (class, name, value): (LuaValue, LuaValue, LuaValue),
) -> mlua::Result<()> {
    let class = class_name(&class)
        .ok_or_else(|| failure("a verb is declared with a colon: Class:verb(name, { ... })"))?;
    let (name, origin) = registry.begin(lua, "verb", &name)?;
    let node = options(lua, &value, KeyPath::new(origin, format!("{class}:{name}")))?;
    if let Some(class) = registry.declared.borrow_mut().classes.get_mut(&class) {
        registry.add(&mut class.verbs, name, node, |node| node);
    }
    Ok(())
}

fn parent_members(
    lua: &Lua,
    registry: &Rc<Registry>,
    (class, verb): (LuaValue, Option<String>),
) -> mlua::Result<Table> {
    charge(DECLARATION_INSTRUCTIONS / 4)?;
    let declared = registry.declared.borrow();
    match class_name(&class).and_then(|name| declared.classes.get_key_value(&name)) {
        Some((_, class)) if class.node.get("extends").or(class.node.get("mixins")).is_some() => {
            let Some(verb) = verb else { return Ok(class.parent_members.clone()) };
            class.parent_verb(&verb).map_err(failure)?.handlers(lua)
        }
        Some((name, _)) => Err(failure(format_args!("{name} extends no class, so it has no dee.super"))),
        None => Err(failure("dee.super needs a class, as dee.class returns it")),
    }
}

fn entity(lua: &Lua, registry: &Rc<Registry>, (name, value): (LuaValue, LuaValue)) -> mlua::Result<()> {
    let (name, origin) = registry.begin(lua, "dee.entity", &name)?;
    let node = options(lua, &value, KeyPath::new(origin, &name))?;
    registry.add(&mut registry.declared.borrow_mut().types, name, node, |node| node);
    Ok(())
}

/// A game's screen takes the place of a package's of the same name.
fn screen(lua: &Lua, registry: &Rc<Registry>, (name, value): (LuaValue, LuaValue)) -> mlua::Result<()> {
    let (name, origin) = registry.begin(lua, "dee.screen", &name)?;
    let is_games_own = origin.is_games_own();
    let node = options(lua, &value, KeyPath::new(origin, &name))?;
    let screens = &mut registry.declared.borrow_mut().screens;
    match screens.get_mut(&name) {
        Some(first) if is_games_own && !first.key_path.origin().is_games_own() => *first = node,
        _ => registry.add(screens, name, node, |node| node),
    }
    Ok(())
}

/// A name, an entity type and a table of options.
type PlacementArguments = (LuaValue, LuaValue, LuaValue);

/// Reads the arguments of a `dee.scatter`, or of a `dee.place`, which are alike.
fn placement(
    lua: &Lua,
    registry: &Registry,
    function: &str,
    (name, entity_type, value): PlacementArguments,
) -> mlua::Result<ScatterDeclaration> {
    let (name, origin) = registry.begin(lua, function, &name)?;
    let Phase::World(world) = registry.declared.borrow().phase.clone() else {
        return Err(failure(format_args!(
            "{function} belongs in a file in worlds/, such as worlds/main.lua"
        )));
    };
    let entity_type =
        name_from(&format!("the second argument of {function}, the entity type,"), &entity_type)?;
    let node = options(lua, &value, KeyPath::new(origin, &name))?;
    Ok(ScatterDeclaration { name, world, entity_type, node })
}

fn place(lua: &Lua, registry: &Rc<Registry>, arguments: PlacementArguments) -> mlua::Result<()> {
    let ScatterDeclaration { name, world, entity_type, node } =
        placement(lua, registry, "dee.place", arguments)?;
    let placements = &mut registry.declared.borrow_mut().placements;
    if placements.len() == MAX_WORLD_PLACEMENTS {
        let limit = format!("a world may have at most {MAX_WORLD_PLACEMENTS} placements");
        return Err(failure(limit + "; is a loop endless? For trees and rocks, use dee.scatter"));
    }
    if let Some(declaration) = PlacementDeclaration::read(name, world, entity_type, node, &registry.report) {
        placements.push(declaration);
        grant(PLACEMENT_INSTRUCTIONS);
    }
    Ok(())
}

fn scatter(lua: &Lua, registry: &Rc<Registry>, arguments: PlacementArguments) -> mlua::Result<()> {
    let declaration = placement(lua, registry, "dee.scatter", arguments)?;
    registry.declared.borrow_mut().scatters.push(declaration);
    Ok(())
}

/// The height of the land as declared. Content does not depend on what players have sculpted.
fn height(_: &Lua, registry: &Rc<Registry>, (x, z): (LuaValue, LuaValue)) -> mlua::Result<f64> {
    charge(HEIGHT_INSTRUCTIONS)?;
    let declared = registry.declared.borrow();
    if !matches!(declared.phase, Phase::World(_)) {
        return Err(failure(
            "dee.height works only while a file in worlds/ loads; elsewhere use a world's height(x, z)",
        ));
    }
    let coordinate = |value: &LuaValue| {
        let number = value.as_f64().or(value.as_i64().map(|integer| integer as f64));
        number.filter(|number| number.abs() <= MAX_COORDINATE_M).ok_or_else(|| {
            failure(format_args!(
                "dee.height needs x and z, as numbers within {MAX_COORDINATE_M} m of the origin"
            ))
        })
    };
    let (x, z) = (coordinate(&x)?, coordinate(&z)?);
    Ok(declared.land.as_ref().map_or(0.0, |land| land.base_height(x, z)))
}

fn test(lua: &Lua, registry: &Rc<Registry>, (name, function): (String, Function)) -> mlua::Result<()> {
    charge(10 * DECLARATION_INSTRUCTIONS)?;
    let mut declared = registry.declared.borrow_mut();
    if declared.phase != Phase::Tests {
        return Err(failure("dee.test belongs at the top level of a file in tests/"));
    }
    let (file, line) = caller(lua).unwrap_or_default();
    declared.tests.push(Test { name, file, line, function });
    Ok(())
}
