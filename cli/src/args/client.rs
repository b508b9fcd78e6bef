//! The options of `dee demo`, `dee test`, `dee play` and `dee bots`. These comments are the text of `--help`.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use dee_model::fingerprint::Fingerprint;
use dee_operator::{TransportKind, WorldArgs};
use dee_transport::Impairment;

use super::values::{ANY_LOCAL_PORT, address, host_and_any_port, milliseconds, percent, seconds};

pub(crate) const MAX_BOTS: i64 = dee_brain::MAX_BOTS as i64;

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
    /// Where the game is served to browsers; 0.0.0.0:8080 lets phones on your network in [default: a free loopback port]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub(crate) web: Option<SocketAddr>,
    /// Open the native client, and not a browser. Closing its window ends the demo
    #[arg(long)]
    pub(crate) native: bool,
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
    /// For --text: sign in with this provider of the game's, in a browser on this machine
    #[arg(long, value_name = "PROVIDER", requires = "text", conflicts_with_all = ["password_file", "claim_file"])]
    pub(crate) sign_in: Option<String>,
    /// For --text: link that provider to the guest's account that this computer has under --name
    #[arg(long, requires = "sign_in")]
    pub(crate) link: bool,
    /// The language to read the game in, such as fr or pt-BR [default: the system's]
    #[arg(long, value_name = "TAG", value_parser = |tag: &str| dee_model::locale::normalise(tag).ok_or("it is not a language tag"))]
    pub(crate) locale: Option<String>,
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

/// The network that bots play over.
#[derive(Args)]
pub(crate) struct NetworkArgs {
    /// How the bots connect
    #[arg(long, value_name = "NAME", value_enum, default_value_t = TransportKind::Native)]
    pub(crate) transport: TransportKind,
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
