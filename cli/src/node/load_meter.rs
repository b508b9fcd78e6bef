//! The share of its time that a node's one thread is busy.

use std::time::{Duration, Instant};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
const AVERAGING_S: f32 = 1.0;

/// Time is taken by the clock, so a node that is kept from its core counts as busy. It is just as slow to answer.
pub(super) struct LoadMeter {
    since: Instant,
    busy: Duration,
    average: f32,
}

impl LoadMeter {
    pub(super) fn start() -> Self {
        Self { since: Instant::now(), busy: Duration::ZERO, average: 0.0 }
    }

    pub(super) fn add_work(&mut self, duration: Duration) {
        self.busy += duration;
    }

    /// The share since the last sample, if it is time for another.
    pub(super) fn sample(&mut self, now: Instant) -> Option<f32> {
        let elapsed = Some(now - self.since).filter(|elapsed| *elapsed >= SAMPLE_INTERVAL)?;
        let share = std::mem::take(&mut self.busy).div_duration_f32(elapsed).min(1.0);
        self.average += (share - self.average) * (elapsed.as_secs_f32() / AVERAGING_S).min(1.0);
        self.since = now;
        Some(share)
    }

    /// The share of about the last second.
    pub(super) fn average(&self) -> f32 {
        // A node that has gone to sleep takes no samples.
        self.average
            * (1.0
                - (self.since.elapsed().saturating_sub(SAMPLE_INTERVAL).as_secs_f32() / AVERAGING_S).min(1.0))
    }
}
