//! What the steps of a transaction that has just ended did, and to which entities.

use dee_client_protocol::message::Notice;
use dee_model::ids::{EntityId, WorldId};
use dee_script::describe;
use dee_store::{RowKey, RowKind};
use indexmap::IndexSet;

use crate::state::{State, Step};

const MAX_EFFECTS: usize = 200;

pub(super) fn entities_of(state: &State, step: &Step) -> impl Iterator<Item = EntityId> + use<> {
    let (first, second) = match step {
        Step::Wrote { entity, .. } | Step::Edited { entity, .. } => (Some(*entity), None),
        Step::Spawned(id)
        | Step::Destroyed(id, _)
        | Step::Request(id, ..)
        | Step::Told(id, _)
        | Step::Repositioned(id, _)
        | Step::Presence(id, _)
        | Step::HomeChanged(id, _) => (Some(*id), None),
        Step::Timer(number, old) => {
            (state.timers.get(*number).or(old.as_deref()).map(|timer| timer.entity), None)
        }
        Step::Row(RowKey(RowKind::Holder, id, _), _) => {
            (Some(EntityId(*id)), state.holdings.holder(EntityId(*id)))
        }
        Step::Row(RowKey(RowKind::Mount, id, _), _) => {
            (Some(EntityId(*id)), state.mounts.get(EntityId(*id)).map(|mount| mount.carrier))
        }
        Step::Row(
            RowKey(
                RowKind::Look
                | RowKind::Playback
                | RowKind::TimedVerb
                | RowKind::Dialog
                | RowKind::Panel
                | RowKind::Membership,
                id,
                _,
            ),
            _,
        ) => (Some(EntityId(*id)), None),
        _ => (None, None),
    };
    first.into_iter().chain(second)
}

/// The first effects of the open transaction, a sentence each. Those on the entities that are wanted come first.
pub(super) fn effects(state: &State, is_wanted: impl Fn(EntityId) -> bool) -> Vec<String> {
    let wanted = state.undo.iter().filter(|step| entities_of(state, step).any(&is_wanted));
    let steps = wanted.take(MAX_EFFECTS).chain(state.undo.iter().take(MAX_EFFECTS));
    let sentences: IndexSet<_> = steps.filter_map(|step| effect(state, step)).collect();
    sentences.into_iter().take(MAX_EFFECTS).collect()
}

/// A field has the value that it ended with.
fn effect(state: &State, step: &Step) -> Option<String> {
    Some(match step {
        Step::Spawned(id) => format!("made {}", state.entities.describe_with_id(*id)),
        Step::Destroyed(id, _) => format!("destroyed {}", state.entities.describe_with_id(*id)),
        Step::Wrote { entity, slot, .. } | Step::Edited { entity, slot, .. } => {
            let (name, value) = (
                &state.entities.blueprint(*entity)?.slots[*slot].name,
                state.entities.read(*entity, *slot).ok()?,
            );
            format!(
                "set {name} of {} to {}",
                state.entities.describe(*entity),
                describe(&value.at(state.now))
            )
        }
        Step::Timer(number, _) => {
            let timer = state.timers.get(*number)?;
            let (method, seconds) = (&timer.callback.method, timer.due.seconds_after(state.now));
            format!("set a timer for {method} of {}, in {seconds} s", state.entities.describe(timer.entity))
        }
        Step::Request(id, ..) => format!("made a request of the body of {}", state.entities.describe(*id)),
        Step::Told(id, notice) => {
            let (Notice::Tell(text) | Notice::Published { text, .. }) = &**notice;
            format!("told {} {}", state.entities.describe(*id), describe(&text.as_str().into()))
        }
        Step::Row(RowKey(RowKind::Look, id, _), _) => {
            format!("changed the look of {}", state.entities.describe(EntityId(*id)))
        }
        Step::Row(RowKey(RowKind::Holder, id, _), _) => {
            let holder = state
                .holdings
                .holder(EntityId(*id))
                .map_or("nobody".to_owned(), |it| state.entities.describe(it));
            format!("left {} held by {holder}", state.entities.describe(EntityId(*id)))
        }
        Step::Row(RowKey(RowKind::Mount, id, _), _) => {
            let carrier = state.mounts.get(EntityId(*id)).map(|mount| state.entities.describe(mount.carrier));
            format!(
                "left {} on {}",
                state.entities.describe(EntityId(*id)),
                carrier.as_deref().unwrap_or("nothing")
            )
        }
        Step::Reshaped(world, _) => format!("sculpted the land of {}", state.schema().world_name(*world)),
        Step::Row(RowKey(RowKind::Sky, world, _), _) => {
            format!("changed the sky of {}", state.schema().world_name(WorldId(*world)))
        }
        _ => return None,
    })
}
