//! How another thread follows and stops a running swarm.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use dee_model::brains::BrainFiles;
use dee_model::ids::{ContentVersion, EntityId};

/// A handle on a swarm. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct SwarmHandle(Arc<SwarmState>);

#[derive(Debug, Default)]
struct SwarmState {
    stopped: AtomicBool,
    measuring: AtomicBool,
    avatars: Mutex<Vec<EntityId>>,
    content_version: AtomicU64,
    brains: Mutex<Option<BrainFiles>>,
}

impl SwarmHandle {
    /// Has the bots quit, and the swarm report what it has measured so far.
    pub fn stop(&self) {
        self.0.stopped.store(true, Ordering::Relaxed);
    }

    /// Whether the measuring window is open.
    pub fn is_measuring(&self) -> bool {
        self.0.measuring.load(Ordering::Relaxed)
    }

    /// The avatars of the bots that were in when the measuring window opened.
    pub fn avatars(&self) -> Vec<EntityId> {
        self.0.avatars.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The latest content that bots with a brain have heard of.
    pub fn content_version(&self) -> ContentVersion {
        ContentVersion(self.0.content_version.load(Ordering::Relaxed))
    }

    /// Has them play by these files from now on.
    pub fn reload(&self, files: BrainFiles) {
        *self.0.brains.lock().unwrap_or_else(PoisonError::into_inner) = Some(files);
    }

    /// Says which content the bots have, and takes any files that are waiting.
    pub(crate) fn take_brains(&self, version: ContentVersion) -> Option<BrainFiles> {
        self.0.content_version.store(version.0, Ordering::Relaxed);
        self.0.brains.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.0.stopped.load(Ordering::Relaxed)
    }

    pub(crate) fn set_measuring(&self, measuring: bool) {
        self.0.measuring.store(measuring, Ordering::Relaxed);
    }

    pub(crate) fn set_avatars(&self, avatars: Vec<EntityId>) {
        *self.0.avatars.lock().unwrap_or_else(PoisonError::into_inner) = avatars;
    }
}
