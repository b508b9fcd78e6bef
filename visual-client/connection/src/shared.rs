//! A connection that the network thread, the asset thread and their user all lock.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::connection::Connection;

pub(crate) struct SharedConnection {
    connection: Mutex<Connection>,
    changed: Condvar,
}

impl SharedConnection {
    pub(crate) fn new(connection: Connection) -> Self {
        Self { connection: connection.into(), changed: Condvar::new() }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes every caller of [`Self::wait_while`].
    pub(crate) fn notify(&self) {
        self.changed.notify_all();
    }

    pub(crate) fn wait_while(
        &self,
        timeout: Duration,
        waiting: impl Fn(&Connection) -> bool,
    ) -> MutexGuard<'_, Connection> {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |connection| waiting(connection));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
