//! The one place where 64-bit world geometry becomes parry's and rapier's 32-bit types, and back.

use dee_model::catalog::Shape;
use dee_model::space::{Pose, Rotation, Vector};
use nalgebra::Quaternion;
use parry3d::math;
use parry3d::shape::{Cuboid, SharedShape};

use crate::collider::Collider;
use crate::piece::{Form, Part};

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

/// A shape as a collider takes it. One with no sound triangles is a point.
pub fn shape(wide: &Shape) -> SharedShape {
    assemble(wide, |collider, at, parts| match wide {
        // Parry refuses a mesh or a compound inside a compound.
        Shape::Compound(_) => parts.extend(collider.surface.triangles().map(|it| (at, SharedShape::new(it)))),
        _ => parts.push((at, SharedShape(collider.surface.clone()))),
    })
}

/// The same for a body that forces move. Its meshes are their hulls, since two surfaces that have no inside
/// sink into each other and are thrown out sideways.
pub fn loose_shape(wide: &Shape) -> SharedShape {
    const PLATE_HALF_M: f32 = 0.005;
    assemble(wide, |collider, at, parts| match collider.hull() {
        Some(hull) => parts.push((at, SharedShape(hull.shape.clone()))),
        None => {
            let bounds = collider.surface.local_aabb();
            let half = bounds.half_extents().max(math::Vector::splat(PLATE_HALF_M));
            parts.push((
                at * math::Pose::from_translation(bounds.center()),
                SharedShape::new(Cuboid::new(half)),
            ));
        }
    })
}

type Parts = Vec<(math::Pose, SharedShape)>;

fn assemble(wide: &Shape, add_mesh: impl Fn(&Collider, math::Pose, &mut Parts)) -> SharedShape {
    let mut parts = Parts::new();
    Part::each(wide, &Pose::default(), &mut |part, at| match &part {
        Part::Surface(collider) => add_mesh(collider, pose(at, Vector::zeros()), &mut parts),
        _ => parts.extend(part.convex().map(|form| (pose(at, Vector::zeros()), convex(&form)))),
    });
    match &parts[..] {
        [] => SharedShape::ball(0.0),
        [(at, only)] if *at == math::Pose::IDENTITY => only.clone(),
        _ => SharedShape::compound(parts),
    }
}

fn convex(form: &Form) -> SharedShape {
    match *form {
        Form::Box { half } => SharedShape::cuboid(half.x as f32, half.y as f32, half.z as f32),
        Form::Round { half_length: 0.0, radius } => SharedShape::ball(radius as f32),
        Form::Round { half_length, radius } => SharedShape::capsule_y(half_length as f32, radius as f32),
        Form::Cylinder { half_height, radius } => SharedShape::cylinder(half_height as f32, radius as f32),
        Form::Hull(hull) => SharedShape(hull.shape.clone()),
        Form::Triangle(triangle) => {
            let [a, b, c] = triangle.corners.map(vector);
            SharedShape::triangle(a, b, c)
        }
    }
}
