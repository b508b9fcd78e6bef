//! Runs handlers, and turns the steps of each one that succeeds into stored changes and work to do.

use std::mem;

use dee_protocol::ids::EntityId;
use dee_protocol::value::Value;
use mlua::{Lua, MultiValue};
use rand::Rng;
use smallvec::SmallVec;

use crate::Conceptual;
use crate::content::See;
use crate::runtime::{self, Failure, Handle, Run, Runtime};
use crate::state::{Callback, State, Step};
use crate::store::{Kind, RowKey};

/// Timers fired before the rules look at their messages again.
const TIMERS_PER_WAKE: usize = 1000;

/// A handler, as the profile and the log name it.
#[derive(Clone, Copy)]
pub(crate) enum Handler<'a> {
    Method(EntityId, &'a str),
    Verb(EntityId, &'a str),
    /// A verb's `when`, which may only read.
    When(EntityId, &'a str),
    /// Code that belongs to no entity that exists.
    Other(&'a str),
}

impl Conceptual {
    /// Runs one handler as a transaction, and reports an error in it.
    pub(crate) fn transact<R>(
        &mut self,
        handler: Handler,
        body: impl FnOnce(&Runtime, &Lua) -> mlua::Result<R>,
    ) -> Result<R, Failure> {
        let (acting, read_only) = match handler {
            Handler::Method(id, _) | Handler::Verb(id, _) => (Some(id), false),
            Handler::When(id, _) => (Some(id), true),
            Handler::Other(_) => (None, false),
        };
        let started = self.profile.begin(handler, &self.state.borrow());
        let result =
            self.rules.run(&self.state, Run { acting, read_only, seed: self.random.next_u64() }, body);
        let fault = if let Err(Failure::Fault(fault)) = &result { Some(fault) } else { None };
        let name = self.profile.end(started, fault.is_some());
        self.log.collect(&mut self.state.borrow_mut());
        if let Some(fault) = fault {
            self.log.fault(self.state.borrow().now, name, fault);
        }
        self.accept_steps();
        result
    }

    /// Calls an entity's method as a transaction, and says why if that was undone.
    pub(crate) fn call_method(&mut self, id: EntityId, method: &str, args: &[Value]) -> Result<(), Failure> {
        self.transact(Handler::Method(id, method), |runtime, lua| {
            // A timer or a request may have named a method that a reload has since removed.
            let function = match runtime.method(id, method)? {
                Some(function) => function,
                None => return runtime.read(|state| state.check_method(id, method)),
            };
            function.call((Handle::Entity(id), MultiValue::from_vec(runtime::arguments(lua, args)?)))
        })
    }

    /// Calls one of the engine's handlers on an entity, if it exists and its class has it.
    pub(crate) fn notify(&mut self, id: EntityId, handler: &str, args: &[Value]) -> Result<(), Failure> {
        let handles =
            |state: &State| Some(state.blueprint(id)?.declared.class.as_ref()?.methods.contains_key(handler));
        if handles(&self.state.borrow()) == Some(true) { self.call_method(id, handler, args) } else { Ok(()) }
    }

    /// Makes a change of the engine's own, as a transaction that cannot fail.
    pub(crate) fn change<R>(&mut self, change: impl FnOnce(&mut State) -> R) -> R {
        let result = change(&mut self.state.borrow_mut());
        self.accept_steps();
        result
    }

    /// Destroys an entity that has to go, whether or not its `on_destroy` works.
    pub(crate) fn destroy_anyway(&mut self, id: EntityId) {
        if self.state.borrow().get(id).is_some()
            && self.transact(Handler::Method(id, "on_destroy"), |runtime, _| runtime.destroy(id)).is_err()
        {
            self.change(|state| state.destroy(id));
        }
    }

    pub(crate) fn fire_timers(&mut self) {
        let now = self.now();
        for _ in 0..TIMERS_PER_WAKE {
            let Some((number, id)) = self.state.borrow_mut().timers.take_due(now) else { return };
            if self.state.borrow().is_waiting(id) {
                self.waiting_timers.entry(id).or_default().push(number);
                continue;
            }
            // It is spent first, so that it stays spent if its handler fails.
            let Callback { method, args } = self.change(|state| state.spend_timer(number));
            let result = self.call_method(id, &method, &args);
            self.report_departures();
            if matches!(result, Err(Failure::Fault(fault)) if fault.over_budget) {
                return;
            }
        }
    }

    /// Ends the open transaction, keeping its steps.
    pub(crate) fn accept_steps(&mut self) {
        let mut steps = mem::take(&mut self.state.borrow_mut().steps);
        if steps.is_empty() {
            return;
        }
        self.store_fields(&steps);
        for step in steps.drain(..) {
            self.follow(step);
        }
        steps.shrink_to(64);
        self.state.borrow_mut().steps = steps;
    }

    /// Logs each field once, however often it was written, and only the edits that nothing larger covers.
    fn store_fields(&mut self, steps: &[Step]) {
        const WHOLE: usize = usize::MAX;
        let written = steps.iter().filter_map(|step| match *step {
            Step::Spawned(id) | Step::Destroyed(id, _) | Step::Rewrote(id, _) => Some((id, WHOLE)),
            Step::Wrote { entity, slot, .. } => Some((entity, slot)),
            _ => None,
        });
        let mut written: SmallVec<[_; 8]> = written.collect();
        written.sort_unstable();
        written.dedup();
        let state = self.state.borrow();
        let covered = |id, slot| written.binary_search(&(id, slot)).is_ok();
        let edits = steps.iter().filter_map(|step| match step {
            Step::Edited { entity, slot, change } if !covered(*entity, *slot) => {
                Some((*entity, *slot, Some(change)))
            }
            _ => None,
        });
        for (id, slot, edit) in edits.chain(written.iter().map(|&(id, slot)| (id, slot, None))) {
            let (Some(entity), Some(blueprint), false) =
                (state.get(id), state.blueprint(id), covered(id, WHOLE))
            else {
                self.journal.mark(RowKey::of(Kind::Entity, id));
                self.subscriptions.changed(id, None);
                continue;
            };
            let slot = &blueprint.slots[slot];
            if slot.field.see != See::Nobody {
                self.subscriptions.changed(id, Some(&slot.name));
            }
            match (edit, entity.written(&slot.name)) {
                _ if !slot.field.save => {}
                (Some(edit), _) => self.journal.changes().edit(id, &slot.name, &edit.path, &edit.redo),
                (None, Some(value)) => self.journal.changes().write(id, &slot.name, value),
                (None, None) => self.journal.mark(RowKey::of(Kind::Entity, id)),
            }
        }
    }

    fn follow(&mut self, step: Step) {
        match step {
            Step::Wrote { .. } | Step::Edited { .. } | Step::Rewrote(..) => {}
            Step::Spawned(id) => {
                let avatar = self.state.borrow().get(id).map(|entity| entity.avatar);
                if avatar == Some(true) {
                    self.open_account(id);
                }
                self.body_made(id);
            }
            Step::Destroyed(id, entity) => {
                self.waiting_timers.remove(&id);
                self.close_account(id);
                entity.body.into_iter().for_each(|body| self.body_gone(id, &body));
            }
            Step::Embodied(id, old) => {
                old.into_iter().for_each(|body| self.body_gone(id, &body));
                self.body_made(id);
            }
            Step::Reseated(id, _) | Step::Presence(id, _) => {
                self.journal.mark(RowKey::of(Kind::Body, id));
                self.custody.review(id);
            }
            Step::Occupancy { body, .. } => self.journal.mark(RowKey::of(Kind::Body, body)),
            Step::Timer(number, _) => self.journal.mark(RowKey(Kind::Timer, number, 0)),
            Step::Request(id, number, _) => {
                self.journal.mark(RowKey(Kind::Request, id.0, number));
                self.custody.review(id);
                let mut state = self.state.borrow_mut();
                if !state.is_waiting(id) {
                    let timers = self.waiting_timers.remove(&id).unwrap_or_default();
                    timers.into_iter().for_each(|number| state.timers.put_back(number));
                }
            }
            Step::Told(avatar, line) => self.tell(avatar, &line),
        }
    }
}
