//! The posed shapes of one world, indexed by where they are.

use dee_model::catalog::{Dynamic, Kind, Layers};
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector};
use rustc_hash::FxHashMap;

use crate::grid::Grid;
use crate::solid::Solid;

/// What sort of thing an obstacle is. Each sort is indexed apart, so that a crowd costs a walker nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Solid scenery.
    Fixed,
    /// A hinge or slider.
    Driven,
    /// A rigid body.
    Mobile,
    /// A character that blocks other characters.
    SolidCharacter,
    /// A character that does not.
    Character,
    /// A sensor.
    Sensor,
    /// A projectile.
    Projectile,
}

impl Class {
    /// What a character cannot walk through.
    pub const BLOCKING: &[Self] = &[Self::Fixed, Self::Driven, Self::Mobile, Self::SolidCharacter];
    /// What takes up room.
    pub const MATERIAL: &[Self] =
        &[Self::Fixed, Self::Driven, Self::Mobile, Self::SolidCharacter, Self::Character];
    /// What can be pushed, carried or squashed.
    pub const LOOSE: &[Self] = &[Self::Mobile, Self::SolidCharacter, Self::Character];
    /// Everything but scenery.
    pub const MOVABLE: &[Self] =
        &[Self::Driven, Self::Mobile, Self::SolidCharacter, Self::Character, Self::Projectile];

    /// The class of a body of this kind.
    pub fn of(kind: &Kind) -> Self {
        match kind {
            Kind::Fixed => Self::Fixed,
            Kind::Hinge { .. } | Kind::Slider { .. } => Self::Driven,
            Kind::Mobile { .. } => Self::Mobile,
            Kind::Character { solid: true, .. } => Self::SolidCharacter,
            Kind::Character { .. } => Self::Character,
            Kind::Sensor => Self::Sensor,
            Kind::Projectile { .. } => Self::Projectile,
        }
    }
}

/// A body as a query sees it.
#[derive(Clone, Debug)]
pub struct Obstacle {
    /// Its shape.
    pub solid: Solid,
    /// Its sort.
    pub class: Class,
    /// What it meets.
    pub layers: Layers,
    /// Where it is.
    pub pose: Pose,
    /// The velocity that it will have for the next tick, which carries whoever stands on it.
    pub velocity: Vector,
    /// Likewise its angular velocity, in radians a second.
    pub spin: Vector,
}

impl Obstacle {
    /// A body at rest. `solid` is made from the shape of `dynamic`.
    pub fn new(solid: Solid, dynamic: &Dynamic, pose: Pose) -> Self {
        let (class, layers) = (Class::of(&dynamic.kind), dynamic.layers);
        Self { solid, class, layers, pose, velocity: Vector::zeros(), spin: Vector::zeros() }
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
pub struct Hint(u32);

/// The posed shapes of one world, or of part of one.
#[derive(Clone, Debug, Default)]
pub struct Index {
    entries: Vec<Entry>,
    places: FxHashMap<EntityId, u32>,
    grids: [Grid<u32>; Class::Projectile as usize + 1],
}

impl Index {
    /// Adds a body, in place of any for that entity.
    pub fn insert(&mut self, entity: EntityId, obstacle: Obstacle) {
        self.remove(entity);
        let (place, bounds) = (self.entries.len() as u32, obstacle.solid.bounds(&obstacle.pose));
        self.grids[obstacle.class as usize].insert(place, &bounds);
        self.places.insert(entity, place);
        self.entries.push(Entry { entity, obstacle, bounds });
    }

    /// Removes a body, if it is there.
    pub fn remove(&mut self, entity: EntityId) -> Option<Obstacle> {
        let place = self.places.remove(&entity)?;
        let removed = self.entries.swap_remove(place as usize);
        self.grids[removed.obstacle.class as usize].remove(place, &removed.bounds);
        if let Some(moved) = self.entries.get(place as usize) {
            let grid = &mut self.grids[moved.obstacle.class as usize];
            grid.remove(self.entries.len() as u32, &moved.bounds);
            grid.insert(place, &moved.bounds);
            self.places.insert(moved.entity, place);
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
        self.set_motion_at(&mut Hint::default(), entity, pose, velocity, spin)
    }

    /// The same, for a caller that moves a body often and keeps a hint for it.
    #[inline]
    pub fn set_motion_at(
        &mut self,
        hint: &mut Hint,
        entity: EntityId,
        pose: Pose,
        velocity: Vector,
        spin: Vector,
    ) -> Option<Bounds> {
        if self.entries.get(hint.0 as usize).is_none_or(|entry| entry.entity != entity) {
            hint.0 = *self.places.get(&entity)?;
        }
        let place = hint.0;
        let Entry { obstacle, bounds, .. } = &mut self.entries[place as usize];
        let moved = obstacle.solid.bounds(&pose);
        self.grids[obstacle.class as usize].shift(place, bounds, &moved);
        (obstacle.pose, obstacle.velocity, obstacle.spin, *bounds) = (pose, velocity, spin, moved);
        Some(moved)
    }

    /// A body.
    pub fn get(&self, entity: EntityId) -> Option<&Obstacle> {
        Some(&self.entries[*self.places.get(&entity)? as usize].obstacle)
    }

    /// Whether there is any body of this class.
    #[inline]
    pub fn has(&self, class: Class) -> bool {
        !self.grids[class as usize].is_empty()
    }

    /// Visits every body of these classes whose box overlaps `bounds`.
    #[inline]
    pub fn visit<'a>(
        &'a self,
        bounds: &Bounds,
        classes: &[Class],
        mut visit: impl FnMut(EntityId, &'a Obstacle),
    ) {
        for &class in classes.iter().filter(|&&class| self.has(class)) {
            self.grids[class as usize].visit(bounds, |place| {
                let entry = &self.entries[place as usize];
                if entry.bounds.overlaps(bounds) {
                    visit(entry.entity, &entry.obstacle);
                }
            });
        }
    }

    /// The bodies of these classes whose boxes overlap `bounds`, in order of id.
    pub fn within(&self, bounds: &Bounds, classes: &[Class]) -> Vec<EntityId> {
        let mut found = Vec::new();
        self.visit(bounds, classes, |entity, _| found.push(entity));
        found.sort_unstable();
        found
    }
}
