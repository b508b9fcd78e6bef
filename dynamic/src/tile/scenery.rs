//! A tile's copies of the scenery in and round its zones.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;

use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::Scenery;
use dee_geometry::{Category, Grid, SpatialIndex};
use dee_model::ids::{EntityId, ZoneId};
use dee_model::space::Bounds;
use rapier3d::prelude::RigidBodyHandle;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tile;
use crate::body::def::Form;
use crate::context::Context;
use crate::tiling::Patch;

/// Solid scenery that fills nearly the same box as this many others adds cost and blocks nothing more.
const MAX_DUPLICATES: usize = 32;

pub(crate) struct Copy {
    pub(crate) scenery: Scenery,
    pub(crate) bounds: Bounds,
    /// Nothing, if it is only drawn.
    pub(super) form: Option<Arc<Form>>,
    pub(super) handle: Option<RigidBodyHandle>,
}

#[derive(Default)]
pub(crate) struct Copies {
    pub(super) all: FxHashMap<EntityId, Copy>,
    grid: Grid<EntityId>,
    /// The duplicates that have no collider, and whether any that has one has gone since they were counted.
    spares: BTreeSet<EntityId>,
    vacancy: bool,
}

impl Copies {
    pub(crate) fn get(&self, entity: EntityId) -> Option<&Copy> {
        self.all.get(&entity)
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
}

impl Tile {
    /// Takes all the scenery of a zone's block, in place of what the tile had there.
    pub(crate) fn fill_scenery(&mut self, cx: &mut Context, zone: ZoneId, scenery: Vec<Scenery>) {
        let listed: FxHashSet<_> = scenery.iter().map(|scenery| scenery.entity).collect();
        // What only touches the block's outer edge belongs to the zones beyond.
        let block = self.world.zone_bounds(zone).grown(self.world.zone_size - 1e-3);
        for entity in self.scenery.within(&block).into_iter().filter(|entity| !listed.contains(entity)) {
            self.remove_scenery(cx, entity);
        }
        for scenery in scenery {
            cx.scenery_news.entry(scenery.entity).or_insert(Departure::Gone);
            // It was always there, unless the tile had it somewhere else.
            let moved = self.scenery.get(scenery.entity).is_some();
            self.copy_scenery(cx, scenery, moved);
        }
    }

    /// Takes scenery that has been made, moved or changed.
    pub(crate) fn put_scenery(&mut self, cx: &mut Context, scenery: Scenery) {
        self.copy_scenery(cx, scenery, true);
    }

    fn copy_scenery(&mut self, cx: &mut Context, scenery: Scenery, disturbs: bool) {
        let known = self.scenery.get(scenery.entity).map(|copy| &copy.scenery);
        if known.is_none_or(|known| known.epoch <= scenery.epoch && *known != scenery) {
            self.replace_scenery(cx, scenery, disturbs);
        }
    }

    pub(super) fn replace_scenery(&mut self, cx: &mut Context, scenery: Scenery, disturbs: bool) {
        let entity = scenery.entity;
        let before = self.index.get(entity).filter(|old| old.category == Category::Fixed).cloned();
        if let Some(old) = self.take_scenery(cx, entity, Departure::Gone) {
            self.scenery_changed(&old);
        }
        let Some(entity_type) = cx.catalog.types.get(&scenery.entity_type).filter(|ty| ty.is_scenery())
        else {
            return;
        };
        let bounds = entity_type.bounds(&scenery.pose);
        if scenery.world != self.world.id || !self.needs_scenery(&bounds) {
            return;
        }
        if self.bodies.get(&entity).is_some_and(|body| !body.is_owned()) {
            self.extract(entity);
        }
        let form = cx.forms.get(scenery.entity_type, &scenery.overrides);
        self.scenery.grid.insert(entity, &bounds);
        self.scenery.all.insert(entity, Copy { scenery, bounds, form: form.clone(), handle: None });
        cx.scenery_news.entry(entity).or_insert(Departure::Gone);
        self.embody_scenery(entity);
        if disturbs && let Some(form) = form.filter(|_| !self.scenery.spares.contains(&entity)) {
            self.stir_round_scenery(form.category, &bounds);
            self.doubt_under(entity, before.as_ref());
        }
    }

