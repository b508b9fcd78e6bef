//! Finding a running world, and giving commands to its manager.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use dee_brain::Server;
use dee_protocol::ids::{EntityId, NodeId};
use dee_protocol::limits::MAX_NODE_MESSAGE_BYTES;
use dee_protocol::message::{Message, ToManager};
use dee_protocol::operator::{Answer, BodyView, Command, RulesCommand, Status};
use dee_protocol::role::{Peer, Role};
use dee_protocol::transport::Fingerprint;
use dee_protocol::value::Value;

use crate::args::WorldArgs;
use crate::clock::Clock;
use crate::data::{Claim, DataFolder};
use crate::link::{Credentials, DialError, Line};

/// How long a command waits for any sign of a world, which may have been started a moment before it.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(1);
/// How long a command waits for a world that is starting, or restarting a process.
const START_PATIENCE: Duration = Duration::from_secs(30);
/// How long a command for the rules waits for the other roles too.
const STRAGGLER_PATIENCE: Duration = Duration::from_secs(3);
const ANSWER_PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const RETRY_DELAY: Duration = Duration::from_millis(20);

/// Unwraps the answer that a command is documented to have.
macro_rules! answer {
    ($answer:expr, $variant:ident) => {
        match $answer {
            dee_protocol::operator::Answer::$variant(inner) => inner,
            other => anyhow::bail!("the world gave an unexpected answer: {other:?}"),
        }
    };
}
pub(crate) use answer;

/// A manager's address and the token that it asks for.
#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) address: SocketAddr,
    pub(crate) token: String,
}

impl Access {
    pub(crate) fn find(world: &WorldArgs) -> Result<Self> {
        let data = world.data.as_deref().map(DataFolder::at);
        let address = match (world.join, &data) {
            (Some(address), _) => address,
            (None, Some(data)) => running_manager(data)?,
            (None, None) => {
                bail!("say which world: --data DIR, or --join ADDR and --token from another host")
            }
        };
        let token = match (&world.token, &data) {
            (Some(token), _) => token.trim().to_owned(),
            (None, Some(data)) => data.token()?,
            (None, None) => {
                bail!("--join needs --token, which is in the file `token` in the world's data folder")
            }
        };
        Ok(Self { address, token })
    }

    pub(crate) fn credentials(&self, me: Peer) -> Credentials {
        Credentials { me, token: self.token.clone(), clock: Arc::new(Clock::new()) }
    }

    pub(crate) fn explain(&self, error: DialError) -> anyhow::Error {
        let address = self.address;
        match error {
            DialError::Unreachable(error) => anyhow!(
                "no world answers at {address} ({error}); start one with `dee run`, and use the address that \
                 `dee status` shows as `join`"
            ),
            DialError::Refused(reason) => anyhow!("cannot join {address}: {reason}"),
        }
    }
}

fn running_manager(data: &DataFolder) -> Result<SocketAddr> {
    let started = Instant::now();
    while !data.is_claimed(Claim::Serving) {
        let patience = if data.is_claimed(Claim::Supervisor) { START_PATIENCE } else { LAUNCH_PATIENCE };
        if started.elapsed() > patience {
            let folder = data.path().display();
            bail!("no world is running on {folder}; start one with `dee run GAME --data {folder}`");
        }
        std::thread::sleep(RETRY_DELAY);
    }
    data.manager()
}

/// A command's link to the manager.
pub(crate) struct Operator {
    pub(crate) access: Access,
    /// The gateways' certificate.
    pub(crate) fingerprint: Fingerprint,
    pub(crate) patience: Duration,
    line: Line,
    number: u64,
}

impl Operator {
    pub(crate) fn connect(access: &Access) -> Result<Self> {
        let credentials = access.credentials(Peer::new(NodeId(rand::random()), "operator", Role::Operator));
        let (line, welcome) =
            Line::dial(access.address, &credentials).map_err(|error| access.explain(error))?;
        let fingerprint = welcome
            .fingerprint
            .with_context(|| format!("{} is {}, not a manager", access.address, welcome.peer.name))?;
        Ok(Self { access: access.clone(), fingerprint, patience: ANSWER_PATIENCE, line, number: 0 })
    }

    /// Connects to a world, giving it time to be ready if it is starting or recovering.
    pub(crate) fn find(world: &WorldArgs) -> Result<Self> {
        let mut operator = Self::connect(&Access::find(world)?)?;
        let mut status = operator.until_rules_answer()?;
        let started = Instant::now();
        while !status.ready && started.elapsed() < STRAGGLER_PATIENCE {
            std::thread::sleep(RETRY_DELAY);
            status = operator.status()?;
        }
        Ok(operator)
    }

    /// Waits for a rules process that is starting, and returns the status that shows it.
    pub(crate) fn until_rules_answer(&mut self) -> Result<Status> {
        let started = Instant::now();
        while started.elapsed() < START_PATIENCE {
            let status = self.status()?;
            if status.nodes.iter().any(|node| node.peer.role == Role::Conceptual && node.report.is_some()) {
                return Ok(status);
            }
            std::thread::sleep(RETRY_DELAY);
        }
        bail!("the rules process has not answered for {} s; see `dee status`", START_PATIENCE.as_secs())
    }

    /// Gives a command. The outer error is the link's, and the inner is the world's refusal.
    pub(crate) fn ask(&mut self, command: Command) -> Result<Result<Answer, String>> {
        self.number += 1;
        self.line.queue(&Message::Manager(ToManager::Command(self.number, command)));
        let deadline = Instant::now() + self.patience;
        loop {
            let message = self.line.receive(MAX_NODE_MESSAGE_BYTES, deadline);
            match message
                .context("the manager did not answer, so the command may or may not have happened")?
            {
                Message::Operator(number, answer) if number == self.number => return Ok(answer),
                _ => {}
            }
        }
    }

    pub(crate) fn call(&mut self, command: Command) -> Result<Answer> {
        self.ask(command)?.map_err(anyhow::Error::msg)
    }

    pub(crate) fn rules(&mut self, command: RulesCommand) -> Result<Answer> {
        self.call(Command::Rules(command))
    }

    pub(crate) fn status(&mut self) -> Result<Status> {
        Ok(answer!(self.call(Command::Status)?, Status))
    }

    pub(crate) fn eval(&mut self, lua: &str) -> Result<Value> {
        Ok(answer!(self.rules(RulesCommand::Eval(lua.to_owned()))?, Value))
    }

    /// These bodies as their zones have them, leaving out any that no node owns.
    pub(crate) fn bodies(&mut self, entities: Vec<EntityId>) -> Result<Vec<BodyView>> {
        Ok(answer!(self.call(Command::Bodies(entities))?, Bodies))
    }

    /// Where players can connect. A gateway that listens on every interface is on the manager's host.
    pub(crate) fn servers(&mut self) -> Result<Vec<Server>> {
        let (host, fingerprint) = (self.access.address.ip(), self.fingerprint);
        let server = |play: SocketAddr| {
            let address = if play.ip().is_unspecified() { (host, play.port()).into() } else { play };
            Server { address, fingerprint }
        };
        let servers: Vec<_> =
            self.status()?.nodes.iter().filter_map(|node| node.peer.play.map(server)).collect();
        if servers.is_empty() {
            bail!("the world has no gateway; start one with `dee node gateway`");
        }
        Ok(servers)
    }
}
