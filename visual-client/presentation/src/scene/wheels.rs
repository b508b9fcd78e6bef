//! Where a vehicle's wheels are drawn, and how they roll and steer as it moves.

use std::f32::consts::PI;
use std::f64::consts::TAU;

use dee_model::space::{Pose, Vector};
use dee_model::vehicle::Wheel;
use glam::{Affine3A, FloatExt, Quat, Vec3};

use crate::transform::narrow;

const MAX_STEER_RADIANS: f32 = 0.6;
/// The wheels follow a change of course over about this distance.
const STEER_LAG_M: f32 = 0.6;

/// How far a vehicle has rolled, and how it is turning.
#[derive(Clone, Copy, Default)]
pub(super) struct Rolling {
    forward_m: f64,
    /// The radians that it turns to the left for each metre forward.
    curvature: f32,
}

impl Rolling {
    pub(super) fn moved(&mut self, from: &Pose, to: &Pose) {
        let nose = to.rotation * -Vector::z();
        let forward_m = (to.position - from.position).dot(&nose);
        let left_radians = nose.dot(&(from.rotation * -Vector::x()));
        self.forward_m += forward_m;
        if forward_m.abs() > 1e-3 {
            let share = 1.0 - (-forward_m.abs() as f32 / STEER_LAG_M).exp();
            self.curvature = self.curvature.lerp(((left_radians / forward_m) as f32).clamp(-1.0, 1.0), share);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Hub {
    at: Vec3,
    radius_m: f32,
    /// How far ahead it is of the wheels that do not steer, or zero if it is one of them.
    lever_m: f32,
}

impl Hub {
    pub(super) fn new(wheel: &Wheel, all: &[Wheel]) -> Self {
        let fixed = || all.iter().filter(|it| !it.steers).map(|it| it.at.z);
        let pivot_m = fixed().sum::<f64>() / fixed().count().max(1) as f64;
        let lever_m = if wheel.steers { (pivot_m - wheel.at.z) as f32 } else { 0.0 };
        Self { at: narrow(wheel.at), radius_m: wheel.radius as f32, lever_m }
    }

    /// Takes a wheel of radius 1 to its place on the vehicle. One on the left is turned round, to face outward.
    pub(super) fn transform(&self, rolling: Rolling) -> Affine3A {
        let steer = (rolling.curvature * self.lever_m).atan().clamp(-MAX_STEER_RADIANS, MAX_STEER_RADIANS);
        let roll = (-rolling.forward_m / f64::from(self.radius_m) % TAU) as f32;
        let outward = Quat::from_rotation_y(if self.at.x < 0.0 { PI } else { 0.0 });
        let rotation = Quat::from_rotation_y(steer) * Quat::from_rotation_x(roll) * outward;
        Affine3A::from_scale_rotation_translation(Vec3::splat(self.radius_m), rotation, self.at)
    }
}
