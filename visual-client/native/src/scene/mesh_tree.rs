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
use dee_model::ids::TypeId;
use dee_model::look::{self, Part, Visual};
use dee_model::space::Vector;

use super::gait;
use super::shapes::{Form, Shapes};
use super::type_visuals::Costume;
use crate::asset_cache::Stock;
use crate::frame::narrow;
use crate::models::{Model, Models, Piece, Stores};
use crate::surface::tag;

/// The most parts of one entity that are drawn.
const MAX_PARTS: usize = 64;
const PLAIN: look::Color = [176, 176, 176, 255];
/// What stands in for a model that cannot be used is in a colour that no one would take for meant.
const BROKEN: look::Color = [255, 0, 200, 255];
/// The side of the box that stands in for the model of something with no shape.
const PLACEHOLDER_M: f64 = 0.4;

#[derive(Default)]
pub(super) struct Figure {
    /// Each mesh, its colour, and whether that is the look's.
    pub(super) meshes: Vec<(Entity, Srgba, bool)>,
    /// A doll's limbs, each with the radians that it swings by.
    pub(super) limbs: Vec<(Entity, f32)>,
    pub(super) model: Option<Arc<Model>>,
    /// The shapes in it, whose memory is counted for as long as they are held.
    forms: Vec<Arc<Form>>,
    pub(super) gaits: Vec<(usize, f32)>,
    /// One for each of the model's bones, if it is being posed.
    pub(super) bones: Vec<Entity>,
    /// The meshes that morph, each with its bone.
    pub(super) morphs: Vec<(Entity, usize)>,
    pub(super) bounds: Option<(Vec3, Vec3)>,
    /// The furthest that any of it is from its entity's position.
    pub(super) reach_m: f32,
}

/// What a figure is made from.
pub(super) struct Order<'a> {
    pub(super) root: Entity,
    pub(super) entity_type: (TypeId, &'a EntityType),
    pub(super) visual: &'a Visual,
    pub(super) look: &'a Costume<'a>,
    pub(super) distance_m: f32,
    pub(super) posed: bool,
}

#[derive(SystemParam)]
pub(super) struct Tailor<'w, 's> {
    pub(super) commands: Commands<'w, 's>,
    pub(super) models: ResMut<'w, Models>,
    pub(super) shapes: ResMut<'w, Shapes>,
    stores: Stores<'w>,
}

/// Where a mesh goes.
#[derive(Clone, Copy)]
struct Place {
    parent: Entity,
    transform: Transform,
    /// In the entity's own frame, when it is idle.
    overall: Affine3A,
}

impl Place {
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

impl Tailor<'_, '_> {
    /// Replaces whatever is under the order's root.
    pub(super) fn make(&mut self, order: &Order) -> Figure {
        let Order { root, visual, look, .. } = *order;
        self.commands.entity(root).despawn_children();
        let mut figure = Figure::default();
        let body = Place::on(root, Affine3A::IDENTITY);
        let placed =
            body.then(placement(visual.offset, visual.yaw, look.scale.unwrap_or(Vector::repeat(1.0))));
        match look.model.map(|name| self.models.want(name, order.distance_m)) {
            Some(Stock::Ready(model)) => {
                let model = model.clone();
                figure.gaits = gait::gaits(&visual.gaits, &model.skeleton);
                if order.posed && !model.moving.is_empty() {
                    self.add_rig(&mut figure, &model, placed, look.color);
                } else {
                    model.still.iter().for_each(|piece| _ = self.add(&mut figure, piece, placed, look.color));
                }
                figure.model = Some(model);
            }
            Some(Stock::Coming) => self.add_shape(&mut figure, order, body, look.color.unwrap_or(PLAIN)),
            Some(Stock::Broken) => self.add_shape(&mut figure, order, body, BROKEN),
            None if visual.shape.is_some() || visual.look.parts.is_empty() => {
                self.add_shape(&mut figure, order, placed, look.color.unwrap_or(PLAIN));
            }
            None => {}
        }
        for part in look.parts.values().take(MAX_PARTS) {
            let scaled = body.then(Transform::from_scale(placed.transform.scale));
            let base = if look.model.is_some() { body } else { scaled };
            if let Some(place) =
                part.bone.as_ref().map_or(Some(base), |bone| on_bone(&figure, bone, placed, base))
            {
                self.add_part(&mut figure, part, place, order);
            }
        }
        figure.reach_m = figure.bounds.map_or(0.0, |(min, max)| min.abs().max(max.abs()).length());
        figure
    }

    fn add(
        &mut self,
        figure: &mut Figure,
        piece: &Piece,
        place: Place,
        color: Option<look::Color>,
    ) -> Entity {
        let color = color.filter(|_| piece.tinted).map_or(Srgba::WHITE, Srgba::from_u8_array);
        let drawn = (Mesh3d(piece.mesh.clone()), MeshMaterial3d(piece.material.clone()), tag(color, 0.0));
        let mut mesh =
            self.commands.spawn((drawn, piece.bounds, NoAutoAabb, place.transform, ChildOf(place.parent)));
        if !piece.casts_shadow {
            mesh.insert(NotShadowCaster);
        }
        figure.include(piece.bounds, place.overall);
        figure.meshes.push((mesh.id(), color, piece.tinted));
        mesh.id()
    }

