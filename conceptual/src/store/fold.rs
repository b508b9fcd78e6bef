//! Folds a stretch of the log into the rows, a slice at a time, writing each row once.
//!
//! A row remembers the last log entry folded into it, so a fold that a crash cuts short can be done again.

use std::collections::BTreeMap;

use bytes::Bytes;
use dee_protocol::wire;
use smallvec::SmallVec;

use super::change::{self, Operation};
use super::sqlite::Database;
use super::{EntityRow, RowKey, StoreError};

/// Bytes read, and bytes written, for each byte committed. Together they keep a fold ahead of the log.
const READ_RATIO: usize = 8;
const WRITE_RATIO: usize = 2;
/// The least that a commit counts as, so that a fold finishes in a quiet world too.
const MIN_SLICE_BYTES: usize = 4 << 10;

struct Logged {
    entry: u64,
    operation: Operation,
    payload: Bytes,
}

/// A fold in progress.
pub(super) struct Fold {
    /// The last log entry that has been read.
    read: u64,
    /// The last that this fold covers.
    through: u64,
    /// Each row's changes, from the last that replaces it.
    rows: BTreeMap<RowKey, SmallVec<[Logged; 1]>>,
}

impl Fold {
    /// Starts on everything that is in the log now.
    pub(super) fn begin(database: &Database) -> Result<Self, StoreError> {
        Ok(Self { read: database.header()?.folded, through: database.last_entry()?, rows: BTreeMap::new() })
    }

    /// Does the work that a commit of this size pays for, and says whether the fold is finished.
    pub(super) fn advance(&mut self, database: &Database, commit_bytes: usize) -> Result<bool, StoreError> {
        let slice = commit_bytes.max(MIN_SLICE_BYTES);
        if self.read < self.through {
            self.read_log(database, slice.saturating_mul(READ_RATIO))?;
            return Ok(false);
        }
        let mut allowance = slice.saturating_mul(WRITE_RATIO);
        while allowance > 0 {
            let Some((key, changes)) = self.rows.pop_first() else {
                database.trim(self.through)?;
                return Ok(true);
            };
            allowance =
                allowance.saturating_sub(changes.iter().map(|change| change.payload.len() + 22).sum());
            self.write_row(database, key, &changes)?;
        }
        Ok(false)
    }

    fn read_log(&mut self, database: &Database, mut allowance: usize) -> Result<(), StoreError> {
        while allowance > 0 && self.read < self.through {
            self.read += 1;
            let entry = Bytes::from(database.entry(self.read)?);
            allowance = allowance.saturating_sub(entry.len());
            let mut rest = &entry[..];
            while !rest.is_empty() {
                let (operation, key, payload) = change::take(&mut rest)
                    .ok_or_else(|| StoreError::Damaged(format!("log entry {} is malformed", self.read)))?;
                let changes = self.rows.entry(key).or_default();
                if matches!(operation, Operation::Put | Operation::Delete) {
                    changes.clear();
                }
                changes.push(Logged { entry: self.read, operation, payload: entry.slice_ref(payload) });
            }
        }
        Ok(())
    }

    fn write_row(&self, database: &Database, key: RowKey, changes: &[Logged]) -> Result<(), StoreError> {
        let misfit = || StoreError::Damaged(format!("the log does not fit entity {}", key.1));
        let (folded, base, edits) = match changes {
            [Logged { operation: Operation::Delete, .. }] => return database.delete_row(key),
            [Logged { operation: Operation::Put, payload, .. }] => {
                return database.put_row(key, self.through, payload);
            }
            [Logged { operation: Operation::Put, payload, .. }, edits @ ..] => (0, payload.clone(), edits),
            edits => {
                let (folded, row) = database.row(key)?.ok_or_else(misfit)?;
                (folded, row.into(), edits)
            }
        };
        let mut row: EntityRow = wire::decode(&base).map_err(|_| misfit())?;
        for edit in edits.iter().filter(|edit| edit.entry > folded) {
            row.apply(edit.operation, &edit.payload).ok_or_else(misfit)?;
        }
        database.put_row(key, self.through, &wire::encode(&row))
    }
}
