//! The messages that depend on a reader's locale, each encoded once for all who read the same catalogues.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::message::ToClient;
use dee_model::catalog::Catalog;
use dee_model::theme::TitleScreen;
use dee_model::{locale, wire};

#[derive(Debug, Default)]
pub(crate) struct Languages {
    catalog: Arc<Catalog>,
    page_url: Option<String>,
    /// By the locales of the catalogues that each has, so that no client can add to them without end.
    languages: BTreeMap<Vec<String>, Bytes>,
    titles: BTreeMap<Vec<String>, Bytes>,
}

impl Languages {
    pub(crate) fn set_page_url(&mut self, url: String) {
        self.page_url = Some(url);
        self.titles.clear();
    }

    /// Says whether players need their languages again.
    pub(crate) fn set_catalog(&mut self, catalog: Arc<Catalog>) -> bool {
        let (had_catalogues, changed) = (self.has_catalogues(), self.catalog.locales != catalog.locales);
        *self = Self { catalog, page_url: self.page_url.take(), ..Self::default() };
        changed && (had_catalogues || self.has_catalogues())
    }

    pub(crate) fn has_catalogues(&self) -> bool {
        !self.catalog.locales.catalogues.is_empty()
    }

    /// The encoded [`ToClient::Language`].
    pub(crate) fn message(&mut self, locale: Option<&str>) -> Bytes {
        let key = self.key(locale);
        let encode = || wire::encode(&ToClient::Language(self.catalog.locales.language(locale)));
        self.languages.entry(key).or_insert_with(encode).clone()
    }

    /// The encoded [`ToClient::Title`].
    pub(crate) fn title(&mut self, locale: Option<&str>) -> Bytes {
        let key = self.key(locale);
        let encode = || {
            let screen = TitleScreen { page_url: self.page_url.clone(), ..self.catalog.title_screen(locale) };
            wire::encode(&ToClient::Title(screen.into()))
        };
        self.titles.entry(key).or_insert_with(encode).clone()
    }

    fn key(&self, locale: Option<&str>) -> Vec<String> {
        let locales = &self.catalog.locales;
        let wanted = locale::fallbacks(locale.unwrap_or(&locales.source));
        wanted.into_iter().filter(|it| locales.catalogues.contains_key(*it)).map(str::to_owned).collect()
    }
}
