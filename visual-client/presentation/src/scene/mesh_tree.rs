//! The meshes that are drawn of one entity, and how each follows it.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat};

use super::coloring::Coloring;
use super::posing::Poser;
use crate::assets::{Aabb, Model, ShapeMeshes, Submesh};
use crate::draw_list::{DrawList, Instance, InstanceId, Instances};
use crate::transform::Transform;

/// What a mesh follows.
pub(super) enum Anchor {
    Body(Affine3A),
    /// It is a plain character's limb, which swings by up to these radians.
    Limb(Transform, f32),
    Bone(usize, Affine3A),
    /// These of the tree's joints.
    Skin(Range<u32>),
}

pub(super) struct Piece {
    pub(super) submesh: Submesh,
    pub(super) anchor: Anchor,
    /// `None` if it does not take its look's colour.
    pub(super) color: Option<[u8; 4]>,
    /// The bone whose morph weights it takes, and how many.
    pub(super) morphs: Option<(usize, usize)>,
    pub(super) id: Option<InstanceId>,
}

/// What a tree needs to pose its model.
pub(super) struct Rig {
    /// Where the model is in the entity's own frame.
    pub(super) placement: Affine3A,
    /// The model's skins that are in use. Their joints, in this order, are the tree's.
    pub(super) skins: Vec<usize>,
}

#[derive(Default)]
pub(super) struct MeshTree {
    pub(super) pieces: Vec<Piece>,
    pub(super) model: Option<Arc<Model>>,
    /// The models and shapes in it, whose memory is counted for as long as they are held.
    pub(super) held: (Vec<Arc<Model>>, Vec<Arc<ShapeMeshes>>),
    pub(super) gaits: Vec<(usize, f32)>,
    pub(super) has_limbs: bool,
    /// `None` while its model stands in the idle pose.
    pub(super) rig: Option<Rig>,
    pub(super) bounds: Option<Aabb>,
    /// The furthest that any of it is from its entity's position.
    pub(super) reach_m: f32,
}

impl MeshTree {
    /// Puts its meshes in the list, or updates them. If it has a rig, `poser` must hold its pose.
    pub(super) fn draw(
        &mut self,
        root: Affine3A,
        coloring: &Coloring,
        swing: f32,
        poser: &Poser,
        list: &mut DrawList,
    ) {
        let (first_joint, mut model_root) = (list.joints.len() as u32, root);
        if let Some((rig, model)) = self.rig.as_ref().zip(self.model.as_ref()) {
            model_root = root * rig.placement;
            for skin in rig.skins.iter().map(|&skin| &model.skins[skin]) {
                let joints = skin.bones.iter().zip(&skin.inverse_bind);
                list.joints
                    .extend(joints.map(|(&bone, bind)| Mat4::from(model_root * poser.bone(bone)) * *bind));
            }
        }
        for piece in &mut self.pieces {
            let (transform, joints) = match &piece.anchor {
                Anchor::Body(place) => (root * *place, 0..0),
                Anchor::Limb(place, radians) => {
                    let rotation = Quat::from_rotation_y(radians * swing) * place.rotation;
                    (root * place.with_rotation(rotation).compute_affine(), 0..0)
                }
                Anchor::Bone(bone, place) => (model_root * poser.bone(*bone) * *place, 0..0),
                Anchor::Skin(joints) => (model_root, first_joint + joints.start..first_joint + joints.end),
            };
            let morph_weights = piece.morphs.map_or(0..0, |(bone, count)| {
                let first = list.morph_weights.len();
                list.morph_weights.extend(poser.morph_weights(bone));
                list.morph_weights.resize(first + count, 0.0);
                first as u32..(first + count) as u32
            });
            let rigid = Instance::rigid(&piece.submesh, transform, coloring.paint(piece.color));
            list.instances.set(&mut piece.id, Instance { joints, morph_weights, ..rigid });
        }
    }

    /// Takes its meshes out of the list.
    pub(super) fn hide(&mut self, instances: &mut Instances) {
        self.pieces.iter_mut().for_each(|piece| instances.remove(&mut piece.id));
    }

    pub(super) fn has_bones(&self) -> bool {
        self.model.as_ref().is_some_and(|model| !model.posable_meshes.is_empty())
    }
}
