//! The camera: behind the avatar, coming closer when a wall or a hill is in the way, or in its head.

mod ride;

use std::f32::consts::{PI, TAU};

use dee_model::catalog::{BodyKind, EntityType};
use dee_model::space::{Pose, Vector};
use glam::{EulerRot, Quat, Vec2, Vec3};

use self::ride::Ride;
use crate::avatar::Situation;
use crate::draw_list;
use crate::frame::{Body, Frame};
use crate::input::{Action, Input};
use crate::settings::Settings;
use crate::transform::{Transform, widen};

pub const DISTANCE_RANGE_M: (f32, f32) = (1.5, 60.0);
pub const PITCH_RANGE_DEGREES: (f32, f32) = (-85.0, 85.0);
const NEAR_M: f32 = 0.1;
/// The field of view across the viewport's shorter side, unless that would make it too tall.
const FOV_DEGREES: f32 = 55.0;
const MAX_VERTICAL_FOV_DEGREES: f32 = 80.0;
const STICK_RADIANS_PER_S: f32 = 3.3;
const ZOOM_NOTCHES_PER_S: f32 = 10.0;
const DISTANCE_PER_NOTCH: f32 = 0.88;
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

/// Where the camera is at first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraStart {
    /// To the left of -Z.
    pub yaw_degrees: f32,
    /// Downward.
    pub pitch_degrees: f32,
    pub distance_m: f32,
    pub first_person: bool,
}

impl Default for CameraStart {
    fn default() -> Self {
        Self { yaw_degrees: 0.0, pitch_degrees: 20.0, distance_m: 7.0, first_person: false }
    }
}

pub struct Camera {
    yaw: f32,
    /// How far it looks down.
    pitch: f32,
    distance_m: f32,
    /// How far back there is room to go.
    room_m: f32,
    height_m: f64,
    first_person: bool,
    portrait: bool,
    ride: Ride,
    /// Where it is, if it has left the avatar.
    flying: Option<Vector>,
    /// Relative to the frame's origin.
    transform: Transform,
    viewport: Vec2,
}

// Where the player wants it.
impl Camera {
    pub fn new(start: CameraStart) -> Self {
        Self {
            yaw: start.yaw_degrees.to_radians(),
            pitch: start.pitch_degrees.to_radians(),
            distance_m: start.distance_m,
            room_m: start.distance_m,
            height_m: 0.0,
            first_person: start.first_person,
            portrait: false,
            ride: Ride::default(),
            flying: None,
            transform: Transform::IDENTITY,
            viewport: Vec2::ZERO,
        }
    }

    /// Turns, zooms and changes the view as the player asks.
    pub fn steer(&mut self, input: &Input, settings: &Settings, seconds: f32) {
        let (actions, gestures) = (input.actions(), input.gestures());
        let stick = actions.look * Vec2::new(1.0, -0.6) * STICK_RADIANS_PER_S * seconds;
        let radians = (stick + gestures.turn) * settings.sensitivity;
        if radians != Vec2::ZERO {
            self.ride.note_look();
        }
        self.turn(-radians.x, if settings.invert_look { -radians.y } else { radians.y });
        let keyed = actions.axis(Action::ZoomOut, Action::ZoomIn) * ZOOM_NOTCHES_PER_S * seconds;
        let factor = ((gestures.zoom_notches + keyed) * DISTANCE_PER_NOTCH.ln() - gestures.spread).exp();
        self.distance_m = (self.distance_m * factor).clamp(DISTANCE_RANGE_M.0, DISTANCE_RANGE_M.1);
        if actions.pressed(Action::View) {
            self.change_view();
        }
    }

    /// Turns left and tilts down, in radians.
    fn turn(&mut self, yaw: f32, pitch: f32) {
        self.yaw = (self.yaw + yaw) % TAU;
        let (lowest, highest) = PITCH_RANGE_DEGREES;
        let lowest = if self.first_person || self.is_flying() { lowest } else { LOWEST_BEHIND_DEGREES };
        self.pitch = (self.pitch + pitch).clamp(lowest.to_radians(), highest.to_radians());
    }

    /// Goes into the avatar's head, or out of it.
    pub fn change_view(&mut self) {
        self.first_person ^= true;
        self.pitch = if self.first_person { 0.0 } else { 0.35 };
    }

    /// Has it face the avatar from close by, and leave room beside or below it for the wardrobe.
    pub fn set_portrait(&mut self, portrait: bool) {
        self.portrait = portrait;
    }

    /// Has it leave the avatar for a place in the world, or return.
    pub fn set_flying(&mut self, position: Option<Vector>) {
        self.flying = position;
    }

    pub fn flying(&self) -> Option<Vector> {
        self.flying
    }

    pub fn is_flying(&self) -> bool {
        self.flying.is_some()
    }

    pub fn is_first_person(&self) -> bool {
        self.first_person && !self.portrait && !self.is_flying()
    }

    pub fn is_inside_avatar(&self) -> bool {
        self.room_m < 0.7 && !self.is_flying()
    }

    /// The direction along the ground that is so far to its right and ahead of it.
    pub fn along_ground(&self, right_and_forward: Vec2) -> Vec3 {
        Quat::from_rotation_y(self.yaw) * Vec3::new(right_and_forward.x, 0.0, -right_and_forward.y)
    }

    fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-self.pitch)
    }
}

