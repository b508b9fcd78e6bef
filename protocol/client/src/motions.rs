//! The motions in a snapshot. Most are of upright bodies nearby, which have short forms.
//!
//! ```text
//! entity     wider: 1, then the new width: 6   the id in that width
//! age        one tick: 1, or else the ticks plus 1, in Elias's gamma code
//! walking: 1 for a body that moves slowly on the level, faces ahead and is in no mode
//!            then coarse: 1, place
//!            if coarse, new speed: 1, then 10   heading: 12
//!            otherwise, width: 4, x, z of the velocity
//! short: 1   if it is not walking. If it is not short either, the motion as `dee_model::motion` lays it out
//! short      resting: 1   coarse: 1   place   stance
//!            if resting, yaw: 16
//!            if moving, width: 4, x, z of the velocity   climbing: 1, then width: 4, y
//!                       facing ahead: 1, or else yaw: 9
//! place      width: 5, x, z   new height: 1, then width: 5, y   in steps of 1/512 m or, if coarse, of 1/32
//! ```

use dee_model::bits::{
    BitReader, BitWriter, Malformed, dequantise, dequantise_angle, quantise, quantise_angle,
};
use dee_model::body::Stance;
use dee_model::ids::EntityId;
use dee_model::motion::{Motion, POSITION_STEPS_PER_M};
use dee_model::space::{Pose, Vector, yaw_of, yaw_toward, yawed};
use dee_model::time::Tick;

/// These three round a motion as the long form does.
const VELOCITY_STEPS: f64 = 128.0;
const MOVING_YAW_BITS: u32 = 9;
const RESTING_YAW_BITS: u32 = 16;
/// A gateway sends in the tick after zones publish.
const USUAL_AGE_TICKS: u64 = 1;
const COARSE_SHIFT: u32 = 4;
const POSITION_WIDTH_BITS: u32 = 5;
const VELOCITY_WIDTH_BITS: u32 = 4;
const ENTITY_WIDTH_BITS: u32 = 6;
/// A walker's speed is in steps of velocity, so this allows 8 m/s. At that speed its heading is as fine as a step.
const SPEED_BITS: u32 = 10;
const HEADING_BITS: u32 = 12;
/// Rounding its velocity can move a walker's speed by this many steps.
const SPEED_TOLERANCE: f64 = 0.75;

/// How finely a moving body's position is sent. A resting one's is always fine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// To 2 mm.
    Fine,
    /// To 3 cm, with a walker's velocity to 1 cm/s.
    Coarse,
}

/// A motion with the parts that are the same for every client already encoded.
#[derive(Debug)]
pub struct SharedMotion {
    motion: Motion,
    position: [i64; 3],
    form: Form,
}

#[derive(Debug)]
enum Form {
    Walking(Walk),
    /// With all that follows the place.
    Short(BitWriter),
    Long,
}

/// A level velocity, both ways that it is written.
#[derive(Debug)]
struct Walk {
    velocity: [i64; 2],
    speed: f64,
    heading: u64,
}

impl SharedMotion {
    pub fn new(motion: &Motion) -> Self {
        let position = quantise(motion.pose.position, POSITION_STEPS_PER_M);
        Self { motion: *motion, position, form: Form::of(motion) }
    }
}

impl Form {
    fn of(motion: &Motion) -> Self {
        const LEVEL: f64 = 1e-5;
        let (rotation, velocity) = (motion.pose.rotation, quantise(motion.velocity, VELOCITY_STEPS));
        let is_spinning = !motion.resting && quantise(motion.spin, VELOCITY_STEPS) != [0; 3];
        if rotation.i.abs() >= LEVEL
            || rotation.k.abs() >= LEVEL
            || is_spinning
            || !fits(&velocity, VELOCITY_WIDTH_BITS)
        {
            return Self::Long;
        }
        let mut tail = BitWriter::default();
        motion.stance.write(&mut tail);
        if motion.resting {
            tail.bits(quantise_angle(yaw_of(rotation), RESTING_YAW_BITS), RESTING_YAW_BITS);
            return Self::Short(tail);
        }
        let ([x, y, z], ahead) = (velocity, yaw_toward(dequantise(velocity, VELOCITY_STEPS)));
        let yaw = quantise_angle(yaw_of(rotation), MOVING_YAW_BITS);
        let faces_ahead = yaw == quantise_angle(ahead, MOVING_YAW_BITS);
        let speed = ((x * x + z * z) as f64).sqrt();
        let is_slow = (1.0..f64::from((1 << SPEED_BITS) - 1)).contains(&speed);
        if faces_ahead && is_slow && y == 0 && motion.stance == Stance::default() {
            return Self::Walking(Walk {
                velocity: [x, z],
                speed,
                heading: quantise_angle(ahead, HEADING_BITS),
            });
        }
        write_signed([x, z], VELOCITY_WIDTH_BITS, &mut tail);
        if tail.flag(y != 0) {
            write_signed([y], VELOCITY_WIDTH_BITS, &mut tail);
        }
        if !tail.flag(faces_ahead) {
            tail.bits(yaw, MOVING_YAW_BITS);
        }
        Self::Short(tail)
    }
}

