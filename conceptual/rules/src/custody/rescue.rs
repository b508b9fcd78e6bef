//! Bodies that are somewhere they cannot stay: below the world, or in an instance that has been destroyed.

use dee_cluster_protocol::record::{Event, Place};
use dee_model::ids::EntityId;
use dee_model::limits::FLOOR_OF_THE_WORLD_M;

use crate::state::State;
use crate::transaction::{Task, Transactions};

/// Sends a fallen avatar to its world's spawn point, unless the game sees to it.
pub(super) fn return_if_fallen(tx: &mut Transactions, id: EntityId) {
    let place = respawn_place(&tx.state.borrow(), id);
    if let Some(place) = place {
        tx.change(|state| state.teleport(id, place));
    }
}

/// Moves out or destroys a body that has arrived in an instance which was destroyed while it was on its way.
pub(super) fn evacuate_if_stranded(tx: &mut Transactions, id: EntityId) {
    let state = tx.state.borrow();
    let stranded =
        state.worlds.is_destroyed(state.locations.world_of(id)) && state.holdings.holder(id).is_none();
    drop(state);
    if stranded && !tx.change(|state| state.evacuate(id)) {
        tx.backlog.push(id, Task::Event(Event::Expired));
    }
}

/// Where a fallen avatar comes back. Nothing for any other body, or if its class handles `on_out_of_bounds`.
///
/// This goes by where the body is, not by an event, so it also finds an avatar that fell as its player quit.
fn respawn_place(state: &State, id: EntityId) -> Option<Place> {
    let body = state.entities.body(id).filter(|body| body.record.pose.position.y <= FLOOR_OF_THE_WORLD_M)?;
    let record = &body.record;
    let settled = body.present
        && body.reposition.is_none()
        && record.arrival.is_none()
        && state.requests.after(id, record.applied).next().is_none();
    let handled = state.schema().catalog.types.get(&record.entity_type)?.interest.out_of_bounds;
    let place = state.spawn_point(record.world).ok()?;
    (settled && !handled && state.entities.get(id)?.avatar && place.position.y > FLOOR_OF_THE_WORLD_M)
        .then_some(place)
}
