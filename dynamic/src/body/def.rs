//! Entity types made ready for the physics.

use std::sync::Arc;

use dee_geometry::{Category, Obstacle, Solid};
use dee_model::catalog::{Catalog, Dynamic, EntityType, Interest, Kind, Setting, Shape};
use dee_model::ids::TypeId;
use dee_model::space::{Bounds, Pose, Rotation};
use rapier3d::prelude::SharedShape;
use rustc_hash::FxHashMap;

/// A dynamic representative, with one body's own settings applied.
pub(crate) struct Form {
    pub(crate) dynamic: Dynamic,
    pub(crate) category: Category,
    pub(crate) interest: Interest,
    pub(crate) solid: Solid,
    pub(crate) collider: SharedShape,
}

impl Form {
    fn new(entity_type: &EntityType) -> Option<Self> {
        let dynamic = entity_type.dynamic.clone()?;
        Some(Self {
            category: Category::of(&dynamic.kind),
            interest: entity_type.interest,
            solid: Solid::new(&dynamic.shape),
            collider: match dynamic.kind {
                Kind::Mobile { .. } | Kind::Character { .. } => {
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

/// The forms of one content version.
#[derive(Default)]
pub(crate) struct Forms {
    types: FxHashMap<TypeId, Arc<Form>>,
    /// The furthest that any movable body reaches from its position, and so from the zone that it is in.
    pub(crate) longest_reach_m: f64,
    /// Whether any class handles `on_contact`.
    pub(crate) contacts_matter: bool,
}

impl Forms {
    pub(crate) fn new(catalog: &Catalog) -> Self {
        let forms = catalog.types.iter().filter_map(|(id, ty)| Some((*id, Arc::new(Form::new(ty)?))));
        let types: FxHashMap<_, _> = forms.collect();
        let movable = types.values().filter(|form| !form.is_scenery());
        Self {
            longest_reach_m: movable.map(|form| form.solid.reach_m()).fold(0.0, f64::max),
            contacts_matter: types.values().any(|form| form.interest.contact),
            types,
        }
    }

    /// Nothing, for a type with no dynamic representative.
    pub(crate) fn get(&self, entity_type: TypeId, overrides: &[Setting]) -> Option<Arc<Form>> {
        let form = self.types.get(&entity_type)?;
        if overrides.is_empty() {
            return Some(form.clone());
        }
        let dynamic = form.dynamic.with(overrides);
        Some(Arc::new(Form {
            category: Category::of(&dynamic.kind),
            interest: form.interest,
            solid: form.solid.clone(),
            collider: form.collider.clone(),
            dynamic,
        }))
    }

    /// The form of a body that is not scenery.
    pub(crate) fn movable(&self, entity_type: TypeId, overrides: &[Setting]) -> Option<Arc<Form>> {
        self.get(entity_type, overrides).filter(|form| !form.is_scenery())
    }
}
