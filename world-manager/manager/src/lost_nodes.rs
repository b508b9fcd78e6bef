//! The nodes that the manager has lost, so that a death is seen even when the node is replaced at once.

use std::collections::VecDeque;

use dee_admin_protocol::cluster::LostNode;
use dee_model::node::Peer;
use dee_model::time::Time;

const MAX_LOST_NODES: usize = 20;

#[derive(Debug, Default)]
pub(crate) struct LostNodes {
    /// Newest first: when, who, and whether it had been drained.
    latest: VecDeque<(Time, Peer, bool)>,
}

impl LostNodes {
    pub(crate) fn record(&mut self, now: Time, peer: &Peer, drained: bool) {
        self.latest.push_front((now, peer.clone(), drained));
        self.latest.truncate(MAX_LOST_NODES);
    }

    pub(crate) fn list(&self, now: Time) -> Vec<LostNode> {
        let describe = |(time, peer, drained): &(Time, Peer, bool)| LostNode {
            peer: peer.clone(),
            drained: *drained,
            seconds_ago: now.since(*time).as_secs_f64(),
        };
        self.latest.iter().map(describe).collect()
    }
}
