//! Where a tile's work goes, for the manager to balance by, and so which of its zones are not quiet.

use std::collections::BTreeMap;

use dee_cluster_protocol::message::ZoneLoad;
use dee_model::ids::ZoneId;

use super::Tile;
use super::band::KEEP_SHOWING_M;
use super::zones::outlook;
use crate::context::Context;
use crate::tiling::Patch;

/// The work of one contact, and of a character on open ground, beside that of a falling body.
const CONTACT_WORK: f32 = 0.75;
const WALKER_WORK: f32 = 0.25;

impl Tile {
    /// Samples the work in each zone, and notes the zones that anything awake is in or near.
    pub(crate) fn measure(&mut self, cx: &Context) -> Vec<ZoneLoad> {
        let mut loads: BTreeMap<ZoneId, ZoneLoad> = BTreeMap::new();
        let mut active = Vec::new();
        for body in self.awake() {
            let work = body
                .handle
                .map_or(WALKER_WORK, |handle| 1.0 + CONTACT_WORK * self.physics.contacts(handle) as f32);
            let load =
                loads.entry(body.zone).or_insert(ZoneLoad { zone: body.zone, work: 0.0, edges: [0.0; 4] });
            load.work += work;
            let (zone, near) = (self.world.zone_bounds(body.zone), body.bounds.grown(KEEP_SHOWING_M));
            let edges = [
                near.min.x < zone.min.x,
                near.max.x > zone.max.x,
                near.min.z < zone.min.z,
                near.max.z > zone.max.z,
            ];
            load.edges.iter_mut().zip(edges).filter(|(_, near)| *near).for_each(|(edge, _)| *edge += work);
        }
        let ghosts =
            self.rigid.iter().filter_map(|entity| self.bodies.get(entity)).filter(|body| !body.record.asleep);
        for body in self.awake().chain(ghosts.filter(|body| !body.is_owned())) {
            let patch = Patch::under(&self.world, &outlook(body, &self.world, cx));
            if active.last() != Some(&patch) {
                active.push(patch);
            }
        }
        for zone in active.into_iter().flat_map(Patch::zones) {
            self.zones.note_activity(zone, cx.now);
        }
        loads.into_values().collect()
    }
}
