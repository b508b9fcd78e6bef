//! Builds the parry shapes that rapier's colliders use.

use dee_model::catalog::Shape;
use dee_model::space::{Pose, Vector};
use parry3d::math;
use parry3d::shape::{Cuboid, SharedShape};

use crate::convex::{Convex, Part};
use crate::mesh_collider::MeshCollider;
use crate::precision::{narrow, narrow_pose};

/// The shape of a fixed or kinematic collider. A mesh with no valid triangles becomes a point.
pub fn collider_shape(shape: &Shape) -> SharedShape {
    assemble(shape, |collider, at, parts| match shape {
        // Parry refuses a mesh or a compound inside a compound.
        Shape::Compound(_) => parts.extend(collider.surface.triangles().map(|it| (at, SharedShape::new(it)))),
        _ => parts.push((at, SharedShape(collider.surface.clone()))),
    })
}

/// The shape of a dynamic collider. Meshes become their hulls, since two surfaces that have no inside
/// sink into each other and are thrown out sideways.
pub fn dynamic_collider_shape(shape: &Shape) -> SharedShape {
    const PLATE_HALF_M: f32 = 0.005;
    assemble(shape, |collider, at, parts| match collider.hull() {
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

fn assemble(shape: &Shape, add_mesh: impl Fn(&MeshCollider, math::Pose, &mut Parts)) -> SharedShape {
    let mut parts = Parts::new();
    Part::each(shape, &Pose::default(), &mut |part, at| match &part {
        Part::Surface(collider) => add_mesh(collider, narrow_pose(at, Vector::zeros()), &mut parts),
        _ => parts.extend(part.convex().map(|shape| (narrow_pose(at, Vector::zeros()), convex(&shape)))),
    });
    match &parts[..] {
        [] => SharedShape::ball(0.0),
        [(at, only)] if *at == math::Pose::IDENTITY => only.clone(),
        _ => SharedShape::compound(parts),
    }
}

fn convex(shape: &Convex) -> SharedShape {
    match *shape {
        Convex::Box { half } => SharedShape::cuboid(half.x as f32, half.y as f32, half.z as f32),
        Convex::Round { half_length: 0.0, radius } => SharedShape::ball(radius as f32),
        Convex::Round { half_length, radius } => SharedShape::capsule_y(half_length as f32, radius as f32),
        Convex::Cylinder { half_height, radius } => SharedShape::cylinder(half_height as f32, radius as f32),
        Convex::Hull(hull) => SharedShape(hull.shape.clone()),
        Convex::Triangle(triangle) => {
            let [a, b, c] = triangle.corners.map(narrow);
            SharedShape::triangle(a, b, c)
        }
    }
}
