//! Estimates the cluster clock from the stamps on what arrives, and how far behind it to draw.
//!
//! The estimate is the stamp that a message arriving now without delay would carry, so it runs behind the
//! cluster by the time that the quickest packets take.

use std::collections::VecDeque;
use std::time::Duration;

use dee_model::time::Time;

/// How far behind the newest arrivals other entities are drawn, until the link has shown what it needs.
pub const INTERPOLATION_DELAY: Duration = Duration::from_millis(100);
/// On an even link: a round, the tick in which it is sent, and a little over.
const MIN_DELAY_MICROS: i64 = 75_000;
/// Any more, and aiming at others feels wrong.
const MAX_DELAY_MICROS: i64 = 150_000;
/// A lost snapshot is made good by the next, a round later.
const LOSS_DELAY_MICROS: i64 = 50_000;

/// Enough arrivals that one of them was probably not held up.
const SAMPLES: usize = 32;
/// The estimate runs fast or slow by at most one part in this many, which the eye does not notice.
const SLEW_DIVISOR: i64 = 20;
/// An error so large that a jump is better than a long time spent wrong.
const JUMP_MICROS: i64 = 250_000;

/// A number of microseconds that creeps toward its target.
#[derive(Debug, Default)]
struct Slewed {
    target: i64,
    value: i64,
    value_at: Time,
}

impl Slewed {
    fn new(now: Time, value: i64) -> Self {
        Self { target: value, value, value_at: now }
    }

    fn set_target(&mut self, now: Time, target: i64) {
        *self = Self { target, value: self.at(now), value_at: now };
    }

    fn at(&self, now: Time) -> i64 {
        let max_change = micros_between(self.value_at, now).max(0) / SLEW_DIVISOR;
        self.value + (self.target - self.value).clamp(-max_change, max_change)
    }
}

/// The cluster clock as an offset from the local one, and how far behind it to draw.
#[derive(Debug, Default)]
pub(crate) struct Clock {
    /// Each recent arrival's offset, and the snapshots that were missed just before it.
    samples: VecDeque<(i64, u16)>,
    sequence: Option<u16>,
    offset: Slewed,
    delay: Slewed,
}

impl Clock {
    /// Starts again from one stamp.
    pub(crate) fn set(&mut self, now: Time, stamp: Time) {
        let offset = micros_between(now, stamp);
        let delay = Slewed::new(now, INTERPOLATION_DELAY.as_micros() as i64);
        *self =
            Self { samples: [(offset, 0)].into(), sequence: None, offset: Slewed::new(now, offset), delay };
    }

    /// Another gateway numbers its snapshots afresh.
    pub(crate) fn forget_sequence(&mut self) {
        self.sequence = None;
    }

    pub(crate) fn observe(&mut self, now: Time, stamp: Time, sequence: u16) {
        let ahead = self.sequence.map_or(1, |last| sequence.wrapping_sub(last) as i16);
        if ahead > 0 {
            self.sequence = Some(sequence);
        }
        self.samples.truncate(SAMPLES - 1);
        self.samples.push_front((micros_between(now, stamp), ahead.max(1) as u16 - 1));
        let offsets = || self.samples.iter().map(|&(offset, _)| offset);
        let (quickest, slowest) = (offsets().fold(i64::MIN, i64::max), offsets().fold(i64::MAX, i64::min));
        self.offset.set_target(now, quickest);
        if quickest.abs_diff(self.offset.value) > JUMP_MICROS.unsigned_abs() {
            self.offset = Slewed::new(now, quickest);
        }
        if self.samples.len() == SAMPLES {
            let for_loss = if self.loss() > 0.0 { LOSS_DELAY_MICROS } else { 0 };
            let needed = quickest.saturating_sub(slowest).saturating_add(MIN_DELAY_MICROS + for_loss);
            self.delay.set_target(now, needed.min(MAX_DELAY_MICROS));
        }
    }

    pub(crate) fn cluster_time(&self, now: Time) -> Time {
        Time(now.0.saturating_add_signed(self.offset.at(now)))
    }

    pub(crate) fn delay(&self, now: Time) -> Duration {
        Duration::from_micros(self.delay.at(now).unsigned_abs())
    }

    pub(crate) fn render_time(&self, now: Time) -> Time {
        self.cluster_time(now) - self.delay(now)
    }

    pub(crate) fn loss(&self) -> f64 {
        let missed: f64 = self.samples.iter().map(|&(_, missed)| f64::from(missed)).sum();
        missed / (missed + self.samples.len().max(1) as f64)
    }
}

fn micros_between(earlier: Time, later: Time) -> i64 {
    later.0.wrapping_sub(earlier.0) as i64
}
