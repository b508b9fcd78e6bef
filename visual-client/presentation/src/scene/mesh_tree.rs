//! The meshes that are drawn of one entity, and how each follows it.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec3Swizzles};

use super::coloring::Coloring;
use super::posing::Poser;
use super::wheels::{Hub, Rolling};
use crate::assets::{Aabb, Model, ShapeMeshes, Slice, Submesh};
use crate::color::Color;
use crate::draw_list::{DrawList, Instance, InstanceId, Instances};
use crate::transform::Transform;

/// What a mesh follows.
pub(super) enum Anchor {
    Body(Affine3A),
    /// It is a plain character's limb, which swings by up to these radians.
    Limb(Transform, f32),
    Bone(usize, Affine3A),
    /// It is part of a wheel, and is placed so on one of radius 1.
    Wheel(Hub, Affine3A),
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
    /// The model's skins that are in use. Their joints, in this order, are the tree's.
    pub(super) skins: Vec<usize>,
    /// Where each bone was last drawn, in the model's own frame.
    pub(super) bones: Vec<Affine3A>,
}

#[derive(Default)]
pub(super) struct MeshTree {
    pub(super) pieces: Vec<Piece>,
    pub(super) model: Option<Arc<Model>>,
    /// Where the model is in the entity's own frame.
    pub(super) placement: Affine3A,
    /// The models and shapes in it, whose memory is counted for as long as they are held.
    pub(super) held: (Vec<Arc<Model>>, Vec<Arc<ShapeMeshes>>),
    pub(super) gaits: Vec<(usize, f32)>,
    /// The gaits that it had before it was last built, and how much of them is still drawn.
    pub(super) old_gaits: (Vec<(usize, f32)>, f32),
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
        (swing, rolling): (f32, Rolling),
        poser: &Poser,
        list: &mut DrawList,
    ) {
        let (first_joint, mut model_root) = (list.joints.len() as u32, root);
        if let Some((rig, model)) = self.rig.as_mut().zip(self.model.as_ref()) {
            model_root = root * self.placement;
            poser.bones().clone_into(&mut rig.bones);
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
                Anchor::Wheel(hub, place) => (root * hub.transform(rolling) * *place, 0..0),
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

    /// Puts a copy of a tree that is all still in the list, or updates it. `ids` are the copy's own.
    pub(super) fn draw_copy(
        &self,
        root: Affine3A,
        ids: &mut Vec<Option<InstanceId>>,
        instances: &mut Instances,
    ) {
        ids.resize(self.pieces.len(), None);
        for ((piece, place), id) in self.still_pieces().zip(ids) {
            instances.set(
                id,
                Instance::rigid(&piece.submesh, root * place, Coloring::default().paint(piece.color)),
            );
        }
    }

    /// How wide its still meshes are at a height in its entity's frame, and the colour of the widest.
    pub(super) fn slice_at(&self, height_m: f32) -> Slice {
        let slices = self.still_pieces().filter_map(|(piece, place)| {
            let bounds = piece.submesh.bounds;
            let [bottom, middle, top] =
                [bounds.min, bounds.center(), bounds.max].map(|it| place.transform_point3(it));
            let slice = piece.submesh.profile.at((height_m - bottom.y) / (top.y - bottom.y))?;
            let tint = piece.color.map_or(Color::WHITE, Color::from_u8_array).to_linear().truncate();
            let radius_m = slice.radius_m * place.x_axis.length() + middle.xz().length() / 2.0;
            Some(Slice { radius_m, color: slice.color * tint })
        });
        slices.fold(Slice::default(), |widest, it| if it.radius_m > widest.radius_m { it } else { widest })
    }

    fn still_pieces(&self) -> impl Iterator<Item = (&Piece, Affine3A)> {
        self.pieces.iter().filter_map(|piece| match piece.anchor {
            Anchor::Body(place) => Some((piece, place)),
            _ => None,
        })
    }

    /// Where a bone of its model was last drawn, in its entity's own frame.
    pub(super) fn bone(&self, name: &str) -> Option<Affine3A> {
        let skeleton = &self.model.as_ref()?.skeleton;
        let bone = skeleton.bone(name)?;
        let posed = self.rig.as_ref().and_then(|rig| rig.bones.get(bone));
        Some(self.placement * *posed.unwrap_or(&skeleton.idle[bone]))
    }

    /// Has the tree blend from the gaits of the one that it replaces, if they are others of the same model.
    pub(super) fn follow_on_from(&mut self, old: Self) {
        if self.model.as_ref().zip(old.model.as_ref()).is_some_and(|(new, old)| Arc::ptr_eq(new, old)) {
            self.old_gaits = if self.gaits == old.gaits { old.old_gaits } else { (old.gaits, 1.0) };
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
