//! Declarations and whole games.

use std::collections::BTreeMap;
use std::fs;

use dee_compiler::Folder;
use dee_conceptual::check;

use crate::{assert_each_refused, in_repository};

#[test]
fn a_wrong_class_or_verb_is_refused_by_name() {
    assert_each_refused(
        "local Door = dee.class('Door', { fields = { open = { default = false } } }) local function f() end @",
        &[
            ("dee.class('B', { extends = 'Dor' })", r#"there is no class "Dor"; did you mean "Door"?"#),
            (
                "dee.class('B', { extends = 'C' }) dee.class('C', { extends = 'B' })",
                "cycle: B extends C extends B",
            ),
            ("dee.class('Door')", "Door is declared twice"),
            ("dee.class('B', { migrate = { [2] = f } })", "would never run: the class needs version = 2"),
            ("dee.class('B', { version = 1.5 })", "B.version must be a whole number"),
            ("function Door:destroy() end", "the engine's own name"),
            ("function Door:open() end", "because it is a field"),
            ("Door:verb('open', { label = 'Open' })", r#"Door:open needs "run""#),
            ("Door:verb('open', { rnu = f })", r#"did you mean "run"?"#),
            ("Door:verb('open', { run = f, range = -1 })", "Door:open.range must be a number from 0"),
            ("Door:verb('open', { run = f, duration = -2 })", "Door:open.duration must be a number from 0"),
            (
                "Door:verb('open', { run = f, start = f })",
                "Door:open.start needs the verb to have a duration",
            ),
            ("Door:verb('open', { run = f, start = f, duraton = 1 })", r#"did you mean "duration"?"#),
            (
                "Door:verb('open', { run = f, duration = 1, actors = { min = 3, max = 2 } })",
                "max must be a number from 3",
            ),
            ("Door:verb('open', { run = f, key = 'Entre' })", "must be one character, or one of Enter, Tab"),
            (
                "Door:verb('open', { run = f, offers = { fun = 'lots' } })",
                "offers.fun must be a finite number",
            ),
            (
                "dee.class('B', { fields = { n = { default = 1, index = true } } })",
                "index does not apply to the type",
            ),
            ("Door:verb('open', { run = f, range = 'holdr' })", r#"did you mean "holder"?"#),
            (
                "Door:verb('open', { run = f, args = { n = { default = 1, see = 'all' } } })",
                r#"has no key "see""#,
            ),
            ("Door.verb('open', { run = f })", "with a colon"),
            ("dee.brain('grazer', {})", "dee.brain belongs in a file in brains/"),
            ("dee.spawn('door')", "can be used in a handler, but not while files load"),
        ],
    );
}

#[test]
fn every_game_in_the_repository_checks_clean() {
    for parent in ["content/games", "content/benchmarks"] {
        for game in fs::read_dir(in_repository(parent)).unwrap().map(|entry| entry.unwrap().path()) {
            // These benchmarks are laid over the crowd.
            let is_layer =
                ["hills", "screens", "vehicles", "workshop"].iter().any(|name| game.ends_with(name));
            let layers = is_layer.then(|| game.with_file_name("crowd")).into_iter().chain([game.clone()]);
            let folders = Vec::from_iter(layers.map(|path| Folder::read(&path).unwrap()));
            let files = BTreeMap::from_iter(folders.iter().flat_map(Folder::files));
            assert_eq!(check(&Folder::from_files(files)), [], "{}", game.display());
        }
    }
}
