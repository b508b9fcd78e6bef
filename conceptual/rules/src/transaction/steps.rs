//! Turns the steps of a transaction that has succeeded into rows to store, and effects for the other parts.

use std::rc::Rc;

use dee_compiler::See;
use dee_model::ids::{EntityId, WorldId};
use dee_model::table::FieldEdit;
use dee_store::{RowKey, RowKind};
use smallvec::SmallVec;

use super::effects::{
    BodyEffect, ClientEffect, Effects, PlacementEffect, PrivateTopic, SessionEffect, TimerEffect,
};
use super::journal::Journal;
use crate::state::{State, Step, patch_of};

/// Logs each field once, however often it was written, and only the edits that nothing larger covers.
pub(super) fn store_fields(steps: &[Step], state: &State, journal: &mut Journal, effects: &mut Effects) {
    const WHOLE: usize = usize::MAX;
    let written = steps.iter().filter_map(|step| match *step {
        Step::Spawned(id) | Step::Destroyed(id, _) | Step::Rewrote(id, _) => Some((id, WHOLE)),
        Step::Wrote { entity, slot, .. } => Some((entity, slot)),
        _ => None,
    });
    let mut written: SmallVec<[_; 8]> = written.collect();
    written.sort_unstable();
    written.dedup();

    let covered = |id, slot| written.binary_search(&(id, slot)).is_ok();
    let edits = steps.iter().filter_map(|step| match step {
        Step::Edited { entity, slot, change } if !covered(*entity, *slot) => {
            Some((*entity, *slot, Some(change)))
        }
        _ => None,
    });
    for (id, slot, edit) in edits.chain(written.iter().map(|&(id, slot)| (id, slot, None))) {
        let (Some(entity), Some(blueprint), false) =
            (state.entities.get(id), state.entities.blueprint(id), covered(id, WHOLE))
        else {
            journal.mark(RowKey::of(RowKind::Entity, id));
            effects.clients.push(ClientEffect::FieldChanged(id, None));
            continue;
        };
        let slot = &blueprint.slots[slot];
        match edit {
            _ if slot.field.see == See::Nobody => {}
            None => effects.clients.push(ClientEffect::FieldChanged(id, Some(slot.name.clone()))),
            Some(edit) => {
                let edit = FieldEdit {
                    field: slot.name.to_string(),
                    path: edit.path.clone(),
                    edit: edit.redo.clone(),
                };
                effects.clients.push(ClientEffect::FieldEdited(id, Box::new(edit)));
            }
        }
        match (edit, entity.written(&slot.name)) {
            _ if !slot.field.save => {}
            (Some(edit), _) => journal.changes().edit(id, &slot.name, &edit.path, &edit.redo),
            (None, Some(value)) => journal.changes().write(id, &slot.name, value),
            (None, None) => journal.mark(RowKey::of(RowKind::Entity, id)),
        }
    }
}

