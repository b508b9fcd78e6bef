//! Avatars that have fallen out of the world, in a game that has no rule for them.

use dee_cluster_protocol::record::Place;
use dee_model::ids::EntityId;
use dee_model::limits::FLOOR_OF_THE_WORLD_M;

use crate::runtime::spawn_point;
use crate::state::State;

/// Where a fallen avatar comes back. Nothing for any other body, or if its class handles `on_out_of_bounds`.
///
/// This goes by where the body is, not by an event, so it also finds an avatar that fell as its player quit.
pub(super) fn way_back(state: &State, id: EntityId) -> Option<Place> {
    let body = state.body(id).filter(|body| body.record.pose.position.y <= FLOOR_OF_THE_WORLD_M)?;
    let record = &body.record;
    let settled = body.present
        && body.reseat.is_none()
        && record.arrival.is_none()
        && state.requests_after(id, record.applied).next().is_none();
    let handled = state.schema.catalog.types.get(&record.entity_type)?.interest.out_of_bounds;
    let place = spawn_point(state, record.world).ok()?;
    (settled && !handled && state.get(id)?.avatar && place.position.y > FLOOR_OF_THE_WORLD_M).then_some(place)
}
