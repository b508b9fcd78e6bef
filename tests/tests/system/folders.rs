//! Game folders on disk: pushing, pulling, and replacing the one that is watched.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use dee_tests::{World, failure, signal, success, until};
use nix::sys::signal::Signal;
use serde_json::{Value as Json, json};

use crate::yard::pids;

const RULES: &str = "rules/game.lua";
const SETTINGS: &str = "packages = [\"items\", \"../shared/pots\"]\n";
const POTS: &str =
    "dee.class('Pot', { fields = { size = { default = 1 } } })\ndee.entity('pot', { conceptual = 'Pot' })\n";

fn rules(a: u32, b: u32) -> String {
    format!("A = {a}\nB = {b}\n")
}

fn start() -> World {
    let files = [("game.toml", SETTINGS), (RULES, &rules(1, 1)), ("../shared/pots/pot.lua", POTS)];
    World::start(&files, &[])
}

fn write_game(dir: &Path, a: u32, b: u32) {
    fs::create_dir_all(dir.join("rules")).unwrap();
    fs::write(dir.join("game.toml"), SETTINGS).unwrap();
    fs::write(dir.join(RULES), rules(a, b)).unwrap();
}

fn push(world: &World, a: u32, b: u32) {
    let other = world.game().with_file_name("other");
    write_game(&other, a, b);
    world.json(&["reload", "--game", other.to_str().unwrap()]);
}

fn pull(world: &World, dir: &Path) -> Json {
    world.json(&["pull", dir.to_str().unwrap()])
}

fn until_live(world: &World, a: u32, b: u32) {
    until("the change is live", || (world.eval("A, B") == json!([a, b])).then_some(()));
}

#[test]
fn a_push_outlives_a_crash_a_restart_and_a_save_until_it_is_overwritten() {
    let mut world = start();
    push(&world, 2, 1);
    let dead = world.pid("conceptual");
    signal(dead, Signal::SIGKILL);
    world.until_status("the rules are back", |status| {
        status["ready"] == true && !pids(status).contains(&dead)
    });
    world.save(RULES, &rules(1, 3));
    until_live(&world, 2, 3);

    world.supervisor.stop();
    world.save(RULES, &rules(4, 3));
    world.start_again();
    world.supervisor.until_it_says("starts on its stored content");
    assert!(failure(&mut world.command(&["reload"])).contains(RULES));
    assert_eq!(world.eval("A"), 2);
    world.json(&["reload", "--overwrite"]);
    assert_eq!(world.eval("A"), 4);
    assert_eq!(world.json(&["history"])[3]["files"], json!([RULES]));
    assert!(success(&mut world.command(&["history"])).ends_with("rules/game.lua\n"));
}

#[test]
fn a_pulled_folder_gives_the_same_values_in_a_fresh_world() {
    let (world, dir) = (start(), tempfile::tempdir().unwrap());
    push(&world, 2, 1);
    world.json(&["tune", "Item.value", "12"]);
    world.json(&["tune", "Pot.size", "5"]);
    let written = pull(&world, &dir.path().join("new"))["written"].clone();
    assert_eq!(written, json!(["packages/pots/pot.lua", RULES, "game.toml"]));
    assert_eq!(pull(&world, &dir.path().join("new"))["written"], json!([]));

    let read = |path: &Json| {
        let path = path.as_str().unwrap().to_owned();
        (fs::read_to_string(dir.path().join("new").join(&path)).unwrap(), path)
    };
    let files = Vec::from_iter(written.as_array().unwrap().iter().map(read));
    drop(world);
    let fresh = World::start(&Vec::from_iter(files.iter().map(|(text, path)| (&**path, &**text))), &[]);
    assert_eq!(fresh.eval("A, dee.spawn('item').value, dee.spawn('pot').size"), json!([2, 12, 5]));
}

#[test]
fn a_pull_keeps_the_folders_own_work_and_settles_a_conflict() {
    let world = start();
    let (other, text) =
        (world.game().with_file_name("other"), |path: &Path| fs::read_to_string(path).unwrap());
    push(&world, 2, 1);
    world.save(RULES, &rules(1, 3));
    until_live(&world, 2, 3);

    write_game(&other, 4, 1);
    fs::write(other.join("rules/draft.lua"), "C = 1").unwrap();
    assert_eq!(pull(&world, &other)["kept"], json!(["rules/draft.lua", RULES]));
    assert_eq!((text(&other.join(RULES)), world.eval("A")), (rules(4, 3), json!(2)));

    world.save(RULES, &rules(5, 3));
    failure(&mut world.command(&["reload"]));
    assert_eq!(pull(&world, &world.game())["saved"], json!({ RULES: "rules/game.lua.mine" }));
    assert_eq!(text(&world.game().join("rules/game.lua.mine")), rules(5, 3));
    world.save(RULES, &rules(5, 3));
    until_live(&world, 5, 3);

    let stranger = world.game().with_file_name("stranger");
    write_game(&stranger, 8, 8);
    pull(&world, &stranger);
    assert_eq!([RULES, "rules/game.lua.mine"].map(|it| text(&stranger.join(it))), [rules(5, 3), rules(8, 8)]);
}

#[test]
fn a_folder_that_is_replaced_and_a_file_behind_a_link_are_still_watched() {
    let world = start();
    let (game, beside) = (world.game(), |name: &str| world.game().with_file_name(name));
    fs::remove_dir_all(&game).unwrap();
    write_game(&game, 2, 1);
    until_live(&world, 2, 1);
    world.save(RULES, &rules(3, 1));
    until_live(&world, 3, 1);

    fs::rename(&game, beside("old")).unwrap();
    for (name, a) in [("blue", 4), ("green", 5)] {
        write_game(&beside(name), a, 1);
        symlink(beside(name), beside("link")).unwrap();
        fs::rename(beside("link"), &game).unwrap();
        until_live(&world, a, 1);
    }

    fs::write(beside("linked.lua"), "B = 6").unwrap();
    symlink(beside("linked.lua"), game.join("rules/linked.lua")).unwrap();
    until_live(&world, 5, 6);
    fs::write(beside("linked.lua"), "B = 7").unwrap();
    until_live(&world, 5, 7);
}