fn yaw_ahead(velocity: Vector) -> u64 {
    quantise_angle(yaw_toward(velocity), MOVING_YAW_BITS)
}

/// What the motions of one snapshot are written and read against.
#[derive(Debug)]
pub(crate) struct MotionCodec {
    tick: Tick,
    /// In fine steps.
    origin: [i64; 3],
    entity_bits: u32,
    /// That of the last short form, in fine steps from the origin.
    height: i64,
    /// That of the last coarse walker.
    speed: u64,
}

impl MotionCodec {
    pub(crate) fn new(tick: Tick, origin_m: [i64; 3]) -> Self {
        // Ids in all but the smallest worlds need this many.
        let entity_bits = 9;
        Self {
            tick,
            origin: quantise(dequantise(origin_m, 1.0), POSITION_STEPS_PER_M),
            entity_bits,
            height: 0,
            speed: 0,
        }
    }

    pub(crate) fn write(
        &mut self,
        entity: EntityId,
        SharedMotion { motion, position, form }: &SharedMotion,
        precision: Precision,
        writer: &mut BitWriter,
    ) {
        if writer.flag(bit_length(entity.0) > self.entity_bits) {
            self.entity_bits = bit_length(entity.0);
            writer.bits(self.entity_bits.into(), ENTITY_WIDTH_BITS);
        }
        writer.bits(entity.0, self.entity_bits);
        let age = self.tick.since(motion.tick);
        if !writer.flag(age == USUAL_AGE_TICKS) {
            write_gamma(age + 1, writer);
        }
        let offset = [0, 1, 2].map(|axis| position[axis] - self.origin[axis]);
        let is_coarse = precision == Precision::Coarse && !motion.resting;
        match if fits(&offset, POSITION_WIDTH_BITS) { form } else { &Form::Long } {
            Form::Walking(walk) => {
                writer.bits(1, 1);
                self.write_place(offset, is_coarse, writer);
                self.write_walk(walk, is_coarse, writer);
            }
            Form::Short(tail) => {
                writer.bits(0b10 | u64::from(motion.resting) << 2, 3);
                self.write_place(offset, is_coarse, writer);
                writer.append(tail);
            }
            Form::Long => {
                writer.bits(0, 2);
                motion.packed().write(self.origin, writer);
            }
        }
    }

    fn write_place(&mut self, offset: [i64; 3], is_coarse: bool, writer: &mut BitWriter) {
        let shift = if writer.flag(is_coarse) { COARSE_SHIFT } else { 0 };
        let rounded = |steps: i64| (steps + (1 << shift >> 1)) >> shift;
        let [x, y, z] = offset.map(rounded);
        write_signed([x, z], POSITION_WIDTH_BITS, writer);
        if writer.flag(y != rounded(self.height)) {
            write_signed([y], POSITION_WIDTH_BITS, writer);
            self.height = y << shift;
        }
    }

    fn write_walk(&mut self, walk: &Walk, is_coarse: bool, writer: &mut BitWriter) {
        if !is_coarse {
            return write_signed(walk.velocity, VELOCITY_WIDTH_BITS, writer);
        }
        if writer.flag((walk.speed - self.speed as f64).abs() > SPEED_TOLERANCE) {
            self.speed = walk.speed.round() as u64;
            writer.bits(self.speed, SPEED_BITS);
        }
        writer.bits(walk.heading, HEADING_BITS);
    }

