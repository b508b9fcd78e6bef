//! `dee new`: a copy of a bundled game to start from.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use dee_compiler::Folder;

use crate::bundled::{EDITOR_FILES, write, write_game};
use crate::game::load_error;

/// What is copied when no game is named.
const STARTER: &str = "starter";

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
        "Made a game in {shown}. Next:\n  dee test {shown}\n  dee run {shown} --data world\nThat prints a link to play it."
    ));
    Ok(())
}

/// Copies the Lua of the bundled packages that a game uses to where only an editor reads it.
fn write_package_definitions(dir: &Path) -> Result<()> {
    let folder = Folder::read(dir).map_err(|errors| load_error(dir, &errors))?;
    for (path, bytes) in folder.files().filter(|(path, _)| path.ends_with(".lua") && !dir.join(path).exists())
    {
        let note = b"-- A copy of a bundled package's file, for editors. The game does not load it.\n";
        write(&dir.join("definitions/packages").join(path), &[&note[..], bytes].concat())?;
    }
    Ok(())
}
