//! Follows `docs/tutorial.md` and `docs/open-worlds.md` word for word, in an empty folder, and tries `dee new` in the wrong ones.
//!
//! A `console` block is commands and what they print. A block of Lua, TOML or CSV is saved where the sentence before it
//! says. An `sh` block opens a window, and is left out.

use std::fs;
use std::path::Path;
use std::process::Command;

use dee_tests::{Process, dee, failure, success, until};

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");
const OPEN_WORLDS: &str = include_str!("../../../docs/open-worlds.md");
const ISLE: &[u8] = include_bytes!("../../../docs/images/isle.png");

struct Reader<'a> {
    folder: &'a Path,
    server: Option<Process>,
}

impl Reader<'_> {
    fn shell(&self, line: &str) -> Command {
        let program = dee(&[]).get_program().to_owned();
        let path = format!("{}:/usr/bin:/bin", Path::new(&program).parent().unwrap().display());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("exec {line} 2>&1")])
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.folder)
            .current_dir(self.folder);
        shell
    }

    fn type_in(&mut self, line: &str, expected: &str) {
        if line.starts_with("dee run") {
            let server = self.server.insert(Process::start(&mut self.shell(line)));
            return server.until_it_says(expected.trim_end_matches("..."));
        }
        let verdicts = self.verdicts();
        let printed = String::from_utf8(self.shell(line).output().unwrap().stdout).unwrap();
        // The tutorial does not show the log.
        let printed =
            printed.lines().filter(|line| !line.contains("Z  INFO ")).collect::<Vec<_>>().join("\n");
        assert!(matches(printed.trim_end(), expected), "$ {line}\nprinted:\n{printed}\nand not:\n{expected}");
        if line.starts_with("cp ") {
            until("the copy is noticed", || (self.verdicts() > verdicts).then_some(()));
        }
    }

    /// How many reloads the first terminal has reported, whether or not they were refused.
    fn verdicts(&self) -> usize {
        let log = self.server.as_ref().map(Process::stdout).unwrap_or_default();
        log.matches(" is live").count() + log.matches("the reload was refused").count()
    }

    /// Saves a file and, as a reader would, waits for the first terminal to say something of it.
    fn save(&self, sentence: &str, text: &str) {
        let name = sentence.rsplit('`').nth(1).unwrap();
        let path = self.folder.join(name);
        let kept = if sentence.contains("to the end of") {
            fs::read_to_string(&path).unwrap()
        } else {
            String::new()
        };
        let before = self.verdicts();
        fs::write(path, kept + text).unwrap();
        until(&format!("{name} is noticed"), || (self.verdicts() > before).then_some(()));
    }
}

/// Whether text fits a pattern in which `...` is anything.
fn matches(text: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return text == pattern };
    text.strip_prefix(start).is_some_and(|text| {
        text.char_indices().map(|(at, _)| at).chain([text.len()]).any(|at| matches(&text[at..], rest))
    })
}

/// Follows a page in a folder, and gives all that the first terminal said.
fn follow(page: &str, folder: &Path) -> String {
    let mut reader = Reader { folder, server: None };
    let parts: Vec<_> = page.split("```").collect();
    for pair in parts.chunks_exact(2) {
        match pair[1].split_once('\n').unwrap() {
            ("console", session) => {
                for step in format!("\n{session}").split("\n$ ").skip(1) {
                    let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
                    reader.type_in(line, expected.trim_end());
                }
            }
            ("sh", line) => assert!(line.starts_with("dee play"), "{line}"),
            (_, text) => reader.save(pair[0].trim_end().rsplit("\n\n").next().unwrap(), text),
        }
    }
    let log = reader.server.as_ref().unwrap().stdout();
    reader.server.unwrap().stop();
    log
}

#[test]
fn the_tutorial_works_word_for_word() {
    follow(TUTORIAL, tempfile::tempdir().unwrap().path());
}

#[test]
fn the_guide_to_open_worlds_works_word_for_word() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("Downloads")).unwrap();
    fs::write(folder.path().join("Downloads/isle.png"), ISLE).unwrap();
    let log = follow(OPEN_WORLDS, folder.path());
    assert!(!log.contains("the reload was refused"), "{log}");
}

#[test]
fn every_bundled_game_passes_its_tests_once_copied() {
    for game in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/games")).unwrap() {
        let (folder, name) = (tempfile::tempdir().unwrap(), game.unwrap().file_name());
        success(dee(&["new", ".", "--from"]).arg(name).current_dir(&folder));
        assert!(
            folder.path().join(".luarc.json").is_file()
                && folder.path().join("definitions/dee.lua").is_file()
        );
        let report = success(dee(&["test"]).arg(folder.path()));
        assert!(report.starts_with("ok ") && report.ends_with(" passed, 0 failed\n"), "{report}");
    }
}

#[test]
fn dee_new_overwrites_nothing_and_names_the_games_it_has() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("game.toml"), "mine").unwrap();
    assert!(failure(dee(&["new"]).arg(folder.path())).contains("is not empty (it has game.toml)"));
    assert_eq!(fs::read_to_string(folder.path().join("game.toml")).unwrap(), "mine");

    let fresh = folder.path().join("fresh");
    assert!(failure(dee(&["new", "--from", "kep"]).arg(&fresh)).contains("did you mean \"keep\"?"));
    assert!(!fresh.exists());
}
