//! [`Custody`]: what a tile keeps for the bodies that it owns, and every way in which it stops owning one.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_cluster_protocol::border::{BorderEvent, TileAddress, TileId};
use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::{BodyRecord, Request, Save};
use dee_geometry::Category;
use dee_model::ids::{EntityId, Epoch, Term};
use dee_model::space::Vector;
use dee_model::time::Time;

use super::request_queue::RequestQueues;
use super::spawn::spawn_body;
use crate::body::count_relocation;
use crate::context::NodeContext;
use crate::ghosts::incoming;
use crate::joints;
use crate::neighbours::{Neighbour, Neighbours};
use crate::placement::PositionChecks;
use crate::scene::{Exit, Scene};

/// How long loaded scenery waits for the request that it was loaded for.
const SCENERY_WAIT: Duration = Duration::from_secs(1);

/// A body that the tile owns but has not put in its scene: it is arriving, or is scenery loaded for a request.
pub(crate) struct PendingBody {
    pub(crate) record: BodyRecord,
    /// When scenery goes back to the store, if it has no request waiting.
    pub(crate) release_at: Time,
}

#[derive(Default)]
pub(crate) struct Custody {
    pending: BTreeMap<EntityId, PendingBody>,
    requests: RequestQueues,
    checks: PositionChecks,
}

impl Custody {
    pub(crate) fn is_busy(&self) -> bool {
        !self.pending.is_empty() || !self.requests.is_empty() || self.checks.is_busy()
    }

    pub(crate) fn requests(&self) -> &RequestQueues {
        &self.requests
    }

    pub(crate) fn requests_mut(&mut self) -> &mut RequestQueues {
        &mut self.requests
    }

    pub(crate) fn checks(&self) -> &PositionChecks {
        &self.checks
    }

    pub(crate) fn checks_mut(&mut self) -> &mut PositionChecks {
        &mut self.checks
    }

    pub(crate) fn pending(&self, entity: EntityId) -> Option<&PendingBody> {
        self.pending.get(&entity)
    }

    pub(crate) fn pending_mut(&mut self, entity: EntityId) -> Option<&mut PendingBody> {
        self.pending.get_mut(&entity)
    }

    pub(crate) fn pending_records(&self) -> impl Iterator<Item = &BodyRecord> {
        self.pending.values().map(|pending| &pending.record)
    }

    /// The record of an owned body, whether it is in the scene or pending.
    pub(crate) fn record<'a>(&'a self, scene: &'a Scene, entity: EntityId) -> Option<&'a BodyRecord> {
        scene.bodies.owned(entity).map(|body| &body.record).or_else(|| Some(&self.pending(entity)?.record))
    }

