//! A model's triangles, as a collider.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::asset::Hash;
use crate::space::{Bounds, Pose, Vector};
use crate::wire;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Triangles {
    pub vertices: Vec<[f32; 3]>,
    /// Each triangle's corners, anticlockwise from outside.
    pub indices: Vec<[u32; 3]>,
}

/// A collider made from a model. Two are equal if they have the same hash and both, or neither, have triangles.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mesh {
    /// The hash of its encoded triangles, by which a client fetches them.
    pub hash: Hash,
    /// The length of its encoded triangles.
    pub bytes: u32,
    pub min: Vector,
    pub max: Vector,
    /// Absent only in a client that has yet to fetch them.
    pub triangles: Option<Arc<Triangles>>,
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.triangles.is_some() == other.triangles.is_some()
    }
}

impl Mesh {
    pub fn new(triangles: Triangles) -> Self {
        let encoded = wire::encode(&triangles);
        let corners = triangles.vertices.iter().map(|&corner| Bounds::point(corner.map(f64::from).into()));
        let Bounds { min, max } = corners.reduce(Bounds::union).unwrap_or(Bounds::point(Vector::zeros()));
        let (hash, bytes) = (Hash::of(&encoded), encoded.len() as u32);
        Self { hash, bytes, min, max, triangles: Some(triangles.into()) }
    }

    /// Its bounding box at `pose`.
    pub fn bounds(&self, pose: &Pose) -> Bounds {
        let centre = pose.position + pose.rotation * ((self.min + self.max) / 2.0);
        let half = pose.rotation.to_rotation_matrix().matrix().abs() * ((self.max - self.min) / 2.0);
        Bounds::around(centre, half)
    }

    /// The furthest that any of its box is from its origin.
    pub fn reach(&self) -> f64 {
        self.min.abs().sup(&self.max.abs()).norm()
    }
}
