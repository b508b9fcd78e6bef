//! A store's tables in a SQLite file, which a lock file keeps to one writer.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use dee_model::ids::Term;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::types::{Value as SqlValue, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi, params};

use crate::database::{Access, Database, Entry, Header, Initializer, KeyColumns, Result, Row, transact};
use crate::error::StoreError;
use crate::format;
use crate::lock_file::LockFile;

/// "DEE\0", which marks a file as ours.
const APPLICATION_ID: i64 = 0x4445_4500;

const LOG_TABLES: &str = "
    CREATE TABLE header (term INTEGER NOT NULL, folded INTEGER NOT NULL);
    CREATE TABLE log (entry INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL);";

/// `state.data` is a row's bytes or, if they are many, their number in `large`.
const ROW_TABLES: &str = "
    CREATE TABLE state (
        kind INTEGER, first INTEGER, second INTEGER,
        folded INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (kind, first, second)
    ) WITHOUT ROWID;
    CREATE TABLE large (number INTEGER PRIMARY KEY, data BLOB NOT NULL);";

/// Formats 3 and 4 freed large rows by triggers. Those have SQLite copy a page to a journal for each row written.
const DROP_TRIGGERS: &str = "DROP TRIGGER IF EXISTS free_replaced; DROP TRIGGER IF EXISTS free_deleted";

/// A record of over 1,002 bytes overflows its page in a `WITHOUT ROWID` table. SQLite then reads all of it whenever
/// a search for any other row compares keys with it.
const MAX_INLINE_BYTES: usize = 900;

/// What is checked on opening, besides `state`; `sqlite_schema` stands for the list of free pages. Checking `large`
/// would read every old asset, and its rows have checksums.
const CHECKED_TABLES: [&str; 3] = ["sqlite_schema", "header", "log"];

/// The largest file that is rewritten after an account has been erased.
const MAX_REWRITTEN_BYTES: i64 = 128 << 20;

/// The check of `state`, which takes half as long as reading it, and so runs beside that on a connection of its own.
struct RowCheck(Option<JoinHandle<Result<()>>>);

impl RowCheck {
    fn start(path: &Path) -> Result<Self> {
        let connection = connect(path, OpenFlags::empty())?;
        connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        Ok(Self(Some(thread::Builder::new().spawn(move || check_table(&connection, "state"))?)))
    }

    /// Fails for good if it has failed once.
    fn wait(&mut self) -> Result<()> {
        let verdict = self.0.take().and_then(|thread| thread.join().ok());
        verdict.unwrap_or_else(|| Err(StoreError::Damaged("its rows have not passed their check".to_owned())))
    }
}

impl Drop for RowCheck {
    fn drop(&mut self) {
        _ = self.wait();
    }
}

pub(super) struct Sqlite {
    /// Nothing is written, and no transaction ends well, until it has passed. It is dropped before the connection.
    row_check: Option<RowCheck>,
    connection: Connection,
    lock: Option<LockFile>,
    /// A log entry whose transaction has not ended.
    appended: Option<i64>,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        let extended = error.sqlite_error().map(|error| error.extended_code.get());
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            // This is how SQLite reports that the index of its write-ahead log has no room.
            _ if extended == Some(ffi::SQLITE_IOERR_SHMSIZE) => Self::Full,
            // `Unknown` or no code means that the tables or their types are not those that we wrote.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Other(error.to_string()),
        }
    }
}

impl Sqlite {
    pub(super) fn open_exclusive(path: &Path, initialize: Initializer) -> Result<Self> {
        let lock = LockFile::take(path)?;
        if !path.try_exists()? {
            Self::make_file(path, &lock, initialize)?;
        }
        let database = Self { lock: Some(lock), ..Self::open_read_only(path)? };
        database.connection.pragma_update(None, "synchronous", "FULL")?;
        database.connection.pragma_update(None, "journal_size_limit", 16 << 20)?;
        Ok(database)
    }

