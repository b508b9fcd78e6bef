//! What reading a model yields, and the colliders that are made from it.

use dee_model::mesh::{Mesh, Triangles};
use rustc_hash::FxHashMap;

use super::error::ModelError;
use super::limits::MAX_COLLIDER_TRIANGLES;
use crate::mesh_collider::{Hull, valid_triangles};

/// A model's default scene at rest, on its skins: without morphing or instancing by extension.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Positions, measured from the model's origin.
    pub vertices: Vec<[f32; 3]>,
    /// Places in `vertices`, anticlockwise from outside, also for mirrored nodes.
    pub triangles: Vec<[u32; 3]>,
    /// The least corner of the box round the triangles; zero if there are none.
    pub min: [f64; 3],
    pub max: [f64; 3],
    /// The names of the other assets that it is made from, sorted.
    pub needs: Vec<String>,
    /// Its animations, in the file's order.
    pub clips: Vec<Clip>,
    /// The names of the scene's nodes, any of which a part may be attached to.
    pub bones: Vec<String>,
    pub textures: Vec<Texture>,
    /// The number of the scene that was read, which is the one to draw.
    pub scene: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// Its name; empty if it has none.
    pub name: String,
    /// The time of its last key frame.
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// Its asset's name or, if it is inside the model, such as `image 0`.
    pub name: String,
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
}

impl Model {
    /// Its triangles, as a collider.
    pub fn mesh(&self) -> Result<Mesh, ModelError> {
        let indices = valid_triangles(&self.vertices, &self.triangles);
        if indices.is_empty() {
            return Err(ModelError::NotSolid("it has no triangles to collide with; give it faces"));
        } else if indices.len() > MAX_COLLIDER_TRIANGLES {
            return Err(ModelError::TooLarge {
                what: "triangles to collide with",
                limit: MAX_COLLIDER_TRIANGLES,
            });
        }
        // Files repeat a vertex for each normal and colour that it has.
        let (mut vertices, mut places) = (Vec::new(), FxHashMap::default());
        let mut place_of = |corner: u32| {
            let vertex = self.vertices[corner as usize];
            *places.entry(vertex.map(|metres| (metres + 0.0).to_bits())).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let indices = indices.into_iter().map(|triangle| triangle.map(&mut place_of)).collect();
        Ok(Mesh::new(Triangles { vertices, indices }))
    }

    /// Its convex hull, as a collider.
    pub fn hull(&self) -> Result<Mesh, ModelError> {
        let points: Vec<_> = self.vertices.iter().map(|&vertex| vertex.into()).collect();
        let flat = ModelError::NotSolid("it is flat, so it has no hull; use `mesh` instead");
        let (points, indices) = Hull::enclosing(&points).ok_or(flat)?.shape.to_trimesh();
        Ok(Mesh::new(Triangles { vertices: points.into_iter().map(Into::into).collect(), indices }))
    }
}
