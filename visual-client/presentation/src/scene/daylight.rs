//! What the time of day, the weather and being under water do to an atmosphere.

use std::f32::consts::TAU;

use dee_model::sky::HOURS_IN_A_DAY;
use glam::{FloatExt, Vec3};

use super::atmosphere::ResolvedAtmosphere;
use crate::color::Color;

/// The sun rises toward +x, and at noon stands 55 degrees up toward +z.
const NOON: Vec3 = Vec3::new(0.0, 0.819_152, 0.573_576);
/// Below this height of the sun, the moon casts the shadows. Neither gives any light there, so nothing jumps.
const MOONRISE: f32 = -0.02;
/// The light comes from at least this high, or level ground would be black and shadows endless.
const LOWEST_LIGHT: f32 = 0.2;
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
/// Where the fog begins and ends under water. Beginning behind the camera, it tints even what is near.
const UNDERWATER_FOG_M: (f32, f32) = (-7.0, 32.0);
/// How far one sees in the heaviest rain or snow.
const STORM_SIGHT_M: f32 = 350.0;

/// For each height of the sun: what multiplies the zenith, the horizon, the direct light and the ambient light, and
/// then the glow round the sun. They multiply, so a designer's own colours show at every hour.
const PHASES: [(f32, [[f32; 3]; 5]); 6] = [
    (-0.25, [[0.1, 0.04, 0.04], [0.035, 0.045, 0.08], [0.1, 0.16, 0.34], [0.2, 0.27, 0.5], [0.0; 3]]),
    (
        -0.1,
        [[0.45, 0.15, 0.16], [0.25, 0.15, 0.24], [0.05, 0.07, 0.14], [0.38, 0.36, 0.6], [0.3, 0.08, 0.05]],
    ),
    (MOONRISE, [[1.2, 0.42, 0.4], [0.95, 0.42, 0.38], [0.0; 3], [0.68, 0.55, 0.7], [0.9, 0.24, 0.03]]),
    (0.07, [[1.3, 0.68, 0.62], [1.4, 0.74, 0.52], [1.35, 0.62, 0.26], [0.85, 0.72, 0.8], [0.8, 0.33, 0.05]]),
    (0.25, [[1.0, 0.92, 0.9], [1.2, 0.98, 0.85], [1.25, 1.0, 0.68], [0.95, 0.93, 0.97], [0.4, 0.25, 0.08]]),
    (0.5, [[1.0; 3], [1.0; 3], [1.0; 3], [1.0; 3], DAY_GLOW]),
];
const DAY_GLOW: [f32; 3] = [0.2, 0.17, 0.1];

/// Colours are in linear light.
#[derive(Clone, Copy)]
pub(super) struct Daylight {
    pub(super) zenith: Vec3,
    pub(super) horizon: Vec3,
    pub(super) fog: Vec3,
    pub(super) fog_m: (f32, f32),
    pub(super) glow: Vec3,
    pub(super) toward_sun: Vec3,
    /// Toward the sun or the moon, whichever casts the shadows.
    pub(super) toward_light: Vec3,
    pub(super) light: Vec3,
    pub(super) ambient: Vec3,
    /// The strengths of the direct and the ambient light together. Plain daylight is 2.
    pub(super) strength: f32,
    pub(super) sun_disc: f32,
    pub(super) night: f32,
    pub(super) cloud_cover: f32,
    pub(super) cloud_lit: Vec3,
    pub(super) cloud_shade: Vec3,
}

impl Daylight {
    /// Without an hour, the sun is where the atmosphere has it.
    pub(super) fn of(atmosphere: &ResolvedAtmosphere, hour: Option<f64>) -> Self {
        let linear = |color: Color| color.to_linear().truncate();
        let (light, ambient) = (atmosphere.sun, atmosphere.ambient);
        let mut daylight = Self {
            zenith: linear(atmosphere.zenith),
            horizon: linear(atmosphere.horizon),
            fog: linear(atmosphere.fog),
            fog_m: atmosphere.fog_m,
            glow: Vec3::from(DAY_GLOW) * light.1.min(1.0),
            toward_sun: atmosphere.toward_sun,
            toward_light: atmosphere.toward_sun,
            light: linear(light.0) * light.1,
            ambient: linear(ambient.0) * ambient.1,
            strength: light.1 + ambient.1,
            sun_disc: light.1.min(1.0),
            night: 0.0,
            cloud_cover: atmosphere.clouds.max(atmosphere.rain.max(atmosphere.snow).sqrt()),
            cloud_lit: Vec3::ZERO,
            cloud_shade: Vec3::ZERO,
        };
        if let Some(hour) = hour {
            daylight.set_hour(hour);
        }
        daylight.cloud_lit = (daylight.light * 0.55 + daylight.horizon * 0.6).min(Vec3::ONE);
        daylight.cloud_shade = daylight.horizon.lerp(daylight.zenith, 0.2) * 0.72 + daylight.light * 0.13;
        if atmosphere.has_weather {
            daylight.cloud_over(atmosphere.rain.max(atmosphere.snow));
        }
        daylight
    }

