//! The camera: behind the avatar, coming closer when a wall is in the way, or in its head.

use std::f32::consts::{PI, TAU};

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::ShadowFilteringMethod;
use bevy::light::cluster::ClusterConfig;
use bevy::prelude::*;
use dee_model::catalog::{BodyKind, EntityType};
use dee_model::space::{Pose, Vector};

use crate::frame::{Body, Frame, widen};
use crate::options::{DISTANCE_RANGE_M, Options, PITCH_RANGE_DEGREES};
use crate::quality::Quality;
use crate::schedule::FrameStage;

/// How far a camera behind the avatar can look up before it would be under its feet.
const LOWEST_BEHIND_DEGREES: f32 = -35.0;
/// How far the camera keeps from walls and the ground: more than its near plane reaches.
const CLEARANCE_M: f32 = 0.2;
/// It looks over the avatar's head, since there is more to see ahead than underfoot.
const LOOK_ABOVE_RADIANS: f32 = 0.12;
/// How quickly it backs away again once a wall has passed.
const RETREAT_RATE: f32 = 5.0;
/// How quickly it follows the avatar up a step or a jump.
const RISE_RATE: f64 = 14.0;
/// How far below or above the avatar's head it may lag in doing so.
const MAX_LAG_M: f64 = 0.3;

/// Where the player wants the camera.
#[derive(Resource)]
pub(crate) struct Orbit {
    yaw: f32,
    /// How far it looks down.
    pitch: f32,
    distance_m: f32,
    /// How far back there is room to go.
    room_m: f32,
    height_m: f64,
    first_person: bool,
    /// Whether it faces the avatar from close by, with the avatar on the right of the picture.
    pub(crate) portrait: bool,
    /// Where it is, if it has left the avatar.
    pub(crate) flying: Option<Vector>,
}

impl Orbit {
    /// Turns left and tilts down, in radians.
    pub(crate) fn turn(&mut self, yaw: f32, pitch: f32) {
        self.yaw = (self.yaw + yaw) % TAU;
        let (lowest, highest) = PITCH_RANGE_DEGREES;
        let lowest = if self.first_person || self.flying.is_some() { lowest } else { LOWEST_BEHIND_DEGREES };
        self.pitch = (self.pitch + pitch).clamp(lowest.to_radians(), highest.to_radians());
    }

    pub(crate) fn zoom(&mut self, factor: f32) {
        self.distance_m = (self.distance_m * factor).clamp(DISTANCE_RANGE_M.0, DISTANCE_RANGE_M.1);
    }

    /// Goes into the avatar's head, or out of it.
    pub(crate) fn change_view(&mut self) {
        self.first_person ^= true;
        self.pitch = if self.first_person { 0.0 } else { 0.35 };
    }

    /// The way that it faces, along the ground.
    pub(crate) fn heading(&self) -> Quat {
        Quat::from_rotation_y(self.yaw)
    }

    pub(crate) fn rotation(&self) -> Quat {
        self.heading() * Quat::from_rotation_x(-self.pitch)
    }

    pub(crate) fn is_first_person(&self) -> bool {
        self.first_person && !self.portrait && self.flying.is_none()
    }

    pub(crate) fn is_inside_avatar(&self) -> bool {
        self.room_m < 0.7 && self.flying.is_none()
    }
}

pub(crate) fn plugin(app: &mut App) {
    let systems = (follow_quality.run_if(resource_changed::<Quality>), follow_avatar);
    app.add_systems(Startup, spawn).add_systems(Update, systems.in_set(FrameStage::Camera));
}

fn spawn(mut commands: Commands, options: Res<Options>) {
    commands.insert_resource(Orbit {
        yaw: options.look.0.to_radians(),
        pitch: options.look.1.to_radians(),
        distance_m: options.distance,
        room_m: options.distance,
        height_m: 0.0,
        first_person: options.first_person,
        portrait: false,
        flying: None,
    });
    let lens = PerspectiveProjection { fov: 55_f32.to_radians(), far: 1e5, ..default() };
    commands.spawn((
        Camera3d::default(),
        Projection::Perspective(lens),
        Tonemapping::None,
        DistanceFog::default(),
        IsDefaultUiCamera,
    ));
}

fn follow_quality(mut commands: Commands, quality: Res<Quality>, camera: Single<Entity, With<Camera>>) {
    commands.entity(*camera).insert(match *quality {
        Quality::High => (Msaa::Sample4, ShadowFilteringMethod::Gaussian, ClusterConfig::default()),
        Quality::Medium => (Msaa::Sample4, ShadowFilteringMethod::Hardware2x2, ClusterConfig::default()),
        Quality::Low | Quality::Lowest => {
            (Msaa::Off, ShadowFilteringMethod::Hardware2x2, ClusterConfig::Single)
        }
    });
}

fn follow_avatar(
    frame: Res<Frame>,
    time: Res<Time<Real>>,
    mut orbit: ResMut<Orbit>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    if let Some(position) = orbit.flying {
        **camera = Transform::from_translation(frame.local(position)).with_rotation(orbit.rotation());
    } else if let Some(avatar) = frame.avatar {
        **camera = behind(&avatar, &frame, &mut orbit, time.delta_secs());
    } else if frame.world.is_none() {
        let drift = Quat::from_euler(EulerRot::YXZ, time.elapsed_secs() * 0.015, 0.15, 0.0);
        **camera = Transform::from_xyz(0.0, 3.0, 0.0).with_rotation(drift);
    }
}

fn behind(avatar: &Body, frame: &Frame, orbit: &mut Orbit, seconds: f32) -> Transform {
    let top = frame.type_of(avatar).map_or(0.0, |entity_type| entity_type.bounds(&Pose::default()).max.y);
    let (share, rotation, wanted_m, aside) = if orbit.portrait {
        let facing =
            frame.transform(&avatar.pose).rotation * Quat::from_euler(EulerRot::YXZ, PI + 0.3, -0.12, 0.0);
        (0.15, facing, top as f32 * 3.6, Quat::from_rotation_y(0.3))
    } else if orbit.first_person {
        (0.7, orbit.rotation(), 0.0, Quat::IDENTITY)
    } else {
        (0.7, orbit.rotation(), orbit.distance_m, Quat::from_rotation_x(LOOK_ABOVE_RADIANS))
    };
    let mut head = avatar.pose.position + Vector::y() * top * share;
    let lag_m = (orbit.height_m - head.y) * (-RISE_RATE * f64::from(seconds)).exp();
    head.y += lag_m.min(top * 0.15).max(-MAX_LAG_M);
    orbit.height_m = head.y;
    let room_m = room_behind(frame, head, rotation, wanted_m);
    orbit.room_m.smooth_nudge(&room_m, RETREAT_RATE, seconds);
    orbit.room_m = orbit.room_m.min(room_m);
    let position = frame.local(head) + rotation * Vec3::Z * orbit.room_m;
    Transform::from_translation(position).with_rotation(rotation * aside)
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
    let is_near = |body: &Body| (body.pose.position - head).norm() < body.reach_m + f64::from(wanted_m) + 1.0;
    for body in frame.bodies.iter().filter(|body| is_near(body) && stops_camera(frame, body)) {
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
    matches!(frame.kind_of(body), Some(BodyKind::Fixed | BodyKind::Hinge { .. } | BodyKind::Slider { .. }))
        && frame.type_of(body).is_some_and(|it| it.visual.is_some() && is_wide(it))
}
