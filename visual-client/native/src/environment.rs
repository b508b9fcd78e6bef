//! What surrounds the entities: each world's sun, sky, fog and ground.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::light::{
    CascadeShadowConfigBuilder, DirectionalLightShadowMap, NotShadowCaster, NotShadowReceiver,
};
use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use dee_model::look::Atmosphere;

use crate::frame::{Frame, narrow};
use crate::meshes::painted;
use crate::models::AssetStores;
use crate::quality::{Quality, Renderer};
use crate::schedule::FrameStage;
use crate::surface::{PointLightsOn, tag};
use crate::textures::{self, GROUND_PERIOD_M};

/// Keeps the ground from flickering through a floor that is laid flush with it.
const GROUND_SINK_M: f32 = 0.004;
/// How many view distances away the fog begins, and hides everything.
const FOG_VIEWS: (f32, f32) = (0.6, 1.45);

/// A world whose sun and ambient light add up to less than this needs its lamps. Daylight is 2.
const DIM: f32 = 1.3;

/// A world's atmosphere, with daylight for whatever it leaves out.
#[derive(Resource, Clone, PartialEq)]
struct ResolvedAtmosphere {
    zenith: Srgba,
    horizon: Srgba,
    fog: Srgba,
    /// Where it begins and hides everything, in metres beyond the avatar.
    fog_m: (f32, f32),
    toward_sun: Vec3,
    sun: (Srgba, f32),
    ambient: (Srgba, f32),
    ground: Option<Srgba>,
}

impl ResolvedAtmosphere {
    fn of(frame: &Frame) -> Self {
        let Atmosphere { sky, horizon, fog, sun_direction, sun, ambient, ground, .. } =
            frame.world.as_ref().map(|world| (*world.atmosphere).clone()).unwrap_or_default();
        let color = Srgba::from_u8_array;
        let light = |(shade, strength): (_, f64)| (color(shade), strength as f32);
        let view_m = frame.world.as_ref().map_or(50.0, |world| world.view_distance as f32);
        let paler = sky.map(|sky| color(sky).mix(&Srgba::WHITE, color(sky).luminance().sqrt()));
        let horizon =
            horizon.or(fog.map(|fog| fog.0)).map(color).or(paler).unwrap_or(Srgba::rgb(0.80, 0.87, 0.93));
        let usual_fog_m = (view_m * FOG_VIEWS.0, view_m * FOG_VIEWS.1);
        Self {
            zenith: sky.map_or(Srgba::rgb(0.22, 0.46, 0.84), color),
            horizon,
            fog: fog.map_or(horizon, |fog| color(fog.0)),
            fog_m: fog.map_or(usual_fog_m, |(_, from, to)| (from as f32, (to as f32).clamp(1.0, 1e4))),
            toward_sun: sun_direction
                .and_then(|it| narrow(-it).try_normalize())
                .unwrap_or(Vec3::new(0.52, 0.66, 0.54)),
            sun: sun.map_or((Srgba::rgb(1.0, 0.96, 0.87), 1.0), light),
            ambient: ambient.map_or((Srgba::rgb(0.9, 0.94, 1.0), 1.0), light),
            ground: frame
                .world
                .as_ref()
                .is_none_or(|it| it.ground)
                .then(|| ground.map_or(Srgba::rgb(0.46, 0.61, 0.36), color)),
        }
    }

    fn sky_color(&self, direction: Vec3) -> Color {
        let height = direction.y.max(0.0);
        let clear = self.horizon.mix(&self.zenith, 1.0 - (1.0 - height).powi(4));
        let overhead = direction.xz() / (height + 0.3) / 6.0;
        let cloud =
            ((textures::clouds(overhead, 10) - 0.52) * 4.5).clamp(0.0, 0.85) * (height * 7.0).min(1.0);
        let daylight = self.sun.1.min(1.0);
        let lit = self.horizon.mix(&self.sun.0.mix(&Srgba::WHITE, 0.6), daylight * daylight);
        let glare = direction.dot(self.toward_sun).max(0.0).powi(48) * daylight;
        let sky = clear.mix(&lit, cloud).mix(&self.sun.0.mix(&Srgba::WHITE, 0.5), glare);
        self.fog.mix(&sky, (height * 12.0).min(1.0)).with_alpha(1.0).into()
    }
}

