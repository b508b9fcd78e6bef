//! The types and names of destroyed entities, which are kept for as long as a script could still ask.
//!
//! A mark-and-sweep collector forgets the graves that nothing in the state refers to. Each destruction pays for a
//! little of its work, so it never pauses the rules and does nothing in a world where nothing is destroyed.

use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use dee_model::ids::{EntityId, TypeId};
use dee_model::value::{Key, Table, Value};
use rustc_hash::FxHashMap;

use super::screens::Question;
use super::{Callback, Doing, Entity, Shown, State, Step};
use dee_model::table::Edit;

/// The latest graves are kept in any case, since a zone's answer or a test's variable may name one.
const RECENT_GRAVES: usize = 10_000;
/// How many values the collector looks at for each entity that is destroyed.
const WORK_PER_GRAVE: isize = 32;

pub(super) struct Grave {
    pub(super) entity_type: TypeId,
    pub(super) name: Option<Rc<str>>,
    /// The last cycle that found a reference to it.
    marked: u64,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    Idle,
    /// From this id on.
    Marking(EntityId),
    Sweeping,
}

#[derive(Default)]
pub(super) struct Graves {
    all: FxHashMap<EntityId, Grave>,
    /// In the order that they will be swept. A grave joins once its transaction has succeeded.
    queue: VecDeque<EntityId>,
    /// How many have joined since the last cycle ended.
    added: usize,
    /// How many, at the front of the queue, this cycle has yet to sweep.
    candidates: usize,
    cycle: u64,
    phase: Phase,
    /// Work that has been paid for. One large entity can leave it in debt.
    credit: isize,
}

impl Graves {
    pub(super) fn get(&self, id: EntityId) -> Option<&Grave> {
        self.all.get(&id)
    }

    pub(super) fn insert(&mut self, id: EntityId, entity: &Entity) {
        self.all.insert(id, Grave { entity_type: entity.entity_type, name: entity.name.clone(), marked: 0 });
    }

    /// Undoes [`Self::insert`].
    pub(super) fn remove(&mut self, id: EntityId) {
        self.all.remove(&id);
    }

    /// Makes a grave one that the collector may forget.
    pub(super) fn enqueue(&mut self, id: EntityId) {
        self.queue.push_back(id);
        self.added += 1;
    }

    /// Follows a transaction that has succeeded, and gives the graves that are forgotten as a result.
    fn collect(&mut self, state: &State, steps: &[Step], paused: bool) -> Vec<EntityId> {
        if !matches!(self.phase, Phase::Idle) {
            // Marking what the transaction wrote is its own cost, and is not charged to the collector.
            let credit = self.credit;
            steps.iter().for_each(|step| self.mark_step(state, step));
            self.credit = credit;
        }
        let mut forgotten = Vec::new();
        while self.credit > 0 && !paused {
            self.phase = match self.phase {
                Phase::Idle => self.begin(),
                Phase::Marking(first) => self.mark_entities(state, first),
                Phase::Sweeping => self.sweep(state, &mut forgotten),
            };
        }
        // These come last, since the handlers that follow from them are not yet queued.
        for step in steps {
            if let Step::Destroyed(id, _) = step {
                self.enqueue(*id);
                self.credit += WORK_PER_GRAVE;
            }
        }
        forgotten
    }

    fn begin(&mut self) -> Phase {
        if self.added < 2 * RECENT_GRAVES {
            self.credit = 0;
            return Phase::Idle;
        }
        (self.cycle, self.candidates) = (self.cycle + 1, self.queue.len() - RECENT_GRAVES);
        Phase::Marking(EntityId(0))
    }

