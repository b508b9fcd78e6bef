//! What the client keeps of one drawn entity: its look, and what it is playing and why.

use std::sync::Arc;

use bevy::prelude::*;
use dee_protocol::catalog::{EntityType, Kind};
use dee_protocol::ids::TypeId;
use dee_protocol::look::{Look, Outward, Visual};
use dee_protocol::space::Pose;
use dee_protocol::time::Time;
use dee_protocol::timeline::Timeline;
use dee_protocol::value::Value;

use super::figure::Figure;
use super::gait::Gait;
use super::timeline::{Ending, Play};
use crate::frame::Body;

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
}

impl Showing {
    pub(super) fn of(entity: &dee_replica::Entity, visual: &Visual, time: Time) -> Self {
        let holds = |&place: &usize| {
            visual.states[place].test.holds(&entity.field(&visual.states[place].field, time))
        };
        Self {
            outward: entity.outward.clone(),
            states: (0..visual.states.len()).filter(holds).collect(),
            drifts: visual
                .states
                .iter()
                .any(|it| matches!(entity.fields.get(&it.field), Some(Value::Drift(_)))),
        }
    }

    /// The type's look, under the entity's own, a `trial`, and that of each state that holds.
    fn look(&self, visual: &Visual, trial: Option<&Look>) -> Look {
        let own = self.outward.iter().map(|outward| &outward.look).chain(trial);
        let layers = own.chain(self.states.iter().map(|&place| &visual.states[place].look));
        layers.fold(visual.look.clone(), |look, layer| look.with(layer))
    }
}

pub(super) struct Actor {
    pub(super) root: Entity,
    pub(super) entity_type: TypeId,
    pub(super) visual: Arc<Visual>,
    pub(super) is_character: bool,
    /// Whether it is only there to be looked at: it stays put, and has no verbs.
    pub(super) is_scenery: bool,
    pub(super) hidden: bool,
    /// The last frame in which it was in view.
    pub(super) seen: u64,
    /// The body's revision when it was last looked at; nothing if it must be again.
    pub(super) revision: Option<u64>,
    showing: Option<Showing>,
    pub(super) look: Look,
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
    pub(super) fn new(root: Entity, body: &Body, visual: Arc<Visual>, of: &EntityType) -> Self {
        Self {
            root,
            entity_type: body.entity_type,
            visual,
            is_character: of.dynamic.as_ref().is_some_and(|it| matches!(it.kind, Kind::Character { .. })),
            is_scenery: of.is_scenery() && of.verbs.is_empty(),
            hidden: false,
            seen: 0,
            revision: None,
            showing: None,
            look: default(),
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
            .find_map(|&place| self.visual.states[place].clip.as_deref())
    }

    /// Whether it would look any different with its limbs moving.
    pub(super) fn has_clips(&self) -> bool {
        let plays = || self.looping().is_some() || self.plays.iter().any(|(_, play)| play.has_clips());
        let has_bones = self.figure.model.as_ref().is_some_and(|model| !model.moving.is_empty());
        !self.figure.limbs.is_empty() || (has_bones && (!self.figure.gaits.is_empty() || plays()))
    }

    pub(super) fn show(&mut self, showing: Showing, trial: Option<&Look>, now: Time) {
        let look = showing.look(&self.visual, trial);
        let Look { color, model, scale, parts, .. } = &self.look;
        self.stale |= (color, model, scale, parts) != (&look.color, &look.model, &look.scale, &look.parts);
        self.look = look;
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
            if let Some(timeline) = self.visual.states[place].play.clone() {
                // A state that held before the entity came into view is already in its last pose.
                let began = old.map_or(Time(0), |_| now);
                self.start(Cause::State(place), timeline.into(), began, Ending::Hold);
            }
        }
    }

    fn follow_rules(&mut self, outward: &Outward, old: &Outward, now: Time) {
        for playing in &outward.playing {
            if !old.playing.iter().any(|old| (old.number, old.began) == (playing.number, playing.began)) {
                self.start(Cause::Told, playing.timeline.clone(), playing.began, Ending::Undo);
            }
        }
        let busy = outward.busy.as_ref().and_then(|busy| Some((busy.began, busy.animation.clone()?)));
        let current = busy.as_ref().map(|&(began, _)| Cause::Busy(began));
        self.release(now, |cause| matches!(cause, Cause::Busy(_)) && Some(cause) != current);
        let is_playing =
            self.plays.iter().any(|(cause, play)| Some(*cause) == current && !play.is_released());
        if let Some((began, timeline)) = busy.filter(|_| !is_playing) {
            self.start(Cause::Busy(began), timeline, began, Ending::Repeat);
        }
    }

    pub(super) fn emote(&mut self, name: &str, began: Time) {
        if let Some(timeline) = self.visual.emotes.get(name).cloned() {
            self.release(began, |cause| cause == Cause::Emote);
            self.start(Cause::Emote, timeline.into(), began, Ending::Undo);
        }
    }

    fn start(&mut self, cause: Cause, timeline: Arc<Timeline>, began: Time, ending: Ending) {
        if self.plays.len() >= MAX_PLAYS {
            self.plays.remove(0);
        }
        self.plays.push((cause, Play::new(&timeline, began, ending)));
    }

    fn release(&mut self, now: Time, ends: impl Fn(Cause) -> bool) {
        self.plays.iter_mut().filter(|(cause, _)| ends(*cause)).for_each(|(_, play)| play.release(now));
    }
}
