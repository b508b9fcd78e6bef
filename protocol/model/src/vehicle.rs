//! What a vehicle is made of.

use serde::{Deserialize, Serialize};

use crate::space::Vector;

pub const MAX_WHEELS: usize = 16;

/// How a vehicle answers its controls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handling {
    pub moves: Propulsion,
    /// In kilograms.
    pub mass: f64,
    /// Its top speed on the level, in metres a second.
    pub speed: f64,
    /// In metres a second squared.
    pub acceleration: f64,
    /// The most degrees that it turns in a second.
    pub turn: f64,
}

impl Handling {
    pub const DEFAULT: Self =
        Self { moves: Propulsion::Wheels, mass: 600.0, speed: 15.0, acceleration: 6.0, turn: 90.0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Propulsion {
    Wheels,
    Boat,
    Air,
    Submarine,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wheel {
    /// Its hub at rest, in the vehicle's frame.
    pub at: Vector,
    pub radius: f64,
    pub steers: bool,
}
