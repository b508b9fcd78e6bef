//! Entity types prepared for the physics.

use std::sync::Arc;

use dee_geometry::{Category, Obstacle, Solid};
use dee_model::body::Modes;
use dee_model::catalog::{BodyKind, Catalog, Dynamic, EntityType, HandledEvents, Setting, Shape, World};
use dee_model::ids::TypeId;
use dee_model::input::MovementState;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use rapier3d::prelude::SharedShape;
use rustc_hash::FxHashMap;

/// What a character weighs when it is given an impulse, or is run into.
const CHARACTER_MASS_KG: f64 = 80.0;

/// A body's definition: its type's dynamic representative, with the body's own settings applied.
#[derive(Clone)]
pub(crate) struct BodyDef {
    pub(crate) dynamic: Dynamic,
    pub(crate) category: Category,
    pub(crate) interest: HandledEvents,
    /// Its present shape, which for a character depends on its modes.
    pub(crate) solid: Solid,
    pub(crate) collider: SharedShape,
    /// Its own shape, and then the shape of each of its modes.
    shapes: Arc<[(Solid, SharedShape)]>,
    /// Which of those it has now.
    shape_index: usize,
}

impl BodyDef {
    fn new(entity_type: &EntityType) -> Option<Self> {
        let dynamic = entity_type.dynamic.clone()?;
        let prepare = |shape: &Shape| match dynamic.kind {
            BodyKind::Mobile { .. } | BodyKind::Character { .. } | BodyKind::Vehicle(_) => {
                (Solid::new(shape), dee_geometry::dynamic_collider_shape(shape))
            }
            _ => (Solid::new(shape), dee_geometry::collider_shape(shape)),
        };
        let own = prepare(&dynamic.shape);
        let of_modes = dynamic.modes.iter().map(|it| it.shape.as_ref().map_or_else(|| own.clone(), prepare));
        let shapes = std::iter::once(own.clone()).chain(of_modes).collect();
        Some(Self {
            category: Category::of(&dynamic.kind),
            interest: entity_type.interest,
            solid: own.0,
            collider: own.1,
            shapes,
            shape_index: 0,
            dynamic,
        })
    }

    /// Its definition in these modes, if they give it another shape than it has.
    pub(crate) fn reshaped(&self, modes: Modes) -> Option<Arc<Self>> {
        let declared = &self.dynamic.modes;
        let last = (0..declared.len()).rfind(|index| modes.has(*index) && declared[*index].shape.is_some());
        let shape_index = last.map_or(0, |index| index + 1);
        (shape_index != self.shape_index).then(|| {
            let (solid, collider) = self.shapes[shape_index].clone();
            Arc::new(Self { solid, collider, shape_index, ..self.clone() })
        })
    }

    /// Its shape when it is in no mode.
    pub(crate) fn own_solid(&self) -> &Solid {
        &self.shapes[0].0
    }

    pub(crate) fn is_vehicle(&self) -> bool {
        self.category == Category::Vehicle
    }

    /// Whether a step function moves it, so that rapier has at most a proxy of it.
    pub(crate) fn is_stepped(&self) -> bool {
        self.is_character() || self.is_vehicle()
    }

    /// `None` if no force moves it.
    pub(crate) fn mass_kg(&self) -> Option<f64> {
        match self.dynamic.kind {
            BodyKind::Mobile { mass, .. } => Some(mass),
            BodyKind::Vehicle(handling) => Some(handling.mass),
            BodyKind::Character { .. } => Some(CHARACTER_MASS_KG),
            _ => None,
        }
    }

    /// How fast it spins if it is a ball that rolls at the greatest speed.
    pub(crate) fn max_spin_radians_s(&self) -> f64 {
        MAX_SPEED_M_S / (self.solid.thickness_m() / 2.0).min(1.0)
    }

    /// How far its wheels hold its shape above the ground.
    pub(crate) fn ride_height_m(&self) -> f64 {
        let lowest = self.solid.upright_bounds(Vector::zeros()).min.y;
        self.dynamic.wheels.iter().map(|wheel| lowest - (wheel.at.y - wheel.radius)).fold(0.0, f64::max)
    }

    /// Whether a character is being moved by something that its player does not control. One that swims, climbs or
    /// flies can stay where it is, so holding its inputs back gains it nothing.
    #[inline]
    pub(crate) fn is_falling(&self, movement: &MovementState, world: &World) -> bool {
        let knocked = movement.momentum != Vector::zeros();
        if (movement.grounded && !knocked) || movement.stance.medium.is_some() {
            return false;
        }
        let (mut flies, mut gravity) = (self.dynamic.locomotion.fly, self.dynamic.gravity);
        for setting in movement.stance.modes.among(&self.dynamic.modes).flat_map(|mode| &mode.settings) {
            match *setting {
                Setting::Fly(value) => flies = value,
                Setting::Gravity(value) => gravity = value,
                _ => {}
            }
        }
        !flies && (knocked || world.gravity * gravity != Vector::zeros())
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
            longest_reach_m: movable
                .flat_map(|def| def.shapes.iter())
                .map(|it| it.0.reach_m())
                .fold(0.0, f64::max),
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
            shapes: def.shapes.clone(),
            shape_index: 0,
            dynamic,
        }))
    }

    /// The definition of a body that is not scenery.
    pub(crate) fn movable(&self, entity_type: TypeId, overrides: &[Setting]) -> Option<Arc<BodyDef>> {
        self.get(entity_type, overrides).filter(|def| !def.is_scenery())
    }
}
