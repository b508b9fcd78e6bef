//! Builds what is drawn of one entity from its look: its model or shape, and its parts.

use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoAutoAabb, NoFrustumCulling};
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::math::Affine3A;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use dee_model::catalog::{EntityType, Shape};
use dee_model::color;
use dee_model::ids::TypeId;
use dee_model::look::{Part, Visual};
use dee_model::space::Vector;

use super::gait;
use super::shapes::{ShapeMeshes, Shapes};
use super::type_visuals::ResolvedLook;
use crate::asset_cache::LoadState;
use crate::frame::narrow;
use crate::models::{AssetStores, Model, Models, Submesh};
use crate::surface::tag;

/// The most parts of one entity that are drawn.
const MAX_PARTS: usize = 64;
const PLAIN: color::Color = [176, 176, 176, 255];
/// The colour of the placeholder for a model that failed to load. Nobody would think it intended.
const BROKEN: color::Color = [255, 0, 200, 255];
/// The side of the box that stands in for the model of something with no shape.
const PLACEHOLDER_M: f64 = 0.4;

#[derive(Default)]
pub(super) struct MeshTree {
    /// Each mesh, its colour, and whether that is the look's.
    pub(super) meshes: Vec<(Entity, Srgba, bool)>,
    /// A plain character's limbs, each with the radians that it swings by.
    pub(super) limbs: Vec<(Entity, f32)>,
    pub(super) model: Option<Arc<Model>>,
    /// The shapes in it, whose memory is counted for as long as they are held.
    shapes: Vec<Arc<ShapeMeshes>>,
    pub(super) gaits: Vec<(usize, f32)>,
    /// One for each of the model's bones, if it is being posed.
    pub(super) bones: Vec<Entity>,
    /// The meshes that morph, each with its bone.
    pub(super) morphs: Vec<(Entity, usize)>,
    pub(super) bounds: Option<(Vec3, Vec3)>,
    /// The furthest that any of it is from its entity's position.
    pub(super) reach_m: f32,
}

pub(super) struct BuildRequest<'a> {
    pub(super) root: Entity,
    pub(super) entity_type: (TypeId, &'a EntityType),
    pub(super) visual: &'a Visual,
    pub(super) look: &'a ResolvedLook<'a>,
    pub(super) distance_m: f32,
    pub(super) posed: bool,
}

#[derive(SystemParam)]
pub(super) struct MeshTreeBuilder<'w, 's> {
    pub(super) commands: Commands<'w, 's>,
    pub(super) models: ResMut<'w, Models>,
    pub(super) shapes: ResMut<'w, Shapes>,
    stores: AssetStores<'w>,
}

/// Where a mesh goes.
#[derive(Clone, Copy)]
struct MeshSlot {
    parent: Entity,
    transform: Transform,
    /// In the entity's own frame, when it is idle.
    overall: Affine3A,
}

impl MeshSlot {
    fn on(parent: Entity, overall: Affine3A) -> Self {
        Self { parent, transform: Transform::IDENTITY, overall }
    }

    fn then(self, inner: Transform) -> Self {
        Self { transform: self.transform * inner, overall: self.overall * inner.compute_affine(), ..self }
    }
}

fn placement(offset: Vector, yaw: f64, scale: Vector) -> Transform {
    Transform {
        translation: narrow(offset),
        rotation: Quat::from_rotation_y(yaw as f32),
        scale: narrow(scale),
    }
}

