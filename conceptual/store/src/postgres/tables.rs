//! A store's tables in the schema `dee` of a PostgreSQL database, which a session lock keeps to one writer.
//!
//! A session is never reopened. So whoever holds the lock knows that its predecessor can commit no more.

use std::ops::Range;
use std::time::Duration;

use dee_model::ids::Term;

use crate::database::{
    Access, BATCH_BYTES, BATCH_ROWS, Database, Entry, Header, Initializer, KeyColumns, Result, Row, transact,
};
use crate::error::StoreError;
use crate::postgres::session::{Lock, Session, Values, values};
use crate::postgres::url::PostgresUrl;

/// How long the session of a process that has just ended may take to close.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// The log is written once and read once, so compressing it would only slow commits. `IF NOT EXISTS` would need the
/// right to make a schema even where an administrator has made it beforehand.
const TABLES: &str = "
    DO $$ BEGIN IF to_regnamespace('dee') IS NULL THEN CREATE SCHEMA dee; END IF; END $$;
    CREATE TABLE dee.header (format bigint NOT NULL, term bigint NOT NULL, folded bigint NOT NULL);
    CREATE TABLE dee.log (entry bigint PRIMARY KEY, checksum bigint NOT NULL, data bytea NOT NULL);
    ALTER TABLE dee.log ALTER data SET STORAGE EXTERNAL, SET (vacuum_truncate = false);
    CREATE TABLE dee.state (
        kind bigint, first bigint, second bigint,
        folded bigint NOT NULL, checksum bigint NOT NULL, data bytea NOT NULL,
        PRIMARY KEY (kind, first, second)
    );";

/// PostgreSQL refuses to update a published table that has neither this nor a primary key.
const HEADER_IDENTITY: &str = "ALTER TABLE dee.header REPLICA IDENTITY FULL";

/// How long a backup may wait for its reader between two batches.
const BACKUP_IDLE_TIMEOUT: Duration = Duration::from_secs(15 * 60);

pub(crate) struct Postgres(Session);

impl Postgres {
    pub(crate) fn open_exclusive(url: &PostgresUrl, initialize: Initializer) -> Result<Self> {
        let mut database = Self(Session::open(url)?);
        database.0.lock(Lock::Store, LOCK_TIMEOUT)?;
        if !database.exists()? {
            transact(&mut database, Access::Write, |database| {
                database.0.run(TABLES)?;
                database.0.run(HEADER_IDENTITY)?;
                initialize(database)
            })?;
        }
        Ok(database)
    }

    /// Opens a store that another process may be writing.
    pub(crate) fn open_read_only(url: &PostgresUrl) -> Result<Self> {
        let mut database = Self(Session::open(url)?);
        database.0.set_timeout("idle_in_transaction_session_timeout", BACKUP_IDLE_TIMEOUT)?;
        if database.exists()? { Ok(database) } else { Err(StoreError::Empty) }
    }

    fn exists(&mut self) -> Result<bool> {
        let sql = "SELECT tablename IN ('header', 'log', 'state') FROM pg_tables WHERE schemaname = 'dee'";
        let tables = self.0.query(sql, values![])?;
        if !tables.is_empty() && !tables.iter().any(|ours| ours.get(0)) {
            return Err(StoreError::Foreign);
        }
        Ok(!tables.is_empty())
    }

    fn header_row(&mut self, sql: &'static str) -> Result<tokio_postgres::Row> {
        let rows = <[_; 1]>::try_from(self.0.query(sql, values![])?);
        rows.map(|[row]| row).map_err(|rows| StoreError::Damaged(format!("it has {} headers", rows.len())))
    }

    fn execute(&mut self, sql: &'static str, values: Values) -> Result<()> {
        self.0.query(sql, values).map(drop)
    }
}