    fn add_shape(&mut self, figure: &mut Figure, order: &Order, place: Place, color: look::Color) {
        let (id, entity_type) = order.entity_type;
        let Some(form) = self.shapes.of_type(id, entity_type, &mut self.stores) else {
            if order.look.model.is_some() {
                self.add_plain(figure, &Shape::Box { size: Vector::repeat(PLACEHOLDER_M) }, place, color);
            }
            return;
        };
        let body = self.shapes.faded(form.body.clone(), color[3], &mut self.stores);
        self.add(figure, &body, place, Some(color));
        for (piece, swing) in &form.features {
            let mesh = self.add(figure, piece, place, Some(color));
            figure.limbs.extend((*swing != 0.0).then_some((mesh, *swing)));
        }
        figure.forms.push(form);
    }

    fn add_plain(&mut self, figure: &mut Figure, shape: &Shape, place: Place, color: look::Color) {
        let form = self.shapes.of_part(shape, &mut self.stores);
        let piece = self.shapes.faded(form.body.clone(), color[3], &mut self.stores);
        self.add(figure, &piece, place, Some(color));
        figure.forms.push(form);
    }

    fn add_part(&mut self, figure: &mut Figure, part: &Part, place: Place, order: &Order) {
        let placed = place.then(placement(part.offset, part.yaw, part.scale));
        match (part.model.as_ref().map(|name| self.models.want(name, order.distance_m)), &part.shape) {
            (Some(Stock::Ready(model)), _) => {
                model.clone().still.iter().for_each(|piece| _ = self.add(figure, piece, placed, part.color));
            }
            (Some(Stock::Broken), _) => {
                let place = place.then(Transform::from_translation(narrow(part.offset)));
                self.add_plain(
                    figure,
                    &Shape::Box { size: Vector::repeat(PLACEHOLDER_M / 2.0) },
                    place,
                    BROKEN,
                );
            }
            (_, Some(shape)) => {
                self.add_plain(figure, shape, placed, part.color.or(order.look.color).unwrap_or(PLAIN))
            }
            (_, None) => {}
        }
    }

    fn add_rig(&mut self, figure: &mut Figure, model: &Model, place: Place, color: Option<look::Color>) {
        let base = self.commands.spawn((place.transform, Visibility::Inherited, ChildOf(place.parent))).id();
        for (bone, joint) in model.skeleton.bones.iter().zip(&model.skeleton.rest) {
            let parent = bone.parent.map_or(base, |parent| figure.bones[parent]);
            figure
                .bones
                .push(self.commands.spawn((joint.transform, Visibility::Inherited, ChildOf(parent))).id());
        }
        let whole = Aabb::from_min_max(model.bounds.0, model.bounds.1);
        for (piece, hang) in &model.moving {
            let parent = if hang.skin.is_some() { base } else { figure.bones[hang.bone] };
            let mesh = self.add(figure, piece, Place::on(parent, Affine3A::IDENTITY), color);
            if let Some((bones, unbind)) = hang.skin.map(|skin| &model.skins[skin]) {
                let joints = bones.iter().map(|&bone| figure.bones[bone]).collect();
                // Its limbs may reach anywhere near.
                let bounds = Aabb { half_extents: Vec3A::splat(whole.half_extents.length() * 2.0), ..whole };
                self.commands
                    .entity(mesh)
                    .insert((SkinnedMesh { inverse_bindposes: unbind.clone(), joints }, bounds));
            }
            if hang.morphs > 0 {
                let weights = MeshMorphWeights::Value { weights: vec![0.0; hang.morphs] };
                self.commands.entity(mesh).insert((weights, NoFrustumCulling));
                figure.morphs.push((mesh, hang.bone));
            }
        }
        figure.bounds = None;
        figure.include(whole, place.overall);
    }
}

/// The place on a bone of a figure's model, which is at `placed`. Without that bone, it is the body's.
fn on_bone(figure: &Figure, name: &str, placed: Place, body: Place) -> Option<Place> {
    let skeleton = figure.model.as_ref().map(|model| &model.skeleton);
    // Until the model has come, there is no telling where its bones are.
    let Some((skeleton, bone)) = skeleton.and_then(|it| Some((it, it.bone(name)?))) else {
        return skeleton.map(|_| body);
    };
    let overall = placed.overall * skeleton.idle[bone];
    Some(match figure.bones.get(bone) {
        Some(&bone) => Place::on(bone, overall),
        None => Place { transform: Transform::from_matrix(overall.into()), overall, ..body },
    })
}

impl Figure {
    fn include(&mut self, bounds: Aabb, placed: Affine3A) {
        let (centre, half) =
            (placed.transform_point3a(bounds.center), placed.matrix3.abs() * bounds.half_extents);
        let (min, max) = (Vec3::from(centre - half), Vec3::from(centre + half));
        self.bounds = Some(self.bounds.map_or((min, max), |old| (old.0.min(min), old.1.max(max))));
    }
}
