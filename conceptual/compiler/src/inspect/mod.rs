//! Finds, without running them, names inside functions that would fail when their line was reached.
//!
//! It reads the bytecode of the very functions that classes ended up with, so it knows what `self` is however a
//! method came to be there. It speaks only of what it is sure of: a name that is computed, tested first or used
//! under `pcall` is left alone.

mod flow;
mod keys;
mod names;
mod rigs;

use std::collections::BTreeSet;

use dee_script::bytecode::Prototype;
use dee_script::{Diagnostic, upvalue};
use mlua::Function;

use self::flow::{Flow, Known};
use self::names::Names;
use super::assets::is_asset;
use super::classes::origin_of;
use super::declare::Registry;
use super::folder::Folder;
use super::model::{Class, Content};
use super::modules::Modules;
use super::verbs::Verb;

/// The methods that the engine calls, and whether the first argument of each is an entity.
const HANDLERS: [(&str, bool); 15] = [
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
    ("on_refused", true),
    ("on_out_of_bounds", false),
    ("on_fields_edited", false),
    ("on_world_end", false),
];

/// A function to look into, and what is known of its first parameters.
struct Subject<'a> {
    function: Function,
    parameters: Vec<Known<'a>>,
    is_test: bool,
}

pub(super) fn run(
    content: &Content,
    folder: &Folder,
    modules: &Modules,
    registry: &Registry,
) -> mlua::Result<()> {
    let names = Names::new(content, modules, registry)?;
    let mut subjects: Vec<_> = content.classes.values().flat_map(|class| subjects_of(class)).collect();
    subjects.extend(content.tests.iter().map(|test| Subject {
        function: test.function.clone(),
        parameters: Vec::new(),
        is_test: true,
    }));

    // Parents come first, so an inherited method is looked at once, as its own class's.
    let mut seen = BTreeSet::new();
    let mut next = 0;
    while let Some(subject) = subjects.get(next) {
        next += 1;
        if !seen.insert(subject.function.to_pointer()) || origin_of(&subject.function).is_none() {
            continue;
        }
        let called = inspect(subject, &names, content)?;
        let is_test = subject.is_test;
        subjects.extend(called.into_iter().map(|function| Subject {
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

fn subjects_of(class: &Class) -> Vec<Subject<'_>> {
    let subject = |function: &Function, second| Subject {
        function: function.clone(),
        parameters: vec![Known::Own(class), second],
        is_test: false,
    };
    let methods = class.methods.iter().chain(&class.own_handlers).map(|(name, method)| {
        let is_method = Prototype::of(method)
            .is_some_and(|code| code.parameters.first().is_some_and(|first| first == "self"));
        match HANDLERS.iter().find(|(handler, _)| handler == name) {
            Some((_, true)) => subject(method, Known::Entity),
            _ if is_method => subject(method, Known::Nothing),
            _ => Subject { parameters: Vec::new(), ..subject(method, Known::Nothing) },
        }
    });
    let verbs = class.verbs.values().flat_map(Verb::functions);
    let migrations = class
        .migrations
        .values()
        .map(|migration| Subject { parameters: Vec::new(), ..subject(migration, Known::Nothing) });
    methods.chain(verbs.map(|function| subject(function, Known::Entity))).chain(migrations).collect()
}

/// Checks one function, and gives the others that it calls by name.
fn inspect<'a>(subject: &Subject<'a>, names: &Names<'a>, content: &Content) -> mlua::Result<Vec<Function>> {
    let Some(code) = Prototype::of(&subject.function) else { return Ok(Vec::new()) };
    let captured = |(index, capture): (usize, &dee_script::bytecode::Upvalue)| {
        // A test file's locals may change as its tests run.
        if subject.is_test && capture.name != "_ENV" {
            return Ok(Known::Nothing);
        }
        upvalue(content.sandbox.lua(), &subject.function, index as u8)
            .map(|value| Known::of(value, &capture.name))
    };
    let upvalues = code.upvalues.iter().enumerate().map(captured).collect::<mlua::Result<Vec<_>>>()?;
    let mut flow = Flow::new(names, subject.is_test);
    flow.follow(&code, &subject.parameters, &upvalues);
    Ok(flow.called)
}

/// A method that is one slip from a handler's name, and that nothing mentions, would silently never run.
fn check_handler_names(class: &Class, folder: &Folder, registry: &Registry) {
    for (name, method) in &class.methods {
        let mut near =
            HANDLERS.iter().filter(|(handler, _)| strsim::osa_distance(&name.to_lowercase(), handler) <= 1);
        let Some((handler, _)) = near.next().filter(|(handler, _)| !class.methods.contains_key(*handler))
        else {
            continue;
        };
        let sources = folder.files().filter(|(path, _)| !is_asset(path));
        let mentions =
            sources.map(|(_, bytes)| String::from_utf8_lossy(bytes).matches(name.as_str()).count());
        if let Some(origin) = origin_of(method).filter(|_| mentions.sum::<usize>() == 1) {
            registry.report.add(
                origin.diagnostic(format!("nothing calls {name:?}; did you mean the handler {handler:?}?")),
            );
        }
    }
}

/// An offer that is one slip from a field's name, and that nothing else mentions, would silently tempt nobody.
fn check_offer_names(content: &Content, folder: &Folder, registry: &Registry) {
    let classes = || content.classes.values();
    let fields = BTreeSet::from_iter(classes().flat_map(|class| class.fields.keys()));
    let verbs = classes().flat_map(|class| class.verbs.values());
    let offers = BTreeSet::from_iter(verbs.flat_map(|verb| verb.offers.keys()));
    for name in offers.difference(&fields) {
        let Some(field) = fields.iter().find(|field| strsim::osa_distance(name, field) == 1) else {
            continue;
        };
        let mut mentions = Vec::new();
        for (path, bytes) in folder.files().filter(|(path, _)| !is_asset(path)) {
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
