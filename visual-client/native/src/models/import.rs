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

use super::clips::{self, Bone, Clip, Joint};
use super::materials::{self, Finish, Use};
use super::mesh_data::{MAX_MORPHS, Patch};
use crate::memory::Claim;

/// The most materials in a model that differ in more than colour.
const MAX_FINISHES: usize = 256;
/// The most nodes and meshes in a model that is animated. One with more stands still.
const MAX_RIG_PARTS: usize = 1024;

/// A model, ready to be given to the renderer.
pub(crate) struct Imported {
    pub(super) skeleton: Skeleton,
    /// The whole model in its idle pose, as one mesh for each finish.
    pub(super) still: Vec<(usize, Mesh)>,
    /// The model in pieces that can be posed. It is empty if nothing moves.
    pub(super) moving: Vec<(usize, Mesh, Hang)>,
    pub(super) skins: Vec<Skin>,
    pub(super) finishes: Vec<Finish>,
    pub(super) images: BTreeMap<Use, Image>,
    pub(super) bounds: (Vec3, Vec3),
    pub(super) claim: Claim,
}

pub(crate) struct Skeleton {
    pub(crate) bones: Vec<Bone>,
    /// Each bone as the file has it.
    pub(crate) rest: Vec<Joint>,
    /// Where each bone is in the still model.
    pub(crate) idle: Vec<Affine3A>,
    pub(crate) clips: Vec<Clip>,
}

/// What a moving piece follows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Hang {
    pub(crate) bone: usize,
    pub(crate) skin: Option<usize>,
    pub(crate) morphs: usize,
}

pub(super) struct Skin {
    pub(super) bones: Vec<usize>,
    pub(super) unbind: Vec<Mat4>,
}

impl Skeleton {
    /// The place of the clip of this name or, failing that, of this name in other letter case.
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
    mut claim: Claim,
) -> Result<Imported> {
    let file = &model::open(name, bytes, lookup)?;
    let document = &file.document;
    let nodes = in_order(&document.scenes().nth(file.model.scene).context("it has no scene")?);
    let mut bone_of = vec![None; document.nodes().len()];
    nodes.iter().enumerate().for_each(|(bone, (node, _))| bone_of[node.index()] = Some(bone));
    let samplers = document.animations().flat_map(|clip| clip.channels()).map(|channel| channel.sampler());
    claim.grow(samplers.map(|it| it.input().count() * 4 + it.output().count() * 16).sum())?;
    claim.grow(nodes.len() * 1024)?;
    let clips = document.animations().map(|clip| Clip::read(&clip, file, &bone_of)).collect();
    let (skeleton, idle) = skeleton(&nodes, clips);
    claim.grow(document.skins().map(|skin| skin.joints().len() * 2 * size_of::<Mat4>()).sum())?;
    let skins = document.skins().map(|skin| read_skin(&skin, file, &bone_of)).collect::<Result<_>>()?;

    let primitives = |node: &gltf::Node| node.mesh().map_or(0, |mesh| mesh.primitives().len());
    let parts: usize = nodes.iter().map(|(node, _)| 1 + primitives(node)).sum();
    let moves = !skeleton.clips.is_empty() && parts <= MAX_RIG_PARTS;
    let (finishes, still, moving) = default();
    let mut builder = Builder { skeleton, idle, skins, moves, finishes, still, moving, claim };
    for (bone, (node, _)) in nodes.iter().enumerate() {
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            builder.add(&primitive, bone, node.skin().map(|skin| skin.index()), file)?;
        }
    }
    builder.finish(file)
}

/// A scene's nodes, each after its parent and with that parent's place.
fn in_order<'a>(scene: &gltf::Scene<'a>) -> Vec<(gltf::Node<'a>, Option<usize>)> {
    let mut nodes = Vec::from_iter(scene.nodes().map(|node| (node, None)));
    let mut next = 0;
    while let Some((node, _)) = nodes.get(next).cloned() {
        nodes.extend(node.children().map(|child| (child, Some(next))));
        next += 1;
    }
    nodes
}

