//! Sends admin requests to the running world, and turns their errors into HTTP problems.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::cluster::{ClusterStatus, NodeReport};
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply, AdminRequest, AdminResult, RulesRequest};
use dee_connection::Server;
use serde::Serialize;
use utoipa::ToSchema;

use crate::keyed_scope;
use crate::problem::{Problem, Result};
use crate::sync::blocking;

/// How long a request waits for a reply from the world.
pub const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// The same for what every request begins with, so that a stalled world is reported sooner.
const FIRST_STEP_TIMEOUT: Duration = Duration::from_secs(10);

/// What the API needs of the process that serves it. Every call may block, a request for up to [`COMMAND_TIMEOUT`].
pub trait Cluster: Send + Sync + 'static {
    /// A broken link is an error of the kind [`AdminErrorKind::Unavailable`].
    fn request(&self, request: AdminRequest) -> AdminResult;

    /// Where players connect.
    fn servers(&self) -> std::result::Result<Vec<Server>, AdminError>;

    fn backup(&self, to: &mut dyn Write) -> std::result::Result<(), AdminError>;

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
pub(crate) struct AdminClient(Arc<dyn Cluster>);

impl AdminClient {
    pub(crate) fn new(cluster: impl Cluster) -> Self {
        Self(Arc::new(cluster))
    }

    /// For what is not an admin request. Its calls block.
    pub(crate) fn cluster(&self) -> &dyn Cluster {
        &*self.0
    }

    /// Sends a request. [`AdminErrorKind::Failed`] becomes a 409.
    pub(crate) async fn request(&self, request: AdminRequest) -> Result<AdminReply> {
        Ok(self.send(request).await??)
    }

    /// Sends a request that gets [`AdminErrorKind::Failed`] only if the rules cannot serve it now, which is a 503.
    pub(crate) async fn rules(&self, author: &str, request: RulesRequest) -> Result<AdminReply> {
        self.send(request.by(author).into()).await?.map_err(|error| match error.kind {
            AdminErrorKind::Failed => Problem::unavailable(error),
            _ => error.into(),
        })
    }

    pub(crate) async fn status(&self) -> Result<ClusterStatus> {
        Ok(reply!(self.request(AdminRequest::Status).await?, Status))
    }

    async fn send(&self, request: AdminRequest) -> Result<AdminResult> {
        let timeout = match &request {
            AdminRequest::Rules(it)
                if matches!(it.request, RulesRequest::Authenticate(_) | RulesRequest::Game) =>
            {
                FIRST_STEP_TIMEOUT
            }
            _ => COMMAND_TIMEOUT,
        };
        let (cluster, request) = (self.0.clone(), keyed_scope::attach_key(request));
        let result = blocking(move || Ok(cluster.request(request)));
        let late = |_| {
            let seconds = timeout.as_secs();
            Problem::unavailable(format!(
                "the world has not answered in {seconds} s; a change may yet happen"
            ))
        };
        Ok(tokio::time::timeout(timeout, result).await.map_err(late)??.inspect(keyed_scope::observe_reply))
    }
}
