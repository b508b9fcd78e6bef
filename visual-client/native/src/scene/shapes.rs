//! The meshes and materials of plain shapes, made when first needed and shared by all that have the shape.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use dee_model::asset::Hash;
use dee_model::catalog::{BodyKind, EntityType, Shape};
use dee_model::ids::TypeId;
use dee_model::space::{Bounds, Pose};

use super::plain_character;
use crate::frame::narrow;
use crate::memory::{MemoryBudget, Reservation};
use crate::meshes::{self, painted};
use crate::models::{AssetStores, Submesh};
use crate::quality::Renderer;
use crate::surface::Surface;
use crate::textures;

/// The most that the meshes of all shapes in use may take.
const MAX_SHAPE_BYTES: usize = 512 << 20;
/// The most shapes of parts that are remembered. Rules can make any number.
const MAX_PART_SHAPES: usize = 1024;

/// How one shape is drawn.
pub(crate) struct ShapeMeshes {
    pub(crate) body: Submesh,
    /// A character's eyes and limbs, each with the radians that it swings by.
    pub(super) features: Vec<(Submesh, f32)>,
    _reservation: Reservation,
}

#[derive(Resource)]
pub(crate) struct Shapes {
    types: HashMap<TypeId, Option<Arc<ShapeMeshes>>>,
    /// By the hash of the shape's encoding.
    parts: HashMap<Hash, Arc<ShapeMeshes>>,
    budget: MemoryBudget,
    mottle: Handle<Image>,
    by_opacity: HashMap<u8, Handle<Surface>>,
    /// Shows a mesh's own colours, in any light.
    pub(crate) unlit: Handle<Surface>,
    /// Draws only the far side, so that it shows round the edge of whatever is inside.
    pub(crate) outline: Handle<Surface>,
}

impl Shapes {
    pub(super) fn forget(&mut self, id: TypeId) {
        self.types.remove(&id);
    }

    pub(crate) fn of_type(
        &mut self,
        id: TypeId,
        of: &EntityType,
        stores: &mut AssetStores,
    ) -> Option<Arc<ShapeMeshes>> {
        if !self.types.contains_key(&id) {
            let kind = of.dynamic.as_ref().map(|dynamic| dynamic.kind);
            let shape_meshes = of.drawn_shape().map(|shape| self.shape_meshes(shape, kind, stores).into());
            self.types.insert(id, shape_meshes);
        }
        self.types[&id].clone()
    }

    pub(super) fn of_part(&mut self, shape: &Shape, stores: &mut AssetStores) -> Arc<ShapeMeshes> {
        let key = Hash::of(&dee_model::wire::encode(shape));
        if !self.parts.contains_key(&key) {
            if self.parts.len() >= MAX_PART_SHAPES {
                self.parts.clear();
            }
            let shape_meshes = self.shape_meshes(shape, None, stores).into();
            self.parts.insert(key, shape_meshes);
        }
        self.parts[&key].clone()
    }

    /// A copy of a submesh with the material for this opacity.
    pub(super) fn faded(&mut self, submesh: Submesh, opacity: u8, stores: &mut AssetStores) -> Submesh {
        Submesh { material: self.material(opacity, stores), casts_shadow: opacity == u8::MAX, ..submesh }
    }

    fn material(&mut self, opacity: u8, stores: &mut AssetStores) -> Handle<Surface> {
        let material = || StandardMaterial {
            base_color: Color::srgba_u8(255, 255, 255, opacity),
            base_color_texture: Some(self.mottle.clone()),
            alpha_mode: if opacity == u8::MAX { AlphaMode::Opaque } else { AlphaMode::Blend },
            perceptual_roughness: 0.7,
            reflectance: 0.3,
            ..default()
        };
        self.by_opacity.entry(opacity).or_insert_with(|| stores.material(material())).clone()
    }

    fn shape_meshes(
        &mut self,
        shape: &Shape,
        kind: Option<BodyKind>,
        stores: &mut AssetStores,
    ) -> ShapeMeshes {
        let material = self.material(u8::MAX, stores);
        let (mut reservation, mut features) = (self.budget.reserve(), Vec::new());
        let is_character = matches!(kind, Some(BodyKind::Character { .. }));
        if let Err(error) =
            reservation.grow(meshes::most_bytes(shape) + usize::from(is_character) * meshes::MAX_SIMPLE_BYTES)
        {
            warn_once!("a shape is drawn as a box: {error}");
            let Bounds { min, max } = shape.bounds(&Pose::default());
            let mesh = shaded(&Shape::Box { size: max - min }, kind).translated_by(narrow((min + max) / 2.0));
            return ShapeMeshes { body: stores.submesh(mesh, material), features, _reservation: reservation };
        }
        if is_character {
            let (eyes, limbs) = plain_character::features(shape);
            features.push((
                Submesh { tinted: false, casts_shadow: false, ..stores.submesh(eyes, self.unlit.clone()) },
                0.0,
            ));
            features.extend(limbs.map(|(mesh, swing)| (stores.submesh(mesh, material.clone()), swing)));
        }
        ShapeMeshes {
            body: stores.submesh(shaded(shape, kind), material),
            features,
            _reservation: reservation,
        }
    }
}

fn shaded(shape: &Shape, kind: Option<BodyKind>) -> Mesh {
    let bounds = shape.bounds(&Pose::default());
    let (bottom, top) = (bounds.min.y as f32, bounds.max.y as f32);
    let shade = |at: Vec3| match kind {
        // A plain ball would not be seen to roll.
        Some(BodyKind::Mobile { .. }) if matches!(shape, Shape::Ball { .. }) && at.y.abs() < top * 0.3 => 0.6,
        Some(BodyKind::Mobile { .. } | BodyKind::Projectile { .. }) => 1.0,
        // What stands upright is darker toward its foot, where less of the sky reaches.
        _ => 0.72_f32.lerp(1.0, (at.y - bottom) / (top - bottom).max(f32::EPSILON)),
    };
    painted(meshes::of_shape(shape), |at| LinearRgba::gray(shade(at)).into())
}

pub(super) fn start(mut commands: Commands, mut stores: AssetStores, renderer: Res<Renderer>) {
    commands.insert_resource(Shapes {
        types: default(),
        parts: default(),
        budget: MemoryBudget::new(MAX_SHAPE_BYTES),
        by_opacity: default(),
        mottle: stores.images.add(textures::surface(*renderer)),
        unlit: stores.material(StandardMaterial { unlit: true, ..default() }),
        outline: stores.material(StandardMaterial { unlit: true, cull_mode: Some(Face::Front), ..default() }),
    });
}
