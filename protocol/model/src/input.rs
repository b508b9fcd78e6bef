//! Movement: the numbered inputs that a client sends, and the state that comes back to check its prediction.
//!
//! A character takes one step for each input, so client and zone reach the same state from the same inputs.

use serde::{Deserialize, Serialize};

use crate::bits::{dequantise_angle, quantise_angle};
use crate::space::{Vector, yaw_toward};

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
}

impl Input {
    /// Walking along `direction`, ignoring y, at a fraction of full speed.
    pub fn toward(direction: Vector, throttle: f64) -> Self {
        let throttle = (throttle * 255.0).round() as u8;
        let heading =
            if throttle == 0 { 0 } else { quantise_angle(yaw_toward(direction), HEADING_BITS) as u16 };
        Self { heading, throttle, jump: false }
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

/// All the state that the movement function carries from one step to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MovementState {
    /// The centre of its shape.
    pub position: Vector,
    /// The way it faces, in radians.
    pub yaw: f64,
    /// The velocity from falling, jumping and knockback, without that of walking.
    pub momentum: Vector,
    pub grounded: bool,
}

/// A character's authoritative state, which its own client checks its prediction against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlayerState {
    /// The last input applied. A new client numbers its inputs on from here.
    pub applied: InputNumber,
    /// The state after that input, and after whatever else has moved the character since.
    pub movement: MovementState,
}
