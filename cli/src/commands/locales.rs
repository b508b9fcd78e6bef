//! `dee locales`: the template that a game's translations begin from.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use dee_compiler::Folder;
use serde_json::json;

use crate::game::load_error;
use crate::output::{self, Output};

/// The lines that the engine itself shows to players.
const ENGINE_LINES: &str = include_str!("../../../content/locales/engine.pot");

pub(crate) fn run(game: &Path, output: Output) -> Result<()> {
    let folder = Folder::read(game).map_err(|errors| load_error(game, &errors))?;
    // A mistake in a translation may be just what a new template is needed to mend.
    let sources = folder.files().filter(|(path, _)| !path.starts_with("locales/"));
    let sources = Folder::sharing(sources.map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect());
    let mut template = dee_conceptual::shown_lines(&sources).map_err(|errors| load_error(game, &errors))?;
    template.add_template(ENGINE_LINES, "engine").expect("a test reads the engine's lines");

    let (path, lines) = (game.join("locales/game.pot"), template.lines().len());
    fs::create_dir_all(game.join("locales"))
        .and_then(|()| fs::write(&path, template.to_string()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let text = format!("{}: {}", path.display(), output::count(lines, "line"));
    output.report(&json!({ "path": path, "lines": lines }), text);
    Ok(())
}
