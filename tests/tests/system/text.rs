//! The text client.

use std::io::{Seek, Write};

use dee_tests::{Process, World, failure, success};
use nix::sys::signal::Signal;

use crate::{parlour, shore};

const FAIR: &str = r#"
dee.class("Goer", { mixins = { "Carrier" }, fields = { coins = { default = 50 } } })
local Crier = dee.class("Crier", { fields = { heard = { default = "nothing", see = "all" } } })
Crier:verb("talk", { run = function(self, actor)
  actor:ask({ text = "Will you help?", choices = { "Yes", "No" } }, self, "hear")
end })
function Crier:hear(_, choice) self.heard = choice end

local post = { kind = "fixed", shape = { box = { 1, 1, 1 } } }
dee.entity("goer", { conceptual = "Goer", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.entity("crier", { conceptual = "Crier", dynamic = post, visual = {} })
dee.entity("chest", { conceptual = "Container", dynamic = post, visual = {} })
dee.entity("stall", { conceptual = "Shop", dynamic = post, visual = {} })
dee.entity("pillar", { dynamic = post, visual = {} })
dee.entity("tripwire", { dynamic = { kind = "sensor", shape = { ball = 0.1 } } })
dee.entity("apple", { extends = "item", fields = { stack = 10, value = 2 } })
dee.entity("iron_helmet", { extends = "item", fields = { value = 15, slot = "head" } })
"#;

const FAIRGROUND: &str = r#"
dee.place("crier", "crier", { at = { -2, 0.5, 0 } })
dee.place("chest", "chest", { at = { 2, 0.5, 0 }, fields = { starts_with = { apple = 3 } } })
dee.place("stall", "stall", { at = { 0, 0.5, -2 }, fields = { wares = { "apple", "iron_helmet" } } })
dee.place("pillar", "pillar", { at = { 9, 0.5, 9 } })
dee.place("tripwire", "tripwire", { at = { 5, 0.5, 5 } })
"#;

/// A game with a dialogue, a chest and a shop.
fn fair() -> World {
    let game = "title = 'Fair'\navatar = 'goer'\npackages = ['items']";
    World::start(&[("game.toml", game), ("rules/fair.lua", FAIR), ("worlds/main.lua", FAIRGROUND)], &[])
}

/// What a player reads who types these lines.
pub(crate) fn typing(world: &World, options: &[&str], lines: &[&str]) -> String {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(lines.join("\r\n").as_bytes()).unwrap();
    input.rewind().unwrap();
    success(world.command(&["play", "--text", "--name", "ada"]).args(options).stdin(input))
}

#[track_caller]
pub(crate) fn assert_in_order(text: &str, expected: &[&str]) {
    expected
        .iter()
        .fold(text, |rest, line| rest.split_once(line).unwrap_or_else(|| panic!("no {line:?} in\n{text}")).1);
}

#[test]
fn typed_lines_are_read_against_the_verbs_in_sight() {
    let world = parlour::start();
    let lines = [
        "take the Hat",
        "i",
        "put hat on cat",
        "stroke cat",
        "1",
        "look at cat",
        "say Hello,  World!",
        "buy 2 from stall",
        "buy",
        "look at me",
        "take moon",
        "fly",
        "buy several",
    ];
    let expected = [
        "Parlour. You are ada.",
        "top hat, 5 m east",
        "You walk to top hat.",
        "You hold: top hat.",
        "The cat wears the hat.",
        "Where?\n  1. Ears\n  2. Belly",
        "mood: purring\n  You can: stroke",
        "ada: Hello, World!",
        "You walk to stall.\nBuy: done.",
        "You cannot afford that.",
        "coins: 1\n  You can: say TEXT",
        "You see no moon.",
        "Nothing here answers to `fly`.",
        "Type: buy [COUNT].",
    ];
    assert_in_order(&typing(&world, &[], &lines), &expected);
}

#[test]
fn the_demos_tutorial_can_be_finished_by_typing() {
    let world = World::of_game("keep");
    let lines = ["talk to wren", "1", "1", "open chest", "inventory", "1", "browse pedlar", "1"];
    let text = typing(&world, &[], &lines);
    assert_eq!(world.eval("dee.player('ada'):has_done('first_steps')"), true, "{text}");
}

#[test]
fn a_panels_buttons_can_be_typed() {
    let lines = [
        "browse stall",
        "buy",
        "buy moon",
        "buy apple",
        "sell apple",
        "south",
        "buy the helmet from the stall",
        "search chest",
        "take apple",
        "put helmet in chest",
    ];
    let expected = [
        "You have 50 coins.",
        "Which one?",
        "Name one that is in the list",
        "You have 48 coins.",
        "You have 49 coins.",
        "You walk to stall.",
        "You have 34 coins.",
        "apple × 3; inside",
        "apple × 3; yours",
        "iron helmet; inside",
    ];
    assert_in_order(&typing(&fair(), &[], &lines), &expected);
}

#[test]
fn a_house_can_be_built_by_typing() {
    let world = World::of_game("house");
    let count = |kind: &str| world.eval(&format!("#dee.all('{kind}')")).as_u64().unwrap();
    let before = ["armchair", "wall", "doorway"].map(count);
    let lines = [
        "b",
        "1",
        "1 24.5 0 28.5",
        "buy armchair",
        "furnish 26.5,0,28.5 armchair",
        "draw wall 1 2",
        "draw wall from 35 0 28 to 38 0 28",
        "cut doorway 36.5 0 28",
    ];
    let text = typing(&world, &[], &lines);
    let prompts = ["Type: 1 AT. A position is X Y Z", "Type: buy armchair AT.", "Type: draw wall FROM TO."];
    assert_in_order(&text, &prompts);
    let after = ["armchair", "wall", "doorway"].map(count);
    assert_eq!(after, [before[0] + 2, before[1] + 2, before[2] + 1], "{text}");
}

#[test]
fn a_number_answers_the_list_that_was_shown_last() {
    let lines = ["talk crier", "search chest", "1", "look at crier", "look", "2", "1", "look at crier"];
    let expected = [
        "1. Yes",
        "1. Take",
        "apple × 3; yours",
        "heard: nothing",
        "Will you help?",
        "You answer: No\nNothing has that number.",
        "heard: No",
    ];
    assert_in_order(&typing(&fair(), &[], &lines), &expected);
}

#[test]
fn a_panel_is_printed_each_time_that_it_is_asked_for() {
    let lines = ["browse stall", "talk crier", "browse stall", "1", "drop apple"];
    let text = typing(&fair(), &[], &lines);
    assert_in_order(&text, &["You have 50 coins.", "1. Yes", "You have 50 coins.", "You have 48 coins."]);
    assert!(text.ends_with("Drop: done.\n") && !text.contains("Browse: done."), "{text}");
}

#[test]
fn things_are_described_in_words_and_only_if_they_can_be_seen() {
    let lines = ["take apple", "take pillar", "look all", "browse stall", "2", "equip helmet", "look at me"];
    let text = typing(&fair(), &[], &lines);
    let expected = [
        "You see no apple.",
        "You cannot do that with pillar.",
        "  pillar, ",
        "position: ",
        "worn: head is iron helmet",
    ];
    assert_in_order(&text, &expected);
    assert!(!text.contains("tripwire"), "{text}");
}

#[test]
fn a_player_is_told_when_the_connection_is_lost_and_when_it_is_back() {
    let world = parlour::start();
    let (input, mut keyboard) = std::io::pipe().unwrap();
    let mut player = Process::start(world.command(&["play", "--text", "--name", "ada"]).stdin(input));
    player.until_it_says("You see:");
    world.supervisor.signal_group(Signal::SIGSTOP);
    player.until_it_says("The connection is lost.");
    writeln!(keyboard, "say early").unwrap();
    player.until_it_says("That must wait until the connection is back.");
    world.supervisor.signal_group(Signal::SIGCONT);
    player.until_it_says("The connection is back.");
    writeln!(keyboard, "say again").unwrap();
    player.until_it_says("ada: again");
}

#[test]
fn what_others_say_cannot_drive_the_terminal() {
    let text = typing(&parlour::start(), &[], &["say \u{1b}[2Jboo\u{7}"]);
    assert!(text.contains("boo") && !text.contains(['\u{1b}', '\u{7}']), "{text:?}");
}

#[test]
fn an_account_that_has_signed_up_needs_its_password() {
    let world = parlour::start();
    let file = world.data().join("password");
    std::fs::write(&file, "\u{feff}correct horse\r\n").unwrap();
    let with_password = ["--password-file", file.to_str().unwrap()];
    typing(&world, &[&with_password[..], &["--sign-up"]].concat(), &[]);
    assert!(failure(&mut world.command(&["play", "--text", "--name", "ada"])).contains("password"));
    std::fs::write(&file, "correct horse").unwrap();
    assert!(typing(&world, &with_password, &[]).contains("You are ada."));
}

#[test]
fn a_text_player_goes_to_coordinates_and_fires() {
    let rules = r#"
      local Archer = dee.class("Archer")
      Archer:verb("string", { range = "self", run = function(self) self.body:arm({ projectile = "arrow" }) end })
      local Arrow = dee.class("Arrow")
      function Arrow:on_hit(other, hit) hit.shooter:tell("You hit " .. other.name .. ".") end
      dee.entity("archer", { conceptual = "Archer", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
      dee.entity("arrow", { conceptual = "Arrow", dynamic = { kind = "projectile", shape = { ball = 0.05 } } })
      local Mark = dee.class("Mark")
      function Mark:on_enter(other) if other.name == "ada" then other:tell("You are on the mark.") end end
      dee.entity("mark", { conceptual = "Mark", dynamic = { kind = "sensor", shape = { ball = 0.6 } } })
      dee.entity("butt", { dynamic = { kind = "fixed", shape = { box = { 2, 2, 2 } } }, visual = {} })"#;
    let placed = r#"
      dee.place("the butt", "butt", { at = { 0, 1, -9 } })
      dee.place("the mark", "mark", { at = { 6, 1, 3 } })"#;
    let world = World::start(
        &[("game.toml", "avatar = 'archer'"), ("rules/a.lua", rules), ("worlds/main.lua", placed)],
        &[],
    );
    let read = typing(&world, &[], &["fire at butt", "string", "go to 6 0 3", "fire at butt", "wait 2"]);
    assert_in_order(&read, &["You have no weapon.", "You walk on.", "You fire.", "You hit the butt."]);
    assert_in_order(&read, &["You have no weapon.", "You are on the mark.", "You hit the butt."]);
}

#[test]
fn modes_aim_and_swimming_can_be_typed_and_the_land_is_described() {
    let world = shore::start();
    let lines = [
        "modes",
        "soar",
        "rise 1",
        "soar off",
        "wait 1",
        "shoot at moon",
        "shoot at post for 0.5 seconds",
        "steer left",
        "dive for ever",
        "sprint",
        "north 24",
        "dive 1",
    ];
    let expected = [
        "2 m above the sea, and is level. The sea is within 20 m north.",
        "It is 14:0",
        "The sky is cloudy, with rain.",
        "Your modes are: soar, sprint.",
        "soar: on.",
        " m up.",
        "soar: off.",
        "You see no moon.",
        "Shoot: done.",
        "You are not in a seat that steers.",
        "Give a direction",
        "You are swimming.\nYou are set to sprint.",
        "m deep here",
        " m down.",
    ];
    assert_in_order(&typing(&world, &[], &lines), &expected);
    assert_eq!(
        world.eval("local ada = dee.player('ada') return ada.held > 0.2 and ada.eastward > 0.9"),
        true
    );
}

#[test]
fn a_cart_is_steered_and_driven_to_a_place_by_typing() {
    let world = shore::start();
    let lines =
        ["board cart", "wait 0.5", "steer forward 1.5", "drive to -25 2 15", "board cart", "wait 0.5"];
    let expected =
        ["You are on cart, in the driver seat, and steer it.", " m west.", "You go on.", "You get off."];
    assert_in_order(&typing(&world, &[], &lines), &expected);
    let [x, _, z] = shore::position(&world, "cart");
    assert!((x + 25.0).hypot(z - 15.0) < 6.0, "{x}, {z}");
}
