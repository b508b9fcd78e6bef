//! Which language a request asks for.

use axum::http::{HeaderMap, header};
use dee_model::locale::{self, Locales};

const MAX_LANGUAGES: usize = 16;

/// The locales of `Accept-Language`, the most wanted first.
pub(crate) fn wanted(headers: &HeaderMap) -> Vec<String> {
    let list = headers.get(header::ACCEPT_LANGUAGE).and_then(|list| list.to_str().ok()).unwrap_or_default();
    let mut weighted = Vec::from_iter(list.split(',').take(MAX_LANGUAGES).filter_map(|entry| {
        let (tag, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
        let weight: f32 = weight.split_once('=')?.1.trim().parse().ok()?;
        locale::normalise(tag.trim()).filter(|_| weight > 0.0).map(|locale| (weight, locale))
    }));
    weighted.sort_by(|a, b| b.0.total_cmp(&a.0));
    weighted.into_iter().map(|(_, locale)| locale).collect()
}

/// The first of them that a game has, or else the first.
pub(crate) fn choose<'a>(wanted: &'a [String], game: &Locales) -> Option<&'a str> {
    let has = |locale: &str| {
        game.catalogues.contains_key(locale) || locale::fallbacks(&game.source).contains(&locale)
    };
    let known = wanted.iter().find(|locale| locale::fallbacks(locale).into_iter().any(has));
    known.or(wanted.first()).map(String::as_str)
}
