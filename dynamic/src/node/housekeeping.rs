//! A node's periodic work: reporting its load and its quiet zones, and forgetting what has expired.

use std::time::Duration;

use dee_cluster_protocol::message::ToManager;
use dee_cluster_protocol::role::Outbox;
use dee_model::time::Time;

use super::manager_link::ManagerLink;
use super::publisher::Publisher;
use super::tiles::Tiles;
use crate::context::NodeContext;

/// How often a node with anything awake reports its work, and at most how often it looks for quiet zones.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Housekeeping {
    due: Option<Time>,
    /// Whether the last report had any work in it.
    reported_work: bool,
}

impl Housekeeping {
    pub(crate) fn due(&self) -> Option<Time> {
        self.due
    }

    /// Makes sure that it runs within one interval.
    pub(crate) fn schedule(&mut self, now: Time) {
        let soon = now + INTERVAL;
        self.due = Some(self.due.map_or(soon, |due| due.min(soon)));
    }

    pub(crate) fn run(
        &mut self,
        cx: &NodeContext,
        tiles: &mut Tiles,
        publisher: &Publisher,
        manager: &ManagerLink,
        out: &mut Outbox,
    ) {
        let (mut loads, mut quiet, mut next) = (Vec::new(), Vec::new(), Vec::new());
        for tile in tiles.iter_mut() {
            loads.extend(tile.measure(cx));
            next.extend(tile.prune(cx));
            next.extend(tile.take_quiet(cx.now, |zone| publisher.is_watched(zone), &mut quiet));
        }
        tiles.drop_unused();
        self.due = next.into_iter().min().map(|next| next.max(cx.now + INTERVAL));
        if std::mem::replace(&mut self.reported_work, !loads.is_empty()) || self.reported_work {
            manager.send(ToManager::Workload(loads), out);
            self.schedule(cx.now);
        }
        if !quiet.is_empty() {
            manager.send(ToManager::Quiet(quiet), out);
        }
    }
}
