//! Measures where a tile's work goes, for the manager to balance by.

use std::collections::BTreeMap;

use dee_cluster_protocol::message::ZoneLoad;
use dee_model::ids::ZoneId;
use rustc_hash::FxHashSet;

use crate::body::Body;
use crate::context::NodeContext;
use crate::motion::{RigidBodies, awake_bodies};
use crate::scene::Scene;
use crate::tiling::{GHOST_KEEP_M, ZoneRect};
use crate::zones::{Zones, lookahead_bounds, quiet_after};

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
    let mut active = FxHashSet::default();
    let mut note_active = |body: &Body| {
        active.insert((
            ZoneRect::under(&scene.world, &lookahead_bounds(body, &scene.world, cx)),
            quiet_after(body),
        ));
    };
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
        note_active(body);
    }
    let shared = rigid.shared().iter().filter_map(|entity| scene.bodies.get(*entity));
    shared.filter(|body| !body.record.asleep && !body.is_owned()).for_each(note_active);
    for (rect, span) in active {
        rect.zones().for_each(|zone| zones.keep(zone, cx.now, span));
    }
    loads.into_values().collect()
}
