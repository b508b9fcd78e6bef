//! Folds a stretch of the log into the rows: in the database, a slice at a time, or all at once in memory.
//!
//! A row remembers the last log entry folded into it, so a fold that a crash cuts short can be done again.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use bytes::Bytes;
use dee_protocol::wire;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::change::{self, Changes, HEADER_BYTES, Operation};
use super::database::{self, BEFORE_ALL, Columns, Database, Entry, Header, Result, Row};
use super::{EntityRow, StoreError, Stored};

/// Bytes read, and bytes written, for each byte committed. Together they keep a fold ahead of the log.
const READ_RATIO: usize = 8;
const WRITE_RATIO: usize = 2;
/// The least that a commit counts as, so that a fold finishes in a quiet world too.
const MIN_SLICE_BYTES: usize = 4 << 10;
/// The most rows or log entries in one statement.
pub(super) const BATCH: usize = 4096;

struct Logged {
    entry: i64,
    operation: Operation,
    payload: Bytes,
}

/// One row's changes, from the last that replaces it.
#[derive(Default)]
struct Pending(SmallVec<[Logged; 1]>);

/// A fold in progress.
pub(super) struct Fold {
    /// The last log entry that has been read.
    read: i64,
    /// The last that this fold covers.
    through: i64,
    /// The changes that have been read, until all have.
    gathered: FxHashMap<Columns, Pending>,
    /// From then on, the rows still to be written, in order of key.
    rows: VecDeque<(Columns, Pending)>,
}

impl Fold {
    /// Starts on everything that is in the log now.
    pub(super) fn begin(header: &Header) -> Self {
        Self {
            read: header.folded,
            through: header.last,
            gathered: FxHashMap::default(),
            rows: VecDeque::new(),
        }
    }

    /// Does the work that a commit of this size pays for, and says whether the fold is finished.
    pub(super) fn advance(&mut self, database: &mut dyn Database, commit_bytes: usize) -> Result<bool> {
        let slice = commit_bytes.max(MIN_SLICE_BYTES);
        if self.read < self.through {
            self.read_log(database, slice * READ_RATIO)?;
            return Ok(false);
        }
        let mut allowance = slice * WRITE_RATIO;
        while allowance > 0 && !self.rows.is_empty() {
            self.write_rows(database, &mut allowance)?;
        }
        if self.rows.is_empty() {
            database.trim(self.through)?;
        }
        Ok(self.rows.is_empty())
    }

    /// Reads about this much, and says how much it was.
    fn read_log(&mut self, database: &mut dyn Database, enough_bytes: usize) -> Result<usize> {
        let mut bytes = 0;
        while bytes < enough_bytes && self.read < self.through {
            let through = self.through.min(self.read.saturating_add(BATCH as i64));
            let entries = database.entries(self.read, through, enough_bytes - bytes)?;
            if entries.is_empty() {
                return Err(self.next_entry("is missing"));
            }
            for entry in entries {
                bytes += entry.data.len();
                self.take_in(entry)?;
            }
        }
        if self.read == self.through {
            let mut rows = Vec::from_iter(mem::take(&mut self.gathered));
            rows.sort_unstable_by_key(|(key, _)| *key);
            self.rows = rows.into();
        }
        Ok(bytes)
    }

    fn take_in(&mut self, Entry { number, checksum, data }: Entry) -> Result<()> {
        if number != self.read + 1 {
            return Err(self.next_entry("is missing"));
        } else if checksum != database::entry_checksum(&data) {
            return Err(self.next_entry("fails its checksum"));
        }
        let data = Bytes::from(data);
        let mut rest = &data[..];
        while !rest.is_empty() {
            let (operation, key, payload) =
                change::take(&mut rest).ok_or_else(|| self.next_entry("is malformed"))?;
            let Pending(changes) = self.gathered.entry(database::columns(key)).or_default();
            if operation.replaces() {
                changes.clear();
            }
            changes.push(Logged { entry: number, operation, payload: data.slice_ref(payload) });
        }
        self.read = number;
        Ok(())
    }

