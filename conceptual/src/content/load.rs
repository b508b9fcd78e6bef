//! Loads a folder from start to finish: settings, sheets, rules, worlds, linking, freezing and tests.

use std::cell::RefCell;
use std::rc::Rc;

use dee_protocol::catalog::{Kind, World};
use dee_protocol::ids::WorldId;
use dee_script::{Diagnostic, Sandbox};
use mlua::{Table, Value as LuaValue};

use super::declare::{self, Phase, Registry};
use super::folder::Folder;
use super::model::Content;
use super::modules::Modules;
use super::report::{Report, Spot};
use super::settings::{self, Settings};
use super::{classes, inspect, not_yet, placements, sheets, types};

/// Adds the running engine's functions to the `dee` table, before any of the game's files run.
type Install<'a> = &'a dyn Fn(&Sandbox, &Table) -> mlua::Result<()>;

/// The functions that only a running engine has.
const RUNTIME_FUNCTIONS: [&str; 7] = ["spawn", "find", "player", "all", "world", "now", "refuse"];

/// How far to go.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Depth {
    Game,
    Tests,
    Check,
}

impl Content {
    /// Loads a game, or gives every mistake that stops it from loading.
    pub fn load(folder: &Folder, install: Install<'_>) -> Result<Self, Vec<Diagnostic>> {
        load(folder, install, Depth::Game)
    }

    /// Loads a game and its tests. What the test files themselves hold stays writable.
    pub fn load_with_tests(folder: &Folder, install: Install<'_>) -> Result<Self, Vec<Diagnostic>> {
        load(folder, install, Depth::Tests)
    }
}

/// Every mistake that would stop a game from loading.
pub fn verify(folder: &Folder) -> Vec<Diagnostic> {
    load(folder, &install_idle, Depth::Game).err().unwrap_or_default()
}

/// Every mistake that can be found without running a handler: those of [`verify`], those in the tests, and names
/// inside functions that would fail if that line were reached.
pub fn check(folder: &Folder) -> Vec<Diagnostic> {
    load(folder, &install_idle, Depth::Check).err().unwrap_or_default()
}

fn install_idle(sandbox: &Sandbox, dee: &Table) -> mlua::Result<()> {
    let lua = sandbox.lua();
    for name in RUNTIME_FUNCTIONS {
        let message =
            format!("dee.{name} can be called only inside a handler, not while the game is loading");
        dee.set(name, lua.create_function(move |_, ()| Err::<(), _>(mlua::Error::runtime(&message)))?)?;
    }
    dee.set("log", lua.globals().get::<LuaValue>("print")?)
}

fn load(folder: &Folder, install: Install<'_>, depth: Depth) -> Result<Content, Vec<Diagnostic>> {
    let registry = Rc::new(Registry { declared: RefCell::default(), report: Report::new(folder) });
    let content = build(folder, install, depth, &registry);
    let mut mistakes = registry.report.diagnostics();
    match content {
        Ok(content) if mistakes.is_empty() => return Ok(content),
        Ok(_) => {}
        Err(error) => mistakes.push(Diagnostic::new("", 0, format!("the game could not be loaded: {error}"))),
    }
    Err(mistakes)
}

fn build(
    folder: &Folder,
    install: Install<'_>,
    depth: Depth,
    registry: &Rc<Registry>,
) -> mlua::Result<Content> {
    let (report, sandbox) = (&registry.report, Sandbox::new());
    let mut settings = settings::read(folder, report);
    let dee = sandbox.lua().create_table()?;
    sandbox.lua().globals().set("dee", &dee)?;
    declare::install(&sandbox, &dee, registry)?;
    dee.set("data", sheets::load(sandbox.lua(), folder, &settings.packages, report)?)?;
    install(&sandbox, &dee)?;
    let loader = Loader { folder, registry, modules: Modules::install(&sandbox)? };

    loader.run_rules(&sandbox, &settings.packages)?;
    loader.run_worlds(&sandbox, &mut settings)?;
    for (path, _) in folder.under("brains", "lua") {
        report.add(Diagnostic::new(path, 1, not_yet("brains/")));
    }
    registry.declared.borrow_mut().phase = Phase::Loaded;
    let mut content = loader.link(sandbox, settings)?;
    let roots = loader.roots(&content);
    loader.freeze(&content.sandbox, roots)?;
    if depth >= Depth::Tests {
        loader.run_tests(&mut content)?;
    }
    if depth == Depth::Check {
        inspect::run(&content, folder, &loader.modules, registry)?;
    }
    Ok(content)
}

struct Loader<'a> {
    folder: &'a Folder,
    registry: &'a Registry,
    modules: Rc<Modules>,
}

