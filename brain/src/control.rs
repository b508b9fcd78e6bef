//! How another thread follows and stops a running swarm.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use dee_protocol::ids::EntityId;

/// A handle on a swarm. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    stopped: AtomicBool,
    measuring: AtomicBool,
    watched: Mutex<Vec<EntityId>>,
}

impl Control {
    /// Has the bots quit, and the swarm report what it has measured so far.
    pub fn stop(&self) {
        self.0.stopped.store(true, Ordering::Relaxed);
    }

    /// Whether the measuring window is open.
    pub fn is_measuring(&self) -> bool {
        self.0.measuring.load(Ordering::Relaxed)
    }

    /// The other avatars that the watchers could see a moment ago.
    pub fn watched(&self) -> Vec<EntityId> {
        self.0.watched.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.0.stopped.load(Ordering::Relaxed)
    }

    pub(crate) fn set_measuring(&self, measuring: bool) {
        self.0.measuring.store(measuring, Ordering::Relaxed);
    }

    pub(crate) fn set_watched(&self, watched: Vec<EntityId>) {
        *self.0.watched.lock().unwrap_or_else(PoisonError::into_inner) = watched;
    }
}
