//! Judges the records that nodes save, and stores those of real copies.

use std::hint::black_box;
use std::mem;

use dee_cluster_protocol::record::{Action, BodyRecord, Event, Place, Save};
use dee_model::ids::{EntityId, Term};
use dee_model::limits::FLOOR_OF_THE_WORLD_M;
use dee_store::{RowKey, RowKind};

use crate::spatial::square_at;
use crate::state::{State, StoredRecord};
use crate::transaction::{ClientEffect, Transactions};

/// A body that is saved this far from its last save has not walked there.
const JUMP_M: f64 = 16.0;

pub(super) enum SaveVerdict {
    Accept,
    Ignore,
    /// The node must drop its copy: only one of this term if a term is given, and otherwise any.
    Drop(Option<Term>),
}

/// `disowned` says that no node should have the body.
pub(super) fn judge(state: &State, save: &Save, disowned: bool) -> SaveVerdict {
    let (id, epoch) = (save.record.entity, save.record.epoch);
    match state.entities.body(id).map(|body| body.record.epoch) {
        Some(_) if !is_valid(state, &save.record) => {
            tracing::warn!(entity = %id, "ignored a save whose type, world or pose is impossible");
            SaveVerdict::Ignore
        }
        Some(stored) if stored.term == epoch.term && epoch < stored => SaveVerdict::Ignore,
        Some(stored) if stored.term == epoch.term && !disowned => SaveVerdict::Accept,
        _ if save.released => SaveVerdict::Ignore,
        stored => SaveVerdict::Drop(stored.map(|_| epoch.term)),
    }
}

fn is_valid(state: &State, record: &BodyRecord) -> bool {
    let at = (record.world, &record.pose, record.arrival.as_deref());
    state.entities.is_valid_record(record.entity, record.entity_type, at)
}

/// Brings the records that a group replaces into the processor's cache. These loads overlap, unlike those of saving.
pub(super) fn prefetch(state: &State, group: &[Save]) {
    for body in group.iter().filter_map(|save| state.entities.body(save.record.entity)) {
        let record = &body.record;
        black_box((record.epoch.handoffs, record.pose.position.x, record.velocity.x, record.inside.len()));
    }
}

/// Whether a save is of the very copy that is stored, and says only that it has gone on moving. If the body has an
/// owner and no events waiting, nothing follows from such a save.
pub(super) fn is_routine(state: &State, Save { record, released }: &Save) -> bool {
    let Some(stored) = state.entities.body(record.entity).map(|body| &body.record) else { return false };
    (record.epoch, record.world, record.applied, record.last_event)
        == (stored.epoch, stored.world, stored.applied, stored.last_event)
        && !released
        && record.events.is_empty()
        && record.inside == stored.inside
        && record.arrival.is_none()
        && stored.arrival.is_none()
        && record.pose.position.y > FLOOR_OF_THE_WORLD_M
        && is_valid(state, record)
        && !has_jumped(stored, record)
        && state.mounts.riders(record.entity).next().is_none()
        && state.requests.through(record.entity, record.applied).next().is_none()
        && !state.worlds.is_destroyed(state.locations.world_of(record.entity))
}

pub(super) fn store_routine(tx: &mut Transactions, record: BodyRecord) {
    let (id, mut state) = (record.entity, tx.state.borrow_mut());
    let stored = &mut state.entities.body_mut(id).expect("it was judged").record;
    // A node that halts saves all its bodies, and most have slept since their last save.
    if record.asleep && stored.asleep && stored.to_record() == record {
        return;
    }
    let wandered = has_wandered(stored, &record);
    stored.replace(record);
    tx.journal.mark_routine(RowKey::of(RowKind::Body, id), state.now);
    if wandered && state.entities.is_actor(id) {
        tx.effects.clients.push(ClientEffect::Wandered(id));
    }
}

/// What the caller must act on once a save has been stored.
pub(super) struct SaveSummary {
    pub(super) events: Vec<Event>,
    /// The last event, if the owner waits to hear that it may forget it.
    pub(super) acknowledge: Option<u64>,
    /// The sensors that the owner has the body inside.
    pub(super) inside: Vec<EntityId>,
    pub(super) jumped: bool,
    /// Whether it is in another of the squares by which avatars and creatures are followed.
    pub(super) wandered: bool,
    pub(super) new_copy: bool,
}

/// Replaces a body's stored record, in the open transaction.
pub(super) fn store(state: &mut State, mut record: BodyRecord) -> SaveSummary {
    let (id, applied) = (record.entity, record.applied);
    let stored = &mut state.entities.body_mut(id).expect("it was judged").record;
    let events = record.events_after(stored.last_event).to_vec();
    let acknowledge = (!mem::take(&mut record.events).is_empty()).then_some(record.last_event);
    // The stored list is what the sensors have been told, which only a handler's call may change.
    let inside = mem::replace(&mut record.inside, stored.inside.clone());
    let (jumped, new_copy) = (has_jumped(stored, &record), record.epoch != stored.epoch);
    let wandered = has_wandered(stored, &record);
    let was_sent = stored.applied != applied || stored.arrival.is_some();
    let (applied_before, arriving_at) =
        (stored.applied, stored.arrival.as_ref().map(|arrival| arrival.place));
    stored.replace(record);
    if was_sent && state.entities.stays_in_place(id) {
        follow_move(state, id, applied_before, arriving_at);
    }
    state.update_location(id);
    state.requests.remove_applied(&mut state.undo, id, applied);
    SaveSummary { events, acknowledge, inside, jumped, wandered, new_copy }
}

/// Notes whether a body that stays in place still follows the ground, now that a `move_to` may have moved it.
fn follow_move(state: &mut State, id: EntityId, applied_before: u64, arriving_at: Option<Place>) {
    let body = state.entities.body(id).expect("it was judged");
    let applied = state.requests.after(id, applied_before).take_while(|it| it.number <= body.record.applied);
    let moves =
        applied.filter_map(|it| if let Action::MoveTo(place) = it.action { Some(place) } else { None });
    let Some(place) = moves.last().or(arriving_at) else { return };
    // The move may have been refused, so where the body has ended up counts too.
    let is_down = body.record.arrival.is_some() || !state.is_off_ground(body);
    let on_ground = (body.on_ground || place.on_ground) && is_down;
    state.entities.body_mut(id).expect("it was judged").on_ground = on_ground;
    state.release_if_displaced(id);
}

fn has_wandered(before: &StoredRecord, after: &BodyRecord) -> bool {
    square_at(before.world, before.pose.position) != square_at(after.world, after.pose.position)
}

fn has_jumped(before: &StoredRecord, after: &BodyRecord) -> bool {
    let sent = before.applied != after.applied || before.arrival != after.arrival;
    let distance = (after.pose.position - before.pose.position).norm();
    before.world != after.world || distance > if sent { 1.0 } else { JUMP_M }
}