    /// Opens and checks a file that another process may be writing.
    pub(super) fn open_read_only(path: &Path) -> Result<Self> {
        if !path.try_exists()? {
            return Err(StoreError::Empty);
        } else if fs::metadata(path)?.len() == 0 {
            // SQLite would take it for a new database, and delete its write-ahead log.
            return Err(StoreError::Damaged("the file is empty".to_owned()));
        }
        let (confirmed, connection) = (LockFile::last_confirmed(path), connect(path, OpenFlags::empty())?);
        // Closing would otherwise merge and delete a write-ahead log that may be the damaged part.
        connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_write_ahead_log(path))?;
        if connection.query_row("PRAGMA application_id", [], |row| row.get::<_, i64>(0))? != APPLICATION_ID {
            return Err(StoreError::Foreign);
        }
        let mut database = Self { row_check: None, connection, lock: None, appended: None };
        // A newer release may have other tables.
        format::check(database.format()?)?;
        database.row_check = Some(RowCheck::start(path)?);
        CHECKED_TABLES.iter().try_for_each(|table| check_table(&database.connection, table))?;
        if let Some(confirmed) = confirmed
            && let lost @ 1.. = confirmed.saturating_sub(database.header()?.last)
        {
            let lock = LockFile::path(path);
            let advice = format!("to go on without them, delete {}", lock.display());
            return Err(StoreError::Damaged(format!("its last {lost} commits are missing; {advice}")));
        }
        Ok(database)
    }

    pub(super) fn in_memory(initialize: Initializer) -> Result<Self> {
        Self::make(Connection::open_in_memory()?, initialize)
    }

    /// Makes the file under another name first, so that a store is never found half made.
    fn make_file(path: &Path, lock: &LockFile, initialize: Initializer) -> Result<()> {
        if has_write_ahead_log(path) {
            let log = beside(path, "-wal");
            return Err(StoreError::Damaged(format!("the file is gone, but {} is not", log.display())));
        }
        lock.clear()?;
        let draft = beside(path, ".new");
        let discard = || ["", "-wal", "-shm"].map(|suffix| fs::remove_file(beside(&draft, suffix)));
        _ = discard();
        let mut write = || {
            // It will hold accounts. SQLite gives its logs the same permissions.
            dee_os::create_private(&draft)?;
            let connection = connect(&draft, OpenFlags::SQLITE_OPEN_CREATE)?;
            connection.pragma_update(None, "journal_mode", "MEMORY")?;
            let Self { connection, .. } = Self::make(connection, initialize)?;
            connection.pragma_update(None, "journal_mode", "WAL")?;
            connection.close().map_err(|(_, error)| error)?;
            File::open(&draft)?.sync_all()?;
            fs::rename(&draft, path)?;
            Ok(File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()?)
        };
        write().inspect_err(|_| _ = discard())
    }

    fn make(connection: Connection, initialize: Initializer) -> Result<Self> {
        let mut database = Self { row_check: None, connection, lock: None, appended: None };
        transact(&mut database, Access::Write, |database| {
            database.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
            database.connection.execute_batch(LOG_TABLES)?;
            database.connection.execute_batch(ROW_TABLES)?;
            initialize(database)
        })?;
        Ok(database)
    }

    fn finish_checks(&mut self) -> Result<()> {
        if let Some(check) = &mut self.row_check {
            check.wait()?;
            self.row_check = None;
            if self.lock.is_some() {
                self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
            }
        }
        Ok(())
    }

    fn note_if_durable(&mut self) {
        if self.connection.is_autocommit()
            && let (Some(lock), Some(entry)) = (&mut self.lock, self.appended.take())
        {
            lock.note(entry);
        }
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    fn read_row(&self, row: &rusqlite::Row) -> Result<Row> {
        let data = match row.get_ref(5)? {
            ValueRef::Integer(number) => {
                let mut select = self.connection.prepare_cached("SELECT data FROM large WHERE number = ?")?;
                select.query_row([number], |row| row.get(0))?
            }
            _ => row.get(5)?,
        };
        Ok(Row {
            key: [row.get(0)?, row.get(1)?, row.get(2)?],
            folded: row.get(3)?,
            checksum: row.get(4)?,
            data,
        })
    }

    fn write_rows(&self, rows: impl Iterator<Item = Result<Row>>) -> Result<()> {
        // Numbers sort before blobs, so this leaves a row alone if its bytes are in `large`.
        let sql = "INSERT INTO state VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT
            DO UPDATE SET folded = excluded.folded, checksum = excluded.checksum, data = excluded.data
            WHERE data >= x''";
        let mut put = self.connection.prepare_cached(sql)?;
        for row in rows {
            let Row { key: key @ [kind, first, second], folded, checksum, data } = row?;
            let data = if data.len() <= MAX_INLINE_BYTES {
                SqlValue::Blob(data)
            } else {
                self.execute("INSERT INTO large (data) VALUES (?)", [data])?;
                SqlValue::Integer(self.connection.last_insert_rowid())
            };
            let columns = params![kind, first, second, folded, checksum, data];
            if put.execute(columns)? == 0 {
                self.delete_row(key)?;
                put.execute(columns)?;
            }
        }
        Ok(())
    }

    fn delete_row(&self, key: KeyColumns) -> Result<()> {
        let free = "DELETE FROM large
            WHERE number = (SELECT data FROM state WHERE kind = ? AND first = ? AND second = ? AND data < x'')";
        self.execute(free, key)?;
        self.execute("DELETE FROM state WHERE kind = ? AND first = ? AND second = ?", key)
    }
}

