//! The cluster clock as one process sees it. It never runs backwards, and it follows the manager's.

use std::sync::Mutex;
use std::time::{Instant, SystemTime};

use dee_model::time::Time;

pub struct ClusterClock(Mutex<ClockState>);

struct ClockState {
    /// The clock read `then` at the instant `set_at`.
    then: Time,
    set_at: Instant,
    /// The latest reading given out.
    latest: Time,
}

impl ClockState {
    fn at(&self, instant: Instant) -> Time {
        self.then + instant.saturating_duration_since(self.set_at)
    }
}

impl Default for ClusterClock {
    /// A clock that starts from the system's, and ignores any later step in that.
    fn default() -> Self {
        let then = Time::default() + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self(Mutex::new(ClockState { then, set_at: Instant::now(), latest: Time::default() }))
    }
}

impl ClusterClock {
    fn state(&self) -> std::sync::MutexGuard<'_, ClockState> {
        self.0.lock().expect("nothing panics while it holds the clock")
    }

    pub fn now(&self) -> Time {
        let mut state = self.state();
        state.latest = state.latest.max(state.at(Instant::now()));
        state.latest
    }

    /// The latest reading given out, which another clock must not be behind. Zero if there has been none.
    pub(super) fn latest(&self) -> Time {
        self.state().latest
    }

    /// Has the clock go on from a time that the store has seen, whatever the manager's says. The manager catches up.
    pub fn resume_from(&self, stored: Time) {
        let mut state = self.state();
        state.latest = state.latest.max(stored);
    }

    /// Takes in a reading that the manager made between two instants. A clock that is consistent with it is
    /// left alone, since on one host or under NTP that is closer than any estimate from a round trip.
    pub(super) fn follow(&self, reading: Time, asked: Instant, answered: Instant) {
        let mut state = self.state();
        if !(state.at(asked)..=state.at(answered)).contains(&reading) {
            (state.then, state.set_at) = (reading, asked + (answered - asked) / 2);
        }
    }

    /// Moves forward to a time that a node has reached, for a manager that has restarted behind its cluster.
    pub fn catch_up(&self, reached: Time) {
        let (mut state, instant) = (self.state(), Instant::now());
        if state.at(instant) < reached {
            let lead = reached.since(state.at(instant));
            if lead.as_secs() > 0 {
                tracing::warn!(
                    "the world's time is {} s ahead of this machine's clock; it never goes back, so it goes on from there",
                    lead.as_secs()
                );
            }
            (state.then, state.set_at) = (reached, instant);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn a_node_takes_the_managers_time_but_never_goes_back() {
        let (clock, instant) = (ClusterClock::default(), Instant::now());
        let ahead = clock.now() + HOUR;
        clock.follow(ahead, instant, instant);
        let reached = clock.now();
        assert!(reached >= ahead);
        clock.follow(ahead - HOUR, instant, instant);
        assert_eq!(clock.now(), reached);
    }

    #[test]
    fn a_restarted_manager_does_not_hold_its_cluster_back() {
        let manager = ClusterClock::default();
        let reached = manager.now() + HOUR;
        manager.catch_up(reached);
        assert!(manager.now() >= reached);
    }
}