impl MeshTreeBuilder<'_, '_> {
    /// Replaces the children of the request's root.
    pub(super) fn make(&mut self, spec: &BuildRequest) -> MeshTree {
        let BuildRequest { root, visual, look, .. } = *spec;
        self.commands.entity(root).despawn_children();
        let mut mesh_tree = MeshTree::default();
        let body = MeshSlot::on(root, Affine3A::IDENTITY);
        let placed =
            body.then(placement(visual.offset, visual.yaw, look.scale.unwrap_or(Vector::repeat(1.0))));
        match look.model.map(|name| self.models.request(name, spec.distance_m)) {
            Some(LoadState::Ready(model)) => {
                let model = model.clone();
                mesh_tree.gaits = gait::gaits(&visual.gaits, &model.skeleton);
                if spec.posed && !model.posable_meshes.is_empty() {
                    self.add_rig(&mut mesh_tree, &model, placed, look.color);
                } else {
                    model
                        .static_meshes
                        .iter()
                        .for_each(|submesh| _ = self.add(&mut mesh_tree, submesh, placed, look.color));
                }
                mesh_tree.model = Some(model);
            }
            Some(LoadState::Loading) => {
                self.add_shape(&mut mesh_tree, spec, body, look.color.unwrap_or(PLAIN))
            }
            Some(LoadState::Failed) => self.add_shape(&mut mesh_tree, spec, body, BROKEN),
            None if visual.shape.is_some() || visual.look.parts.is_empty() => {
                self.add_shape(&mut mesh_tree, spec, placed, look.color.unwrap_or(PLAIN));
            }
            None => {}
        }
        for part in look.parts.values().take(MAX_PARTS) {
            let scaled = body.then(Transform::from_scale(placed.transform.scale));
            let base = if look.model.is_some() { body } else { scaled };
            if let Some(place) =
                part.bone.as_ref().map_or(Some(base), |bone| on_bone(&mesh_tree, bone, placed, base))
            {
                self.add_part(&mut mesh_tree, part, place, spec);
            }
        }
        mesh_tree.reach_m = mesh_tree.bounds.map_or(0.0, |(min, max)| min.abs().max(max.abs()).length());
        mesh_tree
    }

    fn add(
        &mut self,
        mesh_tree: &mut MeshTree,
        submesh: &Submesh,
        place: MeshSlot,
        color: Option<color::Color>,
    ) -> Entity {
        let color = color.filter(|_| submesh.tinted).map_or(Srgba::WHITE, Srgba::from_u8_array);
        let drawn = (Mesh3d(submesh.mesh.clone()), MeshMaterial3d(submesh.material.clone()), tag(color, 0.0));
        let mut mesh =
            self.commands.spawn((drawn, submesh.bounds, NoAutoAabb, place.transform, ChildOf(place.parent)));
        if !submesh.casts_shadow {
            mesh.insert(NotShadowCaster);
        }
        mesh_tree.include(submesh.bounds, place.overall);
        mesh_tree.meshes.push((mesh.id(), color, submesh.tinted));
        mesh.id()
    }

    fn add_shape(
        &mut self,
        mesh_tree: &mut MeshTree,
        spec: &BuildRequest,
        place: MeshSlot,
        color: color::Color,
    ) {
        let (id, entity_type) = spec.entity_type;
        let Some(shape_meshes) = self.shapes.of_type(id, entity_type, &mut self.stores) else {
            if spec.look.model.is_some() {
                self.add_plain(mesh_tree, &Shape::Box { size: Vector::repeat(PLACEHOLDER_M) }, place, color);
            }
            return;
        };
        let body = self.shapes.faded(shape_meshes.body.clone(), color[3], &mut self.stores);
        self.add(mesh_tree, &body, place, Some(color));
        for (submesh, swing) in &shape_meshes.features {
            let mesh = self.add(mesh_tree, submesh, place, Some(color));
            mesh_tree.limbs.extend((*swing != 0.0).then_some((mesh, *swing)));
        }
        mesh_tree.shapes.push(shape_meshes);
    }

    fn add_plain(&mut self, mesh_tree: &mut MeshTree, shape: &Shape, place: MeshSlot, color: color::Color) {
        let shape_meshes = self.shapes.of_part(shape, &mut self.stores);
        let submesh = self.shapes.faded(shape_meshes.body.clone(), color[3], &mut self.stores);
        self.add(mesh_tree, &submesh, place, Some(color));
        mesh_tree.shapes.push(shape_meshes);
    }

