//! `dee node`: one process of a cluster, which is one core with links, a clock and whatever else it needs.

mod conceptual;
mod drive;
mod dynamic;
mod gateway;
mod http;
mod lifeline;
mod watchdog;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use dee_dynamic::Dynamic;
use dee_protocol::ids::NodeId;
use dee_protocol::operator::Command;
use dee_protocol::role::{Core, Peer, Role};
use dee_protocol::transport::Endpoint;
use dee_world_manager::{Manager, ManagerSettings};
use tokio::sync::mpsc;

use self::conceptual::RulesShell;
use self::drive::{Shell, Surroundings, drive};
use self::dynamic::DynamicShell;
use self::gateway::GatewayShell;
use crate::args::{ANY_LOCAL_PORT, NodeArgs, NodeRole};
use crate::clock::Clock;
use crate::data::{Claim, DataFolder};
use crate::link::{Credentials, DialError, Door, Line, Links};
use crate::operator::{Access, Operator, RETRY_DELAY};
use crate::{os, output};

/// How long a node that is started by hand looks for its manager.
const JOIN_PATIENCE: Duration = Duration::from_secs(3);
/// How long a dynamic node that is told to end takes over handing on its zones.
const DRAIN_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) fn run(args: &NodeArgs) -> Result<()> {
    args.cluster.refuse_unsupported()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (ender, end) = mpsc::unbounded_channel();
    if args.supervised {
        lifeline::hold(ender.clone())?;
    }
    let node = Node { args, ender, end };
    runtime.block_on(async {
        match args.role {
            NodeRole::Manager => node.manager().await,
            NodeRole::Conceptual => node.conceptual().await,
            NodeRole::Dynamic => node.dynamic().await,
            NodeRole::Gateway => node.gateway().await,
            NodeRole::Brain => bail!("brains are not in this release, so there is no brain node"),
        }
    })
}

struct Node<'a> {
    args: &'a NodeArgs,
    ender: mpsc::UnboundedSender<()>,
    end: mpsc::UnboundedReceiver<()>,
}

impl Shell for Manager {
    fn core(&mut self) -> &mut dyn Core {
        self
    }
}

