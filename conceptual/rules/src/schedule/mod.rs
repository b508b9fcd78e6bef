//! Shares the rules' one thread between the kinds of work that wait for it, by what each has cost.
//!
//! The rules work in turns of a few milliseconds, and commit and read their messages in between. So slow timers
//! cannot starve verbs, nor either of them the reload that would fix them, and a crash never loses a long run of work.

mod deadlines;
mod fair_queue;

use std::time::Duration;

pub(crate) use self::deadlines::Deadlines;
pub(crate) use self::fair_queue::FairQueue;

/// Costs are counted in Lua instructions, which take about this long.
const NANOSECONDS_PER_INSTRUCTION: u64 = 5;
/// A turn ends once it has cost this much, which is about 2 ms. A handler is never cut short for it. Other
/// work waits for the next turn.
pub(crate) const TURN_COST: u64 = 400_000;
/// What the engine itself spends on one piece of work.
pub(crate) const STEP_COST: u64 = 1_000;

/// A kind of work. Those that have waited equally long go in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Handlers that earlier transactions have called for, such as `on_leave`.
    Calls,
    /// The events of bodies that have an answer among them, which verbs may be waiting for.
    Answers,
    Events,
    WaitingVerbs,
    Clients,
    AdminRequests,
    /// Loading and migrating, for commands that change content.
    Changes,
    Quits,
    Timers,
    /// The ends of timed verbs, timelines and cooldowns.
    Expiries,
    /// Making scattered things.
    Scatter,
    /// Looking whether anybody is still near a creature.
    Dormancy,
    /// Drawing screens and signs.
    Screens,
    /// The answers of outside services, and further attempts at them.
    Services,
    /// Sending the calls of players' scripts, and their answers.
    Scripts,
}

impl Lane {
    pub(crate) const ALL: [Self; 15] = [
        Self::Calls,
        Self::Answers,
        Self::Events,
        Self::WaitingVerbs,
        Self::Clients,
        Self::AdminRequests,
        Self::Changes,
        Self::Quits,
        Self::Timers,
        Self::Expiries,
        Self::Scatter,
        Self::Dormancy,
        Self::Screens,
        Self::Services,
        Self::Scripts,
    ];
}

/// Start-time fair queueing: the busy lane that has had least goes next, and an idle one saves up nothing.
#[derive(Default)]
pub(crate) struct Scheduler {
    spent: [u64; Lane::ALL.len()],
    /// What the lane that went last had spent when it began.
    floor: u64,
}

impl Scheduler {
    pub(crate) fn next(&self, is_busy: impl Fn(Lane) -> bool) -> Option<Lane> {
        let busy = Lane::ALL.into_iter().filter(|lane| is_busy(*lane));
        busy.min_by_key(|lane| self.spent[*lane as usize].max(self.floor))
    }

    pub(crate) fn charge(&mut self, lane: Lane, cost: u64) {
        self.floor = self.floor.max(self.spent[lane as usize]);
        self.spent[lane as usize] = self.floor + cost;
    }
}

/// The cost of work that took this long, for what instructions do not count, such as comparing long strings.
pub(crate) fn cost_of(time: Duration) -> u64 {
    time.as_nanos() as u64 / NANOSECONDS_PER_INSTRUCTION
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cheap_lane_gets_as_much_time_as_a_costly_one_and_saves_none_while_idle() {
        let mut scheduler = Scheduler::default();
        (0..50).for_each(|_| scheduler.charge(Lane::Timers, 100));
        let mut steps = |count| {
            let step = |_| {
                let lane = scheduler.next(|lane| matches!(lane, Lane::Clients | Lane::Timers)).unwrap();
                scheduler.charge(lane, if lane == Lane::Timers { 100 } else { 1 });
                lane
            };
            (0..count).map(step).filter(|lane| *lane == Lane::Timers).count()
        };
        assert_eq!((steps(101), steps(1010)), (0, 10));
    }
}
