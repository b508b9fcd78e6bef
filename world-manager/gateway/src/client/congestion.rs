//! How much a client's connection can take, judged from its acknowledgements.
//!
//! A slow client gets smaller snapshots and not a queue of old ones, so what it does get is fresh.

use std::time::Duration;

/// The most that a client is sent in one snapshot: 20,000 bytes a second. What does not fit waits its turn.
const MAX_BUDGET_BYTES: usize = 1000;
/// Room for the client's own state and a motion or two.
const MIN_BUDGET_BYTES: usize = 48;
const GROWTH_BYTES: usize = 16;
/// An acknowledgement that is this much slower than the quickest has waited in a queue. Clients acknowledge once a
/// round and gateways read once a tick, which accounts for two thirds of it.
const QUEUED: Duration = Duration::from_millis(100);
/// How quickly the quickest is forgotten, for each acknowledgement, in case the route has become longer.
const FORGETTING: Duration = Duration::from_micros(200);
/// Added to the usual wait for an acknowledgement before a snapshot counts as lost.
const SLACK: Duration = Duration::from_millis(110);
const MAX_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Pace {
    budget_bytes: usize,
    /// The usual and the quickest wait for an acknowledgement.
    waits: Option<(Duration, Duration)>,
}

impl Default for Pace {
    fn default() -> Self {
        Self { budget_bytes: MAX_BUDGET_BYTES, waits: None }
    }
}

impl Pace {
    pub(crate) fn budget_bytes(&self) -> usize {
        self.budget_bytes
    }

    /// How long to wait for an acknowledgement.
    pub(crate) fn patience(&self) -> Duration {
        self.waits.map_or(MAX_PATIENCE, |(usual, _)| (usual + SLACK).min(MAX_PATIENCE))
    }

    pub(crate) fn acknowledged(&mut self, wait: Duration) {
        let (usual, quickest) = self.waits.unwrap_or((wait, wait));
        self.waits = Some(((usual * 7 + wait) / 8, wait.min(quickest + FORGETTING)));
        if wait > quickest + QUEUED {
            self.shrink();
        } else {
            self.budget_bytes = (self.budget_bytes + GROWTH_BYTES).min(MAX_BUDGET_BYTES);
        }
    }

    /// An acknowledgement that comes after this finds nothing to time, so the usual wait is lengthened here.
    pub(crate) fn timed_out(&mut self) {
        let patience = self.patience();
        if let Some((usual, _)) = &mut self.waits {
            *usual = (*usual).max(patience.mul_f32(0.75));
        }
    }

    pub(crate) fn shrink(&mut self) {
        self.budget_bytes = (self.budget_bytes * 7 / 8).max(MIN_BUDGET_BYTES);
    }
}
