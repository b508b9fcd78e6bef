//! The Lua reference's examples run, and the editor definitions name exactly what the engine has.

use std::collections::{BTreeMap, BTreeSet};

use dee_compiler::{ENGINE_NAMES, Folder};
use dee_conceptual::check;
use dee_sim::{TestOptions, run_tests};

const PAGES: [&str; 14] = [
    include_str!("../../../docs/lua.md"),
    include_str!("../../../docs/lua/classes.md"),
    include_str!("../../../docs/lua/entities.md"),
    include_str!("../../../docs/lua/movement.md"),
    include_str!("../../../docs/lua/vehicles.md"),
    include_str!("../../../docs/lua/terrain.md"),
    include_str!("../../../docs/lua/looks.md"),
    include_str!("../../../docs/lua/screens.md"),
    include_str!("../../../docs/lua/cameras.md"),
    include_str!("../../../docs/lua/languages.md"),
    include_str!("../../../docs/lua/players.md"),
    include_str!("../../../docs/lua/services.md"),
    include_str!("../../../docs/lua/scripts.md"),
    include_str!("../../../docs/lua/tests.md"),
];
/// What stands in for the assets that the examples name.
const ASSETS: [(&str, &[u8]); 4] = [
    ("assets/isle.png", include_bytes!("../../../docs/images/isle.png")),
    ("assets/person.glb", include_bytes!("../../../content/games/bunny-hunt/assets/hunter.glb")),
    ("assets/cap.glb", include_bytes!("../../../content/games/bunny-hunt/assets/hunting_cap.glb")),
    ("assets/thud.wav", include_bytes!("../../../content/games/bunny-hunt/assets/plant.wav")),
];
const DEFINITIONS: &str = concat!(
    include_str!("../../../content/definitions/dee.lua"),
    include_str!("../../../content/definitions/brains.lua"),
    include_str!("../../../content/definitions/entities.lua"),
    include_str!("../../../content/definitions/looks.lua"),
    include_str!("../../../content/definitions/movement.lua"),
    include_str!("../../../content/definitions/screens.lua"),
    include_str!("../../../content/definitions/terrain.lua"),
    include_str!("../../../content/definitions/tests.lua")
);

/// Each test's name, and why it failed if it did.
fn outcomes(folder: &Folder) -> Vec<(String, Option<String>)> {
    let mut outcomes = Vec::new();
    let mut note =
        |outcome: &dee_sim::TestOutcome| outcomes.push((outcome.name.clone(), outcome.failure.clone()));
    run_tests(folder, &TestOptions { filter: None, seed: 0 }, &mut note).unwrap();
    outcomes
}

/// The reference's examples, each added to the file that the line before it names.
fn reference_game() -> BTreeMap<&'static str, Vec<u8>> {
    let mut files = BTreeMap::from(ASSETS.map(|(path, bytes)| (path, bytes.to_vec())));
    for pair in
        PAGES.map(|page| page.split("```").collect::<Vec<_>>()).iter().flat_map(|it| it.chunks_exact(2))
    {
        let (language, text) = pair[1].split_once('\n').unwrap();
        if language != "text" {
            let path = pair[0].trim_end().strip_suffix("`:").expect(text).rsplit('`').next().unwrap();
            files.entry(path).or_default().extend(text.bytes());
        }
    }
    files
}

#[test]
fn the_references_examples_make_a_game_that_passes_its_tests() {
    let folder = Folder::from_files(reference_game());
    assert_eq!(check(&folder), []);
    let outcomes = outcomes(&folder);
    assert_eq!(outcomes.len(), PAGES.concat().matches("dee.test(").count());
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
        ("dee.Mode", "dee.entity('a', { dynamic = { kind = 'character', modes = { m = @ } } })"),
        ("dee.Seat", "dee.entity('a', { dynamic = { kind = 'fixed', seats = { s = @ } } })"),
        (
            "dee.Wheel",
            "dee.entity('a', { dynamic = { kind = 'vehicle', shape = { ball = 1 }, wheels = { @ } } })",
        ),
        ("dee.Scatter", "dee.scatter('s', 'a', @)"),
        ("dee.Clumps", "dee.scatter('s', 'a', { clumps = @ })"),
        ("dee.Visual", "dee.entity('a', { visual = @ })"),
        ("dee.Shape", "dee.entity('a', { dynamic = { shape = @ } })"),
        ("dee.LookPart", "dee.entity('a', { visual = { parts = { @ } } })"),
        ("dee.Light", "dee.entity('a', { visual = { light = @ } })"),
        ("dee.Particles", "dee.entity('a', { visual = { particles = @ } })"),
        ("dee.State", "dee.entity('a', { visual = { states = { @ } } })"),
        ("dee.LookChange", "dee.entity('a', { visual = { states = { { look = @ } } } })"),
        ("dee.Meter", "dee.entity('a', { visual = { hud = { @ } } })"),
        ("dee.Step", "dee.entity('a', { visual = { emotes = { e = @ } } })"),
        ("dee.Wardrobe", "dee.entity('a', { visual = { wardrobe = @ } })"),
        ("dee.CameraSettings", "dee.entity('a', { visual = { camera = @ } })"),
        ("dee.Screen", "dee.screen('s', @)"),
        ("dee.Brain", "dee.brain('a', @)"),
        ("dee.BrainState", "dee.brain('a', { states = { s = @ } })"),
        ("dee.Part", "dee.entity('a', { visual = { shape = { compound = { @ } } } })"),
        ("dee.Placement", "dee.place('p', 'a', @)"),
        ("dee.PlacedJoint", "dee.entity('a') dee.place('p', 'a', { joints = { @ } })"),
    ];
    for (class, source) in declarations {
        let source = source.replace('@', "{ qqqqqqqq = 1 }");
        let path = if source.starts_with("dee.brain") { "brains/a.lua" } else { "worlds/main.lua" };
        let mistakes = check(&Folder::from_files([("game.toml", ""), (path, &source)]));
        let unknown = mistakes.iter().find(|mistake| mistake.message.contains("qqqqqqqq")).expect(class);
        assert_eq!(defined(class), listed(&unknown.message), "{class}");
    }
}

