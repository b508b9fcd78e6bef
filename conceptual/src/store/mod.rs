//! The durable copy of a world: a log that commits append to, and the rows that it is folded into.
//!
//! Only `sqlite` knows SQL. The rest asks it for a header, a log and rows, inside a transaction.

mod change;
mod fold;
mod sqlite;

use std::path::Path;

use dee_protocol::ids::Term;

use self::change::Operation;
pub(crate) use self::change::{Changes, EntityRow, Kind, RowKey};
use self::fold::Fold;
use self::sqlite::Database;

/// The log is folded once it is this long. A longer log coalesces more writes, and delays a start more.
const FOLD_AFTER_BYTES: usize = 24 << 20;

/// Why a store cannot be opened, read or written.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Another process has it open.
    #[error("the store is open in another process; stop that world first, or use another data folder")]
    InUse,
    /// It was written by a later release.
    #[error("the store has format {found} and this release of DEE reads format {known}; use a newer release")]
    Newer {
        /// The store's format.
        found: i64,
        /// The newest that this release knows.
        known: i64,
    },
    /// The file is some other program's database.
    #[error("the file is a database, but not a DEE store; use another data folder")]
    Foreign,
    /// What was read is not what was written.
    #[error("the store is damaged ({0}); restore it from a backup")]
    Damaged(String),
    /// Another rules process has committed a later term.
    #[error("the store is at term {stored} and this process at term {ours}, so another has taken over")]
    Fenced {
        /// The store's term.
        stored: Term,
        /// The term that the commit followed.
        ours: Term,
    },
    /// There is no room to write.
    #[error("the disk is full; free some space and start again (everything confirmed so far is kept)")]
    Full,
    /// The disk or the database failed in some other way.
    #[error("the store cannot be used: {0}")]
    Other(String),
}

/// Everything that a store holds, for the rules to start from.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    pub(crate) term: Term,
    rows: Changes,
}

impl Stored {
    /// Every row, in order of key.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (RowKey, &[u8])> {
        let mut bytes = &self.rows.0[..];
        std::iter::from_fn(move || change::take(&mut bytes).map(|(_, key, row)| (key, row)))
    }
}

/// A group of transactions, which are stored together or not at all.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The term that the store must have.
    pub(crate) follows: Term,
    pub(crate) term: Term,
    pub(crate) changes: Changes,
}

impl Commit {
    /// How much it adds to the log.
    pub fn bytes(&self) -> usize {
        self.changes.0.len()
    }
}

/// A world's store, which one process has open at a time.
pub struct Store {
    database: Database,
    fold: Option<Fold>,
    /// Bytes logged since the last fold began.
    unfolded_bytes: usize,
    fold_after_bytes: usize,
}

impl Store {
    /// Opens the SQLite file at `path`, making it if there is none.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        Database::open(path).map(Self::new)
    }

    /// A store that lasts as long as this value.
    pub fn in_memory() -> Result<Self, StoreError> {
        Database::in_memory().map(Self::new)
    }

    fn new(database: Database) -> Self {
        Self { database, fold: None, unfolded_bytes: 0, fold_after_bytes: FOLD_AFTER_BYTES }
    }

    /// Folds the log whenever it is this long, in place of the default.
    pub fn fold_after(&mut self, bytes: usize) {
        self.fold_after_bytes = bytes;
    }

    /// Reads everything, after folding what is left of the log.
    pub fn load(&mut self) -> Result<Stored, StoreError> {
        (self.fold, self.unfolded_bytes) = (None, 0);
        self.database.transact(|database| {
            let mut fold = Fold::begin(database)?;
            while !fold.advance(database, usize::MAX)? {}
            let mut rows = Changes::default();
            database.each_row(|key, row| rows.push(Operation::Put, key, |bytes| bytes.extend(row)))?;
            Ok(Stored { term: database.header()?.term, rows })
        })
    }

    /// Makes a commit durable, and folds a slice of the log that is in proportion to it.
    pub fn commit(&mut self, commit: &Commit) -> Result<(), StoreError> {
        // After an error the fold is forgotten, and the next begins from what the store really has.
        let mut fold = self.fold.take();
        self.unfolded_bytes += commit.bytes();
        let due = fold.is_none() && self.unfolded_bytes >= self.fold_after_bytes;
        self.fold = self.database.transact(|database| {
            let stored = database.header()?.term;
            if stored != commit.follows {
                return Err(StoreError::Fenced { stored, ours: commit.follows });
            } else if stored != commit.term {
                database.set_term(commit.term)?;
            }
            database.append(&commit.changes.0)?;
            if due {
                fold = Some(Fold::begin(database)?);
            }
            let Some(mut fold) = fold else { return Ok(None) };
            Ok((!fold.advance(database, commit.bytes())?).then_some(fold))
        })?;
        if due {
            self.unfolded_bytes = 0;
        }
        Ok(())
    }
}
