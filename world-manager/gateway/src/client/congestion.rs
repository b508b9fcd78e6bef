//! How much a client's connection can take, judged from its acknowledgements.
//!
//! A slow client gets smaller snapshots and not a queue of old ones, so what it does get is fresh.

use std::time::Duration;

/// The most that a client is sent in one snapshot: 20,000 bytes a second. What does not fit waits its turn.
const MAX_BUDGET_BYTES: usize = 1000;
/// Room for the client's own state and a motion or two.
const MIN_BUDGET_BYTES: usize = 48;
const GROWTH_BYTES: usize = 16;
/// An acknowledgement that is this much slower than the least round-trip time has waited in a queue. Clients acknowledge once a
/// round and gateways read once a tick, which accounts for two thirds of it.
const QUEUEING_DELAY: Duration = Duration::from_millis(100);
/// How much the least round-trip time rises with each acknowledgement, in case the route has become longer.
const MIN_RTT_DRIFT: Duration = Duration::from_micros(200);
/// Added to the smoothed round-trip time before a snapshot counts as lost.
const ACK_TIMEOUT_MARGIN: Duration = Duration::from_millis(110);
pub(super) const MAX_ACK_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct CongestionControl {
    budget_bytes: usize,
    /// The smoothed and the least round-trip times.
    rtts: Option<(Duration, Duration)>,
}

impl Default for CongestionControl {
    fn default() -> Self {
        Self { budget_bytes: MAX_BUDGET_BYTES, rtts: None }
    }
}

impl CongestionControl {
    pub(super) fn budget_bytes(&self) -> usize {
        self.budget_bytes
    }

    pub(super) fn ack_timeout(&self) -> Duration {
        self.rtts
            .map_or(MAX_ACK_TIMEOUT, |(smoothed, _)| (smoothed + ACK_TIMEOUT_MARGIN).min(MAX_ACK_TIMEOUT))
    }

    pub(super) fn acknowledged(&mut self, rtt: Duration) {
        let (smoothed, least) = self.rtts.unwrap_or((rtt, rtt));
        self.rtts = Some(((smoothed * 7 + rtt) / 8, rtt.min(least + MIN_RTT_DRIFT)));
        if rtt > least + QUEUEING_DELAY {
            self.shrink();
        } else {
            self.budget_bytes = (self.budget_bytes + GROWTH_BYTES).min(MAX_BUDGET_BYTES);
        }
    }

    /// An acknowledgement that comes after this finds nothing to time, so the smoothed time is lengthened here.
    pub(super) fn timed_out(&mut self) {
        let ack_timeout = self.ack_timeout();
        if let Some((smoothed, _)) = &mut self.rtts {
            *smoothed = (*smoothed).max(ack_timeout.mul_f32(0.75));
        }
    }

    pub(super) fn shrink(&mut self) {
        self.budget_bytes = (self.budget_bytes * 7 / 8).max(MIN_BUDGET_BYTES);
    }
}
