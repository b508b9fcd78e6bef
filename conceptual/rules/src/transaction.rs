//! Runs handlers, and turns the steps of each one that succeeds into stored changes and work to do.

use std::mem;
use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};
use dee_model::value::Value;
use mlua::Lua;
use rand::Rng;
use smallvec::SmallVec;

use crate::Conceptual;
use crate::live::Outcome;
use crate::players::Topic;
use crate::runtime::{Failure, Run, Runtime};
use crate::state::{Callback, Cooldowns, Doing, Played, State, Step};
use dee_compiler::See;
use dee_store::{Kind, RowKey};

/// A handler, as the profile and the log name it.
#[derive(Clone, Copy)]
pub(crate) enum Handler<'a> {
    Method(EntityId, &'a str),
    Verb(EntityId, &'a str),
    /// A verb's `when`, which may only read.
    When(EntityId, &'a str),
    /// An actor's `may_act`, which likewise may only read.
    Veto(EntityId),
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
            Handler::When(id, _) | Handler::Veto(id) => (Some(id), true),
            Handler::Other(_) => (None, false),
        };
        let started = self.profile.begin(handler, &self.state.borrow());
        let run = Run { acting, read_only, seed: self.random.next_u64() };
        let (result, lines) = if !read_only && self.profile.tracer.wants(acting, self.now()) {
            let (result, lines) = dee_script::record(|| self.rules.run(&self.state, run, body));
            (result, Some(lines))
        } else {
            (self.rules.run(&self.state, run, body), None)
        };
        let fault = if let Err(Failure::Fault(fault)) = &result { Some(fault) } else { None };
        let name = self.profile.end(started, fault.is_some());
        self.log.collect(&mut self.state.borrow_mut());
        if let Some(fault) = fault {
            self.log.fault(&self.state.borrow(), &name, fault);
        }
        if !read_only || fault.is_some() {
            self.note_run(name, acting, result.as_ref().err(), lines);
        }
        self.accept_steps();
        result
    }

    /// Calls an entity's method as a transaction, and says why if that was undone.
    pub(crate) fn call_method(&mut self, id: EntityId, method: &str, args: &[Value]) -> Result<(), Failure> {
        self.transact(Handler::Method(id, method), |runtime, lua| runtime.call_saved(lua, id, method, args))
    }

    /// Calls one of the engine's handlers on an entity, if it exists and its class has it.
    pub(crate) fn notify(&mut self, id: EntityId, handler: &str, args: &[Value]) -> Result<(), Failure> {
        if self.handles(id, handler) { self.call_method(id, handler, args) } else { Ok(()) }
    }

    /// Has one of the engine's handlers called soon, and once, if an entity's class has it.
    pub(crate) fn notify_later(&mut self, id: EntityId, handler: &str, args: Vec<Value>) {
        if self.handles(id, handler) {
            self.backlog.push_call(id, Callback { method: handler.into(), args });
            self.journal.hurry();
        }
    }

    fn handles(&self, id: EntityId, handler: &str) -> bool {
        let state = self.state.borrow();
        let class = state.blueprint(id).and_then(|blueprint| blueprint.declared.class.as_ref());
        class.is_some_and(|class| class.methods.contains_key(handler))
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

    pub(crate) fn fire_next_timer(&mut self) {
        let now = self.now();
        let Some((number, id)) = self.state.borrow_mut().timers.take_due(now) else { return };
        if self.state.borrow().is_waiting(id) {
            self.waiting_timers.entry(id).or_default().push(number);
        } else if let Some(actor) = self.queues.take_ready_for(id) {
            // Verbs that have waited for an answer go before timers that have, or a busy timer would starve them.
            self.state.borrow_mut().timers.put_back(number);
            self.resume_verb(actor);
        } else {
            // It is spent first, so that it stays spent if its handler fails.
            let Callback { method, args } = self.change(|state| state.spend_timer(number));
            _ = self.call_method(id, &method, &args);
        }
    }

    /// Ends a timed verb that is due, or forgets a timeline or a cooldown that is over.
    pub(crate) fn keep_next_appointment(&mut self) {
        let now = self.now();
        let next = self.state.borrow().next_on_agenda().filter(|(due, _)| *due <= now);
        let Some((_, key @ RowKey(kind, first, second))) = next else { return };
        match kind {
            Kind::Doing => self.finish_doing(EntityId(first)),
            Kind::Playing => self.state.borrow_mut().expire::<Played>((first, second)),
            Kind::Cooldown => self.state.borrow_mut().expire::<Cooldowns>((first, second)),
            _ => unreachable!("a row of the kind {kind:?} is never due"),
        }
        // Clients know for themselves when these are over, so nothing waits for the commit.
        self.journal.mark_routine(key, now);
    }

    /// Ends the open transaction, keeping its steps.
    pub(crate) fn accept_steps(&mut self) {
        let mut steps = mem::take(&mut self.state.borrow_mut().steps);
        if steps.is_empty() {
            return;
        }
        self.store_fields(&steps);
        let calls_waiting = self.backlog.has_calls() || !self.departures.is_empty();
        let forgotten = self.state.borrow_mut().collect_graves(&steps, calls_waiting);
        forgotten.into_iter().for_each(|id| self.journal.mark(RowKey::of(Kind::Entity, id)));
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
                self.personal.news.extend(state.holder(id).map(|_| Topic::Held(id)));
                continue;
            };
            let slot = &blueprint.slots[slot];
            if slot.field.see != See::Nobody {
                self.subscriptions.changed(id, Some(&slot.name));
                self.personal.news.extend(state.holder(id).map(|_| Topic::Held(id)));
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
                self.review_creature(id);
            }
            Step::Destroyed(id, entity) => {
                self.waiting_timers.remove(&id);
                self.close_account(id);
                self.review_creature(id);
                entity.body.into_iter().for_each(|body| self.body_gone(id, &body));
            }
            Step::Embodied(id, old) => {
                old.into_iter().for_each(|body| self.body_gone(id, &body));
                self.body_made(id);
            }
            Step::Reseated(id, _) | Step::Presence(id, _) => {
                self.journal.mark(RowKey::of(Kind::Body, id));
                self.custody.review(id);
                self.follow_lifting(id);
                self.review_creature(id);
            }
            Step::Occupancy { body, .. } => self.journal.mark(RowKey::of(Kind::Body, body)),
            Step::Timer(number, _) => self.journal.mark(RowKey(Kind::Timer, number, 0)),
            Step::Request(id, number, _) => {
                self.journal.mark(RowKey(Kind::Request, id.0, number));
                self.custody.review(id);
                let mut state = self.state.borrow_mut();
                if !state.is_waiting(id) {
                    self.queues.release(id);
                    let timers = self.waiting_timers.remove(&id).unwrap_or_default();
                    timers.into_iter().for_each(|number| state.timers.put_back(number));
                    let actors = Vec::from_iter(state.doers(id).map(|(actor, _)| actor));
                    actors.into_iter().for_each(|actor| state.schedule::<Doing>((actor.0, 0), true));
                }
            }
            Step::Told(avatar, notice) => self.give_notice(avatar, Rc::unwrap_or_clone(notice)),
            Step::Rehomed(id, _) => self.journal.mark(RowKey::of(Kind::Entity, id)),
            Step::Placed(id, placement) => self.store_placement(id, Outcome::Stands(*placement)),
            Step::Entered(key, _) => self.follow_entry(key),
        }
    }

    fn follow_entry(&mut self, key @ RowKey(kind, first, second): RowKey) {
        self.journal.mark(key);
        let id = EntityId(first);
        if matches!(kind, Kind::Look | Kind::Playing | Kind::Doing) {
            self.subscriptions.outward_changed(id);
        }
        let topic = match kind {
            Kind::Held => return self.changed_hands(id),
            Kind::Instance => return self.follow_instance(WorldId(first)),
            Kind::Look => Topic::Held(id),
            Kind::Doing => Topic::Tether(id),
            Kind::Cooldown => Topic::Cooldowns(id, EntityId(second)),
            Kind::Question => Topic::Dialog(id),
            Kind::Panel => Topic::Panel(id),
            _ => return,
        };
        self.personal.news.insert(topic);
    }
}
