//! What the client keeps of one drawn entity: its look, and what it is playing and why.

use std::sync::Arc;

use bevy::prelude::*;
use dee_model::catalog::{EntityType, Kind};
use dee_model::ids::TypeId;
use dee_model::look::{Light, Look, Outward, Visual};
use dee_model::space::Pose;
use dee_model::time::Time;

use dee_model::value::Value;

use super::gait::Gait;
use super::mesh_tree::Figure;
use super::timeline::{Ending, Play, Score, score};
use super::type_visuals::{Costume, Role};
use crate::frame::Body;

/// The most states of a type that are followed.
const MAX_STATES: usize = 256;
/// The most timelines that one entity plays at once. Past it, the oldest is dropped.
const MAX_PLAYS: usize = 32;

/// Why a timeline is playing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// The state at this place in the type's list holds.
    State(usize),
    /// The timed verb that began then.
    Busy(Time),
    Told,
    Emote,
}

/// What the replica has of an entity, besides its pose.
#[derive(Default, PartialEq)]
pub(super) struct Showing {
    outward: Option<Arc<Outward>>,
    /// The places of the states that hold.
    states: Vec<usize>,
    /// Whether those can change with no word from the server.
    drifts: bool,
    trial: Option<Box<Look>>,
}

impl Showing {
    pub(super) fn of(entity: &dee_replica::Entity, visual: &Visual, time: Time) -> Self {
        let holds = |&place: &usize| {
            visual.states[place].test.holds(&entity.field(&visual.states[place].field, time))
        };
        Self {
            outward: entity.outward.clone(),
            trial: None,
            states: (0..visual.states.len().min(MAX_STATES)).filter(holds).collect(),
            drifts: visual
                .states
                .iter()
                .any(|it| matches!(entity.fields.get(&it.field), Some(Value::Drift(_)))),
        }
    }

    /// The type's look, under the entity's own, its trial, and that of each state that holds.
    fn look<'a>(&'a self, visual: &'a Visual) -> (Costume<'a>, Option<Light>) {
        let own = self.outward.iter().map(|outward| &outward.look).chain(self.trial.as_deref());
        let states = self.states.iter().map(|&place| &visual.states[place].look);
        Costume::of([&visual.look].into_iter().chain(own).chain(states))
    }
}

pub(super) struct Actor {
    pub(super) root: Entity,
    pub(super) entity_type: TypeId,
    pub(super) role: Arc<Role>,
    pub(super) is_character: bool,
    /// Whether it is only there to be looked at: it stays put, and has no verbs.
    pub(super) is_scenery: bool,
    pub(super) hidden: bool,
    /// The last frame in which it was in view.
    pub(super) seen: u64,
    /// The body's revision when it was last looked at; nothing if it must be again.
    pub(super) revision: Option<u64>,
    showing: Option<Showing>,
    pub(super) light: Option<Light>,
    pub(super) plays: Vec<(Cause, Play)>,
    pub(super) figure: Figure,
    /// Whether the figure no longer matches the look.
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
    /// Whether it was left where its pose alone would put it.
    pub(super) settled: bool,
}