impl Loader<'_> {
    /// Compiles files that may require each other, and then runs them.
    fn run_all(
        &self,
        sandbox: &Sandbox,
        files: &[(String, String)],
        environment: Option<&Table>,
    ) -> mlua::Result<()> {
        for (path, _) in files {
            self.modules.add(sandbox, self.folder, path, environment, &self.registry.report)?;
        }
        for (path, _) in files {
            self.modules.run(sandbox, path, &self.registry.report);
        }
        Ok(())
    }

    fn run_rules(&self, sandbox: &Sandbox, packages: &[String]) -> mlua::Result<()> {
        let mut files = Vec::new();
        for package in packages {
            let mut own = self.folder.under(&format!("{package}/rules"), "lua");
            if own.is_empty() {
                own = self.folder.under(package, "lua");
                own.retain(|(_, stem)| !stem.starts_with("tests/"));
            }
            let package_name = package.rsplit('/').next().unwrap_or(package);
            own.iter().for_each(|(path, stem)| self.modules.name(&format!("{package_name}/{stem}"), path));
            files.extend(own);
        }
        files.extend(self.folder.under("rules", "lua"));
        files.iter().for_each(|(path, stem)| self.modules.name(stem, path));
        self.run_all(sandbox, &files, None)
    }

    fn run_worlds(&self, sandbox: &Sandbox, settings: &mut Settings) -> mlua::Result<()> {
        for (path, name) in self.folder.under("worlds", "lua") {
            if name.contains('/') {
                self.registry.report.add(Diagnostic::new(
                    path,
                    1,
                    "a world's file goes in worlds/ itself, not in a folder there",
                ));
                continue;
            }
            settings.worlds.entry(name.clone()).or_insert_with(|| World::new(WorldId::MAIN, &name));
            self.registry.declared.borrow_mut().phase = Phase::World(name.clone());
            self.run_all(sandbox, &[(path, name)], None)?;
        }
        Ok(())
    }

    fn run_tests(&self, content: &mut Content) -> mlua::Result<()> {
        let lua = content.sandbox.lua();
        let environment = lua.create_table()?;
        environment.set_metatable(Some(lua.create_table_from([("__index", lua.globals())])?))?;
        let files = self.folder.under("tests", "lua");
        files.iter().for_each(|(path, stem)| self.modules.name(&format!("tests/{stem}"), path));
        self.registry.declared.borrow_mut().phase = Phase::Tests;
        self.run_all(&content.sandbox, &files, Some(&environment))?;
        let mut declared = self.registry.declared.borrow_mut();
        declared.phase = Phase::Loaded;
        content.tests = std::mem::take(&mut declared.tests);
        Ok(())
    }

    fn link(&self, sandbox: Sandbox, settings: Settings) -> mlua::Result<Content> {
        let (Settings { title, avatar, worlds, .. }, report) = (settings, &self.registry.report);
        let declared = self.registry.declared.borrow();
        let classes = classes::link(&declared.classes, report)?;
        let zone_size = worlds.values().map(|world| world.zone_size).fold(0.0, f64::max);
        let types = types::link(&declared.types, &classes, zone_size, report);
        let placements = placements::link(&declared, &classes, &types, &worlds, report);
        let mut content = Content {
            sandbox,
            title,
            avatar: None,
            worlds,
            classes: classes.linked,
            types,
            placements,
            tests: Vec::new(),
        };
        content.avatar = avatar.and_then(|(name, spot)| self.avatar(&content, name, &spot));
        drop(declared);
        self.registry.declared.borrow_mut().placements = Vec::new();
        Ok(content)
    }

    fn avatar(&self, content: &Content, name: String, spot: &Spot) -> Option<String> {
        let (declared, report) = (self.registry.declared.borrow(), &self.registry.report);
        if !declared.types.contains_key(&name) {
            return report.unknown(spot, "entity type", &name, declared.types.keys());
        }
        match content.types.get(&name)?.entity_type.dynamic.as_ref().map(|dynamic| dynamic.kind) {
            Some(Kind::Character { .. }) => Some(name),
            _ => report.error(
                spot,
                format!("the avatar {name:?} must have a body whose dynamic.kind is \"character\""),
            ),
        }
    }

    /// Everything that a handler starts from.
    fn roots(&self, content: &Content) -> Vec<LuaValue> {
        let mut roots = vec![LuaValue::Table(content.sandbox.lua().globals())];
        for class in self.registry.declared.borrow().classes.values() {
            roots.extend([&class.table, &class.parent_members].map(|table| LuaValue::Table(table.clone())));
        }
        for class in content.classes.values() {
            let verbs = class.verbs.values().flat_map(|verb| verb.when.iter().chain([&verb.run]));
            roots.extend(verbs.chain(class.migrations.values()).cloned().map(LuaValue::Function));
        }
        roots
    }

    fn freeze(&self, sandbox: &Sandbox, roots: Vec<LuaValue>) -> mlua::Result<()> {
        sandbox
            .lasting_assignments(&roots)?
            .into_iter()
            .for_each(|mistake| self.registry.report.add(mistake));
        sandbox.freeze(&roots)?;
        // A module that no handler holds may keep count while it helps to build a world. It is only a mistake if a
        // handler goes on to require it.
        let mut values = Vec::new();
        for (path, value) in self.modules.values().into_iter().filter(|(_, value)| !value.is_boolean()) {
            if let Some(why) = sandbox.lasting_assignments(std::slice::from_ref(&value))?.into_iter().next() {
                self.modules.withdraw(&path, why);
            }
            values.push(value);
        }
        sandbox.freeze(&values)
    }
}
