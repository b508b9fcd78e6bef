//! The colours of a world's sky, light, fog and ground.

use dee_model::look::Atmosphere;
use glam::{Vec3, Vec3Swizzles};

use crate::assets::patterns;
use crate::color::Color;
use crate::frame::Frame;
use crate::transform::narrow;

/// How many view distances away the fog begins, and hides everything.
const FOG_VIEWS: (f32, f32) = (0.6, 1.45);
/// A world whose sun and ambient light add up to less than this is dim. Daylight is 2.
const DIM: f32 = 1.3;

/// A world's atmosphere, with daylight for whatever it leaves out.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ResolvedAtmosphere {
    zenith: Color,
    horizon: Color,
    pub(super) fog: Color,
    /// Where it begins and hides everything, in metres beyond the avatar.
    pub(super) fog_m: (f32, f32),
    pub(super) toward_sun: Vec3,
    pub(super) sun: (Color, f32),
    pub(super) ambient: (Color, f32),
    pub(super) ground: Option<Color>,
}

impl ResolvedAtmosphere {
    pub(super) fn of(frame: &Frame) -> Self {
        let daylight = Atmosphere::default();
        let Atmosphere { sky, horizon, fog, sun_direction, sun, ambient, ground, .. } =
            *frame.world.as_ref().map_or(&daylight, |world| &world.atmosphere);
        let color = Color::from_u8_array;
        let light = |(shade, strength): (_, f64)| (color(shade), strength as f32);
        let view_m = frame.world.as_ref().map_or(50.0, |world| world.view_distance as f32);
        let paler = sky.map(|sky| color(sky).mix(Color::WHITE, color(sky).luminance().sqrt()));
        let horizon =
            horizon.or(fog.map(|fog| fog.0)).map(color).or(paler).unwrap_or(Color::rgb(0.80, 0.87, 0.93));
        let usual_fog_m = (view_m * FOG_VIEWS.0, view_m * FOG_VIEWS.1);
        Self {
            zenith: sky.map_or(Color::rgb(0.22, 0.46, 0.84), color),
            horizon,
            fog: fog.map_or(horizon, |fog| color(fog.0)),
            fog_m: fog.map_or(usual_fog_m, |(_, from, to)| (from as f32, (to as f32).clamp(1.0, 1e4))),
            toward_sun: sun_direction
                .and_then(|it| narrow(-it).try_normalize())
                .unwrap_or(Vec3::new(0.52, 0.66, 0.54)),
            sun: sun.map_or((Color::rgb(1.0, 0.96, 0.87), 1.0), light),
            ambient: ambient.map_or((Color::rgb(0.9, 0.94, 1.0), 1.0), light),
            ground: frame
                .world
                .as_ref()
                .is_none_or(|it| it.ground)
                .then(|| ground.map_or(Color::rgb(0.46, 0.61, 0.36), color)),
        }
    }

    /// Whether the world needs its lamps.
    pub(super) fn is_dim(&self) -> bool {
        self.sun.1 + self.ambient.1 < DIM
    }

    pub(super) fn sky_color(&self, direction: Vec3) -> Color {
        let height = direction.y.max(0.0);
        let clear = self.horizon.mix(self.zenith, 1.0 - (1.0 - height).powi(4));
        let overhead = direction.xz() / (height + 0.3) / 6.0;
        let cloud =
            ((patterns::clouds(overhead, 10) - 0.52) * 4.5).clamp(0.0, 0.85) * (height * 7.0).min(1.0);
        let daylight = self.sun.1.min(1.0);
        let lit = self.horizon.mix(self.sun.0.mix(Color::WHITE, 0.6), daylight * daylight);
        let glare = direction.dot(self.toward_sun).max(0.0).powi(48) * daylight;
        let sky = clear.mix(lit, cloud).mix(self.sun.0.mix(Color::WHITE, 0.5), glare);
        self.fog.mix(sky, (height * 12.0).min(1.0)).with_alpha(1.0)
    }
}
