//! Whether the rules and the zones are keeping up with the players who are in.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_model::ids::NodeId;
use dee_model::time::Time;

use crate::clients::Clients;

const WINDOW: Duration = Duration::from_millis(500);
/// A verb is late if it takes this much longer than the quickest, which shows what the store itself needs.
const LATE_AFTER: Duration = Duration::from_millis(120);
/// How much the quickest time rises in each window, in case the store has become slower.
const QUICKEST_DRIFT: Duration = Duration::from_micros(200);
/// The rules are strained if one verb in this many is late, and there are at least this many late ones. The zones
/// are if one player in this many is on a node that is overloaded.
const ONE_IN: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Strain {
    overloaded_nodes: BTreeSet<NodeId>,
    quickest: Option<Duration>,
    /// The replies in this window, and the late ones among them.
    replies: usize,
    late: usize,
    judged_at: Time,
    is_strained: bool,
}

impl Strain {
    pub(super) fn is_strained(&self) -> bool {
        self.is_strained
    }

    pub(super) fn set_overloaded(&mut self, node: NodeId, is_overloaded: bool) {
        if is_overloaded {
            self.overloaded_nodes.insert(node);
        } else {
            self.overloaded_nodes.remove(&node);
        }
    }

    pub(super) fn record_reply(&mut self, wait: Duration) {
        self.quickest = Some(self.quickest.map_or(wait, |quickest| quickest.min(wait)));
        self.replies += 1;
        self.late += usize::from(self.is_late(wait));
    }

    pub(super) fn judge(&mut self, now: Time, clients: &Clients) {
        if now.since(self.judged_at) < WINDOW {
            return;
        }
        let (mut stuck, mut slowed) = (0, 0);
        for client in clients.iter() {
            stuck +=
                usize::from(client.verb_waiting_since().is_some_and(|since| self.is_late(now.since(since))));
            slowed += usize::from(
                client.inputs().owner().is_some_and(|node| self.overloaded_nodes.contains(&node)),
            );
        }
        let late = self.late + stuck;
        self.is_strained =
            late >= ONE_IN && late * ONE_IN > self.replies + stuck || slowed * ONE_IN > clients.len();
        (self.replies, self.late, self.judged_at) = (0, 0, now);
        self.quickest = self.quickest.map(|quickest| quickest + QUICKEST_DRIFT);
    }

    fn is_late(&self, wait: Duration) -> bool {
        wait > self.quickest.unwrap_or_default() + LATE_AFTER
    }
}
