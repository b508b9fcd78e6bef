//! Makes a vetted glTF file into meshes.
//!
//! No renderer's own loader is used: they follow a file's URIs wherever they lead, allocate without bound, and
//! give every copy of a model the file's whole tree of nodes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use bytes::Bytes;
use dee_geometry::model::{self, Opened};
use dee_model::asset::Hash;
use glam::Mat4;

use super::clips::{BonePose, Clip};
use super::materials::{self, MaterialKey, TextureUse};
use super::mesh_data::MeshData;
use super::skeleton::{self, Attachment, Skeleton, Skin};
use crate::assets::decode::Preparer;
use crate::assets::error::AssetError;
use crate::assets::memory::Reservation;
use crate::assets::mesh::{Aabb, Mesh};
use crate::assets::texture::{Pixels, Texture};

/// The most materials in a model that differ in more than colour.
pub(in crate::assets) const MAX_MATERIALS: usize = 256;
/// The most nodes and meshes in a model that is animated. One with more stands still.
const MAX_RIG_PARTS: usize = 1024;

/// A model, ready to be given to the renderer.
pub(in crate::assets) struct ImportedModel {
    pub(super) skeleton: Skeleton,
    /// The whole model in its idle pose, as one mesh for each material key.
    pub(super) static_meshes: Vec<(usize, Mesh)>,
    /// The model as meshes that can be posed. It is empty if nothing moves.
    pub(super) posable_meshes: Vec<(usize, Mesh, Attachment)>,
    pub(super) skins: Vec<Skin>,
    pub(super) material_keys: Vec<MaterialKey>,
    /// Each has the hash of its file.
    pub(super) textures: BTreeMap<TextureUse, (Hash, Texture)>,
    pub(super) bounds: Aabb,
    pub(super) reservation: Reservation,
}

/// `lookup` gives the bytes of the other assets that the model is made from.
pub(in crate::assets) fn import(
    name: &str,
    bytes: &[u8],
    lookup: &dyn Fn(&str) -> Option<Bytes>,
    mut reservation: Reservation,
    preparer: &dyn Preparer,
) -> Result<ImportedModel, AssetError> {
    let file = &model::open(name, bytes, lookup)?;
    let document = &file.document;
    let nodes = skeleton::in_order(&document.scenes().nth(file.model.scene).ok_or(AssetError::NoScene)?);
    let mut bone_of = vec![None; document.nodes().len()];
    nodes.iter().enumerate().for_each(|(bone, (node, _))| bone_of[node.index()] = Some(bone));
    let samplers = document.animations().flat_map(|clip| clip.channels()).map(|channel| channel.sampler());
    for sampler in samplers {
        reservation.grow(sampler.input().count() * 4 + sampler.output().count() * 16)?;
    }
    reservation.grow(nodes.len() * 1024)?;
    let clips = document.animations().map(|clip| Clip::read(&clip, file, &bone_of)).collect();
    let (skeleton, idle) = skeleton::read(&nodes, clips);
    reservation.grow(document.skins().map(|skin| skin.joints().len() * 2 * size_of::<Mat4>()).sum())?;
    let skins =
        document.skins().map(|skin| skeleton::read_skin(&skin, file, &bone_of)).collect::<Result<_, _>>()?;

    let primitives = |node: &gltf::Node| node.mesh().map_or(0, |mesh| mesh.primitives().len());
    let parts: usize = nodes.iter().map(|(node, _)| 1 + primitives(node)).sum();
    let moves = !skeleton.clips.is_empty() && parts <= MAX_RIG_PARTS;
    let (material_keys, static_meshes, posable_meshes) = Default::default();
    let mut builder = ModelBuilder {
        skeleton,
        idle,
        skins,
        moves,
        material_keys,
        static_meshes,
        posable_meshes,
        reservation,
    };
    for (bone, (node, _)) in nodes.iter().enumerate() {
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            builder.add(&primitive, bone, node.skin().map(|skin| skin.index()), file)?;
        }
    }
    builder.build(file, preparer)
}

struct ModelBuilder {
    skeleton: Skeleton,
    idle: Vec<BonePose>,
    skins: Vec<Skin>,
    moves: bool,
    material_keys: Vec<MaterialKey>,
    /// One for each material key.
    static_meshes: Vec<MeshData>,
    posable_meshes: Vec<(usize, MeshData, Attachment)>,
    reservation: Reservation,
}

