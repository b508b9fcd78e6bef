//! Riders: keeps what carriers have heard in line with who is in their seats, and brings a rider that no node owns to
//! its carrier.

use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Pose;
use dee_model::value::Value;
use dee_store::{RowKey, RowKind};

use crate::state::{SeatCall, State};
use crate::transaction::Transactions;

/// Calls `on_stand` and `on_sit` for a change to a rider's seat. What a handler changes in turn has a task of its own.
pub(super) fn notify_carriers(tx: &mut Transactions, rider: EntityId) {
    while let Some(call) = tx.change(|state| state.mounts.take_call_for(&mut state.undo, rider)) {
        let SeatCall { handler, rider: subject, place } = call;
        _ = tx.notify(place.carrier, handler, &[Value::Entity(subject), Value::Text(place.seat)]);
        if handler == "on_sit" {
            break;
        }
    }
}

/// Moves an unowned rider's record to where its carrier was last saved, so that the two are loaded together.
pub(super) fn catch_up(tx: &mut Transactions, id: EntityId) {
    let mut state = tx.state.borrow_mut();
    let Some(record) = state.entities.body(id).map(|body| &body.record) else { return };
    let (mount, is_current) = (state.mounts.get(id), record.mount.as_deref() == state.mounts.get(id));
    if !is_current && state.requests.after(id, record.applied).next().is_some() {
        return;
    }
    let mount = mount.cloned().map(Box::new);
    let place = carried_pose(&state, id).filter(|_| record.arrival.is_none());
    let place = place.filter(|place| *place != (record.world, record.pose));
    if is_current && place.is_none() {
        return;
    }
    let record = &mut state.entities.body_mut(id).expect("it has been found").record;
    record.mount = mount;
    if let Some((world, pose)) = place {
        (record.world, record.pose) = (world, pose);
    }
    state.update_location(id);
    drop(state);
    tx.journal.mark(RowKey::of(RowKind::Body, id));
    tx.report_position(id);
}

/// Where a rider would be on the last saved pose of its lowest carrier. If that is over a border, it is that carrier's
/// own position, since a record's position decides which node is given it.
fn carried_pose(state: &State, id: EntityId) -> Option<(WorldId, Pose)> {
    let (mut rider, mut local) = (id, Pose::default());
    for carrier in state.mounts.carriers(id) {
        local = state.mounts.get(rider)?.local_pose(state.entities.dynamic(carrier)).then(&local);
        rider = carrier;
        // Until this one has got on, its own record says where it is.
        if state.entities.body(carrier)?.record.mount.as_deref() != state.mounts.get(carrier) {
            break;
        }
    }
    let lowest = state.entities.body(rider).filter(|_| rider != id)?;
    // One that has been sent away may have left an instance that no longer exists.
    if let Some(place) = lowest.destination() {
        return Some((place.world, Pose { position: place.position, ..local }));
    }
    let lowest = &lowest.record;
    let (pose, world) =
        (lowest.pose.then(&local), state.schema().catalog.worlds.get(&lowest.world.declared())?);
    let is_together = world.zone_at(pose.position) == world.zone_at(lowest.pose.position);
    Some((lowest.world, if is_together { pose } else { Pose { position: lowest.pose.position, ..pose } }))
}
