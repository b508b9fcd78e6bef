//! Locks and blocking work.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::problem::{Problem, Result};

/// Ignores poisoning, since nothing here leaves its data half changed when it panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs something that waits, off the thread that serves requests.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Problem::unavailable)?
}
