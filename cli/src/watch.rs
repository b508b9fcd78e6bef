//! Noticing that a game folder has been saved, once for each save and only when its files are whole.
//!
//! The system's events report a change at once, but they follow the folders that were there when watching began. So
//! the files are also polled, which notices a folder that has been replaced and a change behind a link.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use dee_compiler::{Diagnostic, Folder, FolderStamp};
use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RemoveKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

/// A save may be several writes and renames, so the folder is read only after this long without one.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// How long the folder is left unread for a file that has been written to and is still open, or for a
/// stream of changes that never pauses.
const MAX_SETTLING: Duration = Duration::from_secs(5);
/// The time between two polls, and how long files that may be unwatched must stay the same before they are read.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Polling a large game waits this many times as long as it works.
const POLL_IDLE_FACTOR: u32 = 20;

type FolderRead = Result<Folder, Vec<Diagnostic>>;

pub(crate) struct Watcher {
    game: PathBuf,
    /// The packages of the last folder that could be read. One may lie outside the game's folder.
    packages: Vec<String>,
    _watches: RecommendedWatcher,
    sender: Sender<Event>,
    events: Receiver<Event>,
    /// Files that have been written to and not yet closed.
    unfinished: BTreeSet<PathBuf>,
    last: Option<FolderRead>,
    /// Taken just before `last` was read.
    stamp: FolderStamp,
}

impl Watcher {
    pub(crate) fn new(game: &Path) -> Result<Self> {
        // The working directory may be the folder that is replaced.
        let (game, (sender, events)) = (std::path::absolute(game)?, mpsc::channel());
        let packages = Folder::read(&game).map(|folder| folder.package_paths()).unwrap_or_default();
        let _watches = watch(&game, &packages, sender.clone())?;
        let (stamp, last) = (FolderStamp::of(&game, &packages), Some(Folder::read(&game)));
        Ok(Self { game, packages, _watches, sender, events, unfinished: BTreeSet::new(), last, stamp })
    }

    /// Waits until the folder holds something other than when it was last read.
    pub(crate) fn next_change(&mut self) -> FolderRead {
        loop {
            let first = self.next_event();
            let read = self.read_once_settled(first);
            if let Some(packages) = read.iter().map(Folder::package_paths).find(|it| *it != self.packages) {
                self.packages = packages;
                self.rewatch();
            }
            if Some(&read) != self.last.as_ref() {
                self.last = Some(read.clone());
                return read;
            }
        }
    }

    /// Makes the next save count as a change, even if it changes nothing.
    pub(crate) fn forget(&mut self) {
        self.last = None;
    }

    /// Gives nothing for a change that only a poll has noticed.
    fn next_event(&self) -> Option<Event> {
        let mut wait = POLL_INTERVAL;
        loop {
            if let Ok(event) = self.events.recv_timeout(wait) {
                return Some(event);
            }
            let began = Instant::now();
            if FolderStamp::of(&self.game, &self.packages) != self.stamp {
                return self.events.try_recv().ok();
            }
            wait = POLL_INTERVAL.max(began.elapsed() * POLL_IDLE_FACTOR);
        }
    }

    fn read_once_settled(&mut self, mut event: Option<Event>) -> FolderRead {
        let (deadline, is_unwatched) = (Instant::now() + MAX_SETTLING, event.is_none());
        loop {
            event.into_iter().for_each(|event| self.track(event));
            let left = deadline.saturating_duration_since(Instant::now());
            let wait = if self.unfinished.is_empty() { DEBOUNCE.min(left) } else { left };
            event = self.events.recv_timeout(wait).ok().filter(|_| !left.is_zero());
            if event.is_some() {
                continue;
            }
            let mut stamp = FolderStamp::of(&self.game, &self.packages);
            if is_unwatched || !stamp.has_layout_of(&self.stamp) {
                stamp = self.until_still(stamp, deadline);
                self.rewatch();
            }
            self.stamp = stamp;
            let read = Folder::read(&self.game);
            // A save that began during the read may have been caught halfway.
            event = self.events.try_recv().ok();
            if event.is_none() {
                self.unfinished.clear();
                return read;
            }
        }
    }

    /// Waits out a copy that sends no events. Half a game must not go live, so the deadline holds only while no
    /// file comes or goes.
    fn until_still(&self, mut stamp: FolderStamp, deadline: Instant) -> FolderStamp {
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let before = std::mem::replace(&mut stamp, FolderStamp::of(&self.game, &self.packages));
            if stamp == before || Instant::now() > deadline && stamp.has_layout_of(&before) {
                return stamp;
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

    /// If the folder is away just now, polling notices its return.
    fn rewatch(&mut self) {
        if let Ok(watches) = watch(&self.game, &self.packages, self.sender.clone()) {
            self._watches = watches;
        }
    }
}

fn watch(game: &Path, packages: &[String], sender: Sender<Event>) -> Result<RecommendedWatcher> {
    let cannot_watch = || format!("cannot watch {}", game.display());
    let mut watches = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if let Some(event) = event.ok().filter(may_change_content) {
            _ = sender.send(event);
        }
    })
    .with_context(cannot_watch)?;
    watches.watch(game, RecursiveMode::Recursive).with_context(cannot_watch)?;
    // A bundled package is in no folder, and one that cannot be watched is still polled.
    packages.iter().for_each(|path| _ = watches.watch(&game.join(path), RecursiveMode::Recursive));
    Ok(watches)
}

/// Leaves out reads, and the writes of editors' swap files, logs and a data folder inside the game's.
fn may_change_content(event: &Event) -> bool {
    match event.kind {
        EventKind::Create(CreateKind::Folder)
        | EventKind::Remove(RemoveKind::Folder)
        | EventKind::Modify(ModifyKind::Name(_)) => true,
        EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write) => false,
        _ => event.need_rescan() || event.paths.iter().any(|path| FolderStamp::is_content(path)),
    }
}
