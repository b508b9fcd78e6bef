//! What surrounds the entities: each world's sun, sky, fog and ground.

use std::f32::consts::{FRAC_PI_2, TAU};

use dee_model::space::Vector;
use glam::{Affine3A, Quat, Vec2, Vec3};

use super::atmosphere::ResolvedAtmosphere;
use crate::assets::patterns::{self, GROUND_PERIOD_M};
use crate::assets::{AssetStore, Handle, Material, MaterialId, Mesh, Sides, Submesh};
use crate::camera::DISTANCE_RANGE_M;
use crate::color::Color;
use crate::draw_list::{DirectionalLight, DrawList, Environment, Fog, Instance, InstanceId, Paint};
use crate::frame::Frame;
use crate::quality::Quality;
use crate::transform::Transform;

/// Keeps the ground from flickering through a floor that is laid flush with it.
const GROUND_SINK_M: f32 = 0.004;
/// In daylight these add up to about 1 on a face in the sun, which then has the colour that its designer chose.
const SUN_STRENGTH: f32 = 0.891;
const FILL_STRENGTH: f32 = 0.255;
const AMBIENT_STRENGTH: f32 = 0.324;

/// The sky and the endless ground, which stay round the camera.
#[derive(Default)]
pub(super) struct Surroundings {
    backdrops: Option<Backdrops>,
    /// Kept from one world to the next, since its pattern is slow to compute.
    grass: Option<Handle<MaterialId>>,
}

struct Backdrops {
    made_for: (ResolvedAtmosphere, u32),
    sky: Submesh,
    sky_id: Option<InstanceId>,
    ground: Option<Submesh>,
    ground_id: Option<InstanceId>,
}

impl Surroundings {
    /// Sets the list's environment, for the camera that it already has.
    pub(super) fn draw(
        &mut self,
        frame: &Frame,
        quality: Quality,
        store: &mut AssetStore,
        list: &mut DrawList,
    ) {
        let (atmosphere, eye) = (ResolvedAtmosphere::of(frame), list.camera.transform.translation);
        list.environment = environment(&atmosphere, frame, eye, quality);
        let made_for = (atmosphere, if quality == Quality::Lowest { 18 } else { 40 });
        if let Some(mut old) = self.backdrops.take_if(|backdrops| backdrops.made_for != made_for) {
            list.instances.remove(&mut old.sky_id);
            list.instances.remove(&mut old.ground_id);
        }
        let backdrops =
            self.backdrops.get_or_insert_with(|| Backdrops::new(made_for, &mut self.grass, store));
        let sky = Transform::from_translation(eye).with_scale(Vec3::splat(list.environment.fog.end_m * 4.0));
        let sky = Instance::rigid(&backdrops.sky, sky.compute_affine(), Paint::PLAIN);
        list.instances.set(&mut backdrops.sky_id, sky);
        if let Some((ground, color)) = backdrops.ground.as_ref().zip(atmosphere.ground) {
            let centre = (eye / GROUND_PERIOD_M).round() * GROUND_PERIOD_M;
            let place =
                Affine3A::from_translation(centre.with_y(frame.local(Vector::zeros()).y - GROUND_SINK_M));
            let ground = Instance::rigid(ground, place, Paint::tinted(color.to_u8_array()));
            list.instances.set(&mut backdrops.ground_id, ground);
        }
    }
}

fn environment(atmosphere: &ResolvedAtmosphere, frame: &Frame, eye: Vec3, quality: Quality) -> Environment {
    let light = |(color, strength): (Color, f32)| color.to_linear().truncate() * strength;
    let (sun, ambient) = (light(atmosphere.sun), light(atmosphere.ambient));
    let across = Quat::from_rotation_y(0.3) * atmosphere.toward_sun.with_y(0.0).normalize_or(Vec3::X);
    // The fog is as far beyond the avatar wherever the camera is.
    let behind_m = frame.avatar.map_or(0.0, |avatar| frame.local(avatar.pose.position).distance(eye));
    let (start_m, end_m) = (behind_m + atmosphere.fog_m.0, behind_m + atmosphere.fog_m.1);
    Environment {
        sun: DirectionalLight { direction: atmosphere.toward_sun, color: sun * SUN_STRENGTH },
        fill: DirectionalLight {
            direction: -across.with_y(-0.35).normalize(),
            color: ambient * FILL_STRENGTH,
        },
        ambient: ambient * AMBIENT_STRENGTH,
        fog: Fog { color: atmosphere.fog.to_linear().truncate(), start_m, end_m: end_m.max(start_m + 0.1) },
        // In software each costs as much as all other shading, and by day adds little.
        has_point_lights: atmosphere.is_dim() || quality > Quality::Lowest,
    }
}

impl Backdrops {
    fn new(
        made_for @ (atmosphere, sky_rings): (ResolvedAtmosphere, u32),
        grass: &mut Option<Handle<MaterialId>>,
        store: &mut AssetStore,
    ) -> Self {
        let sky = dome(sky_rings).painted(|direction| atmosphere.sky_color(direction).to_linear());
        let material = Material { unlit: true, fogged: false, sides: Sides::Both, ..Material::default() };
        let material = store.add_material(material);
        let sky = Submesh { casts_shadow: false, ..store.add_submesh(sky, material) };
        let ground = atmosphere.ground.map(|_| {
            let material = grass.get_or_insert_with(|| grass_material(store)).clone();
            let floor = floor(atmosphere.fog_m.1 + DISTANCE_RANGE_M.1);
            Submesh { casts_shadow: false, ..store.add_submesh(floor, material) }
        });
        Self { made_for, sky, sky_id: None, ground, ground_id: None }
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

/// The upper half of a sphere. Below the horizon there is only the clear colour, which costs nothing to draw.
fn dome(rings: u32) -> Mesh {
    Mesh::grid(4 * rings, rings, |at| {
        // The rings are closest at the horizon, where clouds are smallest.
        let (up, out) = (at.y.powf(1.5) * FRAC_PI_2).sin_cos();
        let level = Vec2::from_angle((at.x - 0.5) * TAU) * out;
        (Vec3::new(level.x, up, level.y), Vec3::Y)
    })
}

/// A square of whole copies of the ground's pattern, which reaches at least this far each way.
fn floor(reach_m: f32) -> Mesh {
    let periods = 2.0 * ((reach_m / GROUND_PERIOD_M).ceil() + 1.0);
    let side_m = periods * GROUND_PERIOD_M;
    let mut square = Mesh::grid(8, 8, |at| (Vec3::new(at.x - 0.5, 0.0, at.y - 0.5) * side_m, Vec3::Y));
    square.uvs.iter_mut().for_each(|uv| *uv *= periods);
    square
}
