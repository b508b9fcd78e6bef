//! Sends admin requests to a world's manager, and waits for their replies.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use dee_admin_protocol::accounts::{AccountRole, Grant};
use dee_admin_protocol::cluster::ClusterStatus;
use dee_admin_protocol::entities::BodyView;
use dee_admin_protocol::{AdminReply, AdminRequest, AdminResult, RulesRequest};
use dee_cluster_protocol::limits::MAX_NODE_MESSAGE_BYTES;
use dee_cluster_protocol::message::{Message, ToManager};
use dee_connection::Server;
use dee_model::brains::BrainFiles;
use dee_model::fingerprint::Fingerprint;
use dee_model::ids::EntityId;
use dee_model::node::{Peer, Role};
use dee_model::secret::Secret;
use dee_model::value::Value;
use dee_transport::link::BlockingLink;

use crate::access::{Access, RETRY_DELAY, START_TIMEOUT};
use crate::data_folder::{DataFolder, FolderLock};
use crate::world_args::WorldArgs;

/// How long a command for the rules waits for the other roles too.
const READY_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

/// Unwraps the reply that a request is documented to have.
#[macro_export]
macro_rules! reply {
    ($answer:expr, $variant:ident) => {
        match $answer {
            dee_admin_protocol::AdminReply::$variant(inner) => inner,
            other => anyhow::bail!("the world gave an unexpected answer: {other:?}"),
        }
    };
}

/// The fingerprint of the certificate of a world's gateways, if it has one running.
pub fn fingerprint(status: &ClusterStatus) -> Option<Fingerprint> {
    status.nodes.iter().find_map(|node| node.peer.fingerprint)
}

/// A command's link to the manager.
pub struct Operator {
    /// The manager that has answered.
    pub address: SocketAddr,
    pub reply_timeout: Duration,
    link: BlockingLink,
    last_number: u64,
}

impl Operator {
    pub fn connect(access: &Access) -> Result<Self> {
        let credentials = access.command_credentials();
        let (link, _) = dee_transport::link::dial_manager(&access.hosts, &credentials)
            .map_err(|error| access.explain(error))?;
        Ok(Self { address: link.address()?, reply_timeout: REPLY_TIMEOUT, link, last_number: 0 })
    }

    /// Connects to a world, and waits for a manager that is being replaced.
    pub fn reach(world: &WorldArgs) -> Result<Self> {
        let started = Instant::now();
        let supervised =
            || world.data.as_ref().is_some_and(|data| DataFolder::at(data).is_locked(FolderLock::Supervisor));
        loop {
            let reached = Self::connect(&Access::find(world)?);
            if reached.is_ok() || !world.join.is_empty() || !supervised() || started.elapsed() > READY_TIMEOUT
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
        while !status.ready && started.elapsed() < READY_TIMEOUT {
            std::thread::sleep(RETRY_DELAY);
            status = operator.status()?;
        }
        Ok(operator)
    }

    /// Waits for a rules process that is starting, and returns the status that shows it.
    pub fn until_rules_answer(&mut self) -> Result<ClusterStatus> {
        let started = Instant::now();
        while started.elapsed() < START_TIMEOUT {
            let status = self.status()?;
            if status.nodes.iter().any(|node| node.peer.role == Role::Conceptual && node.report.is_some()) {
                return Ok(status);
            }
            std::thread::sleep(RETRY_DELAY);
        }
        bail!("the rules process has not answered for {} s; see `dee status`", START_TIMEOUT.as_secs())
    }

    /// Sends a request. The outer error is the link's, and the inner is the world's refusal.
    pub fn send(&mut self, request: AdminRequest) -> Result<AdminResult> {
        self.last_number += 1;
        self.link.queue(&Message::Manager(ToManager::Command(self.last_number, request)));
        let deadline = Instant::now() + self.reply_timeout;
        loop {
            let message = self.link.receive(MAX_NODE_MESSAGE_BYTES, deadline);
            match message
                .context("the manager did not answer, so the command may or may not have happened")?
            {
                Message::Operator(number, answer) if number == self.last_number => return Ok(answer),
                _ => {}
            }
        }
    }

    pub fn call(&mut self, request: AdminRequest) -> Result<AdminReply> {
        Ok(self.send(request)??)
    }

    /// Sends a request to the rules under this user's name. The errors are as for [`Self::send`].
    pub fn send_to_rules(&mut self, request: RulesRequest) -> Result<AdminResult> {
        self.send(request.by(crate::environment::user_name()).into())
    }

    pub fn rules(&mut self, request: RulesRequest) -> Result<AdminReply> {
        Ok(self.send_to_rules(request)??)
    }

    pub fn status(&mut self) -> Result<ClusterStatus> {
        Ok(reply!(self.call(AdminRequest::Status)?, Status))
    }

    pub fn eval(&mut self, lua: &str) -> Result<Value> {
        Ok(reply!(self.rules(RulesRequest::Eval(lua.to_owned()))?, Value))
    }

    /// Makes a token that opens any account with no password.
    pub fn make_pass(&mut self) -> Result<Secret> {
        Ok(reply!(self.rules(RulesRequest::MakePass)?, Grant).token)
    }

    pub fn brains(&mut self) -> Result<BrainFiles> {
        Ok(reply!(self.rules(RulesRequest::Brains)?, Brains))
    }

    /// Makes a token for the HTTP API and the console, in place of any of that name.
    pub fn make_token(&mut self, name: &str, role: AccountRole, life: Option<Duration>) -> Result<Grant> {
        let request = RulesRequest::MakeToken(name.to_owned(), role, life.map(|life| life.as_secs_f64()));
        Ok(reply!(self.rules(request)?, Grant))
    }

    /// These bodies as their zones have them, leaving out any that no node owns.
    pub fn bodies(&mut self, entities: Vec<EntityId>) -> Result<Vec<BodyView>> {
        Ok(reply!(self.call(AdminRequest::Bodies(entities))?, Bodies))
    }

    /// Where players can connect. A gateway that listens on every interface is on the manager's host.
    pub fn servers(&mut self) -> Result<Vec<Server>> {
        let nodes = self.status()?.nodes;
        let server = |peer: &Peer| {
            Some(Server { address: self.reachable(peer.play?), trust: peer.fingerprint?.into() })
        };
        let servers: Vec<_> = nodes.iter().filter_map(|node| server(&node.peer)).collect();
        if servers.is_empty() {
            bail!("the world has no gateway; start one with `dee node gateway`");
        }
        Ok(servers)
    }

    /// A gateway that listens on every address is on the manager's host.
    pub(crate) fn reachable(&self, address: SocketAddr) -> SocketAddr {
        if address.ip().is_unspecified() { (self.address.ip(), address.port()).into() } else { address }
    }
}
