//! What the rules have made of a world's sky, and its time of day.

use serde::{Deserialize, Serialize};

use crate::color::Color;
use crate::look::Atmosphere;
use crate::space::Vector;
use crate::time::Time;

pub const HOURS_IN_A_DAY: f64 = 24.0;

/// A world's look, as `w.look:set` has left it. It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorldLook {
    /// What is laid over the world's declared atmosphere.
    pub atmosphere: Atmosphere,
    /// When that last changed.
    pub began: Time,
    /// How long clients take from then to blend to it.
    pub seconds: f64,
    /// What was laid over it until then, for a client that arrives during the blend.
    pub previous: Atmosphere,
    pub clock: DayClock,
}

/// The hour at one instant, from which every other follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DayClock {
    pub at: Time,
    pub hour: f64,
}

impl DayClock {
    /// From 0 to 24. Without a length of day it stands still.
    pub fn hour(&self, now: Time, day_length_s: Option<f64>) -> f64 {
        let days = day_length_s.map_or(0.0, |length| now.seconds_after(self.at) / length);
        (self.hour + days * HOURS_IN_A_DAY).rem_euclid(HOURS_IN_A_DAY)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weather {
    /// How much of the sky is cloud, from 0 to 1.
    pub clouds: f64,
    /// How hard it rains, from 0 to 1.
    pub rain: f64,
    /// How hard it snows, from 0 to 1.
    pub snow: f64,
    /// What carries the clouds, rain and snow, in metres a second. It moves no body.
    pub wind: Vector,
}

/// The water that fills a terrain's low ground.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sea {
    /// The height of its surface.
    pub level: f64,
    /// Its colour where it is deep.
    pub color: Color,
}
