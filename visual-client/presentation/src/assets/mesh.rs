//! Triangles, with what is known of each vertex.

use glam::{Vec2, Vec3, Vec4};

use crate::transform::Transform;

/// A box whose sides are parallel to the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    /// It is the point at zero if there are no points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().map(|at| Self { min: at, max: at }).reduce(Self::union).unwrap_or_default()
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn center(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    pub fn half_extents(self) -> Vec3 {
        (self.max - self.min) / 2.0
    }
}

/// What a morph target adds to one vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MorphOffset {
    pub position: Vec3,
    pub normal: Vec3,
}

/// Every mesh that a renderer is given has positions, normals, `uvs` and colours. Each other attribute is empty or
/// has a value for every vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// In linear light.
    pub colors: Vec<Vec4>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
    pub second_uvs: Vec<Vec2>,
    /// Only a [`Preparer`](super::Preparer) adds these.
    pub tangents: Vec<Vec4>,
    pub joints: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
    pub morph_targets: Vec<Vec<MorphOffset>>,
    /// What land and water become in the distance, as [`crate::outdoors`] describes.
    pub coarser: [Vec<Vec4>; 3],
}

impl Mesh {
    /// A white sheet of quadrilaterals. `vertex` takes coordinates from 0 to 1, and gives a position and a normal.
    /// It faces up if they follow x and z.
    pub fn grid(columns: u32, rows: u32, vertex: impl Fn(Vec2) -> (Vec3, Vec3)) -> Self {
        let mut mesh = Self::default();
        for row in 0..=rows {
            for column in 0..=columns {
                let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
                let (position, normal) = vertex(uv);
                let here = mesh.push_vertex(position, normal, uv);
                if row < rows && column < columns {
                    let below = here + columns + 1;
                    mesh.indices.extend([here, below, here + 1, here + 1, below, below + 1]);
                }
            }
        }
        mesh
    }

    /// Adds a white vertex, and returns its index.
    pub fn push_vertex(&mut self, position: Vec3, normal: Vec3, uv: Vec2) -> u32 {
        self.positions.push(position);
        self.normals.push(normal);
        self.uvs.push(uv);
        self.colors.push(Vec4::ONE);
        self.positions.len() as u32 - 1
    }

    /// With each vertex coloured by its position, in linear light.
    pub fn painted(self, color: impl Fn(Vec3) -> Vec4) -> Self {
        Self { colors: self.positions.iter().map(|&at| color(at)).collect(), ..self }
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.positions.iter().copied())
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.indices.as_chunks().0.iter().map(|corners| corners.map(|at| self.positions[at as usize]))
    }

    pub(super) fn transformed(mut self, transform: Transform) -> Self {
        self.positions.iter_mut().for_each(|at| *at = transform.transform_point(*at));
        for normal in &mut self.normals {
            *normal = transform.rotation * (*normal / transform.scale).normalize_or(Vec3::Y);
        }
        self
    }

    /// Several meshes as one, with only the attributes that all meshes have.
    pub(super) fn merged(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            let first = whole.positions.len() as u32;
            whole.indices.extend(part.indices.iter().map(|index| first + index));
            whole.positions.extend(part.positions);
            whole.normals.extend(part.normals);
            whole.uvs.extend(part.uvs);
            whole.colors.extend(part.colors);
        }
        whole
    }
}
