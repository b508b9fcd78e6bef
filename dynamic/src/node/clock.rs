//! When a node steps: on the cluster clock, after a short wait for its neighbours.

use std::time::Duration;

use dee_model::time::{Tick, Time};

use crate::context::NodeContext;

/// How far into a tick a node waits for its neighbours. It is under a tick, so that delay cannot add up.
/// After it, the node steps without their states.
const WAIT_FOR_NEIGHBOURS: Duration = Duration::from_millis(10);
/// A node that is further behind than this gives those ticks up, so that its zones run in slow motion.
const MAX_CATCH_UP_TICKS: u64 = 6;
/// How long a node calls itself overloaded after giving up ticks twice in that time.
const OVERLOAD_MEMORY: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct StepClock {
    /// Whether there is anything to step.
    running: bool,
    steps: u64,
    last_step: Time,
    /// The last two times that ticks were given up, latest first. Once may be no more than a hiccup.
    skips: [Option<Time>; 2],
}

impl StepClock {
    pub(crate) fn set_running(&mut self, running: bool) {
        self.running = running;
    }

    pub(crate) fn steps(&self) -> u64 {
        self.steps
    }

    /// The tick to step next, which is later than `cx.tick` if the node has been idle or has fallen behind.
    /// `earliest_unread` gives the earliest tick that a neighbour's unread message is for.
    pub(crate) fn next_tick(
        &mut self,
        cx: &NodeContext,
        earliest_unread: impl FnOnce() -> Option<Tick>,
    ) -> Tick {
        match (self.running, cx.paced) {
            (true, true) => self.skip(cx.now, cx.tick),
            (true, false) => cx.tick,
            (false, true) => Self::resume(cx.now, cx.tick, earliest_unread()),
            (false, false) => cx.tick.max(earliest_unread().unwrap_or_default()),
        }
    }

    /// The tick that an idle node starts from. It can go back a little, to that of a neighbour's late message.
    fn resume(now: Time, next: Tick, unread: Option<Tick>) -> Tick {
        let coming = now.tick() + 1;
        let wanted = unread.filter(|unread| coming.since(*unread) <= MAX_CATCH_UP_TICKS / 2);
        next.max(wanted.map_or(coming, |unread| unread.min(coming)))
    }

    /// The tick to step instead of `next`, if the node is too far behind.
    fn skip(&mut self, now: Time, next: Tick) -> Tick {
        if now.tick().since(next) <= MAX_CATCH_UP_TICKS {
            return next;
        }
        self.skips = [Some(now), self.skips[0]];
        now.tick()
    }

    /// When the next tick can be stepped. `None` if the node is idle, or is `waiting` for a neighbour without limit.
    pub(crate) fn step_due(&self, cx: &NodeContext, waiting: bool) -> Option<Time> {
        match (self.running, cx.paced) {
            (false, _) => None,
            (true, true) if waiting => Some(cx.tick.start().max(self.last_step) + WAIT_FOR_NEIGHBOURS),
            (true, true) => Some(cx.tick.start()),
            (true, false) => (!waiting).then_some(cx.now),
        }
    }

    pub(crate) fn stepped(&mut self, now: Time) {
        self.steps += 1;
        self.last_step = now;
    }

    pub(crate) fn overloaded(&self, now: Time) -> bool {
        self.skips[1].is_some_and(|skip| now.since(skip) < OVERLOAD_MEMORY)
    }
}
