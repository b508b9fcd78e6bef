//! The game's models, as the scene has them.

mod clips;
mod figure;
mod import;
mod materials;
mod mesh_data;
mod skeleton;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use self::clips::{BonePose, Clip};
pub(crate) use self::figure::{Figure, FigurePiece};
pub(super) use self::import::{ImportedModel, MAX_MATERIALS, import};
pub use self::mesh_data::MAX_MORPHS;
pub use self::skeleton::{Attachment, Bone, MAX_JOINTS, Skeleton, Skin};
use super::material::AlphaMode;
use super::memory::Reservation;
use super::mesh::Aabb;
use super::store::{AssetStore, Submesh};

pub struct Model {
    pub skeleton: Skeleton,
    /// The whole model in its idle pose.
    pub static_meshes: Vec<Submesh>,
    /// The model as submeshes that can be posed, if it has clips.
    pub posable_meshes: Vec<(Submesh, Attachment)>,
    pub skins: Vec<Skin>,
    /// Round its idle pose.
    pub bounds: Aabb,
    _reservation: Reservation,
}

impl Model {
    pub(super) fn install(imported: ImportedModel, store: &mut AssetStore) -> Self {
        let ImportedModel { skeleton, skins, material_keys, bounds, reservation, .. } = imported;
        let mut textures = BTreeMap::new();
        for (used, (file, texture)) in imported.textures {
            textures.insert(used, store.add_shared_texture(file, texture));
        }
        let materials = material_keys.iter().map(|key| key.material(|used| textures[&used].clone()));
        let materials = Vec::from_iter(materials.map(|material| store.add_material(material)));
        let tinted_whole = material_keys.iter().all(|key| !key.tinted);
        let mut submesh = |key: usize, mesh| {
            let (plain, key) = (store.add_submesh(mesh, materials[key].clone()), &material_keys[key]);
            Submesh {
                tinted: tinted_whole || key.tinted,
                casts_shadow: key.alpha_mode != AlphaMode::Blend,
                profile: if key.textures[0].is_some() {
                    plain.profile.textured().into()
                } else {
                    plain.profile
                },
                ..plain
            }
        };
        let static_meshes =
            imported.static_meshes.into_iter().map(|(key, mesh)| submesh(key, mesh)).collect();
        let posable_meshes = imported.posable_meshes.into_iter();
        let posable_meshes =
            posable_meshes.map(|(key, mesh, attachment)| (submesh(key, mesh), attachment)).collect();
        Self { skeleton, static_meshes, posable_meshes, skins, bounds, _reservation: reservation }
    }
}
