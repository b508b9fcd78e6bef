//! Conversions between the world's 64-bit geometry and the 32-bit types of parry and rapier.

use dee_model::space::{Pose, Rotation, Vector};
use nalgebra::Quaternion;
use parry3d::math;

#[inline]
pub fn narrow(wide: Vector) -> math::Vector {
    math::Vector::new(wide.x as f32, wide.y as f32, wide.z as f32)
}

#[inline]
pub fn widen(narrow: math::Vector) -> Vector {
    Vector::new(narrow.x.into(), narrow.y.into(), narrow.z.into())
}

/// A pose in 32 bits, measured from `origin`.
#[inline]
pub fn narrow_pose(wide: &Pose, origin: Vector) -> math::Pose {
    let turn = wide.rotation;
    let rotation = math::Rotation::from_xyzw(turn.i as f32, turn.j as f32, turn.k as f32, turn.w as f32);
    math::Pose::from_parts(narrow(wide.position - origin), rotation)
}

/// The pose in the world of one measured from `origin`. Narrowing it again gives the same orientation.
#[inline]
pub fn widen_pose(narrow: &math::Pose, origin: Vector) -> Pose {
    let [x, y, z, w] = narrow.rotation.to_array().map(f64::from);
    Pose {
        position: origin + widen(narrow.translation),
        rotation: Rotation::new_unchecked(Quaternion::new(w, x, y, z)),
    }
}
