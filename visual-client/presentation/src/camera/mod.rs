//! The camera: behind the avatar, in its head, above it or beside it, as the game and the player ask.

mod cut_scene;
mod obstacles;
mod ride;

use std::f32::consts::{PI, TAU};

use dee_model::camera::{CameraMode, CameraSettings};
use dee_model::color::Color;
use dee_model::space::Vector;
use dee_replica::Replica;
use glam::{EulerRot, Quat, Vec2, Vec3};

use self::cut_scene::CutScene;
pub(crate) use self::obstacles::floor_under;
use self::obstacles::{CLEARANCE_M, room_behind};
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
/// From nearer than this, the avatar would fill the view, and is not drawn.
const INSIDE_AVATAR_M: f32 = 0.7;
/// How far ahead a camera in the avatar's head is taken to be looking.
const FOCUS_AHEAD_M: f32 = 10.0;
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

impl CameraStart {
    fn of(mode: CameraMode) -> Self {
        let (pitch_degrees, distance_m) = match mode {
            CameraMode::Orbit => return Self::default(),
            CameraMode::First => return Self { pitch_degrees: 0.0, first_person: true, ..Self::default() },
            CameraMode::Chase => (14.0, 5.0),
            CameraMode::Top => (62.0, 16.0),
            CameraMode::Side => (0.0, 12.0),
        };
        Self { pitch_degrees, distance_m, ..Self::default() }
    }
}

pub struct Camera {
    /// What the game asks of it.
    settings: CameraSettings,
    cut_scene: CutScene,
    yaw: f32,
    /// How far it looks down.
    pitch: f32,
    distance_m: f32,
    /// How far back there is room to go.
    room_m: f32,
    height_m: f64,
    first_person: bool,
    portrait: bool,
    is_walking: bool,
    is_inside_avatar: bool,
    ride: Ride,
    /// Where it is, if it has left the avatar.
    flying: Option<Vector>,
    /// Relative to the frame's origin.
    transform: Transform,
    viewport: Vec2,
}

// Where the game and the player want it.
impl Camera {
    pub fn new(start: CameraStart) -> Self {
        Self {
            settings: CameraSettings::default(),
            cut_scene: CutScene::default(),
            yaw: start.yaw_degrees.to_radians(),
            pitch: start.pitch_degrees.to_radians(),
            distance_m: start.distance_m,
            room_m: start.distance_m,
            height_m: 0.0,
            first_person: start.first_person,
            portrait: false,
            is_walking: false,
            is_inside_avatar: false,
            ride: Ride::default(),
            flying: None,
            transform: Transform::IDENTITY,
            viewport: Vec2::ZERO,
        }
    }

    /// Follows the game's settings and timeline. The player's own view is undone only by a change in those settings.
    pub(crate) fn read(&mut self, replica: &Replica, frame: &Frame) {
        self.cut_scene.read(replica.personal().camera_playback.as_ref(), frame.now);
        // Without an avatar, its type's camera is not known.
        if frame.avatar.is_some() {
            self.set(replica.camera());
        }
    }

    /// Drops what the game that has been left asked of it.
    pub(crate) fn forget(&mut self) {
        self.set(CameraSettings::default());
        (self.cut_scene, self.flying) = Default::default();
    }

    fn set(&mut self, settings: CameraSettings) {
        let (old_mode, old) = (self.mode(), std::mem::replace(&mut self.settings, settings));
        let start = CameraStart::of(self.mode());
        if self.mode() != old_mode || self.is_locked() && old.locked != settings.locked {
            (self.pitch, self.first_person) = (start.pitch_degrees.to_radians(), start.first_person);
            self.yaw = if self.is_outside() { 0.0 } else { self.yaw };
        } else if settings.distance == old.distance {
            return;
        }
        self.distance_m = settings.distance.map_or(start.distance_m, |metres| metres as f32);
    }

    fn mode(&self) -> CameraMode {
        self.settings.mode.unwrap_or_default()
    }

    fn is_locked(&self) -> bool {
        self.settings.locked == Some(true)
    }

    /// Whether it watches from outside the scene, so that it neither dodges walls nor swings after a vehicle.
    fn is_outside(&self) -> bool {
        matches!(self.mode(), CameraMode::Top | CameraMode::Side)
    }

