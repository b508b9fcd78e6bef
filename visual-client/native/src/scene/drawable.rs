//! What the client keeps of one drawn entity: its look, and what it is playing and why.

use std::sync::Arc;

use bevy::prelude::*;
use dee_model::catalog::{BodyKind, EntityType};
use dee_model::ids::TypeId;
use dee_model::look::{Light, Look, Visual, VisualState};
use dee_model::space::Pose;
use dee_model::time::Time;
use dee_model::value::Value;

use super::gait::Gait;
use super::mesh_tree::MeshTree;
use super::timeline::{AtEnd, TimelinePlayer, TimelineSteps, steps_of};
use super::type_visuals::{ResolvedLook, TypeVisuals};
use crate::frame::Body;

/// The most states of a type that are followed. The rest are ignored.
const MAX_STATES: usize = 256;
/// The most timelines that one entity plays at once. Past it, the oldest is dropped.
const MAX_PLAYBACKS: usize = 32;

/// Why a timeline is playing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// The state of this index in the type's list holds.
    State(usize),
    /// The timed verb that began then.
    Busy(Time),
    Rules,
    Emote,
}

/// What the replica has of an entity, besides its pose.
#[derive(Default, PartialEq)]
pub(super) struct LookInputs {
    visual_state: Option<Arc<VisualState>>,
    /// The indices of the states that hold.
    states: Vec<usize>,
    /// Whether those can change without a message from the server, because a field drifts.
    drifts: bool,
    preview: Option<Box<Look>>,
}

impl LookInputs {
    pub(super) fn of(entity: &dee_replica::Entity, visual: &Visual, time: Time) -> Self {
        let holds = |&index: &usize| {
            visual.states[index].test.holds(&entity.field(&visual.states[index].field, time))
        };
        Self {
            visual_state: entity.visual_state.clone(),
            preview: None,
            states: (0..visual.states.len().min(MAX_STATES)).filter(holds).collect(),
            drifts: visual
                .states
                .iter()
                .any(|it| matches!(entity.fields.get(&it.field), Some(Value::Drift(_)))),
        }
    }

    /// The type's look, overridden by the entity's own, its preview, and that of each state that holds.
    fn look<'a>(&'a self, visual: &'a Visual) -> (ResolvedLook<'a>, Option<Light>) {
        let own =
            self.visual_state.iter().map(|visual_state| &visual_state.look).chain(self.preview.as_deref());
        let states = self.states.iter().map(|&index| &visual.states[index].look);
        ResolvedLook::of([&visual.look].into_iter().chain(own).chain(states))
    }
}

pub(super) struct Drawable {
    pub(super) root: Entity,
    pub(super) entity_type: TypeId,
    pub(super) type_visuals: Arc<TypeVisuals>,
    pub(super) is_character: bool,
    /// Whether it is only there to be looked at: it stays put, and has no verbs.
    pub(super) is_scenery: bool,
    pub(super) hidden: bool,
    /// The last frame in which it was in view.
    pub(super) seen: u64,
    /// The body's revision when its look was last read. `None` if it has not been.
    pub(super) revision: Option<u64>,
    look_inputs: Option<LookInputs>,
    pub(super) light: Option<Light>,
    pub(super) playbacks: Vec<(Cause, TimelinePlayer)>,
    pub(super) mesh_tree: MeshTree,
    /// Whether the meshes no longer match the look.
    pub(super) stale: bool,
    /// Whether it is among those near enough to move their limbs.
    pub(super) posed: bool,
    pub(super) pose: Pose,
    /// The way that it is drawn facing, which for a character lags behind its pose.
    pub(super) facing: Quat,
    /// The way that it has fired, and until when it keeps facing so.
    pub(super) aim: Option<(Quat, Time)>,
    /// The height of whatever it last stood on.
    pub(super) floor_m: f64,
    pub(super) gait: Gait,
    /// The tint, the overlay's colour and the glow that its meshes have now.
    pub(super) painted: (Option<Srgba>, Option<[u8; 4]>, bool),
    /// Whether its transform is final for its pose, so that it needs no update until that changes.
    pub(super) settled: bool,
}