impl Database for Postgres {
    fn begin(&mut self, access: Access) -> Result<()> {
        self.0.run(match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",
            Access::Write => "BEGIN",
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.0.run("COMMIT")
    }

    fn roll_back(&mut self) -> Result<()> {
        self.0.run("ROLLBACK")
    }

    fn format(&mut self) -> Result<u32> {
        let format: i64 = self.header_row("SELECT format FROM dee.header")?.try_get(0)?;
        u32::try_from(format).map_err(|_| StoreError::Damaged(format!("its format is {format}")))
    }

    fn set_format(&mut self, format: u32) -> Result<()> {
        self.execute("UPDATE dee.header SET format = $1", values![i64::from(format)])
    }

    fn upgrade_tables(&mut self) -> Result<()> {
        self.0.run(HEADER_IDENTITY)
    }

    fn header(&mut self) -> Result<Header> {
        let sql = "SELECT term, folded, coalesce((SELECT max(entry) FROM dee.log), folded) FROM dee.header";
        let row = self.header_row(sql)?;
        let term = Term(row.try_get::<_, i64>(0)?.cast_unsigned());
        Ok(Header { term, folded: row.try_get(1)?, last: row.try_get(2)? })
    }

    fn set_term(&mut self, term: Term) -> Result<()> {
        self.execute("UPDATE dee.header SET term = $1", values![term.0.cast_signed()])
    }

    fn reset(&mut self, format: u32, term: Term) -> Result<()> {
        self.0.run("DELETE FROM dee.header; DELETE FROM dee.log; DELETE FROM dee.state")?;
        let header = values![i64::from(format), term.0.cast_signed()];
        self.execute("INSERT INTO dee.header VALUES ($1, $2, 0)", header)
    }

    fn append(&mut self, term: Term, checksum: i64, data: &[u8]) -> Result<bool> {
        let sql = "WITH fence AS (SELECT folded FROM dee.header WHERE term = $1 FOR UPDATE)
            INSERT INTO dee.log SELECT coalesce((SELECT max(entry) FROM dee.log), folded) + 1, $2, $3 FROM fence
            RETURNING entry";
        Ok(!self.0.query(sql, values![term.0.cast_signed(), checksum, data.to_vec()])?.is_empty())
    }

    fn entries(&mut self, after: i64, through: i64, enough_bytes: usize) -> Result<Vec<Entry>> {
        let sql = "SELECT entry, checksum, data FROM (
                SELECT *, sum(octet_length(data)) OVER (ORDER BY entry) - octet_length(data) AS bytes_before
                FROM dee.log WHERE entry > $1 AND entry <= $2
            ) AS entries WHERE bytes_before < $3 ORDER BY entry";
        let rows =
            self.0.query(sql, values![after, through, i64::try_from(enough_bytes).unwrap_or(i64::MAX)])?;
        let read = |row: tokio_postgres::Row| {
            Ok(Entry { number: row.try_get(0)?, checksum: row.try_get(1)?, data: row.try_get(2)? })
        };
        rows.into_iter().map(read).collect()
    }

    fn trim(&mut self, through: i64) -> Result<()> {
        self.execute("DELETE FROM dee.log WHERE entry <= $1", values![through])?;
        self.execute("UPDATE dee.header SET folded = $1", values![through])
    }

    fn rows(&mut self, keys: Vec<KeyColumns>, enough_bytes: usize) -> Result<Vec<Row>> {
        let sql = "SELECT kind, first, second, folded, checksum, data FROM (
                SELECT state.*, sum(octet_length(data)) OVER (ORDER BY kind, first, second) - octet_length(data) AS bytes_before
                FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) AS keys (kind, first, second)
                JOIN dee.state USING (kind, first, second)
            ) AS found WHERE bytes_before < $4 ORDER BY kind, first, second";
        let mut values = key_arrays(keys.iter());
        values.extend(values![i64::try_from(enough_bytes).unwrap_or(i64::MAX)]);
        self.0.query(sql, values)?.iter().map(read_row).collect()
    }

    fn scan(&mut self, kinds: Range<i64>, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let sql = "SELECT kind, first, second, folded, checksum, data FROM (
                SELECT *, sum(octet_length(data)) OVER (ORDER BY kind, first, second) - octet_length(data) AS bytes_before
                FROM dee.state WHERE (kind, first, second) > ($1, $2, $3) AND kind < $4
                ORDER BY kind, first, second LIMIT $5
            ) AS batch WHERE bytes_before < $6 ORDER BY kind, first, second";
        let mut after = [kinds.start.saturating_sub(1), i64::MAX, i64::MAX];
        loop {
            let values =
                values![after[0], after[1], after[2], kinds.end, BATCH_ROWS as i64, BATCH_BYTES as i64];
            let batch = self.0.query(sql, values)?;
            if batch.is_empty() {
                return Ok(());
            }
            for row in batch {
                let row = read_row(&row)?;
                after = row.key;
                visit(row)?;
            }
        }
    }

    fn put_rows(&mut self, rows: Vec<Row>) -> Result<()> {
        let sql = "INSERT INTO dee.state SELECT *
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bytea[])
            ON CONFLICT (kind, first, second)
            DO UPDATE SET folded = excluded.folded, checksum = excluded.checksum, data = excluded.data";
        let mut arrays = key_arrays(rows.iter().map(|row| &row.key));
        let (folded, checksums, data): (Vec<_>, Vec<_>, Vec<_>) =
            rows.into_iter().map(|row| (row.folded, row.checksum, row.data)).collect();
        arrays.extend(values![folded, checksums, data]);
        self.execute(sql, arrays)
    }

    fn delete_rows(&mut self, keys: Vec<KeyColumns>) -> Result<()> {
        let sql = "DELETE FROM dee.state
            USING unnest($1::bigint[], $2::bigint[], $3::bigint[]) AS keys (kind, first, second)
            WHERE (state.kind, state.first, state.second) = (keys.kind, keys.first, keys.second)";
        self.execute(sql, key_arrays(keys.iter()))
    }
}

fn key_arrays<'a>(keys: impl Iterator<Item = &'a KeyColumns>) -> Values {
    let (kinds, firsts, seconds): (Vec<_>, Vec<_>, Vec<_>) =
        keys.map(|key| (key[0], key[1], key[2])).collect();
    values![kinds, firsts, seconds]
}

fn read_row(row: &tokio_postgres::Row) -> Result<Row> {
    let key = [row.try_get(0)?, row.try_get(1)?, row.try_get(2)?];
    Ok(Row { key, folded: row.try_get(3)?, checksum: row.try_get(4)?, data: row.try_get(5)? })
}
