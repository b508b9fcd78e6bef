//! What surrounds the entities: sun, sky, fog and ground.

use std::f32::consts::FRAC_PI_2;

use bevy::light::{
    CascadeShadowConfigBuilder, DirectionalLightShadowMap, NotShadowCaster, NotShadowReceiver,
};
use bevy::math::Affine2;
use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;

use crate::Stage;
use crate::frame::Frame;
use crate::graphics::Renderer;
use crate::meshes::painted;
use crate::options::Quality;
use crate::textures::{self, GROUND_PERIOD_M};

/// The colour of the horizon, and so of whatever fades into it.
pub(crate) const HAZE: Color = Color::srgb(0.80, 0.87, 0.93);
const ZENITH: Color = Color::srgb(0.22, 0.46, 0.84);
const GRASS: Color = Color::srgb(0.46, 0.61, 0.36);
const TOWARD_SUN: Vec3 = Vec3::new(0.52, 0.66, 0.54);
/// Keeps the ground from flickering through a floor that is laid flush with it.
const GROUND_SINK_M: f32 = 0.004;
/// How many view distances away the fog begins, and hides everything.
const FOG_VIEWS: (f32, f32) = (0.6, 1.45);

#[derive(Component)]
struct Sky;

#[derive(Component)]
struct Ground;

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(HAZE))
        .add_systems(Startup, (spawn_lights, spawn_sky, spawn_ground))
        .add_systems(Update, follow_camera.in_set(Stage::Draw));
}

/// With Bevy's default exposure these add up to about 1, so a lit face has the colour that its designer chose.
fn spawn_lights(mut commands: Commands, quality: Res<Quality>) {
    let (num_cascades, maximum_distance, size) = match *quality {
        Quality::High => (3, 70.0, 2048),
        Quality::Low => (1, 28.0, 1024),
    };
    commands.insert_resource(DirectionalLightShadowMap { size });
    commands.insert_resource(GlobalAmbientLight {
        color: Color::srgb(0.9, 0.94, 1.0),
        brightness: 720.0,
        ..default()
    });
    let sun = Color::srgb(1.0, 0.96, 0.87);
    commands.spawn((
        DirectionalLight { color: sun, illuminance: 2800.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder {
            num_cascades,
            maximum_distance,
            first_cascade_far_bound: 14.0,
            ..default()
        }
        .build(),
        Transform::default().looking_to(-TOWARD_SUN, Vec3::Y),
    ));
    // Without a second light, every face in shade would be the same flat colour.
    commands.spawn((
        DirectionalLight { color: Color::srgb(0.88, 0.92, 1.0), illuminance: 800.0, ..default() },
        Transform::default().looking_to(Vec3::new(0.8, -0.3, 0.45), Vec3::Y),
    ));
}

fn spawn_sky(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let dome = painted(dome(), sky_color);
    let material = StandardMaterial { unlit: true, fog_enabled: false, cull_mode: None, ..default() };
    commands.spawn((
        Sky,
        Mesh3d(meshes.add(dome)),
        MeshMaterial3d(materials.add(material)),
        NotShadowCaster,
        NotShadowReceiver,
    ));
}

/// The upper half of a sphere. Below the horizon there is only the clear colour, which costs nothing to draw.
fn dome() -> Mesh {
    let mut square = Plane3d::new(Vec3::Y, Vec2::ONE).mesh().subdivisions(95).build();
    if let Some(VertexAttributeValues::Float32x3(positions)) = square.attribute_mut(Mesh::ATTRIBUTE_POSITION)
    {
        for position in positions {
            let flat = Vec3::from(*position);
            let (out, up) = (flat.abs().max_element() * FRAC_PI_2).sin_cos();
            *position = (flat.normalize_or_zero() * out + Vec3::Y * up).into();
        }
    }
    square
}

fn sky_color(direction: Vec3) -> Color {
    let height = direction.y.max(0.0);
    let blue = HAZE.mix(&ZENITH, 1.0 - (1.0 - height).powi(4));
    let overhead = direction.xz() / (height + 0.3) / 6.0;
    let cloud = ((textures::clouds(overhead, 10) - 0.52) * 4.5).clamp(0.0, 0.85) * (height * 7.0).min(1.0);
    let glare = direction.dot(TOWARD_SUN.normalize()).max(0.0).powi(48);
    blue.mix(&Color::WHITE, cloud).mix(&Color::srgb(1.0, 0.98, 0.9), glare)
}

fn spawn_ground(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut images: ResMut<Assets<Image>>,
    renderer: Res<Renderer>,
) {
    let material = StandardMaterial {
        base_color: GRASS,
        base_color_texture: Some(images.add(textures::ground(*renderer))),
        perceptual_roughness: 1.0,
        reflectance: 0.1,
        ..default()
    };
    let square = Plane3d::new(Vec3::Y, Vec2::splat(0.5)).mesh().subdivisions(7);
    commands.spawn((
        Ground,
        Mesh3d(meshes.add(square)),
        MeshMaterial3d(materials.add(material)),
        NotShadowCaster,
        Visibility::Hidden,
    ));
}

type Grounds<'a> = (&'a mut Transform, &'a mut Visibility, &'a MeshMaterial3d<StandardMaterial>);
type OnlyGround = (With<Ground>, Without<Sky>, Without<Camera>);

/// Keeps the sky and the endless ground round the camera, and the fog at the edge of the view.
fn follow_camera(
    frame: Res<Frame>,
    camera: Single<(&Transform, &mut DistanceFog), With<Camera>>,
    mut sky: Single<&mut Transform, (With<Sky>, Without<Camera>)>,
    ground: Single<Grounds, OnlyGround>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let (camera, mut fog) = camera.into_inner();
    let (mut ground, mut visibility, material) = ground.into_inner();
    let view_m = frame.world.as_ref().map_or(50.0, |world| world.view_distance as f32);
    let behind_m =
        frame.avatar.map_or(0.0, |avatar| frame.local(avatar.pose.position).distance(camera.translation));
    let (start, end) = (behind_m + view_m * FOG_VIEWS.0, behind_m + view_m * FOG_VIEWS.1);
    fog.falloff = FogFalloff::Linear { start, end };
    **sky = Transform::from_translation(camera.translation).with_scale(Vec3::splat(end * 4.0));

    let has_ground = frame.world.as_ref().is_some_and(|world| world.ground);
    visibility.set_if_neq(if has_ground { Visibility::Visible } else { Visibility::Hidden });
    let periods = 2.0 * ((end / GROUND_PERIOD_M).ceil() + 1.0);
    let scale = Vec3::new(periods * GROUND_PERIOD_M, 1.0, periods * GROUND_PERIOD_M);
    if ground.scale != scale
        && let Some(mut material) = materials.get_mut(material)
    {
        material.uv_transform = Affine2::from_scale(Vec2::splat(periods));
    }
    let centre = (camera.translation / GROUND_PERIOD_M).round() * GROUND_PERIOD_M;
    let height = frame.local(default()).y - GROUND_SINK_M;
    *ground = Transform::from_translation(centre.with_y(height)).with_scale(scale);
}
