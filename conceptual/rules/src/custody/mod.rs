//! Custody: every body is in the store or with exactly one node.
//!
//! The rules act on how things stand, not on what has just happened. Whatever might change a body's standing
//! marks it for review, and a review loads it, asks for its zone, mails its requests or does nothing.

mod events;
mod fallen;
mod lifted;
mod review;
mod saves;
mod scenery;
mod zone_index;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use dee_cluster_protocol::message::{Fill, Mail, ToManager};
use dee_cluster_protocol::record::BodyRecord;
use dee_model::ids::{EntityId, NodeId, Term, ZoneId};

use self::zone_index::{Cell, Extents, ZoneIndex};
use crate::Conceptual;
use crate::state::Body;
use dee_store::{Kind, RowKey};

/// Where custody's indexes have a body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Filing {
    parked: Option<ZoneId>,
    scenery: Option<Cell>,
}

#[derive(Default)]
pub(crate) struct Custody {
    pub(crate) manager: Option<NodeId>,
    pub(crate) term: Term,
    /// Whether this term's roll call is over. Until it is, any body might turn out to have an owner.
    settled: bool,
    open: BTreeSet<ZoneId>,
    /// The bodies that a node owns, each with the number of the last request mailed to this copy.
    owned: BTreeMap<EntityId, u64>,
    /// The bodies that will be loaded when their zone opens.
    parked: ZoneIndex<()>,
    scenery: Extents,
    /// Whether a start is filling those two.
    restoring: bool,
    unreviewed: BTreeSet<EntityId>,
    /// Bodies whose review depends on whether they have an owner.
    after_roll: BTreeSet<EntityId>,
    /// Zones that are needed and have not opened.
    wanted: BTreeSet<ZoneId>,
    /// What is gathered into one message at the end of a review.
    needs: Vec<ZoneId>,
    loads: BTreeMap<ZoneId, Vec<BodyRecord>>,
    mail: Vec<(EntityId, Mail)>,
}

impl Custody {
    pub(crate) fn new(term: Term) -> Self {
        Self { term, ..Self::default() }
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.settled
    }

    pub(crate) fn has_work(&self) -> bool {
        !(self.unreviewed.is_empty() && self.needs.is_empty() && self.mail.is_empty())
    }

    pub(crate) fn review(&mut self, id: EntityId) {
        self.unreviewed.insert(id);
    }

    pub(crate) fn lose_manager(&mut self) {
        self.manager = None;
        self.unsettle();
    }

    fn unsettle(&mut self) {
        self.settled = false;
        self.open.clear();
        self.needs.clear();
        self.unreviewed.extend(mem::take(&mut self.owned).into_keys());
    }

    pub(crate) fn close_zones(&mut self, zones: &[ZoneId]) {
        zones.iter().for_each(|zone| _ = self.open.remove(zone));
    }

    fn want(&mut self, zone: ZoneId) {
        if !self.open.contains(&zone) && self.wanted.insert(zone) && self.settled {
            self.needs.push(zone);
        }
    }

    fn unpark(&mut self, id: EntityId, filing: &mut Filing) {
        if let Some(zone) = filing.parked.take() {
            self.parked.remove(zone, id);
        }
    }
}

impl Conceptual {
    pub(crate) fn tell_manager(&mut self, message: ToManager) {
        if let Some(manager) = self.custody.manager {
            self.journal.send(manager, message);
        }
    }

    pub(crate) fn call_roll(&mut self) {
        self.custody.unsettle();
        self.custody.term.0 += 1;
        self.journal.hurry();
        self.tell_manager(ToManager::Roll(self.custody.term, self.catalog()));
    }

    pub(crate) fn end_roll(&mut self, term: Term) {
        let custody = &mut self.custody;
        if term == custody.term && !custody.settled {
            custody.settled = true;
            custody.needs = custody.wanted.iter().copied().collect();
            custody.unreviewed.append(&mut custody.after_roll);
        }
    }

    pub(crate) fn open_zones(&mut self, zones: Vec<ZoneId>) {
        if !self.custody.settled {
            return;
        }
        self.review_bodies();
        for zone in zones {
            self.custody.wanted.remove(&zone);
            self.custody.open.insert(zone);
            let parked: Vec<_> = self.custody.parked.at(zone).map(|(id, ())| id).collect();
            let bodies = parked.into_iter().map(|id| self.load(id)).collect();
            self.tell_manager(ToManager::Fill(Fill { zone, scenery: self.scenery_near(zone), bodies }));
        }
    }

    /// Makes a new copy of a body, for a node to own. Its epoch is durable before the copy leaves.
    fn load(&mut self, id: EntityId) -> BodyRecord {
        let mut state = self.state.borrow_mut();
        let body = state.body_mut(id).expect("only a body is loaded");
        body.record.epoch = body.record.epoch.loaded_in(self.custody.term);
        self.custody.unpark(id, &mut body.filing);
        self.custody.owned.insert(id, 0);
        self.custody.review(id);
        self.journal.mark(RowKey::of(Kind::Body, id));
        body.record.clone()
    }

    /// Takes charge of an entity's new body, if it has one.
    pub(crate) fn body_made(&mut self, id: EntityId) {
        if self.state.borrow().body(id).is_some() {
            self.journal.mark(RowKey::of(Kind::Body, id));
            self.custody.review(id);
            self.file_scenery(id);
        }
    }

    /// Takes charge of the bodies that a start has read. No roll has been called, so each is only filed.
    pub(crate) fn bodies_restored(&mut self, bodies: &[EntityId]) {
        if bodies.is_empty() {
            return;
        }
        self.custody.restoring = true;
        for &id in bodies {
            self.index_scenery(id);
            self.review_body(id);
        }
        self.custody.restoring = false;
        self.custody.parked.sort_in();
        self.custody.scenery.sort_in();
    }

    /// Removes every trace of a body that its entity no longer has.
    pub(crate) fn body_gone(&mut self, id: EntityId, body: &Body) {
        self.journal.mark(RowKey::of(Kind::Body, id));
        let mut filing = body.filing;
        self.custody.unpark(id, &mut filing);
        if self.custody.owned.remove(&id).is_some() {
            self.custody.mail.push((id, Mail::Drop(None)));
        }
        if let Some(cell) = filing.scenery {
            let bounds = self.custody.scenery.remove(id, cell);
            self.announce_scenery(id, Some((cell.square.world, bounds)), None);
        }
        self.departures.extend(body.record.inside.iter().map(|sensor| (*sensor, id)));
    }
}
