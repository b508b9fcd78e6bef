//! A tile's copies of the scenery in and round its zones.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;

use dee_cluster_protocol::record::Scenery;
use dee_geometry::{Category, Grid, SpatialIndex};
use dee_model::ids::EntityId;
use dee_model::space::Bounds;
use rapier3d::prelude::RigidBodyHandle;
use rustc_hash::FxHashMap;

use crate::body::BodyDef;
use crate::physics::Physics;

/// Solid scenery that fills nearly the same box as this many others adds cost and blocks nothing more.
const MAX_DUPLICATES: usize = 32;

pub(crate) struct SceneryCopy {
    pub(crate) scenery: Scenery,
    pub(crate) bounds: Bounds,
    /// `None` if it is only drawn.
    pub(crate) def: Option<Arc<BodyDef>>,
    pub(crate) handle: Option<RigidBodyHandle>,
}

#[derive(Default)]
pub(crate) struct ScenerySet {
    all: FxHashMap<EntityId, SceneryCopy>,
    grid: Grid<EntityId>,
    /// Duplicates past the limit, which have no collider.
    spares: BTreeSet<EntityId>,
    /// Whether a collider has been removed since the spares were counted.
    vacancy: bool,
}

impl ScenerySet {
    pub(crate) fn get(&self, entity: EntityId) -> Option<&SceneryCopy> {
        self.all.get(&entity)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Scenery> {
        self.all.values().map(|copy| &copy.scenery)
    }

    /// The scenery that overlaps a box, in order of id.
    pub(crate) fn within(&self, bounds: &Bounds) -> Vec<EntityId> {
        let mut found = Vec::new();
        self.grid.visit(bounds, |entity| {
            found.extend(self.all[&entity].bounds.overlaps(bounds).then_some(entity))
        });
        found.sort_unstable();
        found
    }

    /// Adds a copy that has no collider yet.
    pub(crate) fn insert(&mut self, scenery: Scenery, bounds: Bounds, def: Option<Arc<BodyDef>>) {
        self.grid.insert(scenery.entity, &bounds);
        self.all.insert(scenery.entity, SceneryCopy { scenery, bounds, def, handle: None });
    }

    /// Gives a copy its collider or sensor, and returns its category. `None` if it is only drawn, or is a spare.
    pub(crate) fn add_collider(
        &mut self,
        entity: EntityId,
        index: &mut SpatialIndex,
        physics: &mut Physics,
    ) -> Option<Category> {
        let copy = self.all.get_mut(&entity).expect("the caller has found the copy");
        let def = copy.def.as_ref()?;
        if def.category == Category::Fixed {
            if count_duplicates(index, def, &copy.bounds) >= MAX_DUPLICATES {
                self.spares.insert(entity);
                return None;
            }
            copy.handle = Some(physics.insert(entity, def, &copy.scenery.pose));
        }
        if copy.handle.is_some() || def.interest.sensor || !def.dynamic.effect.is_none() {
            index.insert(entity, def.obstacle(&copy.scenery.pose));
        }
        Some(def.category)
    }

    pub(crate) fn is_spare(&self, entity: EntityId) -> bool {
        self.spares.contains(&entity)
    }

    /// The spares, if any of them may now be given a collider.
    pub(crate) fn take_promotable(&mut self) -> BTreeSet<EntityId> {
        if take(&mut self.vacancy) { take(&mut self.spares) } else { BTreeSet::new() }
    }

    pub(crate) fn remove(
        &mut self,
        entity: EntityId,
        index: &mut SpatialIndex,
        physics: &mut Physics,
    ) -> Option<SceneryCopy> {
        let copy = self.all.remove(&entity)?;
        self.grid.remove(entity, &copy.bounds);
        index.remove(entity);
        self.spares.remove(&entity);
        if let Some(handle) = copy.handle {
            physics.remove(handle);
            self.vacancy = true;
        }
        Some(copy)
    }
}

/// How many solids on the same layers fill a box to within a tenth of its size.
fn count_duplicates(index: &SpatialIndex, def: &BodyDef, bounds: &Bounds) -> usize {
    let (slack, mut count) = ((bounds.max - bounds.min) / 10.0, 0);
    index.visit(&Bounds::point(bounds.min.lerp(&bounds.max, 0.5)), &[Category::Fixed], |_, other| {
        let theirs = other.solid.bounds(&other.pose);
        let apart = (theirs.min - bounds.min).abs().sup(&(theirs.max - bounds.max).abs());
        count += usize::from(apart <= slack && other.layers == def.dynamic.layers);
    });
    count
}
