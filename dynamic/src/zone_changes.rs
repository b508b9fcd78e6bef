//! What happens to a tile's bodies and scenery when zones are loaded, moved, unloaded or watched.

use std::collections::BTreeSet;

use dee_cluster_protocol::message::Departure;
use dee_model::ids::ZoneId;

use crate::context::NodeContext;
use crate::custody::Custody;
use crate::neighbours::Neighbours;
use crate::scene::{Exit, Scene};
use crate::scenery;
use crate::tiling::ZoneRect;
use crate::zones::Zones;

/// Applies a change to the zone map, which `cx` already has.
pub(crate) fn remap(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    changed: &[ZoneId],
) {
    let (world, mut near) = (scene.world.id, BTreeSet::new());
    for &zone in changed.iter().filter(|zone| zone.world == world) {
        zones.forget_ready(zone);
        let mattered = zone.block().any(|zone| zones.contains(zone));
        match cx.site_of(zone) {
            Some(site) if site == scene.site => zones.add(zone, cx.now),
            Some(_) => zones.set_leaving(zone, true),
            None if mattered => unload(cx, scene, zones, custody, neighbours, zone),
            None => {}
        }
        if mattered || zones.contains(zone) {
            near.extend(zone.block());
            zones.reconfirm_borders(cx, scene.site, zone);
        }
    }
    if !near.is_empty() {
        zones.invalidate_caches();
        // Ghosts first, because their interest regions decide which ghosts their owners are sent.
        scene.mark_all_for_review(|body| !body.is_owned());
        scene.mark_all_for_review(|body| near.contains(&body.zone));
    }
}

fn unload(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    zone: ZoneId,
) {
    scene.make_sleepers_dormant(&scene.world.zone_bounds(zone).grown(scene.world.zone_size));
    zones.forget_ghosts_from(zone);
    if zones.contains(zone) {
        for entity in scene.bodies.select(|body| body.is_owned() && body.zone == zone) {
            custody.release(cx, scene, neighbours, entity, Exit::Stored);
        }
        zones.remove(zone);
        scenery::prune(cx, scene, zones, zone, Departure::Gone);
    }
}

/// Drops the zones that have moved to another node, once their bodies have all been handed off.
pub(crate) fn drop_handed_off(cx: &mut NodeContext, scene: &mut Scene, zones: &mut Zones) {
    if !zones.has_leaving() {
        return;
    }
    let mut empty = zones.leaving();
    for body in scene.bodies.iter().filter(|body| body.is_owned()) {
        empty.remove(&body.zone);
    }
    for zone in empty {
        zones.remove(zone);
        scenery::prune(cx, scene, zones, zone, Departure::HandedOff);
    }
}

/// Offers gateways everything in the zones whose watchers have changed.
pub(crate) fn republish(cx: &mut NodeContext, scene: &mut Scene, zones: &mut Zones, changed: &[ZoneId]) {
    let changed: Vec<_> =
        changed.iter().copied().filter(|zone| cx.tile_of(*zone) == Some(scene.site.tile)).collect();
    if changed.is_empty() {
        return;
    }
    for &zone in &changed {
        zones.note_activity(zone, cx.now);
        // A gateway stops watching a zone that has moved, and should keep its scenery meanwhile.
        let moved = cx.zone_map.get(&zone).is_some_and(|node| *node != cx.me);
        let departure = if moved { Departure::HandedOff } else { Departure::Gone };
        for entity in scene.scenery.within(&scene.world.zone_bounds(zone)) {
            cx.changed_scenery.entry(entity).or_insert(departure);
        }
    }
    for body in scene.bodies.iter_mut().filter(|body| body.is_owned() && !body.pending.publish) {
        let rect = ZoneRect::under(&scene.world, &body.bounds);
        if changed.iter().any(|zone| *zone == body.zone || rect.contains(*zone)) {
            scene.dirty.publish(body);
        }
    }
}
