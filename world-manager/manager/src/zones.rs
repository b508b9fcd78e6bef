//! Opening and closing zones. A zone is announced only once its contents are on their way to its node, so no
//! body is handed to a node that lacks the floor under it.

use dee_cluster_protocol::message::{ToConceptual, ToDynamic, ToGateway, ZoneMap};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{NodeId, WorldId, ZoneId};
use dee_model::space::Bounds;
use dee_model::time::Time;

use super::{Manager, Roll};

/// The zones this near the spawn point stay loaded, so that a first player does not wait for them.
const SPAWN_MARGIN_M: f64 = 16.0;

impl Manager {
    /// Whether zones may change hands now.
    pub(super) fn dealing(&self) -> bool {
        matches!(self.roll, Roll::Done) && !self.errands.stopping()
    }

    pub(super) fn spawn_zones(&self) -> Vec<ZoneId> {
        let main = self.catalog.as_ref().and_then(|catalog| catalog.worlds.get(&WorldId::MAIN));
        main.into_iter()
            .flat_map(|world| world.zones_over(Bounds::point(world.spawn).grown(SPAWN_MARGIN_M)))
            .collect()
    }

    pub(super) fn open_zones(&mut self, now: Time, out: &mut Outbox) {
        let opened = self.placement.deal(now);
        if !opened.is_empty() {
            self.tell_rules(ToConceptual::Opened(opened), out);
        }
    }

    pub(super) fn close_zones(&mut self, node: NodeId, mut quiet: Vec<ZoneId>, out: &mut Outbox) {
        if !self.dealing() {
            return;
        }
        let kept = self.spawn_zones();
        quiet.retain(|zone| !kept.contains(zone) && self.placement.close(node, *zone));
        if !quiet.is_empty() {
            let map = ZoneMap { whole: false, zones: quiet.iter().map(|zone| (*zone, None)).collect() };
            // The rules hear first, so that they do not load the released bodies straight back.
            self.tell_rules(ToConceptual::Closed(quiet), out);
            self.announce(&map, out);
        }
    }

    pub(super) fn announce(&self, map: &ZoneMap, out: &mut Outbox) {
        if self.catalog.is_some() {
            self.tell_dynamics(&ToDynamic::Zones(map.clone()), out);
        }
        for watcher in self.peers.values().filter(|peer| peer.role.has_clients()) {
            out.send(watcher.id, ToGateway::Zones(map.clone()));
        }
    }
}
