//! When rounds run, twenty times a second, and what is the same for every client in one.

use std::time::Duration;

use dee_model::time::{TICKS_PER_ROUND, Tick, Time};

use crate::admission::Shedding;
use crate::mirror::Arrival;

/// After a round this late, either the clock has jumped or every client has given up already.
const CLOCK_JUMP: Duration = Duration::from_secs(10);
/// A round this many ticks late means that the gateway was kept from running.
const STALL_TICKS: u64 = 3;

/// A round is served in slices, between which the gateway reads and sends. So however long a round takes, verbs and
/// inputs wait for no more than a slice, which is a few milliseconds. Its work is counted in bodies in view.
pub(crate) const SLICE_WORK: usize = 80_000;
/// What a client costs besides those.
pub(crate) const CLIENT_WORK: usize = 64;

#[derive(Debug)]
pub(crate) struct Round {
    /// When its present slice began.
    pub(crate) now: Time,
    pub(crate) number: u64,
    pub(crate) shedding: Shedding,
    /// Those between the last round's start and its own.
    pub(crate) arrivals: Vec<Arrival>,
    /// The clients in earlier slots have been served.
    pub(crate) next_slot: usize,
}

#[derive(Debug, Default)]
pub(crate) struct RoundClock {
    next: Tick,
    /// The last round that was found to be badly late.
    stalled: Option<Tick>,
}

impl RoundClock {
    pub(crate) fn next_round(&self) -> Tick {
        self.next
    }

    /// Whether the next round is badly late. It is true once for each such round.
    pub(crate) fn detect_stall(&mut self, now: Time) -> bool {
        now.tick().since(self.next) >= STALL_TICKS && self.stalled.replace(self.next) != Some(self.next)
    }

    /// The first round is never late.
    pub(crate) fn has_jumped(&self, now: Time) -> bool {
        self.next != Tick::default() && now.since(self.next.start()) > CLOCK_JUMP
    }

    /// Returns this round's number. The next round is in the tick after the next one in which zones publish.
    pub(crate) fn begin_round(&mut self, now: Time) -> u64 {
        self.next = Tick(now.tick().0.next_multiple_of(TICKS_PER_ROUND) + 1);
        now.tick().0 / TICKS_PER_ROUND
    }
}
