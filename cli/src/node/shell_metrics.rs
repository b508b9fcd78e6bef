//! What a shell measures around its core. It travels in the core's report, so that the manager can show it too.

use std::time::Duration;

use dee_model::time::Tick;
use serde::{Deserialize, Serialize};

/// The upper bounds of a histogram's buckets, in seconds. One of them is a tick.
const BOUNDS: [f64; 11] = [0.0005, 0.001, 0.002, 0.004, 0.008, 0.0167, 0.033, 0.1, 0.3, 1.0, f64::INFINITY];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ShellMetrics {
    /// How long the node worked in each tick in which it did.
    pub(super) ticks: Histogram,
    pub(super) commits: Histogram,
    pub(super) link_sent_bytes: u64,
    pub(super) link_received_bytes: u64,
    pub(super) player_sent_bytes: u64,
    pub(super) player_received_bytes: u64,
    #[serde(skip)]
    current_tick: (Tick, Duration),
}

impl ShellMetrics {
    /// Counts one turn of the loop toward the tick that it began in.
    pub(super) fn record_turn(&mut self, tick: Tick, duration: Duration) {
        if self.current_tick.0 != tick {
            if !self.current_tick.1.is_zero() {
                self.ticks.record(self.current_tick.1);
            }
            self.current_tick = (tick, Duration::ZERO);
        }
        self.current_tick.1 += duration;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Histogram {
    counts: [u64; BOUNDS.len()],
    pub(super) sum_seconds: f64,
}

impl Histogram {
    pub(super) fn record(&mut self, duration: Duration) {
        let seconds = duration.as_secs_f64();
        self.counts[BOUNDS.partition_point(|bound| *bound < seconds)] += 1;
        self.sum_seconds += seconds;
    }

    pub(super) fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Each bucket's upper bound and its own count.
    pub(super) fn buckets(&self) -> Vec<(f64, u64)> {
        BOUNDS.into_iter().zip(self.counts).collect()
    }
}