/// Marks what is spawned again when the atmosphere or the quality changes.
#[derive(Component)]
struct EnvironmentPart;

/// Stays round the camera.
#[derive(Component, PartialEq)]
enum Backdrop {
    Sky,
    Ground,
}

pub(crate) fn plugin(app: &mut App) {
    let remake = (clear, spawn_lights, spawn_backdrops).chain();
    let remake = remake.run_if(resource_changed::<ResolvedAtmosphere>.or_else(resource_changed::<Quality>));
    app.insert_resource(ResolvedAtmosphere::of(&Frame::default()))
        .add_systems(Update, (update_atmosphere, remake, follow_camera).chain().in_set(FrameStage::Draw));
}

fn update_atmosphere(
    frame: Res<Frame>,
    quality: Res<Quality>,
    mut atmosphere: ResMut<ResolvedAtmosphere>,
    mut point_lights: ResMut<PointLightsOn>,
) {
    atmosphere.set_if_neq(ResolvedAtmosphere::of(&frame));
    let is_dim = atmosphere.sun.1 + atmosphere.ambient.1 < DIM;
    point_lights.set_if_neq(PointLightsOn(is_dim || *quality > Quality::Lowest));
}

fn clear(
    mut commands: Commands,
    atmosphere: Res<ResolvedAtmosphere>,
    old: Query<Entity, With<EnvironmentPart>>,
) {
    old.iter().for_each(|entity| commands.entity(entity).despawn());
    commands.insert_resource(ClearColor(atmosphere.fog.into()));
}

/// With Bevy's default exposure daylight adds up to about 1, so a lit face has the colour that its designer chose.
fn spawn_lights(mut commands: Commands, atmosphere: Res<ResolvedAtmosphere>, quality: Res<Quality>) {
    let (sun, ambient, shadows) = (atmosphere.sun, atmosphere.ambient, quality.budget().shadows);
    let (num_cascades, maximum_distance, size) = shadows.unwrap_or((1, 20.0, 512));
    commands.insert_resource(DirectionalLightShadowMap { size });
    commands.insert_resource(GlobalAmbientLight {
        color: ambient.0.into(),
        brightness: 720.0 * ambient.1,
        ..default()
    });
    let shadow_maps_enabled = shadows.is_some();
    commands.spawn((
        EnvironmentPart,
        DirectionalLight {
            color: sun.0.into(),
            illuminance: 2800.0 * sun.1,
            shadow_maps_enabled,
            ..default()
        },
        CascadeShadowConfigBuilder {
            num_cascades,
            maximum_distance,
            first_cascade_far_bound: 14.0,
            ..default()
        }
        .build(),
        Transform::default().looking_to(-atmosphere.toward_sun, Vec3::Y),
    ));
    // Without a second light, every face in shade would be the same flat colour.
    let across = Quat::from_rotation_y(0.3) * atmosphere.toward_sun.with_y(0.0).normalize_or(Vec3::X);
    commands.spawn((
        EnvironmentPart,
        DirectionalLight { color: ambient.0.into(), illuminance: 800.0 * ambient.1, ..default() },
        Transform::default().looking_to(across.with_y(-0.35), Vec3::Y),
    ));
}

