//! The posed shapes of one world, indexed by where they are.

use dee_model::body::VolumeEffect;
use dee_model::catalog::{BodyKind, Dynamic, Layers};
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector};
use rustc_hash::FxHashMap;

use crate::grid::Grid;
use crate::solid::Solid;
use crate::terrain::Land;

/// A collision category. Each is indexed separately, so that a query pays only for those that it asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// Solid scenery.
    Fixed,
    /// A hinge or slider.
    Driven,
    /// A rigid body.
    Mobile,
    Vehicle,
    /// A character that blocks other characters.
    SolidCharacter,
    /// A character that does not.
    Character,
    Sensor,
    Projectile,
}

impl Category {
    /// What a character cannot walk through.
    pub const BLOCKING: &[Self] =
        &[Self::Fixed, Self::Driven, Self::Mobile, Self::Vehicle, Self::SolidCharacter];
    /// What takes up room.
    pub const MATERIAL: &[Self] =
        &[Self::Fixed, Self::Driven, Self::Mobile, Self::Vehicle, Self::SolidCharacter, Self::Character];
    /// What can be pushed, carried or squashed.
    pub const LOOSE: &[Self] = &[Self::Mobile, Self::Vehicle, Self::SolidCharacter, Self::Character];
    /// Everything but scenery.
    pub const MOVABLE: &[Self] =
        &[Self::Driven, Self::Mobile, Self::Vehicle, Self::SolidCharacter, Self::Character, Self::Projectile];

    pub fn of(kind: &BodyKind) -> Self {
        match kind {
            BodyKind::Fixed => Self::Fixed,
            BodyKind::Hinge { .. } | BodyKind::Slider { .. } => Self::Driven,
            BodyKind::Mobile { .. } => Self::Mobile,
            BodyKind::Character { solid: true, .. } => Self::SolidCharacter,
            BodyKind::Character { .. } => Self::Character,
            BodyKind::Vehicle(_) => Self::Vehicle,
            BodyKind::Sensor => Self::Sensor,
            BodyKind::Projectile { .. } => Self::Projectile,
        }
    }
}

/// A body as a query sees it.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub solid: Solid,
    pub category: Category,
    /// Which other bodies it collides with.
    pub layers: Layers,
    pub pose: Pose,
    /// The velocity that it will have for the next tick, which carries whoever stands on it.
    pub velocity: Vector,
    /// Likewise its angular velocity, in radians a second.
    pub spin: Vector,
    /// What it does to whatever is inside it, if it is a sensor.
    pub effect: VolumeEffect,
}

impl Obstacle {
    /// A body at rest. `solid` is made from the shape of `dynamic`.
    pub fn new(solid: Solid, dynamic: &Dynamic, pose: Pose) -> Self {
        let (category, layers) = (Category::of(&dynamic.kind), dynamic.layers);
        Self {
            solid,
            category,
            layers,
            pose,
            velocity: Vector::zeros(),
            spin: Vector::zeros(),
            effect: dynamic.effect,
        }
    }
}

#[derive(Clone, Debug)]
struct Entry {
    entity: EntityId,
    obstacle: Obstacle,
    bounds: Bounds,
}

/// Where an index last had a body. Looking there first saves a hash lookup, which mostly misses the cache.
#[derive(Clone, Copy, Debug, Default)]
pub struct IndexHint(u32);

/// The posed shapes of one world, or of part of one.
#[derive(Clone, Debug, Default)]
pub struct SpatialIndex {
    entries: Vec<Entry>,
    slots: FxHashMap<EntityId, u32>,
    grids: [Grid<u32>; Category::Projectile as usize + 1],
    /// How many of the entries have an effect.
    effects: usize,
    land: Option<Land>,
}

impl SpatialIndex {
    /// The land, which sweeps and steps meet in place of the flat ground.
    #[inline]
    pub fn land(&self) -> Option<&Land> {
        self.land.as_ref()
    }

    pub fn land_mut(&mut self) -> Option<&mut Land> {
        self.land.as_mut()
    }

    pub fn set_land(&mut self, land: Option<Land>) {
        self.land = land;
    }

    /// Whether any of its sensors has a medium or a push.
    #[inline]
    pub fn has_effects(&self) -> bool {
        self.effects > 0
    }

