//! The direction from the avatar's centre to what the player points at.

use dee_model::catalog::BodyKind;
use dee_model::space::Vector;
use glam::Vec2;

use crate::frame::Body;
use crate::input::Input;
use crate::picking::Picker;
use crate::transform::widen;

/// With nothing under the crosshair, the aim is at the point this far along it.
const AIM_M: f64 = 200.0;
/// The aim is this far into a surface, so that what is thrown at it does not fall short.
const DEPTH_M: f64 = 0.05;
/// An aim that is nearer than this to straight up or down says nothing about where to face.
const LEAST_LEVEL_SHARE: f64 = 0.2;

/// Toward what is under the cursor or, if that is on the interface or there is none, under the crosshair.
pub(crate) fn aimed_direction(picker: Picker, input: &Input) -> Option<Vector> {
    direction_at(picker, input.aim_in_world())
}

/// The way that a character that faces its aim should turn.
pub(super) fn facing(picker: Picker, input: &Input) -> Vector {
    let pointed = (!input.aim().centred).then(|| aimed_direction(picker, input)).flatten();
    let pointed = pointed.filter(|direction| direction.xz().norm() > LEAST_LEVEL_SHARE);
    pointed.unwrap_or_else(|| widen(picker.camera.along_ground(Vec2::Y)))
}

/// Toward what is at a point of the screen. Its length is 1.
pub(super) fn direction_at(picker: Picker, at: Vec2) -> Option<Vector> {
    let (frame, avatar) = (picker.frame, picker.frame.avatar?);
    let (eye, direction) = picker.camera.ray(frame, at)?;
    // What is between the camera and the avatar is not being aimed at.
    let from = eye + direction * (avatar.pose.position - eye).dot(&direction).max(0.0);
    let stops = |body: &Body| {
        !matches!(frame.kind_of(body), None | Some(BodyKind::Sensor | BodyKind::Projectile { .. }))
            && !frame.rides_with(body.id, avatar.id)
    };
    let metres = frame.first_solid((from, direction), AIM_M, stops).map_or(AIM_M, |metres| metres + DEPTH_M);
    (from + direction * metres - avatar.pose.position).try_normalize(0.0)
}