impl Drawable {
    pub(super) fn new(root: Entity, body: &Body, type_visuals: Arc<TypeVisuals>, of: &EntityType) -> Self {
        Self {
            root,
            entity_type: body.entity_type,
            type_visuals,
            is_character: of.dynamic.as_ref().is_some_and(|it| matches!(it.kind, BodyKind::Character { .. })),
            is_scenery: of.is_scenery() && of.verbs.is_empty(),
            hidden: false,
            seen: 0,
            revision: None,
            look_inputs: None,
            light: None,
            playbacks: default(),
            mesh_tree: default(),
            stale: true,
            posed: false,
            pose: body.pose,
            facing: crate::frame::transform(&body.pose).rotation,
            aim: None,
            floor_m: f64::INFINITY,
            gait: default(),
            painted: default(),
            settled: false,
        }
    }

    pub(super) fn resolved_look(&self) -> ResolvedLook<'_> {
        self.look_inputs
            .as_ref()
            .map(|look_inputs| look_inputs.look(&self.type_visuals.visual).0)
            .unwrap_or_default()
    }

    pub(super) fn drifts(&self) -> bool {
        self.look_inputs.as_ref().is_some_and(|look_inputs| look_inputs.drifts)
    }

    /// The clip that its states have it loop.
    pub(super) fn looping(&self) -> Option<&str> {
        self.look_inputs
            .as_ref()?
            .states
            .iter()
            .rev()
            .find_map(|&index| self.type_visuals.visual.states[index].clip.as_deref())
    }

    /// Whether it would look any different with its limbs moving.
    pub(super) fn has_clips(&self) -> bool {
        let playbacks =
            || self.looping().is_some() || self.playbacks.iter().any(|(_, play)| play.has_clips());
        let has_bones = self.mesh_tree.model.as_ref().is_some_and(|model| !model.posable_meshes.is_empty());
        !self.mesh_tree.limbs.is_empty() || (has_bones && (!self.mesh_tree.gaits.is_empty() || playbacks()))
    }

    pub(super) fn show(&mut self, look_inputs: LookInputs, preview: Option<&Look>, now: Time) {
        let look_inputs = LookInputs { preview: preview.cloned().map(Box::new), ..look_inputs };
        let (resolved_look, light) = look_inputs.look(&self.type_visuals.visual);
        (self.stale, self.light) = (self.stale || resolved_look != self.resolved_look(), light);
        let old = self.look_inputs.take();
        self.follow_states(&look_inputs, old.as_ref(), now);
        let visual_state = |look_inputs: &LookInputs| look_inputs.visual_state.clone().unwrap_or_default();
        self.follow_rules(
            &visual_state(&look_inputs),
            &old.as_ref().map(visual_state).unwrap_or_default(),
            now,
        );
        self.look_inputs = Some(look_inputs);
    }

    fn follow_states(&mut self, look_inputs: &LookInputs, old: Option<&LookInputs>, now: Time) {
        self.release(
            now,
            |cause| matches!(cause, Cause::State(index) if !look_inputs.states.contains(&index)),
        );
        for &index in
            look_inputs.states.iter().filter(|index| old.is_none_or(|old| !old.states.contains(index)))
        {
            if let Some(steps) = self.type_visuals.states[index].clone() {
                // A state that held before the entity came into view is already in its last pose.
                let began = old.map_or(Time(0), |_| now);
                self.start(Cause::State(index), steps, began, AtEnd::Hold);
            }
        }
    }

    fn follow_rules(&mut self, visual_state: &VisualState, old: &VisualState, now: Time) {
        for playing in &visual_state.playing[visual_state.playing.len().saturating_sub(MAX_PLAYBACKS)..] {
            if !old.playing.iter().any(|old| (old.number, old.began) == (playing.number, playing.began)) {
                self.start(Cause::Rules, steps_of(&playing.timeline), playing.began, AtEnd::Undo);
            }
        }
        let busy = visual_state.busy.as_ref().and_then(|busy| Some((busy.began, busy.animation.clone()?)));
        let current = busy.as_ref().map(|&(began, _)| Cause::Busy(began));
        self.release(now, |cause| matches!(cause, Cause::Busy(_)) && Some(cause) != current);
        let is_playing =
            self.playbacks.iter().any(|(cause, play)| Some(*cause) == current && !play.is_released());
        if let Some((began, timeline)) = busy.filter(|_| !is_playing) {
            self.start(Cause::Busy(began), steps_of(&timeline), began, AtEnd::Repeat);
        }
    }

    pub(super) fn emote(&mut self, name: &str, began: Time) {
        if let Some(steps) = self.type_visuals.emotes.get(name).cloned() {
            self.release(began, |cause| cause == Cause::Emote);
            self.start(Cause::Emote, steps, began, AtEnd::Undo);
        }
    }

    fn start(&mut self, cause: Cause, steps: TimelineSteps, began: Time, at_end: AtEnd) {
        if self.playbacks.len() >= MAX_PLAYBACKS {
            self.playbacks.remove(0);
        }
        self.playbacks.push((cause, TimelinePlayer::new(steps, began, at_end)));
    }

    fn release(&mut self, now: Time, ends: impl Fn(Cause) -> bool) {
        self.playbacks.iter_mut().filter(|(cause, _)| ends(*cause)).for_each(|(_, play)| play.release(now));
    }
}

