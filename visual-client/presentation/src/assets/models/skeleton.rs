//! A model's nodes, and the skins that follow them.

use dee_geometry::model::Opened;
use glam::{Affine3A, Mat4, Quat, Vec4};

use super::clips::{BonePose, Clip};
use super::mesh_data::MAX_MORPHS;
use crate::assets::error::AssetError;
use crate::transform::Transform;

/// The most joints in a skin, which is what every renderer can pose.
pub const MAX_JOINTS: usize = 256;

/// A node of the model's scene. It comes after its parent.
pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
}

pub struct Skeleton {
    pub bones: Vec<Bone>,
    /// Each bone as the file has it.
    pub rest: Vec<BonePose>,
    /// Where each bone is in the idle pose.
    pub idle: Vec<Affine3A>,
    pub clips: Vec<Clip>,
}

/// The bone, skin and morph targets that move a submesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attachment {
    pub bone: usize,
    pub skin: Option<usize>,
    pub morphs: usize,
}

pub struct Skin {
    pub bones: Vec<usize>,
    /// What takes a vertex into the frame of each bone.
    pub inverse_bind: Vec<Mat4>,
}

impl Skeleton {
    /// Lists where each bone is in the model's own frame, given its pose relative to its parent.
    pub fn flatten(&self, joints: &[BonePose], placed: &mut Vec<Affine3A>) {
        placed.clear();
        for (bone, joint) in self.bones.iter().zip(joints) {
            let outer = bone.parent.map_or(Affine3A::IDENTITY, |parent| placed[parent]);
            placed.push(outer * joint.transform.compute_affine());
        }
    }

    /// The index of the clip of this name or, failing that, of this name in any letter case.
    pub fn clip(&self, name: &str) -> Option<usize> {
        let exact = self.clips.iter().position(|clip| clip.name == name);
        exact.or_else(|| self.clips.iter().position(|clip| clip.name.eq_ignore_ascii_case(name)))
    }

    pub fn bone(&self, name: &str) -> Option<usize> {
        self.bones.iter().position(|bone| bone.name == name)
    }
}

/// A scene's nodes, each after its parent and with that parent's index.
pub(super) fn in_order<'a>(scene: &gltf::Scene<'a>) -> Vec<(gltf::Node<'a>, Option<usize>)> {
    let mut nodes = Vec::from_iter(scene.nodes().map(|node| (node, None)));
    let mut next = 0;
    while let Some((node, _)) = nodes.get(next).cloned() {
        nodes.extend(node.children().map(|child| (child, Some(next))));
        next += 1;
    }
    nodes
}

/// Also returns each bone's idle pose.
pub(super) fn read(nodes: &[(gltf::Node, Option<usize>)], clips: Vec<Clip>) -> (Skeleton, Vec<BonePose>) {
    let bone = |(node, parent): &(gltf::Node, _)| Bone {
        name: node.name().unwrap_or_default().into(),
        parent: *parent,
    };
    let bones = Vec::from_iter(nodes.iter().map(bone));
    let rest = nodes.iter().map(|(node, _)| read_joint(node)).collect();
    let skeleton = Skeleton { bones, rest, idle: Vec::new(), clips };
    let mut idle = skeleton.rest.clone();
    if let Some(clip) = skeleton.clip("idle") {
        skeleton.clips[clip].apply(0.0, 1.0, &mut idle);
    }
    let mut placed = Vec::new();
    skeleton.flatten(&idle, &mut placed);
    (Skeleton { idle: placed, ..skeleton }, idle)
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

pub(super) fn read_skin(
    skin: &gltf::Skin,
    file: &Opened,
    bone_of: &[Option<usize>],
) -> Result<Skin, AssetError> {
    if skin.joints().len() > MAX_JOINTS {
        return Err(AssetError::TooManyJoints(skin.index()));
    }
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
