//! Timers, which are data: an entity, a method's name, its arguments and a time.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use dee_model::ids::EntityId;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

use super::{Callback, State, Step};
use crate::limits::MAX_TIMERS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Timer {
    pub(crate) entity: EntityId,
    pub(crate) due: Time,
    /// The period, if it repeats.
    pub(crate) every: Option<Duration>,
    pub(crate) callback: Callback,
}

/// Every timer, by number. Timers that are due together fire in the order that they were made.
#[derive(Default)]
pub(crate) struct Timers {
    all: BTreeMap<u64, Timer>,
    /// Those that have not yet been taken as due.
    queue: BTreeSet<(Time, u64)>,
    /// By entity, method and whether they repeat.
    by_method: BTreeSet<(EntityId, Rc<str>, bool, u64)>,
    last_number: u64,
}

impl Timers {
    pub(crate) fn get(&self, number: u64) -> Option<&Timer> {
        self.all.get(&number)
    }

    pub(crate) fn of(&self, id: EntityId) -> impl Iterator<Item = &Timer> {
        let from = self.by_method.range((id, "".into(), false, 0)..);
        from.take_while(move |timer| timer.0 == id).map(|timer| &self.all[&timer.3])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &Timer)> {
        self.all.iter().map(|(number, timer)| (*number, timer))
    }

    pub(crate) fn next_due(&self) -> Option<Time> {
        self.queue.first().map(|(due, _)| *due)
    }

    /// Takes a timer off the queue, if one is due. It exists until it is spent.
    pub(crate) fn take_due(&mut self, now: Time) -> Option<(u64, EntityId)> {
        self.next_due().filter(|due| *due <= now)?;
        self.queue.pop_first().map(|(_, number)| (number, self.all[&number].entity))
    }

    /// Puts back a timer that was taken but had to wait, unless it has been cancelled meanwhile.
    pub(crate) fn put_back(&mut self, number: u64) {
        self.queue.extend(self.all.get(&number).map(|timer| (timer.due, number)));
    }
}

impl State {
    /// Adds a timer. One that repeats replaces the one that repeated the same method.
    pub(crate) fn add_timer(&mut self, timer: Timer) -> Result<(), String> {
        if self.living(timer.entity)?.timers >= MAX_TIMERS {
            return Err(format!("{} is at the limit of {MAX_TIMERS} timers", self.describe(timer.entity)));
        }
        let repeating = |number| (timer.entity, timer.callback.method.clone(), true, number);
        let earlier = self.timers.by_method.range(repeating(0)..=repeating(u64::MAX)).next();
        if let Some(&(.., number)) = earlier.filter(|_| timer.every.is_some()) {
            self.set_timer(number, None);
        }
        self.set_timer(self.timers.last_number + 1, Some(timer));
        Ok(())
    }

    /// Removes an entity's timers for one method, or for all.
    pub(crate) fn cancel(&mut self, id: EntityId, method: Option<&str>) {
        if self.get(id).is_none_or(|entity| entity.timers == 0) {
            return;
        }
        let from = self.timers.by_method.range((id, method.unwrap_or_default().into(), false, 0)..);
        let named = from.take_while(|timer| timer.0 == id && method.is_none_or(|method| *timer.1 == *method));
        for number in named.map(|timer| timer.3).collect::<Vec<_>>() {
            self.set_timer(number, None);
        }
    }

    /// Has a timer call another method or, given none, removes it. So does a method that repeats already, if the
    /// timer repeats too.
    pub(crate) fn redirect_timer(&mut self, number: u64, method: Option<Rc<str>>) {
        let timer = self.timers.all[&number].clone();
        let is_doubled = |method: &Rc<str>| {
            let repeating = |number| (timer.entity, method.clone(), true, number);
            timer.every.is_some()
                && self.timers.by_method.range(repeating(0)..=repeating(u64::MAX)).count() > 0
        };
        let method = method.filter(|method| !is_doubled(method));
        let callback = method.map(|method| Callback { method, args: timer.callback.args.clone() });
        self.set_timer(number, callback.map(|callback| Timer { callback, ..timer }));
    }

    /// Removes a due timer or, if it repeats, moves it to the next time in its phase.
    pub(crate) fn spend_timer(&mut self, number: u64) -> Callback {
        let timer = self.timers.all[&number].clone();
        let next = timer.every.map(|period| {
            let into_period = self.now.since(timer.due).as_micros() % period.as_micros();
            Timer { due: self.now + period - Duration::from_micros(into_period as u64), ..timer.clone() }
        });
        self.set_timer(number, next);
        timer.callback
    }

    fn set_timer(&mut self, number: u64, timer: Option<Timer>) {
        let old = self.swap_timer(number, timer);
        self.steps.push(Step::Timer(number, old.map(Box::new)));
    }

    pub(crate) fn swap_timer(&mut self, number: u64, timer: Option<Timer>) -> Option<Timer> {
        let key =
            |timer: &Timer| (timer.entity, timer.callback.method.clone(), timer.every.is_some(), number);
        let old = self.timers.all.remove(&number);
        if let Some(old) = &old {
            self.timers.queue.remove(&(old.due, number));
            self.timers.by_method.remove(&key(old));
            self.entity_mut(old.entity).timers -= 1;
        }
        if let Some(timer) = timer {
            self.timers.queue.insert((timer.due, number));
            self.timers.by_method.insert(key(&timer));
            self.timers.last_number = self.timers.last_number.max(number);
            self.entity_mut(timer.entity).timers += 1;
            self.timers.all.insert(number, timer);
        }
        old
    }
}
