//! Fetches a server's title screen and its assets, on a thread of its own.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::Result;
use bevy::prelude::*;
use dee_connection::{DiskCache, Server, TitleVisit};
use dee_model::asset::Hash;
use dee_model::theme::TitleScreen;

use super::joining::open_cache;

pub(super) struct TitleFetch {
    pub(super) locale: Option<String>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    screen: OnceLock<Arc<TitleScreen>>,
    /// It has all the assets that could be downloaded.
    cache: OnceLock<DiskCache>,
}

impl TitleFetch {
    pub(super) fn start(server: &Server, locale: Option<&str>) -> Self {
        let fetch = Self { locale: locale.map(str::to_owned), progress: Arc::default() };
        let (server, locale, progress) = (server.clone(), fetch.locale.clone(), fetch.progress.clone());
        thread::spawn(move || {
            if let Err(error) = progress.fetch(&server, locale.as_deref()) {
                warn!("cannot show the game's title screen: {error:#}");
            }
        });
        fetch
    }

    pub(super) fn screen(&self) -> Option<&Arc<TitleScreen>> {
        self.progress.screen.get()
    }

    /// Where one of the screen's assets is, once the download has ended.
    pub(super) fn file(&self, hash: Hash) -> Option<PathBuf> {
        Some(self.progress.cache.get()?.path(hash))
    }
}

impl Progress {
    fn fetch(&self, server: &Server, locale: Option<&str>) -> Result<()> {
        let visit = TitleVisit::open(server, locale)?;
        _ = self.screen.set(Arc::new(visit.screen().clone()));
        let mut cache = open_cache()?;
        let outcome = visit.download(&mut cache);
        _ = self.cache.set(cache);
        Ok(outcome?)
    }
}
