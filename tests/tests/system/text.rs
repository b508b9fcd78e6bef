//! The text client.

use std::io::{Seek, Write};

use dee_tests::{World, failure, success};

use crate::parlour;

/// What a player reads who types these lines.
fn typing(world: &World, options: &[&str], lines: &[&str]) -> String {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(lines.join("\r\n").as_bytes()).unwrap();
    input.rewind().unwrap();
    success(world.command(&["play", "--text", "--name", "ada"]).args(options).stdin(input))
}

#[track_caller]
fn assert_in_order(text: &str, expected: &[&str]) {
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
        "Nothing here answers to `take`.",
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
