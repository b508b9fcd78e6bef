//! The file beside a SQLite store that keeps it to one writer, and notes the last commit that was confirmed.
//!
//! SQLite takes damage to its write-ahead log for a write that a crash cut short, and silently drops every
//! later commit. The note shows that up. It follows each sync and is never synced itself, so it can be behind
//! the store but not ahead of it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::database::Result;
use crate::error::StoreError;

/// The lock lasts until the process ends, however it ends.
pub(super) struct LockFile {
    file: File,
    noted: bool,
}

impl LockFile {
    pub(super) fn path(store: &Path) -> PathBuf {
        store.with_added_extension("lock")
    }

    pub(super) fn take(store: &Path) -> Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(Self::path(store))?;
        match file.try_lock() {
            Ok(()) => Ok(Self { file, noted: false }),
            Err(TryLockError::WouldBlock) => Err(StoreError::InUse),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// The last log entry known to have been durable, if the store was not closed in good order.
    pub(super) fn last_confirmed(store: &Path) -> Option<i64> {
        fs::read_to_string(Self::path(store)).ok()?.trim().parse().ok()
    }

    pub(super) fn note(&mut self, entry: i64) {
        self.noted = true;
        // The commit is durable whether or not there is room for this.
        _ = dee_os::overwrite(&self.file, format!("{entry:20}\n").as_bytes());
    }

    /// Forgets the note for good, before the log is numbered afresh.
    pub(super) fn clear(&self) -> Result<()> {
        self.file.set_len(0)?;
        Ok(self.file.sync_all()?)
    }
}

impl Drop for LockFile {
    /// A store that is closed is one file again, which may be swapped for an older copy.
    fn drop(&mut self) {
        if self.noted {
            _ = self.file.set_len(0);
        }
        // Closing alone would leave it locked while a child that another thread has forked is yet to exec.
        _ = self.file.unlock();
    }
}
