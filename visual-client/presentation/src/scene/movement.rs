//! Where an entity is drawn, which way it faces and how fast it seems to go.

use std::time::Duration;

use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::space::{Angles, Pose, Rotation, Vector, yaw_toward};
use dee_model::time::Time;
use glam::{Quat, Vec3};

use super::gait::Gait;
use super::wheels::Rolling;
use crate::frame::{Body, Frame};
use crate::transform::{Transform, narrow};

/// How quickly a character is drawn turning to a new heading, which it takes at once.
const TURN_RATE: f32 = 18.0;
/// How long a character faces the way that it has fired.
const AIM: Duration = Duration::from_millis(700);

pub(super) struct Movement {
    pose: Pose,
    is_character: bool,
    /// Whether it is a projectile that falls, and so points along its flight.
    is_arrow: bool,
    /// The way that it is drawn facing, which for a character lags behind its pose.
    facing: Quat,
    /// The way that it has fired, and until when it keeps facing so.
    aim: Option<(Quat, Time)>,
    /// The height of whatever it last stood on.
    floor_m: f64,
    is_level: bool,
    pub(super) gait: Gait,
    pub(super) rolling: Rolling,
    /// Whether it needs no update until its pose changes.
    settled: bool,
}

impl Movement {
    pub(super) fn new(pose: Pose, dynamic: Option<&Dynamic>) -> Self {
        Self {
            pose,
            is_character: dynamic.is_some_and(|it| matches!(it.kind, BodyKind::Character { .. })),
            is_arrow: dynamic
                .is_some_and(|it| matches!(it.kind, BodyKind::Projectile { .. }) && it.gravity != 0.0),
            facing: Transform::from_pose(&pose).rotation,
            aim: None,
            floor_m: f64::INFINITY,
            is_level: true,
            gait: Gait::default(),
            rolling: Rolling::default(),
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
    pub(super) fn advance(&mut self, body: &Body, is_carried: bool, frame: &Frame) -> bool {
        let pose = &body.pose;
        if self.settled && self.pose == *pose {
            return false;
        }
        let (moved, seconds) = (pose.position - self.pose.position, frame.delta_s);
        self.rolling.moved(&self.pose, pose);
        (self.pose, self.is_level) = (*pose, moved.y.abs() <= f64::from(seconds) * 0.5);
        // A swimmer and a climber also work their limbs to rise.
        let stride = if body.stance.medium.is_some() { Vec3::X * moved.norm() as f32 } else { narrow(moved) };
        self.gait.moved(if is_carried { Vec3::ZERO } else { stride }, seconds);
        self.aim.take_if(|(_, until)| *until < frame.now);
        let is_flying = self.is_arrow && !is_carried && !body.is_extra();
        let rotation = if is_flying && moved.norm() > 1e-3 { pointing_along(moved) } else { pose.rotation };
        let heading =
            self.aim.map_or_else(|| Transform::from_pose(&Pose { rotation, ..*pose }).rotation, |it| it.0);
        let turned = if self.is_character && !is_carried { 1.0 - (-TURN_RATE * seconds).exp() } else { 1.0 };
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

/// The turn that points -z along a direction, with no roll.
pub(super) fn pointing_along(direction: Vector) -> Rotation {
    let pitch = direction.y.atan2(direction.xz().norm());
    Angles { yaw: yaw_toward(direction), pitch, roll: 0.0 }.rotation()
}
