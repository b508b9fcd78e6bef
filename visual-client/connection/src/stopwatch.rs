//! A monotonic clock for replicas.

use std::time::Instant;

use dee_model::time::Time;

/// The time since it was started. Unlike the time of day, it never jumps.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(Instant);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub fn now(self) -> Time {
        Time::default() + self.0.elapsed()
    }
}
