//! `dee check`, and the same report of a game's errors for the commands that cannot go on with them.

use std::path::Path;

use anyhow::{Result, anyhow};
use dee_conceptual::{Diagnostic, Folder};
use serde_json::json;

use crate::output::{self, Output};

pub(crate) fn run(game: &Path, output: Output) -> Result<()> {
    let errors = Folder::read(game).map_or_else(|errors| errors, |folder| dee_conceptual::check(&folder));
    // No game can use a model yet, so none has assets in use.
    let report = json!({ "errors": errors, "assets": [] });
    if errors.is_empty() {
        output.report(&report, format_args!("{}: no errors", game.display()));
        return Ok(());
    }
    if output.json {
        output::say(report);
    }
    Err(refusal(game, &errors))
}

/// Reads a game that is known to load.
pub(crate) fn load(game: &Path) -> Result<Folder> {
    let folder = Folder::read(game).map_err(|errors| refusal(game, &errors))?;
    let errors = dee_conceptual::verify(&folder);
    if errors.is_empty() { Ok(folder) } else { Err(refusal(game, &errors)) }
}

/// One error for all of a game's, each on a line of its own.
pub(crate) fn refusal(game: &Path, errors: &[Diagnostic]) -> anyhow::Error {
    anyhow!("{} has {}\n{}", game.display(), output::count(errors.len(), "error"), output::lines(errors))
}
