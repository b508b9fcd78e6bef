//! Measures where a tile's work goes, for the manager to balance by.

use std::collections::BTreeMap;

use dee_cluster_protocol::message::ZoneLoad;
use dee_model::ids::ZoneId;

use crate::context::NodeContext;
use crate::motion::{RigidBodies, awake_bodies};
use crate::scene::Scene;
use crate::tiling::{GHOST_KEEP_M, ZoneRect};
use crate::zones::{Zones, lookahead_bounds};

/// The work of one contact, and of a character or a vehicle on open ground, beside that of a falling body.
const CONTACT_WORK: f32 = 0.75;
const CHARACTER_WORK: f32 = 0.25;
const VEHICLE_WORK: f32 = 0.75;

/// Samples the work in each zone, and marks as active the zones that anything awake is in or near.
pub(crate) fn measure(
    cx: &NodeContext,
    scene: &Scene,
    rigid: &RigidBodies,
    zones: &mut Zones,
) -> Vec<ZoneLoad> {
    let mut loads: BTreeMap<ZoneId, ZoneLoad> = BTreeMap::new();
    let mut active = Vec::new();
    for body in awake_bodies(scene, rigid) {
        let stepping = if body.is_vehicle() { VEHICLE_WORK } else { CHARACTER_WORK };
        let work =
            body.handle.map_or(stepping, |handle| 1.0 + CONTACT_WORK * scene.physics.contacts(handle) as f32);
        let load = loads.entry(body.zone).or_insert(ZoneLoad { zone: body.zone, work: 0.0, edges: [0.0; 4] });
        load.work += work;
        let (zone, near) = (scene.world.zone_bounds(body.zone), body.bounds.grown(GHOST_KEEP_M));
        let edges = [
            near.min.x < zone.min.x,
            near.max.x > zone.max.x,
            near.min.z < zone.min.z,
            near.max.z > zone.max.z,
        ];
        load.edges.iter_mut().zip(edges).filter(|(_, near)| *near).for_each(|(edge, _)| *edge += work);
    }
    let ghosts = rigid
        .moved()
        .iter()
        .filter_map(|entity| scene.bodies.get(*entity))
        .filter(|body| !body.record.asleep);
    for body in awake_bodies(scene, rigid).chain(ghosts.filter(|body| !body.is_owned())) {
        let rect = ZoneRect::under(&scene.world, &lookahead_bounds(body, &scene.world, cx));
        if active.last() != Some(&rect) {
            active.push(rect);
        }
    }
    for zone in active.into_iter().flat_map(ZoneRect::zones) {
        zones.note_activity(zone, cx.now);
    }
    loads.into_values().collect()
}