    /// What the sun goes round.
    pub(super) fn pole(&self) -> Vec3 {
        NOON.cross(Vec3::X).reject_from(self.toward_sun).normalize_or(Vec3::X)
    }

    fn set_hour(&mut self, hour: f64) {
        let (sin, cos) = ((hour / HOURS_IN_A_DAY - 0.25) as f32 * TAU).sin_cos();
        self.toward_sun = Vec3::X * cos + NOON * sin;
        let height = self.toward_sun.y;
        let next = PHASES.partition_point(|phase| phase.0 < height).clamp(1, PHASES.len() - 1);
        let (low, high) = (PHASES[next - 1], PHASES[next]);
        let share = ramp(low.0, high.0, height);
        let [zenith, horizon, light, ambient, glow] =
            [0, 1, 2, 3, 4].map(|part| Vec3::from(low.1[part]).lerp(high.1[part].into(), share));
        let toward = if height < MOONRISE { -self.toward_sun } else { self.toward_sun };
        self.toward_light = toward.with_y(toward.y.max(0.0).hypot(LOWEST_LIGHT)).normalize();
        self.zenith *= zenith;
        self.horizon *= horizon;
        self.fog *= horizon;
        self.light *= light;
        self.ambient *= ambient;
        self.glow = glow * self.sun_disc;
        self.strength *= (light + ambient).dot(LUMINANCE) / 2.0;
        self.night = ramp(0.02, -0.2, height);
    }

    /// `falling` is how hard it rains or snows.
    fn cloud_over(&mut self, falling: f32) {
        let overcast = ramp(0.5, 1.0, self.cloud_cover);
        let dull = |color: Vec3, darker: f32| {
            color.lerp(Vec3::new(0.92, 1.0, 1.12) * color.dot(LUMINANCE) * darker, overcast)
        };
        let gloom = 0.8 - 0.35 * falling;
        self.zenith = self.zenith.lerp(dull(self.horizon, gloom * 0.7), overcast);
        self.horizon = dull(self.horizon, gloom);
        self.fog = dull(self.fog, gloom);
        self.cloud_lit = dull(self.cloud_lit, gloom * 0.62);
        self.cloud_shade = dull(self.cloud_shade, gloom * 0.55);
        self.ambient = dull(self.ambient, 1.35 - 0.25 * falling);
        self.light *= 1.0 - 0.82 * overcast;
        self.strength *= 1.0 - 0.3 * overcast - 0.1 * falling;
        self.glow *= 1.0 - 0.9 * overcast;
        self.sun_disc *= 1.0 - overcast;
        self.night *= 1.0 - overcast;
        let nearer = (STORM_SIGHT_M / self.fog_m.1).min(1.0).powf(falling);
        self.fog_m = (self.fog_m.0 * nearer, self.fog_m.1 * nearer);
    }

    /// `color` is the water's, and `depth_m` the camera's.
    pub(super) fn submerge(&mut self, color: Vec3, depth_m: f32) {
        let lit = (self.light * self.toward_light.y.max(0.0) + self.ambient * 0.5).min(Vec3::ONE);
        let shallow = color + Vec3::new(0.01, 0.1, 0.1);
        let filter = Vec3::ONE.lerp(shallow / shallow.max_element(), 0.55);
        self.fog = shallow * lit * 1.0.lerp(0.3, ramp(0.0, 30.0, depth_m));
        self.fog_m = UNDERWATER_FOG_M;
        self.light *= filter;
        self.ambient *= filter;
    }
}

/// How far `value` is from `from` to `to`, between 0 and 1.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}
