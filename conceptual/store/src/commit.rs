//! A group of transactions, and how it becomes log entries.

use dee_model::ids::Term;
use rustc_hash::FxHashMap;

use crate::change::{Changes, Operation, RowKey};
use crate::database::{Database, Result, Row, RowWriter};
use crate::error::StoreError;
use crate::{change, database, log};

/// A larger commit is split into several log entries, since neither database takes a value of over 1 GB and a fold
/// reads whole entries. A single change is never split; the largest is an entity.
const MAX_ENTRY_BYTES: usize = 4 << 20;

/// A group of transactions, which are stored together or not at all.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The term that the store must be at, or the commit is refused.
    pub follows: Term,
    pub term: Term,
    pub changes: Changes,
}

impl Commit {
    /// A commit of any bytes at all, for testing what reads the log.
    #[doc(hidden)]
    pub fn from_log(follows: Term, term: Term, entry: Vec<u8>) -> Self {
        Self { follows, term, changes: Changes(entry) }
    }

    /// Its changes, as the log has them.
    pub fn log_entry(&self) -> &[u8] {
        &self.changes.0
    }

    pub fn bytes(&self) -> usize {
        self.changes.bytes()
    }

    /// Whether it is atomic without a database transaction.
    pub(super) fn is_one_statement(&self) -> bool {
        self.term == self.follows && self.is_one_entry()
    }

    fn is_one_entry(&self) -> bool {
        self.bytes() <= MAX_ENTRY_BYTES && !self.each_change().any(|(_, key, _)| key.0.is_archived())
    }

    /// Stops at the first that is malformed.
    fn each_change(&self) -> impl Iterator<Item = (Operation, RowKey, &[u8])> {
        let mut rest = self.log_entry();
        std::iter::from_fn(move || change::take(&mut rest))
    }

    /// Writes it if the store is at the term that it follows, and says how much the log has grown.
    pub(super) fn write_to(&self, database: &mut dyn Database) -> Result<usize> {
        let logged = if self.is_one_entry() {
            self.append(database, self.log_entry())?
        } else {
            self.split(database)?
        };
        if self.term != self.follows {
            database.set_term(self.term)?;
        }
        Ok(logged)
    }

    /// Writes archived rows directly, so that no start reads them in the log, and the rest as several entries.
    fn split(&self, database: &mut dyn Database) -> Result<usize> {
        // A field may be logged before the row that it belongs to. A fold can stop between two entries, so a change
        // that a later one replaces has to be left out.
        let replacements = self.each_change().enumerate().filter(|(_, (operation, ..))| operation.replaces());
        let replaced_at: FxHashMap<_, _> =
            replacements.map(|(index, (_, key, _))| (database::columns(key), index)).collect();
        let (mut entry, mut archive, mut logged) = (Changes::default(), RowWriter::default(), 0);
        for (index, (operation, key, payload)) in self.each_change().enumerate() {
            let columns = database::columns(key);
            match operation {
                _ if replaced_at.get(&columns).is_some_and(|last| index < *last) => {}
                Operation::Put if key.0.is_archived() => {
                    archive.put(database, Row::new(columns, 0, payload.to_vec()))?;
                }
                Operation::Delete if key.0.is_archived() => archive.delete(database, columns)?,
                _ => {
                    if !entry.0.is_empty() && entry.0.len() + payload.len() > MAX_ENTRY_BYTES {
                        logged += self.append(database, &entry.0)?;
                        entry.0.clear();
                    }
                    entry.push(operation, key, |bytes| bytes.extend_from_slice(payload));
                }
            }
        }
        archive.flush(database)?;
        Ok(logged + self.append(database, &entry.0)?)
    }

    /// Checks the term and adds a log entry, in one statement.
    fn append(&self, database: &mut dyn Database, entry: &[u8]) -> Result<usize> {
        if database.append(self.follows, database::entry_checksum(entry), entry)? {
            return Ok(log::entry_size(entry.len()));
        }
        Err(StoreError::Fenced { stored: database.header()?.term, ours: self.follows })
    }
}
