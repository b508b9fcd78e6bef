//! `dee node`: one process of a cluster, which is one core with links, a clock and whatever else it needs.

mod addresses;
mod api;
mod brain;
mod conceptual;
mod drive;
mod dynamic;
mod gateway;
mod http;
mod lifeline;
mod manager;
mod meters;
mod metrics;
mod players_key;
mod watchdog;
mod web;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use dee_cluster_protocol::link::NodeProtocol;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use dee_store::{Lease, LeaseRole, StoreLocation};
use dee_transport::KeySeed;
use tokio::sync::mpsc;

pub(crate) use self::addresses::reachable_locally;
use self::drive::{Shell, Surroundings, drive};
use self::lifeline::Lifeline;
use crate::args::{LOOPBACK, NodeArgs, NodeRole};
use crate::data::DataFolder;
use crate::operator::{Access, Operator};
use crate::{logging, output};
use dee_transport::link::{BlockingLink, DialError, LinkIdentity, Links, Welcome, random_node_id};

/// How long a node that is started by hand looks for its manager. Once it has joined, it never gives up.
const JOIN_PATIENCE: Duration = Duration::from_secs(15);
const JOIN_RETRY_DELAY: Duration = Duration::from_millis(50);

pub(crate) fn run(args: &NodeArgs) -> Result<()> {
    let run_role = match args.role {
        NodeRole::Manager => manager::run,
        NodeRole::Conceptual => conceptual::run,
        NodeRole::Dynamic => dynamic::run,
        NodeRole::Gateway => gateway::run,
        NodeRole::Brain => brain::run,
    };
    let lifeline = if args.supervised { Lifeline::to_supervisor() } else { Lifeline::to_signals() }?;
    let data = args.world.data.as_deref().map(DataFolder::at);
    let mut node = Node {
        args,
        data,
        lifeline,
        players_key: None,
        stored_time: Time::default(),
        http: None,
        api: None,
        subject: Arc::default(),
    };
    if let Some(address) = args.cluster.http {
        let listener = addresses::listen(address, "--http")?;
        node.http = Some(listener.local_addr()?);
        http::serve(listener, node.subject.clone(), &args.cluster)?;
    }
    run_role(node)
}

/// What every role starts with.
struct Node<'a> {
    args: &'a NodeArgs,
    data: Option<DataFolder>,
    lifeline: Lifeline,
    /// What the rules give to each manager that they join.
    players_key: Option<KeySeed>,
    /// The latest time that the store has seen, for the rules.
    stored_time: Time,
    http: Option<SocketAddr>,
    api: Option<axum::Router>,
    subject: http::Shared,
}

impl Node<'_> {
    /// With an empty name, the manager gives it one.
    fn me(&self, role: Role, default_name: &str) -> Peer {
        let name = self.args.name.as_deref().unwrap_or(default_name);
        Peer { pid: std::process::id(), http: self.http, ..Peer::new(random_node_id(role), name, role) }
    }

    /// Stands by until this process is the only one of its role on a shared store. It ends if it ceases to be.
    fn lease(&self, store: Option<&StoreLocation>, role: LeaseRole) -> Result<Option<Lease>> {
        let Some(StoreLocation::Postgres(url)) = store else { return Ok(None) };
        let on_loss = |error| {
            output::complain(&anyhow::Error::new(error));
            std::process::exit(1)
        };
        Ok(Some(Lease::acquire(url, role, on_loss)?))
    }

    /// Opens the link to the manager, which gives this node the time and, if it has none, a name.
    fn join(&self, access: &Access, mut me: Peer) -> Result<(Links<NodeProtocol>, LinkIdentity)> {
        if self.args.name.is_some() && !self.args.supervised && me.role != Role::Conceptual {
            check_name_is_free(access, &me.name)?;
        }
        let mut listener = None;
        if matches!(me.role, Role::Conceptual | Role::Dynamic) {
            let bound = addresses::listen(self.args.cluster.bind.unwrap_or(LOOPBACK), "--bind")?;
            me.address =
                Some(addresses::advertised(bound.local_addr()?, self.args.advertise, &access.hosts)?);
            listener = Some(bound);
        }
        let mut credentials = access.credentials(me);
        self.players_key.iter().for_each(|key| _ = credentials.players_key.set(key.clone()));
        credentials.clock.resume_from(self.stored_time);
        let (line, welcome) = self.find_manager(access, &credentials)?;
        if credentials.me.address.is_some_and(|mine| mine.ip().is_loopback())
            && !line.address()?.ip().is_loopback()
        {
            tracing::warn!("this node listens on loopback, where no other host can reach it; pass --bind");
        }
        credentials.me.name = welcome.your_name;
        logging::name_node(&credentials.me.name);
        let mut links = Links::new(credentials.clone());
        links.follow_manager(&access.hosts, welcome.peer, line);
        if let Some(listener) = listener {
            links.listen(listener, []);
        }
        Ok((links, credentials))
    }

    fn find_manager(&self, access: &Access, credentials: &LinkIdentity) -> Result<(BlockingLink, Welcome)> {
        let started = Instant::now();
        loop {
            match dee_transport::link::dial_manager(&access.hosts, credentials) {
                Err(DialError::Unreachable(_))
                    if self.args.supervised || started.elapsed() < JOIN_PATIENCE =>
                {
                    std::thread::sleep(JOIN_RETRY_DELAY);
                }
                outcome => return outcome.map_err(|error| access.explain(error)),
            }
        }
    }

    /// Runs the core until the node is told to end.
    fn serve(
        self,
        mut shell: impl Shell,
        links: Links<NodeProtocol>,
        LinkIdentity { me, clock, .. }: &LinkIdentity,
    ) -> Result<()> {
        if self.args.supervised {
            output::say(serde_json::to_string(me)?);
        } else {
            let address = me.play.or(me.address).map(|address| format!(" at {address}")).unwrap_or_default();
            tracing::info!("{} is running{address}", me.name);
        }
        let (prober, probes) = mpsc::channel(http::MAX_WAITING_PROBES);
        self.subject.get_or_init(|| http::Subject {
            me: me.clone(),
            probes: prober,
            cluster: shell.cluster(),
            api: self.api,
        });
        let end = self.lifeline.serving(shell.farewell());
        let dynamic_delay =
            if me.role == Role::Dynamic { self.args.cluster.link_delay } else { Duration::ZERO };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        runtime.block_on(drive(&mut shell, Surroundings { links, clock, end, probes, dynamic_delay }))
    }
}

/// A namesake that does not answer is this node's earlier run, whose end the manager has yet to notice.
fn check_name_is_free(access: &Access, name: &str) -> Result<()> {
    let status = Operator::connect(access).and_then(|mut operator| operator.status());
    let mut nodes = status.into_iter().flat_map(|status| status.nodes);
    match nodes.find(|node| node.peer.name == name && node.report.is_some()) {
        Some(node) => {
            bail!("a node named {name} is already running, as process {}; pass another --name", node.peer.pid)
        }
        None => Ok(()),
    }
}
