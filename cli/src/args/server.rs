//! The options of `dee run` and `dee node`. These comments are the text of `--help`.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use dee_operator::{DEFAULT_PLAY_ADDRESS, WorldArgs};

use super::http::HttpArgs;
use super::values::{ANY_LOCAL_PORT, address, host_or_address, milliseconds, node_name};
use crate::store::StoreArgs;

/// The most nodes of one role that one supervisor runs.
const MAX_OF_A_ROLE: i64 = 256;

#[derive(Args)]
pub(crate) struct RunArgs {
    /// The game's folder
    #[arg(env = "DEE_GAME")]
    pub(crate) game: PathBuf,
    /// The folder that the world is kept in; made if there is none
    #[arg(long, value_name = "DIR", env = "DEE_DATA")]
    pub(crate) data: PathBuf,
    /// Where players connect, over UDP. Further gateways take the following ports; port 0 picks free ones
    #[arg(long, value_name = "ADDR", env = "DEE_LISTEN", default_value = DEFAULT_PLAY_ADDRESS, value_parser = address)]
    pub(crate) listen: SocketAddr,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
    /// End when the parent process does
    #[arg(long, hide = true)]
    pub(crate) supervised: bool,
}

/// What `dee run` passes on to its nodes.
#[derive(Args, Default)]
pub(crate) struct ClusterArgs {
    /// Where other nodes and commands connect [default: a free loopback port]
    #[arg(long, value_name = "ADDR", env = "DEE_BIND", value_parser = address)]
    pub(crate) bind: Option<SocketAddr>,
    /// Where the probes and metrics are served and, by a manager, the console and the API [default: for `dee run`, a free loopback port]
    #[arg(long, value_name = "ADDR", env = "DEE_HTTP", value_parser = address)]
    pub(crate) http: Option<SocketAddr>,
    #[command(flatten)]
    pub(crate) serving: HttpArgs,
    /// How many dynamic nodes the world starts with
    #[arg(long, value_name = "N", env = "DEE_DYNAMIC", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u16).range(1..=MAX_OF_A_ROLE))]
    pub(crate) dynamic: u16,
    /// How many threads a dynamic node steps a pile or a crowd with [default: one, and more while it is busy and cores are idle]
    #[arg(long, value_name = "N", env = "DEE_PHYSICS_THREADS", value_parser = value_parser!(u16).range(1..=64))]
    pub(crate) physics_threads: Option<u16>,
    /// How many gateways the world starts with
    #[arg(long, value_name = "N", env = "DEE_GATEWAYS", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u16).range(1..=MAX_OF_A_ROLE))]
    pub(crate) gateways: u16,
    /// How many brain processes run the creatures [default: for `dee run`, 1]
    #[arg(long, value_name = "N", env = "DEE_BRAINS", value_parser = value_parser!(u16).range(0..=MAX_OF_A_ROLE))]
    pub(crate) brains: Option<u16>,
    /// How many connections one address may have to a gateway [default: 2048, and any number from loopback]
    #[arg(long, value_name = "N", env = "DEE_CONNECTIONS_PER_ADDRESS")]
    pub(crate) connections_per_address: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(crate) store: StoreArgs,
    /// A chain of certificates in PEM form, for players who know the gateways by name
    #[arg(long, value_name = "FILE", env = "DEE_TLS_CERT", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,
    /// Its private key in PEM form
    #[arg(long, value_name = "FILE", env = "DEE_TLS_KEY", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,
    /// Hold messages between dynamic nodes this long, to see what a slower network would do
    #[arg(long, value_name = "MS", env = "DEE_LINK_DELAY", default_value = "0", value_parser = milliseconds)]
    pub(crate) link_delay: Duration,
    /// Step the physics as fast as it will go, for `dee bench scale`
    #[arg(long, hide = true)]
    pub(crate) unpaced: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum NodeRole {
    /// Places zones and routes to bodies; it listens at --bind, or else at --join
    Manager,
    /// Runs the rules and owns the store
    Conceptual,
    /// Runs the physics of some zones
    Dynamic,
    /// Holds players' connections
    Gateway,
    /// Runs creatures
    Brain,
}

#[derive(Args)]
pub(crate) struct NodeArgs {
    pub(crate) role: NodeRole,
    #[command(flatten)]
    pub(crate) world: WorldArgs,
    /// Where others reach this node, if not where it listens
    #[arg(long, value_name = "HOST[:PORT]", env = "DEE_ADVERTISE", value_parser = host_or_address)]
    pub(crate) advertise: Option<SocketAddr>,
    /// What commands call this node [default: the role and a free number]
    #[arg(long, env = "DEE_NAME", value_parser = node_name)]
    pub(crate) name: Option<String>,
    /// The game's folder, for the rules [default: the stored content, or none until `dee reload --game`]
    #[arg(long, value_name = "DIR", env = "DEE_GAME")]
    pub(crate) game: Option<PathBuf>,
    /// Where players connect, for a gateway
    #[arg(long, value_name = "ADDR", env = "DEE_LISTEN", default_value = ANY_LOCAL_PORT, value_parser = address)]
    pub(crate) listen: SocketAddr,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
    /// Describe this node on standard output, and end when standard input closes
    #[arg(long, hide = true)]
    pub(crate) supervised: bool,
    /// This node replaces one that has died, so a broken game folder must not keep it down
    #[arg(long, hide = true)]
    pub(crate) restarted: bool,
}
