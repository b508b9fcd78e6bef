//! What every binding needs: the state of the open transaction, and the running handler's scope and budget.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};
use dee_script::charge;
use mlua::{Lua, WeakLua};

use super::handles::Handle;
use crate::limits::{MAX_NESTED_HANDLERS, MAX_REQUESTS, MAX_SPAWNS};
use crate::state::{Read, RuleError, State, VerbPoses};

// What calls cost, in the instructions that a budget counts, so that a loop of them stops in time.
pub(super) const ACCESS_COST: u64 = 30;
pub(super) const REQUEST_COST: u64 = 200;
pub(super) const SPAWN_COST: u64 = 600;
/// For each item of a list that is returned.
pub(super) const ITEM_COST: u64 = 8;

/// The state, as the rules and their VMs share it.
pub(crate) type SharedState = Rc<RefCell<State>>;

#[derive(Clone, Copy, Default)]
struct Scope {
    /// The entity whose handler is running.
    acting: Option<EntityId>,
    /// The actor whose verb has led to it.
    actor: Option<EntityId>,
    read_only: bool,
    spawns: u32,
    requests: u32,
    nesting: u32,
}

pub(crate) struct HandlerContext {
    lua: WeakLua,
    /// Set only while a handler runs.
    state: RefCell<Option<SharedState>>,
    scope: Cell<Scope>,
    /// Those of the verb that is running, if one is.
    poses: Cell<VerbPoses>,
    /// Whether the script has asked for the state when there was none.
    needed_state: Cell<bool>,
    /// Kept apart from the error that carries it, so that `pcall` cannot swallow a refusal.
    refusal: RefCell<Option<String>>,
}

impl HandlerContext {
    pub(super) fn new(lua: &Lua) -> Self {
        let (state, scope, poses, needed_state, refusal) = Default::default();
        Self { lua: lua.weak(), state, scope, poses, needed_state, refusal }
    }

    pub(super) fn open(&self, state: Option<SharedState>, acting: Option<EntityId>, read_only: bool) {
        self.state.replace(state);
        self.scope.set(Scope { acting, read_only, ..Scope::default() });
        self.needed_state.set(false);
    }

    /// Ends the handler, and returns its refusal if it made one.
    pub(super) fn close(&self) -> Option<String> {
        self.state.take();
        self.refusal.take()
    }

    pub(super) fn needed_state(&self) -> bool {
        self.needed_state.get()
    }

    pub(super) fn lua(&self) -> Lua {
        self.lua.upgrade()
    }

    /// `read` must not run Lua.
    pub(crate) fn read<R>(&self, read: impl FnOnce(&State) -> Result<R, RuleError>) -> mlua::Result<R> {
        let state = self.state.borrow();
        Ok(read(&state.as_ref().ok_or_else(|| self.no_state())?.borrow())?)
    }

    /// Notes what a script is about to read, in case it is drawing a screen.
    pub(super) fn note(&self, reads: impl IntoIterator<Item = Read>) -> mlua::Result<()> {
        self.read(|state| {
            state.reads.note_all(reads);
            Ok(())
        })
    }

    /// `change` must not run Lua.
    pub(crate) fn write<R>(
        &self,
        change: impl FnOnce(&mut State) -> Result<R, RuleError>,
    ) -> mlua::Result<R> {
        if self.scope.get().read_only {
            return Err(mlua::Error::runtime(
                "a verb's `when`, `may_act`, a screen's `draw` and a migration are read-only, so they cannot change the world",
            ));
        }
        let state = self.state.borrow();
        Ok(change(&mut state.as_ref().ok_or_else(|| self.no_state())?.borrow_mut())?)
    }

    /// Undoes a call that fails halfway, since the script may catch the error and go on.
    pub(super) fn atomically<R>(&self, call: impl FnOnce() -> mlua::Result<R>) -> mlua::Result<R> {
        let mark = self.write(|state| Ok(state.undo.len()))?;
        call().inspect_err(|_| self.state.borrow().iter().for_each(|state| state.borrow_mut().undo_to(mark)))
    }

