//! Builds what is drawn of one entity from its look: its model or shape, and its parts.

use dee_model::catalog::{EntityType, Shape};
use dee_model::color::Color;
use dee_model::ids::TypeId;
use dee_model::look::{Part, Visual};
use dee_model::space::Vector;
use glam::{Affine3A, Quat, Vec3};

use super::gait;
use super::mesh_tree::{Anchor, MeshTree, Piece, Rig};
use super::type_visuals::ResolvedLook;
use crate::assets::{Aabb, AssetLibrary, LoadState, Model, Submesh};
use crate::transform::{Transform, narrow};

/// The most parts of one entity that are drawn.
const MAX_PARTS: usize = 64;
const PLAIN: Color = [176, 176, 176, 255];
/// The colour of the placeholder for a model that failed to load. Nobody would think it intended.
const BROKEN: Color = [255, 0, 200, 255];
/// The side of the box that stands in for the model of something with no shape.
const PLACEHOLDER_M: f64 = 0.4;

pub(super) struct BuildRequest<'a> {
    pub(super) entity_type: (TypeId, &'a EntityType),
    pub(super) visual: &'a Visual,
    pub(super) look: &'a ResolvedLook<'a>,
    pub(super) distance_m: f32,
    pub(super) posed: bool,
}

/// Where a mesh goes.
#[derive(Clone, Copy)]
struct MeshSlot {
    /// The bone that it follows, if that is being posed.
    bone: Option<usize>,
    /// Where its bone is in the entity's own frame, when that is idle.
    idle: Affine3A,
    transform: Transform,
}

impl MeshSlot {
    const BODY: Self = Self { bone: None, idle: Affine3A::IDENTITY, transform: Transform::IDENTITY };

    fn then(self, inner: Transform) -> Self {
        Self { transform: self.transform * inner, ..self }
    }

    /// In the entity's own frame, when it is idle.
    fn overall(self) -> Affine3A {
        self.idle * self.transform.compute_affine()
    }

    fn anchor(self) -> Anchor {
        match self.bone {
            Some(bone) => Anchor::Bone(bone, self.transform.compute_affine()),
            None => Anchor::Body(self.overall()),
        }
    }
}

fn placement(offset: Vector, yaw: f64, scale: Vector) -> Transform {
    Transform {
        translation: narrow(offset),
        rotation: Quat::from_rotation_y(yaw as f32),
        scale: narrow(scale),
    }
}

pub(super) fn build(request: &BuildRequest, assets: &mut AssetLibrary) -> MeshTree {
    let mut builder = TreeBuilder { request, assets, tree: MeshTree::default() };
    let BuildRequest { visual, look, .. } = *request;
    let placed =
        MeshSlot::BODY.then(placement(visual.offset, visual.yaw, look.scale.unwrap_or(Vector::repeat(1.0))));
    builder.add_body(placed);
    let scaled = MeshSlot::BODY.then(Transform::from_scale(placed.transform.scale));
    let body = if look.model.is_some() { MeshSlot::BODY } else { scaled };
    for part in look.parts.values().take(MAX_PARTS) {
        if let Some(place) = part.bone.as_ref().map_or(Some(body), |bone| builder.on_bone(bone, placed, body))
        {
            builder.add_part(part, place);
        }
    }
    let reach_m = builder.tree.bounds.map_or(0.0, |Aabb { min, max }| min.abs().max(max.abs()).length());
    MeshTree { reach_m, ..builder.tree }
}

struct TreeBuilder<'a> {
    request: &'a BuildRequest<'a>,
    assets: &'a mut AssetLibrary,
    tree: MeshTree,
}