impl Actor {
    pub(super) fn new(root: Entity, body: &Body, role: Arc<Role>, of: &EntityType) -> Self {
        Self {
            root,
            entity_type: body.entity_type,
            role,
            is_character: of.dynamic.as_ref().is_some_and(|it| matches!(it.kind, Kind::Character { .. })),
            is_scenery: of.is_scenery() && of.verbs.is_empty(),
            hidden: false,
            seen: 0,
            revision: None,
            showing: None,
            light: None,
            plays: default(),
            figure: default(),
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

    pub(super) fn costume(&self) -> Costume<'_> {
        self.showing.as_ref().map(|showing| showing.look(&self.role.visual).0).unwrap_or_default()
    }

    pub(super) fn drifts(&self) -> bool {
        self.showing.as_ref().is_some_and(|showing| showing.drifts)
    }

    /// The clip that its states have it loop.
    pub(super) fn looping(&self) -> Option<&str> {
        self.showing
            .as_ref()?
            .states
            .iter()
            .rev()
            .find_map(|&place| self.role.visual.states[place].clip.as_deref())
    }

    /// Whether it would look any different with its limbs moving.
    pub(super) fn has_clips(&self) -> bool {
        let plays = || self.looping().is_some() || self.plays.iter().any(|(_, play)| play.has_clips());
        let has_bones = self.figure.model.as_ref().is_some_and(|model| !model.moving.is_empty());
        !self.figure.limbs.is_empty() || (has_bones && (!self.figure.gaits.is_empty() || plays()))
    }

    pub(super) fn show(&mut self, showing: Showing, trial: Option<&Look>, now: Time) {
        let showing = Showing { trial: trial.cloned().map(Box::new), ..showing };
        let (costume, light) = showing.look(&self.role.visual);
        (self.stale, self.light) = (self.stale || costume != self.costume(), light);
        let old = self.showing.take();
        self.follow_states(&showing, old.as_ref(), now);
        let outward = |showing: &Showing| showing.outward.clone().unwrap_or_default();
        self.follow_rules(&outward(&showing), &old.as_ref().map(outward).unwrap_or_default(), now);
        self.showing = Some(showing);
    }

    fn follow_states(&mut self, showing: &Showing, old: Option<&Showing>, now: Time) {
        self.release(now, |cause| matches!(cause, Cause::State(place) if !showing.states.contains(&place)));
        for &place in showing.states.iter().filter(|place| old.is_none_or(|old| !old.states.contains(place)))
        {
            if let Some(score) = self.role.states[place].clone() {
                // A state that held before the entity came into view is already in its last pose.
                let began = old.map_or(Time(0), |_| now);
                self.start(Cause::State(place), score, began, Ending::Hold);
            }
        }
    }

    fn follow_rules(&mut self, outward: &Outward, old: &Outward, now: Time) {
        for playing in &outward.playing[outward.playing.len().saturating_sub(MAX_PLAYS)..] {
            if !old.playing.iter().any(|old| (old.number, old.began) == (playing.number, playing.began)) {
                self.start(Cause::Told, score(&playing.timeline), playing.began, Ending::Undo);
            }
        }
        let busy = outward.busy.as_ref().and_then(|busy| Some((busy.began, busy.animation.clone()?)));
        let current = busy.as_ref().map(|&(began, _)| Cause::Busy(began));
        self.release(now, |cause| matches!(cause, Cause::Busy(_)) && Some(cause) != current);
        let is_playing =
            self.plays.iter().any(|(cause, play)| Some(*cause) == current && !play.is_released());
        if let Some((began, timeline)) = busy.filter(|_| !is_playing) {
            self.start(Cause::Busy(began), score(&timeline), began, Ending::Repeat);
        }
    }

    pub(super) fn emote(&mut self, name: &str, began: Time) {
        if let Some(score) = self.role.emotes.get(name).cloned() {
            self.release(began, |cause| cause == Cause::Emote);
            self.start(Cause::Emote, score, began, Ending::Undo);
        }
    }

    fn start(&mut self, cause: Cause, score: Score, began: Time, ending: Ending) {
        if self.plays.len() >= MAX_PLAYS {
            self.plays.remove(0);
        }
        self.plays.push((cause, Play::new(score, began, ending)));
    }

    fn release(&mut self, now: Time, ends: impl Fn(Cause) -> bool) {
        self.plays.iter_mut().filter(|(cause, _)| ends(*cause)).for_each(|(_, play)| play.release(now));
    }
}

#[cfg(test)]
mod tests {
    use dee_model::ids::EntityId;
    use dee_model::look::{Playing, State, Test};
    use dee_model::space::Vector;
    use dee_model::timeline::{Ease, Step, Timeline};

    use super::super::timeline::Effect;
    use super::*;

    const START: Time = Time(100_000_000);

    fn rise() -> Timeline {
        Timeline::Step(Step::Move(Vector::y(), Ease::Linear), 1.0)
    }

    fn chest() -> Actor {
        let look = |model: &str| Look { model: Some(model.into()), ..default() };
        let open = State {
            field: "open".into(),
            test: Test::Truthy,
            look: look("open"),
            clip: None,
            play: Some(rise()),
        };
        let role = Role::new(&Visual { look: look("shut"), states: vec![open], ..default() });
        let body =
            Body { id: EntityId(1), entity_type: TypeId(0), pose: default(), revision: 0, reach_m: 0.0 };
        Actor::new(Entity::PLACEHOLDER, &body, role.into(), &default())
    }

    fn height_after(actor: &Actor, seconds: f64) -> f32 {
        let (mut effect, now) = (Effect::default(), START + std::time::Duration::from_secs_f64(seconds));
        actor.plays.iter().for_each(|(_, play)| play.apply(now, &mut effect));
        effect.transform.translation.y
    }

    #[test]
    fn a_state_animates_for_those_who_see_it_begin_and_has_finished_for_a_latecomer() {
        let (mut early, mut late) = (chest(), chest());
        early.show(default(), None, START);
        early.stale = false;
        for actor in [&mut early, &mut late] {
            actor.show(Showing { states: vec![0], ..default() }, None, START);
        }
        assert_eq!((early.stale, early.costume().model), (true, Some("open")));
        assert_eq!([height_after(&early, 0.25), height_after(&late, 0.25)], [0.25, 1.0]);
        late.show(default(), None, START);
        assert_eq!((height_after(&late, 1.0), late.costume().model), (0.0, Some("shut")));
    }

    #[test]
    fn a_timeline_that_is_told_of_twice_plays_once_and_rebuilds_nothing() {
        let mut actor = chest();
        let playing = vec![Playing { number: 1, began: START, timeline: rise().into() }];
        let outward = Some(Arc::new(Outward { playing, ..default() }));
        for _ in 0..2 {
            actor.stale = false;
            actor.show(Showing { outward: outward.clone(), ..default() }, None, START);
        }
        assert_eq!((height_after(&actor, 0.5), actor.stale), (0.5, false));
    }
}
