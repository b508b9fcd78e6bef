//! A rate limit that allows bursts.

use std::time::Duration;

use dee_protocol::time::Time;

#[derive(Debug)]
pub(super) struct Allowance {
    spacing: Duration,
    burst: Duration,
    /// When everything spent so far will have been earned.
    earned_at: Time,
}

impl Allowance {
    pub(super) fn new(per_second: u32, burst: u32) -> Self {
        let spacing = Duration::from_secs(1) / per_second;
        Self { spacing, burst: spacing * burst, earned_at: Time::default() }
    }

    /// Spends one, if there is one to spend.
    pub(super) fn spend(&mut self, now: Time) -> bool {
        let allowed = self.earned_at.since(now) + self.spacing <= self.burst;
        if allowed {
            self.earned_at = self.earned_at.max(now) + self.spacing;
        }
        allowed
    }
}
