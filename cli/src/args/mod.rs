//! Groups of options that commands take, and the parsers of their values.

mod client;
mod http;
pub(crate) mod precedence;
mod server;
mod values;

pub(crate) use self::client::{BotsArgs, DemoArgs, MAX_BOTS, NetworkArgs, PlayArgs, ServerArgs, TestArgs};
pub(crate) use self::http::HttpArgs;
pub(crate) use self::server::{ClusterArgs, NodeArgs, NodeRole, RunArgs};
pub(crate) use self::values::{LOOPBACK, address, addresses, lifetime, milliseconds, seconds};
