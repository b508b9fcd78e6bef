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
    rect: ZoneRect,
}

/// The zones from one corner of a rectangle to the other.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ZoneRect(ZoneId, ZoneId);

impl ZoneRect {
    fn contains(self, ZoneId { world, x, z }: ZoneId) -> bool {
        world == self.0.world && (self.0.x..=self.1.x).contains(&x) && (self.0.z..=self.1.z).contains(&z)
    }

    fn without(self, other: Option<Self>) -> impl Iterator<Item = ZoneId> {
        let Self(first, last) = self;
        let zones =
            (first.x..=last.x).flat_map(move |x| (first.z..=last.z).map(move |z| ZoneId { x, z, ..first }));
        zones.filter(move |zone| other.is_none_or(|other| !other.contains(*zone)))
    }
}

/// The zones that any client watches, and the nodes that hold them.
#[derive(Debug, Default)]
pub(crate) struct ZoneWatcher {
    holders: FxHashMap<ZoneId, NodeId>,
    /// How many clients watch each zone.
    watchers: FxHashMap<ZoneId, usize>,
    /// Until when zones are still watched on the nodes that they have left.
    lingering: BTreeMap<(ZoneId, NodeId), Time>,
    /// The zones that each node has been asked to publish.
    subscribed: BTreeMap<NodeId, BTreeSet<ZoneId>>,
    /// Zones that the manager has been asked for and has not yet placed.
    requested: BTreeSet<ZoneId>,
    /// Zones whose watchers or nodes have changed since the last flush.
    changed: BTreeSet<ZoneId>,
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
            self.note_moved(now, zone, replaced);
        }
        before.into_iter().for_each(|(zone, node)| self.note_moved(now, zone, Some(node)));
    }

    fn note_moved(&mut self, now: Time, zone: ZoneId, was: Option<NodeId>) {
        if !self.watchers.contains_key(&zone) {
            return;
        }
        self.changed.insert(zone);
        if let Some(was) = was.filter(|was| self.holder(zone) != Some(*was)) {
            // With no new holder, the manager may only have restarted; the old one is watched until it says.
            self.lingering.insert((zone, was), now + PLAYBACK_LINGER);
        }
    }

    pub(crate) fn expire(&mut self, now: Time) {
        self.changed
            .extend(self.lingering.extract_if(.., |_, until| *until <= now).map(|((zone, _), _)| zone));
    }

    pub(crate) fn manager_linked(&mut self) {
        self.requested.clear();
        self.changed.extend(self.watchers.keys());
    }

    pub(crate) fn node_linked(&mut self, node: NodeId) {
        self.subscribed.remove(&node);
        self.changed.extend(self.watchers.keys().chain(self.lingering.keys().map(|(zone, _)| zone)));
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
        let rect = ZoneRect(settings.zone_at(reach.min), settings.zone_at(reach.max));
        let before = watched.replace(WatchedZones { position, world, version, rect }).map(|it| it.rect);
        if before == Some(rect) {
            return;
        }
        for zone in rect.without(before) {
            let watchers = self.watchers.entry(zone).or_default();
            self.changed.extend((*watchers == 0).then_some(zone));
            *watchers += 1;
        }
        self.unwatch(before.into_iter().flat_map(|before| before.without(Some(rect))));
    }

    pub(crate) fn release(&mut self, watched: Option<WatchedZones>) {
        self.unwatch(watched.into_iter().flat_map(|watched| watched.rect.without(None)));
    }

    fn unwatch(&mut self, zones: impl Iterator<Item = ZoneId>) {
        for zone in zones {
            let Some(watchers) = self.watchers.get_mut(&zone) else { continue };
            *watchers -= 1;
            if *watchers == 0 {
                self.watchers.remove(&zone);
                self.changed.insert(zone);
            }
        }
    }

    pub(crate) fn flush(&mut self, manager: Option<NodeId>, out: &mut Outbox) {
        let mut changes: BTreeMap<NodeId, (Vec<ZoneId>, Vec<ZoneId>)> = BTreeMap::new();
        let mut needed = Vec::new();
        for zone in std::mem::take(&mut self.changed) {
            let is_watched = self.watchers.contains_key(&zone);
            let holder = self.holder(zone).filter(|_| is_watched);
            if is_watched && holder.is_none() && self.requested.insert(zone) {
                needed.push(zone);
            }
            let left = self.lingering.range((zone, NodeId(0))..=(zone, NodeId(u64::MAX)));
            let wanted = Vec::from_iter(left.map(|((_, node), _)| *node).chain(holder));
            for (node, zones) in &mut self.subscribed {
                if !wanted.contains(node) && zones.remove(&zone) {
                    changes.entry(*node).or_default().1.push(zone);
                }
            }
            for node in wanted {
                if self.subscribed.entry(node).or_default().insert(zone) {
                    changes.entry(node).or_default().0.push(zone);
                }
            }
        }
        for (node, (added, dropped)) in changes {
            if self.subscribed[&node].len() == added.len() {
                out.send(node, ToDynamic::Watch(added));
            } else {
                out.send(node, ToDynamic::WatchChanges { added, dropped });
            }
        }
        self.subscribed.retain(|_, zones| !zones.is_empty());
        if let Some(manager) = manager.filter(|_| !needed.is_empty()) {
            out.send(manager, ToManager::Need(needed));
        }
    }
}