impl Database for Sqlite {
    fn begin(&mut self, access: Access) -> Result<()> {
        if access == Access::Read {
            return self.execute("BEGIN", []);
        }
        self.finish_checks()?;
        self.execute("BEGIN IMMEDIATE", [])
    }

    fn commit(&mut self) -> Result<()> {
        self.finish_checks()?;
        self.execute("COMMIT", [])?;
        self.note_if_durable();
        Ok(())
    }

    fn roll_back(&mut self) -> Result<()> {
        self.appended = None;
        self.execute("ROLLBACK", [])
    }

    fn format(&mut self) -> Result<u32> {
        Ok(self.connection.query_row("PRAGMA user_version", [], |row| row.get(0))?)
    }

    fn set_format(&mut self, format: u32) -> Result<()> {
        self.connection.execute_batch(DROP_TRIGGERS)?;
        Ok(self.connection.pragma_update(None, "user_version", format)?)
    }

    /// The rows are copied in order, since changing them in place would search among the large ones.
    fn upgrade_tables(&mut self) -> Result<()> {
        self.connection.execute_batch("ALTER TABLE state RENAME TO old_state")?;
        self.connection.execute_batch(ROW_TABLES)?;
        let mut select = self.connection.prepare("SELECT * FROM old_state ORDER BY kind, first, second")?;
        self.write_rows(select.query_and_then([], |row| self.read_row(row))?)?;
        drop(select);
        Ok(self.connection.execute_batch("DROP TABLE old_state")?)
    }

    /// Only rewriting the file removes every trace, and commits wait for that, so a large one is left as it is.
    fn overwrite_free_space(&mut self) -> Result<()> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()";
        if self.connection.query_row(sql, [], |row| row.get::<_, i64>(0))? <= MAX_REWRITTEN_BYTES {
            self.connection.execute_batch("PRAGMA temp_store = MEMORY; VACUUM")?;
        }
        Ok(self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }

    fn header(&mut self) -> Result<Header> {
        let sql = "SELECT term, folded, coalesce((SELECT max(entry) FROM log), folded) FROM header";
        let (term, folded, last): (i64, _, _) = self.connection.query_row(sql, [], |row| row.try_into())?;
        Ok(Header { term: Term(term.cast_unsigned()), folded, last })
    }