    pub(crate) fn read(&mut self, reader: &mut BitReader) -> Result<(EntityId, Motion), Malformed> {
        if reader.flag()? {
            self.entity_bits = reader.bits(ENTITY_WIDTH_BITS)? as u32;
        }
        let entity = EntityId(reader.bits(self.entity_bits)?);
        let age = if reader.flag()? { USUAL_AGE_TICKS } else { read_gamma(reader)? - 1 };
        let tick = Tick(self.tick.0.checked_sub(age).ok_or(Malformed)?);
        if reader.flag()? {
            let is_coarse = reader.flag()?;
            let (position, velocity) =
                (self.read_place(is_coarse, reader)?, self.read_walk(is_coarse, reader)?);
            let pose =
                Pose { position, rotation: yawed(dequantise_angle(yaw_ahead(velocity), MOVING_YAW_BITS)) };
            return Ok((entity, Motion { tick, pose, velocity, ..Motion::default() }));
        } else if !reader.flag()? {
            return Ok((entity, Motion::read(tick, self.origin, reader)?));
        }
        let (resting, is_coarse) = (reader.flag()?, reader.flag()?);
        let position = self.read_place(is_coarse, reader)?;
        let (stance, mut velocity) = (Stance::read(reader)?, Vector::zeros());
        let yaw = if resting {
            dequantise_angle(reader.bits(RESTING_YAW_BITS)?, RESTING_YAW_BITS)
        } else {
            let [x, z] = read_signed(VELOCITY_WIDTH_BITS, reader)?;
            let [y] = if reader.flag()? { read_signed(VELOCITY_WIDTH_BITS, reader)? } else { [0] };
            velocity = dequantise([x, y, z], VELOCITY_STEPS);
            let steps = if reader.flag()? { yaw_ahead(velocity) } else { reader.bits(MOVING_YAW_BITS)? };
            dequantise_angle(steps, MOVING_YAW_BITS)
        };
        let pose = Pose { position, rotation: yawed(yaw) };
        Ok((entity, Motion { tick, pose, velocity, spin: Vector::zeros(), resting, stance }))
    }

    fn read_place(&mut self, is_coarse: bool, reader: &mut BitReader) -> Result<Vector, Malformed> {
        let shift = if is_coarse { COARSE_SHIFT } else { 0 };
        let [x, z] = read_signed(POSITION_WIDTH_BITS, reader)?;
        if reader.flag()? {
            let [y] = read_signed(POSITION_WIDTH_BITS, reader)?;
            self.height = y << shift;
        }
        let offset = [x << shift, self.height, z << shift];
        Ok(dequantise([0, 1, 2].map(|axis| self.origin[axis] + offset[axis]), POSITION_STEPS_PER_M))
    }

    fn read_walk(&mut self, is_coarse: bool, reader: &mut BitReader) -> Result<Vector, Malformed> {
        if !is_coarse {
            let [x, z] = read_signed(VELOCITY_WIDTH_BITS, reader)?;
            return Ok(dequantise([x, 0, z], VELOCITY_STEPS));
        }
        if reader.flag()? {
            self.speed = reader.bits(SPEED_BITS)?;
        }
        let heading = yawed(dequantise_angle(reader.bits(HEADING_BITS)?, HEADING_BITS));
        Ok(heading * Vector::new(0.0, 0.0, -(self.speed as f64) / VELOCITY_STEPS))
    }
}

fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// Whether [`write_signed`] can write them with a width of so many bits.
fn fits(values: &[i64], width_bits: u32) -> bool {
    values.iter().all(|value| bit_length(value.unsigned_abs()) + 1 < 1 << width_bits)
}

/// Writes numbers in two's complement, after the width that they share.
fn write_signed<const COUNT: usize>(values: [i64; COUNT], width_bits: u32, writer: &mut BitWriter) {
    let width = bit_length(values.iter().fold(0, |all, value| all | (value << 1 ^ value >> 63) as u64));
    writer.bits(width.into(), width_bits);
    values.into_iter().for_each(|value| writer.bits(value as u64, width));
}

fn read_signed<const COUNT: usize>(
    width_bits: u32,
    reader: &mut BitReader,
) -> Result<[i64; COUNT], Malformed> {
    let (width, mut values) = (reader.bits(width_bits)? as u32, [0; COUNT]);
    for value in values.iter_mut().filter(|_| width > 0) {
        *value = (reader.bits(width)? << (u64::BITS - width)) as i64 >> (u64::BITS - width);
    }
    Ok(values)
}

/// Writes a number from 1, in one bit if it is 1.
fn write_gamma(value: u64, writer: &mut BitWriter) {
    let extra = bit_length(value) - 1;
    writer.bits(1 << extra, extra + 1);
    writer.bits(value, extra);
}

fn read_gamma(reader: &mut BitReader) -> Result<u64, Malformed> {
    for extra in 0..u64::BITS {
        if reader.flag()? {
            return Ok(1 << extra | reader.bits(extra)?);
        }
    }
    Err(Malformed)
}
