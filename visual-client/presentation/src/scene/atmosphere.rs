//! The colours of a world's sky, light, fog and ground, as its designer and its rules have set them.

use dee_model::catalog::World;
use dee_model::ids::WorldId;
use dee_model::look::Atmosphere;
use dee_model::terrain::DRAW_DISTANCE_M;
use dee_model::time::Time;
use glam::{FloatExt, Vec3, Vec3Swizzles};

use crate::assets::patterns;
use crate::color::Color;
use crate::frame::Frame;
use crate::transform::narrow;

/// How many view distances away the fog begins, and hides everything.
const FOG_VIEWS: (f32, f32) = (0.6, 1.45);
/// Over terrain it is a haze, which begins here and ends where the land does.
const HAZE_START_M: f32 = 110.0;
const FAIR_CLOUDS: f32 = 0.38;
const BREEZE_M_PER_S: Vec3 = Vec3::new(3.0, 0.0, 1.5);

/// A world's atmosphere, with daylight for whatever it leaves out.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ResolvedAtmosphere {
    pub(super) zenith: Color,
    pub(super) horizon: Color,
    pub(super) fog: Color,
    /// Where it begins and hides everything, in metres beyond the avatar.
    pub(super) fog_m: (f32, f32),
    pub(super) toward_sun: Vec3,
    pub(super) sun: (Color, f32),
    pub(super) ambient: (Color, f32),
    pub(super) ground: Option<Color>,
    /// It is there if the designer has said anything of the weather.
    pub(super) has_weather: bool,
    pub(super) clouds: f32,
    pub(super) rain: f32,
    pub(super) snow: f32,
    pub(super) wind: Vec3,
}

impl ResolvedAtmosphere {
    fn of(world: Option<&World>, over: &Atmosphere) -> Self {
        let Atmosphere { sky, horizon, fog, sun_direction, sun, ambient, ground, weather, .. } =
            world.map(|world| world.atmosphere.with(over)).unwrap_or_default();
        let color = Color::from_u8_array;
        let light = |(shade, strength): (_, f64)| (color(shade), strength as f32);
        let view_m = world.map_or(50.0, |world| world.view_distance as f32);
        let (usual_horizon, usual_fog_m) = match world.and_then(|world| world.terrain.as_ref()) {
            Some(_) => (Color::rgb(0.70, 0.82, 0.94), (HAZE_START_M, DRAW_DISTANCE_M as f32)),
            None => (Color::rgb(0.80, 0.87, 0.93), (view_m * FOG_VIEWS.0, view_m * FOG_VIEWS.1)),
        };
        let paler = sky.map(|sky| color(sky).mix(Color::WHITE, color(sky).luminance().sqrt()));
        let horizon = horizon.or(fog.map(|fog| fog.0)).map(color).or(paler).unwrap_or(usual_horizon);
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
            ground: world
                .is_none_or(|it| it.ground && it.terrain.is_none())
                .then(|| ground.map_or(Color::rgb(0.46, 0.61, 0.36), color)),
            has_weather: weather.is_some(),
            clouds: weather.map_or(FAIR_CLOUDS, |it| it.clouds as f32),
            rain: weather.map_or(0.0, |it| it.rain as f32),
            snow: weather.map_or(0.0, |it| it.snow as f32),
            wind: weather.map_or(BREEZE_M_PER_S, |it| narrow(it.wind)),
        }
    }

    fn mix(&self, to: &Self, share: f32) -> Self {
        let light =
            |from: (Color, f32), to: (Color, f32)| (from.0.mix(to.0, share), from.1.lerp(to.1, share));
        // The eye judges a fog by how many times nearer it has come.
        let end_m = self.fog_m.1 * (to.fog_m.1 / self.fog_m.1).powf(share);
        let start_m = end_m * (self.fog_m.0 / self.fog_m.1).lerp(to.fog_m.0 / to.fog_m.1, share);
        Self {
            zenith: self.zenith.mix(to.zenith, share),
            horizon: self.horizon.mix(to.horizon, share),
            fog: self.fog.mix(to.fog, share),
            fog_m: (start_m, end_m),
            toward_sun: self.toward_sun.lerp(to.toward_sun, share).normalize_or(Vec3::Y),
            sun: light(self.sun, to.sun),
            ambient: light(self.ambient, to.ambient),
            ground: to.ground.map(|ground| self.ground.unwrap_or(ground).mix(ground, share)),
            has_weather: self.has_weather || to.has_weather,
            clouds: self.clouds.lerp(to.clouds, share),
            rain: self.rain.lerp(to.rain, share),
            snow: self.snow.lerp(to.snow, share),
            wind: self.wind.lerp(to.wind, share),
        }
    }

    /// The colour of a sky that stands still, which is painted once.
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

/// Blends to each look that the rules set, from whatever was being shown when they did.
#[derive(Default)]
pub(super) struct AtmosphereBlend {
    /// The world, and when its look was set.
    followed: Option<(WorldId, Time)>,
    from: Option<ResolvedAtmosphere>,
    shown: Option<ResolvedAtmosphere>,
}

impl AtmosphereBlend {
    pub(super) fn advance(&mut self, frame: &Frame) -> ResolvedAtmosphere {
        let (world, look, share) = (frame.world.as_ref(), &frame.world_look, frame.look_share());
        let followed = world.map(|world| (world.id, look.began));
        if followed != self.followed {
            // A client that has just arrived has not yet been showing the look that came before.
            let was_watching = |(id, began)| Some(id) == world.map(|it| it.id) && began != Time::default();
            self.from = self.shown.filter(|_| self.followed.is_some_and(was_watching));
            self.followed = followed;
        }
        let mut shown = ResolvedAtmosphere::of(world, &look.atmosphere);
        if share < 1.0 {
            shown =
                self.from.unwrap_or_else(|| ResolvedAtmosphere::of(world, &look.previous)).mix(&shown, share);
        }
        *self.shown.insert(shown)
    }
}
