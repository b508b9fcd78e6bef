//! The meshes and materials of plain shapes, made when first needed and shared by all that have the shape.

use std::sync::Arc;

use dee_model::asset::Hash;
use dee_model::catalog::{BodyKind, EntityType, Shape};
use dee_model::ids::TypeId;
use dee_model::space::{Bounds, Pose};
use glam::{FloatExt, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::material::{AlphaMode, Material, Shader, Sides};
use super::memory::{MemoryBudget, Reservation};
use super::mesh::Mesh;
use super::store::{AssetStore, Handle, MaterialId, Submesh, TextureId};
use super::{patterns, plain_character, shape_mesh};
use crate::color::Color;
use crate::transform::{Transform, narrow};

/// The most that the meshes of all shapes in use may take.
const MAX_SHAPE_BYTES: usize = 512 << 20;
/// The most shapes of parts that are remembered. Rules can make any number.
const MAX_PART_SHAPES: usize = 1024;

/// How one shape is drawn.
pub struct ShapeMeshes {
    pub body: Submesh,
    /// A character's eyes and limbs, each with the radians that it swings by.
    pub features: Vec<(Submesh, f32)>,
    _reservation: Reservation,
}

pub(super) struct Shapes {
    types: FxHashMap<TypeId, Option<Arc<ShapeMeshes>>>,
    /// By the hash of the shape's encoding, and whether it is of water.
    parts: FxHashMap<(Hash, bool), Arc<ShapeMeshes>>,
    budget: MemoryBudget,
    mottle: Handle<TextureId>,
    by_opacity: FxHashMap<u8, Handle<MaterialId>>,
    unlit: Handle<MaterialId>,
    outline: Handle<MaterialId>,
    painted_sky: Handle<MaterialId>,
    /// Made when first needed, since their noise is slow to compute.
    outdoors: Option<[Handle<MaterialId>; 3]>,
    /// That memory has run out, which is said only once.
    warning: Option<String>,
    has_warned: bool,
}

impl Shapes {
    pub(super) fn new(store: &mut AssetStore) -> Self {
        Self {
            types: FxHashMap::default(),
            parts: FxHashMap::default(),
            budget: MemoryBudget::new(MAX_SHAPE_BYTES),
            mottle: store.add_texture(patterns::surface()),
            by_opacity: FxHashMap::default(),
            unlit: store.add_material(Material { unlit: true, ..Material::default() }),
            outline: store.add_material(Material { unlit: true, sides: Sides::Back, ..Material::default() }),
            painted_sky: store.add_material(Material {
                unlit: true,
                fogged: false,
                sides: Sides::Both,
                ..Material::default()
            }),
            outdoors: None,
            warning: None,
            has_warned: false,
        }
    }

    pub(super) fn unlit(&self) -> Handle<MaterialId> {
        self.unlit.clone()
    }

    pub(super) fn outline(&self) -> Handle<MaterialId> {
        self.outline.clone()
    }

    pub(super) fn painted_sky(&self) -> Handle<MaterialId> {
        self.painted_sky.clone()
    }

    pub(super) fn outdoor(&mut self, shader: Shader, store: &mut AssetStore) -> Handle<MaterialId> {
        let [land, water, sky] = self.outdoors.get_or_insert_with(|| {
            let noise = store.add_texture(patterns::outdoors());
            let kinds = [
                (Shader::Land, AlphaMode::Opaque, Sides::Front),
                (Shader::Water, AlphaMode::Blend, Sides::Both),
                (Shader::Sky, AlphaMode::Opaque, Sides::Both),
            ];
            kinds.map(|(shader, alpha_mode, sides)| {
                let base_color_texture = Some(noise.clone().into());
                store.add_material(Material {
                    shader,
                    alpha_mode,
                    sides,
                    base_color_texture,
                    ..Material::default()
                })
            })
        });
        match shader {
            Shader::Surface | Shader::Land => land.clone(),
            Shader::Water => water.clone(),
            Shader::Sky => sky.clone(),
        }
    }

    pub(super) fn take_warning(&mut self) -> Option<String> {
        self.warning.take()
    }

    pub(super) fn clear(&mut self) {
        self.types.clear();
        self.parts.clear();
    }

    pub(super) fn forget(&mut self, id: TypeId) {
        self.types.remove(&id);
    }

    pub(super) fn of_type(
        &mut self,
        id: TypeId,
        of: &EntityType,
        store: &mut AssetStore,
    ) -> Option<Arc<ShapeMeshes>> {
        if !self.types.contains_key(&id) {
            let kind = of.dynamic.as_ref().map(|dynamic| dynamic.kind);
            let shape_meshes = of.drawn_shape().map(|shape| self.shape_meshes(shape, kind, store).into());
            self.types.insert(id, shape_meshes);
        }
        self.types[&id].clone()
    }

    pub(super) fn of_part(
        &mut self,
        shape: &Shape,
        is_water: bool,
        store: &mut AssetStore,
    ) -> Arc<ShapeMeshes> {
        let key = (Hash::of(&dee_model::wire::encode(shape)), is_water);
        if !self.parts.contains_key(&key) {
            if self.parts.len() >= MAX_PART_SHAPES {
                self.parts.clear();
            }
            let water = is_water.then(|| self.pool_meshes(shape, store)).flatten();
            let shape_meshes = water.unwrap_or_else(|| self.shape_meshes(shape, None, store));
            self.parts.insert(key, shape_meshes.into());
        }
        self.parts[&key].clone()
    }

    pub(super) fn faded(&mut self, submesh: Submesh, opacity: u8, store: &mut AssetStore) -> Submesh {
        Submesh { material: self.material(opacity, store), casts_shadow: opacity == u8::MAX, ..submesh }
    }

    fn material(&mut self, opacity: u8, store: &mut AssetStore) -> Handle<MaterialId> {
        let material = || Material {
            base_color: Color::from_u8_array([255, 255, 255, opacity]),
            base_color_texture: Some(self.mottle.clone().into()),
            alpha_mode: if opacity == u8::MAX { AlphaMode::Opaque } else { AlphaMode::Blend },
            roughness: 0.7,
            reflectance: 0.3,
            ..Material::default()
        };
        self.by_opacity.entry(opacity).or_insert_with(|| store.add_material(material())).clone()
    }

    /// `None` if there is no memory for it. All of it is as deep as the shape is tall.
    fn pool_meshes(&mut self, shape: &Shape, store: &mut AssetStore) -> Option<ShapeMeshes> {
        let mut reservation = self.budget.reserve();
        reservation.grow(2 * shape_mesh::most_bytes(shape)).ok()?;
        let mesh = shape_mesh::of_shape(shape);
        let (count, color) = (mesh.positions.len(), Vec3::ONE.extend(mesh.bounds().half_extents().y * 2.0));
        let mesh = Mesh {
            // It is in no quarter, and never morphs.
            uvs: vec![Vec2::new(f32::MAX, 0.0); count],
            colors: vec![color; count],
            coarser: [Vec4::ZERO, Vec4::ZERO, color].map(|value| vec![value; count]),
            ..mesh
        };
        let material = self.outdoor(Shader::Water, store);
        let body = Submesh { casts_shadow: false, ..store.add_submesh(mesh, material) };
        Some(ShapeMeshes { body, features: Vec::new(), _reservation: reservation })
    }

    fn shape_meshes(&mut self, shape: &Shape, kind: Option<BodyKind>, store: &mut AssetStore) -> ShapeMeshes {
        let material = self.material(u8::MAX, store);
        let (mut reservation, mut features) = (self.budget.reserve(), Vec::new());
        let is_character = matches!(kind, Some(BodyKind::Character { .. }));
        if let Err(error) = reservation
            .grow(shape_mesh::most_bytes(shape) + usize::from(is_character) * shape_mesh::MAX_SIMPLE_BYTES)
        {
            if !std::mem::replace(&mut self.has_warned, true) {
                self.warning = Some(format!("a shape is drawn as a box: {error}"));
            }
            let Bounds { min, max } = shape.bounds(&Pose::default());
            let mesh = shaded(&Shape::Box { size: max - min }, kind)
                .transformed(Transform::from_translation(narrow((min + max) / 2.0)));
            return ShapeMeshes {
                body: store.add_submesh(mesh, material),
                features,
                _reservation: reservation,
            };
        }
        if is_character {
            let (eyes, limbs) = plain_character::features(shape);
            features.push((
                Submesh { tinted: false, casts_shadow: false, ..store.add_submesh(eyes, self.unlit.clone()) },
                0.0,
            ));
            features.extend(limbs.map(|(mesh, swing)| (store.add_submesh(mesh, material.clone()), swing)));
        }
        ShapeMeshes {
            body: store.add_submesh(shaded(shape, kind), material),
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
    shape_mesh::of_shape(shape).painted(|at| Vec3::splat(shade(at)).extend(1.0))
}
