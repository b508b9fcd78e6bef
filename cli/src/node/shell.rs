//! What each role gives the event loop.

use std::collections::vec_deque;
use std::task::{Context, Poll};

use anyhow::Result;
use axum::Router;
use dee_admin_protocol::cluster::{ClientLink, NodeReport};
use dee_cluster_protocol::message::Message;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::time::Time;
use dee_operator::Access;
use dee_transport::link::LinkEvent;

use super::shell_metrics::ShellMetrics;
use super::shutdown::ShutdownHook;

/// A core, with whatever it needs from the machine besides links and a clock.
pub(super) trait Shell {
    fn core(&mut self) -> &mut dyn Core;

    fn report(&self) -> NodeReport;

    /// Adds what only this role measures.
    fn add_metrics(&self, _metrics: &mut ShellMetrics) {}

    /// Takes the share of the time since the last call that the node was busy.
    fn record_load(&mut self, _now: Time, _busy_share: f32) {}

    /// Each player's connection, for the role that has them.
    fn clients(&self) -> Vec<ClientLink> {
        Vec::new()
    }

    /// Access to the whole cluster, for the role whose metrics cover it.
    fn cluster(&self) -> Option<Access> {
        None
    }

    /// The admin API and the console, for the role that serves them at `--http`.
    fn admin_routes(&self) -> Option<Router> {
        None
    }

    fn shutdown_hook(&self) -> ShutdownHook {
        Box::new(|| {})
    }

    /// Ready when something of the shell's own calls for a wake.
    fn poll_own_work(&mut self, _cx: &mut Context<'_>) -> Poll<()> {
        Poll::Pending
    }

    fn next_wake(&mut self) -> Option<Time> {
        self.core().next_wake()
    }

    /// Events handed over before a wake. A longer burst is split, so that a tick is not kept waiting.
    fn max_events_per_turn(&self) -> usize {
        256
    }

    /// Sees a burst of events before the core is given any of them.
    fn prefetch(&mut self, _events: vec_deque::Iter<'_, LinkEvent<Message>>) {}

    /// Sees an event just before the core does.
    fn observe(&mut self, _event: &LinkEvent<Message>) {}

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        self.core().wake(now, out);
        Ok(())
    }

    /// Whether the node should end of its own accord.
    fn is_finished(&self) -> bool {
        false
    }

    /// Called once, when the loop ends.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
