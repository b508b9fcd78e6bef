//! The command line. These comments are the text of `--help`.

mod http;
mod precedence;
mod server;
mod values;

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};
use dee_model::fingerprint::Fingerprint;
use dee_transport::Impairment;

pub(crate) use self::server::{ClusterArgs, NodeArgs, NodeRole, RunArgs};
pub(crate) use self::values::{address, addresses, lifetime, milliseconds, seconds};
use self::values::{host_and_any_port, host_and_port, percent};
use crate::bench::Scenario;
use crate::logging::LogFormat;

const MAX_BOTS: i64 = dee_brain::MAX_BOTS as i64;
pub(crate) const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
pub(crate) const ANY_LOCAL_PORT: &str = "127.0.0.1:0";
const DEFAULT_PLAY: &str = "127.0.0.1:7777";

/// An engine for persistent multiplayer 3D worlds.
#[derive(Parser)]
#[command(name = "dee", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) verb: Verb,
    /// Print one JSON value on standard output, and nothing else
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// How the log on standard error is written
    #[arg(long, global = true, value_name = "FORMAT", env = "DEE_LOG_FORMAT", default_value = "text")]
    pub(crate) log_format: LogFormat,
}

#[derive(Subcommand)]
pub(crate) enum Verb {
    /// Run the bundled game with bots, and open the 3D client if there is a display
    Demo(DemoArgs),
    /// Write a small game to start from
    New {
        /// The folder to make
        dir: PathBuf,
        /// Copy this bundled game instead
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
    },
    /// Report every error in a game
    Check {
        /// The game's folder
        game: PathBuf,
    },
    /// Run a game's tests
    Test(TestArgs),
    /// Serve a game, with every role in a process of its own, and reload it when a file is saved
    Run(RunArgs),
    /// Run one process of a cluster
    Node(NodeArgs),
    /// Open the 3D client, or play by typing
    Play(PlayArgs),
    /// Connect headless players, named bot1, bot2 and so on
    Bots(BotsArgs),
    /// Measure the engine
    Bench {
        #[command(subcommand)]
        scenario: Scenario,
    },
    /// Run Lua as one transaction, and print what it returns as JSON
    Eval {
        /// An expression or a chunk; without one, each line of input is run
        #[arg(allow_hyphen_values = true)]
        lua: Option<String>,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Show an entity, or every entity of a type
    Inspect {
        /// Its name, its player's account, or #ID
        #[arg(required_unless_present = "entity_type", conflicts_with = "entity_type")]
        name: Option<String>,
        /// An entity type or a class
        #[arg(long = "type", value_name = "TYPE")]
        entity_type: Option<String>,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Show a running world's processes and zones
    Status {
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Make the game folder's content live
    Reload {
        /// The game's folder [default: the one that the world was started on]
        #[arg(value_name = "GAME")]
        folder: Option<PathBuf>,
        /// The same as GAME
        #[arg(long, value_name = "DIR", env = "DEE_GAME")]
        game: Option<PathBuf>,
        /// Also replace what the console and other folders have changed
        #[arg(long)]
        overwrite: bool,
        /// Only say what would change
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Write the live content, with its console edits and tunes, into a folder
    Pull {
        /// A new folder, or a game's; what only that folder has is kept
        dir: PathBuf,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// List the content versions
    History {
        /// Show what each one changed
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Return to an earlier content version, leaving play and the folder as they are
    Rollback {
        /// [default: the one before the live one]
        version: Option<u64>,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Delete old content versions, and the assets that only they have
    Prune {
        /// How many of the latest versions to keep
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
        keep: u64,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Change a field's default in the live world
    Tune {
        /// Such as Door.close_after
        #[arg(value_name = "Class.field")]
        field: String,
        /// JSON, or plain text for a string field
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Show the rules' log
    Logs {
        /// Go on printing lines as they come
        #[arg(long, short)]
        follow: bool,
        /// Show script errors instead, grouped and counted
        #[arg(long, conflicts_with = "follow")]
        errors: bool,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// List handlers by the time that they have taken
    Profile {
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Move a zone to a dynamic node and pin it there
    MoveZone {
        /// As `dee status` lists it, such as main:-1:0
        zone: String,
        /// A dynamic node, or `auto` to unpin the zone
        node: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Move every zone off a dynamic node, and give it no more
    Drain {
        /// Such as dynamic-2
        node: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Give zones again to a dynamic node that was drained
    Undrain {
        /// Such as dynamic-2
        node: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Make, list and revoke tokens for the HTTP API and the console
    Token {
        #[command(subcommand)]
        verb: crate::commands::token::TokenVerb,
    },
    /// Make a credential for one role, to give to a node or a person in place of the cluster secret
    Credential(crate::commands::credential::CredentialArgs),
    /// Print a script that makes a shell complete dee's commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Copy a world, running or not, to a file
    Backup(crate::commands::backup::BackupArgs),
    /// Put a backup into an empty data folder or database
    Restore(crate::commands::backup::BackupArgs),
}

/// How a command finds a running world.
#[derive(Args, Clone, Default)]
pub(crate) struct WorldArgs {
    /// The world's data folder
    #[arg(long, value_name = "DIR", env = "DEE_DATA")]
    pub(crate) data: Option<PathBuf>,
    /// The manager's address, which `dee status` shows as `join`, and those of any standbys
    #[arg(long, value_name = "ADDR[,ADDR]", env = "DEE_JOIN", value_delimiter = ',', value_parser = host_and_port)]
    pub(crate) join: Vec<String>,
    /// A file that holds the cluster secret [default: `token` in the data folder]
    #[arg(long, value_name = "FILE", env = "DEE_SECRET_FILE")]
    pub(crate) secret_file: Option<PathBuf>,
    /// The cluster secret itself
    #[arg(long, env = "DEE_TOKEN", hide_env_values = true, conflicts_with = "secret_file")]
    pub(crate) token: Option<String>,
    /// A file from `dee credential`, in place of the cluster secret
    #[arg(long, value_name = "FILE", env = "DEE_CREDENTIAL", conflicts_with_all = ["secret_file", "token"])]
    pub(crate) credential: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct DemoArgs {
    /// Keep the world and its game in this folder [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    pub(crate) data: Option<PathBuf>,
    /// Where players connect
    #[arg(long, value_name = "ADDR", default_value = ANY_LOCAL_PORT, value_parser = address)]
    pub(crate) listen: SocketAddr,
    /// Where the console, the API and the metrics are served
    #[arg(long, value_name = "ADDR", default_value = ANY_LOCAL_PORT, value_parser = address)]
    pub(crate) http: SocketAddr,
    /// How many bots play
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(..=MAX_BOTS))]
    pub(crate) bots: u32,
}

#[derive(Args)]
pub(crate) struct TestArgs {
    /// The game's folder
    pub(crate) game: PathBuf,
    /// Run only the tests whose names contain this
    #[arg(value_name = "FILTER")]
    pub(crate) name: Option<String>,
    /// The same as FILTER
    #[arg(long, conflicts_with = "name")]
    pub(crate) filter: Option<String>,
    /// Seeds `dee.random`; a seed always gives the same run
    #[arg(long, default_value_t = 0)]
    pub(crate) seed: u64,
    /// Run them again whenever a file is saved
    #[arg(long)]
    pub(crate) watch: bool,
}

/// How a client finds a gateway.
#[derive(Args)]
pub(crate) struct ServerArgs {
    /// Where players connect, and the gateways to turn to if that one is lost [default: ask the world]
    #[arg(value_name = "ADDR[,ADDR]", value_delimiter = ',', num_args = 1, value_parser = host_and_any_port)]
    pub(crate) hosts: Vec<String>,
    /// The server's certificate, as `dee run` prints it [default: the world's own, or else one that the
    /// system trusts for the host in ADDR; `dee play` also takes the one that was there the first time]
    #[arg(long, value_name = "HEX", env = "DEE_FINGERPRINT")]
    pub(crate) fingerprint: Option<Fingerprint>,
    #[command(flatten)]
    pub(crate) world: WorldArgs,
}

#[derive(Args)]
pub(crate) struct PlayArgs {
    #[command(flatten)]
    pub(crate) server: ServerArgs,
    /// The account to play as [default: your user name]
    #[arg(long)]
    pub(crate) name: Option<String>,
    /// Draw one frame to this PNG file and exit; it needs no display
    #[arg(long, value_name = "FILE")]
    pub(crate) screenshot: Option<PathBuf>,
    /// Play by typing and reading, with no window
    #[arg(long, conflicts_with_all = ["screenshot", "client_options"])]
    pub(crate) text: bool,
    /// For --text: a file that holds the account's password [default: play as a guest]
    #[arg(long, value_name = "FILE", requires = "text")]
    pub(crate) password_file: Option<PathBuf>,
    /// For --text: make the account, with that password
    #[arg(long, requires = "password_file")]
    pub(crate) sign_up: bool,
    /// A file that holds a token from `dee token create NAME`, which makes that account this computer's
    #[arg(long, value_name = "FILE")]
    pub(crate) claim_file: Option<PathBuf>,
    /// Further options for dee-client
    #[arg(last = true)]
    pub(crate) client_options: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct BotsArgs {
    #[command(flatten)]
    pub(crate) server: ServerArgs,
    /// How many
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=MAX_BOTS))]
    pub(crate) count: u32,
    /// How long they play [default: until interrupted]
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub(crate) seconds: Option<Duration>,
    #[command(flatten)]
    pub(crate) network: NetworkArgs,
    /// One of the game's brains, to play by [default: wander]
    #[arg(long, value_name = "NAME")]
    pub(crate) brain: Option<String>,
}

/// A poor network for bots.
#[derive(Args)]
pub(crate) struct NetworkArgs {
    /// Lose this share of packets, each way
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = percent)]
    loss: f64,
    /// Hold every packet this long, each way
    #[arg(long, value_name = "MS", default_value = "0", value_parser = milliseconds)]
    delay: Duration,
    /// Decides which packets are lost, and where the bots walk
    #[arg(long, default_value_t = 0)]
    pub(crate) seed: u64,
}

impl NetworkArgs {
    pub(crate) fn impairment(&self) -> Option<Impairment> {
        let impaired = self.loss > 0.0 || !self.delay.is_zero();
        impaired.then_some(Impairment { loss: self.loss / 100.0, delay: self.delay, seed: self.seed })
    }
}
