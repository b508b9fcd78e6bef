//! The way to the running world.

use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::cluster::{ClusterStatus, NodeReport};
use dee_admin_protocol::{AdminErrorKind, AdminReply, AdminRequest, AdminResult, RulesRequest};
use dee_connection::Server;
use serde::Serialize;
use utoipa::ToSchema;

use crate::idempotency;
use crate::problem::{Problem, Result};

/// How long a request waits for the answer to a command.
pub const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// The same for what every request begins with, so that a stalled world is reported sooner.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);

/// What the API needs of the process that serves it. Every call may wait, a command for up to [`COMMAND_TIMEOUT`].
pub trait Cluster: Send + Sync + 'static {
    /// Gives an operator's command. The outer error is the link's, and the inner is the world's refusal.
    fn command(&self, command: AdminRequest) -> std::result::Result<AdminResult, String>;

    /// Where players connect.
    fn servers(&self) -> std::result::Result<Vec<Server>, String>;

    /// Writes a backup of the world.
    fn backup(&self, to: &mut dyn std::io::Write) -> std::result::Result<(), String>;

    /// How long a node's ticks and its commits have taken.
    fn timings(&self, report: &NodeReport) -> [Timing; 2];
}

/// How long something has taken since its node started. The difference of two readings gives a recent mean.
#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Timing {
    /// How many times it has happened.
    pub count: u64,
    /// The time taken in all.
    pub seconds: f64,
}

/// Unwraps the reply that a request is documented to have.
macro_rules! reply {
    ($reply:expr, $variant:ident) => {
        match $reply {
            dee_admin_protocol::AdminReply::$variant(inner) => inner,
            other => {
                return Err($crate::problem::Problem::unavailable(format!("the world answered {other:?}")))
            }
        }
    };
}
pub(crate) use reply;

#[derive(Clone)]
pub(crate) struct World(pub(crate) Arc<dyn Cluster>);

/// Does something that waits, off the thread that serves requests.
pub(crate) async fn wait<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Problem::unavailable)?
}

impl World {
    pub(crate) fn new(cluster: impl Cluster) -> Self {
        Self(Arc::new(cluster))
    }

    async fn send(&self, command: AdminRequest) -> Result<AdminResult> {
        let timeout = match &command {
            AdminRequest::Rules(it)
                if matches!(it.request, RulesRequest::Authenticate(_) | RulesRequest::Game) =>
            {
                GREETING_TIMEOUT
            }
            _ => COMMAND_TIMEOUT,
        };
        let (cluster, command) = (self.0.clone(), idempotency::attach_key(command));
        let answer = wait(move || cluster.command(command).map_err(Problem::unavailable));
        let late = |_| {
            let seconds = timeout.as_secs();
            Problem::unavailable(format!(
                "the world has not answered in {seconds} s; a change may yet happen"
            ))
        };
        Ok(tokio::time::timeout(timeout, answer).await.map_err(late)??.inspect(idempotency::note_answer))
    }

    /// Sends a request whose failure is the caller's to fix.
    pub(crate) async fn command(&self, command: AdminRequest) -> Result<AdminReply> {
        Ok(self.send(command).await??)
    }

    /// Sends a request that fails with no particular kind only when the world cannot serve it.
    pub(crate) async fn ask(&self, author: &str, request: RulesRequest) -> Result<AdminReply> {
        self.send(request.by(author).into()).await?.map_err(|error| match error.kind {
            AdminErrorKind::Failed => Problem::unavailable(error),
            _ => error.into(),
        })
    }

    pub(crate) async fn status(&self) -> Result<ClusterStatus> {
        Ok(reply!(self.command(AdminRequest::Status).await?, Status))
    }
}
