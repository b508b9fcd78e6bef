//! Shapes as meshes.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use dee_model::catalog::Shape;
use dee_model::mesh::Triangles;
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::mesh::Mesh;
use super::patterns::SURFACE_PERIOD_M;
use crate::transform::{Transform, narrow};

/// The widest that a box's edges are rounded. They catch the light, which tells touching boxes apart.
const MAX_BEVEL_M: f32 = 0.035;

/// More than the mesh of any ball, capsule or cylinder takes.
pub(super) const MAX_SIMPLE_BYTES: usize = 64 << 10;

/// More than the mesh of a shape takes.
pub(super) fn most_bytes(shape: &Shape) -> usize {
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

pub(super) fn of_shape(shape: &Shape) -> Mesh {
    match *shape {
        Shape::Box { size } => bevelled_box(narrow(size) / 2.0),
        Shape::Ball { radius } => ball(radius as f32, 28),
        Shape::Capsule { radius, height } => capsule(radius as f32, height as f32),
        Shape::Cylinder { radius, height } => cylinder(radius as f32, height as f32),
        Shape::Mesh(ref mesh) | Shape::Hull(ref mesh) => match &mesh.triangles {
            Some(triangles) if !triangles.indices.is_empty() => faceted(triangles),
            _ => bevelled_box(Vec3::ZERO),
        },
        Shape::Compound(ref parts) if parts.is_empty() => bevelled_box(Vec3::ZERO),
        Shape::Compound(ref parts) => Mesh::merged(
            parts.iter().map(|(pose, part)| of_shape(part).transformed(Transform::from_pose(pose))),
        ),
    }
}

fn faceted(Triangles { vertices, indices }: &Triangles) -> Mesh {
    let mut mesh = Mesh::default();
    for triangle in indices {
        let [a, b, c] = triangle.map(|at| vertices.get(at as usize).copied().map_or(Vec3::ZERO, Vec3::from));
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
        let corners = [a, b, c].map(|at| mesh.push_vertex(at, normal, (at.xz() + at.y) / SURFACE_PERIOD_M));
        mesh.indices.extend(corners);
    }
    mesh
}

pub(super) fn ball(radius: f32, sectors: u32) -> Mesh {
    let stacks = sectors / 2;
    let normals = (0..=stacks).map(|stack| Vec2::from_angle(PI * stack as f32 / stacks as f32 - FRAC_PI_2));
    revolved(&Vec::from_iter(normals.map(|normal| (normal * radius, normal))), sectors)
}

fn capsule(radius: f32, height: f32) -> Mesh {
    const CAP_STACKS: u32 = 6;
    let half_shaft = (height / 2.0 - radius).max(0.0);
    let cap = |first_angle: f32, centre_y: f32| {
        (0..=CAP_STACKS).map(move |stack| {
            let normal = Vec2::from_angle(first_angle + FRAC_PI_2 * stack as f32 / CAP_STACKS as f32);
            (normal * radius + Vec2::Y * centre_y, normal)
        })
    };
    revolved(&Vec::from_iter(cap(-FRAC_PI_2, -half_shaft).chain(cap(0.0, half_shaft))), 24)
}

fn cylinder(radius: f32, height: f32) -> Mesh {
    const SECTORS: u32 = 32;
    let (bottom, top) = (Vec2::new(radius, -height / 2.0), Vec2::new(radius, height / 2.0));
    let cap = |from: Vec2, to: Vec2, normal: Vec2| {
        let cap = revolved(&[(from, normal), (to, normal)], SECTORS);
        let diameter = (2.0 * radius).max(f32::EPSILON);
        Mesh { uvs: cap.positions.iter().map(|at| at.xz() / diameter + 0.5).collect(), ..cap }
    };
    Mesh::merged([
        cap(bottom.with_x(0.0), bottom, Vec2::NEG_Y),
        revolved(&[(bottom, Vec2::X), (top, Vec2::X)], SECTORS),
        cap(top, top.with_x(0.0), Vec2::Y),
    ])
}

/// Sweeps an outline round the y axis. It goes from the bottom up, and each point has its normal.
fn revolved(outline: &[(Vec2, Vec2)], sectors: u32) -> Mesh {
    let last = outline.len() - 1;
    let mut mesh = Mesh::grid(sectors, last as u32, |uv| {
        let (point, normal) = outline[(uv.y * last as f32).round() as usize];
        let around = Vec2::from_angle(uv.x * TAU);
        let swept = |it: Vec2| Vec3::new(it.x * around.x, it.y, it.x * around.y);
        (swept(point), swept(normal))
    });
    let (bottom, top) = (outline[0].0.y, outline[last].0.y);
    for (uv, at) in mesh.uvs.iter_mut().zip(&mesh.positions) {
        uv.y = (at.y - bottom) / (top - bottom).max(f32::EPSILON);
    }
    mesh
}

/// Each corner has three vertices, one on each face that meets there. Joining them makes the bevels.
fn bevelled_box(half: Vec3) -> Mesh {
    let bevel = (half.min_element() * 0.2).min(MAX_BEVEL_M);
    let mut mesh = Mesh::default();
    for corner in 0..8 {
        let signs = Vec3::from_array([0, 1, 2].map(|axis| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 }));
        for axis in 0..3 {
            let normal = Vec3::AXES[axis] * signs;
            let position = signs * (half - bevel) + normal * bevel;
            let uv = Vec2::new(position[(axis + 1) % 3], position[(axis + 2) % 3]) / SURFACE_PERIOD_M;
            mesh.push_vertex(position, normal, uv);
        }
    }
    let Mesh { positions, normals, indices, .. } = &mut mesh;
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
    mesh
}

#[cfg(test)]
mod tests {
    use dee_model::space::{Pose, Vector};

    use super::*;

    #[test]
    fn each_shape_is_closed_faces_outward_and_has_its_true_volume() {
        let (radius, height) = (0.5, 3.0);
        let raised = Pose { position: Vector::y() * 5.0, ..Pose::default() };
        let shapes = [
            (Shape::Box { size: Vector::new(1.0, 2.0, 3.0) }, 6.0),
            (Shape::Ball { radius }, PI / 6.0),
            (Shape::Cylinder { radius, height }, PI * 0.75),
            (Shape::Capsule { radius, height }, PI / 2.0 + PI / 6.0),
            (Shape::Compound(vec![(raised, Shape::Ball { radius }); 2]), PI / 3.0),
        ];
        for (shape, volume) in shapes {
            let mesh = of_shape(&shape);
            let drawn: f32 = mesh.triangles().map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
            assert!((0.97..=1.0).contains(&(drawn / volume)), "{shape:?} holds {drawn}");
            let centre = mesh.bounds().center();
            assert!(
                mesh.positions.iter().zip(&mesh.normals).all(|(at, normal)| normal.dot(at - centre) > 0.0)
            );
            assert!(mesh.positions.len() * 48 + mesh.indices.len() * 4 <= most_bytes(&shape), "{shape:?}");
        }
    }
}
