//! Shapes as meshes.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use dee_model::catalog::Shape;
use dee_model::mesh::Triangles;

use crate::frame::{narrow, transform};
use crate::textures::SURFACE_PERIOD_M;

/// The widest that a box's edges are rounded. They catch the light, which tells touching boxes apart.
const MAX_BEVEL_M: f32 = 0.035;

/// More than the mesh of any ball, capsule or cylinder takes.
pub(crate) const MAX_SIMPLE_BYTES: usize = 64 << 10;

/// More than the mesh of a shape takes.
pub(crate) fn most_bytes(shape: &Shape) -> usize {
    const TRIANGLE_BYTES: usize = 160;
    match shape {
        Shape::Box { .. } => 16 * TRIANGLE_BYTES,
        Shape::Compound(parts) => parts.iter().map(|(_, part)| most_bytes(part)).sum(),
        Shape::Mesh(mesh) | Shape::Hull(mesh) => {
            TRIANGLE_BYTES * mesh.triangles.as_ref().map_or(0, |it| it.indices.len()) + 16 * TRIANGLE_BYTES
        }
        Shape::Ball { .. } | Shape::Capsule { .. } | Shape::Cylinder { .. } => MAX_SIMPLE_BYTES,
    }
}

pub(crate) fn of_shape(shape: &Shape) -> Mesh {
    match *shape {
        Shape::Box { size } => bevelled_box(narrow(size) / 2.0),
        Shape::Ball { radius } => ball(radius as f32, 28),
        Shape::Capsule { radius, height } => {
            let capsule = Capsule3d::new(radius as f32, (height - 2.0 * radius).max(0.0) as f32);
            capsule.mesh().longitudes(24).latitudes(12).build()
        }
        Shape::Cylinder { radius, height } => Cylinder::new(radius as f32, height as f32).mesh().build(),
        Shape::Mesh(ref mesh) | Shape::Hull(ref mesh) => match &mesh.triangles {
            Some(triangles) if !triangles.indices.is_empty() => faceted(triangles),
            _ => bevelled_box(Vec3::ZERO),
        },
        Shape::Compound(ref parts) => {
            merged(parts.iter().map(|(pose, part)| of_shape(part).transformed_by(transform(pose))))
        }
    }
}

fn faceted(Triangles { vertices, indices }: &Triangles) -> Mesh {
    let corner = |&corner: &u32| vertices.get(corner as usize).copied().map_or(Vec3::ZERO, Vec3::from);
    let positions = Vec::from_iter(indices.as_flattened().iter().map(corner));
    let uvs = Vec::from_iter(positions.iter().map(|at| (at.xz() + at.y) / SURFACE_PERIOD_M));
    let indices = Indices::U32((0..positions.len() as u32).collect());
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_computed_flat_normals()
        .with_inserted_indices(indices)
}

pub(crate) fn ball(radius: f32, sectors: u32) -> Mesh {
    let upright = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    Sphere::new(radius).mesh().uv(sectors, sectors / 2).rotated_by(upright)
}

/// Several meshes with the same attributes, as one.
pub(crate) fn merged(parts: impl IntoIterator<Item = Mesh>) -> Mesh {
    let whole = parts.into_iter().reduce(|mut whole, part| {
        whole.merge(&part).expect("the parts are triangle lists with the same attributes");
        whole
    });
    whole.unwrap_or_else(|| bevelled_box(Vec3::ZERO))
}

/// A mesh with each vertex coloured by its position.
pub(crate) fn painted(mesh: Mesh, color: impl Fn(Vec3) -> Color) -> Mesh {
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|values| values.as_float3());
    let colors = positions.unwrap_or_default().iter().map(|&at| color(at.into()).to_linear().to_f32_array());
    let colors: Vec<_> = colors.collect();
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

/// Each corner has three vertices, one on each face that meets there. Joining them makes the bevels.
fn bevelled_box(half: Vec3) -> Mesh {
    let bevel = (half.min_element() * 0.2).min(MAX_BEVEL_M);
    let (mut positions, mut normals, mut uvs) = (Vec::new(), Vec::new(), Vec::new());
    for corner in 0..8 {
        let signs = Vec3::from_array([0, 1, 2].map(|axis| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 }));
        for axis in 0..3 {
            let normal = Vec3::AXES[axis] * signs;
            let position = signs * (half - bevel) + normal * bevel;
            uvs.push(Vec2::new(position[(axis + 1) % 3], position[(axis + 2) % 3]) / SURFACE_PERIOD_M);
            positions.push(position);
            normals.push(normal);
        }
    }
    let mut indices = Vec::new();
    let mut polygon = |vertices: &[(usize, usize)]| {
        for pair in vertices[1..].windows(2) {
            let [a, b, c] = [vertices[0], pair[0], pair[1]].map(|(corner, axis)| corner * 3 + axis);
            let outward =
                (positions[b] - positions[a]).cross(positions[c] - positions[a]).dot(normals[a]) > 0.0;
            indices.extend(if outward { [a, b, c] } else { [a, c, b] }.map(|index| index as u32));
        }
    };
    for corner in 0..8 {
        polygon(&[(corner, 0), (corner, 1), (corner, 2)]);
        for axis in 0..3 {
            let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
            if corner & (1 << u | 1 << v) == 0 {
                polygon(&[0, 1 << u, 1 << u | 1 << v, 1 << v].map(|bits| (corner | bits, axis)));
            }
            if corner & 1 << axis == 0 {
                polygon(&[(corner, u), (corner, v), (corner | 1 << axis, v), (corner | 1 << axis, u)]);
            }
        }
    }
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U32(indices))
}
