//! The meshes and materials of plain shapes, made when first needed and shared by all that have the shape.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use dee_model::asset::Hash;
use dee_model::catalog::{EntityType, Kind, Shape};
use dee_model::ids::TypeId;
use dee_model::space::{Bounds, Pose};

use super::plain_character;
use crate::frame::narrow;
use crate::memory::{Claim, Pool};
use crate::meshes::{self, painted};
use crate::models::{Piece, Stores};
use crate::quality::Renderer;
use crate::surface::Surface;
use crate::textures;

/// The most that the meshes of all shapes in use may take.
const MAX_SHAPE_BYTES: usize = 512 << 20;
/// The most shapes of parts that are remembered. Rules can make any number.
const MAX_PART_SHAPES: usize = 1024;

/// How one shape is drawn.
pub(crate) struct Form {
    pub(crate) body: Piece,
    /// A character's eyes and limbs, each with the radians that it swings by.
    pub(super) features: Vec<(Piece, f32)>,
    _claim: Claim,
}

#[derive(Resource)]
pub(crate) struct Shapes {
    types: HashMap<TypeId, Option<Arc<Form>>>,
    /// By the hash of the shape's encoding.
    parts: HashMap<Hash, Arc<Form>>,
    pool: Pool,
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

    pub(crate) fn of_type(&mut self, id: TypeId, of: &EntityType, stores: &mut Stores) -> Option<Arc<Form>> {
        if !self.types.contains_key(&id) {
            let kind = of.dynamic.as_ref().map(|dynamic| dynamic.kind);
            let form = of.drawn_shape().map(|shape| self.form(shape, kind, stores).into());
            self.types.insert(id, form);
        }
        self.types[&id].clone()
    }

    pub(super) fn of_part(&mut self, shape: &Shape, stores: &mut Stores) -> Arc<Form> {
        let key = Hash::of(&dee_model::wire::encode(shape));
        if !self.parts.contains_key(&key) {
            if self.parts.len() >= MAX_PART_SHAPES {
                self.parts.clear();
            }
            let form = self.form(shape, None, stores).into();
            self.parts.insert(key, form);
        }
        self.parts[&key].clone()
    }

    /// The same piece, as far seen through as a colour with this opacity asks.
    pub(super) fn faded(&mut self, piece: Piece, opacity: u8, stores: &mut Stores) -> Piece {
        Piece { material: self.material(opacity, stores), casts_shadow: opacity == u8::MAX, ..piece }
    }

    fn material(&mut self, opacity: u8, stores: &mut Stores) -> Handle<Surface> {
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

    fn form(&mut self, shape: &Shape, kind: Option<Kind>, stores: &mut Stores) -> Form {
        let material = self.material(u8::MAX, stores);
        let (mut claim, mut features) = (self.pool.claim(), Vec::new());
        let is_doll = matches!(kind, Some(Kind::Character { .. }));
        if let Err(error) =
            claim.grow(meshes::most_bytes(shape) + usize::from(is_doll) * meshes::MAX_SIMPLE_BYTES)
        {
            warn_once!("a shape is drawn as a box: {error}");
            let Bounds { min, max } = shape.bounds(&Pose::default());
            let mesh = shaded(&Shape::Box { size: max - min }, kind).translated_by(narrow((min + max) / 2.0));
            return Form { body: stores.piece(mesh, material), features, _claim: claim };
        }
        if is_doll {
            let (eyes, limbs) = plain_character::features(shape);
            features.push((
                Piece { tinted: false, casts_shadow: false, ..stores.piece(eyes, self.unlit.clone()) },
                0.0,
            ));
            features.extend(limbs.map(|(mesh, swing)| (stores.piece(mesh, material.clone()), swing)));
        }
        Form { body: stores.piece(shaded(shape, kind), material), features, _claim: claim }
    }
}

fn shaded(shape: &Shape, kind: Option<Kind>) -> Mesh {
    let bounds = shape.bounds(&Pose::default());
    let (bottom, top) = (bounds.min.y as f32, bounds.max.y as f32);
    let shade = |at: Vec3| match kind {
        // A plain ball would not be seen to roll.
        Some(Kind::Mobile { .. }) if matches!(shape, Shape::Ball { .. }) && at.y.abs() < top * 0.3 => 0.6,
        Some(Kind::Mobile { .. } | Kind::Projectile { .. }) => 1.0,
        // What stands upright is darker toward its foot, where less of the sky reaches.
        _ => 0.72_f32.lerp(1.0, (at.y - bottom) / (top - bottom).max(f32::EPSILON)),
    };
    painted(meshes::of_shape(shape), |at| LinearRgba::gray(shade(at)).into())
}

pub(super) fn start(mut commands: Commands, mut stores: Stores, renderer: Res<Renderer>) {
    commands.insert_resource(Shapes {
        types: default(),
        parts: default(),
        pool: Pool::new(MAX_SHAPE_BYTES),
        by_opacity: default(),
        mottle: stores.images.add(textures::surface(*renderer)),
        unlit: stores.material(StandardMaterial { unlit: true, ..default() }),
        outline: stores.material(StandardMaterial { unlit: true, cull_mode: Some(Face::Front), ..default() }),
    });
}
