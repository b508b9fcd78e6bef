//! Makes a vetted glTF file into meshes, away from the main thread.
//!
//! Bevy's own loader is not used: it follows a file's URIs wherever they lead, allocates without bound, refuses
//! triangle fans, and gives every copy of a model the file's whole tree of nodes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::{Context, Result, ensure};
use bevy::math::Affine3A;
use bevy::pbr::MAX_JOINTS;
use bevy::prelude::*;
use dee_geometry::model::{self, Opened};

use super::clips::{self, Bone, BonePose, Clip};
use super::materials::{self, MaterialKey, TextureUse};
use super::mesh_data::{MAX_MORPHS, MeshData};
use crate::memory::Reservation;

/// The most materials in a model that differ in more than colour.
const MAX_MATERIALS: usize = 256;
/// The most nodes and meshes in a model that is animated. One with more stands still.
const MAX_RIG_PARTS: usize = 1024;

/// A model, ready to be given to the renderer.
pub(crate) struct ImportedModel {
    pub(super) skeleton: Skeleton,
    /// The whole model in its idle pose, as one mesh for each material key.
    pub(super) static_meshes: Vec<(usize, Mesh)>,
    /// The model as meshes that can be posed. It is empty if nothing moves.
    pub(super) posable_meshes: Vec<(usize, Mesh, Attachment)>,
    pub(super) skins: Vec<Skin>,
    pub(super) material_keys: Vec<MaterialKey>,
    pub(super) images: BTreeMap<TextureUse, Image>,
    pub(super) bounds: (Vec3, Vec3),
    pub(super) reservation: Reservation,
}

pub(crate) struct Skeleton {
    pub(crate) bones: Vec<Bone>,
    /// Each bone as the file has it.
    pub(crate) rest: Vec<BonePose>,
    /// Where each bone is in the idle pose.
    pub(crate) idle: Vec<Affine3A>,
    pub(crate) clips: Vec<Clip>,
}

/// The bone, skin and morph targets that move a submesh.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Attachment {
    pub(crate) bone: usize,
    pub(crate) skin: Option<usize>,
    pub(crate) morphs: usize,
}

pub(super) struct Skin {
    pub(super) bones: Vec<usize>,
    pub(super) inverse_bind: Vec<Mat4>,
}

impl Skeleton {
    /// The index of the clip of this name or, failing that, of this name in any letter case.
    pub(crate) fn clip(&self, name: &str) -> Option<usize> {
        let exact = self.clips.iter().position(|clip| clip.name == name);
        exact.or_else(|| self.clips.iter().position(|clip| clip.name.eq_ignore_ascii_case(name)))
    }

    pub(crate) fn bone(&self, name: &str) -> Option<usize> {
        self.bones.iter().position(|bone| bone.name == name)
    }
}

/// `lookup` gives the bytes of the other assets that the model is made from.
pub(crate) fn import(
    name: &str,
    bytes: &[u8],
    lookup: &dyn Fn(&str) -> Option<Vec<u8>>,
    mut reservation: Reservation,
) -> Result<ImportedModel> {
    let file = &model::open(name, bytes, lookup)?;
    let document = &file.document;
    let nodes = in_order(&document.scenes().nth(file.model.scene).context("it has no scene")?);
    let mut bone_of = vec![None; document.nodes().len()];
    nodes.iter().enumerate().for_each(|(bone, (node, _))| bone_of[node.index()] = Some(bone));
    let samplers = document.animations().flat_map(|clip| clip.channels()).map(|channel| channel.sampler());
    reservation.grow(samplers.map(|it| it.input().count() * 4 + it.output().count() * 16).sum())?;
    reservation.grow(nodes.len() * 1024)?;
    let clips = document.animations().map(|clip| Clip::read(&clip, file, &bone_of)).collect();
    let (skeleton, idle) = skeleton(&nodes, clips);
    reservation.grow(document.skins().map(|skin| skin.joints().len() * 2 * size_of::<Mat4>()).sum())?;
    let skins = document.skins().map(|skin| read_skin(&skin, file, &bone_of)).collect::<Result<_>>()?;

    let primitives = |node: &gltf::Node| node.mesh().map_or(0, |mesh| mesh.primitives().len());
    let parts: usize = nodes.iter().map(|(node, _)| 1 + primitives(node)).sum();
    let moves = !skeleton.clips.is_empty() && parts <= MAX_RIG_PARTS;
    let (material_keys, static_meshes, posable_meshes) = default();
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
    builder.build(file)
}

