//! Bit packing for per-tick state. Bits fill each byte from its least significant end.

use crate::space::Vector;

/// A datagram that ends early or holds an impossible value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed datagram")]
pub struct Malformed;

/// A variable-length number is its bit length, in this many bits, then its bits after the leading one.
const LENGTH_BITS: u32 = 6;

#[derive(Debug, Default)]
pub struct BitWriter {
    /// Whole words of four bytes.
    bytes: Vec<u8>,
    spare: u64,
    spare_bits: u32,
}

impl BitWriter {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::default() }
    }

    /// Writes the low `count` bits of `value`.
    #[inline]
    pub fn bits(&mut self, value: u64, count: u32) {
        self.word(value, count.min(32));
        if count > 32 {
            self.word(value >> 32, count - 32);
        }
    }

    #[inline]
    fn word(&mut self, value: u64, count: u32) {
        self.spare |= (value & ((1 << count) - 1)) << self.spare_bits;
        self.spare_bits += count;
        if self.spare_bits >= 32 {
            self.bytes.extend_from_slice(&(self.spare as u32).to_le_bytes());
            self.spare >>= 32;
            self.spare_bits -= 32;
        }
    }

    /// Writes all that another writer holds.
    pub fn append(&mut self, other: &Self) {
        other.bytes.as_chunks().0.iter().for_each(|word| self.word(u32::from_le_bytes(*word).into(), 32));
        self.word(other.spare, other.spare_bits);
    }

    /// Writes one bit and returns it, so that `if writer.flag(..)` can guard an optional part.
    pub fn flag(&mut self, flag: bool) -> bool {
        self.bits(flag.into(), 1);
        flag
    }

    /// Writes a number below 2⁶³ in a length that grows with it.
    pub fn unsigned(&mut self, value: u64) {
        let length = bit_length(value);
        self.bits(length.into(), LENGTH_BITS);
        self.bits(value, length.saturating_sub(1));
    }

    /// Writes three whole numbers. The two horizontal ones share a length.
    pub fn triple(&mut self, [x, y, z]: [i64; 3]) {
        let (x, y, z) = (zigzag(x), zigzag(y), zigzag(z));
        let length = bit_length(x | z);
        self.bits(length.into(), LENGTH_BITS);
        self.bits(x, length);
        self.bits(z, length);
        if self.flag(y != 0) {
            self.unsigned(y);
        }
    }

    /// The bytes that [`Self::finish`] would give.
    #[expect(clippy::len_without_is_empty, reason = "it is only compared with a byte budget")]
    pub fn len(&self) -> usize {
        self.bytes.len() + self.spare_bits.div_ceil(8) as usize
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend_from_slice(&self.spare.to_le_bytes()[..self.spare_bits.div_ceil(8) as usize]);
        self.bytes
    }
}

#[derive(Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    spare: u64,
    spare_bits: u32,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, spare: 0, spare_bits: 0 }
    }

    pub fn bits(&mut self, count: u32) -> Result<u64, Malformed> {
        if count > 32 {
            return Ok(self.bits(32)? | self.bits(count - 32)? << 32);
        }
        while self.spare_bits < count {
            self.spare |= u64::from(*self.bytes.split_off_first().ok_or(Malformed)?) << self.spare_bits;
            self.spare_bits += 8;
        }
        let value = self.spare & ((1 << count) - 1);
        self.spare >>= count;
        self.spare_bits -= count;
        Ok(value)
    }

    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    pub fn unsigned(&mut self) -> Result<u64, Malformed> {
        match self.bits(LENGTH_BITS)? as u32 {
            0 => Ok(0),
            length => Ok(1 << (length - 1) | self.bits(length - 1)?),
        }
    }

    pub fn triple(&mut self) -> Result<[i64; 3], Malformed> {
        let length = self.bits(LENGTH_BITS)? as u32;
        let (x, z) = (self.bits(length)?, self.bits(length)?);
        let y = if self.flag()? { self.unsigned()? } else { 0 };
        Ok([x, y, z].map(unzigzag))
    }

    /// Refuses whole bytes left over.
    pub fn finish(self) -> Result<(), Malformed> {
        if self.bytes.is_empty() { Ok(()) } else { Err(Malformed) }
    }
}

/// A vector as whole steps of `1 / steps_per_unit`.
pub fn quantise(vector: Vector, steps_per_unit: f64) -> [i64; 3] {
    // Far beyond any legal value, and small enough that a difference of two still packs.
    const LIMIT: f64 = (1u64 << 60) as f64;
    [vector.x, vector.y, vector.z].map(|value| (value * steps_per_unit).round().clamp(-LIMIT, LIMIT) as i64)
}

pub fn dequantise(steps: [i64; 3], steps_per_unit: f64) -> Vector {
    Vector::from(steps.map(|value| value as f64 / steps_per_unit))
}

/// An angle as `bits` bits of a whole turn.
pub fn quantise_angle(radians: f64, bits: u32) -> u64 {
    (radians / std::f64::consts::TAU * (1u64 << bits) as f64).round() as i64 as u64 & ((1 << bits) - 1)
}

pub fn dequantise_angle(steps: u64, bits: u32) -> f64 {
    steps as f64 * std::f64::consts::TAU / (1u64 << bits) as f64
}

fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
