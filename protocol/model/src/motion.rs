//! An entity's unreliable channel carries motions: a pose and its rates of change at one tick.
//!
//! Everyone extrapolates a motion the same way, so a zone sends a new one only when that would be wrong. A
//! body that sleeps, or moves steadily, costs nothing.
//!
//! ```text
//! resting: 1   position: triple, 1/512 m from an origin
//! upright: 1   then yaw (16 bits resting, 9 moving), or the largest component's index: 2 and the other
//!              three (16 bits each resting, 11 moving)
//! stance: 1    then modes: 8, medium: 2
//! if moving    velocity: triple, 1/128 m/s   spinning: 1   then spin: triple, 1/128 rad/s
//! ```

use std::f64::consts::FRAC_1_SQRT_2;

use bytes::Bytes;
use nalgebra::{Quaternion, Vector4};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bits::{BitReader, BitWriter, Malformed, dequantise, dequantise_angle, quantise, quantise_angle};
use crate::body::Stance;
use crate::space::{Pose, Rotation, Vector, turned, yawed};
use crate::time::{Tick, Time};

pub const POSITION_STEPS_PER_M: f64 = 512.0;
const RATE_STEPS: f64 = 128.0;
/// The largest error, at any point of a moving body, that clients' extrapolation may have before they get an update.
const TOLERANCE_M: f64 = 0.03;

/// A body's pose as the result of one tick, and how it was changing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    /// The tick. The pose holds at that tick's start.
    pub tick: Tick,
    pub pose: Pose,
    /// In metres a second.
    pub velocity: Vector,
    /// In radians a second.
    pub spin: Vector,
    /// Whether it has stopped. A resting pose is sent more finely, and has no rates.
    pub resting: bool,
    pub stance: Stance,
}

impl Motion {
    pub fn at_rest(tick: Tick, pose: Pose) -> Self {
        Self { tick, pose, resting: true, ..Self::default() }
    }

    /// The position, extrapolated to `time`.
    pub fn position_at(&self, time: Time) -> Vector {
        self.pose.position + self.velocity * time.seconds_after(self.tick.start())
    }

    /// The pose, extrapolated to `time`.
    pub fn pose_at(&self, time: Time) -> Pose {
        let rotation = if self.spin == Vector::zeros() {
            self.pose.rotation
        } else {
            turned(self.spin * time.seconds_after(self.tick.start())) * self.pose.rotation
        };
        Pose { position: self.position_at(time), rotation }
    }

    /// Whether extrapolating this motion is too far from `actual`, for a shape of this radius.
    pub fn diverges_from(&self, actual: &Self, reach_m: f64) -> bool {
        if (self.resting, self.stance) != (actual.resting, actual.stance) {
            return true;
        }
        // Judged a little ahead as well, so that a change of course is sent before it shows.
        const LOOK_AHEAD_S: f64 = 0.05;
        let tolerance = if actual.resting { TOLERANCE_M / 8.0 } else { TOLERANCE_M };
        let drawn = self.pose_at(actual.tick.start());
        let error = drawn.position - actual.pose.position;
        let error_ahead = error + (self.velocity - actual.velocity) * LOOK_AHEAD_S;
        let cos_half_angle = drawn.rotation.coords.dot(&actual.pose.rotation.coords);
        let chord_squared = 4.0 * (1.0 - cos_half_angle * cos_half_angle) * reach_m * reach_m;
        error.norm_squared().max(error_ahead.norm_squared()).max(chord_squared) > tolerance * tolerance
    }

    /// This motion as a receiver will decode it. A sender calls [`Self::diverges_from`] on the result.
    pub fn quantised(&self) -> Self {
        let rate = |vector| {
            if self.resting { Vector::zeros() } else { dequantise(quantise(vector, RATE_STEPS), RATE_STEPS) }
        };
        let position = dequantise(quantise(self.pose.position, POSITION_STEPS_PER_M), POSITION_STEPS_PER_M);
        let rotation = PackedRotation::new(self.pose.rotation, self.resting).unpack(self.resting);
        Self {
            pose: Pose { position, rotation },
            velocity: rate(self.velocity),
            spin: rate(self.spin),
            ..*self
        }
    }

    /// Encodes once what is the same for every receiver.
    pub fn packed(&self) -> PackedMotion {
        let mut rest = BitWriter::default();
        PackedRotation::new(self.pose.rotation, self.resting).write(self.resting, &mut rest);
        self.stance.write(&mut rest);
        if !self.resting {
            rest.triple(quantise(self.velocity, RATE_STEPS));
            let spin = quantise(self.spin, RATE_STEPS);
            if rest.flag(spin != [0; 3]) {
                rest.triple(spin);
            }
        }
        let position = quantise(self.pose.position, POSITION_STEPS_PER_M);
        PackedMotion { tick: self.tick, resting: self.resting, position, rest }
    }

