//! What surrounds the entities: each world's sun, sky, fog, weather and flat floor.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::time::Duration;

use dee_model::space::Vector;
use dee_model::terrain::DRAW_DISTANCE_M;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

use super::atmosphere::{AtmosphereBlend, ResolvedAtmosphere};
use super::daylight::{Daylight, ramp};
use super::precipitation::Precipitation;
use crate::assets::patterns::{self, GROUND_PERIOD_M};
use crate::assets::{AssetLibrary, AssetStore, Handle, Material, MaterialId, Mesh, Shader, Submesh};
use crate::camera::DISTANCE_RANGE_M;
use crate::color::{Color, POOL_COLOR};
use crate::draw_list::{
    DirectionalLight, DrawList, Environment, Fog, Instance, InstanceId, Instances, Paint,
};
use crate::frame::Frame;
use crate::outdoors::{Outdoors, PATTERN_PERIOD_M, RIPPLE_PERIOD_S};
use crate::quality::Quality;
use crate::transform::{Transform, narrow};

/// Keeps the ground from flickering through a floor that is laid flush with it.
const GROUND_SINK_M: f32 = 0.004;
/// In daylight these add up to about 1 on a face in the sun, which then has the colour that its designer chose.
const SUN_STRENGTH: f32 = 0.891;
const FILL_STRENGTH: f32 = 0.255;
const AMBIENT_STRENGTH: f32 = 0.324;
/// A world whose sun and ambient light add up to less than this is dim, and needs its lamps. Daylight is 2.
const DIM: f32 = 1.3;
/// How far the wind carries the clouds to bring their pattern round again.
const CLOUD_PERIOD_M: f32 = 2500.0;
/// How often a painted sky is painted again while it blends to another.
const REPAINT_INTERVAL: Duration = Duration::from_millis(60);

/// The sky and the endless ground, which stay round the camera.
#[derive(Default)]
pub(super) struct Surroundings {
    blend: AtmosphereBlend,
    sky: Backdrop<Sky>,
    painted_at: Duration,
    /// It is made for how far it reaches, in copies of its pattern.
    ground: Backdrop<u32>,
    /// Kept from one world to the next, since its pattern is slow to compute.
    grass: Option<Handle<MaterialId>>,
    cloud_drift: Vec2,
    precipitation: Precipitation,
    /// The atmosphere whose rain and snow fall in this frame.
    falling: Option<ResolvedAtmosphere>,
    lamp_share: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Sky {
    /// A sky that never changes costs least as the colours of a mesh, which has this many rings.
    Painted(ResolvedAtmosphere, u32),
    Shaded,
}

/// A mesh, and what it was made for.
struct Backdrop<Key> {
    made: Option<(Key, Submesh)>,
    id: Option<InstanceId>,
}

impl<Key> Default for Backdrop<Key> {
    fn default() -> Self {
        Self { made: None, id: None }
    }
}

impl<Key: PartialEq> Backdrop<Key> {
    fn draw(
        &mut self,
        (key, make): (Key, impl FnOnce() -> Submesh),
        (transform, paint): (Affine3A, Paint),
        instances: &mut Instances,
    ) {
        if self.made.as_ref().is_some_and(|(made_for, _)| *made_for != key) {
            self.clear(instances);
        }
        let (_, submesh) = self.made.get_or_insert_with(|| (key, Submesh { casts_shadow: false, ..make() }));
        instances.set(&mut self.id, Instance::rigid(submesh, transform, paint));
    }