/// A scene's nodes, each after its parent and with that parent's index.
fn in_order<'a>(scene: &gltf::Scene<'a>) -> Vec<(gltf::Node<'a>, Option<usize>)> {
    let mut nodes = Vec::from_iter(scene.nodes().map(|node| (node, None)));
    let mut next = 0;
    while let Some((node, _)) = nodes.get(next).cloned() {
        nodes.extend(node.children().map(|child| (child, Some(next))));
        next += 1;
    }
    nodes
}

fn skeleton(nodes: &[(gltf::Node, Option<usize>)], clips: Vec<Clip>) -> (Skeleton, Vec<BonePose>) {
    let bone = |(node, parent): &(gltf::Node, _)| Bone {
        name: node.name().unwrap_or_default().into(),
        parent: *parent,
    };
    let bones = Vec::from_iter(nodes.iter().map(bone));
    let rest = nodes.iter().map(|(node, _)| read_joint(node)).collect();
    let mut skeleton = Skeleton { bones, rest, idle: Vec::new(), clips };
    let mut idle = skeleton.rest.clone();
    if let Some(clip) = skeleton.clip("idle") {
        skeleton.clips[clip].apply(0.0, 1.0, &mut idle);
    }
    skeleton.idle = clips::flatten(&skeleton.bones, &idle);
    (skeleton, idle)
}

fn read_joint(node: &gltf::Node) -> BonePose {
    let (translation, rotation, scale) = node.transform().decomposed();
    let rotation = Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W));
    let mesh = node.mesh();
    let targets = mesh.iter().flat_map(gltf::Mesh::primitives).map(|it| it.morph_targets().len()).max();
    let given = node.weights().or(mesh.as_ref().and_then(gltf::Mesh::weights)).unwrap_or_default();
    let morphs =
        given.iter().copied().chain(std::iter::repeat(0.0)).take(targets.unwrap_or(0).min(MAX_MORPHS));
    let transform = Transform { translation: translation.into(), rotation, scale: scale.into() };
    BonePose { transform, morphs: morphs.collect() }
}

fn read_skin(skin: &gltf::Skin, file: &Opened, bone_of: &[Option<usize>]) -> Result<Skin> {
    ensure!(
        skin.joints().len() <= MAX_JOINTS,
        "skin {} has over {MAX_JOINTS} joints; use fewer",
        skin.index()
    );
    // A skin whose joints are in another scene is left empty, which no mesh fits.
    let bones: Vec<_> =
        skin.joints().map(|node| bone_of[node.index()]).collect::<Option<_>>().unwrap_or_default();
    let reader = skin.reader(|buffer| file.buffer(&buffer));
    let given =
        reader.read_inverse_bind_matrices().into_iter().flatten().map(|it| Mat4::from_cols_array_2d(&it));
    Ok(Skin {
        inverse_bind: given.chain(std::iter::repeat(Mat4::IDENTITY)).take(bones.len()).collect(),
        bones,
    })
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
    ) -> Result<()> {
        self.reservation.grow(MeshData::bytes_for(primitive) * if self.moves { 2 } else { 1 })?;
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

    fn material_index(&mut self, key: MaterialKey) -> Result<usize> {
        if let Some(place) = self.material_keys.iter().position(|other| *other == key) {
            return Ok(place);
        }
        ensure!(
            self.material_keys.len() < MAX_MATERIALS,
            "it has over {MAX_MATERIALS} different materials; merge some"
        );
        self.material_keys.push(key);
        self.static_meshes.push(MeshData::default());
        Ok(self.material_keys.len() - 1)
    }

    fn build(self, file: &Opened) -> Result<ImportedModel> {
        let Self { skeleton, skins, material_keys, static_meshes, posable_meshes, mut reservation, .. } =
            self;
        let mut images = BTreeMap::new();
        for used @ (index, is_color) in material_keys.iter().flat_map(|key| key.textures).flatten() {
            if let (Entry::Vacant(place), Some(texture)) =
                (images.entry(used), file.document.textures().nth(index))
            {
                let (about, bytes) =
                    file.image(texture.source().index()).context("a texture has no image")?;
                reservation.grow(about.width * about.height * 4 * 4 / 3)?;
                let decoded = materials::decode(&texture, bytes, is_color);
                place.insert(decoded.with_context(|| format!("{:?} cannot be decoded", about.name))?);
            }
        }
        let corners = static_meshes.iter().flat_map(MeshData::positions).map(|at| (at, at));
        let bounds = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let mesh =
            |key: usize, mesh_data: MeshData, skinned| mesh_data.into_mesh(skinned, &material_keys[key]);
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
            images,
            bounds,
            reservation,
        })
    }
}
