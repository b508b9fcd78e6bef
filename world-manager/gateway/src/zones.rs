//! The zones that a gateway's players are near: asking for them to be loaded, and for their state.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dee_cluster_protocol::message::{ToDynamic, ToManager, ZoneMap};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{ContentVersion, NodeId, WorldId, ZoneId};
use dee_model::space::{Bounds, Vector};
use dee_model::time::Time;
use rustc_hash::FxHashMap;

/// How far an avatar goes before its zones are worked out again. They cover the view distance plus twice this.
const RECENTRE_AFTER_M: f64 = 4.0;
/// Above this speed, an avatar's zones also cover the view from where it will be in [`LOOK_AHEAD_S`], so that they
/// have loaded by the time that it sees into them.
pub(crate) const FAST_M_S: f64 = 10.0;
const LOOK_AHEAD_S: f64 = 1.0;
const MAX_LOOK_AHEAD_M: f64 = 128.0;
/// How long a zone is still watched on the node that it has left, so that its bodies are seen to be handed off.
const PLAYBACK_LINGER: Duration = Duration::from_secs(1);

/// The zones that one client watches.
#[derive(Debug)]
pub(crate) struct WatchedZones {
    position: Vector,
    world: WorldId,
    /// The content that the zones were worked out from.
    version: ContentVersion,
    zones: Vec<ZoneId>,
}

/// The zones that any client watches, and the nodes that hold them.
#[derive(Debug, Default)]
pub(crate) struct ZoneWatcher {
    holders: FxHashMap<ZoneId, NodeId>,
    /// How many clients watch each zone.
    watchers: BTreeMap<ZoneId, usize>,
    lingering: Vec<(Time, ZoneId, NodeId)>,
    /// The zones that each node was last asked to publish.
    subscribed: BTreeMap<NodeId, Vec<ZoneId>>,
    /// Zones that the manager has been asked for and has not yet placed.
    requested: BTreeSet<ZoneId>,
    changed: bool,
}

impl ZoneWatcher {
    pub(crate) fn holder(&self, zone: ZoneId) -> Option<NodeId> {
        self.holders.get(&zone).copied()
    }

    pub(crate) fn has_lingering(&self) -> bool {
        !self.lingering.is_empty()
    }

    pub(crate) fn remap(&mut self, now: Time, map: ZoneMap) {
        let before = if map.whole { std::mem::take(&mut self.holders) } else { FxHashMap::default() };
        for (zone, node) in map.zones {
            let replaced = match node {
                Some(node) => self.holders.insert(zone, node),
                None => self.holders.remove(&zone),
            };
            self.requested.remove(&zone);
            self.linger(now, zone, replaced);
        }
        before.into_iter().for_each(|(zone, node)| self.linger(now, zone, Some(node)));
        self.changed = true;
    }

    fn linger(&mut self, now: Time, zone: ZoneId, was: Option<NodeId>) {
        if let Some(was) =
            was.filter(|was| self.holder(zone) != Some(*was) && self.watchers.contains_key(&zone))
        {
            // With no new holder, the manager may only have restarted; the old one is watched until it says.
            self.lingering.push((now + PLAYBACK_LINGER, zone, was));
        }
    }

    pub(crate) fn expire(&mut self, now: Time) {
        let before = self.lingering.len();
        self.lingering.retain(|(until, ..)| now < *until);
        self.changed |= self.lingering.len() < before;
    }

    pub(crate) fn manager_linked(&mut self) {
        self.requested.clear();
        self.changed = true;
    }

    pub(crate) fn node_linked(&mut self, node: NodeId) {
        self.subscribed.remove(&node);
        self.changed = true;
    }

    /// Keeps a client's watched zones centred on its avatar.
    pub(crate) fn follow(
        &mut self,
        watched: &mut Option<WatchedZones>,
        catalog: &Catalog,
        world: WorldId,
        position: Vector,
        velocity: Vector,
    ) {
        let version = catalog.version;
        let is_current = |watched: &WatchedZones| {
            (watched.position - position).norm_squared() < RECENTRE_AFTER_M * RECENTRE_AFTER_M
                && (watched.world, watched.version) == (world, version)
        };
        if watched.as_ref().is_some_and(is_current) {
            return;
        }
        let Some(settings) = catalog.world(world) else { return };
        let ahead = match velocity.xz().norm() > FAST_M_S {
            true => position + (velocity * LOOK_AHEAD_S).cap_magnitude(MAX_LOOK_AHEAD_M),
            false => position,
        };
        let reach = Bounds::point(position)
            .union(Bounds::point(ahead))
            .grown(settings.view_distance + 2.0 * RECENTRE_AFTER_M);
        if let Some(watched) =
            watched.as_mut().filter(|watched| settings.zones_over(reach).eq(watched.zones.iter().copied()))
        {
            (watched.position, watched.version) = (position, version);
            return;
        }
        let zones: Vec<_> = settings.zones_over(reach).collect();
        for zone in &zones {
            let watchers = self.watchers.entry(*zone).or_default();
            self.changed |= *watchers == 0;
            *watchers += 1;
        }
        self.release(watched.replace(WatchedZones { position, world, version, zones }));
    }

    pub(crate) fn release(&mut self, watched: Option<WatchedZones>) {
        for zone in watched.into_iter().flat_map(|watched| watched.zones) {
            let Some(watchers) = self.watchers.get_mut(&zone) else { continue };
            *watchers -= 1;
            if *watchers == 0 {
                self.watchers.remove(&zone);
                self.changed = true;
            }
        }
    }

    pub(crate) fn flush(&mut self, manager: Option<NodeId>, out: &mut Outbox) {
        if !std::mem::take(&mut self.changed) {
            return;
        }
        let mut lists: BTreeMap<NodeId, Vec<ZoneId>> =
            self.subscribed.keys().map(|node| (*node, Vec::new())).collect();
        let mut needed = Vec::new();
        for zone in self.watchers.keys() {
            match self.holders.get(zone) {
                Some(node) => lists.entry(*node).or_default().push(*zone),
                None => needed.extend(self.requested.insert(*zone).then_some(*zone)),
            }
        }
        self.lingering.iter().for_each(|(_, zone, node)| lists.entry(*node).or_default().push(*zone));
        for (node, zones) in lists.iter().filter(|(node, zones)| self.subscribed.get(node) != Some(zones)) {
            out.send(*node, ToDynamic::Watch(zones.clone()));
        }
        lists.retain(|_, zones| !zones.is_empty());
        self.subscribed = lists;
        if let Some(manager) = manager.filter(|_| !needed.is_empty()) {
            out.send(manager, ToManager::Need(needed));
        }
    }
}