pub(super) fn record(step: Step, state: &mut State, journal: &mut Journal, effects: &mut Effects) {
    match step {
        Step::Wrote { .. } | Step::Edited { .. } | Step::Rewrote(..) => {}
        Step::Spawned(id) => {
            if state.entities.get(id).is_some_and(|entity| entity.avatar) {
                effects.sessions.push(SessionEffect::AvatarCreated(id));
            }
            if state.entities.body(id).is_some() {
                effects.bodies.push(BodyEffect::Created(id));
            }
            effects.clients.push(ClientEffect::PresenceChanged(id));
        }
        Step::Destroyed(id, entity) => {
            effects.timers.push(TimerEffect::Destroyed(id));
            if entity.avatar {
                effects.sessions.push(SessionEffect::AvatarDestroyed(id));
            }
            effects.clients.push(ClientEffect::PresenceChanged(id));
            entity.body.into_iter().for_each(|body| effects.bodies.push(BodyEffect::Removed(id, body)));
        }
        Step::BodyReplaced(id, old) => {
            old.into_iter().for_each(|body| effects.bodies.push(BodyEffect::Removed(id, body)));
            effects.bodies.push(BodyEffect::Created(id));
        }
        Step::Repositioned(id, _) | Step::Presence(id, _) => {
            journal.mark(RowKey::of(RowKind::Body, id));
            effects.bodies.push(BodyEffect::Relocated(id));
            effects.clients.push(ClientEffect::PresenceChanged(id));
        }
        Step::Occupancy { body, .. } => journal.mark(RowKey::of(RowKind::Body, body)),
        Step::Timer(number, _) => journal.mark(RowKey(RowKind::Timer, number, 0)),
        Step::Request(id, number, _) => {
            journal.mark(RowKey(RowKind::Request, id.0, number));
            effects.bodies.push(BodyEffect::RequestsChanged(id));
            if !state.requests.awaits_answer(id) {
                effects.clients.push(ClientEffect::Answered(id));
                effects.timers.push(TimerEffect::Answered(id));
                let actors = Vec::from_iter(state.timed_actions.on_target(id).map(|(actor, _)| actor));
                actors.into_iter().for_each(|actor| state.timed_actions.set_scheduled(actor, true));
            }
        }
        Step::Told(avatar, notice) => {
            effects.sessions.push(SessionEffect::Notice(avatar, Rc::unwrap_or_clone(notice)))
        }
        Step::CalledScript(call) => state.script_calls.add(state.now, *call),
        Step::HomeChanged(id, _) => journal.mark(RowKey::of(RowKind::Entity, id)),
        Step::Placed(id, placement) => effects.placements.push(PlacementEffect::Placed(id, placement)),
        Step::Reshaped(world, patch) => {
            effects.bodies.push(BodyEffect::PatchChanged { world, patch, is_reshaped: true })
        }
        Step::Row(key, _) => {
            journal.mark(key);
            row_changed(key, state, effects);
        }
    }
}

fn row_changed(RowKey(kind, first, second): RowKey, state: &State, effects: &mut Effects) {
    let id = EntityId(first);
    if matches!(kind, RowKind::Look | RowKind::Playback | RowKind::TimedVerb) {
        effects.clients.push(ClientEffect::OutwardChanged(id));
    }
    let topic = match kind {
        RowKind::Holder => return effects.clients.push(ClientEffect::HolderChanged(id)),
        RowKind::Instance if state.worlds.is_destroyed(WorldId(first)) => {
            effects.placements.push(PlacementEffect::InstanceDestroyed(WorldId(first)));
            return effects.bodies.push(BodyEffect::InstanceDestroyed(WorldId(first)));
        }
        RowKind::Patch => {
            let (world, patch) = (WorldId(first), patch_of(second));
            effects.bodies.push(BodyEffect::PatchChanged { world, patch, is_reshaped: false });
            return effects.clients.push(ClientEffect::PatchChanged(world, patch));
        }
        RowKind::Sky => return effects.clients.push(ClientEffect::WorldLookChanged(WorldId(first))),
        RowKind::Mount => return effects.bodies.push(BodyEffect::MountChanged(id)),
        RowKind::Screen => return effects.clients.push(ClientEffect::ScreenChanged(id, second)),
        RowKind::Team => return effects.clients.push(ClientEffect::TeamChanged(id)),
        RowKind::ServiceRequest => return effects.services.push(second),
        RowKind::Camera => PrivateTopic::Camera(id),
        RowKind::CameraPlayback => PrivateTopic::CameraPlayback(id),
        RowKind::Look => PrivateTopic::Held(id),
        RowKind::TimedVerb => PrivateTopic::WatchedRange(id),
        RowKind::Cooldown => PrivateTopic::Cooldowns(id, EntityId(second)),
        RowKind::Dialog => PrivateTopic::Dialog(id),
        RowKind::Panel => PrivateTopic::Panel(id),
        _ => return,
    };
    effects.clients.push(ClientEffect::Private(topic));
}
