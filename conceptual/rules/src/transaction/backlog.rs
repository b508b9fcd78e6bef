//! Handlers that are owed but have not had their turn.
//!
//! Nearly all run before the next commit, and are never stored. The rest are stored with whatever called for them,
//! and each is removed in the commit that has its effects, so it happens once however often the rules restart.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;

use dee_cluster_protocol::record::Event;
use dee_model::ids::EntityId;
use dee_store::{Changes, RowKey, RowKind};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::state::Callback;

/// Calls belong to no body, and are kept under an id that no entity has.
const CALLS: EntityId = EntityId(0);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Task {
    /// Call one of an entity's handlers, if it still exists and has it.
    Call(EntityId, Callback),
    Event(Event),
    /// Finish with a save, whose events have been handled.
    Saved {
        /// The sensors that the body's owner had it inside.
        inside: Vec<EntityId>,
        /// The last event, if the owner waits to hear that it may forget it. It reports no more than a bounded number
        /// until then, which bounds the backlog.
        acknowledge: Option<u64>,
    },
    /// Tell carriers of any change to this rider's seat.
    Seat(EntityId),
}

/// Bodies in the order that they will be served, each once.
#[derive(Default)]
struct RoundRobin {
    order: VecDeque<EntityId>,
    members: FxHashSet<EntityId>,
}

impl RoundRobin {
    fn push(&mut self, id: EntityId) {
        if self.members.insert(id) {
            self.order.push_back(id);
        }
    }

    fn pop(&mut self) -> Option<EntityId> {
        self.order.pop_front().inspect(|id| _ = self.members.remove(id))
    }
}

type TaskKey = (EntityId, u64);

#[derive(Default)]
pub(crate) struct Backlog {
    /// By body, in the order that they came.
    tasks: BTreeMap<TaskKey, Task>,
    last_number: u64,
    answers: RoundRobin,
    events: RoundRobin,
    /// Tasks that the store lacks, and finished ones that it still has.
    differences: BTreeSet<TaskKey>,
    /// Sensors, each with a body that has gone from the world while inside it. These become calls before a commit.
    departures: VecDeque<(EntityId, EntityId)>,
}

impl Backlog {
    pub(crate) fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.has_tasks_of(CALLS)
    }

    pub(crate) fn has_tasks_of(&self, body: EntityId) -> bool {
        self.tasks.range((body, 0)..=(body, u64::MAX)).next().is_some()
    }

    pub(crate) fn has_answers(&self) -> bool {
        !self.answers.order.is_empty()
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.events.order.is_empty()
    }

    pub(crate) fn has_departures(&self) -> bool {
        !self.departures.is_empty()
    }

    pub(crate) fn push_departures(&mut self, sensors_and_bodies: impl Iterator<Item = (EntityId, EntityId)>) {
        self.departures.extend(sensors_and_bodies);
    }

    pub(crate) fn pop_departure(&mut self) -> Option<(EntityId, EntityId)> {
        self.departures.pop_front()
    }

    pub(crate) fn push_call(&mut self, id: EntityId, callback: Callback) {
        self.push(CALLS, Task::Call(id, callback));
    }

    pub(crate) fn push_seat_change(&mut self, rider: EntityId) {
        self.push(CALLS, Task::Seat(rider));
    }

    /// Adds a task after a body's others. A save that brought no events replaces the save before it.
    pub(crate) fn push(&mut self, body: EntityId, task: Task) {
        let last = self.tasks.range((body, 0)..=(body, u64::MAX)).next_back();
        if let (Some((&key, Task::Saved { .. })), Task::Saved { .. }) = (last, &task) {
            self.remove(key);
        }
        let key = (body, self.last_number + 1);
        self.differences.insert(key);
        self.restore(key, task);
    }

    /// Takes in a task that the store has.
    pub(crate) fn restore(&mut self, key @ (body, number): TaskKey, task: Task) {
        match task {
            _ if body == CALLS => {}
            Task::Event(Event::Answered { .. }) => self.answers.push(body),
            _ if self.answers.members.contains(&body) => {}
            _ => self.events.push(body),
        }
        self.last_number = self.last_number.max(number);
        self.tasks.insert(key, task);
    }

    pub(crate) fn pop_call(&mut self) -> Option<Task> {
        self.pop(CALLS)
    }

    /// The next body that has an answer among its tasks, or else any body. Unless [`Self::requeue`] follows, it
    /// has no further turn.
    pub(crate) fn next_body(&mut self, with_answer: bool) -> Option<EntityId> {
        if with_answer { self.answers.pop() } else { self.events.pop() }
    }

    pub(crate) fn requeue(&mut self, body: EntityId, with_answer: bool) {
        if self.has_tasks_of(body) {
            if with_answer { self.answers.push(body) } else { self.events.push(body) }
        }
    }

    pub(crate) fn pop(&mut self, body: EntityId) -> Option<Task> {
        let key = *self.tasks.range((body, 0)..=(body, u64::MAX)).next()?.0;
        self.remove(key)
    }

    fn remove(&mut self, key: TaskKey) -> Option<Task> {
        if !self.differences.remove(&key) {
            self.differences.insert(key);
        }
        self.tasks.remove(&key)
    }

    /// Brings the store up to date, as part of a commit.
    pub(crate) fn store(&mut self, changes: &mut Changes) {
        for key @ (body, number) in mem::take(&mut self.differences) {
            changes.put(RowKey(RowKind::PendingHandler, body.0, number), self.tasks.get(&key));
        }
    }
}
