//! When a node steps: on the cluster clock, after a short wait for its neighbours.

use std::time::Duration;

use dee_model::time::{Tick, Time};

/// How far into a tick a node waits for its neighbours. It is under a tick, so that delay cannot add up.
const WAIT_FOR_NEIGHBOURS: Duration = Duration::from_millis(10);
/// A node that is further behind than this gives those ticks up, so that its zones run in slow motion.
const MAX_CATCH_UP_TICKS: u64 = 6;
/// How long a node calls itself overloaded after giving up ticks twice in that time.
const OVERLOAD_MEMORY: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Clock {
    /// Whether there is anything to step.
    pub(crate) running: bool,
    pub(crate) steps: u64,
    last_step: Time,
    /// The last two times that ticks were given up, latest first. Once may be no more than a hiccup.
    skips: [Option<Time>; 2],
}

impl Clock {
    /// The tick that an idle node starts from. It can go back a little, to that of a neighbour's late news.
    pub(crate) fn resume(now: Time, next: Tick, news: Option<Tick>) -> Tick {
        let coming = now.tick() + 1;
        let wanted = news.filter(|news| coming.since(*news) <= MAX_CATCH_UP_TICKS / 2);
        next.max(wanted.map_or(coming, |news| news.min(coming)))
    }

    /// The tick to step instead of `next`, if the node is too far behind.
    pub(crate) fn skip(&mut self, now: Time, next: Tick) -> Tick {
        if now.tick().since(next) <= MAX_CATCH_UP_TICKS {
            return next;
        }
        self.skips = [Some(now), self.skips[0]];
        now.tick()
    }

    /// When `next` is stepped.
    pub(crate) fn due(&self, next: Tick, waiting: bool) -> Time {
        if waiting { next.start().max(self.last_step) + WAIT_FOR_NEIGHBOURS } else { next.start() }
    }

    pub(crate) fn stepped(&mut self, now: Time) {
        self.steps += 1;
        self.last_step = now;
    }

    pub(crate) fn overloaded(&self, now: Time) -> bool {
        self.skips[1].is_some_and(|skip| now.since(skip) < OVERLOAD_MEMORY)
    }
}
