//! Finding a running world, and giving commands to its manager.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use dee_admin_protocol::accounts::{AccountRole, Grant};
use dee_admin_protocol::cluster::ClusterStatus;
use dee_admin_protocol::entities::BodyView;
use dee_admin_protocol::{AdminReply, AdminRequest, AdminResult, RulesRequest};
use dee_cluster_protocol::limits::MAX_NODE_MESSAGE_BYTES;
use dee_cluster_protocol::message::{Message, ToManager};
use dee_connection::Server;
use dee_model::fingerprint::Fingerprint;
use dee_model::ids::EntityId;
use dee_model::node::{Peer, Role};
use dee_model::value::Value;
use dee_transport::RoleCredential;
use dee_transport::link::{BlockingLink, DialError, LinkIdentity, random_node_id};

use crate::data_folder::{DataFolder, FolderLock};
use crate::keys;
use crate::world_args::WorldArgs;

/// How long a command waits for any sign of a world, which may have been started a moment before it.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(1);
/// How long a command waits for a world that is starting, or restarting a process.
const START_PATIENCE: Duration = Duration::from_secs(30);
/// How long a command for the rules waits for the other roles too.
const STRAGGLER_PATIENCE: Duration = Duration::from_secs(3);
const ANSWER_PATIENCE: Duration = Duration::from_secs(120);
pub const RETRY_DELAY: Duration = Duration::from_millis(20);

/// Unwraps the answer that a command is documented to have.
#[macro_export]
macro_rules! answer {
    ($answer:expr, $variant:ident) => {
        match $answer {
            dee_admin_protocol::AdminReply::$variant(inner) => inner,
            other => anyhow::bail!("the world gave an unexpected answer: {other:?}"),
        }
    };
}

/// What pins the certificate of a world's gateways, if it has one running.
pub fn fingerprint(status: &ClusterStatus) -> Option<Fingerprint> {
    status.nodes.iter().find_map(|node| node.peer.fingerprint)
}

/// Where a world's managers are, and the credential to show them.
#[derive(Clone)]
pub struct Access {
    pub hosts: Vec<String>,
    pub credential: Arc<RoleCredential>,
}

impl Access {
    /// For a command.
    pub fn find(world: &WorldArgs) -> Result<Self> {
        Ok(Self { hosts: Self::hosts(world)?, credential: keys::credential(world, Role::Operator)? })
    }

    /// For a node, whose own commands are limited to those of its role.
    pub fn for_node(world: &WorldArgs, role: Role) -> Result<Self> {
        Ok(Self { hosts: Self::hosts(world)?, credential: keys::node_credential(world, role)? })
    }

    fn hosts(world: &WorldArgs) -> Result<Vec<String>> {
        Ok(match &world.data {
            _ if !world.join.is_empty() => world.join.clone(),
            Some(data) => vec![running_manager(&DataFolder::at(data))?.to_string()],
            None => {
                bail!("say which world: --data DIR, or from another host --join ADDR and --secret-file FILE")
            }
        })
    }

    pub fn credentials(&self, me: Peer) -> LinkIdentity {
        LinkIdentity::new(dee_cluster_protocol::NODE_PROTOCOL_VERSION, me, self.credential.clone())
    }

    /// What a link for commands shows.
    pub fn command_credentials(&self) -> LinkIdentity {
        self.credentials(Peer::new(random_node_id(Role::Operator), "operator", Role::Operator))
    }

    pub fn explain(&self, error: DialError) -> anyhow::Error {
        let hosts = self.hosts.join(",");
        match error {
            DialError::Unreachable(error) => anyhow!(
                "no world answers at {hosts} ({error}); start one with `dee run`, and use the address that \
                 `dee status` shows as `join`"
            ),
            DialError::Refused(reason) => anyhow!("cannot join {hosts}: {reason}"),
        }
    }
}

fn running_manager(data: &DataFolder) -> Result<SocketAddr> {
    let started = Instant::now();
    while !data.is_locked(FolderLock::Serving) {
        let patience = if data.is_locked(FolderLock::Supervisor) { START_PATIENCE } else { LAUNCH_PATIENCE };
        if started.elapsed() > patience {
            let folder = data.path().display();
            bail!("no world is running on {folder}; start one with `dee run GAME --data {folder}`");
        }
        std::thread::sleep(RETRY_DELAY);
    }
    data.manager()
}