#[cfg(test)]
mod tests {
    use dee_model::ids::EntityId;
    use dee_model::look::{FieldTest, LookState, Playback};
    use dee_model::space::Vector;
    use dee_model::timeline::{Ease, Step, Timeline};

    use super::super::timeline::Effect;
    use super::*;

    const START: Time = Time(100_000_000);

    fn rise() -> Timeline {
        Timeline::Step(Step::Move(Vector::y(), Ease::Linear), 1.0)
    }

    fn chest() -> Drawable {
        let look = |model: &str| Look { model: Some(model.into()), ..default() };
        let open = LookState {
            field: "open".into(),
            test: FieldTest::Truthy,
            look: look("open"),
            clip: None,
            play: Some(rise()),
        };
        let type_visuals = TypeVisuals::new(&Visual { look: look("shut"), states: vec![open], ..default() });
        let body =
            Body { id: EntityId(1), entity_type: TypeId(0), pose: default(), revision: 0, reach_m: 0.0 };
        Drawable::new(Entity::PLACEHOLDER, &body, type_visuals.into(), &default())
    }

    fn height_after(drawable: &Drawable, seconds: f64) -> f32 {
        let (mut effect, now) = (Effect::default(), START + std::time::Duration::from_secs_f64(seconds));
        drawable.playbacks.iter().for_each(|(_, play)| play.apply(now, &mut effect));
        effect.transform.translation.y
    }

    #[test]
    fn a_state_animates_for_those_who_see_it_begin_and_has_finished_for_a_latecomer() {
        let (mut early, mut late) = (chest(), chest());
        early.show(default(), None, START);
        early.stale = false;
        for drawable in [&mut early, &mut late] {
            drawable.show(LookInputs { states: vec![0], ..default() }, None, START);
        }
        assert_eq!((early.stale, early.resolved_look().model), (true, Some("open")));
        assert_eq!([height_after(&early, 0.25), height_after(&late, 0.25)], [0.25, 1.0]);
        late.show(default(), None, START);
        assert_eq!((height_after(&late, 1.0), late.resolved_look().model), (0.0, Some("shut")));
    }

    #[test]
    fn a_timeline_that_is_told_of_twice_plays_once_and_rebuilds_nothing() {
        let mut drawable = chest();
        let playing = vec![Playback { number: 1, began: START, timeline: rise().into() }];
        let visual_state = Some(Arc::new(VisualState { playing, ..default() }));
        for _ in 0..2 {
            drawable.stale = false;
            drawable.show(LookInputs { visual_state: visual_state.clone(), ..default() }, None, START);
        }
        assert_eq!((height_after(&drawable, 0.5), drawable.stale), (0.5, false));
    }
}