fn skeleton(nodes: &[(gltf::Node, Option<usize>)], clips: Vec<Clip>) -> (Skeleton, Vec<Joint>) {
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

fn read_joint(node: &gltf::Node) -> Joint {
    let (translation, rotation, scale) = node.transform().decomposed();
    let rotation = Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W));
    let mesh = node.mesh();
    let targets = mesh.iter().flat_map(gltf::Mesh::primitives).map(|it| it.morph_targets().len()).max();
    let given = node.weights().or(mesh.as_ref().and_then(gltf::Mesh::weights)).unwrap_or_default();
    let morphs =
        given.iter().copied().chain(std::iter::repeat(0.0)).take(targets.unwrap_or(0).min(MAX_MORPHS));
    let transform = Transform { translation: translation.into(), rotation, scale: scale.into() };
    Joint { transform, morphs: morphs.collect() }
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
    Ok(Skin { unbind: given.chain(std::iter::repeat(Mat4::IDENTITY)).take(bones.len()).collect(), bones })
}

struct Builder {
    skeleton: Skeleton,
    idle: Vec<Joint>,
    skins: Vec<Skin>,
    moves: bool,
    finishes: Vec<Finish>,
    /// One for each finish.
    still: Vec<Patch>,
    moving: Vec<(usize, Patch, Hang)>,
    claim: Claim,
}

impl Builder {
    fn add(
        &mut self,
        primitive: &gltf::Primitive,
        bone: usize,
        skin: Option<usize>,
        file: &Opened,
    ) -> Result<()> {
        self.claim.grow(Patch::bytes_for(primitive) * if self.moves { 2 } else { 1 })?;
        let (baked, finish) = materials::read(&primitive.material());
        let mut patch = Patch::read(primitive, file, &baked);
        if patch.is_empty() {
            return Ok(());
        }
        let finish = self.place_of(finish)?;
        let skin = skin.filter(|&skin| patch.fits_skin(self.skins[skin].bones.len()));
        let placed = &self.skeleton.idle;
        if placed[bone].matrix3.determinant() < 0.0 {
            patch.rewind();
        }
        let joints = skin.map(|skin| {
            let Skin { bones, unbind } = &self.skins[skin];
            Vec::from_iter(bones.iter().zip(unbind).map(|(&bone, &unbind)| placed[bone] * unbind))
        });
        self.still[finish].join(patch.frozen(placed[bone], joints.as_deref(), &self.idle[bone].morphs));
        if self.moves {
            let hang = Hang { bone, skin, morphs: patch.morph_count() };
            match self
                .moving
                .iter_mut()
                .find(|other| (other.0, other.2) == (finish, hang) && hang.morphs == 0)
            {
                Some((_, other, _)) => other.join(patch),
                None => self.moving.push((finish, patch, hang)),
            }
        }
        Ok(())
    }

    fn place_of(&mut self, finish: Finish) -> Result<usize> {
        if let Some(place) = self.finishes.iter().position(|other| *other == finish) {
            return Ok(place);
        }
        ensure!(
            self.finishes.len() < MAX_FINISHES,
            "it has over {MAX_FINISHES} different materials; merge some"
        );
        self.finishes.push(finish);
        self.still.push(Patch::default());
        Ok(self.finishes.len() - 1)
    }

    fn finish(self, file: &Opened) -> Result<Imported> {
        let Self { skeleton, skins, finishes, still, moving, mut claim, .. } = self;
        let mut images = BTreeMap::new();
        for used @ (index, is_color) in finishes.iter().flat_map(|finish| finish.textures).flatten() {
            if let (Entry::Vacant(place), Some(texture)) =
                (images.entry(used), file.document.textures().nth(index))
            {
                let (about, bytes) =
                    file.image(texture.source().index()).context("a texture has no image")?;
                claim.grow(about.width * about.height * 4 * 4 / 3)?;
                let decoded = materials::decode(&texture, bytes, is_color);
                place.insert(decoded.with_context(|| format!("{:?} cannot be decoded", about.name))?);
            }
        }
        let corners = still.iter().flat_map(Patch::positions).map(|at| (at, at));
        let bounds = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let mesh = |finish: usize, patch: Patch, skinned| patch.into_mesh(skinned, &finishes[finish]);
        let still =
            still.into_iter().enumerate().map(|(finish, it)| (finish, mesh(finish, it, false))).collect();
        let moving = moving
            .into_iter()
            .map(|(finish, it, hang)| (finish, mesh(finish, it, hang.skin.is_some()), hang));
        Ok(Imported { skeleton, still, moving: moving.collect(), skins, finishes, images, bounds, claim })
    }
}
