//! Prints lines in the player's language. A process has one terminal, and so one language.

use std::io::{self, Write};
use std::sync::{Arc, PoisonError, RwLock};

use dee_model::locale::Language;

static LANGUAGE: RwLock<Option<Arc<Language>>> = RwLock::new(None);

pub(crate) fn set_language(language: Arc<Language>) {
    *LANGUAGE.write().unwrap_or_else(PoisonError::into_inner) = Some(language);
}

pub(crate) fn language() -> Arc<Language> {
    LANGUAGE.read().unwrap_or_else(PoisonError::into_inner).clone().unwrap_or_default()
}

/// Translates a line that is to be part of a longer one.
pub(crate) fn translate(text: &str) -> String {
    language().translate(text).into_owned()
}

/// Prints text from the world. Control characters in it could drive the terminal, so they become spaces.
pub(crate) fn say(text: impl AsRef<str>) {
    translate(text.as_ref())
        .lines()
        .for_each(|line| _ = writeln!(io::stdout(), "{}", line.replace(char::is_control, " ")));
}

pub(crate) fn say_indented(text: impl AsRef<str>) {
    say(format!("  {}", translate(text.as_ref())));
}

/// Joins words with "and".
pub(crate) fn all_of(words: Vec<String>) -> String {
    words
        .into_iter()
        .reduce(|first, second| dee_model::tr!("{first} and {second}", first = first, second = second))
        .unwrap_or_default()
}
