//! Estimates the cluster clock from the stamps on what arrives.
//!
//! The estimate is the stamp that a message arriving now without delay would carry, so it runs behind the
//! cluster by the time that the quickest packets take.

use std::collections::VecDeque;
use std::time::Duration;

use dee_protocol::time::Time;

/// How far behind the newest arrivals other entities are drawn.
pub const INTERPOLATION_DELAY: Duration = Duration::from_millis(100);

/// Enough arrivals that one of them was probably not held up.
const SAMPLES: usize = 32;
/// The estimate runs fast or slow by at most one part in this many, which the eye does not notice.
const SLEW_DIVISOR: i64 = 20;
/// An error so large that a jump is better than a long time spent wrong.
const JUMP_MICROS: i64 = 250_000;

/// The cluster clock as an offset from the local one, in microseconds.
#[derive(Debug, Default)]
pub(crate) struct Clock {
    samples: VecDeque<i64>,
    target: i64,
    offset: i64,
    offset_at: Time,
}

impl Clock {
    /// Starts again from one stamp.
    pub(crate) fn set(&mut self, now: Time, stamp: Time) {
        let offset = micros_between(now, stamp);
        *self = Self { samples: [offset].into(), target: offset, offset, offset_at: now };
    }

    pub(crate) fn observe(&mut self, now: Time, stamp: Time) {
        self.offset = self.offset_when(now);
        self.offset_at = now;
        if self.samples.len() == SAMPLES {
            self.samples.pop_front();
        }
        let sample = micros_between(now, stamp);
        self.samples.push_back(sample);
        self.target = self.samples.iter().copied().fold(sample, i64::max);
        if self.target.abs_diff(self.offset) > JUMP_MICROS.unsigned_abs() {
            self.offset = self.target;
        }
    }

    pub(crate) fn cluster_time(&self, now: Time) -> Time {
        Time(now.0.saturating_add_signed(self.offset_when(now)))
    }

    fn offset_when(&self, now: Time) -> i64 {
        let most = micros_between(self.offset_at, now).max(0) / SLEW_DIVISOR;
        self.offset + (self.target - self.offset).clamp(-most, most)
    }
}

fn micros_between(earlier: Time, later: Time) -> i64 {
    later.0.wrapping_sub(earlier.0) as i64
}
