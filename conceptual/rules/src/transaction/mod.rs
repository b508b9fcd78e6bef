//! Runs handlers, one transaction at a time.
//!
//! A handler that fails is undone. The steps of one that succeeds become rows in the [`Journal`], and [`Effects`] that
//! the other parts apply. Every part above this one is handed [`Transactions`], by the name `tx`.

mod backlog;
mod effects;
mod handler;
mod journal;
mod log;
mod profile;
mod steps;
mod tracer;
mod watchers;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::accounts::StaffLog;
use dee_client_protocol::message::Notice;
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_script::Frame;
use dee_store::{RowKey, RowKind};
use mlua::{Lua, MultiValue};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::backlog::Backlog;
pub(crate) use self::backlog::Task;
use self::effects::Effects;
pub(crate) use self::effects::{
    BodyEffect, ClientEffect, PlacementEffect, PrivateTopic, ScatterEffect, SessionEffect, TimerEffect,
};
pub(crate) use self::handler::Handler;
pub(crate) use self::journal::Journal;
use self::log::Log;
pub(crate) use self::profile::Profile;
use self::tracer::Tracer;
pub(crate) use self::watchers::ViewId;
use self::watchers::Watchers;
use crate::runtime::{Failure, RunOptions, Runtime, SharedState, Vm, options};
use crate::state::{Callback, State};

/// The world's state, and the means to change it durably.
pub(crate) struct Transactions {
    pub(crate) state: SharedState,
    pub(crate) journal: Journal,
    pub(crate) backlog: Backlog,
    pub(crate) effects: Effects,
    pub(crate) log: Log,
    pub(crate) watchers: Watchers,
    vm: Rc<Vm>,
    random: Pcg64Mcg,
    profile: Profile,
    tracer: Tracer,
}

impl Transactions {
    pub(crate) fn new(vm: Rc<Vm>, journal: Journal, seed: u64) -> Self {
        let (state, backlog, effects, log, watchers, profile, tracer) = Default::default();
        Self {
            state,
            journal,
            backlog,
            effects,
            log,
            watchers,
            vm,
            random: Pcg64Mcg::seed_from_u64(seed),
            profile,
            tracer,
        }
    }

    pub(crate) fn now(&self) -> Time {
        self.state.borrow().now
    }

    pub(crate) fn set_now(&mut self, now: Time) {
        let mut state = self.state.borrow_mut();
        state.now = state.now.max(now);
    }

    pub(crate) fn catalog(&self) -> Arc<Catalog> {
        self.state.borrow().schema().catalog.clone()
    }

    /// The live content's VM.
    pub(crate) fn vm(&self) -> &Rc<Vm> {
        &self.vm
    }

    pub(crate) fn set_vm(&mut self, vm: Rc<Vm>) {
        self.vm = vm;
    }

    /// A seed for one handler's `dee.random`.
    pub(crate) fn next_seed(&mut self) -> u64 {
        self.random.next_u64()
    }

    pub(crate) fn profile(&self) -> &Profile {
        &self.profile
    }

    pub(crate) fn set_stopwatch(&mut self, stopwatch: Box<dyn Fn() -> Duration>) {
        self.profile.set_stopwatch(stopwatch);
    }

    pub(crate) fn tracer(&self) -> &Tracer {
        &self.tracer
    }

    pub(crate) fn tracer_mut(&mut self) -> &mut Tracer {
        &mut self.tracer
    }

    /// Runs one handler as a transaction, and reports an error in it.
    pub(crate) fn run<R>(
        &mut self,
        handler: Handler,
        body: impl FnOnce(&Runtime, &Lua) -> mlua::Result<R>,
    ) -> Result<R, Failure> {
        let (acting, read_only) = match handler {
            Handler::Method(id, _) | Handler::Verb(id, _) => (Some(id), false),
            Handler::When(id, _) | Handler::Veto(id) | Handler::Draw(id, _) => (Some(id), true),
            Handler::Other(_) => (None, false),
        };
        let started = self.profile.begin(handler, &self.state.borrow());
        let (result, lines) = self.execute(acting, read_only, body);
        let fault = if let Err(Failure::Fault(fault)) = &result { Some(fault) } else { None };
        let name = self.profile.end(started, fault.is_some());
        self.log.collect(&mut self.state.borrow_mut());
        if let Some(fault) = fault {
            self.log.script_error(&self.state.borrow(), &name, fault);
        }
        if !read_only || fault.is_some() {
            self.tracer.record(&self.state.borrow(), name, acting, result.as_ref().err(), lines);
        }
        self.accept_steps();
        result
    }

    /// Runs a chunk of Lua as one transaction, and gives what it returned and printed. An error in it goes to the
    /// caller, and not to the log. `audit` runs in the same transaction, whether or not the chunk has failed.
    pub(crate) fn eval(
        &mut self,
        source: &str,
        audit: impl FnOnce(&mut State),
    ) -> Result<(Vec<Value>, Vec<String>), Failure> {
        let chunk = self.vm.content.sandbox.compile_eval(source);
        let (result, lines) = self.execute(None, false, |_, lua| {
            let returned: MultiValue = chunk.map_err(mlua::Error::external)?.call(())?;
            returned.iter().map(|value| options::to_value(lua, value)).collect::<mlua::Result<Vec<_>>>()
        });
        let mut state = self.state.borrow_mut();
        self.tracer.record(&state, "an eval".into(), None, result.as_ref().err(), lines);
        audit(&mut state);
        let printed = state.printed.clone();
        self.log.collect(&mut state);
        drop(state);
        self.accept_steps();
        Ok((result?, printed))
    }

