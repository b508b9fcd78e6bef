//! Entity types prepared for the physics.

use std::sync::Arc;

use dee_geometry::{Category, Obstacle, Solid};
use dee_model::catalog::{BodyKind, Catalog, Dynamic, EntityType, HandledEvents, Setting, Shape};
use dee_model::ids::TypeId;
use dee_model::space::{Bounds, Pose, Rotation};
use rapier3d::prelude::SharedShape;
use rustc_hash::FxHashMap;

/// A body's definition: its type's dynamic representative, with the body's own settings applied.
pub(crate) struct BodyDef {
    pub(crate) dynamic: Dynamic,
    pub(crate) category: Category,
    pub(crate) interest: HandledEvents,
    pub(crate) solid: Solid,
    pub(crate) collider: SharedShape,
}

impl BodyDef {
    fn new(entity_type: &EntityType) -> Option<Self> {
        let dynamic = entity_type.dynamic.clone()?;
        Some(Self {
            category: Category::of(&dynamic.kind),
            interest: entity_type.interest,
            solid: Solid::new(&dynamic.shape),
            collider: match dynamic.kind {
                BodyKind::Mobile { .. } | BodyKind::Character { .. } => {
                    dee_geometry::dynamic_collider_shape(&dynamic.shape)
                }
                _ => dee_geometry::collider_shape(&dynamic.shape),
            },
            dynamic,
        })
    }

    pub(crate) fn is_character(&self) -> bool {
        matches!(self.category, Category::Character | Category::SolidCharacter)
    }

    pub(crate) fn is_scenery(&self) -> bool {
        matches!(self.category, Category::Fixed | Category::Sensor)
    }

    /// Whether it is stepped with its neighbours in lock-step.
    pub(crate) fn is_rigid(&self) -> bool {
        matches!(self.category, Category::Mobile | Category::Driven)
    }

    /// Whether it is round enough to roll. Rapier's cap on spin would brake it.
    pub(crate) fn rolls(&self) -> bool {
        self.category == Category::Mobile
            && match self.dynamic.shape {
                Shape::Ball { .. } | Shape::Capsule { .. } | Shape::Cylinder { .. } => true,
                Shape::Mesh(_) | Shape::Hull(_) => self.solid.reach_m() <= self.solid.thickness_m(),
                Shape::Box { .. } | Shape::Compound(_) => false,
            }
    }

    /// The pose of its shape. A character's shape stays as it is when the character turns.
    #[inline]
    pub(crate) fn shape_pose(&self, pose: &Pose) -> Pose {
        if self.is_character() { Pose { rotation: Rotation::identity(), ..*pose } } else { *pose }
    }

    pub(crate) fn bounds(&self, pose: &Pose) -> Bounds {
        self.solid.bounds(&self.shape_pose(pose))
    }

    pub(crate) fn obstacle(&self, pose: &Pose) -> Obstacle {
        Obstacle::new(self.solid.clone(), &self.dynamic, self.shape_pose(pose))
    }

    pub(crate) fn behaves_as(&self, other: &Self) -> bool {
        self.dynamic == other.dynamic && self.interest == other.interest
    }
}

/// The definitions of one content version.
#[derive(Default)]
pub(crate) struct BodyDefs {
    types: FxHashMap<TypeId, Arc<BodyDef>>,
    /// The furthest that any movable body reaches from its position, and so from the zone that it is in.
    pub(crate) longest_reach_m: f64,
    /// Whether any class handles `on_contact`.
    pub(crate) contacts_matter: bool,
}

impl BodyDefs {
    pub(crate) fn new(catalog: &Catalog) -> Self {
        let defs = catalog.types.iter().filter_map(|(id, ty)| Some((*id, Arc::new(BodyDef::new(ty)?))));
        let types: FxHashMap<_, _> = defs.collect();
        let movable = types.values().filter(|def| !def.is_scenery());
        Self {
            longest_reach_m: movable.map(|def| def.solid.reach_m()).fold(0.0, f64::max),
            contacts_matter: types.values().any(|def| def.interest.contact),
            types,
        }
    }

    /// `None` for a type with no dynamic representative.
    pub(crate) fn get(&self, entity_type: TypeId, overrides: &[Setting]) -> Option<Arc<BodyDef>> {
        let def = self.types.get(&entity_type)?;
        if overrides.is_empty() {
            return Some(def.clone());
        }
        let dynamic = def.dynamic.with(overrides);
        Some(Arc::new(BodyDef {
            category: Category::of(&dynamic.kind),
            interest: def.interest,
            solid: def.solid.clone(),
            collider: def.collider.clone(),
            dynamic,
        }))
    }

    /// The definition of a body that is not scenery.
    pub(crate) fn movable(&self, entity_type: TypeId, overrides: &[Setting]) -> Option<Arc<BodyDef>> {
        self.get(entity_type, overrides).filter(|def| !def.is_scenery())
    }
}