    /// Turns, zooms and changes the view as the player asks.
    pub fn steer(&mut self, input: &Input, settings: &Settings, seconds: f32) {
        let (actions, gestures) = (input.actions(), input.gestures());
        let stick = actions.look * Vec2::new(1.0, -0.6) * STICK_RADIANS_PER_S * seconds;
        let radians = (stick + gestures.turn) * settings.sensitivity;
        let radians = Vec2::new(-radians.x, if settings.invert_look { -radians.y } else { radians.y });
        self.is_walking = actions.walk != Vec2::ZERO;
        let radians = match self.mode() {
            _ if self.is_flying() => radians,
            _ if self.is_in_cut_scene() => return,
            _ if self.first_person => radians,
            _ if self.is_locked() => Vec2::ZERO,
            CameraMode::Side => Vec2::ZERO,
            CameraMode::Top => radians * Vec2::X,
            _ => radians,
        };
        if radians != Vec2::ZERO {
            self.ride.note_look();
        }
        self.turn(radians.x, radians.y);
        if self.is_locked() {
            return;
        }
        let keyed = actions.axis(Action::ZoomOut, Action::ZoomIn) * ZOOM_NOTCHES_PER_S * seconds;
        let factor = ((gestures.zoom_notches + keyed) * DISTANCE_PER_NOTCH.ln() - gestures.spread).exp();
        let (nearest_m, furthest_m) = DISTANCE_RANGE_M;
        let given_m = self.settings.distance.map_or(nearest_m, |metres| metres as f32);
        self.distance_m = (self.distance_m * factor).clamp(nearest_m.min(given_m), furthest_m.max(given_m));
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

    /// Goes into the avatar's head or out of it, if the game leaves that to the player.
    pub fn change_view(&mut self) {
        if matches!(self.mode(), CameraMode::Orbit | CameraMode::Chase) && !self.is_locked() {
            self.first_person ^= true;
            self.pitch =
                if self.first_person { 0.0 } else { CameraStart::of(self.mode()).pitch_degrees.to_radians() };
        }
    }

    /// Has it face the avatar from close by, and leave room beside or below it for the wardrobe.
    pub fn set_portrait(&mut self, portrait: bool) {
        self.portrait = portrait;
    }

    /// Has it leave the avatar for a place in the world, or return.
    pub fn set_flying(&mut self, position: Option<Vector>) {
        let was_flying = std::mem::replace(&mut self.flying, position).is_some();
        // The player cannot turn these back.
        if was_flying && position.is_none() && (self.is_outside() || self.is_locked()) {
            (self.yaw, self.pitch) = (0.0, CameraStart::of(self.mode()).pitch_degrees.to_radians());
        }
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
        self.is_inside_avatar && !self.is_flying()
    }

    /// Whether a timeline has taken it away from the avatar.
    pub fn is_in_cut_scene(&self) -> bool {
        self.cut_scene.has_left_avatar() && !self.is_flying()
    }

    /// The colour that a timeline covers the view with. Its opacity is how much it covers.
    pub fn fade(&self) -> Option<Color> {
        self.cut_scene.fade().filter(|_| !self.is_flying())
    }

    /// How far to the left of -Z the view faces.
    pub fn heading_radians(&self) -> f32 {
        let right = self.transform.right();
        f32::atan2(-right.z, right.x)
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
            let swing = self.ride.follow(frame, situation, self.yaw, self.first_person);
            self.yaw += if self.is_outside() { 0.0 } else { swing };
            if self.mode() == CameraMode::Chase && !self.first_person && !self.portrait {
                self.yaw += self.ride.chase(frame, situation, self.yaw, self.is_walking);
            }
            let home = self.behind(&avatar, situation.top_m, frame);
            let focus_m = if self.room_m < INSIDE_AVATAR_M { FOCUS_AHEAD_M } else { self.room_m };
            self.transform = self.cut_scene.apply(frame, home, focus_m);
            let left_m = if self.is_in_cut_scene() {
                home.translation.distance(self.transform.translation)
            } else {
                0.0
            };
            self.is_inside_avatar = self.room_m.max(left_m) < INSIDE_AVATAR_M;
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
        } else if self.is_outside() {
            (0.7, self.rotation(), self.distance_m + self.ride.extra_m(), Quat::IDENTITY)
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
        let dodges = self.portrait || !self.is_outside();
        let room_m = if dodges { room_behind(frame, head, rotation, wanted_m) } else { wanted_m };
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
        let usual = (slope(FOV_DEGREES) * tallness).min(slope(MAX_VERTICAL_FOV_DEGREES));
        self.settings.fov.filter(|_| !self.portrait).map_or(usual, |degrees| slope(degrees as f32))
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