    /// Entities as a Lua list, charged by the item.
    pub(super) fn list(
        &self,
        lua: &Lua,
        entities: impl FnOnce(&State) -> Result<Vec<EntityId>, RuleError>,
    ) -> mlua::Result<mlua::Table> {
        let entities = self.read(entities)?;
        charge(entities.len() as u64 * ITEM_COST)?;
        lua.create_sequence_from(entities.into_iter().map(Handle::Entity))
    }

    /// Prints a line to the rules' log. A read-only handler may, and so may a file as it loads.
    pub(super) fn print(&self, line: String) {
        match &*self.state.borrow() {
            Some(state) => state.borrow_mut().printed.push(line),
            None => tracing::info!(target: "rules", "{line}"),
        }
    }

    pub(super) fn acting(&self) -> Option<EntityId> {
        self.scope.get().acting
    }

    pub(super) fn actor(&self) -> Option<EntityId> {
        self.scope.get().actor
    }

    /// The world of the acting entity.
    pub(super) fn current_world(&self, state: &State) -> WorldId {
        self.acting().map_or(WorldId::MAIN, |id| state.locations.world_of(id))
    }

    /// Runs part of a handler for an actor, who will be told if the answer to a request made in it is refused.
    pub(crate) fn for_actor<R>(&self, actor: Option<EntityId>, call: impl FnOnce() -> R) -> R {
        let outer = self.actor();
        self.scope.update(|scope| Scope { actor, ..scope });
        let result = call();
        self.scope.update(|scope| Scope { actor: outer, ..scope });
        result
    }

    pub(super) fn poses(&self) -> VerbPoses {
        self.poses.get()
    }

    /// Runs one of a verb's handlers, with what `dee.poses` is to give.
    pub(crate) fn with_poses<R>(&self, poses: VerbPoses, call: impl FnOnce() -> R) -> R {
        let outer = self.poses.replace(poses);
        let result = call();
        self.poses.set(outer);
        result
    }

    /// Runs a handler from inside another, with its own entity as the acting one.
    pub(super) fn acting_as(
        &self,
        id: EntityId,
        call: impl FnOnce() -> mlua::Result<()>,
    ) -> mlua::Result<()> {
        let Scope { acting, nesting, .. } = self.scope.get();
        self.scope.update(|scope| Scope { acting: Some(id), nesting: nesting + 1, ..scope });
        let result = self.check_budget().and_then(|()| call());
        self.scope.update(|scope| Scope { acting, nesting, ..scope });
        result
    }

    pub(super) fn count_spawn(&self) -> mlua::Result<()> {
        self.scope.update(|scope| Scope { spawns: scope.spawns + 1, ..scope });
        charge(SPAWN_COST)?;
        self.check_budget()
    }

    pub(super) fn count_request(&self) -> mlua::Result<()> {
        self.scope.update(|scope| Scope { requests: scope.requests + 1, ..scope });
        charge(REQUEST_COST)?;
        self.check_budget()
    }

    pub(super) fn check_budget(&self) -> mlua::Result<()> {
        let Scope { spawns, requests, nesting, .. } = self.scope.get();
        let spent = if spawns > MAX_SPAWNS {
            format!("{MAX_SPAWNS} spawns")
        } else if requests > MAX_REQUESTS {
            format!("{MAX_REQUESTS} requests, timers and told lines")
        } else if nesting > MAX_NESTED_HANDLERS {
            format!("{MAX_NESTED_HANDLERS} nested calls of on_spawn, on_destroy and the like")
        } else {
            return Ok(());
        };
        Err(mlua::Error::runtime(format!("the handler is over its budget of {spent}")))
    }

    /// Refuses the handler, and returns the error that ends it.
    pub(super) fn refuse(&self, reason: String) -> mlua::Error {
        let error = mlua::Error::runtime(format!("refused: {reason}"));
        self.refusal.borrow_mut().get_or_insert(reason);
        error
    }

    /// Forgets a refusal that the script has caught.
    pub(crate) fn clear_refusal(&self) {
        self.refusal.take();
    }

    fn no_state(&self) -> mlua::Error {
        self.needed_state.set(true);
        mlua::Error::runtime(
            "there is no world here: entities can be used in a handler, but not while files load",
        )
    }
}