    fn clear(&mut self, instances: &mut Instances) {
        instances.remove(&mut self.id);
        self.made = None;
    }
}

impl Surroundings {
    /// Sets the list's environment, for the camera that it already has.
    pub(super) fn draw(
        &mut self,
        frame: &Frame,
        quality: Quality,
        assets: &mut AssetLibrary,
        list: &mut DrawList,
    ) {
        let (atmosphere, hour) = (self.blend.advance(frame), frame.hour());
        let eye = list.camera.transform.translation;
        let (mut daylight, water) = (Daylight::of(&atmosphere, hour), water_round(frame, frame.global(eye)));
        if let Some((color, depth_m)) = water {
            daylight.submerge(Color::from_u8_array(color).to_linear().truncate(), depth_m as f32);
        }
        self.lamp_share = hour.map_or(1.0, |_| 1.0 - 0.88 * ramp(DIM / 2.0, DIM, daylight.strength));
        self.falling = water.is_none().then_some(atmosphere);
        self.cloud_drift =
            (self.cloud_drift - atmosphere.wind.xz() * frame.delta_s / CLOUD_PERIOD_M).fract_gl();
        list.environment = environment(&daylight, frame, eye, quality);
        list.environment.outdoors.cloud_drift = self.cloud_drift;
        if water.is_some() {
            // The water is between the camera and the avatar too.
            (list.environment.fog.start_m, list.environment.outdoors.veil) = (daylight.fog_m.0, 1.0);
        }
        let is_still = hour.is_none() && !atmosphere.has_weather && frame.land.is_none() && water.is_none();
        let rings = if quality == Quality::Lowest { 18 } else { 40 };
        self.draw_sky(
            if is_still { Sky::Painted(atmosphere, rings) } else { Sky::Shaded },
            frame,
            assets,
            list,
        );
        self.draw_ground(&atmosphere, frame, assets.store(), list);
    }

    /// How much of their strength entities' lights have. Where the sun goes round, it outshines them by day.
    pub(super) fn lamp_share(&self) -> f32 {
        self.lamp_share
    }

    /// Adds rain and snow to the list's sprites.
    pub(super) fn draw_weather(&mut self, frame: &Frame, quality: Quality, list: &mut DrawList) {
        if let Some(atmosphere) = &self.falling {
            self.precipitation.draw(frame, atmosphere, quality.budget().drops, list);
        }
    }

    fn draw_sky(&mut self, mut sky: Sky, frame: &Frame, assets: &mut AssetLibrary, list: &mut DrawList) {
        let can_wait = frame.look_share() < 1.0 && frame.elapsed < self.painted_at + REPAINT_INTERVAL;
        match (&self.sky.made, sky) {
            (Some((painted @ Sky::Painted(..), _)), Sky::Painted(..)) if can_wait => sky = *painted,
            _ => self.painted_at = frame.elapsed,
        }
        let make = || match sky {
            Sky::Painted(atmosphere, rings) => {
                let mesh = dome(rings, 0.0).painted(|direction| atmosphere.sky_color(direction).to_linear());
                let material = assets.painted_sky_material();
                assets.store().add_submesh(mesh, material)
            }
            Sky::Shaded => {
                let material = assets.outdoor_material(Shader::Sky);
                assets.store().add_submesh(dome(6, -0.25), material)
            }
        };
        let radius = Vec3::splat(list.environment.fog.end_m * 4.0);
        let place = Transform::from_translation(list.camera.transform.translation).with_scale(radius);
        self.sky.draw((sky, make), (place.compute_affine(), Paint::PLAIN), &mut list.instances);
    }

