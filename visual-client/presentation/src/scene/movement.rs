//! Where an entity is drawn, which way it faces and how fast it seems to go.

use std::time::Duration;

use dee_model::space::{Pose, Vector, yaw_toward};
use dee_model::time::Time;
use glam::Quat;

use super::gait::Gait;
use crate::frame::Frame;
use crate::transform::{Transform, narrow};

/// How quickly a character is drawn turning to a new heading, which it takes at once.
const TURN_RATE: f32 = 18.0;
/// How long a character faces the way that it has fired.
const AIM: Duration = Duration::from_millis(700);

pub(super) struct Movement {
    pose: Pose,
    is_character: bool,
    /// The way that it is drawn facing, which for a character lags behind its pose.
    facing: Quat,
    /// The way that it has fired, and until when it keeps facing so.
    aim: Option<(Quat, Time)>,
    /// The height of whatever it last stood on.
    floor_m: f64,
    is_level: bool,
    pub(super) gait: Gait,
    /// Whether it needs no update until its pose changes.
    settled: bool,
}

impl Movement {
    pub(super) fn new(pose: Pose, is_character: bool) -> Self {
        Self {
            pose,
            is_character,
            facing: Transform::from_pose(&pose).rotation,
            aim: None,
            floor_m: f64::INFINITY,
            is_level: true,
            gait: Gait::default(),
            settled: true,
        }
    }

    pub(super) fn is_character(&self) -> bool {
        self.is_character
    }

    pub(super) fn is_settled(&self) -> bool {
        self.settled
    }

    pub(super) fn fired(&mut self, velocity: Vector, time: Time) {
        self.aim = Some((Quat::from_rotation_y(yaw_toward(velocity) as f32), time + AIM));
        self.settled = false;
    }

    /// Follows this frame's pose, and returns whether anything may be drawn differently.
    pub(super) fn advance(&mut self, pose: &Pose, frame: &Frame) -> bool {
        if self.settled && self.pose == *pose {
            return false;
        }
        let (moved, seconds) = (pose.position - self.pose.position, frame.delta_s);
        (self.pose, self.is_level) = (*pose, moved.y.abs() <= f64::from(seconds) * 0.5);
        self.gait.moved(narrow(moved), seconds);
        self.aim.take_if(|(_, until)| *until < frame.now);
        let heading = self.aim.map_or_else(|| Transform::from_pose(pose).rotation, |(aim, _)| aim);
        let turned = if self.is_character { 1.0 - (-TURN_RATE * seconds).exp() } else { 1.0 };
        self.facing = if turned < 1.0 { self.facing.slerp(heading, turned).normalize() } else { heading };
        let is_facing = self.facing.dot(heading).abs() > 0.999_999;
        self.settled = self.gait.is_still() && self.is_level && is_facing && self.aim.is_none();
        true
    }

    pub(super) fn transform(&self, frame: &Frame) -> Transform {
        Transform::from_translation(frame.local(self.pose.position)).with_rotation(self.facing)
    }

    /// The point under it on what it last stood on, given how far its feet are above its position.
    pub(super) fn floor(&mut self, feet_m: f32) -> Vector {
        let foot_m = self.pose.position.y + f64::from(feet_m);
        self.floor_m = if self.is_level { foot_m } else { self.floor_m.min(foot_m) };
        Vector::new(self.pose.position.x, self.floor_m, self.pose.position.z)
    }
}
