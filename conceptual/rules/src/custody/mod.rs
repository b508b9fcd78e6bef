//! Custody: every body is in the store or with exactly one node.
//!
//! This works from the current state, not from events. Whatever might change where a body belongs
//! marks it for review, and a review loads it, asks for its zone, sends its requests or does nothing.

mod events;
mod land;
mod owners;
mod records;
mod requests;
mod rescue;
mod riders;
mod saves;
mod scenery;
mod sensors;
mod zones;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use dee_cluster_protocol::message::{BodyMessage, ToManager, ZoneContents};
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_model::ids::{EntityId, NodeId, Term, ZoneId};
use dee_script::work_done;
use dee_store::{RowKey, RowKind};

use self::land::LandChanges;
use self::owners::Owners;
use self::saves::{SaveSummary, SaveVerdict};
use self::scenery::SceneryIndex;
use self::zones::Zones;
use crate::schedule::{STEP_COST, TURN_COST};
use crate::state::{Callback, State};
use crate::transaction::{BodyEffect, ClientEffect, Task, Transactions};

/// A body goes on with its events until they have cost this much, and then lets the next body go.
const BODY_SHARE: u64 = TURN_COST / 10;

#[derive(Default)]
pub(crate) struct Custody {
    term: Term,
    zones: Zones,
    owners: Owners,
    scenery: SceneryIndex,
    land: LandChanges,
    /// Whether a start is filling the indexes, in bulk.
    restoring: bool,
    unreviewed: BTreeSet<EntityId>,
    /// Bodies whose review depends on whether they have an owner.
    after_roll: BTreeSet<EntityId>,
    /// Gathered into one message for each zone at the end of a review.
    loads: BTreeMap<ZoneId, Vec<BodyRecord>>,
}

impl Custody {
    pub(crate) fn new(term: Term) -> Self {
        Self { term, ..Self::default() }
    }

    pub(crate) fn term(&self) -> Term {
        self.term
    }

    pub(crate) fn manager(&self) -> Option<NodeId> {
        self.zones.manager()
    }

    /// Whether it is known who owns every body.
    pub(crate) fn is_settled(&self) -> bool {
        self.zones.is_settled()
    }

    /// Whether [`Self::settle`] has anything to do.
    pub(crate) fn has_work(&self, tx: &Transactions) -> bool {
        !self.unreviewed.is_empty()
            || !self.land.is_empty()
            || self.zones.has_requests()
            || self.owners.has_messages()
            || tx.backlog.has_departures()
    }

    /// Reviews the bodies that transactions have touched, and tells the manager what follows.
    pub(crate) fn settle(&mut self, tx: &mut Transactions) {
        sensors::queue_departures(tx);
        self.review_bodies(tx);
    }

    pub(crate) fn apply_effects(&mut self, tx: &mut Transactions) {
        while let Some(effect) = tx.effects.bodies.pop() {
            match effect {
                BodyEffect::Created(id) if tx.state.borrow().entities.body(id).is_none() => {}
                BodyEffect::Created(id) => {
                    tx.journal.mark(RowKey::of(RowKind::Body, id));
                    self.unreviewed.insert(id);
                    self.scenery.update(tx, &mut self.zones, id);
                }
                BodyEffect::Removed(id, mut body) => {
                    tx.journal.mark(RowKey::of(RowKind::Body, id));
                    self.zones.unpark(id, &mut body.index_entries);
                    if self.owners.release(id) {
                        self.owners.send(id, BodyMessage::Drop(None));
                    }
                    self.scenery.remove(tx, &mut self.zones, id, body.index_entries);
                    tx.backlog.push_departures(body.record.inside.iter().map(|sensor| (*sensor, id)));
                }
                BodyEffect::Relocated(id) => {
                    self.unreviewed.insert(id);
                    // Sensors and nodes hear at once that a body has been taken out of the world.
                    if sensors::depart_if_lifted(tx, id) {
                        self.scenery.update(tx, &mut self.zones, id);
                    }
                }
                BodyEffect::RequestsChanged(id) => _ = self.unreviewed.insert(id),
                BodyEffect::Redefined(id) => {
                    if let Some(body) = tx.state.borrow_mut().entities.body_mut(id) {
                        body.record.asleep = false;
                    }
                    self.unreviewed.insert(id);
                    self.scenery.update(tx, &mut self.zones, id);
                }
                BodyEffect::Disturbed(id) if self.owners.is_owned(id) => {}
                BodyEffect::Disturbed(id) => {
                    // That it is awake is stored, so its zone is loaded even if the rules restart first.
                    if let Some(body) = tx.state.borrow_mut().entities.body_mut(id) {
                        body.record.asleep = false;
                        tx.journal.mark(RowKey::of(RowKind::Body, id));
                        self.unreviewed.insert(id);
                    }
                }
                BodyEffect::MountChanged(id) => tx.backlog.push_seat_change(id),
                BodyEffect::PatchChanged { world, patch, is_reshaped } => {
                    self.land.add(world, patch, is_reshaped)
                }
                BodyEffect::InstanceDestroyed(world) => self.zones.forget_world(&mut tx.journal, world),
                BodyEffect::ContentChanged => {
                    let catalog = tx.catalog();
                    self.zones.tell_manager(&mut tx.journal, ToManager::Catalog(catalog));
                }
            }
        }
    }

