//! One connection to PostgreSQL, on a thread of its own, so that every wait for it has a deadline.

use std::error::Error as _;
use std::io::{self, ErrorKind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use postgres::config::TargetSessionAttrs;
use postgres::error::SqlState;
use postgres::types::ToSql;
use postgres::{Client, Row, Statement};
use rustc_hash::FxHashMap;

use super::PostgresUrl;
use crate::store::StoreError;
use crate::store::database::Result;

/// For each host of a URL, from dialling to being logged in.
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
/// A little over `statement_timeout`, for a server that is too stuck to keep to that.
const ANSWER_PATIENCE: Duration = Duration::from_secs(65);
/// Either end gives up a connection whose packets have not been acknowledged for this long.
const SILENCE: Duration = Duration::from_secs(10);
/// `idle_session_timeout`, which leases are made of, came with PostgreSQL 14.
const OLDEST_SERVER: i32 = 14;

/// Every statement goes by primary key, and the tables' sizes swing too fast for the planner's statistics.
const SETTINGS: &str = "
    SET statement_timeout = '60s'; SET idle_in_transaction_session_timeout = '20s';
    SET idle_session_timeout = 0; SET lock_timeout = 0; SET client_min_messages = error;
    SET tcp_user_timeout = '10s'; SET tcp_keepalives_idle = 2; SET tcp_keepalives_interval = 1;
    SET default_transaction_isolation = 'read committed';
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
    SET enable_mergejoin = off; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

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
    ($($value:expr),*) => { vec![$(Box::new($value) as Box<dyn postgres::types::ToSql + Send + Sync>),*] };
}
pub(super) use values;

enum Request {
    Script(&'static str),
    Query(&'static str, Values),
}

/// Dropping it closes the connection, which frees its locks.
pub(super) struct Session {
    /// Gone once an answer is overdue, since the next to come would be to the wrong question.
    requests: Option<Sender<Request>>,
    answers: Receiver<Result<Vec<Row>>>,
    pub(super) patience: Duration,
}

impl Session {
    pub(super) fn open(url: &PostgresUrl) -> Result<Self> {
        let (mut config, tls) = (url.config().clone(), url.tls()?);
        let patience = config.get_connect_timeout().copied().unwrap_or(CONNECT_PATIENCE);
        let hosts = config.get_hosts().len().max(1) as u32;
        config.connect_timeout(patience).tcp_user_timeout(SILENCE);
        config.keepalives(true).keepalives_idle(SILENCE / 5).keepalives_interval(SILENCE / 10);
        // A replica would grant locks that nobody on the primary sees, and a backup of it could be behind.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("dee");
        }
        let ((requests, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        std::thread::Builder::new().name("postgres".to_owned()).spawn(move || match config.connect(tls) {
            Ok(client) => serve(client, asked, &answer),
            Err(error) => _ = answer.send(Err(error.into())),
        })?;
        let mut session =
            Self { requests: Some(requests), answers, patience: patience.saturating_mul(hosts) };
        let sql = "SELECT current_setting('server_version_num')::int / 10000";
        let version: i32 = session.query(sql, values![])?[0].try_get(0)?;
        if version < OLDEST_SERVER {
            return Err(StoreError::Other(format!(
                "it is PostgreSQL {version}; use {OLDEST_SERVER} or later"
            )));
        }
        session.run(SETTINGS)?;
        session.patience = ANSWER_PATIENCE;
        Ok(session)
    }

    /// Runs statements that have no parameters.
    pub(super) fn run(&mut self, sql: &'static str) -> Result<()> {
        self.ask(Request::Script(sql)).map(drop)
    }

    /// Runs one statement, which is prepared the first time.
    pub(super) fn query(&mut self, sql: &'static str, values: Values) -> Result<Vec<Row>> {
        self.ask(Request::Query(sql, values))
    }

    fn ask(&mut self, request: Request) -> Result<Vec<Row>> {
        let patience = self.patience;
        let overdue = || StoreError::Unreachable(format!("no answer in {:.1} s", patience.as_secs_f64()));
        // If the thread has ended, it has left the reason among the answers.
        _ = self.requests.as_ref().ok_or_else(overdue)?.send(request);
        self.answers.recv_timeout(patience).unwrap_or_else(|_| {
            self.requests = None;
            Err(overdue())
        })
    }

    /// Sets one of the session's timeouts.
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

fn serve(mut client: Client, requests: Receiver<Request>, answers: &Sender<Result<Vec<Row>>>) {
    let mut prepared = FxHashMap::<&str, Statement>::default();
    let mut carry_out = |request| match request {
        Request::Script(sql) => client.batch_execute(sql).map(|()| Vec::new()),
        Request::Query(sql, values) => {
            if !prepared.contains_key(sql) {
                prepared.insert(sql, client.prepare(sql)?);
            }
            let values: Vec<&(dyn ToSql + Sync)> = values.iter().map(|value| &**value as _).collect();
            client.query(&prepared[sql], &values)
        }
    };
    requests.into_iter().for_each(|request| _ = answers.send(carry_out(request).map_err(Into::into)));
}

impl From<postgres::Error> for StoreError {
    fn from(error: postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            let text = error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"));
            // rustls reports a certificate that it refuses as invalid data, which no retry will mend.
            let network = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
            let passing = network.map_or(error.is_closed(), |cause| cause.kind() != ErrorKind::InvalidData);
            return if passing { Self::Unreachable(text) } else { Self::Other(text) };
        };
        let text = refusal.message().to_owned();
        match *refusal.code() {
            SqlState::DISK_FULL => Self::Full,
            SqlState::LOCK_NOT_AVAILABLE => Self::InUse,
            SqlState::DATA_CORRUPTED
            | SqlState::INDEX_CORRUPTED
            | SqlState::UNDEFINED_TABLE
            | SqlState::UNDEFINED_COLUMN => Self::Damaged(text),
            SqlState::ADMIN_SHUTDOWN
            | SqlState::CRASH_SHUTDOWN
            | SqlState::CANNOT_CONNECT_NOW
            | SqlState::TOO_MANY_CONNECTIONS
            | SqlState::IDLE_SESSION_TIMEOUT
            | SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT => Self::Unreachable(text),
            _ => Self::Other(text),
        }
    }
}
