//! Checks a game against the whole Lua API, without a world.

use dee_compiler::{Diagnostic, Folder, ModelReport, Template};

use crate::runtime;

/// The mistakes that would stop a game from loading. Its tests are not read.
pub fn verify(folder: &Folder) -> Vec<Diagnostic> {
    dee_compiler::verify(folder, &runtime::install)
}

/// Every mistake that `dee check` reports.
pub fn check(folder: &Folder) -> Vec<Diagnostic> {
    survey(folder).0
}

/// The lines of a game that players may be shown, or the mistakes that stop it from loading.
pub fn shown_lines(folder: &Folder) -> Result<Template, Vec<Diagnostic>> {
    dee_compiler::load(folder, &runtime::install).map(|content| dee_compiler::extract_lines(folder, &content))
}

/// The mistakes of [`check`], and a report on each sound model that the game uses.
pub fn survey(folder: &Folder) -> (Vec<Diagnostic>, Vec<ModelReport>) {
    dee_compiler::check_game(folder, &runtime::install)
}
