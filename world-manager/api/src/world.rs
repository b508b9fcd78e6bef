//! The way to the running world.

use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::console::{Ask, Told};
use dee_admin_protocol::operator::{Answer, Command, Outage, Report, RulesCommand, Status};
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
    fn command(&self, command: Command) -> std::result::Result<std::result::Result<Answer, String>, String>;

    /// Where players connect.
    fn servers(&self) -> std::result::Result<Vec<Server>, String>;

    /// Writes a backup of the world.
    fn backup(&self, to: &mut dyn std::io::Write) -> std::result::Result<(), String>;

    /// How long a node's ticks and its commits have taken.
    fn timings(&self, report: &Report) -> [Timing; 2];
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
    ($kind:ident, $reply:expr, $variant:ident) => {
        match $reply {
            $kind::$variant(inner) => inner,
            other => {
                return Err($crate::problem::Problem::unavailable(format!("the world answered {other:?}")))
            }
        }
    };
}
macro_rules! told {
    ($told:expr, $variant:ident) => {{
        use dee_admin_protocol::console::Told;
        $crate::world::reply!(Told, $told, $variant)
    }};
}
macro_rules! answer {
    ($answer:expr, $variant:ident) => {{
        use dee_admin_protocol::operator::Answer;
        $crate::world::reply!(Answer, $answer, $variant)
    }};
}
pub(crate) use {answer, reply, told};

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

    async fn send(&self, command: Command) -> Result<std::result::Result<Answer, String>> {
        let timeout = match command {
            Command::Rules(RulesCommand::Console(_, Ask::Whose(_) | Ask::Game)) => GREETING_TIMEOUT,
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
        match tokio::time::timeout(timeout, answer).await.map_err(late)?? {
            Ok(Answer::Console(Err(refusal))) => Err(refusal.into()),
            Err(reason) if Outage::is(&reason) => Err(Problem::unavailable(reason)),
            answer => Ok(answer.inspect(idempotency::note_answer)),
        }
    }

    /// Gives a command that the world may refuse.
    pub(crate) async fn command(&self, command: Command) -> Result<Answer> {
        self.send(command).await?.map_err(Problem::refused)
    }

    /// Gives a command that only a world which is not running refuses.
    pub(crate) async fn read(&self, command: RulesCommand) -> Result<Answer> {
        self.send(Command::Rules(command)).await?.map_err(Problem::unavailable)
    }

    pub(crate) async fn ask(&self, caller: &str, ask: Ask) -> Result<Told> {
        Ok(answer!(self.read(RulesCommand::Console(caller.to_owned(), ask)).await?, Console)?)
    }

    pub(crate) async fn status(&self) -> Result<Status> {
        Ok(answer!(self.command(Command::Status).await?, Status))
    }
}
