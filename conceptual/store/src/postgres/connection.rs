//! One logged-in connection, which reports success only for what the server has made durable.

use std::error::Error as _;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio_postgres::error::{DbError, SqlState};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::ToSql;
use tokio_postgres::{AsyncMessage, Client, Error, Row, SimpleQueryMessage, Socket, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::database::Result;
use crate::error::StoreError;

pub(super) const POOLED: &str = "the URL leads to a connection pooler that shares sessions between clients, which \
    breaks DEE's locks; connect to PostgreSQL itself, or set the pooler to session mode";
const UNREPLICATED: &str =
    "the wait for a synchronous standby was cancelled, so the commit may be on the primary alone";
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

type Driver = tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

pub(super) struct Connection {
    client: Client,
    driver: Driver,
    prepared: FxHashMap<&'static str, Statement>,
}

impl Connection {
    pub(super) fn new((client, driver): (Client, Driver)) -> Self {
        Self { client, driver, prepared: FxHashMap::default() }
    }

    /// Runs statements that have no parameters.
    pub(super) async fn run(&mut self, sql: &str) -> Result<()> {
        drive(&mut self.driver, self.client.batch_execute(sql)).await
    }

    /// Runs one statement, which is prepared the first time.
    pub(super) async fn query(
        &mut self,
        sql: &'static str,
        values: &[&(dyn ToSql + Sync)],
    ) -> Result<Vec<Row>> {
        if !self.prepared.contains_key(sql) {
            self.prepared.insert(sql, drive(&mut self.driver, self.client.prepare(sql)).await?);
        }
        drive(&mut self.driver, self.client.query(&self.prepared[sql], values)).await
    }

    /// Which of the server's sessions answers. It prepares nothing, so it works through any pooler.
    pub(super) async fn backend_pid(&mut self) -> Result<Option<String>> {
        let answer = drive(&mut self.driver, self.client.simple_query("SELECT pg_backend_pid()")).await?;
        Ok(answer.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.try_get(0).ok()?.map(str::to_owned),
            _ => None,
        }))
    }

    /// Says goodbye, so that the server does not log a lost connection.
    pub(super) async fn close(self) {
        drop(self.client);
        _ = tokio::time::timeout(CLOSE_TIMEOUT, self.driver).await;
    }
}

/// Moves the connection's bytes until a request has been answered.
async fn drive<T>(
    driver: &mut Driver,
    request: impl Future<Output = std::result::Result<T, Error>>,
) -> Result<T> {
    let (mut request, mut unreplicated) = (pin!(request), false);
    let answer = poll_fn(|cx| {
        while let Poll::Ready(Some(message)) = driver.poll_message(cx)? {
            unreplicated |= matches!(&message, AsyncMessage::Notice(notice) if ends_wait_for_standby(notice));
        }
        request.as_mut().poll(cx)
    })
    .await;
    if unreplicated { Err(StoreError::Unreachable(UNREPLICATED.to_owned())) } else { Ok(answer?) }
}

/// PostgreSQL cannot undo a commit whose wait is cancelled, so it warns and then reports success. The warning has no
/// code of its own and its text is translated, so it is known by the function that raises it.
fn ends_wait_for_standby(notice: &DbError) -> bool {
    notice.routine() == Some("SyncRepWaitForLSN") || notice.file() == Some("syncrep.c")
}

/// Gives up work that takes too long.
pub(super) async fn with_timeout<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let overdue = |_| Err(StoreError::Unreachable(format!("no answer in {:.1} s", limit.as_secs_f64())));
    tokio::time::timeout(limit, work).await.unwrap_or_else(overdue)
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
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
            // A session of our own has exactly the statements that we have prepared.
            SqlState::DUPLICATE_PSTATEMENT | SqlState::UNDEFINED_PSTATEMENT => Self::Other(POOLED.to_owned()),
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
