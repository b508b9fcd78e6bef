//! The keys of held verbs that one client has down, and since when.

use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::rate::{Rate, RateLimiter};
use dee_model::time::Time;

/// Past this many keys down at once, the oldest is forgotten.
const MAX_PRESSES: usize = 8;
/// A press beyond this rate is not timed.
const PRESS_RATE: Rate = Rate::per_second(30, 60);

#[derive(Debug, Default)]
pub(super) struct Presses {
    /// Oldest first.
    down: Vec<(EntityId, String, Time)>,
    limiter: RateLimiter,
}

impl Presses {
    /// Starts timing a verb afresh. One that is not held is no offence, since a reload may just have changed it.
    pub(super) fn press(&mut self, now: Time, target: EntityId, verb: String, catalog: &Catalog) {
        self.release(now, target, &verb);
        if self.limiter.try_take(PRESS_RATE, now)
            && catalog.types.values().any(|of| of.verb(&verb).is_some_and(|verb| verb.hold))
        {
            if self.down.len() == MAX_PRESSES {
                self.down.remove(0);
            }
            self.down.push((target, verb, now));
        }
    }

    /// Whether a key has gone down within this time, and is down still.
    pub(super) fn is_timing(&self, since: Time) -> bool {
        self.down.last().is_some_and(|(.., at)| *at >= since)
    }

    /// The seconds since a verb was pressed. One press serves only one use.
    pub(super) fn release(&mut self, now: Time, target: EntityId, verb: &str) -> Option<f64> {
        let index = self.down.iter().position(|(entity, name, _)| *entity == target && name == verb)?;
        Some(now.since(self.down.remove(index).2).as_secs_f64())
    }
}
