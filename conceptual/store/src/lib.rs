//! The durable copy of a world: a log that commits append to, and the rows that it is folded into.
//!
//! Only `sqlite` and `postgres` know SQL. The rest asks either for a header, a log and rows.

pub mod archive;
mod backup;
mod change;
mod commit;
mod database;
mod error;
mod fold;
mod format;
mod lock_file;
mod log;
mod postgres;
mod sqlite;
mod stored;
mod upgrade;

use std::fmt;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use dee_model::ids::Term;

pub use self::backup::{BACKUP_MAGIC, check_backup};
pub use self::change::{Changes, EntityRow, RowKey, RowKind};
pub use self::commit::Commit;
use self::database::{ALL_KINDS, Access, Database, Fill, transact};
pub use self::error::StoreError;
use self::fold::Folding;
pub use self::format::STORE_FORMAT;
use self::postgres::Postgres;
pub use self::postgres::{Lease, LeaseRole, PostgresUrl};
use self::sqlite::Sqlite;
pub use self::stored::StoredWorld;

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

    /// Opens it for reading, whether or not its world is running.
    fn visit(&self) -> Result<Box<dyn Database>, StoreError> {
        Ok(match self {
            Self::File(path) => Box::new(Sqlite::visit(path)?),
            Self::Postgres(url) => Box::new(Postgres::visit(url)?),
        })
    }

    /// Reads what the rules would start from, whether or not the world is running, and writes nothing.
    pub fn snapshot(&self) -> Result<StoredWorld, StoreError> {
        let (stored, _) = transact(&mut *self.visit()?, Access::Read, StoredWorld::read)?;
        if stored.row_count() == 0 { Err(StoreError::Empty) } else { Ok(stored) }
    }

    /// Writes a backup of one moment of the world, running or not, and gives its number of rows.
    pub fn back_up(&self, to: impl Write) -> Result<usize, StoreError> {
        transact(&mut *self.visit()?, Access::Read, |database| backup::write(database, to))
    }

    /// Fills a store that has no world from a backup: all of it, or nothing. Gives the backup's number of rows.
    pub fn restore(&self, mut from: impl Read) -> Result<usize, StoreError> {
        let mut rows = None;
        let mut database =
            self.take(&mut |database| backup::restore(database, &mut from).map(|count| rows = Some(count)))?;
        if let Some(rows) = rows {
            return Ok(rows);
        }
        transact(&mut *database, Access::Write, |database| {
            let format = format::check(database.format()?)?;
            if database.header()?.last > 0 {
                return Err(StoreError::Occupied);
            }
            database.scan(ALL_KINDS, &mut |_| Err(StoreError::Occupied))?;
            if format < STORE_FORMAT {
                database.upgrade_tables()?;
            }
            backup::restore(database, from)
        })
    }
}

/// A world's store, which one process has open at a time.
pub struct Store {
    database: Box<dyn Database>,
    folding: Folding,
}

impl Store {
    /// Opens the SQLite file at `path`, making it if there is none.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        Self::open_at(&StoreLocation::File(path.to_owned()))
    }

    /// Opens a store, making it if there is none. One that an earlier release wrote is upgraded in one transaction.
    pub fn open_at(location: &StoreLocation) -> Result<Self, StoreError> {
        let mut database = location.take(&mut make_empty)?;
        let format = format::check(database.format()?)?;
        if format < STORE_FORMAT {
            tracing::info!("upgrading the store from format {format} to {STORE_FORMAT}");
            transact(&mut *database, Access::Write, |database| {
                database.upgrade_tables()?;
                fold::fold_all(database)?;
                upgrade::upgrade_rows(database)
            })?;
        }
        Ok(Self { database, folding: Folding::default() })
    }

    /// A store that lasts as long as this value.
    pub fn in_memory() -> Result<Self, StoreError> {
        Self::in_memory_with(&mut make_empty)
    }

    /// A store in memory that holds what a backup does.
    pub fn from_backup(mut from: impl Read) -> Result<Self, StoreError> {
        Self::in_memory_with(&mut |database| backup::restore(database, &mut from).map(drop))
    }

    fn in_memory_with(fill: Fill) -> Result<Self, StoreError> {
        Ok(Self { database: Box::new(Sqlite::in_memory(fill)?), folding: Folding::default() })
    }

    /// Folds the log whenever it is this long, in place of the default.
    pub fn fold_after(&mut self, bytes: usize) {
        self.folding.set_threshold(bytes);
    }

    /// Reads what the rules start from, and writes nothing.
    pub fn load(&mut self) -> Result<StoredWorld, StoreError> {
        let (stored, log_bytes) = transact(&mut *self.database, Access::Read, StoredWorld::read)?;
        self.folding.restart(log_bytes);
        Ok(stored)
    }

    /// As [`StoreLocation::back_up`].
    pub fn back_up(&mut self, to: impl Write) -> Result<usize, StoreError> {
        transact(&mut *self.database, Access::Read, |database| backup::write(database, to))
    }

    /// Makes a commit of any size durable, and folds a slice of the log that is in proportion to it.
    pub fn commit(&mut self, commit: &Commit) -> Result<(), StoreError> {
        if commit.is_one_statement() && !self.folding.is_due(commit.bytes()) {
            // Nearly every commit takes this path, which is one round trip to PostgreSQL.
            return commit.write_to(&mut *self.database).map(|logged| self.folding.count(logged));
        }
        let backlog = self.folding.backlog();
        transact(&mut *self.database, Access::Write, |database| {
            let logged = commit.write_to(database)?;
            self.folding.count(logged);
            self.folding.advance(database, logged)
        })
        .inspect_err(|_| self.folding.restart(backlog))
    }
}

fn make_empty(database: &mut dyn Database) -> Result<(), StoreError> {
    database.reset(STORE_FORMAT, Term::default())
}