    fn next_entry(&self, fault: &str) -> StoreError {
        StoreError::Damaged(format!("log entry {} {fault}", self.read + 1))
    }

    fn write_rows(&mut self, database: &mut dyn Database, allowance: &mut usize) -> Result<()> {
        let mut batch = Vec::new();
        while *allowance > 0
            && batch.len() < BATCH
            && let Some((key, pending)) = self.rows.pop_front()
        {
            *allowance = allowance.saturating_sub(pending.bytes());
            batch.push((key, pending));
        }
        let edited = batch.iter().filter(|(_, pending)| pending.needs_row()).map(|(key, _)| *key);
        let mut bases = BTreeMap::new();
        for row in database.rows(edited.collect())? {
            row.verify()?;
            bases.insert(row.key, row);
        }
        let (mut kept, mut deleted) = (Vec::new(), Vec::new());
        for (key, pending) in batch {
            match pending.apply(key, bases.get(&key))? {
                Some(data) => kept.push(Row::new(key, self.through, data.into())),
                None => deleted.push(key),
            }
        }
        database.put_rows(kept)?;
        database.delete_rows(deleted)
    }
}

impl Pending {
    fn bytes(&self) -> usize {
        self.0.iter().map(|change| change.payload.len() + HEADER_BYTES).sum()
    }

    fn needs_row(&self) -> bool {
        !self.0[0].operation.replaces()
    }

    /// What the changes make of a stored row; nothing if they delete it.
    fn apply(&self, key: Columns, stored: Option<&Row>) -> Result<Option<Bytes>> {
        let misfit = || StoreError::Damaged(format!("the log does not fit entity {}", key[1]));
        let (folded, base, edits) = match &self.0[..] {
            [Logged { operation: Operation::Delete, .. }] => return Ok(None),
            [Logged { operation: Operation::Put, payload, .. }] => return Ok(Some(payload.clone())),
            [Logged { operation: Operation::Put, payload, .. }, edits @ ..] => (0, &payload[..], edits),
            [Logged { operation: Operation::Delete, .. }, ..] => return Err(misfit()),
            edits => stored.map(|row| (row.folded, &row.data[..], edits)).ok_or_else(misfit)?,
        };
        let mut row: EntityRow = wire::decode(base).map_err(|_| misfit())?;
        for edit in edits.iter().filter(|edit| edit.entry > folded) {
            row.apply(edit.operation, &edit.payload).ok_or_else(misfit)?;
        }
        Ok(Some(wire::encode(&row)))
    }
}

/// Reads the rows as they would be with the whole log folded in, writing nothing. Also gives the log's size.
pub(super) fn read_all(database: &mut (dyn Database + 'static)) -> Result<(Stored, usize)> {
    let header = database.header()?;
    if header.folded < 0 || header.last < header.folded {
        return Err(StoreError::Damaged("its header does not fit its log".to_owned()));
    }
    let mut fold = Fold::begin(&header);
    let log_bytes = fold.read_log(database, usize::MAX)?;
    let mut logged = fold.rows.into_iter().peekable();
    let mut rows = Changes::default();
    let mut keep = |key: Columns, data: Option<&[u8]>| {
        let key = database::row_key(key)?;
        data.into_iter().for_each(|data| rows.push(Operation::Put, key, |bytes| bytes.extend(data)));
        Result::Ok(())
    };
    let mut page = database.rows_after(BEFORE_ALL, BATCH as i64)?;
    while let Some(last) = page.last() {
        for row in &page {
            row.verify()?;
            while let Some((key, pending)) = logged.next_if(|(key, _)| *key < row.key) {
                keep(key, pending.apply(key, None)?.as_deref())?;
            }
            match logged.next_if(|(key, _)| *key == row.key) {
                Some((key, pending)) => keep(key, pending.apply(key, Some(row))?.as_deref())?,
                None => keep(row.key, Some(&row.data))?,
            }
        }
        page = database.rows_after(last.key, BATCH as i64)?;
    }
    for (key, pending) in logged {
        keep(key, pending.apply(key, None)?.as_deref())?;
    }
    Ok((Stored { term: header.term, rows }, log_bytes))
}