// Where it is.
impl Camera {
    pub(crate) fn follow(&mut self, frame: &Frame, situation: &Situation, viewport: Vec2) {
        self.viewport = viewport;
        if let Some(position) = self.flying {
            self.transform =
                Transform::from_translation(frame.local(position)).with_rotation(self.rotation());
        } else if let Some(avatar) = frame.avatar {
            self.yaw += self.ride.follow(frame, situation, self.yaw, self.first_person);
            self.transform = self.behind(&avatar, situation.top_m, frame);
        } else if frame.world.is_none() {
            let drift = Quat::from_euler(EulerRot::YXZ, frame.elapsed.as_secs_f32() * 0.015, 0.15, 0.0);
            self.transform = Transform::from_translation(Vec3::Y * 3.0).with_rotation(drift);
        }
    }

    /// `top` is how far the top of the avatar is above its centre.
    fn behind(&mut self, avatar: &Body, top: f64, frame: &Frame) -> Transform {
        let (share, rotation, wanted_m, aside) = if self.portrait {
            let facing = frame.transform(&avatar.pose).rotation
                * Quat::from_euler(EulerRot::YXZ, PI + 0.3, -0.12, 0.0);
            let is_upright = self.viewport.x < self.viewport.y;
            let aside = if is_upright { Quat::from_rotation_x(-0.36) } else { Quat::from_rotation_y(0.3) };
            (0.15, facing, top as f32 * 3.6, aside)
        } else if self.first_person {
            (0.7, self.rotation(), 0.0, Quat::IDENTITY)
        } else {
            (
                0.7,
                self.rotation(),
                self.distance_m + self.ride.extra_m(),
                Quat::from_rotation_x(LOOK_ABOVE_RADIANS),
            )
        };
        let mut head = avatar.pose.position + Vector::y() * top * share;
        let lag_m = (self.height_m - head.y) * (-RISE_RATE * f64::from(frame.delta_s)).exp();
        head.y += lag_m.min(top * 0.15).max(-MAX_LAG_M);
        self.height_m = head.y;
        let room_m = room_behind(frame, head, rotation, wanted_m);
        self.room_m = room_m - (room_m - self.room_m).max(0.0) * (-RETREAT_RATE * frame.delta_s).exp();
        let mut position = head + widen(rotation * Vec3::Z * self.room_m);
        if let Some(floor) = floor_under(frame, position).filter(|_| frame.land.is_some()) {
            position.y = position.y.max(floor + f64::from(CLEARANCE_M));
        }
        Transform::from_translation(frame.local(position)).with_rotation(rotation * aside)
    }

    pub fn eye(&self, frame: &Frame) -> Vector {
        frame.global(self.transform.translation)
    }
}

// What it sees. Points of the viewport are in logical pixels from its top left corner.
impl Camera {
    pub fn viewport(&self) -> Vec2 {
        self.viewport
    }

    pub fn lens(&self) -> draw_list::Camera {
        let vertical_fov_radians = 2.0 * self.top_slope().atan();
        draw_list::Camera { transform: self.transform, vertical_fov_radians, near_m: NEAR_M }
    }

    /// The tangent of half the vertical field of view.
    fn top_slope(&self) -> f32 {
        let slope = |degrees: f32| (degrees.to_radians() / 2.0).tan();
        let tallness = (self.viewport.y / self.viewport.x).max(1.0);
        (slope(FOV_DEGREES) * tallness).min(slope(MAX_VERTICAL_FOV_DEGREES))
    }

    /// `None` while the viewport has no size.
    fn focal_length_pixels(&self) -> Option<f32> {
        (self.viewport.min_element() > 0.0).then(|| self.viewport.y / 2.0 / self.top_slope())
    }

    /// The start, on the near plane, and the direction of the ray through a point of the viewport.
    pub fn ray(&self, frame: &Frame, at: Vec2) -> Option<(Vector, Vector)> {
        let slopes = (at - self.viewport / 2.0) / self.focal_length_pixels()?;
        let along = self.transform.rotation * Vec3::new(slopes.x, -slopes.y, -1.0);
        Some((frame.global(self.transform.translation + along * NEAR_M), widen(along).normalize()))
    }

    /// Where a point of the world is drawn, if it is in front of the camera.
    pub fn project(&self, frame: &Frame, point: Vector) -> Option<Vec2> {
        let seen = self.transform.rotation.inverse() * (frame.local(point) - self.transform.translation);
        let pixels = Vec2::new(seen.x, -seen.y) / -seen.z * self.focal_length_pixels()?;
        (-seen.z >= NEAR_M).then_some(self.viewport / 2.0 + pixels)
    }
}

/// The height of the flat ground, or of the highest land that a camera's near plane could touch, if there is either.
pub(crate) fn floor_under(frame: &Frame, at: Vector) -> Option<f64> {
    let Some(land) = &frame.land else { return frame.world.as_ref()?.ground.then_some(0.0) };
    let aside = f64::from(CLEARANCE_M);
    let corners = [(-aside, -aside), (-aside, aside), (aside, -aside), (aside, aside), (0.0, 0.0)];
    corners.into_iter().map(|(x, z)| land.height(at.x + x, at.z + z)).reduce(f64::max)
}

/// How far the camera can back away from `head`, judged by rays to its middle and its four corners.
fn room_behind(frame: &Frame, head: Vector, rotation: Quat, wanted_m: f32) -> f32 {
    let back = widen(rotation * Vec3::Z).normalize();
    let mut room_m = f64::from(wanted_m + CLEARANCE_M);
    if frame.world.as_ref().is_some_and(|world| world.ground) && back.y < 0.0 {
        room_m = room_m.min((head.y - f64::from(CLEARANCE_M)).max(0.0) / -back.y);
    }
    let below_head = head - Vector::y() * f64::from(CLEARANCE_M);
    if let Some((metres, _)) = frame.land.as_ref().and_then(|land| land.cast_ray(below_head, back, room_m)) {
        room_m = metres;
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
