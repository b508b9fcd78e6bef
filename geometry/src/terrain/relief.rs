//! The shape of endless land: seas, plains, hills and mountains, as layers of noise.
//!
//! Saved worlds stand on what this computes. Changing any constant moves their land.

use super::noise::{NoisePoint, ONE, milli, scramble, smoothstep, times};

/// The endless land of one seed and scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Relief {
    pub(super) seed: u32,
    /// The units of noise in a metre. It is never zero.
    pub(super) frequency: u32,
}

impl Relief {
    pub(super) fn new(seed: i64, scale_m: f64) -> Self {
        let frequency = ((ONE as f64 / scale_m) as u32).clamp(1, ONE as u32 / 4);
        Self { seed: (scramble(seed as u64) >> 32) as u32, frequency }
    }

    /// How high a sample is, from 0 for the lowest land to [`ONE`] for the highest.
    #[inline(never)]
    pub(super) fn elevation(self, x: i32, z: i32) -> i32 {
        let [x, z] = [x, z].map(|metres| i64::from(metres) * i64::from(self.frequency));
        let plain = NoisePoint { x, z, seed: u64::from(self.seed) << 8 };
        // Bending the coordinates turns round blobs into headlands, bays and winding valleys.
        let bend = |layer| times(plain.layer(layer, 9).value(), milli(100));
        let point = NoisePoint { x: x + bend(1), z: z + bend(2), ..plain };

        // Players start at the origin, so that is always low, dry land among hills.
        let [east, south] = [x, z].map(|it| it.clamp(-ONE, ONE));
        let from_origin_squared = times(east, east) + times(south, south);
        let away = smoothstep(-milli(100), milli(650), from_origin_squared);
        let inland = milli(200) + times(point.layer(3, 3).octaves(4, milli(550)) - milli(200), away);
        let rugged = milli(400) + times(point.layer(4, 5).octaves(2, milli(400)) - milli(400), away);

        let shelf = times(smoothstep(-milli(1200), milli(0), inland), milli(250));
        let upland = times(smoothstep(-milli(300), milli(1300), inland), milli(170));
        let hilliness = milli(30) + times(smoothstep(-milli(650), milli(450), rugged), milli(70));
        let hills = times(point.layer(5, 18).octaves(6, milli(420)), hilliness);
        let hills = times(hills, smoothstep(-milli(40), milli(80), from_origin_squared));

        let range = smoothstep(milli(50), milli(1100), times(rugged, milli(700)) + times(inland, milli(600)));
        let range = times(range, times(away, smoothstep(-milli(500), milli(200), inland)));
        let mountains =
            if range > 0 { times(times(ridges(point.layer(6, 10)), range), milli(380)) } else { 0 };
        within_range(milli(15) + shelf + upland + hills + mountains) as i32
    }
}

/// Sharp crests with smooth valleys between them, from 0 to nearly 2.
fn ridges(mut point: NoisePoint) -> i64 {
    let (mut sum, mut strength) = (0, ONE);
    for _ in 0..5 {
        let crest = ONE - rounded_abs(point.value(), milli(60));
        let crest = times(crest, crest);
        sum += times(crest, strength);
        // Detail is strongest on the crests of the octave before.
        (point, strength) = (point.finer(), times(strength, milli(200) + times(crest, milli(280))));
    }
    sum
}

/// The absolute value, with a parabola in place of the corner within `width` of zero.
fn rounded_abs(value: i64, width: i64) -> i64 {
    if value.abs() < width { value * value / (2 * width) } else { value.abs() - width / 2 }
}

/// Eases an elevation into the range from 0 to 1, so that neither peaks nor the sea bed are cut off flat.
fn within_range(elevation: i64) -> i64 {
    let ease = |beyond: i64, room: i64| beyond * room / (beyond + room);
    let (low, high) = (milli(30), milli(900));
    if elevation < low {
        low - ease(low - elevation, low)
    } else if elevation > high {
        high + ease(elevation - high, ONE - high)
    } else {
        elevation
    }
}
