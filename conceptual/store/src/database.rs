//! What a store asks of SQLite or PostgreSQL: a header, a log and rows, with a checksum on every blob.

use std::mem;
use std::ops::Range;

use dee_model::ids::Term;

use crate::change::{RowKey, RowKind};
use crate::error::StoreError;

pub(super) type Result<T> = std::result::Result<T, StoreError>;

/// A row's key as the columns that it is sorted by.
pub(super) type KeyColumns = [i64; 3];

/// Sorts before every key.
pub(super) const BEFORE_ALL: KeyColumns = [-1, 0, 0];

pub(super) const ALL_KINDS: Range<i64> = i64::MIN..i64::MAX;

/// The most rows or log entries in one statement, and the size at which it takes no more.
pub(super) const BATCH_ROWS: usize = 4096;
pub(super) const BATCH_BYTES: usize = 8 << 20;

pub(super) struct Header {
    pub(super) term: Term,
    /// The last log entry that has been folded and deleted.
    pub(super) folded: i64,
    /// The last log entry ever appended.
    pub(super) last: i64,
}

pub(super) struct Entry {
    pub(super) number: i64,
    pub(super) checksum: i64,
    pub(super) data: Vec<u8>,
}

pub(super) struct Row {
    pub(super) key: KeyColumns,
    /// The last log entry that was folded into it.
    pub(super) folded: i64,
    pub(super) checksum: i64,
    pub(super) data: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// Sees one moment of the store, and holds up no writer.
    Read,
    Write,
}

/// The tables of a store. Each call is atomic; [`transact`] joins several.
pub(super) trait Database: Send {
    fn begin(&mut self, access: Access) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn roll_back(&mut self) -> Result<()>;

    fn format(&mut self) -> Result<u32>;
    fn set_format(&mut self, format: u32) -> Result<()>;
    /// Gives the tables of format 2 today's layout, and leaves their contents as they are.
    fn upgrade_tables(&mut self) -> Result<()>;
    /// Overwrites what deleted rows have left in the database's files, if a client of it can.
    fn overwrite_free_space(&mut self) -> Result<()> {
        Ok(())
    }
    fn header(&mut self) -> Result<Header>;
    fn set_term(&mut self, term: Term) -> Result<()>;
    /// Deletes the log and every row.
    fn reset(&mut self, format: u32, term: Term) -> Result<()>;

    /// Adds a log entry if the store is at this term, and says whether it was.
    fn append(&mut self, term: Term, checksum: i64, data: &[u8]) -> Result<bool>;
    /// The entries in a range, in order, up to the first that brings their size to `enough_bytes`.
    fn entries(&mut self, after: i64, through: i64, enough_bytes: usize) -> Result<Vec<Entry>>;
    /// Deletes the log up to an entry, all of which has been folded.
    fn trim(&mut self, through: i64) -> Result<()>;

    /// Those of these rows that exist, up to the first that brings their size to `enough_bytes`. Both the keys and
    /// the rows are in order.
    fn rows(&mut self, keys: Vec<KeyColumns>, enough_bytes: usize) -> Result<Vec<Row>>;
    /// Visits the rows of some kinds in order of key, holding only a batch of them at a time.
    fn scan(&mut self, kinds: Range<i64>, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;
    fn put_rows(&mut self, rows: Vec<Row>) -> Result<()>;
    fn delete_rows(&mut self, keys: Vec<KeyColumns>) -> Result<()>;
}

/// Writes and deletes rows in batches. A key may be given only once between flushes.
#[derive(Default)]
pub(super) struct RowWriter {
    put: Vec<Row>,
    deleted: Vec<KeyColumns>,
    bytes: usize,
}

impl RowWriter {
    pub(super) fn put(&mut self, database: &mut dyn Database, row: Row) -> Result<()> {
        self.bytes += row.data.len();
        self.put.push(row);
        self.flush_if_full(database)
    }

    pub(super) fn delete(&mut self, database: &mut dyn Database, key: KeyColumns) -> Result<()> {
        self.deleted.push(key);
        self.flush_if_full(database)
    }

    fn flush_if_full(&mut self, database: &mut dyn Database) -> Result<()> {
        let is_full = self.bytes >= BATCH_BYTES || self.put.len() + self.deleted.len() >= BATCH_ROWS;
        if is_full { self.flush(database) } else { Ok(()) }
    }

    pub(super) fn flush(&mut self, database: &mut dyn Database) -> Result<()> {
        let Self { put, deleted, .. } = mem::take(self);
        if !put.is_empty() {
            database.put_rows(put)?;
        }
        if deleted.is_empty() { Ok(()) } else { database.delete_rows(deleted) }
    }
}

/// Gives a new store its first contents, in the transaction that makes its tables.
pub(super) type Initializer<'a> = &'a mut dyn FnMut(&mut dyn Database) -> Result<()>;

/// Does all of `work`, durably, or none of it.
pub(super) fn transact<D: Database + ?Sized, T>(
    database: &mut D,
    access: Access,
    work: impl FnOnce(&mut D) -> Result<T>,
) -> Result<T> {
    database.begin(access)?;
    let outcome = work(database).and_then(|result| database.commit().map(|()| result));
    if outcome.is_err() {
        // This fails if the database has given up the transaction itself, and the first error says why.
        _ = database.roll_back();
    }
    outcome
}

pub(super) fn columns(key: RowKey) -> KeyColumns {
    [key.0 as i64, key.1.cast_signed(), key.2.cast_signed()]
}

pub(super) fn row_key([kind, first, second]: KeyColumns) -> Result<RowKey> {
    let kind = u8::try_from(kind).ok().and_then(RowKind::numbered);
    let kind = kind.ok_or_else(|| StoreError::Damaged("a row is of no known kind".to_owned()))?;
    Ok(RowKey(kind, first.cast_unsigned(), second.cast_unsigned()))
}

pub(super) fn entry_checksum(data: &[u8]) -> i64 {
    crc32fast::hash(data).into()
}

impl Row {
    pub(super) fn new(key: KeyColumns, folded: i64, data: Vec<u8>) -> Self {
        let row = Self { key, folded, checksum: 0, data };
        Self { checksum: row.expected_checksum(), ..row }
    }

    fn expected_checksum(&self) -> i64 {
        let [kind, first, second] = self.key;
        let mut hasher = crc32fast::Hasher::new();
        hasher.update([kind, first, second, self.folded].map(i64::to_le_bytes).as_flattened());
        hasher.update(&self.data);
        hasher.finalize().into()
    }

    pub(super) fn verify(&self) -> Result<()> {
        if self.checksum == self.expected_checksum() {
            return Ok(());
        }
        let RowKey(kind, number, _) = row_key(self.key)?;
        Err(StoreError::Damaged(format!("{kind} {number} fails its checksum")))
    }
}
