//! The durable copy of a world: a log that commits append to, and the rows that it is folded into.
//!
//! Only `sqlite` and `postgres` know SQL. The rest asks either for a header, a log and rows.

mod backup;
mod change;
mod database;
mod error;
mod fold;
mod format;
mod lock_file;
mod postgres;
mod sqlite;

use std::fmt;
use std::path::{Path, PathBuf};

use dee_protocol::ids::Term;

pub(crate) use self::change::{Changes, EntityRow, Kind, RowKey};
use self::database::{Access, BEFORE_ALL, Database, Fill, Row, transact};
pub use self::error::StoreError;
use self::fold::Fold;
pub use self::format::{Format, Upgrade};
use self::postgres::Postgres;
pub use self::postgres::{Lease, LeaseRole, PostgresUrl};
use self::sqlite::Sqlite;

/// The log is folded once it is this long. A longer log coalesces more writes, and delays a start more.
const FOLD_AFTER_BYTES: usize = 24 << 20;
/// A restore writes rows in statements of about this size at most.
const RESTORE_BATCH_BYTES: usize = 8 << 20;

/// Where a world is kept. It is shown without its password.
#[derive(Clone, Debug)]
pub enum StoreLocation {
    /// A SQLite file.
    File(PathBuf),
    /// A PostgreSQL database.
    Postgres(PostgresUrl),
}

impl fmt::Display for StoreLocation {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(to),
            Self::Postgres(url) => url.fmt(to),
        }
    }
}

impl StoreLocation {
    /// Opens it for this process alone. If there is no store yet, one is made, and filled.
    fn take(&self, fill: Fill) -> Result<Box<dyn Database>, StoreError> {
        Ok(match self {
            Self::File(path) => Box::new(Sqlite::take(path, fill)?),
            Self::Postgres(url) => Box::new(Postgres::take(url, fill)?),
        })
    }

    /// Reads the world as it is at one moment, whether or not it is running, and writes nothing.
    pub fn snapshot(&self) -> Result<Stored, StoreError> {
        let mut database: Box<dyn Database> = match self {
            Self::File(path) => Box::new(Sqlite::visit(path)?),
            Self::Postgres(url) => Box::new(Postgres::visit(url)?),
        };
        let stored = transact(&mut *database, Access::Read, |database| {
            let upgrades = Format::CURRENT.upgrades_from(database.format()?)?;
            format::upgrade(fold::read_all(database)?.0, upgrades)
        })?;
        if stored.rows.0.is_empty() { Err(StoreError::Empty) } else { Ok(stored) }
    }

    /// Writes a world where there is none: all of it, or nothing.
    pub fn restore(&self, stored: &Stored) -> Result<(), StoreError> {
        let mut filled = false;
        let mut database = self.take(&mut |database| {
            filled = true;
            stored.replace(database, Format::CURRENT)
        })?;
        if filled {
            return Ok(());
        }
        transact(&mut *database, Access::Write, |database| {
            Format::CURRENT.upgrades_from(database.format()?)?;
            if database.header()?.last > 0 || !database.rows_after(BEFORE_ALL, 1)?.is_empty() {
                return Err(StoreError::Occupied);
            }
            stored.replace(database, Format::CURRENT)
        })
    }
}

/// Everything that a store holds, for the rules to start from.
#[derive(Clone, Debug, Default, PartialEq)]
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

    /// How many entities, bodies, timers and other rows it has.
    pub fn row_count(&self) -> usize {
        self.rows().count()
    }

    /// Makes this all that a database holds.
    fn replace(&self, database: &mut dyn Database, format: Format) -> Result<(), StoreError> {
        database.reset(format.number(), self.term)?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for (key, data) in self.rows() {
            batch.push(Row::new(database::columns(key), 0, data.to_vec()));
            bytes += data.len();
            if batch.len() == fold::BATCH || bytes >= RESTORE_BATCH_BYTES {
                database.put_rows(std::mem::take(&mut batch))?;
                bytes = 0;
            }
        }
        database.put_rows(batch)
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
    /// A commit of any bytes at all, for testing what reads the log.
    #[doc(hidden)]
    pub fn from_log(follows: Term, term: Term, entry: Vec<u8>) -> Self {
        Self { follows, term, changes: Changes(entry) }
    }

    /// What it adds to the log.
    pub fn log_entry(&self) -> &[u8] {
        &self.changes.0
    }

    /// How much it adds to the log.
    pub fn bytes(&self) -> usize {
        self.changes.0.len()
    }

    /// Checks the term and adds the log entry, in one statement.
    fn append_to(&self, database: &mut dyn Database) -> Result<(), StoreError> {
        if database.append(self.follows, database::entry_checksum(self.log_entry()), self.log_entry())? {
            return Ok(());
        }
        Err(StoreError::Fenced { stored: database.header()?.term, ours: self.follows })
    }
}

