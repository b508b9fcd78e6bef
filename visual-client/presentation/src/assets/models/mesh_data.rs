//! A glTF primitive's triangles, and how they are posed and joined into meshes.

use dee_geometry::model::{Opened, corners};
use glam::{Affine3A, Mat3, Mat4, Vec2, Vec3, Vec4};

use super::materials::BakedMaterial;
use crate::assets::mesh::{Mesh, MorphOffset};

/// The most morph targets of one primitive that are used.
pub const MAX_MORPHS: usize = 64;
/// What a renderer keeps of one morph target for each vertex: three vectors of four numbers.
const MORPH_BYTES: usize = 48;

#[derive(Clone, Copy, Default)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    uvs: [Vec2; 2],
    color: Vec4,
    joints: [u16; 4],
    weights: [f32; 4],
}

#[derive(Clone, Default)]
pub(super) struct MeshData {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    /// For each target, what it adds to each vertex.
    morphs: Vec<Vec<MorphOffset>>,
}

impl MeshData {
    /// The most that a primitive takes once it is read.
    pub(super) fn bytes_for(primitive: &gltf::Primitive) -> usize {
        let vertices = primitive.get(&gltf::Semantic::Positions).map_or(0, |accessor| accessor.count());
        let triangles =
            corners(primitive.mode(), primitive.indices().map_or(vertices, |it| it.count())).len();
        let unshared = if primitive.get(&gltf::Semantic::Normals).is_none() { triangles * 3 } else { 0 };
        let morphs = primitive.morph_targets().len().min(MAX_MORPHS);
        // In a browser a size has only 32 bits.
        let vertex_bytes = size_of::<Vertex>() + morphs * MORPH_BYTES;
        vertices.max(unshared).saturating_mul(vertex_bytes).saturating_add(triangles * 12)
    }

    /// Points and lines have no triangles, and are not drawn.
    pub(super) fn read(primitive: &gltf::Primitive, file: &Opened, baked: &BakedMaterial) -> Self {
        let reader = primitive.reader(|buffer| file.buffer(&buffer));
        let blank = Vertex { color: baked.color, ..Vertex::default() };
        let positions = reader.read_positions().into_iter().flatten();
        let mut vertices = Vec::from_iter(positions.map(|at| Vertex { position: at.into(), ..blank }));
        fill(&mut vertices, reader.read_normals(), |vertex, normal| vertex.normal = normal.into());
        for (place, mapping) in baked.mappings.iter().enumerate() {
            let uvs = reader.read_tex_coords(mapping.set).map(|uvs| uvs.into_f32());
            fill(&mut vertices, uvs, |vertex, uv| {
                vertex.uvs[place] = mapping.transform.transform_point2(uv.into())
            });
        }
        let colors = reader.read_colors(0).map(|colors| colors.into_rgba_f32());
        fill(&mut vertices, colors, |vertex, color| vertex.color *= Vec4::from(color));
        fill(&mut vertices, Some(file.influences(primitive).into_iter()), |vertex, it| {
            (vertex.joints, vertex.weights) = (it.joints, it.weights);
        });

        let morphs = reader.read_morph_targets().take(MAX_MORPHS).map(|(positions, normals, _)| {
            let mut target = vec![MorphOffset::default(); vertices.len()];
            fill(&mut target, positions, |morph, position| morph.position = position.into());
            fill(&mut target, normals, |morph, normal| morph.normal = normal.into());
            target
        });
        let indices: Vec<u32> = match reader.read_indices() {
            Some(indices) => indices.into_u32().collect(),
            None => (0..vertices.len() as u32).collect(),
        };
        let triangles = corners(primitive.mode(), indices.len()).map(|it| it.map(|at| indices[at])).collect();
        let mesh_data = Self { morphs: morphs.collect(), vertices, triangles };
        if reader.read_normals().is_some() { mesh_data } else { mesh_data.flat() }
    }

