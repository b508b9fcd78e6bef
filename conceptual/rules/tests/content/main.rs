//! Checking games against the rules' Lua API. The other tests of loading are the compiler's.

mod findings;
mod games;
mod packages;

use std::fs;
use std::path::{Path, PathBuf};

use dee_compiler::{Content, Folder};
use dee_conceptual::check;

/// A game of these files, with an empty `game.toml` unless they have one.
fn folder(files: &[(&str, &str)]) -> Folder {
    Folder::from_files([("game.toml", "")].iter().chain(files).copied())
}

#[track_caller]
fn load_folder(folder: &Folder) -> Content {
    dee_compiler::load(folder, &|_, _| Ok(())).unwrap_or_else(|mistakes| panic!("{mistakes:#?}"))
}

/// What `dee check` would print.
fn mistakes(files: &[(&str, &str)]) -> Vec<String> {
    check(&folder(files)).iter().map(ToString::to_string).collect()
}

/// Each source, as the one file of rules, has one mistake: on line 1, and holding this text.
#[track_caller]
fn assert_each_refused(template: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let found = mistakes(&[("rules/a.lua", &template.replace('@', source))]);
        let is_right =
            |mistake: &String| mistake.starts_with("rules/a.lua:1: ") && mistake.contains(expected);
        assert!(found.len() == 1 && is_right(&found[0]), "{source}\nwanted {expected}\nfound {found:#?}");
    }
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
}
