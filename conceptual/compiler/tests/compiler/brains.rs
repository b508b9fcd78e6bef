//! Checking brains, which run elsewhere.

use crate::{load, mistakes};

const BUNNY: (&str, &str) = (
    "rules/a.lua",
    "dee.entity('bunny', { brain = 'grazer', dynamic = { kind = 'character', shape = { ball = 1 } } })",
);

#[test]
fn a_brain_has_its_modules_and_the_sheets() {
    let content = load(&[
        BUNNY,
        ("data/pace.csv", "name,seconds\nslow,2"),
        ("brains/lib/pace.lua", "return dee.data.pace.slow.seconds"),
        ("brains/grazer.lua", "dee.brain('grazer', { interval = require('lib.pace'), think = print })"),
    ]);
    assert_eq!(content.types["bunny"].entity_type.brain.as_deref(), Some("grazer"));
    assert_eq!(content.brains.files.len(), 2);
}

#[test]
fn a_wrong_brain_is_refused_at_its_line() {
    let cases = [
        (
            "dee.brain('grazer', {\n thnik = print })",
            r#"2: grazer has no key "thnik"; did you mean "think"?"#,
        ),
        ("dee.brain('grazer', {\n think = 1 })", "2: grazer.think must be a function"),
        ("dee.brain('grazer', { states = { idle = {} },\n start = 'idel' })", r#"did you mean "idle"?"#),
        ("dee.brain('grazer', {})\ndee.brain('grazer', {})", "2: grazer is declared twice"),
        ("require('paths')\ndee.brain('grazer', {})", "1: there is no file brains/paths.lua"),
        ("while true do end\ndee.brain('grazer', {})", "brains/a.lua:1: "),
    ];
    for (source, expected) in cases {
        let found = mistakes(&[BUNNY, ("brains/a.lua", source)]);
        assert!(found.len() == 1 && found[0].contains(expected), "{source}\n{found:#?}");
    }
}

#[test]
fn only_a_character_that_is_no_avatar_can_have_a_brain() {
    let brain = ("brains/a.lua", "dee.brain('grazer', {})");
    let found = mistakes(&[brain, ("rules/a.lua", "dee.entity('rock', { brain = 'grazer' })")]);
    assert_eq!(found, [r#"rules/a.lua:1: rock.brain needs a body whose dynamic.kind is "character""#]);
    let found = mistakes(&[brain, BUNNY, ("game.toml", "avatar = 'bunny'")]);
    assert!(found[0].contains("is steered by its player"), "{found:?}");
}