/// A command's link to the manager.
pub struct Operator {
    /// The manager that has answered.
    pub address: SocketAddr,
    pub patience: Duration,
    line: BlockingLink,
    number: u64,
}

impl Operator {
    pub fn connect(access: &Access) -> Result<Self> {
        let credentials = access.command_credentials();
        let (line, _) = dee_transport::link::dial_manager(&access.hosts, &credentials)
            .map_err(|error| access.explain(error))?;
        Ok(Self { address: line.address()?, patience: ANSWER_PATIENCE, line, number: 0 })
    }

    /// Connects to a world, and waits for a manager that is being replaced.
    pub fn reach(world: &WorldArgs) -> Result<Self> {
        let started = Instant::now();
        let supervised =
            || world.data.as_ref().is_some_and(|data| DataFolder::at(data).is_locked(FolderLock::Supervisor));
        loop {
            let reached = Self::connect(&Access::find(world)?);
            if reached.is_ok()
                || !world.join.is_empty()
                || !supervised()
                || started.elapsed() > STRAGGLER_PATIENCE
            {
                return reached;
            }
            std::thread::sleep(RETRY_DELAY);
        }
    }

    /// Connects to a world, giving it time to be ready if it is starting or recovering.
    pub fn find(world: &WorldArgs) -> Result<Self> {
        let mut operator = Self::reach(world)?;
        let mut status = operator.until_rules_answer()?;
        let started = Instant::now();
        while !status.ready && started.elapsed() < STRAGGLER_PATIENCE {
            std::thread::sleep(RETRY_DELAY);
            status = operator.status()?;
        }
        Ok(operator)
    }

    /// Waits for a rules process that is starting, and returns the status that shows it.
    pub fn until_rules_answer(&mut self) -> Result<ClusterStatus> {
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
    pub fn ask(&mut self, command: AdminRequest) -> Result<AdminResult> {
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

    pub fn call(&mut self, command: AdminRequest) -> Result<AdminReply> {
        Ok(self.ask(command)??)
    }

    /// Sends a request to the rules under this user's name. The errors are as for [`Self::ask`].
    pub fn ask_rules(&mut self, request: RulesRequest) -> Result<AdminResult> {
        self.ask(request.by(crate::environment::user_name()).into())
    }

    pub fn rules(&mut self, request: RulesRequest) -> Result<AdminReply> {
        Ok(self.ask_rules(request)??)
    }

    pub fn status(&mut self) -> Result<ClusterStatus> {
        Ok(answer!(self.call(AdminRequest::Status)?, Status))
    }

    pub fn eval(&mut self, lua: &str) -> Result<Value> {
        Ok(answer!(self.rules(RulesRequest::Eval(lua.to_owned()))?, Value))
    }

    /// Makes a token for the HTTP API and the console, in place of any of that name.
    pub fn make_token(&mut self, name: &str, role: AccountRole, life: Option<Duration>) -> Result<Grant> {
        let request = RulesRequest::MakeToken(name.to_owned(), role, life.map(|life| life.as_secs_f64()));
        Ok(answer!(self.rules(request)?, Grant))
    }

    /// These bodies as their zones have them, leaving out any that no node owns.
    pub fn bodies(&mut self, entities: Vec<EntityId>) -> Result<Vec<BodyView>> {
        Ok(answer!(self.call(AdminRequest::Bodies(entities))?, Bodies))
    }

    /// Where players can connect. A gateway that listens on every interface is on the manager's host.
    pub fn servers(&mut self) -> Result<Vec<Server>> {
        let host = self.address.ip();
        let server = |peer: &Peer| {
            let play = peer.play?;
            let address = if play.ip().is_unspecified() { (host, play.port()).into() } else { play };
            Some(Server { address, trust: peer.fingerprint?.into() })
        };
        let servers: Vec<_> = self.status()?.nodes.iter().filter_map(|node| server(&node.peer)).collect();
        if servers.is_empty() {
            bail!("the world has no gateway; start one with `dee node gateway`");
        }
        Ok(servers)
    }
}