    fn set_term(&mut self, term: Term) -> Result<()> {
        self.execute("UPDATE header SET term = ?", [term.0.cast_signed()])
    }

    fn reset(&mut self, format: u32, term: Term) -> Result<()> {
        self.lock.iter().try_for_each(LockFile::clear)?;
        self.connection
            .execute_batch("DELETE FROM header; DELETE FROM log; DELETE FROM state; DELETE FROM large")?;
        self.set_format(format)?;
        self.execute("INSERT INTO header VALUES (?, 0)", [term.0.cast_signed()])
    }

    fn append(&mut self, term: Term, checksum: i64, data: &[u8]) -> Result<bool> {
        self.finish_checks()?;
        let sql = "INSERT INTO log
            SELECT coalesce((SELECT max(entry) FROM log), folded) + 1, ?, ? FROM header WHERE term = ?";
        if self.connection.prepare_cached(sql)?.execute(params![checksum, data, term.0.cast_signed()])? == 0 {
            return Ok(false);
        }
        self.appended = Some(self.connection.last_insert_rowid());
        self.note_if_durable();
        Ok(true)
    }

    fn entries(&mut self, after: i64, through: i64, enough_bytes: usize) -> Result<Vec<Entry>> {
        let sql = "SELECT entry, checksum, data FROM log WHERE entry > ? AND entry <= ? ORDER BY entry";
        let mut select = self.connection.prepare_cached(sql)?;
        let (mut rows, mut entries, mut bytes) = (select.query([after, through])?, Vec::new(), 0);
        while bytes < enough_bytes
            && let Some(row) = rows.next()?
        {
            let entry = Entry { number: row.get(0)?, checksum: row.get(1)?, data: row.get(2)? };
            bytes += entry.data.len();
            entries.push(entry);
        }
        Ok(entries)
    }

    fn trim(&mut self, through: i64) -> Result<()> {
        self.execute("DELETE FROM log WHERE entry <= ?", [through])?;
        self.execute("UPDATE header SET folded = ?", [through])
    }

    fn rows(&mut self, keys: Vec<KeyColumns>, enough_bytes: usize) -> Result<Vec<Row>> {
        let sql = "SELECT * FROM state WHERE kind = ? AND first = ? AND second = ?";
        let (mut select, mut rows, mut bytes) = (self.connection.prepare_cached(sql)?, Vec::new(), 0);
        for key in keys {
            if bytes >= enough_bytes {
                break;
            } else if let Some(row) = select.query(key)?.next()? {
                let row = self.read_row(row)?;
                bytes += row.data.len();
                rows.push(row);
            }
        }
        Ok(rows)
    }

    fn scan(&mut self, kinds: Range<i64>, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let sql = "SELECT * FROM state WHERE kind >= ? AND kind < ? ORDER BY kind, first, second";
        let mut select = self.connection.prepare_cached(sql)?;
        select
            .query_and_then([kinds.start, kinds.end], |row| self.read_row(row))?
            .try_for_each(|row| visit(row?))
    }

    fn put_rows(&mut self, rows: Vec<Row>) -> Result<()> {
        self.write_rows(rows.into_iter().map(Ok))
    }

    fn delete_rows(&mut self, keys: Vec<KeyColumns>) -> Result<()> {
        keys.into_iter().try_for_each(|key| self.delete_row(key))
    }
}

fn check_table(connection: &Connection, table: &str) -> Result<()> {
    let verdict: String =
        connection.query_row(&format!("PRAGMA quick_check({table})"), [], |row| row.get(0))?;
    if verdict == "ok" {
        return Ok(());
    }
    Err(StoreError::Damaged(verdict.lines().take(2).collect::<Vec<_>>().join(" ")))
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // An absolute path cannot be mistaken for a `file:` URI.
    Ok(Connection::open_with_flags(std::path::absolute(path)?, flags)?)
}

fn has_write_ahead_log(path: &Path) -> bool {
    fs::metadata(beside(path, "-wal")).is_ok_and(|log| log.len() > 0)
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
