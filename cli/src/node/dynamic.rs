//! A dynamic node's shell, which sees to its leaving: drained first on a signal, or with a world that stops.

use std::time::Duration;

use anyhow::Result;
use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToDynamic};
use dee_cluster_protocol::role::Core;
use dee_dynamic::{Dynamic, Settings};
use dee_model::ids::NodeId;
use dee_model::node::Role;

use super::Node;
use super::drive::Shell;
use super::lifeline::Farewell;
use crate::operator::{Access, Operator};
use dee_transport::link::LinkEvent;

/// How long a node that is told to end takes over handing on its zones.
const DRAIN_PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn run(node: Node<'_>) -> Result<()> {
    let access = Access::for_node(&node.args.world, Role::Dynamic)?;
    let (links, credentials) = node.join(&access, node.me(Role::Dynamic, ""))?;
    let core = Dynamic::new(credentials.me.id, Settings { paced: !node.args.cluster.unpaced });
    let name = credentials.me.name.clone();
    node.serve(DynamicShell { core, name, access, halted_by: None, spent: false }, links, &credentials)
}

struct DynamicShell {
    core: Dynamic,
    name: String,
    access: Access,
    /// The manager that has halted this node, which never steps again.
    halted_by: Option<NodeId>,
    spent: bool,
}

impl Shell for DynamicShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    fn report(&self) -> NodeReport {
        self.core.report()
    }

    /// Hands this node's zones to the others, so that its end costs no motion.
    fn farewell(&self) -> Farewell {
        let (name, access) = (self.name.clone(), self.access.clone());
        Box::new(move || {
            let drained = Operator::connect(&access).and_then(|mut operator| {
                operator.patience = DRAIN_PATIENCE;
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
            LinkEvent::Down(peer) => self.spent |= self.halted_by == Some(*peer),
            _ => {}
        }
    }

    fn is_spent(&self) -> bool {
        self.spent
    }
}
