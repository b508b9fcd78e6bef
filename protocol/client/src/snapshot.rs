//! The one kind of datagram that a gateway sends: the motions that a client has not acknowledged.
//!
//! ```text
//! sequence: 16   tick, low bits: 16   origin: triple, whole metres
//! player: 1      then its state, as `player.rs` lays it out
//! motions        each more: 1, then as `motions.rs` lays it out; ends with a 0 bit
//! ```
//!
//! Each snapshot stands alone, so any may be lost or arrive late. The gateway sends a motion again until a
//! snapshot that held it is acknowledged. A client does not acknowledge one that names an entity which it
//! has yet to be shown.

use bytes::{Bytes, BytesMut};
use dee_model::bits::{BitReader, BitWriter, Malformed, dequantise, quantise};
use dee_model::ids::EntityId;
use dee_model::input::PlayerState;
use dee_model::motion::Motion;
use dee_model::space::Vector;
use dee_model::time::Tick;

use crate::limits::MAX_DATAGRAM_BYTES;
use crate::motions::MotionCodec;
pub use crate::motions::{Precision, SharedMotion};
use crate::player;

const TICK_BITS: u32 = 16;
/// More than any one motion takes, with its entity and age.
const MAX_MOTION_BYTES: usize = 100;

/// Which snapshots a client has received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Acks {
    /// The latest sequence number. It wraps.
    pub latest: u16,
    /// Bit n is set if it has the one n + 1 before that.
    pub earlier: u16,
}

impl Acks {
    /// `acks` with one more snapshot.
    pub fn with(acks: Option<Self>, sequence: u16) -> Self {
        let Some(Self { latest, earlier }) = acks else { return Self { latest: sequence, earlier: 0 } };
        let window = u32::from(earlier) << 1 | 1;
        let ahead = sequence.wrapping_sub(latest) as i16;
        let shifted = |bits: u32| bits.checked_shl(ahead.unsigned_abs().into()).unwrap_or(0);
        let (latest, window) =
            if ahead > 0 { (sequence, shifted(window)) } else { (latest, window | shifted(1)) };
        Self { latest, earlier: (window >> 1) as u16 }
    }

    /// Whether the client has that snapshot; `None` if it may still be on its way.
    pub fn has(self, sequence: u16) -> Option<bool> {
        match self.latest.wrapping_sub(sequence) as i16 {
            ..0 => None,
            0 => Some(true),
            behind => Some(behind <= 16 && self.earlier >> (behind - 1) & 1 == 1),
        }
    }
}

/// Builds a snapshot, most important motion first, until it is full.
#[derive(Debug)]
pub struct SnapshotWriter {
    writer: BitWriter,
    codec: MotionCodec,
}

impl SnapshotWriter {
    /// Starts a snapshot for a client that is at `near`.
    pub fn new(sequence: u16, tick: Tick, near: Vector, player_state: Option<&PlayerState>) -> Self {
        let mut writer = BitWriter::with_capacity(128);
        let metres = quantise(near, 1.0);
        writer.bits(sequence.into(), 16);
        writer.bits(tick.0, TICK_BITS);
        writer.triple(metres);
        writer.flag(player_state.is_some());
        if let Some(player_state) = player_state {
            player::write(player_state, dequantise(metres, 1.0), &mut writer);
        }
        Self { writer, codec: MotionCodec::new(tick, metres) }
    }

    /// Adds a motion, unless the snapshot has reached `budget_bytes` or is full. Says whether it did.
    pub fn push(&mut self, entity: EntityId, motion: &Motion, budget_bytes: usize) -> bool {
        self.push_shared(entity, &SharedMotion::new(motion), Precision::Fine, budget_bytes)
    }

    /// Like [`Self::push`], for a motion that goes to many clients.
    pub fn push_shared(
        &mut self,
        entity: EntityId,
        motion: &SharedMotion,
        precision: Precision,
        budget_bytes: usize,
    ) -> bool {
        let room = self.writer.len() < budget_bytes.min(MAX_DATAGRAM_BYTES - MAX_MOTION_BYTES);
        if room {
            self.writer.flag(true);
            self.codec.write(entity, motion, precision, &mut self.writer);
        }
        room
    }

    pub fn finish(self) -> Bytes {
        self.finish_in(&mut BytesMut::new())
    }

    /// Takes the datagram's memory from a buffer that many share.
    pub fn finish_in(mut self, buffer: &mut BytesMut) -> Bytes {
        self.writer.flag(false);
        buffer.extend_from_slice(&self.writer.finish());
        buffer.split().freeze()
    }
}

/// A snapshot as a client reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// Counts a connection's snapshots. It wraps.
    pub sequence: u16,
    /// When it was sent.
    pub tick: Tick,
    /// The client's own character.
    pub player_state: Option<PlayerState>,
    pub motions: Vec<(EntityId, Motion)>,
}

impl Snapshot {
    /// Reads a datagram. `about` is the client's estimate of the present tick, right to within nine minutes.
    pub fn decode(datagram: &[u8], about: Tick) -> Result<Self, Malformed> {
        let mut reader = BitReader::new(datagram);
        let (mut snapshot, mut codec) = Self::read_head(&mut reader, about)?;
        while reader.flag()? {
            snapshot.motions.push(codec.read(&mut reader)?);
        }
        reader.finish().map(|()| snapshot)
    }

    /// Reads a datagram as far as the player's state, leaving out the motions.
    pub fn decode_head(datagram: &[u8], about: Tick) -> Result<Self, Malformed> {
        Ok(Self::read_head(&mut BitReader::new(datagram), about)?.0)
    }

    fn read_head(reader: &mut BitReader, about: Tick) -> Result<(Self, MotionCodec), Malformed> {
        let sequence = reader.bits(16)? as u16;
        let unused = u64::BITS - TICK_BITS;
        let ahead = (reader.bits(TICK_BITS)?.wrapping_sub(about.0) << unused) as i64 >> unused;
        let tick = Tick(about.0.checked_add_signed(ahead).ok_or(Malformed)?);
        let metres = reader.triple()?;
        let player_state =
            if reader.flag()? { Some(player::read(dequantise(metres, 1.0), reader)?) } else { None };
        Ok((Self { sequence, tick, player_state, motions: Vec::new() }, MotionCodec::new(tick, metres)))
    }
}
