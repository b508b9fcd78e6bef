//! Adding, changing and removing scenery, and what that does to the bodies near it.

use std::collections::BTreeSet;

use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::Scenery;
use dee_geometry::Category;
use dee_model::ids::{EntityId, TypeId, ZoneId};
use dee_model::space::Bounds;
use rustc_hash::FxHashSet;

use crate::body::BodyDef;
use crate::context::NodeContext;
use crate::joints;
use crate::motion::characters;
use crate::placement::{PositionChecks, SpotFinder};
use crate::scene::{Scene, SceneryCopy, TOUCH_M};
use crate::zones::Zones;

/// Adds or changes scenery. New solids affect where bodies may be, so it needs the parts that judge that.
pub(crate) struct SceneryUpdate<'a> {
    scene: &'a mut Scene,
    zones: &'a Zones,
    checks: &'a mut PositionChecks,
    spots: &'a mut SpotFinder,
}

impl<'a> SceneryUpdate<'a> {
    pub(crate) fn new(
        scene: &'a mut Scene,
        zones: &'a Zones,
        checks: &'a mut PositionChecks,
        spots: &'a mut SpotFinder,
    ) -> Self {
        Self { scene, zones, checks, spots }
    }

    /// Replaces all the scenery in a zone and the eight round it.
    pub(crate) fn fill(&mut self, cx: &mut NodeContext, zone: ZoneId, all: Vec<Scenery>) {
        let listed: FxHashSet<_> = all.iter().map(|scenery| scenery.entity).collect();
        // What only touches the block's outer edge belongs to the zones beyond.
        let block = self.scene.world.zone_bounds(zone).grown(self.scene.world.zone_size - 1e-3);
        for entity in self.scene.scenery.within(&block).into_iter().filter(|entity| !listed.contains(entity))
        {
            destroy(cx, self.scene, entity);
        }
        for scenery in all {
            cx.changed_scenery.entry(scenery.entity).or_insert(Departure::Gone);
            // Loading scenery disturbs nothing, unless the tile had it somewhere else.
            let moved = self.scene.scenery.get(scenery.entity).is_some();
            self.replace_if_newer(cx, scenery, moved);
        }
    }

    /// Takes scenery that has been made, moved or changed.
    pub(crate) fn put(&mut self, cx: &mut NodeContext, scenery: Scenery) {
        self.replace_if_newer(cx, scenery, true);
    }

    /// Rebuilds the scenery whose types a new content version has changed.
    pub(crate) fn reload(&mut self, cx: &mut NodeContext, changed: &BTreeSet<TypeId>) {
        let mut stale: Vec<_> =
            self.scene.scenery.iter().filter(|it| changed.contains(&it.entity_type)).cloned().collect();
        stale.sort_unstable_by_key(|scenery| scenery.entity);
        for scenery in stale {
            self.replace(cx, scenery, true);
        }
    }

    /// Gives colliders to spare duplicates, if others have gone.
    pub(crate) fn promote_spares(&mut self) {
        self.scene.scenery.take_promotable().into_iter().for_each(|entity| self.add_collider(entity));
    }

    fn replace_if_newer(&mut self, cx: &mut NodeContext, scenery: Scenery, disturbs: bool) {
        let known = self.scene.scenery.get(scenery.entity).map(|copy| &copy.scenery);
        if known.is_none_or(|known| known.epoch <= scenery.epoch && *known != scenery) {
            self.replace(cx, scenery, disturbs);
        }
    }

    fn replace(&mut self, cx: &mut NodeContext, scenery: Scenery, disturbs: bool) {
        let (entity, scene) = (scenery.entity, &mut *self.scene);
        let before = scene.index.get(entity).filter(|old| old.category == Category::Fixed).cloned();
        if let Some(old) = unload(cx, scene, entity, Departure::Gone) {
            disturb_where_removed(scene, &old);
        }
        let Some(entity_type) = cx.catalog.types.get(&scenery.entity_type).filter(|ty| ty.is_scenery())
        else {
            return;
        };
        let bounds = entity_type.bounds(&scenery.pose);
        if scenery.world != scene.world.id || !self.zones.need(&scene.world, &bounds) {
            return;
        }
        if scene.bodies.get(entity).is_some_and(|body| !body.is_owned()) {
            scene.remove(entity);
        }
        let def = cx.defs.get(scenery.entity_type, &scenery.overrides);
        if def.as_ref().is_some_and(|def| !def.dynamic.effect.is_none()) {
            scene.environment.note_effect();
        }
        scene.scenery.insert(scenery, bounds, def.clone());
        cx.scenery_tiles.insert(entity, scene.site.tile);
        scene.review_riders(entity);
        cx.changed_scenery.entry(entity).or_insert(Departure::Gone);
        self.add_collider(entity);
        if disturbs && let Some(def) = def.filter(|_| !self.scene.scenery.is_spare(entity)) {
            disturb_nearby(self.scene, &def, &bounds);
            self.checks.check_under(self.scene, entity, before.as_ref());
        }
    }

    fn add_collider(&mut self, entity: EntityId) {
        let Scene { scenery, index, physics, joints, .. } = self.scene;
        let Some(category) = scenery.add_collider(entity, index, physics) else { return };
        if category == Category::Fixed {
            self.spots.clear();
        }
        joints.note_added(entity, &[]);
    }
}

/// Removes scenery that no longer exists.
pub(crate) fn destroy(cx: &mut NodeContext, scene: &mut Scene, entity: EntityId) {
    if let Some(old) = unload(cx, scene, entity, Departure::Gone) {
        disturb_where_removed(scene, &old);
        joints::cut_all_to(scene, entity);
    }
}

/// Unloads the scenery that was needed only for a zone that the tile has lost.
pub(crate) fn prune(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    lost: ZoneId,
    departure: Departure,
) {
    for entity in scene.scenery.within(&scene.world.zone_bounds(lost).grown(scene.world.zone_size)) {
        cx.changed_scenery.insert(entity, departure);
        if scene.scenery.get(entity).is_some_and(|copy| !zones.need(&scene.world, &copy.bounds)) {
            unload(cx, scene, entity, departure);
        }
    }
}

/// Removes a copy without disturbing the bodies near it.
pub(crate) fn unload(
    cx: &mut NodeContext,
    scene: &mut Scene,
    entity: EntityId,
    why: Departure,
) -> Option<SceneryCopy> {
    let copy = scene.scenery.remove(entity, &mut scene.index, &mut scene.physics)?;
    cx.scenery_tiles.remove(&entity, scene.site.tile);
    scene.joints.forget(entity);
    scene.review_riders(entity);
    cx.changed_scenery.insert(entity, why);
    Some(copy)
}

fn disturb_where_removed(scene: &mut Scene, old: &SceneryCopy) {
    if let Some(def) = old.def.as_ref().filter(|def| old.handle.is_some() || def.category != Category::Fixed)
    {
        disturb_nearby(scene, def, &old.bounds);
    }
}

fn disturb_nearby(scene: &mut Scene, def: &BodyDef, bounds: &Bounds) {
    if def.category == Category::Fixed || !def.dynamic.effect.is_none() {
        scene.disturb(bounds);
        characters::suspend_claims_near(scene, bounds);
    }
    for entity in scene.index.within(&bounds.grown(TOUCH_M), Category::MOVABLE) {
        scene.mark_for_review(entity);
    }
}
