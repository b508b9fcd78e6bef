//! Builds what is drawn of one entity from its look: its model or shape, and its parts.

use dee_model::catalog::{EntityType, Shape};
use dee_model::color::Color;
use dee_model::ids::TypeId;
use dee_model::look::{Part, Visual};
use dee_model::space::{Pose, Vector};
use glam::{Affine3A, Quat, Vec3};

use super::look_inputs::LookInputs;
use super::mesh_tree::{Anchor, MeshTree, Piece, Rig};
use super::mode_gaits;
use super::type_visuals::ResolvedLook;
use super::wheels::{Hub, Rolling};
use crate::assets::{Aabb, AssetLibrary, LoadState, Model, Submesh};
use crate::color::POOL_COLOR;
use crate::transform::{Transform, narrow};

/// The most parts of one entity that are drawn.
const MAX_PARTS: usize = 64;
const PLAIN: Color = [176, 176, 176, 255];
/// The colour of the placeholder for a model that failed to load. Nobody would think it intended.
const BROKEN: Color = [255, 0, 200, 255];
/// The side of the box that stands in for the model of something with no shape.
const PLACEHOLDER_M: f64 = 0.4;
const TYRE: Color = [52, 52, 56, 255];
const HUBCAP: Color = [190, 190, 196, 255];

pub(super) struct BuildRequest<'a> {
    pub(super) entity_type: (TypeId, &'a EntityType),
    pub(super) visual: &'a Visual,
    pub(super) look: &'a ResolvedLook<'a>,
    /// `None` if it has no entity, or that has not been read.
    pub(super) inputs: Option<&'a LookInputs>,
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
    let (stood, scale) = (stood(request), look.scale.unwrap_or(Vector::repeat(1.0)));
    let placed = stood.then(placement(visual.offset, visual.yaw, scale));
    builder.add_body(placed, stood);
    builder.add_wheels();
    let body = if look.model.is_some() { stood } else { stood.then(Transform::from_scale(narrow(scale))) };
    for part in look.parts.values().take(MAX_PARTS) {
        if let Some(place) = part.bone.as_ref().map_or(Some(body), |bone| builder.on_bone(bone, placed, body))
        {
            builder.add_part(part, place);
        }
    }
    let reach_m = builder.tree.bounds.map_or(0.0, |Aabb { min, max }| min.abs().max(max.abs()).length());
    MeshTree { reach_m, ..builder.tree }
}

/// Keeps the feet on the ground in a mode that has another shape. What is drawn as its shape takes that height too.
fn stood(request: &BuildRequest) -> MeshSlot {
    let modes = request.inputs.map(|inputs| inputs.stance.modes).filter(|modes| !modes.is_empty());
    let Some((modes, dynamic)) = modes.zip(request.entity_type.1.dynamic.as_ref()) else {
        return MeshSlot::BODY;
    };
    let [usual, now] = [&dynamic.shape, dynamic.shape_in(modes)].map(|shape| shape.bounds(&Pose::default()));
    let height = (now.max.y - now.min.y) / (usual.max.y - usual.min.y);
    let height = if request.look.model.is_none() && height.is_normal() { height } else { 1.0 };
    MeshSlot::BODY.then(placement(
        Vector::y() * (now.min.y - usual.min.y * height),
        0.0,
        Vector::new(1.0, height, 1.0),
    ))
}

struct TreeBuilder<'a> {
    request: &'a BuildRequest<'a>,
    assets: &'a mut AssetLibrary,
    tree: MeshTree,
}

impl TreeBuilder<'_> {
    fn add_body(&mut self, placed: MeshSlot, stood: MeshSlot) {
        let BuildRequest { entity_type: (_, of), visual, look, inputs, distance_m, posed } = *self.request;
        let pool = of.drawn_shape().filter(|_| look.model.is_none() && inputs.is_some_and(|it| it.is_water));
        if let Some(shape) = pool {
            let shape = self.assets.shape_of_pool(shape);
            self.add(&shape.body, placed, Some(look.color.unwrap_or(POOL_COLOR)));
            return self.tree.held.1.push(shape);
        }
        match look.model.map(|name| self.assets.model(name, distance_m)) {
            Some(LoadState::Ready(model)) => {
                let gaits =
                    |inputs| mode_gaits::gaits((visual, of.dynamic.as_ref()), inputs, &model.skeleton);
                self.tree.gaits = inputs.map(gaits).unwrap_or_default();
                self.tree.placement = placed.overall();
                if posed && !model.posable_meshes.is_empty() {
                    self.add_rig(&model, placed, look.color);
                } else {
                    model.static_meshes.iter().for_each(|submesh| self.add(submesh, placed, look.color));
                }
                self.tree.model = Some(model);
            }
            Some(LoadState::Loading) => self.add_shape(stood, look.color.unwrap_or(PLAIN)),
            Some(LoadState::Failed) => self.add_shape(stood, BROKEN),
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

    /// A model is taken to have wheels of its own, unless the visual names one for them.
    fn add_wheels(&mut self) {
        let BuildRequest { entity_type: (_, of), visual, look, distance_m, .. } = *self.request;
        let Some(wheels) = of.dynamic.as_ref().map(|it| &it.wheels).filter(|it| !it.is_empty()) else {
            return;
        };
        let parts = match visual.wheel.as_ref().map(|name| self.assets.model(name, distance_m)) {
            Some(LoadState::Ready(model)) => {
                let parts =
                    model.static_meshes.iter().map(|it| (it.clone(), Affine3A::IDENTITY, None)).collect();
                self.tree.held.0.push(model);
                parts
            }
            Some(LoadState::Failed) => self.plain_wheel(BROKEN),
            None if look.model.is_some() => return,
            _ => self.plain_wheel(TYRE),
        };
        for hub in wheels.iter().map(|wheel| Hub::new(wheel, wheels)) {
            for (submesh, place, color) in &parts {
                self.include(submesh.bounds, hub.transform(Rolling::default()) * *place);
                self.tree.pieces.push(piece(submesh, Anchor::Wheel(hub, *place), *color));
            }
        }
    }

    /// A tyre, with a bar across it that shows it turning.
    fn plain_wheel(&mut self, color: Color) -> Vec<(Submesh, Affine3A, Option<Color>)> {
        let tyre = Shape::Cylinder { radius: 1.0, height: 0.6 };
        let bar = Shape::Box { size: Vector::new(1.3, 0.68, 0.35) };
        let onto_axle = Affine3A::from_rotation_z(std::f32::consts::FRAC_PI_2);
        Vec::from([(tyre, color), (bar, HUBCAP)].map(|(shape, color)| {
            let shape = self.assets.shape_of_part(&shape);
            self.tree.held.1.push(shape.clone());
            (shape.body.clone(), onto_axle, Some(color))
        }))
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
        self.tree.rig = Some(Rig { skins, bones: Vec::new() });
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