impl TreeBuilder<'_> {
    fn add_body(&mut self, placed: MeshSlot) {
        let BuildRequest { visual, look, distance_m, posed, .. } = *self.request;
        match look.model.map(|name| self.assets.model(name, distance_m)) {
            Some(LoadState::Ready(model)) => {
                self.tree.gaits = gait::gaits(&visual.gaits, &model.skeleton);
                if posed && !model.posable_meshes.is_empty() {
                    self.add_rig(&model, placed, look.color);
                } else {
                    model.static_meshes.iter().for_each(|submesh| self.add(submesh, placed, look.color));
                }
                self.tree.model = Some(model);
            }
            Some(LoadState::Loading) => self.add_shape(MeshSlot::BODY, look.color.unwrap_or(PLAIN)),
            Some(LoadState::Failed) => self.add_shape(MeshSlot::BODY, BROKEN),
            None if visual.shape.is_some() || visual.look.parts.is_empty() => {
                self.add_shape(placed, look.color.unwrap_or(PLAIN));
            }
            None => {}
        }
    }

    fn add(&mut self, submesh: &Submesh, place: MeshSlot, color: Option<Color>) {
        self.include(submesh.bounds, place.overall());
        self.tree.pieces.push(piece(submesh, place.anchor(), color));
    }

    fn include(&mut self, bounds: Aabb, placed: Affine3A) {
        let (centre, half) =
            (placed.transform_point3(bounds.center()), placed.matrix3.abs() * bounds.half_extents());
        let bounds = Aabb { min: centre - half, max: centre + half };
        self.tree.bounds = Some(self.tree.bounds.map_or(bounds, |old| old.union(bounds)));
    }

    fn add_shape(&mut self, place: MeshSlot, color: Color) {
        let (id, entity_type) = self.request.entity_type;
        let Some(shape) = self.assets.shape_of_type(id, entity_type) else {
            if self.request.look.model.is_some() {
                self.add_plain(&Shape::Box { size: Vector::repeat(PLACEHOLDER_M) }, place, color);
            }
            return;
        };
        let body = self.assets.faded(shape.body.clone(), color[3]);
        self.add(&body, place, Some(color));
        for (submesh, radians) in &shape.features {
            let is_limb = *radians != 0.0;
            let anchor = if is_limb { Anchor::Limb(place.transform, *radians) } else { place.anchor() };
            self.include(submesh.bounds, place.overall());
            self.tree.pieces.push(piece(submesh, anchor, Some(color)));
            self.tree.has_limbs |= is_limb;
        }
        self.tree.held.1.push(shape);
    }

    fn add_plain(&mut self, shape: &Shape, place: MeshSlot, color: Color) {
        let shape = self.assets.shape_of_part(shape);
        let submesh = self.assets.faded(shape.body.clone(), color[3]);
        self.add(&submesh, place, Some(color));
        self.tree.held.1.push(shape);
    }

    fn add_part(&mut self, part: &Part, place: MeshSlot) {
        let placed = place.then(placement(part.offset, part.yaw, part.scale));
        match (part.model.as_ref().map(|name| self.assets.model(name, self.request.distance_m)), &part.shape)
        {
            (Some(LoadState::Ready(model)), _) => {
                model.static_meshes.iter().for_each(|submesh| self.add(submesh, placed, part.color));
                self.tree.held.0.push(model);
            }
            (Some(LoadState::Failed), _) => {
                let place = place.then(Transform::from_translation(narrow(part.offset)));
                self.add_plain(&Shape::Box { size: Vector::repeat(PLACEHOLDER_M / 2.0) }, place, BROKEN);
            }
            (_, Some(shape)) => {
                self.add_plain(shape, placed, part.color.or(self.request.look.color).unwrap_or(PLAIN));
            }
            (_, None) => {}
        }
    }

    fn add_rig(&mut self, model: &Model, place: MeshSlot, color: Option<Color>) {
        let mut skins =
            Vec::from_iter(model.posable_meshes.iter().filter_map(|(_, attachment)| attachment.skin));
        skins.sort_unstable();
        skins.dedup();
        let joint_count = |skin: usize| model.skins[skin].bones.len() as u32;
        for (submesh, attachment) in &model.posable_meshes {
            let anchor = attachment.skin.map_or(Anchor::Bone(attachment.bone, Affine3A::IDENTITY), |skin| {
                let first = skins.iter().copied().take_while(|&other| other < skin).map(joint_count).sum();
                Anchor::Skin(first..first + joint_count(skin))
            });
            let morphs = (attachment.morphs > 0).then_some((attachment.bone, attachment.morphs));
            let mut piece = Piece { morphs, ..piece(submesh, anchor, color) };
            if attachment.skin.is_some() {
                piece.submesh.bounds = widened(model.bounds);
            } else if morphs.is_some() {
                piece.submesh.bounds = widened(model.bounds.union(submesh.bounds));
            }
            self.tree.pieces.push(piece);
        }
        self.include(model.bounds, place.overall());
        self.tree.rig = Some(Rig { placement: place.overall(), skins });
    }

    /// The slot on a bone of a model that is at `placed`. If the model has no such bone, it is the body's.
    fn on_bone(&self, name: &str, placed: MeshSlot, body: MeshSlot) -> Option<MeshSlot> {
        // Until the model has come, there is no telling where its bones are.
        let skeleton = &self.tree.model.as_ref()?.skeleton;
        Some(skeleton.bone(name).map_or(body, |bone| MeshSlot {
            bone: self.tree.rig.as_ref().map(|_| bone),
            idle: placed.overall() * skeleton.idle[bone],
            transform: Transform::IDENTITY,
        }))
    }
}

fn piece(submesh: &Submesh, anchor: Anchor, color: Option<Color>) -> Piece {
    let color = submesh.tinted.then(|| color.unwrap_or([u8::MAX; 4]));
    Piece { submesh: submesh.clone(), anchor, color, morphs: None, id: None }
}

/// Bounds for a mesh whose vertices may move anywhere near.
fn widened(bounds: Aabb) -> Aabb {
    let half = Vec3::splat(bounds.half_extents().length() * 2.0);
    Aabb { min: bounds.center() - half, max: bounds.center() + half }
}
