//! What the rules need of a game's models: their sizes, their clips' lengths, and colliders.

use std::cell::RefCell;

use dee_geometry::model::{self, Model};
use dee_model::asset::Hash;
use dee_model::catalog::Shape;
use dee_model::space::Vector;

use crate::assets::error::AssetError;

/// The most colliders cached for one model. Each scale that a designer tries makes another.
const MAX_KEPT_COLLIDERS: usize = 16;

/// A model, as `dee check` describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelReport {
    /// Its name among the assets.
    pub name: String,
    /// The triangles of its default scene, which `min` and `max` bound.
    pub triangles: usize,
    pub min: Vector,
    pub max: Vector,
    /// Its animations, each with its length in seconds.
    pub clips: Vec<(String, f64)>,
    /// The names of its nodes, to which parts can be attached.
    pub bones: Vec<String>,
}

/// What has been worked out from one model.
pub(crate) struct ModelAnalysis {
    /// The hashes of the other files that it was read with.
    sources: Vec<Option<Hash>>,
    pub(crate) report: Result<ModelReport, AssetError>,
    /// A cache, keyed by whether the collider is a hull and by its scale.
    colliders: RefCell<Vec<((bool, Vector), Shape)>>,
}

/// The files that a model refers to. A broken one needs none, since a client will not draw it.
pub(crate) fn needs(name: &str, bytes: &[u8]) -> Vec<String> {
    model::needs(name, bytes).unwrap_or_default()
}

impl ModelAnalysis {
    pub(crate) fn new(sources: Vec<Option<Hash>>, report: Result<ModelReport, AssetError>) -> Self {
        Self { sources, report, colliders: RefCell::default() }
    }

    pub(crate) fn has_sources(&self, sources: &[Option<Hash>]) -> bool {
        self.sources == sources
    }

    /// The model's mesh or hull. `read` is called only if that is not cached.
    pub(crate) fn collider(
        &self,
        hull: bool,
        scale: Vector,
        read: impl FnOnce() -> Result<Model, AssetError>,
    ) -> Result<Shape, AssetError> {
        let mut colliders = self.colliders.borrow_mut();
        if let Some((_, shape)) = colliders.iter().find(|(key, _)| *key == (hull, scale)) {
            return Ok(shape.clone());
        }
        let mut model = read()?;
        for vertex in &mut model.vertices {
            *vertex = std::array::from_fn(|axis| vertex[axis] * scale[axis] as f32);
        }
        let mesh = if hull { model.hull() } else { model.mesh() }.map_err(AssetError::unreadable)?;
        let shape = if hull { Shape::Hull(mesh.into()) } else { Shape::Mesh(mesh.into()) };
        colliders.truncate(MAX_KEPT_COLLIDERS - 1);
        colliders.insert(0, ((hull, scale), shape.clone()));
        Ok(shape)
    }
}
