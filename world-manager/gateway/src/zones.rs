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

/// How far an avatar goes before the zones round it are worked out again. They reach this much further twice over.
const STRIDE_M: f64 = 4.0;
/// How long a zone is still watched on the node that it has left, so that its bodies are seen to be handed off.
const LINGER: Duration = Duration::from_secs(1);

/// The zones that one client watches.
#[derive(Debug)]
pub(crate) struct Post {
    position: Vector,
    world: WorldId,
    /// The content that the zones were worked out from.
    version: ContentVersion,
    zones: Vec<ZoneId>,
}

#[derive(Debug, Default)]
pub(crate) struct Watch {
    holders: FxHashMap<ZoneId, NodeId>,
    /// How many clients watch each zone.
    watchers: BTreeMap<ZoneId, usize>,
    lingering: Vec<(Time, ZoneId, NodeId)>,
    /// What each node was last told.
    told: BTreeMap<NodeId, Vec<ZoneId>>,
    /// Zones that the manager has been asked for and has not yet placed.
    asked: BTreeSet<ZoneId>,
    changed: bool,
}

impl Watch {
    pub(crate) fn holder(&self, zone: ZoneId) -> Option<NodeId> {
        self.holders.get(&zone).copied()
    }

    pub(crate) fn lingers(&self) -> bool {
        !self.lingering.is_empty()
    }

    pub(crate) fn remap(&mut self, now: Time, map: ZoneMap) {
        let before = if map.whole { std::mem::take(&mut self.holders) } else { FxHashMap::default() };
        for (zone, node) in map.zones {
            let replaced = match node {
                Some(node) => self.holders.insert(zone, node),
                None => self.holders.remove(&zone),
            };
            self.asked.remove(&zone);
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
            self.lingering.push((now + LINGER, zone, was));
        }
    }

    pub(crate) fn expire(&mut self, now: Time) {
        let before = self.lingering.len();
        self.lingering.retain(|(until, ..)| now < *until);
        self.changed |= self.lingering.len() < before;
    }

    pub(crate) fn ask_again(&mut self) {
        self.asked.clear();
        self.changed = true;
    }

    pub(crate) fn tell_again(&mut self, node: NodeId) {
        self.told.remove(&node);
        self.changed = true;
    }

    /// Keeps a client's post where its avatar is.
    pub(crate) fn stand(
        &mut self,
        post: &mut Option<Post>,
        catalog: &Catalog,
        world: WorldId,
        position: Vector,
    ) {
        let version = catalog.version;
        let holds = |post: &Post| {
            (post.position - position).norm_squared() < STRIDE_M * STRIDE_M
                && (post.world, post.version) == (world, version)
        };
        if post.as_ref().is_some_and(holds) {
            return;
        }
        let Some(settings) = catalog.world(world) else { return };
        let reach = Bounds::point(position).grown(settings.view_distance + 2.0 * STRIDE_M);
        if let Some(post) =
            post.as_mut().filter(|post| settings.zones_over(reach).eq(post.zones.iter().copied()))
        {
            (post.position, post.version) = (position, version);
            return;
        }
        let zones: Vec<_> = settings.zones_over(reach).collect();
        for zone in &zones {
            let watchers = self.watchers.entry(*zone).or_default();
            self.changed |= *watchers == 0;
            *watchers += 1;
        }
        self.leave(post.replace(Post { position, world, version, zones }));
    }

    pub(crate) fn leave(&mut self, post: Option<Post>) {
        for zone in post.into_iter().flat_map(|post| post.zones) {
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
            self.told.keys().map(|node| (*node, Vec::new())).collect();
        let mut needed = Vec::new();
        for zone in self.watchers.keys() {
            match self.holders.get(zone) {
                Some(node) => lists.entry(*node).or_default().push(*zone),
                None => needed.extend(self.asked.insert(*zone).then_some(*zone)),
            }
        }
        self.lingering.iter().for_each(|(_, zone, node)| lists.entry(*node).or_default().push(*zone));
        for (node, zones) in lists.iter().filter(|(node, zones)| self.told.get(node) != Some(zones)) {
            out.send(*node, ToDynamic::Watch(zones.clone()));
        }
        lists.retain(|_, zones| !zones.is_empty());
        self.told = lists;
        if let Some(manager) = manager.filter(|_| !needed.is_empty()) {
            out.send(manager, ToManager::Need(needed));
        }
    }
}
