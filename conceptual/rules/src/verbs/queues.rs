//! Verbs that wait because an actor's first is for an entity that awaits its zone's answer.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use dee_client_protocol::limits::MAX_VERBS_IN_FLIGHT;
use dee_client_protocol::message::Act;
use dee_cluster_protocol::message::ReachInfo;
use dee_model::ids::EntityId;
use dee_model::time::Time;
use rustc_hash::FxHashMap;

use crate::schedule::Deadlines;

/// How long a verb waits for its entity's answers, holding up its player's later verbs, before it is refused.
const MAX_VERB_WAIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct VerbQueues {
    /// By actor. None is empty.
    verbs: FxHashMap<EntityId, VecDeque<(Act, ReachInfo)>>,
    /// When each actor's first verb gives up.
    deadlines: Deadlines,
    /// Each entity, with the actors that wait for it.
    blocked: BTreeSet<(EntityId, EntityId)>,
    /// Likewise, those that are worth another look.
    ready: BTreeSet<(EntityId, EntityId)>,
}

fn pairs_of(entity: EntityId) -> std::ops::RangeInclusive<(EntityId, EntityId)> {
    (entity, EntityId(0))..=(entity, EntityId(u64::MAX))
}

impl VerbQueues {
    pub(crate) fn next_deadline(&self) -> Option<Time> {
        self.deadlines.earliest()
    }

    pub(crate) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub(crate) fn first(&self, actor: EntityId) -> Option<&Act> {
        self.verbs.get(&actor)?.front().map(|(act, _)| act)
    }

    pub(crate) fn reach_info(&mut self, actor: EntityId, number: u64) -> Option<&mut ReachInfo> {
        self.verbs.get_mut(&actor)?.iter_mut().find(|(act, _)| act.number == number).map(|(_, it)| it)
    }

    /// Adds a verb behind an actor's others, unless it is among them.
    pub(crate) fn push(&mut self, actor: EntityId, act: Act, reach_info: ReachInfo, now: Time) {
        let queue = self.verbs.entry(actor).or_default();
        if queue.back().is_some_and(|(last, _)| last.number >= act.number) {
            return;
        } else if queue.is_empty() {
            self.deadlines.insert(actor, now + MAX_VERB_WAIT);
        }
        queue.push_back((act, reach_info));
        self.ready.insert((queue[0].0.target, actor));
    }

    /// Takes an actor's first verb.
    pub(crate) fn pop(&mut self, actor: EntityId, now: Time) -> Option<(Act, ReachInfo)> {
        let queue = self.verbs.get_mut(&actor)?;
        let first = queue.pop_front();
        match queue.front() {
            Some((next, _)) => {
                self.ready.insert((next.target, actor));
                self.deadlines.insert(actor, now + MAX_VERB_WAIT);
            }
            None => self.forget(actor),
        }
        first
    }

    /// Whether an actor's first verb has waited too long, or has too many behind it.
    pub(crate) fn has_timed_out(&self, actor: EntityId, now: Time) -> bool {
        self.deadlines.has_passed(actor, now)
            || self.verbs.get(&actor).is_some_and(|queue| queue.len() > MAX_VERBS_IN_FLIGHT)
    }

    pub(crate) fn block(&mut self, actor: EntityId, entity: EntityId) {
        self.blocked.insert((entity, actor));
    }

    /// Lets the verbs go on that were waiting for an entity.
    pub(crate) fn release(&mut self, entity: EntityId) {
        self.ready.extend(self.blocked.extract_if(pairs_of(entity), |_| true));
    }

    /// An actor whose first verb may be able to run, or has run out of time.
    pub(crate) fn take_ready(&mut self, now: Time) -> Option<EntityId> {
        self.deadlines.first_due(now).or_else(|| self.ready.pop_first().map(|(_, actor)| actor))
    }

    /// An actor whose first verb may now be able to run on this entity.
    pub(crate) fn take_ready_for(&mut self, entity: EntityId) -> Option<EntityId> {
        self.ready.extract_if(pairs_of(entity), |_| true).next().map(|(_, actor)| actor)
    }

    pub(crate) fn forget(&mut self, actor: EntityId) {
        self.verbs.remove(&actor);
        self.deadlines.remove(actor);
    }
}
