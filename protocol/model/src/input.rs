//! Movement: the numbered inputs that a client sends, and the state that comes back to check its prediction.
//!
//! A character or a vehicle takes one step for each input, so client and zone reach the same state from the same inputs.

use serde::{Deserialize, Serialize};

use crate::bits::{dequantise_angle, quantise_angle};
use crate::body::{Modes, Stance};
use crate::ids::EntityId;
use crate::space::{Angles, Pose, Vector, yaw_toward};

pub const HEADING_BITS: u32 = 16;

/// An input's sequence number. It wraps, so compare numbers only with [`Self::after`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct InputNumber(pub u16);

impl InputNumber {
    pub fn plus(self, inputs: usize) -> Self {
        Self(self.0.wrapping_add(inputs as u16))
    }

    /// How many inputs after `other` this is; negative if it is before.
    pub fn after(self, other: Self) -> isize {
        (self.0.wrapping_sub(other.0) as i16).into()
    }
}

/// A player's movement input for one tick. Every value is legal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// The yaw to walk along, in 65,536ths of a turn.
    pub heading: u16,
    /// How much of the character's speed to use, in 255ths.
    pub throttle: u8,
    pub jump: bool,
    /// The modes that are held.
    pub modes: Modes,
    /// The yaw that its player aims along, in the units of `heading`. A character that faces its aim turns to it.
    pub aim: Option<u16>,
    pub controls: Controls,
}

/// A driver's controls, each in 127ths. A vehicle with neither `throttle` nor `turn` steers itself along the input's
/// heading, so that whatever can walk can drive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Controls {
    /// Forward, or else braking and then back.
    pub throttle: i8,
    /// To the left.
    pub turn: i8,
    /// Upward. A character that swims or flies obeys this too.
    pub lift: i8,
}

impl Controls {
    /// Each from -1 to 1.
    pub fn new(throttle: f64, turn: f64, lift: f64) -> Self {
        let [throttle, turn, lift] =
            [throttle, turn, lift].map(|it| (it.clamp(-1.0, 1.0) * 127.0).round() as i8);
        Self { throttle, turn, lift }
    }

    /// Throttle, turn and lift, each from -1 to 1.
    pub fn fractions(self) -> [f64; 3] {
        [self.throttle, self.turn, self.lift].map(|it| (f64::from(it) / 127.0).max(-1.0))
    }
}

impl Input {
    /// Walking along `direction`, ignoring y, at a fraction of full speed.
    pub fn toward(direction: Vector, throttle: f64) -> Self {
        let throttle = (throttle * 255.0).round() as u8;
        let heading =
            if throttle == 0 { 0 } else { quantise_angle(yaw_toward(direction), HEADING_BITS) as u16 };
        Self { heading, throttle, ..Self::default() }
    }

    /// What a body is stepped by when its client sends nothing. It keeps the modes that were last held.
    pub fn idle(movement: &MovementState) -> Self {
        Self { modes: movement.held.modes, ..Self::default() }
    }

    /// This input, aiming along `direction`.
    #[must_use]
    pub fn aiming(self, direction: Vector) -> Self {
        Self { aim: Some(quantise_angle(yaw_toward(direction), HEADING_BITS) as u16), ..self }
    }

    /// The aim in radians.
    pub fn aim_yaw(self) -> Option<f64> {
        self.aim.map(|aim| dequantise_angle(aim.into(), HEADING_BITS))
    }

    /// The heading in radians.
    pub fn yaw(self) -> f64 {
        dequantise_angle(self.heading.into(), HEADING_BITS)
    }

    /// The horizontal direction to walk in, no longer than 1.
    pub fn direction(self) -> Vector {
        let (sin, cos) = libm::sincos(self.yaw());
        Vector::new(-sin, 0.0, -cos) * (f64::from(self.throttle) / 255.0)
    }
}

/// All the state that a character's or a vehicle's step function carries from one step to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MovementState {
    /// The centre of its shape.
    pub position: Vector,
    /// The way it faces, in radians.
    pub yaw: f64,
    /// The velocity from falling, jumping and knockback, without that of walking. A vehicle's is all its velocity.
    pub momentum: Vector,
    pub grounded: bool,
    pub stance: Stance,
    pub held: HeldKeys,
    pub attitude: Attitude,
}

impl MovementState {
    pub fn pose(&self) -> Pose {
        let Attitude { pitch, roll, .. } = self.attitude;
        Pose { position: self.position, rotation: Angles { yaw: self.yaw, pitch, roll }.rotation() }
    }
}

/// What a character remembers of its inputs. It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldKeys {
    /// The modes that its last input held. It may be in others, if it has no room to leave one, or one is forbidden.
    pub modes: Modes,
    /// Whether its last input jumped. Only a fresh press jumps in the air.
    pub jump: bool,
    /// How often it has jumped since it left the ground.
    pub air_jumps: u8,
}

/// How a vehicle is tilted and is turning. A character's is all zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attitude {
    /// As in [`Angles`].
    pub pitch: f64,
    pub roll: f64,
    /// The rates of change of pitch (x), yaw (y) and roll (z), in radians a second.
    pub rates: Vector,
}

/// A character's authoritative state, which its own client checks its prediction against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlayerState {
    /// The last input applied. A new client numbers its inputs on from here.
    pub applied: InputNumber,
    /// The state after that input, and after whatever else has moved the character since. While the character
    /// steers a carrier, it is the carrier's state.
    pub movement: MovementState,
    pub control: Control,
    /// Counts the times that the rules have moved, seated or stood up the character, or what it steers. It wraps. A
    /// client does not count such a move as a correction.
    pub relocations: u8,
}

/// What a character's inputs move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Control {
    #[default]
    Itself,
    /// This vehicle or character, whose steering seat it has.
    Steers(EntityId),
    /// Nothing, since it is carried.
    Carried,
}
