//! Reading a game's folder for a command that cannot go on if it has errors.

use std::path::Path;

use anyhow::{Result, anyhow};
use dee_compiler::{Diagnostic, Folder};

use crate::output;

/// Reads a game, and checks that it loads.
pub(crate) fn load(game: &Path) -> Result<Folder> {
    let folder = Folder::read(game).map_err(|errors| load_error(game, &errors))?;
    let errors = dee_conceptual::verify(&folder);
    if errors.is_empty() { Ok(folder) } else { Err(load_error(game, &errors)) }
}

/// One error for all of a game's, each on a line of its own.
pub(crate) fn load_error(game: &Path, errors: &[Diagnostic]) -> anyhow::Error {
    anyhow!("{} has {}\n{}", game.display(), output::count(errors.len(), "error"), output::lines(errors))
}
