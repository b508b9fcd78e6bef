//! How many threads the physics gets when no number is given.
//!
//! Rapier's threads spin while they wait for each other. So there are several only while the node is short of time
//! and the machine has cores that nothing else wants.

use std::time::{Duration, Instant};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
/// After giving a thread up, the node takes no more for this long.
const BACKOFF: Duration = Duration::from_secs(2);
/// A node that uses less of a core than this keeps up on one thread, which costs the least.
const BUSY_CORES: f64 = 0.6;
/// A core counts as free while other processes use less of it than this.
const TOLERATED_CORES: f64 = 0.35;
const MAX_THREADS: usize = 8;

pub(super) struct ThreadBudget {
    most: usize,
    count: usize,
    may_grow_at: Instant,
    sampled_at: Instant,
    own_time: Duration,
    /// The machine's idle time. It is read only while the node is busy.
    idle_time: Option<Duration>,
}

impl ThreadBudget {
    pub(super) fn new() -> Self {
        let (now, cores) = (Instant::now(), std::thread::available_parallelism().map_or(1, usize::from));
        let most = cores.min(MAX_THREADS);
        Self { most, count: 1, may_grow_at: now, sampled_at: now, own_time: Duration::ZERO, idle_time: None }
    }

    /// The number of threads to use now.
    pub(super) fn update(&mut self) -> usize {
        let now = Instant::now();
        let elapsed = now - self.sampled_at;
        if elapsed < SAMPLE_INTERVAL {
            return self.count;
        }
        let cores = |after: Duration, before| after.saturating_sub(before).div_duration_f64(elapsed);
        let own_time = dee_os::cpu_time(std::process::id()).unwrap_or_default();
        let own = cores(own_time, self.own_time);
        let idle_time = (own >= BUSY_CORES).then(dee_os::idle_time).and_then(Result::ok);
        let idle = idle_time.zip(self.idle_time).map_or(0.0, |(after, before)| cores(after, before));
        (self.sampled_at, self.own_time, self.idle_time) = (now, own_time, idle_time);
        self.choose(now, own, idle)
    }

    /// `own` and `idle` are the cores that this process has lately used, and that none has.
    fn choose(&mut self, now: Instant, own: f64, idle: f64) -> usize {
        let needed = if own < BUSY_CORES { 1 } else { (2.0 * own).ceil() as usize };
        let wanted = needed.min((own + idle + TOLERATED_CORES) as usize).clamp(1, self.most);
        if wanted < self.count {
            (self.count, self.may_grow_at) = (wanted, now + BACKOFF);
        } else if now >= self.may_grow_at {
            self.count = wanted;
        }
        self.count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_taken_only_by_a_busy_node_on_a_machine_with_room() {
        let mut budget = ThreadBudget { most: 4, ..ThreadBudget::new() };
        let now = Instant::now();
        assert_eq!(budget.choose(now, 0.3, 3.5), 1, "it keeps up");
        assert_eq!(budget.choose(now, 1.0, 0.2), 1, "others want the cores");
        assert_eq!(budget.choose(now, 1.0, 2.9), 2);
        assert_eq!(budget.choose(now, 1.9, 9.0), 4);
        assert_eq!(budget.choose(now, 1.5, 0.0), 1, "others have come");
        assert_eq!(budget.choose(now, 1.0, 2.9), 1, "it backs off");
        assert_eq!(budget.choose(now + BACKOFF, 1.0, 2.9), 2);
    }
}
