//! How loosely one client follows far bodies, from how many bytes of snapshots and news it has lately been sent.
//!
//! A client in a quiet place gets every motion. In a busy one, the error that it is allowed grows with distance.

use crate::admission::Shedding;

/// The most error that is allowed for each metre of distance. It is under 2%, since distances change between motions.
const MAX_SLOPE: f64 = 0.019;
/// The same for a gateway that is past its capacity.
const OVERLOADED_SLOPE: f64 = 0.05;
/// Above the first rate detail is shed, and under the second it comes back. With headers, that is about 20 kbit/s.
const HIGH_BYTES_PER_ROUND: f32 = 95.0;
const LOW_BYTES_PER_ROUND: f32 = 75.0;
/// A round counts as no more than this, so that one large message is not taken for a busy place.
const MAX_COUNTED_BYTES: usize = 400;
const SMOOTHING_ROUNDS: f32 = 40.0;
/// How far a round moves the share of the slope that is used.
const RISE: f32 = 0.05;
const FALL: f32 = 0.005;

#[derive(Debug, Default)]
pub(super) struct DetailLevel {
    round_bytes: usize,
    bytes_per_round: f32,
    share: f32,
}

impl DetailLevel {
    pub(super) fn count(&mut self, bytes: usize) {
        self.round_bytes += bytes;
    }

    pub(super) fn end_round(&mut self) {
        let bytes = std::mem::take(&mut self.round_bytes);
        self.bytes_per_round +=
            (bytes.min(MAX_COUNTED_BYTES) as f32 - self.bytes_per_round) / SMOOTHING_ROUNDS;
        if self.bytes_per_round > HIGH_BYTES_PER_ROUND {
            self.share = (self.share + RISE).min(1.0);
        } else if self.bytes_per_round < LOW_BYTES_PER_ROUND {
            self.share = (self.share - FALL).max(0.0);
        }
    }

    pub(super) fn is_in_busy_place(&self) -> bool {
        self.share > 0.0
    }

    /// The error that is allowed for each metre of distance.
    pub(super) fn slope(&self, shedding: Shedding) -> f64 {
        match shedding {
            Shedding::None => MAX_SLOPE * f64::from(self.share),
            Shedding::Far => MAX_SLOPE,
            Shedding::All => OVERLOADED_SLOPE,
        }
    }
}
