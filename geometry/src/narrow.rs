//! The one place where 64-bit world geometry becomes parry's and rapier's 32-bit types, and back.

use dee_protocol::catalog::Shape;
use dee_protocol::space::{Pose, Rotation, Vector};
use nalgebra::Quaternion;
use parry3d::mass_properties::MassProperties;
use parry3d::math;
use parry3d::shape::SharedShape;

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
    let (mut parts, compound) = (Vec::new(), matches!(wide, Shape::Compound(_)));
    Part::each(wide, &Pose::default(), &mut |part, at| {
        let at = pose(at, Vector::zeros());
        match part {
            // Parry refuses a mesh or a compound inside a compound.
            Part::Surface(collider) if compound => {
                parts.extend(collider.surface.triangles().map(|triangle| (at, SharedShape::new(triangle))));
            }
            Part::Surface(collider) => parts.push((at, SharedShape(collider.surface.clone()))),
            _ => parts.extend(part.convex().map(|form| (at, convex(&form)))),
        }
    });
    match parts.len() {
        0 => SharedShape::ball(0.0),
        _ if compound => SharedShape::compound(parts),
        _ => parts.swap_remove(0).1,
    }
}

/// How a shape's mass is spread, if it has a mesh, which may be open and so have no volume: as its hull's is.
pub fn mesh_mass(wide: &Shape, mass_kg: f64) -> Option<MassProperties> {
    const LEAST_HALF_M: f64 = 0.01;
    let (mut sum, mut has_mesh) = (MassProperties::default(), false);
    Part::each(wide, &Pose::default(), &mut |part, at| {
        has_mesh |= matches!(part, Part::Surface(_));
        if let Some(form) = part.convex() {
            sum += convex(&form).mass_properties(1.0).transform_by(&pose(at, Vector::zeros()));
        }
    });
    if has_mesh && sum.mass() == 0.0 {
        let bounds = wide.bounds(&Pose::default()).grown(LEAST_HALF_M);
        sum = MassProperties::from_cuboid(1.0, vector((bounds.max - bounds.min) / 2.0));
        sum.local_com = vector((bounds.min + bounds.max) / 2.0);
    }
    sum.set_mass(mass_kg as f32, true);
    has_mesh.then_some(sum)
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
