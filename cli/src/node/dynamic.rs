//! A dynamic node's shell. It drains the node before a signal ends it, and ends it when its world stops.

use std::time::Duration;

use anyhow::Result;
use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToDynamic};
use dee_cluster_protocol::role::Core;
use dee_dynamic::{Dynamic, Settings};
use dee_model::ids::NodeId;
use dee_model::node::Role;
use dee_operator::{Access, Operator};
use dee_transport::link::LinkEvent;

use super::process::NodeProcess;
use super::shell::Shell;
use super::shutdown::ShutdownHook;

/// How long a node that is told to end waits for its zones to move.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) fn run(node: NodeProcess<'_>) -> Result<()> {
    let access = Access::for_node(&node.args().world, Role::Dynamic)?;
    let links = node.join(&access, access.credentials(node.me(Role::Dynamic, "")))?;
    let me = &links.identity().me;
    let core = Dynamic::new(me.id, Settings { paced: !node.args().cluster.unpaced });
    let name = me.name.clone();
    node.serve(DynamicShell { core, name, access, halted_by: None, is_finished: false }, links)
}

struct DynamicShell {
    core: Dynamic,
    name: String,
    access: Access,
    /// The manager that has halted this node, which never steps again.
    halted_by: Option<NodeId>,
    is_finished: bool,
}

impl Shell for DynamicShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    fn report(&self) -> NodeReport {
        self.core.report()
    }

    /// Hands this node's zones to the others, so that its end costs no motion.
    fn shutdown_hook(&self) -> ShutdownHook {
        let (name, access) = (self.name.clone(), self.access.clone());
        Box::new(move || {
            let drained = Operator::connect(&access).and_then(|mut operator| {
                operator.reply_timeout = DRAIN_TIMEOUT;
                operator.call(AdminRequest::Drain(name.clone()))
            });
            if let Err(error) = drained {
                tracing::warn!("{name} is ending undrained, so its bodies return as last saved: {error:#}");
            }
        })
    }

    fn observe(&mut self, event: &LinkEvent<Message>) {
        match event {
            LinkEvent::Message(from, Message::Dynamic(ToDynamic::Halt)) => self.halted_by = Some(*from),
            LinkEvent::Down(peer) => self.is_finished |= self.halted_by == Some(*peer),
            _ => {}
        }
    }

    fn is_finished(&self) -> bool {
        self.is_finished
    }
}
