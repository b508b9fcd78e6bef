//! The Lua reference's examples run, and the editor definitions name exactly what the engine has.

use std::collections::{BTreeMap, BTreeSet};

use dee_conceptual::content::ENGINE_NAMES;
use dee_conceptual::{Folder, check};
use dee_sim::{TestOptions, run_tests};

const REFERENCE: &str = include_str!("../../../docs/lua.md");
const DEFINITIONS: &str = include_str!("../../../content/definitions/dee.lua");

/// Each test's name, and why it failed if it did.
fn outcomes(folder: &Folder) -> Vec<(String, Option<String>)> {
    let mut outcomes = Vec::new();
    let mut note =
        |outcome: &dee_sim::TestOutcome| outcomes.push((outcome.name.clone(), outcome.failure.clone()));
    run_tests(folder, &TestOptions { filter: None, seed: 0 }, &mut note).unwrap();
    outcomes
}

/// The reference's examples, each added to the file that the line before it names.
fn reference_game() -> BTreeMap<&'static str, String> {
    let mut files = BTreeMap::<_, String>::new();
    for pair in REFERENCE.split("```").collect::<Vec<_>>().chunks_exact(2) {
        let (language, text) = pair[1].split_once('\n').unwrap();
        if language != "text" {
            let path = pair[0].trim_end().strip_suffix("`:").expect(text).rsplit('`').next().unwrap();
            files.entry(path).or_default().push_str(text);
        }
    }
    files
}

#[test]
fn the_references_examples_make_a_game_that_passes_its_tests() {
    let folder = Folder::from_files(reference_game());
    assert_eq!(check(&folder), []);
    let outcomes = outcomes(&folder);
    assert_eq!(outcomes.len(), REFERENCE.matches("dee.test(").count());
    assert!(outcomes.iter().all(|(_, failure)| failure.is_none()), "{outcomes:#?}");
}

/// The fields and functions that the definitions give a class, and the class that it extends.
fn defined(class: &str) -> BTreeSet<String> {
    let (mut names, mut current) = (BTreeSet::new(), "");
    for line in DEFINITIONS.lines() {
        if let Some(header) = line.strip_prefix("---@class ") {
            let (name, parent) = header.split_once(": ").unwrap_or((header, ""));
            current = name;
            if name == class && !parent.is_empty() {
                names.extend(defined(parent));
            }
        } else if current == class {
            let field = line.strip_prefix("---@field ").and_then(|field| field.split(['?', ' ']).next());
            let function =
                line.strip_prefix("function ").and_then(|function| function.split([':', '.', '(']).nth(1));
            names.extend(field.or(function).filter(|name| !name.starts_with('[')).map(str::to_owned));
        }
    }
    names
}

/// The names that a message lists at its end, after "its keys are" or "it has".
fn listed(message: &str) -> BTreeSet<String> {
    let line = message.lines().next().unwrap();
    let (_, list) = line.split_once("its keys are ").or_else(|| line.split_once("; it has ")).expect(message);
    list.split(", ").map(str::to_owned).collect()
}

#[test]
fn the_definitions_have_exactly_the_keys_that_declarations_take() {
    let declarations = [
        ("dee.ClassOptions", "dee.class('A', @)"),
        ("dee.Field", "dee.class('A', { fields = { f = @ } })"),
        ("dee.Verb", "dee.class('A'):verb('v', @)"),
        ("dee.Argument", "dee.class('A'):verb('v', { args = { a = @ } })"),
        ("dee.TypeOptions", "dee.entity('a', @)"),
        ("dee.Dynamic", "dee.entity('a', { dynamic = @ })"),
        ("dee.Visual", "dee.entity('a', { visual = @ })"),
        ("dee.Shape", "dee.entity('a', { visual = { shape = @ } })"),
        ("dee.Part", "dee.entity('a', { visual = { shape = { compound = { @ } } } })"),
        ("dee.Placement", "dee.place('p', 'a', @)"),
        ("dee.PlacedJoint", "dee.entity('a') dee.place('p', 'a', { joints = { @ } })"),
    ];
    for (class, source) in declarations {
        let source = source.replace('@', "{ qqqqqqqq = 1 }");
        let mistakes = check(&Folder::from_files([("game.toml", ""), ("worlds/main.lua", &source)]));
        let unknown = mistakes.iter().find(|mistake| mistake.message.contains("qqqqqqqq")).expect(class);
        assert_eq!(defined(class), listed(&unknown.message), "{class}");
    }
}

#[test]
fn the_definitions_have_exactly_the_names_that_a_running_engine_has() {
    // Each probe fails with a message that lists names. What only says that it is not available yet is left out.
    let prelude = format!(
        "local function list(names, probe)
           local kept = {{}}
           for name in pairs(names) do
             local _, why = pcall(probe or type, name)
             if not tostring(why):find('not available yet') then kept[#kept + 1] = name end
           end
           error('; it has ' .. table.concat(kept, ', '))
         end
         local function members(object, properties)
           local _, why = pcall(function() return object.qqqqqqqq end)
           for name in (why and why:match('it has (.*)') or ''):gmatch('[%w_]+') do properties[name] = true end
           list(properties or object, function(name) object[name](object) end)
         end
         local ENGINE_NAMES = {{ {} }}",
        ENGINE_NAMES.iter().map(|name| format!("{name} = true")).collect::<Vec<_>>().join(", ")
    );
    let probes = [
        ("dee", "list(dee, function(name) return name == 'refuse' or dee[name]() end)"),
        ("dee.Entity", "list(ENGINE_NAMES, function(name) return mill[name] end)"),
        ("dee.Body", "return mill.body.qqqqqqqq"),
        ("dee.World", "members(mill.world, { name = mill.world.name })"),
        ("dee.SpawnOptions", "dee.spawn('sack', { qqqqqqqq = 1 })"),
        ("dee.PlaceOptions", "dee.spawn('sack', { at = { qqqqqqqq = 1 } })"),
        ("dee.Joint", "dee.find('load').body:join(mill, { kind = 'weld', qqqqqqqq = 1 })"),
        ("dee.Test", "list(t)"),
        ("dee.Player", "members(t:join('ada'))"),
        ("dee.BodyView", "list(t:body(dee.find('load')))"),
    ];
    let tests = probes.map(|(class, probe)| {
        format!("dee.test('{class}', function(t) local mill = dee.find('mill') {probe} end)")
    });
    let mut files = reference_game();
    files.insert("tests/mill.lua", format!("{prelude}\n{}", tests.join("\n")));
    let outcomes = outcomes(&Folder::from_files(files));
    assert_eq!(outcomes.len(), probes.len());
    for (class, failure) in outcomes {
        assert_eq!(defined(&class), listed(&failure.expect(&class)), "{class}");
    }
}