    pub(crate) fn add_manager(&mut self, tx: &mut Transactions, manager: NodeId) {
        self.zones.set_manager(Some(manager));
        self.call_roll(tx);
    }

    pub(crate) fn link_down(&mut self, peer: NodeId) {
        if self.manager() == Some(peer) {
            self.zones.set_manager(None);
            self.unsettle();
        }
    }

    fn unsettle(&mut self) {
        self.zones.unsettle();
        self.unreviewed.extend(self.owners.release_all());
    }

    pub(crate) fn end_roll(&mut self, term: Term) {
        if term == self.term && !self.zones.is_settled() {
            self.zones.settle();
            self.unreviewed.append(&mut self.after_roll);
        }
    }

    pub(crate) fn close_zones(&mut self, zones: &[ZoneId]) {
        zones.iter().for_each(|zone| self.zones.close(*zone));
    }

    pub(crate) fn call_roll(&mut self, tx: &mut Transactions) {
        self.unsettle();
        self.term.0 += 1;
        tx.journal.make_urgent();
        let roll = ToManager::Roll(self.term, tx.catalog());
        self.zones.tell_manager(&mut tx.journal, roll);
    }

    pub(crate) fn open_zones(&mut self, tx: &mut Transactions, zones: Vec<ZoneId>) {
        if !self.zones.is_settled() {
            return;
        }
        self.review_bodies(tx);
        for zone in zones {
            let bodies = self.zones.open(zone).into_iter().map(|id| self.load(tx, id)).collect();
            let state = tx.state.borrow();
            let scenery = self.scenery.near(&state, zone);
            let block = state.world_settings(zone.world).map(|it| it.zone_bounds(zone).grown(it.zone_size));
            let land = block.map(|block| state.lands.edits_over(zone.world, block)).unwrap_or_default();
            self.zones.tell_manager(
                &mut tx.journal,
                ToManager::ZoneContents(ZoneContents { zone, scenery, bodies, land }),
            );
            if state.worlds.is_destroyed(zone.world) {
                self.zones.forget_world(&mut tx.journal, zone.world);
            }
        }
    }

    /// Makes a new copy of a body, for a node to own. Its epoch is durable before the copy leaves.
    fn load(&mut self, tx: &mut Transactions, id: EntityId) -> BodyRecord {
        let mut state = tx.state.borrow_mut();
        let body = state.entities.body_mut(id).expect("only a body is loaded");
        body.record.epoch = body.record.epoch.loaded_in(self.term);
        self.zones.unpark(id, &mut body.index_entries);
        self.owners.add_copy(id);
        self.unreviewed.insert(id);
        tx.journal.mark(RowKey::of(RowKind::Body, id));
        body.record.to_record()
    }

    /// Takes charge of the bodies that a start has read. No roll has been called, so each is only indexed.
    pub(crate) fn restore(&mut self, tx: &mut Transactions, bodies: &[EntityId]) {
        if bodies.is_empty() {
            return;
        }
        self.restoring = true;
        for &id in bodies {
            self.scenery.index(&mut tx.state.borrow_mut(), id, true);
            self.review_body(tx, id);
        }
        self.restoring = false;
        self.zones.finish_bulk_insert();
        self.scenery.finish_bulk_insert();
    }

    fn review_bodies(&mut self, tx: &mut Transactions) {
        // Zones have the new land before any body or request that follows from it.
        if !self.land.is_empty() {
            self.land.flush(tx, &self.zones, &self.scenery);
            self.apply_effects(tx);
        }
        while let Some(id) = self.unreviewed.pop_first() {
            self.review_body(tx, id);
        }
        self.zones.send_requests(&mut tx.journal);
        for (zone, records) in mem::take(&mut self.loads) {
            self.zones.tell_manager(&mut tx.journal, ToManager::Load(zone, records));
        }
        if self.owners.has_messages() {
            let messages = self.owners.take_messages();
            self.zones.tell_manager(&mut tx.journal, ToManager::BodyMessages(messages));
        }
    }

