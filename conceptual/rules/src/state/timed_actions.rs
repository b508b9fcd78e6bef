//! The timed verbs that actors are in the middle of.

use std::rc::Rc;

use dee_cluster_protocol::message::{ObservedPose, ReachInfo};
use dee_model::ids::EntityId;
use dee_model::look::TimedVerbState;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::sets::{Pairs, paired_with, toggle};
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;

/// Where a verb's actor and target were when it arrived, as far as the gateway knew.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct VerbPoses {
    pub(crate) actor: Option<ObservedPose>,
    pub(crate) target: Option<ObservedPose>,
}

impl From<&ReachInfo> for VerbPoses {
    fn from(reach_info: &ReachInfo) -> Self {
        Self { actor: reach_info.actor, target: reach_info.target }
    }
}

/// One actor's part in a timed verb, keyed by the actor.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TimedAction {
    pub(crate) target: EntityId,
    pub(crate) verb: Rc<str>,
    pub(crate) args: Value,
    pub(crate) began: Time,
    /// `None` while it waits for others to join. `start` has been called if and only if it has an end.
    pub(crate) ends: Option<Time>,
    #[serde(default)]
    pub(crate) poses: VerbPoses,
}

impl Row for TimedAction {
    const KIND: RowKind = RowKind::TimedVerb;
    /// Each target and its actors.
    type Index = Pairs;

    fn index(&self, actors: &mut Pairs, (actor, _): RowId, present: bool) {
        toggle(actors, (self.target, EntityId(actor)), present);
    }

    fn due(&self) -> Option<Time> {
        self.ends
    }

    fn is_valid(&self, entities: &Entities, (actor, _): RowId) -> bool {
        entities.get(EntityId(actor)).and(entities.get(self.target)).is_some()
    }
}

/// The actors that are in one timed verb together, in the order that they came.
pub(crate) type Participants = Vec<(EntityId, TimedAction)>;

#[derive(Default)]
pub(crate) struct TimedActions {
    pub(super) table: Table<TimedAction>,
}

impl TimedActions {
    pub(crate) fn get(&self, actor: EntityId) -> Option<&TimedAction> {
        self.table.of(actor)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (EntityId, &TimedAction)> {
        self.table.iter()
    }

    /// The actors that are in any of an entity's timed verbs.
    pub(crate) fn on_target(&self, target: EntityId) -> impl Iterator<Item = (EntityId, &TimedAction)> {
        paired_with(self.table.index(), target).filter_map(|actor| Some((actor, self.get(actor)?)))
    }

    /// An actor, and those that are in its timed verb with it.
    pub(crate) fn participants(&self, entities: &Entities, actor: EntityId) -> Participants {
        let Some(own) = self.get(actor) else { return Participants::new() };
        if entities.verb(own.target, &own.verb).and_then(|verb| verb.timed.as_ref()?.actors).is_none() {
            return vec![(actor, own.clone())];
        }
        let together = self.on_target(own.target).filter(|(_, action)| action.verb == own.verb);
        let mut all: Participants = together.map(|(actor, action)| (actor, action.clone())).collect();
        all.sort_by_key(|(_, action)| action.began);
        all
    }

    /// What clients are shown of an actor's timed verb.
    pub(super) fn busy(&self, entities: &Entities, actor: EntityId) -> Option<TimedVerbState> {
        let action = self.get(actor)?;
        let verb = entities.verb(action.target, &action.verb)?;
        let animation = verb.timed.as_ref().and_then(|timed| timed.animation.clone());
        Some(TimedVerbState {
            target: action.target,
            verb: verb.name.clone(),
            label: verb.label.clone(),
            began: action.began,
            ends: action.ends,
            animation: animation.filter(|_| action.ends.is_some()),
        })
    }

    pub(crate) fn set(&mut self, undo: &mut UndoLog, actor: EntityId, action: Option<TimedAction>) {
        self.table.set(undo, (actor.0, 0), action);
    }

    /// Takes an actor out of its timed verb, and the others too if that leaves too few. Returns all who stop.
    pub(crate) fn stop(&mut self, undo: &mut UndoLog, entities: &Entities, actor: EntityId) -> Participants {
        let mut stopped = self.participants(entities, actor);
        let running = self.get(actor).filter(|action| action.ends.is_some());
        let timed = running.and_then(|action| entities.verb(action.target, &action.verb)?.timed.as_ref());
        if timed.and_then(|timed| timed.actors).is_none_or(|(least, _)| stopped.len() > least as usize) {
            stopped.retain(|(member, _)| *member == actor);
        }
        stopped.iter().for_each(|(member, _)| self.set(undo, *member, None));
        stopped
    }

    pub(super) fn remove_all_on(&mut self, undo: &mut UndoLog, target: EntityId) {
        let actors = Vec::from_iter(paired_with(self.table.index(), target));
        actors.into_iter().for_each(|actor| self.set(undo, actor, None));
    }

    /// Keeps an action from falling due while its target waits for a zone's answer, or lets it again.
    pub(crate) fn set_scheduled(&mut self, actor: EntityId, scheduled: bool) {
        self.table.set_scheduled((actor.0, 0), scheduled);
    }
}
