//! The solids that bodies and looks are made of.

use serde::{Deserialize, Serialize};

use crate::mesh::Mesh;
use crate::space::{Bounds, Pose, Vector};

/// A solid, centred on its body's position. Capsules and cylinders stand along y.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Box {
        size: Vector,
    },
    Ball {
        radius: f64,
    },
    /// A cylinder with round ends, which its height includes.
    Capsule {
        radius: f64,
        height: f64,
    },
    Cylinder {
        radius: f64,
        height: f64,
    },
    /// Several of the other shapes, each posed relative to the body.
    Compound(Vec<(Pose, Shape)>),
    /// A model's triangles, about the model's own origin.
    Mesh(Box<Mesh>),
    /// The convex hull of a model, about the model's own origin.
    Hull(Box<Mesh>),
}

impl Shape {
    /// The colliders in it that are made from models.
    pub fn meshes(&self) -> Vec<&Mesh> {
        match self {
            Self::Mesh(mesh) | Self::Hull(mesh) => vec![mesh],
            Self::Compound(parts) => parts.iter().flat_map(|(_, part)| part.meshes()).collect(),
            _ => Vec::new(),
        }
    }

    /// Like [`Self::meshes`], for adding or removing their triangles.
    pub fn meshes_mut(&mut self) -> Vec<&mut Mesh> {
        match self {
            Self::Mesh(mesh) | Self::Hull(mesh) => vec![mesh],
            Self::Compound(parts) => parts.iter_mut().flat_map(|(_, part)| part.meshes_mut()).collect(),
            _ => Vec::new(),
        }
    }

    /// The bounding box of the shape at `pose`.
    pub fn bounds(&self, pose: &Pose) -> Bounds {
        let turned = |half: Vector| pose.rotation.to_rotation_matrix().matrix().abs() * half;
        let half = match *self {
            Self::Box { size } => turned(size / 2.0),
            Self::Ball { radius } => Vector::repeat(radius),
            Self::Capsule { radius, height } => {
                turned(Vector::y() * (height / 2.0 - radius)).add_scalar(radius)
            }
            Self::Cylinder { radius, height } => {
                let axis = pose.rotation * Vector::y();
                axis.map(|along| along.abs() * height / 2.0 + radius * (1.0 - along * along).max(0.0).sqrt())
            }
            Self::Mesh(ref mesh) | Self::Hull(ref mesh) => return mesh.bounds(pose),
            Self::Compound(ref parts) => {
                let parts = parts.iter().map(|(inner, shape)| shape.bounds(&pose.then(inner)));
                return parts.reduce(Bounds::union).unwrap_or(Bounds::point(pose.position));
            }
        };
        Bounds::around(pose.position, half)
    }

    /// The radius of its bounding sphere, about its body's position.
    pub fn reach(&self) -> f64 {
        match *self {
            Self::Box { size } => size.norm() / 2.0,
            Self::Ball { radius } => radius,
            Self::Capsule { height, .. } => height / 2.0,
            Self::Cylinder { radius, height } => radius.hypot(height / 2.0),
            Self::Mesh(ref mesh) | Self::Hull(ref mesh) => mesh.reach(),
            Self::Compound(ref parts) => {
                parts.iter().map(|(pose, shape)| pose.position.norm() + shape.reach()).fold(0.0, f64::max)
            }
        }
    }
}
