//! What the player has chosen.

use serde::{Deserialize, Serialize};

use crate::input::Bindings;
use crate::quality::Quality;

/// The host saves these whenever they change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Without one, a preset is chosen for the hardware.
    pub quality: Option<Quality>,
    /// Of everything, from 0 to 1.
    pub volume: f32,
    /// Of music, from 0 to 1.
    pub music: f32,
    /// How fast the mouse and the right stick turn the camera; 1 is usual.
    pub sensitivity: f32,
    pub invert_look: bool,
    /// The language tag of what the player reads. Without one, it is the system's.
    pub locale: Option<String>,
    pub keys: Bindings,
    /// The latest first.
    pub recent: Vec<Recent>,
}

/// A server that the player has been on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recent {
    /// As it was typed.
    pub address: String,
    pub title: String,
    /// The account that was used.
    pub name: String,
    /// Of the certificate that it had.
    pub fingerprint: Option<String>,
    pub token: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            quality: None,
            volume: 0.8,
            music: 0.5,
            sensitivity: 1.0,
            invert_look: false,
            locale: None,
            keys: Bindings::default(),
            recent: Vec::new(),
        }
    }
}

impl Settings {
    /// With every number in its range, as those of a file edited by hand may not be.
    pub fn sanitized(mut self) -> Self {
        for (value, most) in [(&mut self.volume, 1.0), (&mut self.music, 1.0), (&mut self.sensitivity, 10.0)]
        {
            *value = if value.is_nan() { 1.0 } else { value.clamp(0.0, most) };
        }
        self
    }
}
