//! A game's languages: reading the gettext catalogues in `locales`, and listing the lines that they should translate.

mod catalogue;
pub(crate) mod extract;
mod languages;
mod lua_lines;
mod plural;
mod po;
pub(crate) mod template;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use dee_model::locale::{Locales, Translations};
use dee_script::Diagnostic;

use crate::pause::pause;
use crate::source::files::Files;
use crate::tree::report::Report;

/// A file that has been read without a mistake.
struct CatalogueFile {
    bytes: Bytes,
    locale: String,
    translations: Arc<Translations>,
}

thread_local! {
    /// The catalogues of the last load by path, so that the next reads only those that have changed.
    static LAST_LOADED: RefCell<BTreeMap<String, CatalogueFile>> = RefCell::default();
}

/// `source` is the locale that the game is written in.
pub(crate) async fn load(folder: &Files, source: &str, report: &Report) -> Locales {
    let (mut earlier, mut files) = (LAST_LOADED.take(), BTreeMap::<String, CatalogueFile>::new());
    for (path, _) in folder.under("locales", "po") {
        let bytes = folder.get(&path).expect("it has just been listed").clone();
        let file = match earlier.remove(&path).filter(|file| file.bytes == bytes) {
            Some(same) => Ok(same),
            None => {
                pause().await;
                catalogue::read(folder, &path).map(|(locale, translations)| CatalogueFile {
                    bytes,
                    locale,
                    translations: Arc::new(translations),
                })
            }
        };
        match file {
            Ok(file)
                if let Some((other, _)) = files.iter().find(|(_, other)| other.locale == file.locale) =>
            {
                let why = format!("{other} is for the same language, {:?}; keep one of them", file.locale);
                report.add(Diagnostic::new(path, 0, why));
            }
            Ok(file) => _ = files.insert(path, file),
            Err(mistakes) => mistakes.into_iter().for_each(|mistake| report.add(mistake)),
        }
    }
    let mut catalogues =
        BTreeMap::from_iter(files.values().map(|it| (it.locale.clone(), Arc::clone(&it.translations))));
    // A player who has picked another language must be able to pick this one again.
    if !catalogues.is_empty() {
        catalogues.entry(source.to_owned()).or_insert_with(|| Arc::new(catalogue::empty(source)));
    }
    LAST_LOADED.set(files);
    Locales { source: source.to_owned(), catalogues }
}
