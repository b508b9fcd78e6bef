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

pub(crate) use self::clips::{Clip, Joint};
use self::import::Imported;
pub(crate) use self::import::{Hang, Skeleton};
use crate::asset_cache::Shelf;
use crate::frame::{Frame, Link};
use crate::memory::Claim;
use crate::quality::Quality;
use crate::schedule::Stage;
use crate::surface::{Lamplight, Surface, surface};

/// The most that all models in use may unpack to, textures included.
const MAX_MODEL_BYTES: usize = 1 << 30;

pub(crate) struct Model {
    pub(crate) skeleton: Skeleton,
    /// The whole of it in its idle pose.
    pub(crate) still: Vec<Piece>,
    /// The same in pieces that can be posed, if it has clips.
    pub(crate) moving: Vec<(Piece, Hang)>,
    /// Each skin's bones, and what takes a vertex into the frame of each.
    pub(crate) skins: Vec<(Vec<usize>, Handle<SkinnedMeshInverseBindposes>)>,
    pub(crate) bounds: (Vec3, Vec3),
    _claim: Claim,
}

/// One mesh with its material.
#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) mesh: Handle<Mesh>,
    pub(crate) material: Handle<Surface>,
    pub(crate) bounds: Aabb,
    /// Whether it takes its look's colour.
    pub(crate) tinted: bool,
    pub(crate) casts_shadow: bool,
}

#[derive(Resource, Deref, DerefMut)]
pub(crate) struct Models(Shelf<Imported, Model>);

/// The model of this name has arrived, changed or turned out to be broken.
#[derive(Message)]
pub(crate) struct Restocked(pub(crate) String);

/// Where the renderer's assets are kept.
#[derive(SystemParam)]
pub(crate) struct Stores<'w> {
    pub(crate) meshes: ResMut<'w, Assets<Mesh>>,
    pub(crate) images: ResMut<'w, Assets<Image>>,
    surfaces: ResMut<'w, Assets<Surface>>,
    skins: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
    quality: Res<'w, Quality>,
    lamplight: Res<'w, Lamplight>,
}

impl Stores<'_> {
    pub(crate) fn material(&mut self, material: StandardMaterial) -> Handle<Surface> {
        self.surfaces.add(surface(material, *self.quality, *self.lamplight))
    }

    pub(crate) fn piece(&mut self, mesh: Mesh, material: Handle<Surface>) -> Piece {
        let bounds = mesh.compute_aabb().unwrap_or_default();
        Piece { mesh: self.meshes.add(mesh), material, bounds, tinted: true, casts_shadow: true }
    }

    fn install(
        &mut self,
        Imported { skeleton, still, moving, skins, finishes, images, bounds, claim }: Imported,
    ) -> Model {
        let images =
            BTreeMap::from_iter(images.into_iter().map(|(used, image)| (used, self.images.add(image))));
        let materials = Vec::from_iter(
            finishes.iter().map(|it| self.material(it.material(|used| images[&used].clone()))),
        );
        let skins = skins.into_iter().map(|skin| (skin.bones, self.skins.add(skin.unbind))).collect();
        let tinted_whole = finishes.iter().all(|finish| !finish.tinted);
        let mut piece = |finish: usize, mesh| Piece {
            tinted: tinted_whole || finishes[finish].tinted,
            casts_shadow: finishes[finish].alpha_mode != AlphaMode::Blend,
            ..self.piece(mesh, materials[finish].clone())
        };
        let still = still.into_iter().map(|(finish, mesh)| piece(finish, mesh)).collect();
        let moving = moving.into_iter().map(|(finish, mesh, hang)| (piece(finish, mesh), hang)).collect();
        Model { skeleton, still, moving, skins, bounds, _claim: claim }
    }
}

pub(crate) fn plugin(app: &mut App) {
    let shelf =
        Shelf::new(MAX_MODEL_BYTES, |name, bytes, lookup, claim| import::import(name, &bytes, lookup, claim));
    app.insert_resource(Models(shelf))
        .add_message::<Restocked>()
        .add_systems(Update, restock.in_set(Stage::Input));
}

fn restock(
    (link, frame, time): (Option<Res<Link>>, Res<Frame>, Res<Time<Real>>),
    mut models: ResMut<Models>,
    mut stores: Stores,
    mut restocked: MessageWriter<Restocked>,
) {
    let Some(assets) = link.as_ref().and_then(|link| link.assets()) else { return models.clear() };
    let fetch = |asset: &_, distance_m| assets.request(asset, distance_m);
    let names = models.update(time.elapsed(), &frame.catalog, &fetch, |imported| stores.install(imported));
    restocked.write_batch(names.into_iter().map(Restocked));
}
