//! Simplex noise in fixed point, so that every machine gets the same bits.
//!
//! Saved worlds stand on what this computes. Changing any constant moves their land and their trees.

/// Numbers here have this many bits after the point.
pub(super) const FRACTION_BITS: u32 = 24;
pub(super) const ONE: i64 = 1 << FRACTION_BITS;

/// A constant, from thousandths.
pub(super) const fn milli(thousandths: i64) -> i64 {
    thousandths * ONE / 1000
}

#[inline]
pub(super) fn times(a: i64, b: i64) -> i64 {
    (a * b) >> FRACTION_BITS
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
#[inline]
pub(super) fn smoothstep(from: i64, to: i64, value: i64) -> i64 {
    let share = ((value - from) * ONE / (to - from)).clamp(0, ONE);
    times(times(share, share), 3 * ONE - 2 * share)
}

/// The finaliser of SplitMix64, in which every bit of the result depends on every bit of the argument.
#[inline]
pub(super) fn scramble(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Sixteen unit vectors in 4,096ths, none of which lies along an axis.
const GRADIENTS: [(i16, i16); 16] = [
    (4017, 799),
    (3406, 2276),
    (2276, 3406),
    (799, 4017),
    (-799, 4017),
    (-2276, 3406),
    (-3406, 2276),
    (-4017, 799),
    (-4017, -799),
    (-3406, -2276),
    (-2276, -3406),
    (-799, -4017),
    (799, -4017),
    (2276, -3406),
    (3406, -2276),
    (4017, -799),
];

/// (3 - √3) / 6, which takes a point from the square lattice to the one of equilateral triangles.
const UNSKEW: i64 = 3_545_443;

/// A place in one field of noise, whose peaks are a little over a unit apart.
#[derive(Clone, Copy)]
pub(super) struct NoisePoint {
    pub(super) x: i64,
    pub(super) z: i64,
    pub(super) seed: u64,
}

impl NoisePoint {
    /// The same place in an unrelated field, whose features are `sixteenths` / 16 times as frequent.
    #[inline]
    pub(super) fn layer(self, number: u64, sixteenths: i64) -> Self {
        let seed = scramble(self.seed.wrapping_add(number));
        // Noise is zero at the corners of its lattice, so no two fields may share those.
        let (shift_x, shift_z) = ((seed >> 40) as i64, (seed >> 16) as i64 & (ONE - 1));
        let scaled = |coordinate: i64| coordinate.wrapping_mul(sixteenths) >> 4;
        Self { x: scaled(self.x) + shift_x, z: scaled(self.z) + shift_z, seed }
    }

    /// The next octave. It is about twice as fine, and is turned so that the lattices do not line up.
    #[inline]
    pub(super) fn finer(self) -> Self {
        let mix = |a: i64, b: i64| a.wrapping_mul(13).wrapping_add(b.wrapping_mul(10)) >> 3;
        Self { x: mix(self.x, -self.z), z: mix(self.z, self.x), seed: self.seed.wrapping_add(0x632b_e5ab) }
    }

    /// From -1 to 1.
    pub(super) fn value(self) -> i64 {
        let skew = (self.x + self.z).wrapping_mul(47) >> 7;
        let (u, v) = (self.x + skew, self.z + skew);
        let (column, row) = (u >> FRACTION_BITS, v >> FRACTION_BITS);
        let (u, v) = (u & (ONE - 1), v & (ONE - 1));
        let unskew = times(u + v, UNSKEW);
        let corner = |right: i64, down: i64| {
            let back = (right + down) * UNSKEW - unskew;
            let (x, z) = (u - right * ONE + back, v - down * ONE + back);
            let weight = (ONE / 2 - ((x * x + z * z) >> FRACTION_BITS)).max(0);
            let squared = (weight * weight) >> 20;
            let hash = ((column + right) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
                ^ ((row + down) as u64).wrapping_mul(0xc2b2_ae3d_27d4_eb4f)
                ^ self.seed;
            let hash = (hash ^ (hash >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
            let (along_x, along_z) = GRADIENTS[(hash >> 60) as usize];
            ((squared * squared) >> 26) * ((x * i64::from(along_x) + z * i64::from(along_z)) >> 12)
        };
        let right = i64::from(u > v);
        (((corner(0, 0) + corner(right, 1 - right) + corner(1, 1)) >> 10) * 99) >> 20
    }

    /// The sum of several octaves, each with `gain` times the strength of the last. The first has a strength of 1.
    pub(super) fn octaves(mut self, count: u32, gain: i64) -> i64 {
        let (mut sum, mut strength) = (0, ONE);
        for _ in 0..count {
            sum += times(self.value(), strength);
            (self, strength) = (self.finer(), times(strength, gain));
        }
        sum
    }
}
