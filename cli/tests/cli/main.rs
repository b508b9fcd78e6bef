//! The commands that need no running world, and what the others say when there is none.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

const TESTS: &str = r#"
dee.test("sums add up", function(t) dee.log("not for standard output"); t:equal(1 + 1, 2) end)
dee.test("words differ", function(t) t:equal("left", "right") end)
"#;

fn game(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, text) in [("game.toml", "")].iter().chain(files) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dee"));
    command.args(args).env_clear().current_dir(folder);
    command
}

/// The exit code, standard output and standard error.
fn dee(folder: &TempDir, args: &[&str]) -> (i32, String, String) {
    let output = command(folder.path(), args).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

#[test]
fn every_mistake_is_reported_by_file_and_line_before_anything_starts() {
    let folder =
        game(&[("game.toml", "\ntitel = 'x'"), ("rules/a.lua", "\n\ndee.class('A', { feilds = {} })")]);
    let (code, stdout, _) = dee(&folder, &["check", ".", "--json"]);
    let report: Json = serde_json::from_str(&stdout).unwrap();
    let places: Json =
        report["errors"].as_array().unwrap().iter().map(|it| json!([it["file"], it["line"]])).collect();
    assert_eq!((code, places), (1, json!([["game.toml", 2], ["rules/a.lua", 3]])));

    let (code, _, stderr) = dee(&folder, &["run", ".", "--data", "kept", "--listen", "127.0.0.1:0"]);
    assert!(code == 1 && stderr.contains("game.toml:2:") && stderr.contains("rules/a.lua:3:"), "{stderr}");
    assert!(!folder.path().join("kept").exists());
}

#[test]
fn a_check_reports_what_would_keep_the_world_from_starting() {
    let world = "dee.place('nest', 'spawner', { at = { 0, 1, 9 }, fields = { spawns = 'rat' } })";
    let folder = game(&[("game.toml", "packages = ['economy']"), ("worlds/main.lua", world)]);
    let (code, stdout, _) = dee(&folder, &["check", ".", "--json"]);
    let report: Json = serde_json::from_str(&stdout).unwrap();
    let message = report["errors"][0]["message"].as_str().unwrap();
    assert!(code == 1 && message.contains("\"rat\"") && message.contains("\"nest\""), "{stdout}");
    assert_eq!(report["assets"], json!([]));
}

#[test]
fn a_sound_game_has_an_empty_report() {
    assert_eq!(
        dee(&game(&[]), &["check", ".", "--json"]),
        (0, "{\"errors\":[],\"assets\":[]}\n".into(), String::new())
    );
}

#[test]
fn tests_end_with_their_count_and_can_be_filtered() {
    let folder = game(&[("tests/all.lua", TESTS)]);
    let (code, stdout, stderr) = dee(&folder, &["test", "."]);
    assert!(
        code == 1 && stdout.ends_with("\n1 passed, 1 failed\n") && stderr.contains("words differ"),
        "{stdout}"
    );
    assert!(
        stdout.contains("left") && stdout.contains("right") && stdout.contains("tests/all.lua:3"),
        "{stdout}"
    );

    let (code, stdout, _) = dee(&folder, &["test", ".", "sums", "--seed", "9", "--json"]);
    let report: Json = serde_json::from_str(&stdout).unwrap();
    assert_eq!(
        (code, &report["passed"], &report["failed"], &report["seed"]),
        (0, &json!(1), &json!(0), &json!(9))
    );
    assert_eq!(dee(&folder, &["test", ".", "no such name"]).0, 1);
}

#[test]
fn watched_tests_run_again_after_a_save() {
    let folder = game(&[("tests/all.lua", TESTS)]);
    let mut watch = command(folder.path(), &["test", ".", "--watch"]);
    let mut watcher = watch.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut counts = lines.filter(|line| line.contains(" passed, "));
    let first = counts.next();
    fs::write(folder.path().join("tests/all.lua"), TESTS.replace("right", "left")).unwrap();
    let second = counts.next();
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert_eq!([first.unwrap(), second.unwrap()], ["1 passed, 1 failed", "2 passed, 0 failed"]);
}

#[test]
fn what_cannot_be_done_is_one_line_that_says_why() {
    let folder = game(&[]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let hanging_up = std::thread::spawn(move || drop(silent.accept()));
    let cases: [(&[&str], &str); 10] = [
        (&["status", "--data", "none", "--json"], "start one with `dee run GAME --data none`"),
        (&["play", "--data", "none"], "no world is running"),
        (&["eval", "1", "--join", &address, "--token", "a secret of ample length"], "no world answers"),
        (&["eval", "1"], "--data DIR"),
        (&["bots"], "--fingerprint"),
        (&["run", ".", "--data", "game.toml"], "cannot use game.toml as the data folder"),
        (&["eval", "1", "--join", &address, "--token", "short"], "16 to 1024 characters"),
        (&["bots", "--data", "d", "--brain", "grazer"], "no world is running"),
        (&["node", "brain"], "say which world"),
        (
            &["node", "gateway", "--tls-cert", "game.toml", "--tls-key", "game.toml"],
            "no certificate in PEM form",
        ),
    ];
    for (args, advice) in cases {
        let (code, stdout, stderr) = dee(&folder, args);
        assert!(
            code == 1 && stdout.is_empty() && stderr.lines().count() == 1 && stderr.contains(advice),
            "{args:?}: {stderr}"
        );
    }
    hanging_up.join().unwrap();
}

/// Adds a page's examples to a game, each to the file that the line before it names.
fn paste_examples(page: &str, game: &Path) {
    for pair in page.split("```").collect::<Vec<_>>().chunks_exact(2) {
        let (language, text) = pair[1].split_once('\n').unwrap();
        if language == "sh" {
            continue;
        }
        let path = game.join(pair[0].trim_end().strip_suffix("`:").expect(text).rsplit('`').next().unwrap());
        let (before, avatar) = (fs::read_to_string(&path).unwrap_or_default(), "avatar = \"player\"\n");
        let after = match language {
            "toml" if text.contains("avatar =") => before.replace(avatar, text),
            "toml" => before.replace(avatar, &format!("{avatar}{text}")),
            _ => before + text,
        };
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, after).unwrap();
    }
}

#[test]
fn the_examples_on_each_packages_page_work_in_a_new_game() {
    for page in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/packages")).unwrap() {
        let (page, folder) = (page.unwrap().path(), TempDir::new().unwrap());
        assert_eq!(dee(&folder, &["new", "game"]).0, 0);
        let game = folder.path().join("game");
        paste_examples(&fs::read_to_string(&page).unwrap(), &game);
        let test = "dee.test('joining', function(t) t:join('ada') t:advance(3) end)";
        fs::write(game.join("tests/join.lua"), test).unwrap();
        for args in [&["check", "game"][..], &["test", "game", "joining"]] {
            let (code, stdout, stderr) = dee(&folder, args);
            assert_eq!((code, &*stderr), (0, ""), "{}: {stdout}", page.display());
        }
    }
}

