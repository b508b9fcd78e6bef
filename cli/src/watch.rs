//! Noticing that a game folder has been saved, once for each save and only when its files are whole.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use dee_conceptual::content::ASSET_EXTENSIONS;
use dee_conceptual::{Diagnostic, Folder};
use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RemoveKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

/// A save may be several writes and renames, so the folder is read only after this long without one.
const QUIET: Duration = Duration::from_millis(100);
/// How long the folder is left unread for a file that has been written to and is still open, or for a
/// stream of changes that never pauses.
const MAX_SETTLING: Duration = Duration::from_secs(5);
const CONTENT_EXTENSIONS: [&str; 5] = ["lua", "toml", "csv", "xlsx", "ods"];

type Reading = Result<Folder, Vec<Diagnostic>>;

pub(crate) struct Watcher {
    game: PathBuf,
    inner: RecommendedWatcher,
    events: Receiver<Event>,
    /// Files that have been written to and not yet closed.
    unfinished: BTreeSet<PathBuf>,
    last: Reading,
}

impl Watcher {
    pub(crate) fn new(game: &Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let cannot_watch = || format!("cannot watch {}", game.display());
        let mut inner = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if let Some(event) = event.ok().filter(may_change_content) {
                _ = sender.send(event);
            }
        })
        .with_context(cannot_watch)?;
        inner.watch(game, RecursiveMode::Recursive).with_context(cannot_watch)?;
        let last = Folder::read(game);
        let mut watcher = Self { game: game.to_owned(), inner, events, unfinished: BTreeSet::new(), last };
        watcher.watch_packages();
        Ok(watcher)
    }

    /// Waits until the folder holds something other than when it was last read.
    pub(crate) fn next_change(&mut self) -> Reading {
        loop {
            let first = self.events.recv().expect("the watcher that sends them is a field");
            let reading = self.read_once_settled(first);
            if reading != self.last {
                self.last = reading.clone();
                self.watch_packages();
                return reading;
            }
        }
    }

    fn read_once_settled(&mut self, mut event: Event) -> Reading {
        let deadline = Instant::now() + MAX_SETTLING;
        loop {
            self.track(event);
            let left = deadline.saturating_duration_since(Instant::now());
            let wait = if self.unfinished.is_empty() { QUIET.min(left) } else { left };
            match self.events.recv_timeout(wait) {
                Ok(next) if !left.is_zero() => event = next,
                _ => {
                    let reading = Folder::read(&self.game);
                    // A save that began during the read may have been caught halfway.
                    match self.events.try_recv() {
                        Ok(next) => event = next,
                        Err(_) => {
                            self.unfinished.clear();
                            return reading;
                        }
                    }
                }
            }
        }
    }

    fn track(&mut self, event: Event) {
        for path in event.paths {
            match event.kind {
                EventKind::Modify(ModifyKind::Data(_)) => _ = self.unfinished.insert(path),
                EventKind::Modify(ModifyKind::Metadata(_)) | EventKind::Create(_) => {}
                _ => _ = self.unfinished.remove(&path),
            }
        }
    }

    /// A package named by its path may lie outside the game's folder.
    fn watch_packages(&mut self) {
        let paths = self.last.iter().flat_map(Folder::package_paths);
        // A bundled package is in no folder.
        for path in paths.filter(|path| self.game.join(path).is_dir()) {
            if let Err(error) = self.inner.watch(&self.game.join(&path), RecursiveMode::Recursive) {
                tracing::warn!("cannot watch the package {path}: {error}; use `dee reload` after saving it");
            }
        }
    }
}

/// Leaves out reads, and the writes of editors' swap files, logs and a data folder inside the game's.
fn may_change_content(event: &Event) -> bool {
    let is_content = |path: &PathBuf| {
        path.extension().is_some_and(|found| {
            CONTENT_EXTENSIONS.iter().chain(ASSET_EXTENSIONS).any(|known| found.eq_ignore_ascii_case(known))
        })
    };
    match event.kind {
        EventKind::Create(CreateKind::Folder)
        | EventKind::Remove(RemoveKind::Folder)
        | EventKind::Modify(ModifyKind::Name(_)) => true,
        EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write) => false,
        _ => event.need_rescan() || event.paths.iter().any(is_content),
    }
}
