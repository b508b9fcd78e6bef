//! Every timer, by number. Timers that are due together fire in the order that they were made.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use dee_model::ids::EntityId;
use dee_model::time::Time;

use super::callback::{Callback, Timer};
use super::entities::Entities;
use super::error::RuleError;
use super::sets::Counts;
use super::undo::{Step, UndoLog};
use crate::limits::MAX_TIMERS;

#[derive(Default)]
pub(crate) struct Timers {
    all: BTreeMap<u64, Timer>,
    /// Those that have not yet been taken as due.
    queue: BTreeSet<(Time, u64)>,
    /// By entity, method and whether they repeat.
    by_method: BTreeSet<(EntityId, Rc<str>, bool, u64)>,
    counts: Counts,
    last_number: u64,
}

impl Timers {
    pub(crate) fn get(&self, number: u64) -> Option<&Timer> {
        self.all.get(&number)
    }

    pub(crate) fn of(&self, id: EntityId) -> impl Iterator<Item = &Timer> {
        self.numbers_of(id, None).map(|number| &self.all[&number])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &Timer)> {
        self.all.iter().map(|(number, timer)| (*number, timer))
    }

    pub(crate) fn next_due(&self) -> Option<Time> {
        self.queue.first().map(|(due, _)| *due)
    }

    /// Takes a timer off the queue, if one is due. It exists until it is consumed.
    pub(crate) fn take_due(&mut self, now: Time) -> Option<(u64, EntityId)> {
        self.next_due().filter(|due| *due <= now)?;
        self.queue.pop_first().map(|(_, number)| (number, self.all[&number].entity))
    }

    /// Puts back a timer that was taken but had to wait, unless it has been cancelled meanwhile.
    pub(crate) fn put_back(&mut self, number: u64) {
        self.queue.extend(self.all.get(&number).map(|timer| (timer.due, number)));
    }

    /// Adds a timer. One that repeats replaces the one that repeated the same method.
    pub(crate) fn add(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        timer: Timer,
    ) -> Result<(), RuleError> {
        entities.require(timer.entity)?;
        if self.counts.get(timer.entity) >= MAX_TIMERS {
            let entity = entities.describe(timer.entity);
            return Err(RuleError(format!("{entity} is at the limit of {MAX_TIMERS} timers")));
        }
        if let Some(earlier) = timer.every.and_then(|_| self.repeating(timer.entity, &timer.callback.method))
        {
            self.set(undo, earlier, None);
        }
        self.set(undo, self.last_number + 1, Some(timer));
        Ok(())
    }

    /// Removes an entity's timers for one method, or for all, and says whether there were any.
    pub(crate) fn cancel(&mut self, undo: &mut UndoLog, id: EntityId, method: Option<&str>) -> bool {
        let numbers = Vec::from_iter(self.numbers_of(id, method));
        numbers.iter().for_each(|number| self.set(undo, *number, None));
        !numbers.is_empty()
    }

    /// Has a timer call another method. It is removed if there is none, or if that method would then repeat twice.
    pub(crate) fn redirect(&mut self, undo: &mut UndoLog, number: u64, method: Option<Rc<str>>) {
        let timer = self.all[&number].clone();
        let method = method.filter(|it| timer.every.is_none() || self.repeating(timer.entity, it).is_none());
        let callback = method.map(|method| Callback { method, args: timer.callback.args.clone() });
        self.set(undo, number, callback.map(|callback| Timer { callback, ..timer }));
    }

    /// Removes a due timer or, if it repeats, moves it to the next time in its phase.
    pub(crate) fn consume(&mut self, undo: &mut UndoLog, now: Time, number: u64) -> Callback {
        let timer = self.all[&number].clone();
        let next = timer.every.map(|period| {
            let into_period = now.since(timer.due).as_micros() % period.as_micros();
            Timer { due: now + period - Duration::from_micros(into_period as u64), ..timer.clone() }
        });
        self.set(undo, number, next);
        timer.callback
    }

    /// Replaces a timer without logging the change, to restore it from the store or to undo a change.
    pub(crate) fn replace(&mut self, number: u64, timer: Option<Timer>) -> Option<Timer> {
        let key =
            |timer: &Timer| (timer.entity, timer.callback.method.clone(), timer.every.is_some(), number);
        let old = self.all.remove(&number);
        if let Some(old) = &old {
            self.queue.remove(&(old.due, number));
            self.by_method.remove(&key(old));
            self.counts.decrement(old.entity);
        }
        if let Some(timer) = timer {
            self.queue.insert((timer.due, number));
            self.by_method.insert(key(&timer));
            self.last_number = self.last_number.max(number);
            self.counts.increment(timer.entity);
            self.all.insert(number, timer);
        }
        old
    }

    fn set(&mut self, undo: &mut UndoLog, number: u64, timer: Option<Timer>) {
        undo.push(Step::Timer(number, self.replace(number, timer).map(Box::new)));
    }

    fn numbers_of(&self, id: EntityId, method: Option<&str>) -> impl Iterator<Item = u64> {
        // The bound allocates, and most entities have no timers.
        let from = (self.counts.get(id) > 0)
            .then(|| self.by_method.range((id, method.unwrap_or_default().into(), false, 0)..));
        let timers = from.into_iter().flatten();
        timers.take_while(move |it| it.0 == id && method.is_none_or(|method| *it.1 == *method)).map(|it| it.3)
    }

    fn repeating(&self, id: EntityId, method: &Rc<str>) -> Option<u64> {
        let key = |number| (id, method.clone(), true, number);
        self.by_method.range(key(0)..=key(u64::MAX)).next().map(|timer| timer.3)
    }
}
