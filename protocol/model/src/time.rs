//! The cluster clock, and the ticks that are numbered from it.

use std::ops::{Add, AddAssign, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub const TICK_HZ: u64 = 60;
pub const TICK_SECONDS: f64 = 1.0 / TICK_HZ as f64;
/// Zones publish, gateways send and clients send once in this many ticks.
pub const TICKS_PER_ROUND: u64 = 3;

const MICROS_PER_SECOND: u64 = 1_000_000;

/// An instant on the cluster clock, in microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(pub u64);

impl Time {
    pub fn tick(self) -> Tick {
        Tick(self.0 * TICK_HZ / MICROS_PER_SECOND)
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / MICROS_PER_SECOND as f64
    }

    /// The time from `earlier` until this instant; zero if it is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }

    /// Seconds from `other` to this instant; negative if `other` is later.
    pub fn seconds_after(self, other: Self) -> f64 {
        self.0.wrapping_sub(other.0) as i64 as f64 / MICROS_PER_SECOND as f64
    }
}

fn micros(duration: Duration) -> u64 {
    u64::try_from(duration.as_micros()).unwrap_or(u64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;
    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(micros(duration)))
    }
}

impl AddAssign<Duration> for Time {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl Sub<Duration> for Time {
    type Output = Self;
    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(micros(duration)))
    }
}

/// A physics step, counted from the Unix epoch, so that every node gives a step the same number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tick(pub u64);

impl Tick {
    /// The first instant of this tick.
    pub fn start(self) -> Time {
        Time(self.0.saturating_mul(MICROS_PER_SECOND).div_ceil(TICK_HZ))
    }

    /// Ticks from `earlier` until this one; zero if it is not earlier.
    pub fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }

    /// Whether zones publish their state after stepping this tick. Gateways send in the next.
    pub fn ends_round(self) -> bool {
        self.0.is_multiple_of(TICKS_PER_ROUND)
    }
}

impl Add<u64> for Tick {
    type Output = Self;
    fn add(self, ticks: u64) -> Self {
        Self(self.0 + ticks)
    }
}