impl ModelBuilder {
    fn add(
        &mut self,
        primitive: &gltf::Primitive,
        bone: usize,
        skin: Option<usize>,
        file: &Opened,
    ) -> Result<(), AssetError> {
        self.reservation.grow(MeshData::bytes_for(primitive).saturating_mul(if self.moves {
            2
        } else {
            1
        }))?;
        let (baked, key) = materials::read(&primitive.material());
        let mut mesh_data = MeshData::read(primitive, file, &baked);
        if mesh_data.is_empty() {
            return Ok(());
        }
        let key = self.material_index(key)?;
        let skin = skin.filter(|&skin| mesh_data.fits_skin(self.skins[skin].bones.len()));
        let placed = &self.skeleton.idle;
        if placed[bone].matrix3.determinant() < 0.0 {
            mesh_data.flip_winding();
        }
        let joints = skin.map(|skin| {
            let Skin { bones, inverse_bind } = &self.skins[skin];
            Vec::from_iter(
                bones.iter().zip(inverse_bind).map(|(&bone, &inverse_bind)| placed[bone] * inverse_bind),
            )
        });
        self.static_meshes[key].join(mesh_data.baked_in_pose(
            placed[bone],
            joints.as_deref(),
            &self.idle[bone].morphs,
        ));
        if self.moves {
            let attachment = Attachment { bone, skin, morphs: mesh_data.morph_count() };
            match self
                .posable_meshes
                .iter_mut()
                .find(|other| (other.0, other.2) == (key, attachment) && attachment.morphs == 0)
            {
                Some((_, other, _)) => other.join(mesh_data),
                None => self.posable_meshes.push((key, mesh_data, attachment)),
            }
        }
        Ok(())
    }

    fn material_index(&mut self, key: MaterialKey) -> Result<usize, AssetError> {
        if let Some(place) = self.material_keys.iter().position(|other| *other == key) {
            return Ok(place);
        }
        if self.material_keys.len() >= MAX_MATERIALS {
            return Err(AssetError::TooManyMaterials);
        }
        self.material_keys.push(key);
        self.static_meshes.push(MeshData::default());
        Ok(self.material_keys.len() - 1)
    }

    fn build(self, file: &Opened, preparer: &dyn Preparer) -> Result<ImportedModel, AssetError> {
        let Self { skeleton, skins, material_keys, static_meshes, posable_meshes, mut reservation, .. } =
            self;
        let mut textures = BTreeMap::new();
        for used @ (index, is_color) in material_keys.iter().flat_map(|key| key.textures).flatten() {
            if let (Entry::Vacant(place), Some(texture)) =
                (textures.entry(used), file.document.textures().nth(index))
            {
                let (about, bytes) = file.image(texture.source().index()).ok_or(AssetError::NoImage)?;
                reservation.grow(about.width * about.height * 4 * 4 / 3)?;
                let mut texture = Texture {
                    width: about.width as u32,
                    height: about.height as u32,
                    pixels: Pixels::Encoded(Bytes::copy_from_slice(bytes)),
                    is_color,
                    sampler: materials::sampler(&texture.sampler()),
                };
                let broken = |cause| AssetError::Image { name: about.name.clone(), cause };
                preparer.prepare_texture(&mut texture).map_err(broken)?;
                place.insert((Hash::of(bytes), texture));
            }
        }
        let bounds = Aabb::around(static_meshes.iter().flat_map(MeshData::positions));
        let mesh = |key: usize, mesh_data: MeshData, skinned| {
            let mut mesh = mesh_data.into_mesh(skinned, material_keys[key].has_second_set());
            if let Some(on_second_uvs) = material_keys[key].has_normals_on_second_set() {
                preparer.prepare_normal_mapped(&mut mesh, on_second_uvs);
            }
            mesh
        };
        let static_meshes =
            static_meshes.into_iter().enumerate().map(|(key, it)| (key, mesh(key, it, false))).collect();
        let posable_meshes = posable_meshes
            .into_iter()
            .map(|(key, it, attachment)| (key, mesh(key, it, attachment.skin.is_some()), attachment));
        Ok(ImportedModel {
            skeleton,
            static_meshes,
            posable_meshes: posable_meshes.collect(),
            skins,
            material_keys,
            textures,
            bounds,
            reservation,
        })
    }
}
