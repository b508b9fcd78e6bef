//! `dee new`, and the bundled games that it copies.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use dee_compiler::Folder;
use dee_script::did_you_mean;
use include_dir::{Dir, DirEntry, include_dir};

use crate::commands::check::refusal;

static GAMES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../content/games");

/// What is copied when no game is named.
const STARTER: &str = "starter";

/// What lets an editor complete and check the engine's API.
const EDITOR_FILES: [(&str, &str); 6] = [
    (".luarc.json", include_str!("../../content/.luarc.json")),
    ("definitions/dee.lua", include_str!("../../content/definitions/dee.lua")),
    ("definitions/brains.lua", include_str!("../../content/definitions/brains.lua")),
    ("definitions/entities.lua", include_str!("../../content/definitions/entities.lua")),
    ("definitions/looks.lua", include_str!("../../content/definitions/looks.lua")),
    ("definitions/tests.lua", include_str!("../../content/definitions/tests.lua")),
];

/// Makes a game in a folder that is new or holds only hidden files, such as `.git`.
pub(crate) fn run(dir: &Path, from: Option<&str>) -> Result<()> {
    let shown = dir.display();
    if dir.exists() {
        for entry in fs::read_dir(dir).with_context(|| format!("cannot make a game in {shown}"))? {
            let name = entry?.file_name();
            if !name.as_encoded_bytes().starts_with(b".")
                || EDITOR_FILES.iter().any(|(path, _)| name == *path)
            {
                bail!("{shown} is not empty (it has {}); name a new folder", name.display());
            }
        }
    }
    write_game(from.unwrap_or(STARTER), dir)?;
    write_package_definitions(dir)?;
    crate::output::say(format_args!(
        "Made a game in {shown}. Next:\n  dee test {shown}\n  dee run {shown} --data world\n  dee play --data world"
    ));
    Ok(())
}

/// Writes a bundled game into a folder, over any files of the same names.
pub(crate) fn write_game(name: &str, dir: &Path) -> Result<()> {
    let names: Vec<_> = GAMES.dirs().filter_map(|game| game.path().to_str()).collect();
    let Some(game) = GAMES.get_dir(name).filter(|_| names.contains(&name)) else {
        let suggestion = did_you_mean(name, names.iter().copied());
        bail!("there is no bundled game {name:?} (there are: {}){suggestion}", names.join(", "));
    };
    write_tree(game, game.path(), dir)?;
    EDITOR_FILES.iter().try_for_each(|(path, text)| write(&dir.join(path), text.as_bytes()))
}

/// Copies the Lua of the bundled packages that a game uses to where only an editor reads it.
fn write_package_definitions(dir: &Path) -> Result<()> {
    let folder = Folder::read(dir).map_err(|errors| refusal(dir, &errors))?;
    for (path, bytes) in folder.files().filter(|(path, _)| path.ends_with(".lua") && !dir.join(path).exists())
    {
        let note = b"-- A copy of a bundled package's file, for editors. The game does not load it.\n";
        write(&dir.join("definitions/packages").join(path), &[&note[..], bytes].concat())?;
    }
    Ok(())
}

fn write_tree(folder: &Dir<'_>, root: &Path, dir: &Path) -> Result<()> {
    folder.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(inner) => write_tree(inner, root, dir),
        DirEntry::File(file) => write(&dir.join(file.path().strip_prefix(root)?), file.contents()),
    })
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}
