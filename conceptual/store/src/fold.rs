//! Folds the log into the rows, a slice with each commit.
//!
//! A row remembers the last log entry folded into it, so a fold that a crash cuts short can be done again.

use std::collections::VecDeque;

use crate::database::{BATCH_BYTES, BATCH_ROWS, Database, KeyColumns, Result, Row, RowWriter};
use crate::log::{LogReader, PendingChanges};

/// The log is folded once it is this long. A longer log coalesces more writes, and delays a start more.
const FOLD_AFTER_BYTES: usize = 24 << 20;
/// The most of the log that one fold holds in memory. A fold that is done again has to cover what the interrupted
/// one did, which may have deleted rows, so lowering this is a change of format.
const MAX_FOLD_BYTES: usize = 32 << 20;
/// Bytes of changes written for each byte committed, which keeps a fold ahead of the log.
const WRITE_RATIO: usize = 2;
/// How many bytes of log are read, or of a row that has to be rewritten, for the cost of one byte of changes.
const LOG_READ_DISCOUNT: usize = 4;
const ROW_READ_DISCOUNT: usize = 8;
/// The least that a commit counts as, so that a fold finishes in a quiet world too.
const MIN_SLICE_BYTES: usize = 4 << 10;

/// Decides when to fold, and how much.
pub(super) struct FoldScheduler {
    fold: Option<Fold>,
    /// The size of the log.
    backlog: usize,
    threshold: usize,
}

impl Default for FoldScheduler {
    fn default() -> Self {
        Self { fold: None, backlog: 0, threshold: FOLD_AFTER_BYTES }
    }
}

impl FoldScheduler {
    pub(super) fn set_threshold(&mut self, bytes: usize) {
        self.threshold = bytes;
    }

    pub(super) fn backlog(&self) -> usize {
        self.backlog
    }

    /// Forgets any fold in progress, so that the next begins from what the store really has.
    pub(super) fn restart(&mut self, backlog: usize) {
        (self.fold, self.backlog) = (None, backlog);
    }

    pub(super) fn count(&mut self, logged_bytes: usize) {
        self.backlog += logged_bytes;
    }

    /// Whether there is folding to do once the log has grown by this much.
    pub(super) fn is_due(&self, more_bytes: usize) -> bool {
        self.fold.is_some() || self.backlog + more_bytes >= self.threshold.max(1)
    }

    /// Does the work that a commit of this size pays for.
    pub(super) fn advance(&mut self, database: &mut dyn Database, logged_bytes: usize) -> Result<()> {
        // Small edits to large rows cost far more to fold than to log, so the pace rises until the log stops growing.
        let urgency = (self.backlog / FOLD_AFTER_BYTES).max(1).saturating_pow(2);
        let mut budget_bytes = (logged_bytes.max(MIN_SLICE_BYTES) * WRITE_RATIO).saturating_mul(urgency);
        while budget_bytes > 0 && self.is_due(0) {
            let mut fold = self.fold.take().map_or_else(|| Fold::begin(database), Ok)?;
            if !fold.advance(database, &mut budget_bytes)? {
                self.fold = Some(fold);
            } else if fold.reader.bytes() == 0 {
                self.backlog = 0;
            } else {
                self.backlog = self.backlog.saturating_sub(fold.reader.bytes());
            }
        }
        Ok(())
    }
}

/// Empties the log.
pub(super) fn fold_all(database: &mut dyn Database) -> Result<()> {
    loop {
        let (mut fold, mut budget_bytes) = (Fold::begin(database)?, usize::MAX);
        if fold.reader.is_finished() {
            return Ok(());
        }
        fold.advance(database, &mut budget_bytes)?;
    }
}

/// A fold in progress. It reads its stretch of the log, and then writes each row once.
struct Fold {
    reader: LogReader,
    /// The rows still to be written, in order of key.
    rows: VecDeque<(KeyColumns, PendingChanges)>,
}

impl Fold {
    fn begin(database: &mut dyn Database) -> Result<Self> {
        Ok(Self { reader: LogReader::new(&database.header()?, MAX_FOLD_BYTES)?, rows: VecDeque::new() })
    }

    /// Works until it is finished, which it reports, or has spent the allowance.
    fn advance(&mut self, database: &mut dyn Database, budget_bytes: &mut usize) -> Result<bool> {
        if !self.reader.is_finished() {
            let before = self.reader.bytes();
            self.reader.read(database, budget_bytes.saturating_mul(LOG_READ_DISCOUNT))?;
            *budget_bytes = budget_bytes.saturating_sub((self.reader.bytes() - before) / LOG_READ_DISCOUNT);
            if !self.reader.is_finished() {
                return Ok(false);
            }
            self.rows = self.reader.take_changes();
        }
        while *budget_bytes > 0 && !self.rows.is_empty() {
            *budget_bytes = budget_bytes.saturating_sub(self.write_batch(database, *budget_bytes)?);
        }
        if self.rows.is_empty() {
            database.trim(self.reader.last_entry())?;
        }
        Ok(self.rows.is_empty())
    }

    /// Writes at least one row, and gives the cost.
    fn write_batch(&mut self, database: &mut dyn Database, budget_bytes: usize) -> Result<usize> {
        let (mut count, mut bytes) = (0, 0);
        while bytes < budget_bytes.min(BATCH_BYTES) && count < self.rows.len().min(BATCH_ROWS) {
            bytes += self.rows[count].1.bytes();
            count += 1;
        }
        let edited = self.rows.range(..count).filter(|(_, pending)| pending.needs_row()).map(|(key, _)| *key);
        let enough_bytes = budget_bytes.saturating_mul(ROW_READ_DISCOUNT).min(BATCH_BYTES);
        let bases = database.rows(edited.collect(), enough_bytes)?;
        let base_bytes: usize = bases.iter().map(|row| row.data.len()).sum();
        if let Some(last) = bases.last().filter(|_| base_bytes >= enough_bytes) {
            count = self.rows.partition_point(|(key, _)| *key <= last.key);
        }
        let (mut bases, mut writer) = (bases.into_iter().peekable(), RowWriter::default());
        let (through, mut cost) = (self.reader.last_entry(), base_bytes / ROW_READ_DISCOUNT);
        for (key, pending) in self.rows.drain(..count) {
            let base = bases.next_if(|row| row.key == key);
            base.iter().try_for_each(Row::verify)?;
            // An interrupted fold of format 2 may have gone further than this one.
            let folded = base.as_ref().map_or(through, |row| row.folded.max(through));
            match pending.apply(key, base.as_ref())? {
                Some(data) => writer.put(database, Row::new(key, folded, data.into()))?,
                None => writer.delete(database, key)?,
            }
            cost += pending.bytes();
        }
        writer.flush(database)?;
        Ok(cost)
    }
}
