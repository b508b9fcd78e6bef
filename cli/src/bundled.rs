//! The games that are embedded in the program.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use dee_script::did_you_mean;
use include_dir::{Dir, DirEntry, include_dir};

static GAMES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../content/games");

/// What lets an editor complete and check the engine's API.
pub(crate) const EDITOR_FILES: [(&str, &str); 9] = [
    (".luarc.json", include_str!("../../content/.luarc.json")),
    ("definitions/dee.lua", include_str!("../../content/definitions/dee.lua")),
    ("definitions/brains.lua", include_str!("../../content/definitions/brains.lua")),
    ("definitions/entities.lua", include_str!("../../content/definitions/entities.lua")),
    ("definitions/looks.lua", include_str!("../../content/definitions/looks.lua")),
    ("definitions/movement.lua", include_str!("../../content/definitions/movement.lua")),
    ("definitions/screens.lua", include_str!("../../content/definitions/screens.lua")),
    ("definitions/terrain.lua", include_str!("../../content/definitions/terrain.lua")),
    ("definitions/tests.lua", include_str!("../../content/definitions/tests.lua")),
];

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

fn write_tree(folder: &Dir<'_>, root: &Path, dir: &Path) -> Result<()> {
    folder.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(inner) => write_tree(inner, root, dir),
        DirEntry::File(file) => write(&dir.join(file.path().strip_prefix(root)?), file.contents()),
    })
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}
