//! What the rules ask of one player's camera.

use serde::{Deserialize, Serialize};

use crate::color::Color;
use crate::ids::EntityId;
use crate::space::Vector;

/// What is absent is left as it was. It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CameraSettings {
    pub mode: Option<CameraMode>,
    /// From the avatar, in metres.
    pub distance: Option<f64>,
    /// The vertical field of view, in degrees.
    pub fov: Option<f64>,
    /// Whether the player is kept from zooming, and from turning a camera that does not aim.
    pub locked: Option<bool>,
}

impl CameraSettings {
    /// These settings with others laid over them.
    pub fn with(self, over: Self) -> Self {
        Self {
            mode: over.mode.or(self.mode),
            distance: over.distance.or(self.distance),
            fov: over.fov.or(self.fov),
            locked: over.locked.or(self.locked),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CameraMode {
    /// The player turns it around the avatar.
    #[default]
    Orbit,
    /// From the avatar's eyes.
    First,
    /// It swings round behind the avatar.
    Chase,
    /// From high above.
    Top,
    /// Level, looking along -z.
    Side,
}

impl CameraMode {
    /// Each with its name.
    pub const ALL: [(&str, Self); 5] = [
        ("orbit", Self::Orbit),
        ("first", Self::First),
        ("chase", Self::Chase),
        ("top", Self::Top),
        ("side", Self::Side),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// One step of a camera's timeline. When the timeline ends, the camera goes back to its avatar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CameraStep {
    /// Glides to a place and turns to face another. What is absent stays as it was.
    Move { to: Option<CameraTarget>, look_at: Option<CameraTarget> },
    /// Shakes by this many metres, dying away.
    Shake(f64),
    /// Covers the view with this colour, by its opacity.
    Fade(Color),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CameraTarget {
    Position(Vector),
    /// Wherever an entity is drawn, plus this offset in its own frame.
    Entity(EntityId, Vector),
}