impl Node<'_> {
    async fn manager(self) -> Result<()> {
        let NodeArgs { world, cluster, .. } = self.args;
        let data = self.data("the manager keeps the cluster's token there")?;
        let _only_manager = data.claim(Claim::Manager)?;
        data.make_secrets()?;
        let address = world.join.unwrap_or(ANY_LOCAL_PORT.parse()?);
        let listener = TcpListener::bind(address).map_err(cannot_listen(address, "--join"))?;
        let web = TcpListener::bind(cluster.http).map_err(cannot_listen(cluster.http, "--http"))?;
        let (address, http) = (Some(listener.local_addr()?), Some(web.local_addr()?));
        let me = Peer { address, http, ..self.me(Role::Manager, "manager") };
        data.record_manager(reachable_locally(listener.local_addr()?))?;
        let _serving = data.claim(Claim::Serving)?;

        let token = world.token.clone().map_or_else(|| data.token(), Ok)?;
        let credentials = Credentials { me: me.clone(), token, clock: Arc::new(Clock::new()) };
        let links = Links::new(credentials.clone());
        // A supervisor's nodes have their names whether or not they are up at the moment.
        let kept = |role: Role, count| (1..=count).map(move |number| format!("{role}-{number}"));
        let kept = kept(Role::Dynamic, cluster.dynamic).chain(kept(Role::Gateway, cluster.gateways));
        let names = Mutex::new(kept.filter(|_| self.args.supervised).collect());
        let fingerprint = Some(data.identity()?.fingerprint());
        links.listen(listener, Door { credentials: credentials.clone(), fingerprint, names });
        http::serve(web)?;

        let (dynamic_nodes, gateways) = (cluster.dynamic.into(), cluster.gateways.into());
        let manager = Manager::new(me, ManagerSettings { dynamic_nodes, gateways, ..Default::default() });
        self.serve(manager, links, &credentials, || {}).await
    }

    async fn conceptual(self) -> Result<()> {
        let data = self.data("the rules keep the world there")?;
        let access = Access::find(&self.args.world)?;
        let _only_rules = data.claim(Claim::Rules)?;
        let game =
            self.args.game.clone().map_or_else(|| data.game().context("say which game with --game"), Ok)?;
        let (links, credentials) = self.join(&access, self.me(Role::Conceptual, "conceptual"))?;
        let shell = RulesShell::start(&game, &data, credentials.clock.now(), self.args.restarted)?;
        data.record_game(&game)?;
        self.serve(shell, links, &credentials, || {}).await
    }

    async fn dynamic(self) -> Result<()> {
        let access = Access::find(&self.args.world)?;
        let (links, credentials) = self.join(&access, self.me(Role::Dynamic, ""))?;
        let settings = dee_dynamic::Settings { paced: !self.args.cluster.unpaced };
        let shell = DynamicShell::new(Dynamic::new(credentials.me.id, settings));
        let name = credentials.me.name.clone();
        self.serve(shell, links, &credentials, move || drain(&access, &name)).await
    }

    async fn gateway(self) -> Result<()> {
        let data = self.data("a gateway needs the world's certificate.pem")?;
        let access = Access::find(&self.args.world)?;
        let listen = self.args.listen;
        let endpoint =
            Endpoint::listen(listen, &data.identity()?).map_err(cannot_listen(listen, "--listen"))?;
        let me = Peer { play: Some(endpoint.address()?), ..self.me(Role::Gateway, "") };
        let (links, credentials) = self.join(&access, me)?;
        self.serve(GatewayShell::new(endpoint), links, &credentials, || {}).await
    }

    fn data(&self, why: &str) -> Result<DataFolder> {
        self.args.world.data.as_deref().map(DataFolder::at).with_context(|| format!("pass --data DIR: {why}"))
    }

    fn me(&self, role: Role, default_name: &str) -> Peer {
        let name = self.args.name.as_deref().unwrap_or(default_name);
        Peer { pid: std::process::id(), ..Peer::new(NodeId(rand::random()), name, role) }
    }

    /// Opens the link to the manager, which gives this node the time and, if it has none, a name.
    fn join(&self, access: &Access, mut me: Peer) -> Result<(Links, Credentials)> {
        let dialled = matches!(me.role, Role::Conceptual | Role::Dynamic);
        let listener =
            dialled.then(|| TcpListener::bind((interface_toward(access.address)?, 0))).transpose()?;
        me.address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
        let mut credentials = access.credentials(me);
        let started = Instant::now();
        let (line, welcome) = loop {
            match Line::dial(access.address, &credentials) {
                Err(DialError::Unreachable(_))
                    if self.args.supervised || started.elapsed() < JOIN_PATIENCE =>
                {
                    std::thread::sleep(RETRY_DELAY);
                }
                outcome => break outcome.map_err(|error| access.explain(error))?,
            }
        };
        if welcome.peer.role != Role::Manager {
            bail!("{} is {}, not a manager", access.address, welcome.peer.name);
        }
        credentials.me.name = welcome.your_name;
        let mut links = Links::new(credentials.clone());
        links.follow_manager(access.address, welcome.peer, line);
        if let Some(listener) = listener {
            let names = Mutex::new(BTreeSet::new());
            links.listen(listener, Door { credentials: credentials.clone(), fingerprint: None, names });
        }
        Ok((links, credentials))
    }

    /// Runs the core until the node is told to end. `farewell` comes first if that is by a signal.
    async fn serve(
        self,
        mut shell: impl Shell,
        links: Links,
        Credentials { me, clock, .. }: &Credentials,
        farewell: impl Fn() + Send + 'static,
    ) -> Result<()> {
        if self.args.supervised {
            output::say(serde_json::to_string(me)?);
        } else {
            let ender = self.ender.clone();
            os::on_stop_signal(move || {
                farewell();
                _ = ender.send(());
            })?;
            let address = me.play.or(me.address).map(|address| format!(" at {address}")).unwrap_or_default();
            tracing::info!("{} is running{address}", me.name);
        }
        let dynamic_delay =
            if me.role == Role::Dynamic { self.args.cluster.link_delay } else { Duration::ZERO };
        drive(&mut shell, Surroundings { links, clock, end: self.end, dynamic_delay }).await
    }
}

/// Hands a node's zones to the others, so that its end costs no motion.
fn drain(access: &Access, name: &str) {
    let drained = Operator::connect(access).and_then(|mut operator| {
        operator.patience = DRAIN_PATIENCE;
        operator.call(Command::Drain(name.to_owned()))
    });
    if let Err(error) = drained {
        tracing::warn!("{name} is ending undrained, so its bodies return as last saved: {error:#}");
    }
}

fn cannot_listen(address: SocketAddr, option: &str) -> impl Fn(io::Error) -> anyhow::Error {
    move |error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!(
                "{address} is in use; stop what has it, or pass another {option} (port 0 picks a free one)"
            )
        }
        _ => anyhow!("cannot listen on {address}: {error}; pass another {option}"),
    }
}

/// This host's address on the way to `manager`, where other nodes can reach it too. No packet is sent.
fn interface_toward(manager: SocketAddr) -> io::Result<IpAddr> {
    let any: IpAddr =
        if manager.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0))?;
    socket.connect(manager)?;
    Ok(socket.local_addr()?.ip())
}

/// Where this host reaches something that listens at `address`.
pub(crate) fn reachable_locally(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}
