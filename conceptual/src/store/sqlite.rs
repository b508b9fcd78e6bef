//! The store's header, log and rows as SQLite tables. Every blob has a checksum, since SQLite keeps none.

use std::fs::{File, TryLockError};
use std::path::Path;

use dee_protocol::ids::Term;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, params};

use super::{Kind, RowKey, StoreError};

/// "DEE\0", which marks a file as ours.
const APPLICATION_ID: i64 = 0x4445_4500;
/// The layout of the tables and of everything in them.
const FORMAT: i64 = 1;

const TABLES: &str = "
    CREATE TABLE header (term INTEGER NOT NULL, folded INTEGER NOT NULL);
    INSERT INTO header VALUES (0, 0);
    CREATE TABLE log (entry INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL);
    CREATE TABLE state (
        kind INTEGER, first INTEGER, second INTEGER,
        folded INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (kind, first, second)
    ) WITHOUT ROWID;";

pub(super) struct Header {
    pub(super) term: Term,
    /// The last log entry that has been folded and deleted.
    pub(super) folded: u64,
}

pub(super) struct Database {
    connection: Connection,
    /// Held until the process ends, however it ends.
    _lock: Option<File>,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            // With no code, SQLite gave us something other than the rows and types that we wrote.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Other(error.to_string()),
        }
    }
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self, StoreError> {
        let path_of_lock = path.with_added_extension("lock");
        let failed = |error| StoreError::Other(format!("{}: {error}", path_of_lock.display()));
        let lock = File::create(&path_of_lock).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => Self::prepare(Self { connection: Connection::open(path)?, _lock: Some(lock) }),
            Err(TryLockError::WouldBlock) => Err(StoreError::InUse),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    pub(super) fn in_memory() -> Result<Self, StoreError> {
        Self::prepare(Self { connection: Connection::open_in_memory()?, _lock: None })
    }

    /// Checks the file before anything is written to it, and makes the tables of a new one.
    fn prepare(self) -> Result<Self, StoreError> {
        let number = |sql| self.connection.query_row(sql, [], |row| row.get::<_, i64>(0));
        let (ours, format) =
            (number("PRAGMA application_id")? == APPLICATION_ID, number("PRAGMA user_version")?);
        let empty = number("SELECT count(*) FROM sqlite_schema")? == 0;
        if !empty && !ours {
            return Err(StoreError::Foreign);
        } else if ours && format > FORMAT {
            return Err(StoreError::Newer { found: format, known: FORMAT });
        }
        let verdict: String = self.connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(StoreError::Damaged(verdict.replace('\n', " ")));
        }
        self.connection.pragma_update(None, "journal_mode", "WAL")?;
        self.connection.pragma_update(None, "synchronous", "FULL")?;
        self.connection.pragma_update(None, "journal_size_limit", 16 << 20)?;
        if empty {
            self.transact(|database| {
                database.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
                database.connection.pragma_update(None, "user_version", FORMAT)?;
                Ok(database.connection.execute_batch(TABLES)?)
            })?;
        }
        Ok(self)
    }

    /// Does all of `work`, durably, or none of it.
    pub(super) fn transact<T>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let behaviour = rusqlite::TransactionBehavior::Immediate;
        let transaction = rusqlite::Transaction::new_unchecked(&self.connection, behaviour)?;
        let result = work(self)?;
        transaction.commit()?;
        Ok(result)
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<(), StoreError> {
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    pub(super) fn header(&self) -> Result<Header, StoreError> {
        let read = |row: &Row| Ok(Header { term: Term(unsigned(row, 0)?), folded: unsigned(row, 1)? });
        Ok(self.connection.prepare_cached("SELECT term, folded FROM header")?.query_row([], read)?)
    }

    pub(super) fn set_term(&self, term: Term) -> Result<(), StoreError> {
        self.execute("UPDATE header SET term = ?", [term.0 as i64])
    }

    /// The number of the last entry ever appended.
    pub(super) fn last_entry(&self) -> Result<u64, StoreError> {
        let sql = "SELECT coalesce((SELECT max(entry) FROM log), folded) FROM header";
        Ok(self.connection.prepare_cached(sql)?.query_row([], |row| unsigned(row, 0))?)
    }

    pub(super) fn append(&self, data: &[u8]) -> Result<(), StoreError> {
        let entry = self.last_entry()? as i64 + 1;
        self.execute("INSERT INTO log VALUES (?, ?, ?)", params![entry, crc32fast::hash(data), data])
    }

    pub(super) fn entry(&self, entry: u64) -> Result<Vec<u8>, StoreError> {
        let mut select = self.connection.prepare_cached("SELECT checksum, data FROM log WHERE entry = ?")?;
        let found: Option<(u32, Vec<u8>)> =
            select.query_row([entry as i64], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
        match found {
            Some((checksum, data)) if checksum == crc32fast::hash(&data) => Ok(data),
            Some(_) => Err(StoreError::Damaged(format!("log entry {entry} fails its checksum"))),
            None => Err(StoreError::Damaged(format!("log entry {entry} is missing"))),
        }
    }

    /// Deletes the log up to an entry, all of which has been folded.
    pub(super) fn trim(&self, through: u64) -> Result<(), StoreError> {
        self.execute("DELETE FROM log WHERE entry <= ?", [through as i64])?;
        self.execute("UPDATE header SET folded = ?", [through as i64])
    }

    /// A row, and the last log entry that was folded into it.
    pub(super) fn row(&self, key: RowKey) -> Result<Option<(u64, Vec<u8>)>, StoreError> {
        let sql = "SELECT folded, checksum, data FROM state WHERE kind = ? AND first = ? AND second = ?";
        let read = |row: &Row| Ok((unsigned(row, 0)?, row.get(1)?, row.get::<_, Vec<u8>>(2)?));
        let found = self.connection.prepare_cached(sql)?.query_row(columns(key), read).optional()?;
        found
            .map(|(folded, checksum, data)| verify(key, checksum, &data).map(|()| (folded, data)))
            .transpose()
    }

    pub(super) fn put_row(&self, key: RowKey, folded: u64, data: &[u8]) -> Result<(), StoreError> {
        let [kind, first, second] = columns(key);
        self.execute(
            "INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?, ?, ?)",
            params![kind, first, second, folded as i64, row_checksum(key, data), data],
        )
    }

    pub(super) fn delete_row(&self, key: RowKey) -> Result<(), StoreError> {
        self.execute("DELETE FROM state WHERE kind = ? AND first = ? AND second = ?", columns(key))
    }

    /// Visits every row, in order of key.
    pub(super) fn each_row(&self, mut visit: impl FnMut(RowKey, &[u8])) -> Result<(), StoreError> {
        let sql = "SELECT kind, first, second, checksum, data FROM state ORDER BY kind, first, second";
        let mut select = self.connection.prepare(sql)?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let unknown = || StoreError::Damaged("a row is of no known kind".to_owned());
            let key = RowKey(
                Kind::numbered(row.get(0)?).ok_or_else(unknown)?,
                unsigned(row, 1)?,
                unsigned(row, 2)?,
            );
            let data = row.get_ref(4)?.as_blob().map_err(|_| unknown())?;
            verify(key, row.get(3)?, data)?;
            visit(key, data);
        }
        Ok(())
    }
}

fn unsigned(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(i64::cast_unsigned)
}

fn columns(key: RowKey) -> [i64; 3] {
    [key.0 as i64, key.1.cast_signed(), key.2.cast_signed()]
}

fn row_checksum(key: RowKey, data: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(columns(key).map(i64::to_le_bytes).as_flattened());
    hasher.update(data);
    hasher.finalize()
}

fn verify(key: RowKey, checksum: u32, data: &[u8]) -> Result<(), StoreError> {
    if checksum == row_checksum(key, data) {
        return Ok(());
    }
    Err(StoreError::Damaged(format!("{:?} {} fails its checksum", key.0, key.1)))
}
