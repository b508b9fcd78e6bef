//! A model or a shape whose triangles stay in memory, for the interface to draw a picture of.

use std::collections::BTreeMap;

use dee_model::asset::Hash;
use dee_model::catalog::Shape;
use glam::Affine3A;

use super::import::ImportedModel;
use super::skeleton::Skeleton;
use crate::assets::memory::Reservation;
use crate::assets::mesh::Mesh;
use crate::assets::shape_mesh;
use crate::assets::texture::Texture;

pub(crate) struct Figure {
    pub(crate) pieces: Vec<FigurePiece>,
    /// By the hash of their files.
    pub(crate) textures: BTreeMap<Hash, Texture>,
    model: Option<(Skeleton, Reservation)>,
}

pub(crate) struct FigurePiece {
    pub(crate) mesh: Mesh,
    /// That of its base colour.
    pub(crate) texture: Option<Hash>,
    /// Whether it takes its look's colour.
    pub(crate) tinted: bool,
}

impl Figure {
    pub(in crate::assets) fn of_model(imported: ImportedModel) -> Self {
        let ImportedModel { skeleton, static_meshes, material_keys, textures: mut all, reservation, .. } =
            imported;
        let tinted_whole = material_keys.iter().all(|key| !key.tinted);
        let pieces = Vec::from_iter(static_meshes.into_iter().map(|(key, mesh)| FigurePiece {
            mesh,
            texture: material_keys[key].textures[0].map(|used| all[&used].0),
            tinted: tinted_whole || material_keys[key].tinted,
        }));
        let textures = material_keys.iter().filter_map(|key| all.remove(&key.textures[0]?)).collect();
        Self { pieces, textures, model: Some((skeleton, reservation)) }
    }

    pub(crate) fn of_shape(shape: &Shape) -> Self {
        let piece = FigurePiece { mesh: shape_mesh::of_shape(shape), texture: None, tinted: true };
        Self { pieces: vec![piece], textures: BTreeMap::new(), model: None }
    }

    /// Where the bone of this name is in the idle pose.
    pub(crate) fn bone(&self, name: &str) -> Option<Affine3A> {
        let (skeleton, _) = self.model.as_ref()?;
        Some(skeleton.idle[skeleton.bone(name)?])
    }
}