/// A world's store, which one process has open at a time.
pub struct Store {
    database: Box<dyn Database>,
    fold: Option<Fold>,
    /// Bytes logged since the last fold began.
    unfolded_bytes: usize,
    fold_after_bytes: usize,
}

impl Store {
    /// Opens the SQLite file at `path`, making it if there is none.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        Self::open_at(&StoreLocation::File(path.to_owned()))
    }

    /// Opens a store, making it if there is none and upgrading it if an earlier release wrote it.
    pub fn open_at(location: &StoreLocation) -> Result<Self, StoreError> {
        Self::open_as(location, Format::CURRENT)
    }

    /// Opens a store as the release with this format would. An upgrade is one transaction.
    pub fn open_as(location: &StoreLocation, format: Format) -> Result<Self, StoreError> {
        let mut database = location.take(&mut |database| Stored::default().replace(database, format))?;
        let upgrades = format.upgrades_from(database.format()?)?;
        if !upgrades.is_empty() {
            let (old, _) = transact(&mut *database, Access::Read, fold::read_all)?;
            let new = format::upgrade(old, upgrades)?;
            transact(&mut *database, Access::Write, |database| new.replace(database, format))?;
        }
        Ok(Self::new(database))
    }

    /// A store that lasts as long as this value.
    pub fn in_memory() -> Result<Self, StoreError> {
        let database =
            Sqlite::in_memory(&mut |database| Stored::default().replace(database, Format::CURRENT))?;
        Ok(Self::new(Box::new(database)))
    }

    fn new(database: Box<dyn Database>) -> Self {
        Self { database, fold: None, unfolded_bytes: 0, fold_after_bytes: FOLD_AFTER_BYTES }
    }

    /// Folds the log whenever it is this long, in place of the default.
    pub fn fold_after(&mut self, bytes: usize) {
        self.fold_after_bytes = bytes;
    }

    /// Reads everything, and writes nothing.
    pub fn load(&mut self) -> Result<Stored, StoreError> {
        let (stored, log_bytes) = transact(&mut *self.database, Access::Read, fold::read_all)?;
        (self.fold, self.unfolded_bytes) = (None, log_bytes);
        Ok(stored)
    }

    /// Makes a commit durable, and folds a slice of the log that is in proportion to it.
    pub fn commit(&mut self, commit: &Commit) -> Result<(), StoreError> {
        // After an error the fold is forgotten, and the next begins from what the store really has.
        let mut fold = self.fold.take();
        self.unfolded_bytes += commit.bytes();
        let due = fold.is_none() && self.unfolded_bytes >= self.fold_after_bytes;
        if fold.is_none() && !due && commit.term == commit.follows {
            // Nearly every commit is this one statement, and so one round trip to PostgreSQL.
            return commit.append_to(&mut *self.database);
        }
        self.fold = transact(&mut *self.database, Access::Write, |database| {
            commit.append_to(database)?;
            if commit.term != commit.follows {
                database.set_term(commit.term)?;
            }
            if due {
                fold = Some(Fold::begin(&database.header()?));
            }
            let Some(mut fold) = fold else {
                return Ok(None);
            };
            Ok((!fold.advance(database, commit.bytes())?).then_some(fold))
        })?;
        if due {
            self.unfolded_bytes = 0;
        }
        Ok(())
    }
}
