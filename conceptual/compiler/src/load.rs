//! Loads a folder from start to finish: settings, sheets, rules, worlds, linking, freezing and tests.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use dee_model::brains::BrainFiles;
use dee_model::catalog::{BodyKind, World};
use dee_model::ids::WorldId;
use dee_model::locale::Locales;
use dee_script::{Diagnostic, Sandbox, install_data};
use indexmap::{IndexMap, IndexSet};
use mlua::{Table, Value as LuaValue};

use crate::assets::Assets;
use crate::assets::models::ModelReport;
use crate::content::Content;
use crate::folder::Folder;
use crate::link::{classes, defaults, scatters, screens, types};
use crate::lua::declare::{Phase, Registry};
use crate::lua::inputs::{BuiltIns, Inputs};
use crate::lua::modules::Modules;
use crate::lua::{brains, declare};
use crate::parse::context::ParseContext;
use crate::parse::settings;
use crate::parse::settings::Settings;
use crate::parse::verbs::Verb;
use crate::pause::{finish, pause};
use crate::source::files::Files;
use crate::tree::location::KeyPath;
use crate::tree::report::Report;
use crate::worlds::WorldFiles;
use crate::{lint, locales, packages, sheets};

/// Adds the running engine's functions to the `dee` table, before any of the game's files run.
type Install<'a> = &'a dyn Fn(&Sandbox, &Table) -> mlua::Result<()>;

/// `dee.notify`, over a table of each entity type's methods.
const NOTIFY: &str = "
local methods_by_type = ...
return function(entity, name, ...)
  local methods = entity and entity:exists() and methods_by_type[entity.type]
  if methods and methods[name] then
    return methods[name](entity, ...)
  end
end
";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Depth {
    Game,
    Tests,
    Check,
}

/// Loads a game, or gives every mistake that stops it from loading.
pub fn load(folder: &Folder, install: Install<'_>) -> Result<Content, Vec<Diagnostic>> {
    finish(load_in_steps(folder, install))
}

/// Like [`load`], with a pause after each file.
pub async fn load_in_steps(folder: &Folder, install: Install<'_>) -> Result<Content, Vec<Diagnostic>> {
    compile(folder.source(), install, Depth::Game).await.0
}

/// Loads a game and its tests. What the test files themselves hold stays writable.
pub fn load_with_tests(folder: &Folder, install: Install<'_>) -> Result<Content, Vec<Diagnostic>> {
    finish(compile(folder.source(), install, Depth::Tests)).0
}

/// Every mistake that would stop a game from loading.
pub fn verify(folder: &Folder, install: Install<'_>) -> Vec<Diagnostic> {
    finish(compile(folder.source(), install, Depth::Game)).0.err().unwrap_or_default()
}

/// Every mistake that `dee check` reports, and those of the game's models in use that are not broken.
pub fn check_game(folder: &Folder, install: Install<'_>) -> (Vec<Diagnostic>, Vec<ModelReport>) {
    let (content, models) = finish(compile(folder.source(), install, Depth::Check));
    (content.err().unwrap_or_default(), models)
}

async fn compile(
    folder: &Files,
    install: Install<'_>,
    depth: Depth,
) -> (Result<Content, Vec<Diagnostic>>, Vec<ModelReport>) {
    let (registry, mut content) = loop {
        let registry = Rc::new(Registry { declared: RefCell::default(), report: Report::new(folder) });
        if let Some(content) = build(folder, install, depth, &registry).await.transpose() {
            break (registry, content);
        }
    };
    let examined = content.as_ref().map(|content| content.assets.examine(&registry.report));
    let (models, broken) = examined.unwrap_or_default();
    match &mut content {
        Ok(content) if depth < Depth::Check => content.broken_assets = broken,
        _ => broken.into_iter().for_each(|fault| registry.report.add(fault)),
    }
    let soft_errors = registry.report.soft_errors();
    match &mut content {
        Ok(content) if depth == Depth::Game && registry.report.diagnostics().is_empty() => {
            content.soft_errors = soft_errors;
        }
        _ => soft_errors.into_iter().for_each(|error| registry.report.add(error.diagnostic)),
    }
    let mut mistakes = registry.report.diagnostics();
    match content {
        Ok(content) if mistakes.is_empty() => return (Ok(content), models),
        Ok(_) => {}
        Err(error) => mistakes.push(Diagnostic::new("", 0, format!("the game could not be loaded: {error}"))),
    }
    (Err(mistakes), models)
}