#[test]
fn a_misspelt_name_in_a_packages_declaration_is_an_error_or_is_logged() {
    let settings = ("game.toml", "avatar = 'hero'\npackages = ['quests', 'doors']");
    let rules = "local quests = require('quests')
        dee.entity('hero', { conceptual = 'Quester', dynamic = { kind = 'character', shape = { ball = 0.4 } } })
        dee.entity('cook', { conceptual = 'Speaker', fields = { dialogue = 'cook' } })
        dee.entity('lever', { conceptual = 'Lever', fields = { door = 'gat' } })
        dee.entity('rat', {})
        quests.quest('welcome', { title = '', automatic = true, goals = {{ deed = 'kill', of = 'ratt', text = '' }} })
        quests.quest('rats', { title = '', needs = { 'welcome' }, goals = {{ deed = 'kill', text = '' }} })
        quests.dialogue('cook', { start = { text = '', { 'Any work?', starts = 'rats' } } })";
    let world = ("worlds/main.lua", "dee.place('cook', 'cook') dee.place('east', 'lever')");
    for (right, wrong, expected) in [
        ("{ 'welcome' }", "{ 'welcom' }", r#"the quest "rats" has "welcom" in needs"#),
        ("starts = 'rats'", "starts = 'rts'", r#"the dialogue "cook" has "rts" in starts"#),
    ] {
        let folder = game(&[settings, world, ("rules/a.lua", &rules.replace(right, wrong))]);
        let (code, _, stderr) = dee(&folder, &["check", "."]);
        assert!(code == 1 && stderr.contains(expected), "{stderr}");
    }
    let test =
        ("tests/a.lua", "dee.test('play', function(t) t:join('ada') dee.find('east'):set_on(true) end)");
    let (code, _, stderr) = dee(&game(&[settings, world, test, ("rules/a.lua", rules)]), &["test", "."]);
    assert!(code == 0 && stderr.contains(r#"no door named "gat""#), "{stderr}");
    assert!(stderr.contains(r#"of "ratt", which is no type or entity; did you mean "rat"?"#), "{stderr}");
}
