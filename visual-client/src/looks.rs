//! The meshes and materials of entity types, made when first needed and shared by every entity of the type.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use dee_protocol::catalog::{Catalog, EntityType, Kind, Shape};
use dee_protocol::ids::TypeId;
use dee_protocol::space::Pose;

use crate::figures::Figure;
use crate::graphics::Renderer;
use crate::{meshes, textures};

/// How one entity type is drawn.
#[derive(Clone)]
pub(crate) struct Look {
    pub(crate) mesh: Handle<Mesh>,
    pub(crate) color: [u8; 4],
    /// A character's face and limbs.
    pub(crate) figure: Option<Figure>,
}

/// Everything that tells one material from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Paint {
    pub(crate) color: [u8; 4],
    pub(crate) finish: Finish,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Finish {
    Plain,
    Glowing,
    /// Only the far side is drawn, so that it shows round the edge of whatever is inside.
    Outline,
}

#[derive(Resource)]
struct Cache {
    catalog: Arc<Catalog>,
    looks: HashMap<TypeId, Option<Look>>,
    paints: HashMap<Paint, Handle<StandardMaterial>>,
    mottle: Handle<Image>,
    unlit: Handle<StandardMaterial>,
}

#[derive(SystemParam)]
pub(crate) struct Looks<'w> {
    cache: ResMut<'w, Cache>,
    pub(crate) meshes: ResMut<'w, Assets<Mesh>>,
    pub(crate) materials: ResMut<'w, Assets<StandardMaterial>>,
}

impl Looks<'_> {
    /// Moves to a catalog, and returns the types that it draws differently from the last.
    pub(crate) fn adopt(&mut self, catalog: &Arc<Catalog>) -> Vec<TypeId> {
        if Arc::ptr_eq(&self.cache.catalog, catalog) {
            return Vec::new();
        }
        let old = std::mem::replace(&mut self.cache.catalog, catalog.clone());
        self.cache.paints.clear();
        let changed = self.cache.looks.extract_if(|id, _| old.types.get(id) != catalog.types.get(id));
        changed.map(|(id, _)| id).collect()
    }

    /// How a type is drawn, if it is.
    pub(crate) fn of(&mut self, id: TypeId) -> Option<&Look> {
        let Cache { catalog, looks, .. } = &mut *self.cache;
        looks.entry(id).or_insert_with(|| look(catalog.types.get(&id)?, &mut self.meshes)).as_ref()
    }

    /// A material that shows a mesh's own colours, in any light.
    pub(crate) fn unlit(&self) -> Handle<StandardMaterial> {
        self.cache.unlit.clone()
    }

    pub(crate) fn material(&mut self, paint: Paint) -> Handle<StandardMaterial> {
        let Cache { paints, mottle, .. } = &mut *self.cache;
        let [red, green, blue, alpha] = paint.color;
        let base_color = Color::srgba_u8(red, green, blue, alpha);
        let material = || StandardMaterial {
            base_color,
            base_color_texture: Some(mottle.clone()),
            emissive: if paint.finish == Finish::Glowing {
                base_color.to_linear() * 0.35 + LinearRgba::gray(0.05)
            } else {
                LinearRgba::BLACK
            },
            alpha_mode: if alpha == u8::MAX { AlphaMode::Opaque } else { AlphaMode::Blend },
            unlit: paint.finish == Finish::Outline,
            cull_mode: Some(if paint.finish == Finish::Outline { Face::Front } else { Face::Back }),
            perceptual_roughness: 0.7,
            reflectance: 0.3,
            ..default()
        };
        paints.entry(paint).or_insert_with(|| self.materials.add(material())).clone()
    }
}

fn look(entity_type: &EntityType, assets: &mut Assets<Mesh>) -> Option<Look> {
    let shape = entity_type.drawn_shape()?;
    let kind = entity_type.dynamic.as_ref().map(|dynamic| dynamic.kind);
    let bounds = shape.bounds(&Pose::default());
    let (bottom, top) = (bounds.min.y as f32, bounds.max.y as f32);
    let shade = |at: Vec3| match kind {
        // A plain ball would not be seen to roll.
        Some(Kind::Mobile { .. }) if matches!(shape, Shape::Ball { .. }) => {
            if at.y.abs() < top * 0.3 {
                0.6
            } else {
                1.0
            }
        }
        Some(Kind::Mobile { .. } | Kind::Projectile { .. }) => 1.0,
        // What stands upright is darker toward its foot, where less of the sky reaches.
        _ => 0.72_f32.lerp(1.0, (at.y - bottom) / (top - bottom).max(f32::EPSILON)),
    };
    let mesh = meshes::painted(meshes::of_shape(shape), |at| LinearRgba::gray(shade(at)).into());
    let figure = matches!(kind, Some(Kind::Character { .. })).then(|| Figure::new(shape, assets));
    Some(Look { mesh: assets.add(mesh), color: entity_type.visual.as_ref()?.color, figure })
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, start_cache);
}

fn start_cache(
    mut commands: Commands,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    renderer: Res<Renderer>,
) {
    let mottle = images.add(textures::surface(*renderer));
    let unlit = materials.add(StandardMaterial { unlit: true, ..default() });
    commands.insert_resource(Cache {
        catalog: default(),
        looks: default(),
        paints: default(),
        mottle,
        unlit,
    });
}
