//! A rate limit that allows bursts.

use std::time::Duration;

use dee_model::time::Time;

#[derive(Debug, Default)]
pub(super) struct Allowance<const PER_SECOND: u32, const BURST: u32> {
    /// When everything spent so far will have been earned.
    earned_at: Time,
}

impl<const PER_SECOND: u32, const BURST: u32> Allowance<PER_SECOND, BURST> {
    /// Spends one, if there is one to spend.
    pub(super) fn spend(&mut self, now: Time) -> bool {
        let spacing = Duration::from_secs(1) / PER_SECOND;
        let allowed = self.earned_at.since(now) + spacing <= spacing * BURST;
        if allowed {
            self.earned_at = self.earned_at.max(now) + spacing;
        }
        allowed
    }
}