    /// Decides from a body's current state what must be done with it.
    fn review_body(&mut self, tx: &mut Transactions, id: EntityId) {
        if self.zones.is_settled() {
            rescue::return_if_fallen(tx, id);
            self.apply_effects(tx);
        }
        let (present, reseating, has_more_to_report) = {
            let mut state = tx.state.borrow_mut();
            let Some(body) = state.entities.body_mut(id) else { return };
            self.zones.unpark(id, &mut body.index_entries);
            body.record.shrink();
            (
                body.present,
                body.reposition.is_some(),
                !(body.record.inside.is_empty() && body.record.modes.is_empty()),
            )
        };
        if self.owners.is_owned(id) {
            if !present || reseating {
                requests::withdraw(tx, id);
                self.apply_effects(tx);
            }
            return self.owners.send_requests(&tx.state.borrow(), id);
        }
        let stale = if present && !reseating { None } else { requests::last_stale_request(tx, id) };
        if !self.zones.is_settled() && (reseating || stale.is_some() || (!present && has_more_to_report)) {
            self.after_roll.insert(id);
        } else if let Some(through) = stale {
            return requests::resolve_stale_requests(tx, id, through);
        } else if reseating {
            self.reseat(tx, id);
        } else if !present {
            // Its owner was lost before it could report the end of its modes, or leaving these sensors.
            records::end_modes(tx, id);
            let state = tx.state.borrow();
            let sensors = state.entities.body(id).into_iter().flat_map(|body| &body.record.inside);
            tx.backlog.push_departures(sensors.map(|sensor| (*sensor, id)));
        }
        if present {
            self.place_unowned(tx, id);
        }
    }

    /// Loads a body if its zone is open, and otherwise leaves it for when it is.
    fn place_unowned(&mut self, tx: &mut Transactions, id: EntityId) {
        riders::catch_up(tx, id);
        let mut state = tx.state.borrow_mut();
        let record = &state.entities.body(id).expect("it is under review").record;
        let catalog = &state.schema().catalog;
        let (Some(world), Some(entity_type)) =
            (catalog.world(record.world), catalog.types.get(&record.entity_type))
        else {
            return;
        };
        let busy = record.arrival.is_some() || state.requests.after(id, record.applied).next().is_some();
        let (zone, needs_zone) = (world.zone_at(record.pose.position), busy || !record.asleep);
        if entity_type.is_scenery() && !busy {
            return;
        } else if self.zones.is_open(zone) {
            drop(state);
            let record = self.load(tx, id);
            return self.loads.entry(zone).or_default().push(record);
        }
        let index_entries = &mut state.entities.body_mut(id).expect("it is under review").index_entries;
        self.zones.park(id, index_entries, zone, self.restoring);
        if needs_zone {
            self.zones.want(zone);
        }
    }

    /// Moves a body that nobody owns to where it has been dropped or sent, or its edited placement says.
    fn reseat(&mut self, tx: &mut Transactions, id: EntityId) {
        tx.change(|state| {
            records::apply_reposition(state, id);
            state.release_if_displaced(id);
        });
        self.apply_effects(tx);
        self.review_unowned_riders(&tx.state.borrow(), id);
        tx.journal.mark(RowKey::of(RowKind::Body, id));
        self.scenery.update(tx, &mut self.zones, id);
        tx.report_position(id);
    }

    /// Has those of a carrier's riders that are in the store follow it, with all that they carry.
    fn review_unowned_riders(&mut self, state: &State, carrier: EntityId) {
        for rider in state.mounts.riders(carrier) {
            if !self.owners.is_owned(rider) && self.unreviewed.insert(rider) {
                self.review_unowned_riders(state, rider);
            }
        }
    }

    /// Takes in a group of records. Their events are handled in turn afterwards, so handlers see the whole group.
    pub(crate) fn store_saves(&mut self, tx: &mut Transactions, term: Term, group: Vec<Save>) {
        saves::prefetch(&tx.state.borrow(), &group);
        for save in group {
            let id = save.record.entity;
            if self.owners.is_owned(id)
                && !tx.backlog.has_tasks_of(id)
                && saves::is_routine(&tx.state.borrow(), &save)
            {
                saves::store_routine(tx, save.record);
                continue;
            }
            let verdict =
                saves::judge(&tx.state.borrow(), &save, self.is_settled() && !self.owners.is_owned(id));
            match verdict {
                SaveVerdict::Accept => self.accept_save(tx, term, save),
                SaveVerdict::Ignore => {}
                SaveVerdict::Drop(term) => self.owners.send(id, BodyMessage::Drop(term)),
            }
        }
    }

