//! `dee node`: one process of a cluster. Each role has a module that starts its core and wraps it in a
//! [`Shell`](shell::Shell), which the one [`EventLoop`](event_loop::EventLoop) runs.

mod addresses;
mod brain;
mod browsers;
mod client_ports;
mod conceptual;
mod dynamic;
mod event_loop;
mod gateway;
mod http;
mod load_meter;
mod manager;
mod manager_api;
mod players_api;
mod players_key;
mod process;
mod prometheus;
mod sent_tiles;
mod shell;
mod shell_metrics;
mod shutdown;
mod watchdog;
mod workers;

use anyhow::Result;

pub(crate) use self::addresses::{network_address, reachable_locally};
use self::process::NodeProcess;
use crate::args::{NodeArgs, NodeRole};

pub(crate) fn run(args: &NodeArgs) -> Result<()> {
    let node = NodeProcess::start(args)?;
    match args.role {
        NodeRole::Manager => manager::run(node),
        NodeRole::Conceptual => conceptual::run(node),
        NodeRole::Dynamic => dynamic::run(node),
        NodeRole::Gateway => gateway::run(node),
        NodeRole::Brain => brain::run(node),
    }
}
