//! Loading and checking games, without the rules' Lua API. Tests that need it are in `conceptual/rules/tests/content`.

mod assets;
mod brains;
mod cameras;
mod classes;
mod engine_lines;
mod folders;
mod heightmaps;
mod large_worlds;
mod locales;
mod looks;
mod mixins;
mod movement;
mod screens;
mod settings;
mod sheets;
mod terrain;
mod types;
mod workbooks;
mod worlds;

use std::fs;
use std::path::Path;

use dee_compiler::{Content, Diagnostic, Folder, ModelReport};
use dee_model::value::Value;
use dee_script::{Budget, to_value};

/// A game of these files, with an empty `game.toml` unless they have one.
fn folder(files: &[(&str, &str)]) -> Folder {
    Folder::from_files([("game.toml", "")].iter().chain(files).copied())
}

#[track_caller]
fn load_folder(folder: &Folder) -> Content {
    dee_compiler::load(folder, &|_, _| Ok(())).unwrap_or_else(|mistakes| panic!("{mistakes:#?}"))
}

#[track_caller]
fn load(files: &[(&str, &str)]) -> Content {
    load_folder(&folder(files))
}

fn verify(folder: &Folder) -> Vec<Diagnostic> {
    dee_compiler::verify(folder, &|_, _| Ok(()))
}

fn check_game(folder: &Folder) -> (Vec<Diagnostic>, Vec<ModelReport>) {
    dee_compiler::check_game(folder, &|_, _| Ok(()))
}

fn check(folder: &Folder) -> Vec<Diagnostic> {
    check_game(folder).0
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

/// Runs Lua in loaded content.
fn eval(content: &Content, source: &str) -> Result<Value, String> {
    let (sandbox, chunk) = (&content.sandbox, content.sandbox.compile_eval(source).unwrap());
    sandbox
        .run(Budget::HANDLER, || to_value(sandbox.lua(), &chunk.call(())?))
        .map_err(|fault| fault.diagnostic.to_string())
}

fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
}