fn spawn_backdrops(
    mut commands: Commands,
    (atmosphere, renderer, quality): (Res<ResolvedAtmosphere>, Res<Renderer>, Res<Quality>),
    mut stores: AssetStores,
    mut grass: Local<Option<Handle<Image>>>,
) {
    let sky = painted(dome(if *quality == Quality::Lowest { 18 } else { 40 }), |direction| {
        atmosphere.sky_color(direction)
    });
    let material =
        stores.material(StandardMaterial { unlit: true, fog_enabled: false, cull_mode: None, ..default() });
    let drawn = (Mesh3d(stores.meshes.add(sky)), MeshMaterial3d(material), tag(Srgba::WHITE, 0.0));
    commands.spawn((EnvironmentPart, Backdrop::Sky, drawn, NotShadowCaster, NotShadowReceiver));

    let Some(color) = atmosphere.ground else { return };
    let texture = grass.get_or_insert_with(|| stores.images.add(textures::ground(*renderer))).clone();
    let material = StandardMaterial {
        base_color_texture: Some(texture),
        perceptual_roughness: 1.0,
        reflectance: 0.1,
        ..default()
    };
    let floor = floor(atmosphere.fog_m.1 + crate::options::DISTANCE_RANGE_M.1);
    let drawn =
        (Mesh3d(stores.meshes.add(floor)), MeshMaterial3d(stores.material(material)), tag(color, 0.0));
    commands.spawn((EnvironmentPart, Backdrop::Ground, drawn, NotShadowCaster));
}

/// The upper half of a sphere. Below the horizon there is only the clear colour, which costs nothing to draw.
fn dome(rings: u32) -> Mesh {
    let mut strip = Plane3d::new(Vec3::Y, Vec2::splat(0.5))
        .mesh()
        .subdivisions_x(4 * rings - 1)
        .subdivisions_z(rings - 1)
        .build();
    if let Some(VertexAttributeValues::Float32x3(positions)) = strip.attribute_mut(Mesh::ATTRIBUTE_POSITION) {
        for position in positions {
            // The rings are closest at the horizon, where clouds are smallest.
            let (up, out) = ((position[2] + 0.5).powf(1.5) * FRAC_PI_2).sin_cos();
            let level = Vec2::from_angle(position[0] * TAU) * out;
            *position = [level.x, up, level.y];
        }
    }
    strip
}

/// A square of whole copies of the ground's pattern, which reaches at least this far each way.
fn floor(reach_m: f32) -> Mesh {
    let periods = (reach_m / GROUND_PERIOD_M).ceil() + 1.0;
    let mut square =
        Plane3d::new(Vec3::Y, Vec2::splat(periods * GROUND_PERIOD_M)).mesh().subdivisions(7).build();
    if let Some(VertexAttributeValues::Float32x2(uvs)) = square.attribute_mut(Mesh::ATTRIBUTE_UV_0) {
        uvs.as_flattened_mut().iter_mut().for_each(|share| *share *= 2.0 * periods);
    }
    painted(square, |_| Color::WHITE)
}

/// Keeps the sky and the endless ground round the camera, and the fog as far beyond the avatar as it was.
fn follow_camera(
    (frame, atmosphere): (Res<Frame>, Res<ResolvedAtmosphere>),
    camera: Single<(&Transform, &mut DistanceFog), With<Camera>>,
    mut backdrops: Query<(&Backdrop, &mut Transform), Without<Camera>>,
) {
    let (camera, mut fog) = camera.into_inner();
    let behind_m =
        frame.avatar.map_or(0.0, |avatar| frame.local(avatar.pose.position).distance(camera.translation));
    let (start, end) = (behind_m + atmosphere.fog_m.0, behind_m + atmosphere.fog_m.1);
    (fog.color, fog.falloff) =
        (atmosphere.fog.into(), FogFalloff::Linear { start, end: end.max(start + 0.1) });
    for (backdrop, mut transform) in &mut backdrops {
        transform.set_if_neq(if *backdrop == Backdrop::Sky {
            Transform::from_translation(camera.translation).with_scale(Vec3::splat(end * 4.0))
        } else {
            let centre = (camera.translation / GROUND_PERIOD_M).round() * GROUND_PERIOD_M;
            Transform::from_translation(centre.with_y(frame.local(default()).y - GROUND_SINK_M))
        });
    }
}
