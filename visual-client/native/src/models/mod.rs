//! The game's models, as the renderer has them.

mod clips;
mod import;
mod materials;
mod mesh_data;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use bevy::camera::primitives::{Aabb, MeshAabb};
use bevy::ecs::system::SystemParam;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;

pub(crate) use self::clips::{BonePose, Clip};
use self::import::ImportedModel;
pub(crate) use self::import::{Attachment, Skeleton};
use crate::asset_cache::AssetCache;
use crate::frame::{ActiveConnection, Frame};
use crate::memory::Reservation;
use crate::quality::Quality;
use crate::schedule::FrameStage;
use crate::surface::{PointLightsOn, Surface, surface};

/// The most that all models in use may unpack to, textures included.
const MAX_MODEL_BYTES: usize = 1 << 30;

pub(crate) struct Model {
    pub(crate) skeleton: Skeleton,
    /// The whole model in its idle pose.
    pub(crate) static_meshes: Vec<Submesh>,
    /// The model as submeshes that can be posed, if it has clips.
    pub(crate) posable_meshes: Vec<(Submesh, Attachment)>,
    /// Each skin's bones, and what takes a vertex into the frame of each.
    pub(crate) skins: Vec<(Vec<usize>, Handle<SkinnedMeshInverseBindposes>)>,
    pub(crate) bounds: (Vec3, Vec3),
    _reservation: Reservation,
}

/// One mesh with its material.
#[derive(Clone)]
pub(crate) struct Submesh {
    pub(crate) mesh: Handle<Mesh>,
    pub(crate) material: Handle<Surface>,
    pub(crate) bounds: Aabb,
    /// Whether it takes its look's colour.
    pub(crate) tinted: bool,
    pub(crate) casts_shadow: bool,
}

#[derive(Resource, Deref, DerefMut)]
pub(crate) struct Models(AssetCache<ImportedModel, Model>);

/// The model of this name has arrived, changed or turned out to be broken.
#[derive(Message)]
pub(crate) struct ModelChanged(pub(crate) String);

#[derive(SystemParam)]
pub(crate) struct AssetStores<'w> {
    pub(crate) meshes: ResMut<'w, Assets<Mesh>>,
    pub(crate) images: ResMut<'w, Assets<Image>>,
    surfaces: ResMut<'w, Assets<Surface>>,
    skins: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
    quality: Res<'w, Quality>,
    point_lights: Res<'w, PointLightsOn>,
}

impl AssetStores<'_> {
    pub(crate) fn material(&mut self, material: StandardMaterial) -> Handle<Surface> {
        self.surfaces.add(surface(material, *self.quality, *self.point_lights))
    }

    pub(crate) fn submesh(&mut self, mesh: Mesh, material: Handle<Surface>) -> Submesh {
        let bounds = mesh.compute_aabb().unwrap_or_default();
        Submesh { mesh: self.meshes.add(mesh), material, bounds, tinted: true, casts_shadow: true }
    }

    fn install(
        &mut self,
        ImportedModel {
            skeleton,
            static_meshes,
            posable_meshes,
            skins,
            material_keys,
            images,
            bounds,
            reservation,
        }: ImportedModel,
    ) -> Model {
        let images =
            BTreeMap::from_iter(images.into_iter().map(|(used, image)| (used, self.images.add(image))));
        let materials = Vec::from_iter(
            material_keys.iter().map(|it| self.material(it.material(|used| images[&used].clone()))),
        );
        let skins = skins.into_iter().map(|skin| (skin.bones, self.skins.add(skin.inverse_bind))).collect();
        let tinted_whole = material_keys.iter().all(|key| !key.tinted);
        let mut submesh = |key: usize, mesh| Submesh {
            tinted: tinted_whole || material_keys[key].tinted,
            casts_shadow: material_keys[key].alpha_mode != AlphaMode::Blend,
            ..self.submesh(mesh, materials[key].clone())
        };
        let static_meshes = static_meshes.into_iter().map(|(key, mesh)| submesh(key, mesh)).collect();
        let posable_meshes = posable_meshes
            .into_iter()
            .map(|(key, mesh, attachment)| (submesh(key, mesh), attachment))
            .collect();
        Model { skeleton, static_meshes, posable_meshes, skins, bounds, _reservation: reservation }
    }
}

pub(crate) fn plugin(app: &mut App) {
    let cache = AssetCache::new(MAX_MODEL_BYTES, |name, bytes, lookup, reservation| {
        import::import(name, &bytes, lookup, reservation)
    });
    app.insert_resource(Models(cache))
        .add_message::<ModelChanged>()
        .add_systems(Update, update_models.in_set(FrameStage::Input));
}

fn update_models(
    (connection, frame, time): (Option<Res<ActiveConnection>>, Res<Frame>, Res<Time<Real>>),
    mut models: ResMut<Models>,
    mut stores: AssetStores,
    mut changed: MessageWriter<ModelChanged>,
) {
    let Some(assets) = connection.as_ref().and_then(|connection| connection.assets()) else {
        return models.clear();
    };
    let fetch = |asset: &_, distance_m| assets.request(asset, distance_m);
    let names = models.update(time.elapsed(), &frame.catalog, &fetch, |imported| stores.install(imported));
    changed.write_batch(names.into_iter().map(ModelChanged));
}
