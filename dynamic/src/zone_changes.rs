//! What happens to a tile's bodies and scenery when zones are loaded, moved, unloaded or watched.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_cluster_protocol::message::Departure;
use dee_model::ids::ZoneId;

use crate::context::NodeContext;
use crate::custody::Custody;
use crate::neighbours::Neighbours;
use crate::scene::{Exit, Scene};
use crate::tiling::ZoneRect;
use crate::zones::Zones;
use crate::{land, scenery};

/// Applies a change to the zone map in or beside the tile, which `cx` already has.
pub(crate) fn remap(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    changed: &[ZoneId],
) {
    let mut lost = BTreeSet::new();
    for &zone in changed {
        let mattered = zone.block().any(|zone| zones.contains(zone));
        match cx.site_of(zone) {
            Some(site) if site == scene.site => zones.add(zone, cx.now),
            Some(_) => zones.set_leaving(zone, true),
            None if mattered => {
                scene.make_sleepers_dormant(&scene.world.zone_bounds(zone).grown(scene.world.zone_size));
                zones.forget_ghosts_from(zone);
                lost.extend(zones.contains(zone).then_some(zone));
            }
            None => {}
        }
        if mattered || zones.contains(zone) {
            zones.note_change(zone);
            zones.reconfirm_borders(cx, scene.site, zone);
        }
    }
    if lost.is_empty() {
        return;
    }
    for entity in scene.bodies.select(|body| body.is_owned() && lost.contains(&body.zone)) {
        custody.release(cx, scene, neighbours, entity, Exit::Stored);
    }
    drop_zones(cx, scene, zones, &lost, Departure::Gone);
}

/// Marks the bodies that changes to the zone map may concern. A burst of changes costs one pass over the bodies.
pub(crate) fn review_changes(scene: &mut Scene, zones: &mut Zones) {
    let near = zones.take_unreviewed();
    if !near.is_empty() {
        // Ghosts first, because their interest regions decide which ghosts their owners are sent.
        scene.mark_all_for_review(|body| !body.is_owned());
        scene.mark_all_for_review(|body| near.contains(&body.zone));
    }
}

fn drop_zones(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    lost: &BTreeSet<ZoneId>,
    why: Departure,
) {
    lost.iter().for_each(|zone| zones.remove(*zone));
    lost.iter().for_each(|zone| scenery::prune(cx, scene, zones, *zone, why));
    land::prune(scene, zones);
}

/// Drops the zones that have moved to another node, once their bodies have all been handed off.
pub(crate) fn drop_handed_off(cx: &mut NodeContext, scene: &mut Scene, zones: &mut Zones) {
    if !zones.has_leaving() {
        return;
    }
    let mut empty = zones.leaving();
    for body in scene.bodies.iter().filter(|body| body.is_owned()) {
        if empty.remove(&body.zone) && empty.is_empty() {
            return;
        }
    }
    drop_zones(cx, scene, zones, &empty, Departure::HandedOff);
}

/// Offers gateways everything in those of the tile's zones whose watchers have changed, and keeps them for a `span`.
pub(crate) fn republish(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    changed: &BTreeSet<ZoneId>,
    span: Duration,
) {
    for &zone in changed {
        zones.keep(zone, cx.now, span);
        // A gateway stops watching a zone that has moved, and should keep its scenery meanwhile.
        let moved = cx.zone_map.get(&zone).is_some_and(|node| *node != cx.me);
        let departure = if moved { Departure::HandedOff } else { Departure::Gone };
        for entity in scene.scenery.within(&scene.world.zone_bounds(zone)) {
            cx.changed_scenery.entry(entity).or_insert(departure);
        }
    }
    for body in scene.bodies.iter_mut().filter(|body| body.is_owned() && !body.pending.publish) {
        let rect = ZoneRect::under(&scene.world, &body.bounds);
        if changed.contains(&body.zone) || rect.zones().any(|zone| changed.contains(&zone)) {
            scene.dirty.publish(body);
        }
    }
}
