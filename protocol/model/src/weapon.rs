//! Firing, and the passing signals that go from a zone to whoever is near.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::{EntityId, TypeId, WorldId};
use crate::space::Vector;
use crate::time::Time;

/// The furthest back in time that a hit is judged. A shooter who saw an older world is judged as of then.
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
    /// The shots left; nothing if they are endless.
    pub rounds: Option<u32>,
    /// How far away creatures hear a shot, in metres.
    pub loudness: f64,
    /// The asset that players hear.
    pub sound: Option<String>,
}

/// A client's wish to fire. The shot starts from the centre of its character, where the zone has that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    /// Any vector that is not zero.
    pub direction: Vector,
    /// The instant on the cluster clock at which the shooter was drawing others.
    pub seen: Time,
}

/// Something that happens in a zone and is never stored. It may be lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// The body that it comes from.
    pub source: EntityId,
    /// The world that it happens in.
    pub world: WorldId,
    /// Where that body was.
    pub position: Vector,
    /// When.
    pub time: Time,
    /// What.
    pub kind: SignalKind,
}

/// What a [`Signal`] tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SignalKind {
    /// The source shows the emote of this name.
    Emote(String),
    /// A noise with this tag, which is heard within so many metres.
    Noise(String, f64),
    /// The source has fired. Clients draw the flight for themselves.
    Shot {
        /// The type of what flies.
        projectile: TypeId,
        /// Its velocity.
        velocity: Vector,
        /// The asset that players hear.
        sound: Option<String>,
    },
}
