//! Finds, without running them, names inside functions that would fail when their line was reached.
//!
//! It reads the bytecode of the very functions that classes ended up with, so it knows what `self` is however a
//! method came to be there. It speaks only of what it is sure of: a name that is computed, tested first or used
//! under `pcall` is left alone.

mod flow;
mod keys;
mod names;
mod rigs;
mod value;

use std::collections::BTreeSet;

use dee_script::bytecode::Prototype;
use dee_script::{Diagnostic, upvalue};
use mlua::Function;

use crate::content::{Class, Content};
use crate::lint::flow::Flow;
use crate::lint::names::NameChecker;
use crate::lint::value::AbstractValue;
use crate::lua::declare::Registry;
use crate::lua::modules::Modules;
use crate::parse::verbs::Verb;
use crate::source::files::Files;
use crate::source::kinds::is_asset;
use crate::tree::location::origin_of;

/// The methods that the engine calls, and whether the first argument of each is an entity.
const HANDLERS: [(&str, bool); 18] = [
    ("may_act", true),
    ("on_spawn", false),
    ("on_destroy", false),
    ("on_join", false),
    ("on_quit", false),
    ("on_enter", true),
    ("on_leave", true),
    ("on_contact", true),
    ("on_hit", true),
    ("on_arrive", false),
    ("on_fire", false),
    ("on_mode", false),
    ("on_sit", true),
    ("on_stand", true),
    ("on_refused", true),
    ("on_out_of_bounds", false),
    ("on_fields_edited", false),
    ("on_world_end", false),
];

/// A function to look into, and what is known of its first parameters.
struct LintTarget<'a> {
    function: Function,
    parameters: Vec<AbstractValue<'a>>,
    is_test: bool,
}

pub(crate) fn run(
    content: &Content,
    folder: &Files,
    modules: &Modules,
    registry: &Registry,
) -> mlua::Result<()> {
    let names = NameChecker::new(content, modules, registry)?;
    let mut targets: Vec<_> = content.classes.values().flat_map(|class| targets_of(class)).collect();
    targets.extend(content.screens.values().flat_map(|screen| screen.functions()).map(|function| {
        LintTarget { function: function.clone(), parameters: vec![AbstractValue::Entity], is_test: false }
    }));
    targets.extend(content.tests.iter().map(|test| LintTarget {
        function: test.function.clone(),
        parameters: Vec::new(),
        is_test: true,
    }));

    // Parents come first, so an inherited method is looked at once, as its own class's.
    let mut seen = BTreeSet::new();
    let mut next = 0;
    while let Some(target) = targets.get(next) {
        next += 1;
        if !seen.insert(target.function.to_pointer()) || origin_of(&target.function).is_none() {
            continue;
        }
        let called = inspect(target, &names, content)?;
        let is_test = target.is_test;
        targets.extend(called.into_iter().map(|function| LintTarget {
            function,
            parameters: Vec::new(),
            is_test,
        }));
    }
    content.classes.values().for_each(|class| check_handler_names(class, folder, registry));
    check_offer_names(content, folder, registry);
    for visual in registry.declared.borrow().types.values().filter_map(|node| node.get("visual")) {
        rigs::check(visual, &content.assets, &registry.report);
    }
    Ok(())
}

fn targets_of(class: &Class) -> Vec<LintTarget<'_>> {
    let target = |function: &Function, second| LintTarget {
        function: function.clone(),
        parameters: vec![AbstractValue::Own(class), second],
        is_test: false,
    };
    let methods = class.methods.iter().chain(&class.own_handlers).map(|(name, method)| {
        let is_method = Prototype::of(method)
            .is_some_and(|code| code.parameters.first().is_some_and(|first| first == "self"));
        match HANDLERS.iter().find(|(handler, _)| handler == name) {
            Some((_, true)) => target(method, AbstractValue::Entity),
            _ if is_method => target(method, AbstractValue::Nothing),
            _ => LintTarget { parameters: Vec::new(), ..target(method, AbstractValue::Nothing) },
        }
    });
    let verbs = class.verbs.values().flat_map(Verb::functions);
    let migrations = class
        .migrations
        .values()
        .map(|migration| LintTarget { parameters: Vec::new(), ..target(migration, AbstractValue::Nothing) });
    methods.chain(verbs.map(|function| target(function, AbstractValue::Entity))).chain(migrations).collect()
}

/// Checks one function, and gives the others that it calls by name.
fn inspect<'a>(
    target: &LintTarget<'a>,
    names: &NameChecker<'a>,
    content: &Content,
) -> mlua::Result<Vec<Function>> {
    let Some(code) = Prototype::of(&target.function) else { return Ok(Vec::new()) };
    let captured = |(index, capture): (usize, &dee_script::bytecode::Upvalue)| {
        // A test file's locals may change as its tests run.
        if target.is_test && capture.name != "_ENV" {
            return Ok(AbstractValue::Nothing);
        }
        upvalue(content.sandbox.lua(), &target.function, index as u8)
            .map(|value| AbstractValue::of(value, &capture.name))
    };
    let upvalues = code.upvalues.iter().enumerate().map(captured).collect::<mlua::Result<Vec<_>>>()?;
    let mut flow = Flow::new(names, target.is_test);
    flow.follow(&code, &target.parameters, &upvalues);
    Ok(flow.called)
}

/// Reports a method that is one typo from a handler's name and that nothing mentions, since it would never run.
fn check_handler_names(class: &Class, folder: &Files, registry: &Registry) {
    // Some handlers are one letter from each other, such as `on_hit` and `on_sit`.
    for (name, method) in class.methods.iter().filter(|(name, _)| HANDLERS.iter().all(|it| it.0 != *name)) {
        let mut near =
            HANDLERS.iter().filter(|(handler, _)| strsim::osa_distance(&name.to_lowercase(), handler) <= 1);
        let Some((handler, _)) = near.next().filter(|(handler, _)| !class.methods.contains_key(*handler))
        else {
            continue;
        };
        let sources = folder.iter().filter(|(path, _)| !is_asset(path));
        let mentions =
            sources.map(|(_, bytes)| String::from_utf8_lossy(bytes).matches(name.as_str()).count());
        if let Some(origin) = origin_of(method).filter(|_| mentions.sum::<usize>() == 1) {
            registry.report.add(
                origin.diagnostic(format!("nothing calls {name:?}; did you mean the handler {handler:?}?")),
            );
        }
    }
}

/// Reports an offer that is one typo from a field's name and that nothing else mentions, since no creature would want
/// it.
fn check_offer_names(content: &Content, folder: &Files, registry: &Registry) {
    let classes = || content.classes.values();
    let fields = BTreeSet::from_iter(classes().flat_map(|class| class.fields.keys()));
    let verbs = classes().flat_map(|class| class.verbs.values());
    let offers = BTreeSet::from_iter(verbs.flat_map(|verb| verb.offers.keys()));
    for name in offers.difference(&fields) {
        let Some(field) = fields.iter().find(|field| strsim::osa_distance(name, field) == 1) else {
            continue;
        };
        let mut mentions = Vec::new();
        for (path, bytes) in folder.iter().filter(|(path, _)| !is_asset(path)) {
            for (line, text) in (1..).zip(String::from_utf8_lossy(bytes).lines()) {
                let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
                mentions.extend(words.filter(|word| word == name).map(|_| (path, line)));
            }
        }
        if let [(path, line)] = mentions[..] {
            let message = format!("nothing needs the {name:?} that is offered here; did you mean {field:?}?");
            registry.report.add(Diagnostic::new(path, line, message));
        }
    }
}
