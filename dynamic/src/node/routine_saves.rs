//! When awake bodies are saved for no other reason than that a second has passed.
//!
//! Each body has its own tick of the second, and each node its own phase, so the rules get a steady trickle. A node
//! with few bodies saves them in fewer batches, because each batch costs a message and a commit.

use dee_model::ids::{EntityId, NodeId};
use dee_model::time::{TICK_HZ, TICKS_PER_ROUND, Tick};

/// A node divides its second into as many batches as have this many bodies each.
const BATCH_BODIES: u64 = 200;

/// The bodies whose turn has come in a run of ticks.
#[derive(Clone, Copy)]
pub(crate) struct SaveBatch {
    last: Tick,
    ticks: u64,
}

impl SaveBatch {
    #[inline]
    pub(crate) fn includes(self, entity: EntityId) -> bool {
        // Ids are mixed, since a game may give every avatar the same few entities after it.
        let turn = entity.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        (self.last.0 + turn) % TICK_HZ < self.ticks
    }
}

#[derive(Default)]
pub(crate) struct RoutineSaves {
    /// The last tick whose bodies have had their turn. `None` while the node is idle.
    covered: Option<Tick>,
}

impl RoutineSaves {
    pub(crate) fn pause(&mut self) {
        self.covered = None;
    }

    /// The batch that is due once `tick` has been stepped. It covers any ticks that the node has given up.
    pub(crate) fn take_due(&mut self, node: NodeId, tick: Tick, awake: usize) -> Option<SaveBatch> {
        let covered = *self.covered.get_or_insert(Tick(tick.0.saturating_sub(1)));
        let intervals = (TICKS_PER_ROUND..TICK_HZ).filter(|ticks| TICK_HZ.is_multiple_of(*ticks));
        let mut full = intervals.filter(|ticks| awake as u64 * ticks >= BATCH_BODIES * TICK_HZ);
        let interval = full.next().unwrap_or(TICK_HZ);
        let batch_of = |tick: Tick| (tick.0 + node.0 % TICK_HZ) / interval;
        (batch_of(tick) != batch_of(covered)).then(|| {
            self.covered = Some(tick);
            SaveBatch { last: tick, ticks: tick.since(covered).max(interval) }
        })
    }
}