    /// With each triangle given vertices of its own, which face the way that it does.
    fn flat(self) -> Self {
        let corners = || self.triangles.as_flattened().iter().map(|&corner| corner as usize);
        let mut vertices = Vec::from_iter(corners().map(|corner| self.vertices[corner]));
        for [a, b, c] in vertices.as_chunks_mut().0 {
            let normal = (b.position - a.position).cross(c.position - a.position).normalize_or(Vec3::Y);
            (a.normal, b.normal, c.normal) = (normal, normal, normal);
        }
        Self {
            morphs: self.morphs.iter().map(|target| corners().map(|at| target[at]).collect()).collect(),
            triangles: (0..self.triangles.len() as u32).map(|nth| [0, 1, 2].map(|at| nth * 3 + at)).collect(),
            vertices,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    pub(super) fn morph_count(&self) -> usize {
        self.morphs.len()
    }

    /// Whether every vertex is weighted to joints of a skin that has this many.
    pub(super) fn fits_skin(&self, joints: usize) -> bool {
        let fits = |vertex: &Vertex| vertex.joints.iter().all(|&joint| usize::from(joint) < joints);
        self.vertices.iter().all(|vertex| fits(vertex) && vertex.weights.iter().sum::<f32>() > 0.0)
    }

    /// Turns each triangle to face the other way, which undoes what a mirror does to it.
    pub(super) fn flip_winding(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }

    /// A copy that is fixed in one pose: on the joints of its skin, or else at `placed`.
    pub(super) fn baked_in_pose(&self, placed: Affine3A, skin: Option<&[Mat4]>, morphs: &[f32]) -> Self {
        let mut vertices = self.vertices.clone();
        for (target, &weight) in self.morphs.iter().zip(morphs) {
            fill(&mut vertices, Some(target.iter()), |vertex, morph| {
                vertex.position += morph.position * weight;
                vertex.normal += morph.normal * weight;
            });
        }
        for vertex in &mut vertices {
            let matrix = skin.map_or(Mat4::from(placed), |skin| {
                vertex
                    .joints
                    .iter()
                    .zip(vertex.weights)
                    .map(|(&joint, weight)| skin[usize::from(joint)] * weight)
                    .sum()
            });
            vertex.position = matrix.transform_point3(vertex.position);
            vertex.normal =
                (Mat3::from_mat4(matrix).inverse().transpose() * vertex.normal).normalize_or(Vec3::Y);
        }
        Self { vertices, triangles: self.triangles.clone(), morphs: Vec::new() }
    }

    /// Neither may have morph targets.
    pub(super) fn join(&mut self, other: Self) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(other.vertices);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = Vec3> {
        self.triangles.as_flattened().iter().map(|&corner| self.vertices[corner as usize].position)
    }

    pub(super) fn into_mesh(self, skinned: bool, has_second_uvs: bool) -> Mesh {
        let vertices_if = |wanted: bool| self.vertices[..if wanted { self.vertices.len() } else { 0 }].iter();
        Mesh {
            positions: self.vertices.iter().map(|it| it.position).collect(),
            normals: self.vertices.iter().map(|it| it.normal).collect(),
            uvs: self.vertices.iter().map(|it| it.uvs[0]).collect(),
            colors: self.vertices.iter().map(|it| it.color).collect(),
            second_uvs: vertices_if(has_second_uvs).map(|it| it.uvs[1]).collect(),
            tangents: Vec::new(),
            joints: vertices_if(skinned).map(|it| it.joints).collect(),
            weights: vertices_if(skinned).map(|it| it.weights).collect(),
            indices: self.triangles.into_flattened(),
            morph_targets: self.morphs,
            coarser: Default::default(),
        }
    }
}

fn fill<T, V>(items: &mut [T], values: Option<impl Iterator<Item = V>>, set: impl Fn(&mut T, V)) {
    items.iter_mut().zip(values.into_iter().flatten()).for_each(|(item, value)| set(item, value));
}
