//! When a node steps: on the cluster clock, after a short wait for its neighbours.

use std::time::Duration;

use dee_model::time::{Tick, Time};

use crate::context::NodeContext;

/// How far into a tick a node waits for its neighbours. It is under a tick, so that delay cannot add up.
/// After it, the node steps without their states.
const WAIT_FOR_NEIGHBOURS: Duration = Duration::from_millis(10);
/// A node that is further behind than this gives those ticks up, so that its zones run in slow motion.
const MAX_CATCH_UP_TICKS: u64 = 6;
/// An overloaded node that is further behind than this steps only its light tiles, for at most as long as its last
/// full step took. So one heavy tile runs in slow motion, and the others keep time.
const GIVE_WAY_TICKS: u64 = 2;
/// How many ticks the light tiles can make up.
const MAX_LIGHT_CATCH_UP_TICKS: u64 = 30;
/// How long a node calls itself overloaded after giving up ticks twice in that time.
const OVERLOAD_MEMORY: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct StepClock {
    /// Whether there is anything to step.
    running: bool,
    steps: u64,
    last_step: Time,
    /// When the last step of every tile began, and when the node was next woken.
    full_step: (Time, Option<Time>),
    light_only: bool,
    /// The last two times that ticks were given up, latest first. Once may be no more than a hiccup.
    skips: [Option<Time>; 2],
}

impl StepClock {
    pub(crate) fn set_running(&mut self, running: bool) {
        self.running = running;
    }

    /// Whether the heavy tiles give up the next tick.
    pub(crate) fn is_light_only(&self) -> bool {
        self.light_only
    }

    /// The steps that every tile has taken.
    pub(crate) fn steps(&self) -> u64 {
        self.steps
    }

    /// The tick to step next, which is later than `cx.tick` if the node has been idle or has fallen behind.
    /// `unread` gives the tick that each neighbour's first unread message is for, and `is_uneven` says whether there
    /// are both heavy tiles and light ones.
    pub(crate) fn next_tick(
        &mut self,
        cx: &NodeContext,
        unread: impl Iterator<Item = Tick>,
        is_uneven: impl FnOnce() -> bool,
    ) -> Tick {
        self.light_only = false;
        match (self.running, cx.paced) {
            (true, true) => self.skip(cx.now, cx.tick, is_uneven),
            // A neighbour that ran ahead before the two shared anything would stand still until this node caught up.
            (true, false) => {
                unread.filter(|tick| tick.since(cx.tick) > MAX_CATCH_UP_TICKS).max().unwrap_or(cx.tick)
            }
            (false, true) => Self::resume(cx.now, cx.tick, unread.min()),
            (false, false) => cx.tick.max(unread.min().unwrap_or_default()),
        }
    }

    /// The tick that an idle node starts from. It can go back a little, to that of a neighbour's late message.
    fn resume(now: Time, next: Tick, unread: Option<Tick>) -> Tick {
        let coming = now.tick() + 1;
        let wanted = unread.filter(|unread| coming.since(*unread) <= MAX_CATCH_UP_TICKS / 2);
        next.max(wanted.map_or(coming, |unread| unread.min(coming)))
    }

    /// The tick to step instead of `next`, if the node is too far behind.
    fn skip(&mut self, now: Time, next: Tick, is_uneven: impl FnOnce() -> bool) -> Tick {
        let (behind, ended) = (now.tick().since(next), *self.full_step.1.get_or_insert(now));
        let has_time = now < ended + ended.since(self.full_step.0);
        self.light_only = behind > GIVE_WAY_TICKS && has_time && self.overloaded(now) && is_uneven();
        if !self.light_only && behind <= MAX_CATCH_UP_TICKS {
            return next;
        }
        self.skips = [Some(now), self.skips[0]];
        if self.light_only { next + behind.saturating_sub(MAX_LIGHT_CATCH_UP_TICKS) } else { now.tick() }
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
        self.last_step = now;
        if !self.light_only {
            (self.steps, self.full_step) = (self.steps + 1, (now, None));
        }
    }

    pub(crate) fn overloaded(&self, now: Time) -> bool {
        self.overload_ends().is_some_and(|end| now < end)
    }

    pub(crate) fn overload_ends(&self) -> Option<Time> {
        self.skips[1].map(|skip| skip + OVERLOAD_MEMORY)
    }
}