    /// Adds a body, in place of any for that entity.
    pub fn insert(&mut self, entity: EntityId, obstacle: Obstacle) {
        self.remove(entity);
        let (slot, bounds) = (self.entries.len() as u32, obstacle.solid.bounds(&obstacle.pose));
        self.grids[obstacle.category as usize].insert(slot, &bounds);
        self.slots.insert(entity, slot);
        self.effects += usize::from(!obstacle.effect.is_none());
        self.entries.push(Entry { entity, obstacle, bounds });
    }

    pub fn remove(&mut self, entity: EntityId) -> Option<Obstacle> {
        let slot = self.slots.remove(&entity)?;
        let removed = self.entries.swap_remove(slot as usize);
        self.grids[removed.obstacle.category as usize].remove(slot, &removed.bounds);
        self.effects -= usize::from(!removed.obstacle.effect.is_none());
        if let Some(moved) = self.entries.get(slot as usize) {
            let grid = &mut self.grids[moved.obstacle.category as usize];
            grid.remove(self.entries.len() as u32, &moved.bounds);
            grid.insert(slot, &moved.bounds);
            self.slots.insert(moved.entity, slot);
        }
        Some(removed.obstacle)
    }

    /// Moves a body, if it is there, and gives the box round it.
    #[inline]
    pub fn set_motion(
        &mut self,
        entity: EntityId,
        pose: Pose,
        velocity: Vector,
        spin: Vector,
    ) -> Option<Bounds> {
        self.set_motion_at(&mut IndexHint::default(), entity, pose, velocity, spin)
    }

    /// As [`Self::set_motion`], for a caller that moves a body often and keeps a hint for it.
    #[inline]
    pub fn set_motion_at(
        &mut self,
        hint: &mut IndexHint,
        entity: EntityId,
        pose: Pose,
        velocity: Vector,
        spin: Vector,
    ) -> Option<Bounds> {
        if self.entries.get(hint.0 as usize).is_none_or(|entry| entry.entity != entity) {
            hint.0 = *self.slots.get(&entity)?;
        }
        let slot = hint.0;
        let Entry { obstacle, bounds, .. } = &mut self.entries[slot as usize];
        let moved = obstacle.solid.bounds(&pose);
        self.grids[obstacle.category as usize].shift(slot, bounds, &moved);
        (obstacle.pose, obstacle.velocity, obstacle.spin, *bounds) = (pose, velocity, spin, moved);
        Some(moved)
    }

    /// Reads what [`Self::set_motion_at`] will write. Doing so for several bodies first lets their cache misses overlap.
    #[inline]
    pub fn prefetch(&self, hint: IndexHint) {
        if let Some(Entry { entity, obstacle, bounds }) = self.entries.get(hint.0 as usize) {
            let motion = obstacle.pose.position.x + obstacle.pose.rotation.w + obstacle.spin.z;
            std::hint::black_box((*entity, motion + bounds.min.x + bounds.max.z));
        }
    }

    pub fn get(&self, entity: EntityId) -> Option<&Obstacle> {
        Some(&self.entries[*self.slots.get(&entity)? as usize].obstacle)
    }

    #[inline]
    pub fn has(&self, category: Category) -> bool {
        !self.grids[category as usize].is_empty()
    }

    /// Visits every body of these categories whose box overlaps `bounds`.
    #[inline]
    pub fn visit<'a>(
        &'a self,
        bounds: &Bounds,
        categories: &[Category],
        mut visit: impl FnMut(EntityId, &'a Obstacle),
    ) {
        for &category in categories.iter().filter(|&&category| self.has(category)) {
            self.grids[category as usize].visit(bounds, |slot| {
                let entry = &self.entries[slot as usize];
                if entry.bounds.overlaps(bounds) {
                    visit(entry.entity, &entry.obstacle);
                }
            });
        }
    }

    /// The bodies of these categories whose boxes overlap `bounds`, in order of id.
    pub fn within(&self, bounds: &Bounds, categories: &[Category]) -> Vec<EntityId> {
        let mut found = Vec::new();
        self.visit(bounds, categories, |entity, _| found.push(entity));
        found.sort_unstable();
        found
    }
}
