//! A mark-and-sweep collector for the tombstones that nothing in the state refers to.
//!
//! Each destruction pays for a little of its work, so it never pauses the rules, and it does nothing in a world where
//! nothing is destroyed.

use std::collections::VecDeque;

use dee_model::ids::EntityId;
use dee_model::table::Edit;
use dee_model::value::{Key, Table, Value};

use super::callback::Callback;
use super::entities::Entities;
use super::entity::Entity;
use super::requests::BodyRequests;
use super::screens::Screens;
use super::service_requests::ServiceRequests;
use super::timed_actions::TimedActions;
use super::timers::Timers;
use super::undo::Step;

/// The latest tombstones are kept in any case, since a zone's answer or a test's variable may name one.
const RECENT_TOMBSTONES: usize = 10_000;
/// How many values the collector looks at for each entity that is destroyed.
const WORK_PER_TOMBSTONE: isize = 32;

/// Every store that holds a script's values.
pub(super) struct Roots<'a> {
    pub(super) entities: &'a Entities,
    pub(super) timers: &'a Timers,
    pub(super) requests: &'a BodyRequests,
    pub(super) timed_actions: &'a TimedActions,
    pub(super) screens: &'a Screens,
    pub(super) services: &'a ServiceRequests,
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
pub(super) struct TombstoneCollector {
    /// In the order that they will be swept. A tombstone joins once its transaction has succeeded.
    queue: VecDeque<EntityId>,
    /// How many have joined since the last cycle ended.
    added: usize,
    /// How many, at the front of the queue, this cycle has yet to sweep.
    candidates: usize,
    cycle: u64,
    phase: Phase,
    /// Work that has been paid for. One large entity can make it negative.
    credit: isize,
}

impl TombstoneCollector {
    pub(super) fn enqueue(&mut self, id: EntityId) {
        self.queue.push_back(id);
        self.added += 1;
    }

    /// Does some work after a transaction that has succeeded, and returns the tombstones that can go.
    pub(super) fn collect(&mut self, roots: &Roots, steps: &[Step], paused: bool) -> Vec<EntityId> {
        if !matches!(self.phase, Phase::Idle) {
            // Marking what the transaction wrote is its own cost, and is not charged to the collector.
            let mut marker = self.marker(roots);
            steps.iter().for_each(|step| marker.step(step));
        }
        let mut unreferenced = Vec::new();
        while self.credit > 0 && !paused {
            self.phase = match self.phase {
                Phase::Idle => self.begin(),
                Phase::Marking(first) => {
                    let mut marker = self.marker(roots);
                    let next = marker.roots_from(first);
                    self.credit = marker.credit;
                    next.map_or(Phase::Sweeping, Phase::Marking)
                }
                Phase::Sweeping => self.sweep(roots.entities, &mut unreferenced),
            };
        }
        // These come last, since the handlers that follow from them are not yet queued.
        for step in steps {
            if let Step::Destroyed(id, _) = step {
                self.enqueue(*id);
                self.credit += WORK_PER_TOMBSTONE;
            }
        }
        unreferenced
    }

    fn marker<'a>(&self, roots: &'a Roots) -> Marker<'a> {
        Marker { roots, cycle: self.cycle, credit: self.credit }
    }

    fn begin(&mut self) -> Phase {
        if self.added < 2 * RECENT_TOMBSTONES {
            self.credit = 0;
            return Phase::Idle;
        }
        (self.cycle, self.candidates) = (self.cycle + 1, self.queue.len() - RECENT_TOMBSTONES);
        Phase::Marking(EntityId(0))
    }

    fn sweep(&mut self, entities: &Entities, unreferenced: &mut Vec<EntityId>) -> Phase {
        if self.candidates == 0 {
            self.added = 0;
            self.queue.shrink_to(4 * self.queue.len());
            return Phase::Idle;
        }
        (self.candidates, self.credit) = (self.candidates - 1, self.credit - 1);
        let id = self.queue.pop_front().expect("the candidates are in the queue");
        let marked = entities.tombstone(id).expect("only tombstones are queued").marked.get();
        // A restart takes the next id from the last row, so that row stays.
        if marked == self.cycle || id.0 + 1 == entities.next_id().0 {
            self.queue.push_back(id);
        } else {
            unreferenced.push(id);
        }
        Phase::Sweeping
    }
}

struct Marker<'a> {
    roots: &'a Roots<'a>,
    cycle: u64,
    credit: isize,
}

impl Marker<'_> {
    /// Marks until the credit runs out, and returns the entity to go on from if it does.
    fn roots_from(&mut self, first: EntityId) -> Option<EntityId> {
        let Roots { entities, timers, requests, timed_actions, screens, services } = self.roots;
        for (id, entity) in entities.starting_at(first) {
            if self.credit <= 0 {
                return Some(id);
            }
            self.entity(entity);
            timers.of(id).for_each(|timer| self.callback(&timer.callback));
        }
        // The rest is only what actors and bodies are in the middle of, so it is marked in one go.
        requests.iter().filter_map(|(_, request)| request.callback.as_ref()).for_each(|it| self.callback(it));
        timed_actions.iter().for_each(|(_, action)| self.value(&action.args));
        services.iter().filter_map(|(_, it)| it.listener.as_ref()).for_each(|(_, it)| self.callback(it));
        screens.all_panels().for_each(|panel| self.value(panel));
        screens.listeners().for_each(|(_, (_, callback))| self.callback(callback));
        None
    }

    /// The write barrier: a reference may move from where the cycle has yet to look to where it has looked already.
    fn step(&mut self, step: &Step) {
        let Roots { entities, timers, .. } = self.roots;
        match *step {
            Step::Spawned(id) | Step::Rewrote(id, _) => {
                entities.get(id).into_iter().for_each(|it| self.entity(it))
            }
            Step::Wrote { entity, slot, .. } => {
                let name = entities.blueprint(entity).map(|blueprint| &blueprint.slots[slot].name);
                let value = name.and_then(|name| entities.get(entity)?.written(name));
                value.into_iter().for_each(|value| self.value(value));
            }
            Step::Edited { ref change, .. } => match &change.redo {
                Edit::Set(key, value) => self.entry(key, value),
                Edit::Insert { value, .. } => self.value(value),
                Edit::Replace(table) => self.table(table),
                Edit::Remove { .. } => {}
            },
            Step::Timer(number, _) => {
                timers.get(number).into_iter().for_each(|it| self.callback(&it.callback))
            }
            _ => {}
        }
    }

    fn entity(&mut self, entity: &Entity) {
        self.credit -= 1;
        entity.fields.iter().for_each(|(_, value)| self.value(value));
    }

    fn callback(&mut self, callback: &Callback) {
        self.credit -= 1;
        callback.args.iter().for_each(|value| self.value(value));
    }

    fn table(&mut self, table: &Table) {
        table.iter().for_each(|(key, value)| self.entry(key, value));
    }

    fn entry(&mut self, key: &Key, value: &Value) {
        if let Key::Entity(id) = key {
            self.mark(*id);
        }
        self.value(value);
    }

    fn value(&mut self, value: &Value) {
        self.credit -= 1;
        match value {
            Value::Entity(id) => self.mark(*id),
            Value::Table(table) => self.table(table),
            _ => {}
        }
    }

    fn mark(&self, id: EntityId) {
        if let Some(tombstone) = self.roots.entities.tombstone(id) {
            tombstone.marked.set(self.cycle);
        }
    }
}