/// Gives nothing if it must begin again, with no world kept from an earlier load.
async fn build(
    folder: &Files,
    install: Install<'_>,
    depth: Depth,
    registry: &Rc<Registry>,
) -> mlua::Result<Option<Content>> {
    let (report, sandbox) = (&registry.report, Sandbox::new());
    let packages = packages::resolve(&mut &*folder, report);
    report.set_packages(packages.iter().map(|path| packages::name_of(path)));
    let assets = Assets::of(folder, &packages);
    pause().await;
    let mut settings = settings::read(folder, &assets, report).await;
    let data = sheets::load(folder, &packages, report).await;
    let locales = locales::load(folder, &settings.locale, report).await;
    let dee = sandbox.lua().create_table()?;
    sandbox.lua().globals().set("dee", &dee)?;
    declare::install(&sandbox, &dee, registry)?;
    install_data(sandbox.lua(), &dee, &data)?;
    let methods_by_type = sandbox.lua().create_table()?;
    dee.set("notify", sandbox.lua().load(NOTIFY).set_name("=[dee]").call::<LuaValue>(&methods_by_type)?)?;
    install(&sandbox, &dee)?;
    let loader = Loader { folder, registry, modules: Modules::install(&sandbox, "rules")? };
    let built_ins = BuiltIns::of(sandbox.lua());

    loader.run_rules(&sandbox, &packages).await?;
    let worlds = loader.run_worlds(&sandbox, &built_ins, &mut settings).await?;
    let laid_out: Vec<_> = packages.iter().filter(|path| is_laid_out(folder, path)).cloned().collect();
    let brains = brains::load(folder, &laid_out, data, report)?;
    registry.declared.borrow_mut().phase = Phase::Loaded;
    let Some(mut content) = loader.link(sandbox, settings, assets, locales, brains, worlds)? else {
        return Ok(None);
    };
    pause().await;
    list_methods(&content, &methods_by_type)?;
    let roots = loader.roots(&content);
    loader.freeze(&content.sandbox, roots)?;
    if depth >= Depth::Tests {
        loader.run_tests(&mut content).await?;
    }
    if depth == Depth::Check {
        lint::run(&content, folder, &loader.modules, registry)?;
    }
    Ok(Some(content))
}

fn list_methods(content: &Content, by_type: &Table) -> mlua::Result<()> {
    let mut by_class = IndexMap::new();
    for (name, class) in &content.classes {
        let methods = class.methods.iter().map(|(name, method)| (name.as_str(), method));
        by_class.insert(name, content.sandbox.lua().create_table_from(methods)?);
    }
    let mut classes =
        content.types.values().filter_map(|it| Some((it.name.as_str(), &it.class.as_ref()?.name)));
    classes.try_for_each(|(entity_type, class)| by_type.raw_set(entity_type, &by_class[class]))
}

/// Whether a package has folders as a game does, and is not just a folder of rules.
fn is_laid_out(folder: &Files, package: &str) -> bool {
    packages::has_manifest(folder, package) || !folder.under(&format!("{package}/rules"), "lua").is_empty()
}

struct Loader<'a> {
    folder: &'a Files,
    registry: &'a Registry,
    modules: Rc<Modules>,
}

