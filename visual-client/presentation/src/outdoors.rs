//! What a renderer's shaders for land, water and the sky are given, and what they must do with it.
//!
//! A mesh of land or water has each vertex twice: as it is, and as it is in the next coarser level of detail. The
//! vertex shader blends the two by [`morph_share`], so a chunk has become its parent by the time that it is replaced.
//!
//! | Attribute | Ground | A cutout: a distant tree or rock that faces the camera | Water |
//! |---|---|---|---|
//! | position | | the point that it stands on | |
//! | normal | | with x to the camera's right, and z toward it | |
//! | colour | w is the strength of the grain | w is 0 | w is the depth |
//! | uv | the level's range, and the bit of its quarter | the same | the same |
//! | first of `coarser` | how far it moves; w is 0 | the same; w is the distance within which it is a model | as ground |
//! | second | its normal | its metres to the right and up, then those when coarser | unused |
//! | third | its colour | the same | the same |
//!
//! A vertex is not drawn if its quarter's bit is set in the instance's [`Paint::glow`](crate::draw_list::Paint).

use glam::{Vec2, Vec3};

/// The share of its level's range at which a vertex begins to take its coarser form.
pub const MORPH_START: f32 = 0.8;
/// It has finished a little before the range, so that rounding opens no crack.
pub const MORPH_END: f32 = 0.99;
/// Every pattern repeats a whole number of times in this distance.
pub const PATTERN_PERIOD_M: f64 = 4096.0;
/// Every ripple repeats a whole number of times in this time.
pub const RIPPLE_PERIOD_S: f64 = 256.0;

/// How much of its coarser form a vertex has, at this level distance from [`Outdoors::focus`].
pub fn morph_share(distance_m: f32, range_m: f32) -> f32 {
    ((distance_m / range_m - MORPH_START) / (MORPH_END - MORPH_START)).clamp(0.0, 1.0)
}

/// Colours are in linear light.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outdoors {
    pub zenith: Vec3,
    pub horizon: Vec3,
    /// How much of the sky the fog hides, from 0 to 1.
    pub veil: f32,
    /// What is added to the sky round the sun.
    pub glow: Vec3,
    /// Whether the glow reaches the horizon. A flat floor is fogged in one colour, which the sky must meet.
    pub glows_low: bool,
    /// The moon is opposite.
    pub toward_sun: Vec3,
    /// What the sun and the stars go round. It is square to `toward_sun`.
    pub pole: Vec3,
    /// How bright the sun's disc is, from 0 to 1.
    pub sun_disc: f32,
    /// How bright the moon and the stars are, from 0 to 1.
    pub night: f32,
    /// From 0 to 1.
    pub cloud_cover: f32,
    pub cloud_lit: Vec3,
    pub cloud_shade: Vec3,
    /// How far the clouds have drifted, in copies of their pattern.
    pub cloud_drift: Vec2,
    /// The light on a level, matte surface.
    pub level_light: Vec3,
    /// It wraps at [`RIPPLE_PERIOD_S`].
    pub clock_s: f32,
    /// The x and z from which the land's levels of detail are measured.
    pub focus: Vec2,
    /// What is added to a position's x and z to find its place in a pattern.
    pub pattern_origin: Vec2,
}

impl Outdoors {
    pub const ROWS: usize = 10;

    /// As the shaders read it.
    pub fn rows(&self) -> [[f32; 4]; Self::ROWS] {
        let morph_rate = 1.0 / (MORPH_END - MORPH_START);
        [
            self.zenith.extend(self.veil).into(),
            self.horizon.extend(self.night).into(),
            self.glow.extend(f32::from(self.glows_low)).into(),
            self.toward_sun.extend(self.sun_disc).into(),
            self.pole.extend(0.0).into(),
            self.cloud_lit.extend(self.cloud_cover).into(),
            self.cloud_shade.extend(0.0).into(),
            self.level_light.extend(self.clock_s).into(),
            [self.focus.x, self.focus.y, self.pattern_origin.x, self.pattern_origin.y],
            [self.cloud_drift.x, self.cloud_drift.y, morph_rate, MORPH_START * morph_rate],
        ]
    }
}
