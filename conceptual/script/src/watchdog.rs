//! The last resort against a script whose instructions are few but slow, such as comparisons of very long
//! strings. It is the only part of the sandbox that reads a clock, so it is off until a shell arms it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use dee_os::thread_time;

/// The processor clock takes a system call to read, so it is left alone until a script has run this long.
const WALL_CLOCK_ONLY_FOR: Duration = Duration::from_millis(10);

static ARMED: AtomicBool = AtomicBool::new(false);

/// From now on, every script in this process also stops at its budget's processor time.
pub fn arm_watchdog() {
    ARMED.store(true, Ordering::Relaxed);
}

/// One run's timer. It counts processor time, so that a busy machine fails no honest script.
#[derive(Clone, Copy)]
pub(crate) enum RunTimer {
    Idle,
    Since(Instant),
    Slow { since: Instant, processor: Duration },
}

impl RunTimer {
    /// Whether the run has taken more than `limit`.
    pub(crate) fn expired(&mut self, limit: Duration) -> bool {
        match *self {
            Self::Idle if ARMED.load(Ordering::Relaxed) => *self = Self::Since(Instant::now()),
            Self::Since(since) if since.elapsed() > WALL_CLOCK_ONLY_FOR => {
                *self = Self::Slow { since, processor: thread_time() };
            }
            Self::Slow { since, processor } if since.elapsed() > limit => {
                return thread_time() - processor > limit;
            }
            _ => {}
        }
        false
    }
}