    fn mark_entities(&mut self, state: &State, first: EntityId) -> Phase {
        for (id, entity) in state.entities.starting_at(first) {
            if self.credit <= 0 {
                return Phase::Marking(id);
            }
            self.mark_entity(entity);
            if entity.timers > 0 {
                state.timers.of(id).for_each(|timer| self.mark_callback(&timer.callback));
            }
        }
        // The rest that holds a script's values is only what actors and bodies are in the middle of.
        let answers = state.requests.values().filter_map(|request| request.callback.as_ref());
        answers.for_each(|callback| self.mark_callback(callback));
        state.ledger::<Doing>().values().for_each(|doing| self.mark_value(&doing.args));
        state.ledger::<Shown>().values().for_each(|panel| self.mark_value(&panel.0));
        let dialogues =
            state.ledger::<Question>().keys().filter_map(|(avatar, _)| state.asked(EntityId(*avatar)));
        dialogues.filter_map(|(_, asked)| asked.listener.as_ref()).for_each(|(_, it)| self.mark_callback(it));
        Phase::Sweeping
    }

    fn sweep(&mut self, state: &State, forgotten: &mut Vec<EntityId>) -> Phase {
        if self.candidates == 0 {
            self.added = 0;
            self.all.shrink_to(4 * self.queue.len());
            self.queue.shrink_to(4 * self.queue.len());
            return Phase::Idle;
        }
        (self.candidates, self.credit) = (self.candidates - 1, self.credit - 1);
        let id = self.queue.pop_front().expect("the candidates are in the queue");
        // A start takes the next id from the last row.
        if self.all[&id].marked == self.cycle || id.0 + 1 == state.next_id().0 {
            self.queue.push_back(id);
        } else {
            self.all.remove(&id);
            forgotten.push(id);
        }
        Phase::Sweeping
    }

    /// A reference may move from where the cycle has yet to look to where it has looked already.
    fn mark_step(&mut self, state: &State, step: &Step) {
        match *step {
            Step::Spawned(id) | Step::Rewrote(id, _) => {
                state.get(id).into_iter().for_each(|it| self.mark_entity(it))
            }
            Step::Wrote { entity, slot, .. } => {
                let name = state.blueprint(entity).map(|blueprint| &blueprint.slots[slot].name);
                let value = name.and_then(|name| state.get(entity)?.written(name));
                value.into_iter().for_each(|value| self.mark_value(value));
            }
            Step::Edited { ref change, .. } => match &change.redo {
                Edit::Set(key, value) => self.mark_entry(key, value),
                Edit::Insert { value, .. } => self.mark_value(value),
                Edit::Replace(table) => self.mark_table(table),
                Edit::Remove { .. } => {}
            },
            Step::Timer(number, _) => {
                state.timers.get(number).into_iter().for_each(|timer| self.mark_callback(&timer.callback));
            }
            _ => {}
        }
    }

    fn mark_entity(&mut self, entity: &Entity) {
        self.credit -= 1;
        entity.fields.iter().for_each(|(_, value)| self.mark_value(value));
    }

    fn mark_callback(&mut self, callback: &Callback) {
        self.credit -= 1;
        callback.args.iter().for_each(|value| self.mark_value(value));
    }

    fn mark_table(&mut self, table: &Table) {
        table.iter().for_each(|(key, value)| self.mark_entry(key, value));
    }

    fn mark_entry(&mut self, key: &Key, value: &Value) {
        if let Key::Entity(id) = key {
            self.mark(*id);
        }
        self.mark_value(value);
    }

    fn mark_value(&mut self, value: &Value) {
        self.credit -= 1;
        match value {
            Value::Entity(id) => self.mark(*id),
            Value::Table(table) => self.mark_table(table),
            _ => {}
        }
    }

    fn mark(&mut self, id: EntityId) {
        if let Some(grave) = self.all.get_mut(&id) {
            grave.marked = self.cycle;
        }
    }
}

impl State {
    /// Follows a transaction that has succeeded, and gives the destroyed entities whose rows are no longer needed.
    /// None is forgotten while `calls_waiting`: the arguments of handlers such as `on_leave` are not in the state.
    pub(crate) fn collect_graves(&mut self, steps: &[Step], calls_waiting: bool) -> Vec<EntityId> {
        let mut graves = mem::take(&mut self.graves);
        let forgotten = graves.collect(self, steps, calls_waiting);
        self.graves = graves;
        forgotten
    }
}
