//! Weapons, shots, and the transient signals that a zone sends to those nearby.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::{EntityId, TypeId, WorldId};
use crate::space::Vector;
use crate::time::Time;

/// The limit of lag compensation. A shooter who saw an older world is judged as of this long ago.
pub const MAX_REWIND: Duration = Duration::from_millis(400);

/// What a character is armed with. It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weapon {
    /// The type of what it fires.
    pub projectile: TypeId,
    /// How fast that flies, in metres a second.
    pub speed: f64,
    /// The least time between shots, in seconds.
    pub interval: f64,
    /// The shots left; `None` if unlimited.
    pub rounds: Option<u32>,
    /// How far away creatures hear a shot, in metres.
    pub loudness: f64,
    /// The asset that players hear.
    pub sound: Option<String>,
}

/// A client's request to fire. The shot starts from the centre of its character, at the zone's position for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    /// Any vector that is not zero.
    pub direction: Vector,
    /// The cluster time at which the shooter was drawing other entities, for lag compensation.
    pub seen: Time,
}

/// Something that happens in a zone and is never stored. It may be lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// The body that it comes from.
    pub source: EntityId,
    pub world: WorldId,
    pub position: Vector,
    pub time: Time,
    pub kind: SignalKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SignalKind {
    /// The source shows the emote of this name.
    Emote(String),
    /// A noise with this tag, which is heard within so many metres.
    Noise(String, f64),
    /// The source has fired. Clients draw the flight for themselves.
    Shot {
        projectile: TypeId,
        velocity: Vector,
        /// The asset that players hear.
        sound: Option<String>,
    },
}
