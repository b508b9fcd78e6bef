//! Changes to the stored record of a body that no node owns.

use std::mem;

use dee_cluster_protocol::record::{Arrival, Event, KindState, Place};
use dee_model::ids::EntityId;
use dee_model::input::HeldKeys;
use dee_model::space::{Pose, Vector};
use dee_store::{RowKey, RowKind};

use crate::state::{State, StoredRecord, rotation_of};
use crate::transaction::{Task, Transactions};

/// Makes the change of place that a body is waiting for, if it is.
pub(super) fn apply_reposition(state: &mut State, id: EntityId) {
    let stays_in_place = state.entities.stays_in_place(id);
    let Some(body) = state.entities.body_mut(id) else { return };
    let Some(change) = body.reposition.take() else { return };
    change.place.into_iter().for_each(|place| set_down(&mut body.record, place));
    let on_ground = change.on_ground.unwrap_or(body.on_ground);
    body.on_ground = on_ground && stays_in_place;

    let (before, entity_type, world) = (body.home_pose(), body.record.entity_type, body.record.world);
    let mut pose = Pose {
        position: change.position.unwrap_or(before.position),
        rotation: change.rotation().unwrap_or(before.rotation),
    };
    if on_ground {
        pose.position.y = state.resting_height(entity_type, world, &pose).unwrap_or(pose.position.y);
    }
    let record = &mut state.entities.body_mut(id).expect("it has been found").record;
    move_record(record, pose);
    record.shrink();
}

fn move_record(record: &mut StoredRecord, to: Pose) {
    let pose = record.pose;
    record.pose = if let KindState::Driven { home, .. } = &mut record.state {
        // A door that stands open is as far open in its new place.
        let back = home.rotation.inverse();
        let driven =
            Pose { position: back * (pose.position - home.position), rotation: back * pose.rotation };
        **home = to;
        home.then(&driven)
    } else {
        to
    };
    if let KindState::Character { relocations, .. } = &mut record.state {
        *relocations = relocations.wrapping_add(1);
    }
    (record.epoch, record.mount) = (record.epoch.handed_off(), None);
    (record.velocity, record.spin, record.asleep) = (Vector::zeros(), Vector::zeros(), false);
}

/// Starts a body afresh at a place, joined to nothing.
fn set_down(record: &mut StoredRecord, place: Place) {
    let pose = Pose { position: place.position, rotation: rotation_of(&place).unwrap_or_default() };
    (record.world, record.pose) = (place.world, pose);
    record.arrival = place.nearest_free.then(|| Box::new(Arrival { place, pending_move: None }));
    record.joints.clear();
    record.touching.clear();
    match &mut record.state {
        // Its client's inputs go on counting, and its keys stay held.
        KindState::Character { momentum, grounded, .. } => (*momentum, *grounded) = (Vector::zeros(), false),
        other => *other = KindState::None,
    }
}

/// Ends the modes of a character that has left the world, so that `on_mode` alternates whatever became of its owner.
pub(super) fn end_modes(tx: &mut Transactions, id: EntityId) {
    let mut state = tx.state.borrow_mut();
    let Some(record) = state.entities.body_mut(id).map(|body| &mut body.record) else { return };
    let mut has_changed = !record.modes.is_empty();
    if let KindState::Character { held, .. } = &mut record.state {
        has_changed |= mem::take(held) != HeldKeys::default();
    }
    record.modes.drain(..).for_each(|mode| tx.backlog.push(id, Task::Event(Event::Mode(mode, false))));
    record.shrink();
    if has_changed {
        tx.journal.mark(RowKey::of(RowKind::Body, id));
    }
}
