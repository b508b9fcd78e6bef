//! The cluster clock as one process sees it. It never runs backwards, and it follows the manager's.

use std::sync::Mutex;
use std::time::{Instant, SystemTime};

use dee_model::time::Time;

pub(crate) struct Clock(Mutex<Setting>);

struct Setting {
    /// The clock read `then` at the instant `set_at`.
    then: Time,
    set_at: Instant,
    /// The latest reading given out.
    latest: Time,
}

impl Setting {
    fn at(&self, instant: Instant) -> Time {
        self.then + instant.saturating_duration_since(self.set_at)
    }
}

impl Clock {
    /// A clock that starts from the system's, and ignores any later step in that.
    pub(crate) fn new() -> Self {
        let then = Time::default() + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self(Mutex::new(Setting { then, set_at: Instant::now(), latest: Time::default() }))
    }

    fn setting(&self) -> std::sync::MutexGuard<'_, Setting> {
        self.0.lock().expect("nothing panics while it holds the clock")
    }

    pub(crate) fn now(&self) -> Time {
        let mut setting = self.setting();
        setting.latest = setting.latest.max(setting.at(Instant::now()));
        setting.latest
    }

    /// The latest reading given out, which another clock must not be behind. Zero if there has been none.
    pub(crate) fn latest(&self) -> Time {
        self.setting().latest
    }

    /// Has the clock go on from a time that the store has seen, whatever the manager's says. The manager catches up.
    pub(crate) fn resume_from(&self, stored: Time) {
        let mut setting = self.setting();
        setting.latest = setting.latest.max(stored);
    }

    /// Takes in a reading that the manager made between two instants. A clock that is consistent with it is
    /// left alone, since on one host or under NTP that is closer than any estimate from a round trip.
    pub(crate) fn follow(&self, reading: Time, asked: Instant, answered: Instant) {
        let mut setting = self.setting();
        if !(setting.at(asked)..=setting.at(answered)).contains(&reading) {
            (setting.then, setting.set_at) = (reading, asked + (answered - asked) / 2);
        }
    }

    /// Moves forward to a time that a node has reached, for a manager that has restarted behind its cluster.
    pub(crate) fn catch_up(&self, reached: Time) {
        let (mut setting, instant) = (self.setting(), Instant::now());
        if setting.at(instant) < reached {
            let lead = reached.since(setting.at(instant));
            if lead.as_secs() > 0 {
                tracing::warn!(
                    "the world's time is {} s ahead of this machine's clock; it never goes back, so it goes on from there",
                    lead.as_secs()
                );
            }
            (setting.then, setting.set_at) = (reached, instant);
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
        let (clock, instant) = (Clock::new(), Instant::now());
        let ahead = clock.now() + HOUR;
        clock.follow(ahead, instant, instant);
        let reached = clock.now();
        assert!(reached >= ahead);
        clock.follow(ahead - HOUR, instant, instant);
        assert_eq!(clock.now(), reached);
    }

    #[test]
    fn a_restarted_manager_does_not_hold_its_cluster_back() {
        let manager = Clock::new();
        let reached = manager.now() + HOUR;
        manager.catch_up(reached);
        assert!(manager.now() >= reached);
    }
}
