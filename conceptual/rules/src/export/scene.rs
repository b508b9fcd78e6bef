//! What an export keeps of an entity.

use dee_cluster_protocol::record::KindState;
use dee_model::ids::EntityId;
use dee_model::space::{Pose, yaw_of};
use dee_model::value::Value;

use super::lua::literal;
use crate::state::{Body, State};

/// Where a body would be placed to be where it is: for a door, where it is when shut.
pub(crate) fn placed_pose(body: &Body) -> Pose {
    let pose =
        if let KindState::Driven { home, .. } = &body.record.state { **home } else { body.record.pose };
    body.destination()
        .map_or(pose, |place| Pose::new(place.position, place.yaw.unwrap_or(yaw_of(pose.rotation))))
}

/// The saved fields that an entity has written, except those that refer to other entities.
pub(super) fn exported_fields(state: &State, id: EntityId) -> impl Iterator<Item = (&str, Value)> {
    let slots = state.blueprint(id).into_iter().flat_map(|blueprint| &blueprint.slots);
    let fields = slots.filter(|slot| slot.field.save).filter_map(move |slot| {
        Some((&*slot.name, state.get(id)?.written(&slot.name)?.at(state.now).into_owned()))
    });
    fields.filter(|(_, value)| literal(value).is_some())
}
