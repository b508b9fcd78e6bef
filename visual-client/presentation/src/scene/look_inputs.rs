//! What decides an entity's look, besides its type.

use std::sync::Arc;

use dee_model::body::{Medium, Stance};
use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::look::{Light, Look, SEATED_MODE, StateCondition, Visual, VisualState};
use dee_model::mount::MountPoint;
use dee_model::time::Time;
use dee_model::value::Value;

use super::type_visuals::{ResolvedLook, TypeVisuals};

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
    pub(super) stance: Stance,
    pub(super) is_seated: bool,
    /// Whether it is a sensor full of water.
    pub(super) is_water: bool,
}

impl LookInputs {
    pub(super) fn of(entity: &dee_replica::Entity, stance: Stance, of: &TypeVisuals, time: Time) -> Self {
        let drifts = |when: &StateCondition| matches!(when, StateCondition::Field(name, _) if matches!(entity.fields.get(name), Some(Value::Drift(_))));
        let sensor = of.dynamic.as_ref().filter(|it| it.kind == BodyKind::Sensor);
        let mut inputs = Self {
            visual_state: entity.visual_state.clone(),
            drifts: of.visual.states.iter().any(|state| drifts(&state.when)),
            stance,
            is_seated: entity.mount.as_ref().is_some_and(|it| matches!(it.point, MountPoint::Seat(_))),
            is_water: sensor
                .is_some_and(|it| it.with(&entity.overrides).effect.medium == Some(Medium::Water)),
            ..Self::default()
        };
        inputs.states = inputs.states_holding(entity, of, time).collect();
        inputs
    }

    /// Whether a drifting field has begun or ended a state.
    pub(super) fn has_drifted(&self, entity: &dee_replica::Entity, of: &TypeVisuals, time: Time) -> bool {
        !self.states_holding(entity, of, time).eq(self.states.iter().copied())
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

    /// The names of the modes that it is in, with sitting last.
    pub(super) fn mode_names<'a>(
        &self,
        dynamic: Option<&'a Dynamic>,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let declared = dynamic.map_or(&[][..], |dynamic| &dynamic.modes);
        self.stance.names(declared).chain(self.is_seated.then_some(SEATED_MODE))
    }

    /// Whether the two need the same meshes and gaits, given the same look.
    pub(super) fn is_built_like(&self, other: &Self, visual: &Visual) -> bool {
        let key = |it: &Self| {
            let gaits = it.states.iter().copied().rfind(|&index| !visual.states[index].gaits.is_empty());
            (it.stance, it.is_seated, it.is_water, gaits)
        };
        key(self) == key(other)
    }

    fn states_holding(
        &self,
        entity: &dee_replica::Entity,
        of: &TypeVisuals,
        time: Time,
    ) -> impl Iterator<Item = usize> {
        let holds = move |when: &StateCondition| match when {
            StateCondition::Field(name, test) => test.holds(&entity.field(name, time)),
            StateCondition::Mode(name) => self.mode_names(of.dynamic.as_ref()).any(|mode| mode == name),
        };
        let states = of.visual.states.iter().take(MAX_STATES).enumerate();
        states.filter(move |(_, state)| holds(&state.when)).map(|(index, _)| index)
    }
}
