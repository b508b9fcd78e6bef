//! What every role's process does: takes its lease, joins the cluster, and runs its shell.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use dee_cluster_protocol::link::NodeProtocol;
use dee_model::node::{Peer, Role};
use dee_operator::{Access, DataFolder, Operator};
use dee_store::{Lease, LeaseRole, StoreLocation};
use dee_transport::link::{
    BlockingLink, DialError, LinkIdentity, Links, Welcome, dial_manager, random_node_id,
};
use tokio::sync::mpsc;

use super::addresses;
use super::event_loop::EventLoop;
use super::http::{self, ServingNode, ServingSlot};
use super::shell::Shell;
use super::shutdown::ShutdownListener;
use crate::args::{LOOPBACK, NodeArgs};
use crate::{logging, output};

/// How long a node that is started by hand looks for its manager. Once it has joined, it never gives up.
const JOIN_TIMEOUT: Duration = Duration::from_secs(15);
const JOIN_RETRY_DELAY: Duration = Duration::from_millis(50);

pub(super) struct NodeProcess<'a> {
    args: &'a NodeArgs,
    shutdown: ShutdownListener,
    http: Option<SocketAddr>,
    serving: ServingSlot,
}

impl<'a> NodeProcess<'a> {
    /// Listens for the order to end, and serves `--http`, so that a node answers while it starts or stands by.
    pub(super) fn start(args: &'a NodeArgs) -> Result<Self> {
        let shutdown =
            if args.supervised { ShutdownListener::supervised() } else { ShutdownListener::on_signals() }?;
        let mut node = Self { args, shutdown, http: None, serving: Arc::default() };
        if let Some(address) = args.cluster.http {
            let listener = addresses::listen(address, "--http")?;
            node.http = Some(listener.local_addr()?);
            http::serve(listener, node.serving(), &args.cluster)?;
        }
        Ok(node)
    }

    pub(super) fn args(&self) -> &'a NodeArgs {
        self.args
    }

    pub(super) fn data(&self) -> Option<DataFolder> {
        self.args.world.data.as_deref().map(DataFolder::at)
    }

    /// What an HTTP port answers from. It is filled by [`Self::serve`].
    pub(super) fn serving(&self) -> ServingSlot {
        self.serving.clone()
    }

    /// With an empty name, the manager gives it one.
    pub(super) fn me(&self, role: Role, default_name: &str) -> Peer {
        let name = self.args.name.as_deref().unwrap_or(default_name);
        Peer { pid: std::process::id(), http: self.http, ..Peer::new(random_node_id(role), name, role) }
    }

    /// Stands by until this process is the only one of its role on a shared store. It ends if it ceases to be.
    pub(super) fn lease(&self, store: Option<&StoreLocation>, role: LeaseRole) -> Result<Option<Lease>> {
        let Some(StoreLocation::Postgres(url)) = store else { return Ok(None) };
        let on_loss = |error| {
            output::print_error(&anyhow::Error::new(error));
            std::process::exit(1)
        };
        Ok(Some(Lease::acquire(url, role, on_loss)?))
    }

    /// Opens the link to the manager, which gives this node the time and, if it has none, a name.
    pub(super) fn join(&self, access: &Access, mut identity: LinkIdentity) -> Result<Links<NodeProtocol>> {
        let me = &mut identity.me;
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
        let (link, welcome) = self.find_manager(access, &identity)?;
        if identity.me.address.is_some_and(|mine| mine.ip().is_loopback())
            && !link.address()?.ip().is_loopback()
        {
            tracing::warn!("this node listens on loopback, where no other host can reach it; pass --bind");
        }
        identity.me.name = welcome.your_name;
        logging::name_node(&identity.me.name);
        let mut links = Links::new(identity);
        links.follow_manager(&access.hosts, welcome.peer, link);
        if let Some(listener) = listener {
            links.listen(listener, []);
        }
        Ok(links)
    }

    pub(super) fn find_manager(
        &self,
        access: &Access,
        identity: &LinkIdentity,
    ) -> Result<(BlockingLink, Welcome)> {
        let started = Instant::now();
        loop {
            match dial_manager(&access.hosts, identity) {
                Err(DialError::Unreachable(_))
                    if self.args.supervised || started.elapsed() < JOIN_TIMEOUT =>
                {
                    std::thread::sleep(JOIN_RETRY_DELAY);
                }
                outcome => return outcome.map_err(|error| access.explain(error)),
            }
        }
    }

    /// Runs the core until the node is told to end.
    pub(super) fn serve(self, mut shell: impl Shell, links: Links<NodeProtocol>) -> Result<()> {
        let me = &links.identity().me;
        if self.args.supervised {
            output::say(serde_json::to_string(me)?);
        } else {
            let address = me.play.or(me.address).map(|address| format!(" at {address}")).unwrap_or_default();
            tracing::info!("{} is running{address}", me.name);
        }
        let (report_sender, report_requests) = mpsc::channel(http::MAX_REPORT_REQUESTS);
        self.serving.get_or_init(|| {
            ServingNode::new(me.clone(), report_sender, shell.cluster(), shell.admin_routes())
        });
        let shutdown = self.shutdown.subscribe(shell.shutdown_hook());
        let dynamic_delay =
            if me.role == Role::Dynamic { self.args.cluster.link_delay } else { Duration::ZERO };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        runtime.block_on(async {
            EventLoop::new(links, shutdown, report_requests, dynamic_delay)?.run(&mut shell).await
        })
    }
}

/// A node of the same name that does not answer is this node's earlier run, whose end the manager has yet to notice.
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