#[test]
fn the_definitions_have_exactly_the_names_that_a_running_engine_has() {
    // Each probe fails with a message that lists names.
    let prelude = format!(
        "local function list(names)
           local kept = {{}}
           for name in pairs(names) do kept[#kept + 1] = name end
           error('; it has ' .. table.concat(kept, ', '))
         end
         local function members(object, ...)
           local _, why = pcall(function() return object.qqqqqqqq end)
           for _, property in ipairs({{ ... }}) do local _ = object[property] why = why .. ', ' .. property end
           error(why, 0)
         end
         local ENGINE_NAMES = {{ {} }}",
        ENGINE_NAMES.iter().map(|name| format!("{name} = true")).collect::<Vec<_>>().join(", ")
    );
    let probes = [
        ("dee", "list(dee)"),
        ("dee.Entity", "for name in pairs(ENGINE_NAMES) do local _ = mill[name] end list(ENGINE_NAMES)"),
        ("dee.Body", "return mill.body.qqqqqqqq"),
        ("dee.World", "members(mill.world, 'name', 'template', 'has_terrain', 'look')"),
        ("dee.WorldLook", "return mill.world.look.qqqqqqqq"),
        ("dee.Atmosphere", "mill.world.look:set({ qqqqqqqq = 1 })"),
        ("dee.Weather", "mill.world.look:set({ weather = { qqqqqqqq = 1 } })"),
        ("dee.Sculpt", "dee.world('valley'):sculpt({ qqqqqqqq = 1 })"),
        ("dee.Attachment", "dee.find('load').body:attach(mill, { qqqqqqqq = 1 })"),
        ("dee.BodySettings", "mill.body:get('qqqqqqqq')"),
        ("dee.Look", "members(mill.look, 'label')"),
        ("dee.Channel", "members(dee.channel('a'), 'name')"),
        ("dee.Account", "members(dee.account(t:join('ada').avatar))"),
        ("dee.Weapon", "t:join('ada').avatar.body:arm({ qqqqqqqq = 1 })"),
        ("dee.Dialog", "t:join('ada').avatar:ask({ qqqqqqqq = 1, text = '' })"),
        ("dee.Panel", "t:join('ada').avatar:show({ qqqqqqqq = 1 })"),
        ("dee.Row", "t:join('ada').avatar:show({ rows = { { qqqqqqqq = 1 } } })"),
        ("dee.Camera", "return dee.camera(t:join('ada').avatar).qqqqqqqq"),
        ("dee.CameraStep", "dee.camera(t:join('ada').avatar):play({ qqqqqqqq = 1 })"),
        ("dee.Request", "dee.request(mill, 'scores', { qqqqqqqq = 1 })"),
        ("dee.ScriptCall", "dee.run_script(mill, { qqqqqqqq = 1 })"),
        ("dee.SpawnOptions", "dee.spawn('sack', { qqqqqqqq = 1 })"),
        ("dee.PlaceOptions", "dee.spawn('sack', { at = { qqqqqqqq = 1 } })"),
        ("dee.Joint", "dee.find('load').body:join(mill, { kind = 'weld', qqqqqqqq = 1 })"),
        ("dee.Test", "list(t)"),
        ("dee.Player", "list(t:join('ada'))"),
        ("dee.BodyView", "list(t:body(dee.find('load')))"),
    ];
    let tests = probes.map(|(class, probe)| {
        format!("dee.test('{class}', function(t) local mill = dee.find('mill') {probe} end)")
    });
    let mut files = reference_game();
    files.retain(|path, _| !path.starts_with("tests/"));
    files.insert("tests/mill.lua", format!("{prelude}\n{}", tests.join("\n")).into());
    let outcomes = outcomes(&Folder::from_files(files));
    assert_eq!(outcomes.len(), probes.len());
    for (class, failure) in outcomes {
        assert_eq!(defined(&class), listed(&failure.expect(&class)), "{class}");
    }
}
