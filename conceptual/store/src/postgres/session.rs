//! One session with PostgreSQL, for callers that block. Its connection has a thread, and every wait has a deadline.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use crate::database::Result;
use crate::error::StoreError;
use crate::postgres::connection::with_timeout;
use crate::postgres::url::PostgresUrl;

/// A little over `statement_timeout`, for a server that is too stuck to keep to that or is waiting for a standby.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(65);
/// `idle_session_timeout`, which leases are made of, came with PostgreSQL 14.
const OLDEST_SERVER: i32 = 14;

/// Every statement goes by primary key, and the tables' sizes swing too fast for the planner's statistics.
///
/// `synchronous_commit` is set whatever its value, so that no later change to the server's reaches this session. At
/// `on`, a commit waits for the disk and for whichever standbys the server calls synchronous. Warnings are wanted,
/// since one is the only sign that such a wait was cancelled.
const SETTINGS: &str = "
    SET statement_timeout = '60s'; SET idle_in_transaction_session_timeout = '20s';
    SET idle_session_timeout = 0; SET lock_timeout = 0; SET client_min_messages = warning;
    SET tcp_user_timeout = '10s'; SET tcp_keepalives_idle = 2; SET tcp_keepalives_interval = 1;
    SET default_transaction_isolation = 'read committed';
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
    SET enable_mergejoin = off; SET jit = off;
    SELECT set_config('synchronous_commit',
        CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)";

/// The first half of the key of every lock that we take: "DEE\0".
const LOCK_CLASS: i32 = 0x4445_4500;

/// What one session of a database has at a time. Every release must agree on the numbers.
#[derive(Clone, Copy)]
pub(super) enum Lock {
    Store = 1,
    Manager = 2,
    Conceptual = 3,
    World = 4,
}

/// A statement's parameters.
pub(super) type Values = Vec<Box<dyn ToSql + Send + Sync>>;

macro_rules! values {
    ($($value:expr),*) => { vec![$(Box::new($value) as Box<dyn tokio_postgres::types::ToSql + Send + Sync>),*] };
}
pub(super) use values;

enum Request {
    Script(&'static str),
    Query(&'static str, Values),
}

/// Dropping it closes the connection, which frees its locks.
pub(super) struct Session {
    /// Each with its timeout.
    requests: Sender<(Request, Duration)>,
    answers: Receiver<Result<Vec<Row>>>,
    pub(super) timeout: Duration,
}

impl Session {
    pub(super) fn open(url: &PostgresUrl) -> Result<Self> {
        let ((requests, received), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let (url, timeout) = (url.clone(), url.connector().timeout());
        std::thread::Builder::new().name("postgres".to_owned()).spawn(move || {
            if let Err(error) = serve(&url, received, &answer) {
                _ = answer.send(Err(error));
            }
        })?;
        let mut session = Self { requests, answers, timeout };
        let sql = "SELECT current_setting('server_version_num')::int / 10000";
        let version: i32 = session.query(sql, values![])?[0].try_get(0)?;
        if version < OLDEST_SERVER {
            return Err(StoreError::Other(format!(
                "it is PostgreSQL {version}; use {OLDEST_SERVER} or later"
            )));
        }
        session.run(SETTINGS)?;
        session.timeout = ANSWER_TIMEOUT;
        Ok(session)
    }

    /// Runs statements that have no parameters.
    pub(super) fn run(&mut self, sql: &'static str) -> Result<()> {
        self.request_rows(Request::Script(sql)).map(drop)
    }

    /// Runs one statement, which is prepared the first time.
    pub(super) fn query(&mut self, sql: &'static str, values: Values) -> Result<Vec<Row>> {
        self.request_rows(Request::Query(sql, values))
    }

    fn request_rows(&mut self, request: Request) -> Result<Vec<Row>> {
        // If the thread has ended, it has left the reason among the answers.
        _ = self.requests.send((request, self.timeout));
        self.answers
            .recv()
            .unwrap_or_else(|_| Err(StoreError::Unreachable("the session has ended".to_owned())))
    }

    pub(super) fn set_timeout(&mut self, name: &'static str, timeout: Duration) -> Result<()> {
        self.query("SELECT set_config($1, $2, false)", values![name, timeout.as_millis().to_string()])
            .map(drop)
    }

    /// Takes a lock for the rest of the session; [`StoreError::InUse`] if another has it for all of `wait`.
    pub(super) fn lock(&mut self, lock: Lock, wait: Duration) -> Result<()> {
        self.set_timeout("lock_timeout", wait)?;
        self.query("SELECT pg_advisory_lock($1, $2)", values![LOCK_CLASS, lock as i32])?;
        self.set_timeout("lock_timeout", Duration::ZERO)
    }

    pub(super) fn unlock(&mut self, lock: Lock) -> Result<()> {
        self.query("SELECT pg_advisory_unlock($1, $2)", values![LOCK_CLASS, lock as i32]).map(drop)
    }

    /// Ends the session that has a lock, if one does, undoing whatever it has not committed.
    pub(super) fn evict(&mut self, lock: Lock) -> Result<()> {
        let sql = "SELECT pg_terminate_backend(pid) FROM pg_locks
            WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = ($1, $2, 2)
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        self.query(sql, values![LOCK_CLASS.cast_unsigned(), lock as u32]).map(drop)
    }
}

/// Connects and answers requests. A session that has been out of reach is closed, and so can confirm nothing more.
fn serve(
    url: &PostgresUrl,
    requests: Receiver<(Request, Duration)>,
    answers: &Sender<Result<Vec<Row>>>,
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let work = async {
        let mut connection = url.connector().connect().await?;
        for (request, timeout) in requests {
            let answer = match request {
                Request::Script(sql) => with_timeout(timeout, connection.run(sql)).await.map(|()| Vec::new()),
                Request::Query(sql, values) => {
                    let values: Vec<&(dyn ToSql + Sync)> = values.iter().map(|value| &**value as _).collect();
                    with_timeout(timeout, connection.query(sql, &values)).await
                }
            };
            match answer {
                Err(error @ StoreError::Unreachable(_)) => return Err(error),
                answer => _ = answers.send(answer),
            }
        }
        connection.close().await;
        Ok(())
    };
    let outcome = runtime.block_on(work);
    // A look-up of a name that has been given up may still be running.
    runtime.shutdown_background();
    outcome
}