    /// Gives a copy its collider, unless it is one duplicate too many.
    fn embody_scenery(&mut self, entity: EntityId) {
        let copy = self.scenery.all.get_mut(&entity).expect("the caller has found the copy");
        let Some(form) = &copy.form else { return };
        if form.category == Category::Fixed {
            if duplicates(&self.index, form, &copy.bounds) >= MAX_DUPLICATES {
                self.scenery.spares.insert(entity);
                return;
            }
            copy.handle = Some(self.physics.insert(entity, form, &copy.scenery.pose));
            self.searches.clear();
        }
        if copy.handle.is_some() || form.interest.sensor {
            self.index.insert(entity, form.obstacle(&copy.scenery.pose));
        }
        self.joints.notice(entity, &[]);
    }

    pub(super) fn promote_spare_scenery(&mut self) {
        if take(&mut self.scenery.vacancy) {
            take(&mut self.scenery.spares).into_iter().for_each(|entity| self.embody_scenery(entity));
        }
    }

    /// Forgets scenery that no longer exists.
    pub(crate) fn remove_scenery(&mut self, cx: &mut Context, entity: EntityId) {
        if let Some(old) = self.take_scenery(cx, entity, Departure::Gone) {
            self.scenery_changed(&old);
            self.cut_joints_to(entity);
        }
    }

    /// Forgets the scenery that only a zone that the tile has lost needed.
    pub(super) fn prune_scenery(&mut self, cx: &mut Context, zone: ZoneId, departure: Departure) {
        for entity in self.scenery.within(&self.world.zone_bounds(zone).grown(self.world.zone_size)) {
            cx.scenery_news.insert(entity, departure);
            if !self.needs_scenery(&self.scenery.all[&entity].bounds) {
                self.take_scenery(cx, entity, departure);
            }
        }
    }

    fn needs_scenery(&self, bounds: &Bounds) -> bool {
        !self.zones.within(Patch::under(&self.world, &bounds.grown(self.world.zone_size))).is_empty()
    }

    pub(super) fn take_scenery(
        &mut self,
        cx: &mut Context,
        entity: EntityId,
        why: Departure,
    ) -> Option<Copy> {
        let copy = self.scenery.all.remove(&entity)?;
        self.scenery.grid.remove(entity, &copy.bounds);
        self.index.remove(entity);
        self.joints.forget(entity);
        self.scenery.spares.remove(&entity);
        if let Some(handle) = copy.handle {
            self.physics.remove(handle);
            self.scenery.vacancy = true;
        }
        cx.scenery_news.insert(entity, why);
        Some(copy)
    }

    fn scenery_changed(&mut self, old: &Copy) {
        if let Some(form) =
            old.form.as_ref().filter(|form| old.handle.is_some() || form.category != Category::Fixed)
        {
            self.stir_round_scenery(form.category, &old.bounds);
        }
    }

    fn stir_round_scenery(&mut self, class: Category, bounds: &Bounds) {
        if class == Category::Fixed {
            self.disturb(bounds);
            self.doubt_claims(bounds);
        }
        for entity in self.index.within(&bounds.grown(super::rest::TOUCH_M), Category::MOVABLE) {
            self.stir(entity);
        }
    }
}

/// How many solids on the same layers fill a box to within a tenth of its size.
fn duplicates(index: &SpatialIndex, form: &Form, bounds: &Bounds) -> usize {
    let (slack, mut count) = ((bounds.max - bounds.min) / 10.0, 0);
    index.visit(&Bounds::point(bounds.min.lerp(&bounds.max, 0.5)), &[Category::Fixed], |_, other| {
        let theirs = other.solid.bounds(&other.pose);
        let apart = (theirs.min - bounds.min).abs().sup(&(theirs.max - bounds.max).abs());
        count += usize::from(apart <= slack && other.layers == form.dynamic.layers);
    });
    count
}
