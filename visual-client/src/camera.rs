//! The third-person camera, which orbits the avatar and comes closer when a wall is in the way.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::ShadowFilteringMethod;
use bevy::light::cluster::ClusterConfig;
use bevy::prelude::*;
use dee_protocol::catalog::{EntityType, Kind};
use dee_protocol::space::{Pose, Vector};

use crate::Stage;
use crate::environment::HAZE;
use crate::frame::{Body, Frame, widen};
use crate::options::{Options, Quality};

pub(crate) const DISTANCE_RANGE_M: (f32, f32) = (1.5, 60.0);
pub(crate) const PITCH_RANGE_DEGREES: (f32, f32) = (-35.0, 85.0);
/// How far the camera keeps from walls and the ground: more than its near plane reaches.
const CLEARANCE_M: f32 = 0.2;
/// It looks over the avatar's head, since there is more to see ahead than underfoot.
const LOOK_ABOVE_RADIANS: f32 = 0.12;
/// How quickly it backs away again once a wall has passed.
const RETREAT_RATE: f32 = 5.0;

/// Where the player wants the camera.
#[derive(Resource)]
pub(crate) struct Orbit {
    yaw: f32,
    /// How far it looks down.
    pitch: f32,
    distance_m: f32,
    /// How far back there is room to go.
    room_m: f32,
}

impl Orbit {
    /// Turns left and tilts down, in radians.
    pub(crate) fn turn(&mut self, yaw: f32, pitch: f32) {
        self.yaw = (self.yaw + yaw) % std::f32::consts::TAU;
        let (lowest, highest) = PITCH_RANGE_DEGREES;
        self.pitch = (self.pitch + pitch).clamp(lowest.to_radians(), highest.to_radians());
    }

    pub(crate) fn zoom(&mut self, factor: f32) {
        self.distance_m = (self.distance_m * factor).clamp(DISTANCE_RANGE_M.0, DISTANCE_RANGE_M.1);
    }

    /// The way that it faces, along the ground.
    pub(crate) fn heading(&self) -> Quat {
        Quat::from_rotation_y(self.yaw)
    }

    pub(crate) fn is_inside_avatar(&self) -> bool {
        self.room_m < 0.9
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, follow_avatar.in_set(Stage::Camera));
}

fn spawn(mut commands: Commands, options: Res<Options>, quality: Res<Quality>) {
    let (yaw, pitch) = (options.look.0.to_radians(), options.look.1.to_radians());
    commands.insert_resource(Orbit { yaw, pitch, distance_m: options.distance, room_m: options.distance });
    let lens = PerspectiveProjection { fov: 55_f32.to_radians(), far: 1e5, ..default() };
    commands.spawn((
        Camera3d::default(),
        Projection::Perspective(lens),
        Tonemapping::None,
        DistanceFog { color: HAZE, ..default() },
        // Clusters sort point lights, of which there are none.
        ClusterConfig::Single,
        IsDefaultUiCamera,
        Transform::from_xyz(0.0, 3.0, 0.0),
        match *quality {
            Quality::High => (Msaa::Sample4, ShadowFilteringMethod::Gaussian),
            Quality::Low => (Msaa::Off, ShadowFilteringMethod::Hardware2x2),
        },
    ));
}

fn follow_avatar(
    frame: Res<Frame>,
    time: Res<Time<Real>>,
    mut orbit: ResMut<Orbit>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let Some(avatar) = frame.avatar else { return };
    let top = frame.type_of(&avatar).map_or(0.0, |entity_type| entity_type.bounds(&Pose::default()).max.y);
    let head = avatar.pose.position + Vector::y() * top * 0.7;
    let rotation = orbit.heading() * Quat::from_rotation_x(-orbit.pitch);
    let room_m = room_behind(&frame, head, rotation, orbit.distance_m);
    orbit.room_m.smooth_nudge(&room_m, RETREAT_RATE, time.delta_secs());
    orbit.room_m = orbit.room_m.min(room_m);
    let position = frame.local(head) + rotation * Vec3::Z * orbit.room_m;
    **camera = Transform::from_translation(position)
        .with_rotation(rotation * Quat::from_rotation_x(LOOK_ABOVE_RADIANS));
}

/// How far the camera can back away from `head`, judged by rays to its middle and its four corners.
fn room_behind(frame: &Frame, head: Vector, rotation: Quat, wanted_m: f32) -> f32 {
    let back = widen(rotation * Vec3::Z).normalize();
    let mut room_m = f64::from(wanted_m + CLEARANCE_M);
    if frame.world.as_ref().is_some_and(|world| world.ground) && back.y < 0.0 {
        room_m = room_m.min((head.y - f64::from(CLEARANCE_M)).max(0.0) / -back.y);
    }
    let corners = [(0.0, 0.0), (-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)]
        .map(|(x, y)| head + widen(rotation * Vec3::new(x, y, 0.0) * CLEARANCE_M * 0.6));
    for body in frame.bodies.iter().filter(|body| stops_camera(frame, body)) {
        for from in corners {
            room_m = frame.cast_ray(body, from, back, room_m).unwrap_or(room_m);
        }
    }
    (room_m as f32 - CLEARANCE_M).max(0.0)
}

/// Loose things and posts pass through the picture, since a camera that dodged them would never be still.
fn stops_camera(frame: &Frame, body: &Body) -> bool {
    const POST_WIDTH_M: f64 = 0.6;
    let is_wide = |entity_type: &EntityType| {
        let bounds = entity_type.bounds(&Pose::default());
        (bounds.max - bounds.min).xz().max() > POST_WIDTH_M
    };
    matches!(frame.kind_of(body), Some(Kind::Fixed | Kind::Hinge { .. } | Kind::Slider { .. }))
        && frame.type_of(body).is_some_and(is_wide)
}