    pub fn read(tick: Tick, origin: [i64; 3], reader: &mut BitReader) -> Result<Self, Malformed> {
        let resting = reader.flag()?;
        let offset = reader.triple()?;
        let position =
            dequantise([0, 1, 2].map(|axis| origin[axis].saturating_add(offset[axis])), POSITION_STEPS_PER_M);
        let rotation = PackedRotation::read(resting, reader)?.unpack(resting);
        let stance = Stance::read(reader)?;
        let mut motion = Self { resting, stance, ..Self::at_rest(tick, Pose { position, rotation }) };
        if !resting {
            motion.velocity = dequantise(reader.triple()?, RATE_STEPS);
            if reader.flag()? {
                motion.spin = dequantise(reader.triple()?, RATE_STEPS);
            }
        }
        Ok(motion)
    }
}

/// A motion whose receiver-independent parts are already encoded.
#[derive(Debug)]
pub struct PackedMotion {
    pub tick: Tick,
    resting: bool,
    position: [i64; 3],
    rest: BitWriter,
}

impl PackedMotion {
    /// Writes everything but the tick. `origin` is in steps of position.
    pub fn write(&self, origin: [i64; 3], writer: &mut BitWriter) {
        writer.flag(self.resting);
        writer.triple([0, 1, 2].map(|axis| self.position[axis] - origin[axis]));
        writer.append(&self.rest);
    }
}

/// Inside a reliable message, a motion is the same bits after its tick, from the world's origin.
impl Serialize for Motion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut writer = BitWriter::with_capacity(48);
        writer.unsigned(self.tick.0);
        self.packed().write([0; 3], &mut writer);
        serializer.serialize_bytes(&writer.finish())
    }
}

impl<'de> Deserialize<'de> for Motion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Bytes::deserialize(deserializer)?;
        let mut reader = BitReader::new(&bytes);
        let motion = reader.unsigned().and_then(|tick| Self::read(Tick(tick), [0; 3], &mut reader));
        motion.map_err(serde::de::Error::custom)
    }
}

enum PackedRotation {
    Upright { yaw: u64 },
    SmallestThree { largest: usize, others: [u64; 3] },
}

impl PackedRotation {
    fn yaw_bits(fine: bool) -> u32 {
        if fine { 16 } else { 9 }
    }

    fn component_bits(fine: bool) -> u32 {
        if fine { 16 } else { 11 }
    }

    /// The step that stands for zero, which is also the number of steps either side of it.
    fn middle(fine: bool) -> f64 {
        f64::from((1u32 << (Self::component_bits(fine) - 1)) - 1)
    }

    fn new(rotation: Rotation, fine: bool) -> Self {
        const LEVEL: f64 = 1e-5;
        if rotation.i.abs() < LEVEL && rotation.k.abs() < LEVEL {
            return Self::Upright {
                yaw: quantise_angle(2.0 * libm::atan2(rotation.j, rotation.w), Self::yaw_bits(fine)),
            };
        }
        let largest = rotation.coords.iamax();
        let scale = rotation.coords[largest].signum() / FRAC_1_SQRT_2;
        let other = |after: usize| rotation.coords[(largest + after) % 4] * scale;
        let others = [1, 2, 3].map(|after| ((other(after) + 1.0) * Self::middle(fine)).round() as u64);
        Self::SmallestThree { largest, others }
    }

    fn unpack(&self, fine: bool) -> Rotation {
        match *self {
            Self::Upright { yaw } => yawed(dequantise_angle(yaw, Self::yaw_bits(fine))),
            Self::SmallestThree { largest, others } => {
                let mut coords = Vector4::zeros();
                for (after, steps) in (1..).zip(others) {
                    coords[(largest + after) % 4] = (steps as f64 / Self::middle(fine) - 1.0) * FRAC_1_SQRT_2;
                }
                coords[largest] = (1.0 - coords.norm_squared()).max(0.0).sqrt();
                Rotation::new_normalize(Quaternion::from(coords))
            }
        }
    }

    fn write(&self, fine: bool, writer: &mut BitWriter) {
        writer.flag(matches!(self, Self::Upright { .. }));
        match *self {
            Self::Upright { yaw } => writer.bits(yaw, Self::yaw_bits(fine)),
            Self::SmallestThree { largest, others } => {
                writer.bits(largest as u64, 2);
                others.into_iter().for_each(|steps| writer.bits(steps, Self::component_bits(fine)));
            }
        }
    }

    fn read(fine: bool, reader: &mut BitReader) -> Result<Self, Malformed> {
        if reader.flag()? {
            return Ok(Self::Upright { yaw: reader.bits(Self::yaw_bits(fine))? });
        }
        let largest = reader.bits(2)? as usize;
        let mut component = || reader.bits(Self::component_bits(fine));
        Ok(Self::SmallestThree { largest, others: [component()?, component()?, component()?] })
    }
}