    fn accept_save(&mut self, tx: &mut Transactions, term: Term, Save { record, released }: Save) {
        let (id, now) = (record.entity, tx.now());
        let SaveSummary { events, acknowledge, inside, jumped, wandered, new_copy } =
            saves::store(&mut tx.state.borrow_mut(), record);
        tx.journal.mark_routine(RowKey::of(RowKind::Body, id), now);
        if acknowledge.is_some() || released {
            tx.journal.make_urgent();
        }
        let owned = self.owners.is_owned(id);
        if released {
            self.owners.release(id);
            self.scenery.update(tx, &mut self.zones, id);
        } else if if owned { new_copy } else { term == self.term } {
            // Requests may have missed a body that was being handed off, or whose owner was out of touch.
            self.owners.add_copy(id);
        }
        if released || new_copy || !owned {
            self.unreviewed.insert(id);
        }
        tx.accept_steps();
        self.apply_effects(tx);
        self.review_unowned_riders(&tx.state.borrow(), id);
        if jumped {
            tx.report_position(id);
        } else if wandered && tx.state.borrow().entities.is_actor(id) {
            tx.effects.clients.push(ClientEffect::Wandered(id));
        }
        events.into_iter().for_each(|event| tx.backlog.push(id, Task::Event(event)));
        let acknowledge = acknowledge.filter(|_| !released);
        if tx.backlog.has_tasks_of(id) {
            tx.backlog.push(id, Task::Saved { inside, acknowledge });
        } else {
            self.finish_save(tx, id, &inside, acknowledge);
        }
    }

    /// Finishes with a save whose events have been handled.
    fn finish_save(
        &mut self,
        tx: &mut Transactions,
        id: EntityId,
        inside: &[EntityId],
        acknowledge: Option<u64>,
    ) {
        acknowledge.into_iter().for_each(|number| self.owners.send(id, BodyMessage::Acknowledge(number)));
        sensors::match_sensors(tx, id, inside);
        rescue::evacuate_if_stranded(tx, id);
        self.apply_effects(tx);
        rescue::return_if_fallen(tx, id);
        self.apply_effects(tx);
    }

    pub(crate) fn run_next_call(&mut self, tx: &mut Transactions) {
        if let Some(task) = tx.backlog.pop_call() {
            self.run_task(tx, EntityId(0), task);
        }
    }

    fn run_task(&mut self, tx: &mut Transactions, body: EntityId, task: Task) {
        tx.journal.make_urgent();
        match task {
            Task::Call(id, Callback { method, args }) => _ = tx.notify(id, &method, &args),
            Task::Seat(rider) => riders::notify_carriers(tx, rider),
            Task::Event(event) => events::handle_event(tx, body, event),
            Task::Saved { inside, acknowledge } => self.finish_save(tx, body, &inside, acknowledge),
        }
        if tx.state.borrow().is_withdrawn(body) {
            // Its review has been waiting for its answers.
            self.unreviewed.insert(body);
        }
    }

    /// Handles the events of the body whose turn it is.
    pub(crate) fn serve_next_body(&mut self, tx: &mut Transactions, with_answer: bool) {
        let Some(body) = tx.backlog.next_body(with_answer) else { return };
        let (began, mut steps) = (work_done(), 0);
        while let Some(task) = tx.backlog.pop(body) {
            self.run_task(tx, body, task);
            self.run_follow_ups(tx);
            steps += 1;
            if tx.backlog.has_calls() || work_done() - began + steps * STEP_COST >= BODY_SHARE {
                break;
            }
        }
        tx.backlog.requeue(body, with_answer);
    }

    /// Makes the calls that the last transaction has left, so that they share its commit. Past a turn's worth, or
    /// behind others that are waiting, they take turns instead.
    pub(crate) fn run_follow_ups(&mut self, tx: &mut Transactions) {
        let (began, is_first) = (work_done(), !tx.backlog.has_calls());
        self.apply_effects(tx);
        sensors::queue_departures(tx);
        let mut steps = 0;
        while is_first && tx.backlog.has_calls() && work_done() - began + steps * STEP_COST < TURN_COST {
            self.run_next_call(tx);
            self.apply_effects(tx);
            sensors::queue_departures(tx);
            steps += 1;
        }
    }
}
