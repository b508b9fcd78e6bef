//! The one place where 64-bit world geometry becomes parry's and rapier's 32-bit types, and back.

use dee_protocol::catalog::Shape;
use dee_protocol::space::{Pose, Rotation, Vector};
use nalgebra::Quaternion;
use parry3d::math;
use parry3d::shape::SharedShape;

/// A vector in 32 bits.
#[inline]
pub fn vector(wide: Vector) -> math::Vector {
    math::Vector::new(wide.x as f32, wide.y as f32, wide.z as f32)
}

/// A vector in 64 bits.
#[inline]
pub fn widen(narrow: math::Vector) -> Vector {
    Vector::new(narrow.x.into(), narrow.y.into(), narrow.z.into())
}

/// A pose in 32 bits, measured from `origin`.
#[inline]
pub fn pose(wide: &Pose, origin: Vector) -> math::Pose {
    let turn = wide.rotation;
    let rotation = math::Rotation::from_xyzw(turn.i as f32, turn.j as f32, turn.k as f32, turn.w as f32);
    math::Pose::from_parts(vector(wide.position - origin), rotation)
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

/// A shape as a collider takes it.
pub fn shape(wide: &Shape) -> SharedShape {
    match *wide {
        Shape::Box { size } => {
            let half = vector(size / 2.0);
            SharedShape::cuboid(half.x, half.y, half.z)
        }
        Shape::Ball { radius } => SharedShape::ball(radius as f32),
        Shape::Capsule { radius, height } => {
            SharedShape::capsule_y((height / 2.0 - radius).max(0.0) as f32, radius as f32)
        }
        Shape::Cylinder { radius, height } => SharedShape::cylinder((height / 2.0) as f32, radius as f32),
        Shape::Compound(_) => {
            // Parry refuses a compound inside a compound.
            let mut parts = Vec::new();
            for_each_convex(wide, &Pose::default(), &mut |part, at| {
                parts.push((pose(at, Vector::zeros()), shape(part)));
            });
            SharedShape::compound(parts)
        }
    }
}

/// Visits every part of a shape that is not itself a compound, with its pose.
pub(crate) fn for_each_convex(shape: &Shape, pose: &Pose, visit: &mut dyn FnMut(&Shape, &Pose)) {
    match shape {
        Shape::Compound(parts) => {
            parts.iter().for_each(|(inner, part)| for_each_convex(part, &pose.then(inner), visit));
        }
        convex => visit(convex, pose),
    }
}