    pub(crate) fn record_mut<'a>(
        &'a mut self,
        scene: &'a mut Scene,
        entity: EntityId,
    ) -> Option<&'a mut BodyRecord> {
        let placed = scene.bodies.owned_mut(entity).map(|body| &mut body.record);
        placed.or_else(|| Some(&mut self.pending_mut(entity)?.record))
    }

    pub(crate) fn entities(&self, scene: &Scene) -> Vec<EntityId> {
        let placed = scene.bodies.iter().filter(|body| body.is_owned()).map(|body| &body.record);
        placed.chain(self.pending_records()).map(|record| record.entity).collect()
    }

    /// Starts owning a body, which is pending until it can be put in the scene.
    pub(crate) fn add_pending(&mut self, cx: &mut NodeContext, tile: TileId, record: BodyRecord) {
        cx.body_tiles.insert(record.entity, tile);
        let release_at = if record.arrival.is_some() { cx.now } else { cx.now + SCENERY_WAIT };
        self.pending.insert(record.entity, PendingBody { record, release_at });
    }

    pub(crate) fn queue_request(&mut self, scene: &Scene, entity: EntityId, request: Request) {
        if let Some(applied) = self.record(scene, entity).map(|record| record.applied) {
            self.requests.push(entity, applied, request);
        }
    }

    /// Drops a body's events up to the last that the rules have stored.
    pub(crate) fn acknowledge(&mut self, scene: &mut Scene, entity: EntityId, durable: u64) {
        if let Some(record) = self.record_mut(scene, entity) {
            let kept = record.events_after(durable).len();
            record.events.drain(..record.events.len() - kept);
        }
    }

    /// Takes a pending body's record. The tile still owns it.
    pub(crate) fn take_pending(&mut self, entity: EntityId) -> BodyRecord {
        self.pending.remove(&entity).expect("the caller has found it pending").record
    }

    /// Takes an owned body's record, and removes the body and its ghosts. The tile still owns it.
    pub(crate) fn take_record(
        &mut self,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
        exit: Exit,
    ) -> BodyRecord {
        if let Some(pending) = self.pending.remove(&entity) {
            return pending.record;
        }
        let body = scene.remove(entity);
        self.checks.forget(&mut scene.parked, entity);
        scene.history.forget(entity);
        for holder in &body.ghost_holders {
            let note = if exit == Exit::Stored { BorderEvent::GhostStored } else { BorderEvent::RemoveGhost };
            neighbours.entry(holder.site).remove_ghost(Some(note(entity, body.record.epoch)));
        }
        if exit == Exit::Removed && !body.inert && body.def.category != Category::Projectile {
            scene.disturb(&body.bounds);
        }
        body.record
    }

    /// Stops owning a body. Its unapplied requests are sent again to whoever has it next.
    fn disown(&mut self, cx: &mut NodeContext, scene: &mut Scene, entity: EntityId, departure: Departure) {
        self.requests.remove(entity);
        scene.dirty.cancel_save(entity);
        cx.body_tiles.remove(&entity);
        cx.departed.push((entity, departure));
    }

    /// Gives a body back to the store.
    pub(crate) fn release(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
        exit: Exit,
    ) {
        let record = self.take_record(scene, neighbours, entity, exit);
        self.disown(cx, scene, entity, Departure::Gone);
        cx.saves.push(Save { record, released: true });
    }

    /// Gives a rider back to the store, for the rules to load again beside its carrier.
    pub(crate) fn release_rider(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
    ) {
        let mut record = self.take_record(scene, neighbours, entity, Exit::Removed);
        self.disown(cx, scene, entity, Departure::HandedOff);
        // The rules load a sleeping body only when something else needs its zone.
        record.asleep = false;
        count_relocation(&mut record);
        cx.saves.push(Save { record, released: true });
        for rider in scene.owned_riders(entity) {
            scene.mounts.wait(rider, cx.now);
        }
    }

    /// Gives a body to another site, along with the sites that have ghosts of it. It is saved here too, in case the
    /// receiver stops before it can.
    pub(crate) fn transfer(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        receiver: &mut Neighbour,
        mut record: BodyRecord,
        ghost_holders: Vec<TileAddress>,
    ) {
        self.disown(cx, scene, record.entity, Departure::HandedOff);
        cx.saves.push(Save { record: record.clone(), released: false });
        record.epoch = record.epoch.handed_off();
        receiver.send(BorderEvent::Handoff(Box::new(record), ghost_holders));
    }

    /// Drops a body without saving it: a stale copy from `stale_term`, or with none, any copy of a destroyed entity.
    pub(crate) fn discard(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
        stale_term: Option<Term>,
    ) {
        if self
            .record(scene, entity)
            .is_some_and(|record| stale_term.is_none_or(|term| record.epoch.term == term))
        {
            if stale_term.is_none() {
                joints::cut_all_to(scene, entity);
            }
            self.take_record(scene, neighbours, entity, Exit::Removed);
            let departure = if stale_term.is_some() { Departure::HandedOff } else { Departure::Gone };
            self.disown(cx, scene, entity, departure);
        }
    }

    /// Discards an owned copy that is older than `epoch`. False if the tile owns one that is not older.
    pub(crate) fn discard_older(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
        epoch: Epoch,
    ) -> bool {
        match self.record(scene, entity).map(|own| own.epoch) {
            Some(own) if own >= epoch => false,
            Some(own) => {
                self.discard(cx, scene, neighbours, entity, Some(own.term));
                true
            }
            None => true,
        }
    }

    /// Makes a body or ghost again from its record, after its type, settings or pose have changed. An owned body
    /// whose type is no longer movable is released.
    pub(crate) fn rebuild(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
    ) {
        let body = &scene.bodies[entity];
        let def = cx.defs.movable(body.record.entity_type, &body.record.overrides);
        if def.is_none() && body.is_owned() {
            scene.bodies[entity].record.asleep = true;
            return self.release(cx, scene, neighbours, entity, Exit::Removed);
        }
        let mut old = scene.remove(entity);
        if let Some((def, ghost)) = def.clone().zip(old.ghost.take()) {
            scene.insert(old.record, def, false);
            scene.bodies[entity].ghost = Some(ghost);
            incoming::follow_owner(cx, scene, neighbours, entity, cx.tick);
        } else if let Some(def) = def {
            old.record.asleep &= old.inert;
            spawn_body(cx, scene, old.record, def);
            let body = &mut scene.bodies[entity];
            old.ghost_holders.iter_mut().for_each(|holder| holder.last_sent = None);
            body.ghost_holders = old.ghost_holders;
            if let Some((controller, mut kept)) = body.controller.as_mut().zip(old.controller) {
                (kept.character, kept.still_ticks) = (controller.character.clone(), 0);
                (kept.movement.stance, kept.movement.held) =
                    (controller.movement.stance, controller.movement.held);
                kept.claims.suspend();
                *controller = kept;
            }
            scene.dirty.save(entity);
        }
        if !old.inert {
            scene.disturb(&old.bounds);
        }
    }

    /// Stops, where it last was, a body that rapier has disabled because its motion overflowed.
    pub(crate) fn recover_from_overflow(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
    ) {
        tracing::warn!(%entity, "a body's motion overflowed, so it has been stopped");
        let Some(body) = scene.bodies.get_mut(entity) else { return };
        (body.record.velocity, body.record.spin) = (Vector::zeros(), Vector::zeros());
        self.rebuild(cx, scene, neighbours, entity);
    }

    pub(crate) fn save_all(&self, cx: &mut NodeContext, scene: &mut Scene) {
        let owned = self.entities(scene);
        scene.dirty.save_all(owned);
        self.flush_saves(cx, scene);
    }

    /// A jointed group is saved whole, as is a carrier with its riders, so that neither is loaded with its parts
    /// from different moments.
    pub(crate) fn flush_saves(&self, cx: &mut NodeContext, scene: &mut Scene) {
        let mut unsaved = scene.dirty.take_saves();
        scene.mounts.complete_groups(&mut unsaved);
        scene.joints.complete_groups(&mut unsaved);
        scene.mounts.complete_groups(&mut unsaved);
        let records = unsaved.into_iter().filter_map(|entity| self.record(scene, entity));
        cx.saves.extend(records.map(|record| Save { record: record.clone(), released: false }));
    }
}
