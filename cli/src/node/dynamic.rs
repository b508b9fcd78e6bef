//! A dynamic node's shell. It drains the node before a signal ends it, and ends it when its world stops.

mod threads;

use std::time::Duration;

use anyhow::Result;
use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::message::{Message, ToDynamic};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_dynamic::{Dynamic, Settings};
use dee_model::ids::NodeId;
use dee_model::node::Role;
use dee_model::time::Time;
use dee_operator::{Access, Operator};
use dee_transport::link::LinkEvent;

use self::threads::ThreadBudget;
use super::process::NodeProcess;
use super::shell::Shell;
use super::shutdown::ShutdownHook;

/// How long a node that is told to end waits for its zones to move.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) fn run(node: NodeProcess<'_>) -> Result<()> {
    let access = Access::for_node(&node.args().world, Role::Dynamic)?;
    let links = node.join(&access, access.credentials(node.me(Role::Dynamic, "")))?;
    let me = &links.identity().me;
    let cluster = &node.args().cluster;
    let mut core = Dynamic::new(me.id, Settings { paced: !cluster.unpaced });
    core.set_threads(cluster.physics_threads.map_or(1, usize::from));
    let threads = cluster.physics_threads.is_none().then(ThreadBudget::new);
    let name = me.name.clone();
    node.serve(DynamicShell { core, threads, name, access, halted_by: None, is_finished: false }, links)
}

struct DynamicShell {
    core: Dynamic,
    /// `None` if their number is fixed.
    threads: Option<ThreadBudget>,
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

    /// Steps are slow and far apart on an overloaded node, so it must take all that has come between two of them.
    /// Otherwise inputs and status requests would wait in a queue that only grows.
    fn max_events_per_turn(&self) -> usize {
        if self.core.is_overloaded() { 16_384 } else { 256 }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        if let Some(threads) = &mut self.threads {
            self.core.set_threads(threads.update());
        }
        self.core.wake(now, out);
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.is_finished
    }
}
