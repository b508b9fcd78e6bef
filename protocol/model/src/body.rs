//! How a character moves, the modes that change that, and what a sensor does to whatever is inside it.

use serde::{Deserialize, Serialize};

use crate::bits::{BitReader, BitWriter, Malformed};
use crate::catalog::{Setting, Shape};
use crate::space::Vector;

/// The most modes of one entity type. Each is one bit of a [`Modes`].
pub const MAX_MODES: usize = u8::BITS as usize;
/// What mobile bodies float or sink against, in kilograms a cubic metre.
pub const WATER_DENSITY: f64 = 1000.0;

/// A character's keys, besides those in its [`BodyKind`](crate::catalog::BodyKind).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Locomotion {
    /// The highest ledge that it walks up, in metres.
    pub step: f64,
    /// The steepest slope that it stands on, in degrees.
    pub slope: f64,
    /// How often it may jump again before it lands.
    pub air_jumps: u8,
    /// Its speed in water, in metres a second.
    pub swim: f64,
    /// Its speed on a ladder, in metres a second.
    pub climb: f64,
    /// Whether it is free of gravity, and rises and sinks at its `speed`.
    pub fly: bool,
    pub face: Facing,
}

impl Default for Locomotion {
    fn default() -> Self {
        Self {
            step: 0.35,
            slope: 50.0,
            air_jumps: 0,
            swim: 2.0,
            climb: 2.0,
            fly: false,
            face: Facing::Movement,
        }
    }
}

/// What a character turns toward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Facing {
    #[default]
    Movement,
    /// Where its player aims, so that it strafes.
    Aim,
}

/// Keys that are laid over a character's while its player holds the mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mode {
    pub name: String,
    /// The key that holds it, named as a verb's is.
    pub key: Option<String>,
    /// Whether a press of the key turns it on, and the next turns it off.
    pub toggle: bool,
    /// The body's shape meanwhile. Its feet stay where they are.
    pub shape: Option<Shape>,
    pub settings: Vec<Setting>,
    /// False while the rules forbid it.
    pub allowed: bool,
}

/// A mode's name as a number, which stays the same when a reload adds or removes other modes. It is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ModeId(u64);

impl ModeId {
    /// The 64-bit FNV-1a hash of the name.
    pub fn of(name: &str) -> Self {
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        Self(name.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
    }
}

/// A set of a character's modes. Bit n stands for the nth of [`Dynamic::modes`](crate::catalog::Dynamic::modes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Modes(pub u8);

impl Modes {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has(self, index: usize) -> bool {
        index < MAX_MODES && self.0 >> index & 1 == 1
    }

    #[must_use]
    pub fn with(self, index: usize, on: bool) -> Self {
        let bit = if index < MAX_MODES { 1 << index } else { 0 };
        Self(if on { self.0 | bit } else { self.0 & !bit })
    }

    /// Those of `declared` that are in it, in order.
    pub fn among(self, declared: &[Mode]) -> impl Iterator<Item = &Mode> + Clone {
        declared.iter().enumerate().filter(move |(index, _)| self.has(*index)).map(|(_, mode)| mode)
    }
}

/// What a character can move through other than air.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Medium {
    Water,
    Ladder,
}

impl Medium {
    /// The name under which the rules and looks know moving through it.
    pub fn mode_name(self) -> &'static str {
        match self {
            Self::Water => "swim",
            Self::Ladder => "climb",
        }
    }
}

/// The modes that a character is in, as everyone sees them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stance {
    pub modes: Modes,
    /// What it is swimming in or climbing, if anything.
    pub medium: Option<Medium>,
}

impl Stance {
    /// The names of its modes, with "swim" or "climb" last.
    pub fn names(self, declared: &[Mode]) -> impl Iterator<Item = &str> {
        self.modes.among(declared).map(|mode| mode.name.as_str()).chain(self.medium.map(|it| it.mode_name()))
    }

    /// Writes one bit if it is the default, and otherwise eleven.
    pub fn write(self, writer: &mut BitWriter) {
        if writer.flag(self != Self::default()) {
            writer.bits(self.modes.0.into(), u8::BITS);
            writer.bits(self.medium.map_or(0, |medium| medium as u64 + 1), 2);
        }
    }

    pub fn read(reader: &mut BitReader) -> Result<Self, Malformed> {
        if !reader.flag()? {
            return Ok(Self::default());
        }
        let modes = Modes(reader.bits(u8::BITS)? as u8);
        let media = [None, Some(Medium::Water), Some(Medium::Ladder)];
        Ok(Self { modes, medium: *media.get(reader.bits(2)? as usize).ok_or(Malformed)? })
    }
}

/// What a sensor does to whatever is inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VolumeEffect {
    pub medium: Option<Medium>,
    /// An acceleration in world axes, in metres a second squared.
    pub push: Vector,
}

impl VolumeEffect {
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }
}