impl Loader<'_> {
    /// Compiles files that may require each other, and then runs them.
    async fn run_all(
        &self,
        sandbox: &Sandbox,
        files: &[(String, String)],
        environment: Option<&Table>,
    ) -> mlua::Result<()> {
        for (path, _) in files {
            self.modules.add(sandbox, self.folder, path, environment, &self.registry.report)?;
            pause().await;
        }
        for (path, _) in files {
            self.modules.run(sandbox, path, &self.registry.report);
            pause().await;
        }
        Ok(())
    }

    async fn run_rules(&self, sandbox: &Sandbox, packages: &[String]) -> mlua::Result<()> {
        let mut files = Vec::new();
        for package in packages {
            let mut own = self.folder.under(&format!("{package}/rules"), "lua");
            if !is_laid_out(self.folder, package) {
                own = self.folder.under(package, "lua");
                own.retain(|(_, stem)| !stem.starts_with("tests/"));
            }
            let package_name = packages::name_of(package);
            own.iter().for_each(|(path, stem)| self.modules.name(&format!("{package_name}/{stem}"), path));
            files.extend(own);
        }
        files.extend(self.folder.under("rules", "lua"));
        files.iter().for_each(|(path, stem)| self.modules.name(stem, path));
        self.run_all(sandbox, &files, None).await
    }

    async fn run_worlds(
        &self,
        sandbox: &Sandbox,
        built_ins: &BuiltIns,
        settings: &mut Settings,
    ) -> mlua::Result<WorldFiles> {
        let inputs = Inputs { lua: sandbox.lua(), folder: self.folder, modules: &self.modules, built_ins };
        let mut files = WorldFiles::default();
        for (path, name) in self.folder.under("worlds", "lua") {
            if name.contains('/') {
                self.registry.report.add(Diagnostic::new(
                    path,
                    1,
                    "a world's file goes in worlds/ itself, not in a folder there",
                ));
                continue;
            }
            let world =
                settings.worlds.entry(name.clone()).or_insert_with(|| World::new(WorldId::MAIN, &name));
            files.run(path, world, sandbox, inputs, self.registry)?;
            pause().await;
        }
        Ok(files)
    }

    async fn run_tests(&self, content: &mut Content) -> mlua::Result<()> {
        let lua = content.sandbox.lua();
        let environment = lua.create_table()?;
        environment.set_metatable(Some(lua.create_table_from([("__index", lua.globals())])?))?;
        let files = self.folder.under("tests", "lua");
        files.iter().for_each(|(path, stem)| self.modules.name(&format!("tests/{stem}"), path));
        self.registry.declared.borrow_mut().phase = Phase::Tests;
        self.run_all(&content.sandbox, &files, Some(&environment)).await?;
        let mut declared = self.registry.declared.borrow_mut();
        declared.phase = Phase::Loaded;
        content.tests = std::mem::take(&mut declared.tests);
        Ok(())
    }

    fn link(
        &self,
        sandbox: Sandbox,
        settings: Settings,
        assets: Assets,
        locales: Locales,
        (brains, brain_names): (BrainFiles, IndexSet<String>),
        world_files: WorldFiles,
    ) -> mlua::Result<Option<Content>> {
        let Settings { title, avatar, guests, trusted_movement, defaults, mut worlds, .. } = settings;
        let report = &self.registry.report;
        let declared = self.registry.declared.borrow();
        let classes = classes::link(sandbox.lua(), &declared.classes, ParseContext::new(&assets, report))?;
        let zone_size = worlds.values().map(|world| world.zone_size).fold(0.0, f64::max);
        let types = types::link(
            &declared.types,
            &classes,
            &brain_names,
            zone_size,
            ParseContext::new(&assets, report),
        );
        let Some(placements) = world_files.link(&types, &worlds, self.registry) else { return Ok(None) };
        scatters::link(&declared, &types, &mut worlds, report);
        let mut content = Content {
            sandbox,
            title,
            avatar: None,
            guests,
            trusted_movement,
            theme: Arc::new(settings.theme),
            locales,
            services: settings.services,
            sign_in: settings.sign_in,
            assets,
            broken_assets: Vec::new(),
            soft_errors: Vec::new(),
            brains,
            brain_names,
            worlds,
            defaults: defaults::link(defaults.as_ref(), &classes.linked, report),
            classes: classes.linked,
            types,
            screens: screens::link(&declared, report),
            placements,
            tests: Vec::new(),
        };
        content.avatar = avatar.and_then(|(name, key_path)| self.avatar(&content, name, &key_path));
        Ok(Some(content))
    }

    fn avatar(&self, content: &Content, name: String, key_path: &KeyPath) -> Option<String> {
        let (declared, report) = (self.registry.declared.borrow(), &self.registry.report);
        if !declared.types.contains_key(&name) {
            return report.unknown(key_path, "entity type", &name, declared.types.keys());
        }
        let entity_type = &content.types.get(&name)?.entity_type;
        match entity_type.dynamic.as_ref().map(|dynamic| dynamic.kind) {
            _ if entity_type.brain.is_some() => report.error(
                key_path,
                format!("the avatar {name:?} is steered by its player, so it cannot have a brain"),
            ),
            Some(BodyKind::Character { .. }) => Some(name),
            _ => report.error(
                key_path,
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
            let verbs = class.verbs.values().flat_map(Verb::functions);
            roots.extend(verbs.chain(class.migrations.values()).cloned().map(LuaValue::Function));
        }
        roots.extend(content.screens.values().flat_map(|it| it.functions()).cloned().map(LuaValue::Function));
        roots
    }

    fn freeze(&self, sandbox: &Sandbox, roots: Vec<LuaValue>) -> mlua::Result<()> {
        sandbox
            .lasting_assignments(&roots)?
            .into_iter()
            .for_each(|mistake| self.registry.report.add(mistake));
        sandbox.freeze(&roots)?;
        // A module that no handler refers to may change its locals while it helps to build a world. That is an error
        // only if a handler later requires it.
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
