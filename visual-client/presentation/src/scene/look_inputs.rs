//! What decides an entity's look, besides its type.

use std::sync::Arc;

use dee_model::look::{Light, Look, Visual, VisualState};
use dee_model::time::Time;
use dee_model::value::Value;

use super::type_visuals::ResolvedLook;

/// The most states of a type that are followed. The rest are ignored.
const MAX_STATES: usize = 256;

/// What the replica has of an entity, besides its pose.
#[derive(Clone, Default)]
pub(super) struct LookInputs {
    pub(super) visual_state: Option<Arc<VisualState>>,
    /// The indices of the states that hold.
    pub(super) states: Vec<usize>,
    /// Whether those can change without a message from the server, because a field drifts.
    pub(super) drifts: bool,
    pub(super) preview: Option<Arc<Look>>,
}

impl LookInputs {
    pub(super) fn of(entity: &dee_replica::Entity, visual: &Visual, time: Time) -> Self {
        let drifts = |field| matches!(entity.fields.get(field), Some(Value::Drift(_)));
        Self {
            visual_state: entity.visual_state.clone(),
            states: states_holding(entity, visual, time).collect(),
            drifts: visual.states.iter().any(|state| drifts(&state.field)),
            preview: None,
        }
    }

    /// Whether a drifting field has begun or ended a state.
    pub(super) fn has_drifted(&self, entity: &dee_replica::Entity, visual: &Visual, time: Time) -> bool {
        !states_holding(entity, visual, time).eq(self.states.iter().copied())
    }

    /// The type's look, overridden by the entity's own, its preview, and that of each state that holds.
    pub(super) fn look<'a>(&'a self, visual: &'a Visual) -> (ResolvedLook<'a>, Option<Light>) {
        let own =
            self.visual_state.iter().map(|visual_state| &visual_state.look).chain(self.preview.as_deref());
        let states = self.states.iter().map(|&index| &visual.states[index].look);
        ResolvedLook::of([&visual.look].into_iter().chain(own).chain(states))
    }

    /// The clip that the states have it loop.
    pub(super) fn looping<'a>(&self, visual: &'a Visual) -> Option<&'a str> {
        self.states.iter().rev().find_map(|&index| visual.states[index].clip.as_deref())
    }
}

fn states_holding(entity: &dee_replica::Entity, visual: &Visual, time: Time) -> impl Iterator<Item = usize> {
    let states = visual.states.iter().take(MAX_STATES).enumerate();
    states
        .filter(move |(_, state)| state.test.holds(&entity.field(&state.field, time)))
        .map(|(index, _)| index)
}
