//! The state of a client's own character, or of what that steers, as a snapshot carries it.
//!
//! ```text
//! applied: 16   position: triple, 1/4096 m from the origin   grounded: 1
//! more: 1       then modes, relocated: 1, then relocations: 8; control: 2, then entity: unsigned if it steers;
//!               fine: 1
//! if fine       yaw, pitch, roll: 20 each   momentum: triple, 1/16384 m/s   rates: triple, 1/16384 rad/s
//! otherwise     yaw: 12   pushed: 1, then momentum: triple, 1/1024 m/s
//!
//! modes         stance   held: 1, then modes: 8, jump: 1, air jumps: 8
//! ```
//!
//! A vehicle's step rounds its state to the fine form, so its driver receives that exactly.

use std::f64::consts::TAU;

use dee_model::bits::{
    BitReader, BitWriter, Malformed, dequantise, dequantise_angle, quantise, quantise_angle,
};
use dee_model::body::{Modes, Stance};
use dee_model::ids::EntityId;
use dee_model::input::{Attitude, Control, HeldKeys, InputNumber, MovementState, PlayerState};
use dee_model::space::Vector;

const POSITION_STEPS_PER_M: f64 = 4096.0;
const MOMENTUM_STEPS: f64 = 1024.0;
const YAW_BITS: u32 = 12;
const FINE_RATE_STEPS: f64 = 16384.0;
const FINE_ANGLE_BITS: u32 = 20;

pub(crate) fn write(state: &PlayerState, origin: Vector, writer: &mut BitWriter) {
    let PlayerState { applied, movement, control, relocations } = state;
    let Attitude { pitch, roll, rates } = movement.attitude;
    writer.bits(applied.0.into(), 16);
    writer.triple(quantise(movement.position - origin, POSITION_STEPS_PER_M));
    writer.flag(movement.grounded);
    let is_fine = matches!(control, Control::Steers(_)) || movement.attitude != Attitude::default();
    let is_plain = (movement.stance, movement.held, *control, *relocations) == Default::default();
    if writer.flag(is_fine || !is_plain) {
        write_modes(movement, writer);
        if writer.flag(*relocations != 0) {
            writer.bits((*relocations).into(), 8);
        }
        match control {
            Control::Itself => writer.bits(0, 2),
            Control::Carried => writer.bits(1, 2),
            Control::Steers(carrier) => {
                writer.bits(2, 2);
                writer.unsigned(carrier.0);
            }
        }
        writer.flag(is_fine);
    }
    if is_fine {
        for angle in [movement.yaw, pitch, roll] {
            writer.bits(quantise_angle(angle, FINE_ANGLE_BITS), FINE_ANGLE_BITS);
        }
        writer.triple(quantise(movement.momentum, FINE_RATE_STEPS));
        writer.triple(quantise(rates, FINE_RATE_STEPS));
    } else {
        writer.bits(quantise_angle(movement.yaw, YAW_BITS), YAW_BITS);
        let momentum = quantise(movement.momentum, MOMENTUM_STEPS);
        if writer.flag(momentum != [0; 3]) {
            writer.triple(momentum);
        }
    }
}

pub(crate) fn read(origin: Vector, reader: &mut BitReader) -> Result<PlayerState, Malformed> {
    let mut state = PlayerState { applied: InputNumber(reader.bits(16)? as u16), ..PlayerState::default() };
    let movement = &mut state.movement;
    movement.position = origin + dequantise(reader.triple()?, POSITION_STEPS_PER_M);
    movement.grounded = reader.flag()?;
    let mut is_fine = false;
    if reader.flag()? {
        (movement.stance, movement.held) = read_modes(reader)?;
        state.relocations = if reader.flag()? { reader.bits(8)? as u8 } else { 0 };
        state.control = match reader.bits(2)? {
            0 => Control::Itself,
            1 => Control::Carried,
            2 => Control::Steers(EntityId(reader.unsigned()?)),
            _ => return Err(Malformed),
        };
        is_fine = reader.flag()?;
    }
    if is_fine {
        movement.yaw = read_fine_angle(reader)?;
        movement.attitude.pitch = read_fine_angle(reader)?;
        movement.attitude.roll = read_fine_angle(reader)?;
        movement.momentum = dequantise(reader.triple()?, FINE_RATE_STEPS);
        movement.attitude.rates = dequantise(reader.triple()?, FINE_RATE_STEPS);
    } else {
        movement.yaw = dequantise_angle(reader.bits(YAW_BITS)?, YAW_BITS);
        movement.momentum =
            dequantise(if reader.flag()? { reader.triple()? } else { [0; 3] }, MOMENTUM_STEPS);
    }
    Ok(state)
}

/// From -π to π.
fn read_fine_angle(reader: &mut BitReader) -> Result<f64, Malformed> {
    let unused = u64::BITS - FINE_ANGLE_BITS;
    let steps = (reader.bits(FINE_ANGLE_BITS)? << unused) as i64 >> unused;
    Ok(steps as f64 * TAU / f64::from(1 << FINE_ANGLE_BITS))
}

/// Writes the modes that a character is in, and what it remembers of its keys.
pub(crate) fn write_modes(movement: &MovementState, writer: &mut BitWriter) {
    movement.stance.write(writer);
    if writer.flag(movement.held != HeldKeys::default()) {
        writer.bits(movement.held.modes.0.into(), 8);
        writer.flag(movement.held.jump);
        writer.bits(movement.held.air_jumps.into(), 8);
    }
}

pub(crate) fn read_modes(reader: &mut BitReader) -> Result<(Stance, HeldKeys), Malformed> {
    let stance = Stance::read(reader)?;
    if !reader.flag()? {
        return Ok((stance, HeldKeys::default()));
    }
    let modes = Modes(reader.bits(8)? as u8);
    Ok((stance, HeldKeys { modes, jump: reader.flag()?, air_jumps: reader.bits(8)? as u8 }))
}
