//! Which zones the manager has open, which it has been asked for, and the bodies that wait for one.

use std::collections::BTreeSet;
use std::mem;

use dee_cluster_protocol::message::{SceneryChange, ToManager};
use dee_model::ids::{EntityId, NodeId, WorldId, ZoneId};

use crate::spatial::{IndexEntries, ZoneIndex};
use crate::transaction::Journal;

#[derive(Default)]
pub(super) struct Zones {
    manager: Option<NodeId>,
    /// Whether this term's roll call is over. Until it is, any body might turn out to have an owner.
    settled: bool,
    open: BTreeSet<ZoneId>,
    /// Zones that are needed and have not opened.
    wanted: BTreeSet<ZoneId>,
    /// Those of them that the manager has yet to be asked for.
    unrequested: Vec<ZoneId>,
    /// The bodies that will be loaded when their zone opens.
    parked: ZoneIndex<()>,
}

impl Zones {
    pub(super) fn manager(&self) -> Option<NodeId> {
        self.manager
    }

    pub(super) fn set_manager(&mut self, manager: Option<NodeId>) {
        self.manager = manager;
    }

    pub(super) fn tell_manager(&self, journal: &mut Journal, message: ToManager) {
        if let Some(manager) = self.manager {
            journal.send(manager, message);
        }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.settled
    }

    pub(super) fn settle(&mut self) {
        self.settled = true;
        self.unrequested = self.wanted.iter().copied().collect();
    }

    pub(super) fn unsettle(&mut self) {
        self.settled = false;
        self.open.clear();
        self.unrequested.clear();
    }

    pub(super) fn is_open(&self, zone: ZoneId) -> bool {
        self.open.contains(&zone)
    }

    /// The open zones of a rectangle, in order.
    pub(super) fn open_between(&self, first: ZoneId, last: ZoneId) -> Vec<ZoneId> {
        self.open.range(first..=last).filter(|zone| (first.z..=last.z).contains(&zone.z)).copied().collect()
    }

    /// Gives the bodies that are parked there.
    pub(super) fn open(&mut self, zone: ZoneId) -> Vec<EntityId> {
        self.wanted.remove(&zone);
        self.open.insert(zone);
        self.parked.at(zone).map(|(id, ())| id).collect()
    }

    pub(super) fn close(&mut self, zone: ZoneId) {
        self.open.remove(&zone);
    }

    pub(super) fn want(&mut self, zone: ZoneId) {
        if !self.open.contains(&zone) && self.wanted.insert(zone) && self.settled {
            self.unrequested.push(zone);
        }
    }

    /// Asks for each zone of a rectangle in which a parked body is `affected`.
    pub(super) fn want_where(&mut self, first: ZoneId, last: ZoneId, affected: impl Fn(EntityId) -> bool) {
        for zone in self.parked.occupied(first, last) {
            if !self.wanted.contains(&zone) && self.parked.at(zone).any(|(id, ())| affected(id)) {
                self.want(zone);
            }
        }
    }

    /// The bodies that are parked in a rectangle of zones.
    pub(super) fn parked_between(&self, first: ZoneId, last: ZoneId) -> impl Iterator<Item = EntityId> {
        self.parked.occupied(first, last).into_iter().flat_map(|zone| self.parked.at(zone)).map(|(id, ())| id)
    }

    /// Stops asking for the zones of an instance that has been destroyed, and has their nodes give them up.
    pub(super) fn forget_world(&mut self, journal: &mut Journal, world: WorldId) {
        let [first, last] = [i32::MIN, i32::MAX].map(|end| ZoneId { world, x: end, z: end });
        self.wanted.extract_if(first..=last, |_| true).for_each(drop);
        self.unrequested.retain(|zone| zone.world != world);
        let open = self.open_between(first, last);
        if !open.is_empty() {
            self.tell_manager(journal, ToManager::Scenery(open, SceneryChange::WorldDestroyed(world)));
        }
    }

    pub(super) fn has_requests(&self) -> bool {
        !self.unrequested.is_empty()
    }

    pub(super) fn send_requests(&mut self, journal: &mut Journal) {
        if self.has_requests() {
            let zones = mem::take(&mut self.unrequested);
            self.tell_manager(journal, ToManager::Need(zones));
        }
    }

    /// In bulk, the body is not found until [`Self::finish_bulk_insert`].
    pub(super) fn park(
        &mut self,
        id: EntityId,
        index_entries: &mut IndexEntries,
        zone: ZoneId,
        in_bulk: bool,
    ) {
        index_entries.replace_parked(Some(zone));
        self.parked.insert(zone, id, (), in_bulk);
    }

    pub(super) fn unpark(&mut self, id: EntityId, index_entries: &mut IndexEntries) {
        if let Some(zone) = index_entries.replace_parked(None) {
            self.parked.remove(zone, id);
        }
    }

    pub(super) fn finish_bulk_insert(&mut self) {
        self.parked.finish_bulk_insert();
    }
}
