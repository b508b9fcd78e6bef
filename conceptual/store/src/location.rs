//! Where a world is stored, and what can be done without opening the store for writing.

use std::fmt;
use std::io::{Read, Write};
use std::path::PathBuf;

use crate::database::{ALL_KINDS, Access, Database, Initializer, Result, transact};
use crate::error::StoreError;
use crate::postgres::tables::Postgres;
use crate::postgres::url::PostgresUrl;
use crate::sqlite::Sqlite;
use crate::stored::StoredWorld;
use crate::{backup, format, upgrade};

/// Where a world is kept. It is shown without its password.
#[derive(Clone, Debug)]
pub enum StoreLocation {
    File(PathBuf),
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
    pub(crate) fn open_exclusive(&self, initialize: Initializer) -> Result<Box<dyn Database>> {
        Ok(match self {
            Self::File(path) => Box::new(Sqlite::open_exclusive(path, initialize)?),
            Self::Postgres(url) => Box::new(Postgres::open_exclusive(url, initialize)?),
        })
    }

    /// Opens it for reading, whether or not its world is running.
    fn open_read_only(&self) -> Result<Box<dyn Database>> {
        Ok(match self {
            Self::File(path) => Box::new(Sqlite::open_read_only(path)?),
            Self::Postgres(url) => Box::new(Postgres::open_read_only(url)?),
        })
    }

    /// Reads what the rules would start from, whether or not the world is running, and writes nothing.
    pub fn snapshot(&self) -> Result<StoredWorld> {
        let (stored, _) = transact(&mut *self.open_read_only()?, Access::Read, StoredWorld::read)?;
        if stored.row_count() == 0 { Err(StoreError::Empty) } else { Ok(stored) }
    }

    /// Writes a backup of one moment of the world, running or not, and gives its number of rows.
    pub fn back_up(&self, to: impl Write) -> Result<usize> {
        transact(&mut *self.open_read_only()?, Access::Read, |database| backup::write(database, to))
    }

    /// Fills a store that has no world from a backup: all of it, or nothing. Gives the backup's number of rows.
    pub fn restore(&self, mut from: impl Read) -> Result<usize> {
        let mut rows = None;
        let mut database = self.open_exclusive(&mut |database| {
            backup::restore(database, &mut from).map(|count| rows = Some(count))
        })?;
        if let Some(rows) = rows {
            return Ok(rows);
        }
        transact(&mut *database, Access::Write, |database| {
            let format = format::check(database.format()?)?;
            if database.header()?.last > 0 {
                return Err(StoreError::Occupied);
            }
            database.scan(ALL_KINDS, &mut |_| Err(StoreError::Occupied))?;
            if format == upgrade::REWRITTEN_FORMAT {
                database.upgrade_tables()?;
            }
            backup::restore(database, from)
        })
    }
}
