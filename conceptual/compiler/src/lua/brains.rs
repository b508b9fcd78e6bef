//! Checks a game's brains. They run elsewhere, so here their files are only loaded, in a sandbox that is thrown away.

use std::cell::RefCell;
use std::rc::Rc;

use dee_model::brains::BrainFiles;
use dee_model::value::Value;
use dee_script::{Sandbox, caller, install_data, module_names};
use indexmap::{IndexMap, IndexSet};
use mlua::{Lua, Table, Value as LuaValue};

use crate::lua::declare::name_from;
use crate::lua::modules::Modules;
use crate::source::files::Files;
use crate::tree::location::{KeyPath, SourceLocation};
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

const KEYS: &[&str] = &["interval", "think", "on_noise", "on_reply", "on_message", "states", "start"];
const HANDLERS: &[&str] = &["think", "on_noise", "on_reply", "on_message"];
const STATE_KEYS: &[&str] = &["enter", "think", "exit", "on_noise"];
const INTERVAL_S: std::ops::RangeInclusive<f64> = 0.0..=86_400.0;

type Declared = Rc<RefCell<Vec<(String, ValueNode)>>>;

/// The brains' files, and the names that they declare.
pub(crate) fn load(
    folder: &Files,
    packages: &[String],
    data: Value,
    report: &Report,
) -> mlua::Result<(BrainFiles, IndexSet<String>)> {
    let folders = packages.iter().map(|package| format!("{package}/brains")).chain(["brains".to_owned()]);
    let paths: Vec<_> =
        folders.flat_map(|brains| folder.under(&brains, "lua")).map(|(path, _)| path).collect();
    if paths.is_empty() {
        return Ok(Default::default());
    }
    let (sandbox, declared) = (Sandbox::new(), Declared::default());
    sandbox.lua().globals().set("dee", api(&sandbox, &data, declared.clone())?)?;
    let modules = Modules::install(&sandbox, "brains")?;
    for path in &paths {
        module_names(path).iter().for_each(|name| modules.name(name, path));
        modules.add(&sandbox, folder, path, None, report)?;
    }
    paths.iter().for_each(|path| modules.run(&sandbox, path, report));

    let mut names = IndexMap::new();
    for (name, node) in declared.take() {
        check(&node, report);
        if let Some(first) = names.insert(name, node.key_path.origin().clone()) {
            report.note(
                &node.key_path,
                format!("{} is declared twice; it is first declared at {first}", node.key_path),
            );
        }
    }
    let files = paths.into_iter().filter_map(|path| Some((folder.text(&path).ok()?.to_owned(), path)));
    let files = files.map(|(text, path)| (path, text)).collect();
    Ok((BrainFiles { files, data }, names.into_keys().collect()))
}

/// The `dee` table that a brain's file has as it loads.
fn api(sandbox: &Sandbox, data: &Value, declared: Declared) -> mlua::Result<Table> {
    let (lua, dee) = (sandbox.lua(), sandbox.lua().create_table()?);
    let brain = move |lua: &Lua, (name, options): (LuaValue, LuaValue)| {
        let (name, (file, line)) = (name_from("dee.brain", &name)?, caller(lua).unwrap_or_default());
        let node = ValueNode::from_lua(lua, &options, KeyPath::new(SourceLocation { file, line }, &name))?;
        declared.borrow_mut().push((name, node));
        Ok(())
    };
    dee.set("brain", lua.create_function(brain)?)?;
    install_data(lua, &dee, data)?;
    dee.set("vector", sandbox.vector_function())?;
    dee.set("random", lua.globals().get::<Table>("math")?.get::<LuaValue>("random")?)?;
    dee.set("log", lua.globals().get::<LuaValue>("print")?)?;
    let early = "dee.now can be called only while a brain thinks, not while its file is loading";
    dee.set("now", lua.create_function(move |_, ()| Err::<(), _>(mlua::Error::runtime(early)))?)?;
    Ok(dee)
}

fn check(brain: &ValueNode, report: &Report) {
    let check_functions = |table: &ValueNode, keys: &[&str]| {
        keys.iter().filter_map(|key| table.get(key)).for_each(|node| _ = node.function(report));
    };
    brain.keys(report, KEYS);
    brain.number_or(report, "interval", INTERVAL_S, 0.0);
    check_functions(brain, HANDLERS);
    let states = brain.get("states").map(|states| states.named(report)).unwrap_or_default();
    for (_, state) in &states {
        state.keys(report, STATE_KEYS);
        check_functions(state, STATE_KEYS);
    }
    let names: Vec<_> = states.iter().map(|(name, _)| (*name, ())).collect();
    if !names.is_empty() {
        brain.required(report, "start").map(|start| start.choice(report, &names));
    } else if let Some(start) = brain.get("start") {
        report.note(&start.key_path, format!("{} needs the brain to have states", start.key_path));
    }
}