    fn draw_ground(
        &mut self,
        atmosphere: &ResolvedAtmosphere,
        frame: &Frame,
        store: &mut AssetStore,
        list: &mut DrawList,
    ) {
        let Some(color) = atmosphere.ground else { return self.ground.clear(&mut list.instances) };
        let periods = ((atmosphere.fog_m.1 + DISTANCE_RANGE_M.1) / GROUND_PERIOD_M).ceil() as u32 + 1;
        let make = || {
            let material = self.grass.get_or_insert_with(|| grass_material(store)).clone();
            store.add_submesh(floor(periods), material)
        };
        let centre = (list.camera.transform.translation / GROUND_PERIOD_M).round() * GROUND_PERIOD_M;
        let place = Affine3A::from_translation(centre.with_y(frame.local(Vector::zeros()).y - GROUND_SINK_M));
        self.ground.draw((periods, make), (place, Paint::tinted(color.to_u8_array())), &mut list.instances);
    }
}

/// The colour of the water that a point is in, and how deep in it the point is.
fn water_round(frame: &Frame, point: Vector) -> Option<([u8; 4], f64)> {
    let sea = frame.land.as_ref().and_then(|land| land.terrain().sea).filter(|sea| point.y < sea.level);
    sea.map(|sea| (sea.color, sea.level - point.y)).or_else(|| {
        frame.pools.iter().filter(|pool| (pool.pose.position - point).norm() < pool.reach_m).find_map(
            |pool| {
                let entity_type = frame.type_of(pool)?;
                let (shape, visual) = (entity_type.drawn_shape()?, entity_type.visual.as_ref()?);
                let is_inside = (dee_geometry::nearest_point(shape, &pool.pose, point) - point).norm() < 1e-3;
                is_inside.then(|| {
                    (visual.look.color.unwrap_or(POOL_COLOR), shape.bounds(&pool.pose).max.y - point.y)
                })
            },
        )
    })
}

fn environment(daylight: &Daylight, frame: &Frame, eye: Vec3, quality: Quality) -> Environment {
    let sun = DirectionalLight { direction: daylight.toward_light, color: daylight.light * SUN_STRENGTH };
    // It stays opposite the sun all night, or it would swing round as the moon took over.
    let across = Quat::from_rotation_y(0.3) * daylight.toward_sun.with_y(0.0).normalize_or(Vec3::X);
    let fill = DirectionalLight {
        direction: -across.with_y(-0.35).normalize(),
        color: daylight.ambient * FILL_STRENGTH,
    };
    let ambient = daylight.ambient * AMBIENT_STRENGTH;
    // The fog is as far beyond the avatar wherever the camera is.
    let behind_m = frame.avatar.map_or(0.0, |avatar| frame.local(avatar.pose.position).distance(eye));
    let furthest_m = if frame.land.is_some() { DRAW_DISTANCE_M as f32 } else { f32::INFINITY };
    let end_m = (behind_m + daylight.fog_m.1).min(furthest_m);
    let start_m = (behind_m + daylight.fog_m.0).min(furthest_m * 0.8);
    let Daylight { zenith, horizon, glow, toward_sun, sun_disc, night, .. } = *daylight;
    let outdoors = Outdoors {
        zenith,
        horizon,
        // Over a flat floor the fog is there to hide the end of the view, and not for weather.
        veil: if frame.land.is_some() { ramp(600.0, 80.0, end_m) } else { 0.0 },
        glow,
        glows_low: frame.land.is_some(),
        toward_sun,
        pole: daylight.pole(),
        sun_disc,
        night,
        cloud_cover: daylight.cloud_cover,
        cloud_lit: daylight.cloud_lit,
        cloud_shade: daylight.cloud_shade,
        level_light: ambient + sun.color * sun.direction.y.max(0.0) + fill.color * fill.direction.y,
        clock_s: (frame.elapsed.as_secs_f64() % RIPPLE_PERIOD_S) as f32,
        pattern_origin: narrow(frame.origin.map(|metres| metres % PATTERN_PERIOD_M)).xz(),
        ..Outdoors::default()
    };
    Environment {
        sun,
        fill,
        ambient,
        fog: Fog { color: daylight.fog, start_m, end_m: end_m.max(start_m + 0.1) },
        // In software each costs as much as all other shading, and by day adds little.
        has_point_lights: daylight.strength < DIM || quality > Quality::Lowest,
        outdoors,
    }
}

fn grass_material(store: &mut AssetStore) -> Handle<MaterialId> {
    let base_color_texture = Some(store.add_texture(patterns::ground()).into());
    store.add_material(Material {
        base_color_texture,
        roughness: 1.0,
        reflectance: 0.1,
        ..Material::default()
    })
}

/// A sphere down to an angle above the horizon. Below that there is only the clear colour, which costs nothing.
fn dome(rings: u32, lowest_radians: f32) -> Mesh {
    Mesh::grid(4 * rings, rings, |at| {
        // The rings are closest at the horizon, where clouds are smallest.
        let (up, out) = (lowest_radians + at.y.powf(1.5) * (FRAC_PI_2 - lowest_radians)).sin_cos();
        let level = Vec2::from_angle((at.x - 0.5) * TAU) * out;
        (Vec3::new(level.x, up, level.y), Vec3::Y)
    })
}

/// A square that reaches this many whole copies of the ground's pattern each way.
fn floor(periods: u32) -> Mesh {
    let periods = 2.0 * periods as f32;
    let side_m = periods * GROUND_PERIOD_M;
    let mut square = Mesh::grid(8, 8, |at| (Vec3::new(at.x - 0.5, 0.0, at.y - 0.5) * side_m, Vec3::Y));
    square.uvs.iter_mut().for_each(|uv| *uv *= periods);
    square
}