    fn add_part(&mut self, mesh_tree: &mut MeshTree, part: &Part, place: MeshSlot, spec: &BuildRequest) {
        let placed = place.then(placement(part.offset, part.yaw, part.scale));
        match (part.model.as_ref().map(|name| self.models.request(name, spec.distance_m)), &part.shape) {
            (Some(LoadState::Ready(model)), _) => {
                model
                    .clone()
                    .static_meshes
                    .iter()
                    .for_each(|submesh| _ = self.add(mesh_tree, submesh, placed, part.color));
            }
            (Some(LoadState::Failed), _) => {
                let place = place.then(Transform::from_translation(narrow(part.offset)));
                self.add_plain(
                    mesh_tree,
                    &Shape::Box { size: Vector::repeat(PLACEHOLDER_M / 2.0) },
                    place,
                    BROKEN,
                );
            }
            (_, Some(shape)) => {
                self.add_plain(mesh_tree, shape, placed, part.color.or(spec.look.color).unwrap_or(PLAIN))
            }
            (_, None) => {}
        }
    }

    fn add_rig(
        &mut self,
        mesh_tree: &mut MeshTree,
        model: &Model,
        place: MeshSlot,
        color: Option<color::Color>,
    ) {
        let base = self.commands.spawn((place.transform, Visibility::Inherited, ChildOf(place.parent))).id();
        for (bone, joint) in model.skeleton.bones.iter().zip(&model.skeleton.rest) {
            let parent = bone.parent.map_or(base, |parent| mesh_tree.bones[parent]);
            mesh_tree
                .bones
                .push(self.commands.spawn((joint.transform, Visibility::Inherited, ChildOf(parent))).id());
        }
        let whole = Aabb::from_min_max(model.bounds.0, model.bounds.1);
        for (submesh, attachment) in &model.posable_meshes {
            let parent = if attachment.skin.is_some() { base } else { mesh_tree.bones[attachment.bone] };
            let mesh = self.add(mesh_tree, submesh, MeshSlot::on(parent, Affine3A::IDENTITY), color);
            if let Some((bones, inverse_bind)) = attachment.skin.map(|skin| &model.skins[skin]) {
                let joints = bones.iter().map(|&bone| mesh_tree.bones[bone]).collect();
                // Its limbs may reach anywhere near.
                let bounds = Aabb { half_extents: Vec3A::splat(whole.half_extents.length() * 2.0), ..whole };
                self.commands
                    .entity(mesh)
                    .insert((SkinnedMesh { inverse_bindposes: inverse_bind.clone(), joints }, bounds));
            }
            if attachment.morphs > 0 {
                let weights = MeshMorphWeights::Value { weights: vec![0.0; attachment.morphs] };
                self.commands.entity(mesh).insert((weights, NoFrustumCulling));
                mesh_tree.morphs.push((mesh, attachment.bone));
            }
        }
        mesh_tree.bounds = None;
        mesh_tree.include(whole, place.overall);
    }
}

/// The slot on a bone of a model that is at `placed`. If the model has no such bone, it is the body's.
fn on_bone(mesh_tree: &MeshTree, name: &str, placed: MeshSlot, body: MeshSlot) -> Option<MeshSlot> {
    let skeleton = mesh_tree.model.as_ref().map(|model| &model.skeleton);
    // Until the model has come, there is no telling where its bones are.
    let Some((skeleton, bone)) = skeleton.and_then(|it| Some((it, it.bone(name)?))) else {
        return skeleton.map(|_| body);
    };
    let overall = placed.overall * skeleton.idle[bone];
    Some(match mesh_tree.bones.get(bone) {
        Some(&bone) => MeshSlot::on(bone, overall),
        None => MeshSlot { transform: Transform::from_matrix(overall.into()), overall, ..body },
    })
}

impl MeshTree {
    fn include(&mut self, bounds: Aabb, placed: Affine3A) {
        let (centre, half) =
            (placed.transform_point3a(bounds.center), placed.matrix3.abs() * bounds.half_extents);
        let (min, max) = (Vec3::from(centre - half), Vec3::from(centre + half));
        self.bounds = Some(self.bounds.map_or((min, max), |old| (old.0.min(min), old.1.max(max))));
    }
}