    /// Runs Lua, and also gives the lines that it ran if the tracer wants them.
    fn execute<R>(
        &mut self,
        acting: Option<EntityId>,
        read_only: bool,
        body: impl FnOnce(&Runtime, &Lua) -> mlua::Result<R>,
    ) -> (Result<R, Failure>, Option<Vec<Frame>>) {
        let run = RunOptions { acting, read_only, seed: self.next_seed() };
        if !read_only && self.tracer.wants(acting, self.now()) {
            let (result, lines) = dee_script::record_lines(|| self.vm.run(&self.state, run, body));
            (result, Some(lines))
        } else {
            (self.vm.run(&self.state, run, body), None)
        }
    }

    /// Calls an entity's method as a transaction, and says why if that was undone.
    pub(crate) fn call_method(&mut self, id: EntityId, method: &str, args: &[Value]) -> Result<(), Failure> {
        self.run(Handler::Method(id, method), |runtime, lua| {
            runtime.classes.call_saved(lua, id, method, args)
        })
    }

    /// Calls one of the engine's handlers on an entity, if it exists and its class has it.
    pub(crate) fn notify(&mut self, id: EntityId, handler: &str, args: &[Value]) -> Result<(), Failure> {
        if self.handles(id, handler) { self.call_method(id, handler, args) } else { Ok(()) }
    }

    /// Has one of the engine's handlers called soon, and once, if an entity's class has it.
    pub(crate) fn notify_later(&mut self, id: EntityId, handler: &str, args: Vec<Value>) {
        if self.handles(id, handler) {
            self.backlog.push_call(id, Callback { method: handler.into(), args });
            self.journal.make_urgent();
        }
    }

    fn handles(&self, id: EntityId, handler: &str) -> bool {
        let state = self.state.borrow();
        let class = state.entities.blueprint(id).and_then(|blueprint| blueprint.declared.class.as_ref());
        class.is_some_and(|class| class.methods.contains_key(handler))
    }

    /// Makes a change of the engine's own, as a transaction that cannot fail.
    pub(crate) fn change<R>(&mut self, change: impl FnOnce(&mut State) -> R) -> R {
        let result = change(&mut self.state.borrow_mut());
        self.accept_steps();
        result
    }

    /// Destroys an entity that has to go, whether or not its `on_destroy` works.
    pub(crate) fn force_destroy(&mut self, id: EntityId) {
        if self.state.borrow().entities.get(id).is_some()
            && self
                .run(Handler::Method(id, "on_destroy"), |runtime, _| runtime.lifecycle.destroy(id))
                .is_err()
        {
            self.change(|state| state.destroy(id));
        }
    }

    /// Makes a change to an entity for the console, as [`Self::change`] does, and lists it among its transactions.
    pub(crate) fn change_entity<E>(
        &mut self,
        id: EntityId,
        what: &str,
        change: impl FnOnce(&mut State) -> Result<(), E>,
    ) -> Result<(), E> {
        let result = change(&mut self.state.borrow_mut());
        if result.is_ok() {
            self.tracer.record(&self.state.borrow(), what.into(), Some(id), None, None);
        }
        self.accept_steps();
        result
    }

    pub(crate) fn audit(&mut self, by: &str, subject: &str, action: &str) {
        self.change(|state| state.accounts_mut().log(StaffLog::Audit, by, subject, action));
    }

    /// Sends a player a line, after those that the transactions so far have told it.
    pub(crate) fn tell(&mut self, avatar: EntityId, line: &str) {
        self.effects.sessions.push(SessionEffect::Notice(avatar, Notice::Tell(line.to_owned())));
    }

    /// Has the gateway of an avatar, or the brain node of a creature, told where its body is.
    pub(crate) fn report_position(&mut self, id: EntityId) {
        self.effects.clients.push(ClientEffect::PresenceChanged(id));
        let state = self.state.borrow();
        if let Some(body) =
            state.entities.body(id).filter(|_| state.entities.get(id).is_some_and(|entity| entity.avatar))
        {
            self.effects.sessions.push(SessionEffect::Located(
                id,
                body.record.world,
                body.record.pose.position,
            ));
        }
    }

    /// The screens and signs that have read something that has changed since.
    pub(crate) fn take_stale_views(&mut self) -> BTreeSet<ViewId> {
        let state = &mut *self.state.borrow_mut();
        state.locations.take_moved().into_iter().for_each(|id| self.watchers.moved(state, id));
        self.watchers.take_stale()
    }

    /// Ends the open transaction, keeping its steps.
    pub(crate) fn accept_steps(&mut self) {
        let state = &mut *self.state.borrow_mut();
        if state.undo.is_empty() {
            return;
        }
        let mut taken = state.undo.take();
        self.watchers.follow(&taken, state);
        steps::store_fields(&taken, state, &mut self.journal, &mut self.effects);
        // A handler that is owed, or is about to be, may be given an entity that has been destroyed.
        let handlers_owed =
            self.backlog.has_calls() || self.backlog.has_departures() || !self.effects.bodies.is_empty();
        for id in state.collect_tombstones(&taken, handlers_owed) {
            self.journal.mark(RowKey::of(RowKind::Entity, id));
        }
        for step in taken.drain(..) {
            steps::record(step, state, &mut self.journal, &mut self.effects);
        }
        taken.shrink_to(64);
        state.undo.put_back(taken);
    }
}
