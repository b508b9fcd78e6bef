//! The choice of a language.

use dee_model::locale::Locales;

use super::labels;
use super::ui_action::UiAction;
use super::view::View;
use super::widgets::option;

const MAX_LANGUAGES: usize = 64;

/// A button for each of a game's languages, or none if it has only one. `read` is the locale in force.
pub(super) fn options(locales: &Locales, read: &str) -> Vec<View> {
    let options = locales.catalogues.iter().take(MAX_LANGUAGES).map(|(locale, catalogue)| {
        let name = if catalogue.name.is_empty() { locale } else { &catalogue.name };
        option(&labels::verbatim(name), locale == read, UiAction::Language(locale.clone()))
    });
    if locales.catalogues.len() > 1 { options.collect() } else { Vec::new() }
}
