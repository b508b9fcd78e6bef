//! The datagram that carries a client's inputs.
//!
//! Every datagram repeats all the inputs that the client has not seen applied, so none is ever missing. If
//! they do not all fit, it has the oldest, and the rest follow once those are applied.
//!
//! ```text
//! acks: 1   then latest: 16, earlier: 16
//! first input's number: 16
//! runs      each more: 1, length - 1: 7, input; ends with a 0 bit
//! claim: 1  then position: triple, 1/8192 m   momentum: triple, 1/1024 m/s   yaw: 16   grounded: 1
//!           modes, as in `player.rs`
//!
//! input     jump: 1   moving: 1, then heading: 16, throttle: 8
//!           more: 1, then modes: 1, then 8; aim: 1, then 16; controls: 1, then throttle, turn, lift: 8 each
//! ```

use bytes::Bytes;
use dee_model::bits::{
    BitReader, BitWriter, Malformed, dequantise, dequantise_angle, quantise, quantise_angle,
};
use dee_model::body::Modes;
use dee_model::input::{Controls, HEADING_BITS, Input, InputNumber, MovementState};
use dee_model::limits::MAX_UNAPPLIED_INPUTS;
use dee_model::space::in_range;
use smallvec::SmallVec;

use crate::limits::MAX_DATAGRAM_BYTES;
use crate::player;
use crate::snapshot::Acks;

const CLAIM_STEPS_PER_M: f64 = 8192.0;
const MOMENTUM_STEPS: f64 = 1024.0;
const RUN_BITS: u32 = 7;
/// More than one run and the end of a packet take, with a claim.
const MAX_TAIL_BYTES: usize = 64;
const _: () = assert!(MAX_UNAPPLIED_INPUTS <= 1 << RUN_BITS);

/// The one kind of datagram that a client sends.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputPacket {
    /// The snapshots that it has received; `None` before the first.
    pub acks: Option<Acks>,
    /// The number of the first input.
    pub first: InputNumber,
    /// At most [`MAX_UNAPPLIED_INPUTS`] inputs.
    pub inputs: SmallVec<[Input; 32]>,
    /// Where a trusted client says that the last of them leads. Only a character's can, so it has no attitude.
    pub claim: Option<MovementState>,
}

impl InputPacket {
    pub fn encode(&self) -> Bytes {
        assert!(self.inputs.len() <= MAX_UNAPPLIED_INPUTS);
        let mut writer = BitWriter::with_capacity(32);
        writer.flag(self.acks.is_some());
        if let Some(acks) = self.acks {
            writer.bits(acks.latest.into(), 16);
            writer.bits(acks.earlier.into(), 16);
        }
        writer.bits(self.first.0.into(), 16);
        let mut claim = self.claim;
        for run in self.inputs.chunk_by(|a, b| a == b) {
            if writer.len() + MAX_TAIL_BYTES > MAX_DATAGRAM_BYTES {
                claim = None;
                break;
            }
            writer.flag(true);
            writer.bits(run.len() as u64 - 1, RUN_BITS);
            write_input(run[0], &mut writer);
        }
        writer.flag(false);
        writer.flag(claim.is_some());
        if let Some(claim) = claim {
            writer.triple(quantise(claim.position, CLAIM_STEPS_PER_M));
            writer.triple(quantise(claim.momentum, MOMENTUM_STEPS));
            writer.bits(quantise_angle(claim.yaw, HEADING_BITS), HEADING_BITS);
            writer.flag(claim.grounded);
            player::write_modes(&claim, &mut writer);
        }
        writer.finish().into()
    }

    pub fn decode(datagram: &[u8]) -> Result<Self, Malformed> {
        let mut reader = BitReader::new(datagram);
        let mut packet = Self::default();
        if reader.flag()? {
            packet.acks = Some(Acks { latest: reader.bits(16)? as u16, earlier: reader.bits(16)? as u16 });
        }
        packet.first = InputNumber(reader.bits(16)? as u16);
        while reader.flag()? {
            let total = packet.inputs.len() + reader.bits(RUN_BITS)? as usize + 1;
            let input = read_input(&mut reader)?;
            if total > MAX_UNAPPLIED_INPUTS {
                return Err(Malformed);
            }
            packet.inputs.resize(total, input);
        }
        if reader.flag()? {
            let claim = packet.claim.insert(MovementState {
                position: dequantise(reader.triple()?, CLAIM_STEPS_PER_M),
                momentum: dequantise(reader.triple()?, MOMENTUM_STEPS),
                yaw: dequantise_angle(reader.bits(HEADING_BITS)?, HEADING_BITS),
                grounded: reader.flag()?,
                ..MovementState::default()
            });
            (claim.stance, claim.held) = player::read_modes(&mut reader)?;
            if !(in_range(claim.position) && in_range(claim.momentum)) {
                return Err(Malformed);
            }
        }
        reader.finish().map(|()| packet)
    }
}

fn write_input(input: Input, writer: &mut BitWriter) {
    let Input { heading, throttle, jump, modes, aim, controls } = input;
    writer.flag(jump);
    if writer.flag(throttle > 0) {
        writer.bits(heading.into(), HEADING_BITS);
        writer.bits(throttle.into(), 8);
    }
    if !writer.flag((modes, aim, controls) != Default::default()) {
        return;
    }
    if writer.flag(!modes.is_empty()) {
        writer.bits(modes.0.into(), 8);
    }
    if writer.flag(aim.is_some()) {
        writer.bits(aim.unwrap_or_default().into(), HEADING_BITS);
    }
    if writer.flag(controls != Controls::default()) {
        for control in [controls.throttle, controls.turn, controls.lift] {
            writer.bits(control.cast_unsigned().into(), 8);
        }
    }
}

fn read_input(reader: &mut BitReader) -> Result<Input, Malformed> {
    let mut input = Input { jump: reader.flag()?, ..Input::default() };
    if reader.flag()? {
        input.heading = reader.bits(HEADING_BITS)? as u16;
        input.throttle = reader.bits(8)? as u8;
    }
    if !reader.flag()? {
        return Ok(input);
    }
    if reader.flag()? {
        input.modes = Modes(reader.bits(8)? as u8);
    }
    if reader.flag()? {
        input.aim = Some(reader.bits(HEADING_BITS)? as u16);
    }
    if reader.flag()? {
        let mut control = || reader.bits(8).map(|bits| bits as i8);
        input.controls = Controls { throttle: control()?, turn: control()?, lift: control()? };
    }
    Ok(input)
}
