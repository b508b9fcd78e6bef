//! The Lua side of the rules: what a running handler can call.
//!
//! Lua holds nothing but ids. A [`Runtime`] joins one VM to the [`State`], and only while a transaction is
//! open, so the same state can be served by the rules' VM, by its successor and by a test's.

mod accounts;
mod calls;
mod channels;
mod doings;
mod handles;
mod holding;
mod lifecycle;
mod looks;
mod lookups;
mod members;
pub(crate) mod options;
mod place;
mod placements;
mod proxies;
mod requests;
mod screens;
mod speech;
mod tables;
mod text;
mod worlds;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use dee_model::ids::{EntityId, WorldId};
use dee_model::value::Value;
use dee_script::{Budget, Diagnostic, Sandbox, ScriptError};
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, Value as LuaValue, WeakLua};

pub(crate) use self::handles::Handle;
pub(crate) use self::lifecycle::{Birth, create, let_out};
use self::members::Members;
pub(crate) use self::place::{exactly, spawn_point};
pub(crate) use self::placements::{PlacementIndex, create_placed, instance_placements, place_of, rejoin};
use self::proxies::Proxies;
pub(crate) use self::requests::answer;
pub(crate) use self::screens::panel;
pub use self::screens::panel_value;
use crate::limits::{MAX_NESTED_HANDLERS, MAX_REQUESTS, MAX_SPAWNS};
use crate::state::{Schema, State};
use dee_compiler::{Content, Folder};

/// What calls cost, in the instructions that a budget counts, so that a loop of them stops in time.
const ACCESS_COST: u64 = 30;
const REQUEST_COST: u64 = 200;
const SPAWN_COST: u64 = 600;

/// The state, as the rules and their VMs share it.
pub(crate) type Shared = Rc<RefCell<State>>;

/// Why a handler was undone.
#[derive(Debug)]
pub(crate) enum Failure {
    /// It called `dee.refuse`.
    Refused(String),
    /// It raised an error, or spent its budget.
    Fault(Box<ScriptError>),
}

/// What the open handler has used, and may do.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// The entity whose handler it is.
    acting: Option<EntityId>,
    /// The actor whose verb has led to it.
    actor: Option<EntityId>,
    read_only: bool,
    spawns: u32,
    requests: u32,
    nesting: u32,
}

#[derive(Default)]
pub(crate) struct Runtime {
    state: RefCell<Option<Shared>>,
    scope: Cell<Scope>,
    /// Whether a script has asked for the state when there was none.
    missed_world: Cell<bool>,
    /// Kept apart from the error that carries it, so that `pcall` cannot swallow a refusal.
    refusal: RefCell<Option<String>>,
    /// Entities whose `on_destroy` is running.
    dying: RefCell<Vec<EntityId>>,
    /// Instances that are being destroyed.
    razing: RefCell<Vec<WorldId>>,
    speech: speech::Speech,
    members: Members,
    proxies: RefCell<Proxies>,
    proxy_metatable: OnceCell<mlua::Table>,
    lua: OnceCell<WeakLua>,
}

/// Adds the run-time half of the API to a VM that has yet to run a game's files.
pub(crate) fn install(sandbox: &Sandbox, dee: &mlua::Table) -> mlua::Result<()> {
    let (lua, runtime) = (sandbox.lua(), Rc::new(Runtime::default()));
    _ = runtime.lua.set(lua.weak());
    sandbox.set_host(handles::Host(runtime.clone()));
    members::install(lua, &runtime)?;
    tables::install(lua, &runtime)?;
    calls::install(lua, &runtime, dee)?;
    lookups::install(lua, &runtime, dee)?;
    worlds::install(lua, &runtime, dee)?;
    doings::install(lua, &runtime, dee)?;
    channels::install(lua, &runtime, dee)?;
    accounts::install(lua, &runtime, dee)?;
    text::install(lua, &runtime, dee)?;
    lua.set_app_data(runtime);
    Ok(())
}

impl Runtime {
    /// Makes a Lua function of a Rust one.
    fn function<A: FromLuaMulti, R: IntoLuaMulti>(
        self: &Rc<Self>,
        lua: &Lua,
        call: impl Fn(&Self, &Lua, A) -> mlua::Result<R> + 'static,
    ) -> mlua::Result<Function> {
        let runtime = self.clone();
        lua.create_function(move |lua, args| {
            dee_script::charge(ACCESS_COST)?;
            call(&runtime, lua, args)
        })
    }

    fn lua(&self) -> Lua {
        self.lua.get().expect("set when the runtime was installed").upgrade()
    }

    /// Looks at the state. `look` must not run Lua.
    pub(crate) fn read<R>(&self, look: impl FnOnce(&State) -> Result<R, String>) -> mlua::Result<R> {
        let state = self.state.borrow();
        look(&state.as_ref().ok_or_else(|| self.no_world())?.borrow()).map_err(mlua::Error::RuntimeError)
    }

    /// Changes the state. `change` must not run Lua.
    pub(crate) fn write<R>(&self, change: impl FnOnce(&mut State) -> Result<R, String>) -> mlua::Result<R> {
        if self.scope.get().read_only {
            return Err(mlua::Error::runtime(
                "a verb's `when`, `may_act` and a migration are read-only, so they cannot change the world",
            ));
        }
        let state = self.state.borrow();
        change(&mut state.as_ref().ok_or_else(|| self.no_world())?.borrow_mut())
            .map_err(mlua::Error::RuntimeError)
    }

    /// Runs part of a handler for an actor, who will be told if the answer to a request made in it is refused.
    pub(crate) fn for_actor<R>(&self, actor: Option<EntityId>, call: impl FnOnce() -> R) -> R {
        let outer = self.scope.get().actor;
        self.scope.update(|scope| Scope { actor, ..scope });
        let result = call();
        self.scope.update(|scope| Scope { actor: outer, ..scope });
        result
    }

    fn no_world(&self) -> mlua::Error {
        self.missed_world.set(true);
        mlua::Error::runtime(
            "there is no world here: entities can be used in a handler, but not while files load",
        )
    }

    /// The world of the acting entity.
    fn here(&self, state: &State) -> WorldId {
        self.scope.get().acting.map_or(WorldId::MAIN, |id| state.world_of(id))
    }

    fn count_spawn(&self) -> mlua::Result<()> {
        self.scope.update(|scope| Scope { spawns: scope.spawns + 1, ..scope });
        dee_script::charge(SPAWN_COST)?;
        self.check_budget()
    }

    fn count_request(&self) -> mlua::Result<()> {
        self.scope.update(|scope| Scope { requests: scope.requests + 1, ..scope });
        dee_script::charge(REQUEST_COST)?;
        self.check_budget()
    }

    fn check_budget(&self) -> mlua::Result<()> {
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

    /// Forgets a refusal that the script has caught.
    pub(crate) fn forgive(&self) {
        self.refusal.take();
    }
}

/// One content version's VM, ready to run handlers.
pub(crate) struct Vm {
    pub(crate) content: Content,
    pub(crate) runtime: Rc<Runtime>,
    /// Whether table proxies outlive a transaction, as a test's variables do.
    lasting: bool,
}

/// What a handler is run with.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) acting: Option<EntityId>,
    pub(crate) read_only: bool,
    /// For `dee.random`.
    pub(crate) seed: u64,
}

impl Vm {
    pub(crate) fn load(folder: &Folder) -> Result<Self, Vec<Diagnostic>> {
        Content::load(folder, &install).map(|content| Self::new(content, false))
    }

    /// The same, with a pause after each file.
    pub(crate) async fn load_in_steps(folder: Folder) -> Result<Self, Vec<Diagnostic>> {
        Content::load_in_steps(&folder, &install).await.map(|content| Self::new(content, false))
    }

    pub(crate) fn load_with_tests(folder: &Folder) -> Result<Self, Vec<Diagnostic>> {
        Content::load_with_tests(folder, &install).map(|content| Self::new(content, true))
    }

    fn new(content: Content, lasting: bool) -> Self {
        let runtime = content.sandbox.lua().remove_app_data().expect("`install` left it there");
        Self { content, runtime, lasting }
    }

    /// Learns the numbers that a store gives to this content's types.
    pub(crate) fn bind(&self, schema: &Schema) {
        self.runtime.members.bind(&self.content, schema);
    }

    /// Forgets the tables that earlier transactions touched.
    pub(crate) fn forget_tables(&self) {
        self.runtime.proxies.borrow_mut().clear();
    }

    /// Runs Lua with a handler's budget and no world. It gives nothing if that fails or asks for the world, so a
    /// result depends on its arguments alone.
    pub(crate) fn run_alone<R>(&self, seed: u64, handler: impl FnOnce(&Lua) -> mlua::Result<R>) -> Option<R> {
        let (runtime, sandbox) = (&*self.runtime, &self.content.sandbox);
        runtime.scope.set(Scope { read_only: true, ..Scope::default() });
        runtime.missed_world.set(false);
        sandbox.seed_random(seed);
        let result = sandbox.run(Budget::HANDLER, || handler(sandbox.lua()));
        let is_refused = runtime.refusal.take().is_some();
        result.ok().filter(|_| !is_refused && !runtime.missed_world.get())
    }

    /// Runs one handler within its budget. If it fails, every step that it took is undone.
    pub(crate) fn run<R>(
        &self,
        state: &Shared,
        run: Run,
        handler: impl FnOnce(&Runtime, &Lua) -> mlua::Result<R>,
    ) -> Result<R, Failure> {
        let (runtime, sandbox) = (&*self.runtime, &self.content.sandbox);
        let mark = state.borrow().steps.len();
        runtime.state.replace(Some(state.clone()));
        runtime.scope.set(Scope { acting: run.acting, read_only: run.read_only, ..Scope::default() });
        runtime.speech.begin();
        sandbox.seed_random(run.seed);
        let result = sandbox.run(Budget::HANDLER, || {
            let result = handler(runtime, sandbox.lua())?;
            runtime.check_budget().map(|()| result)
        });
        runtime.state.take();
        if !self.lasting {
            self.forget_tables();
        }
        let result = match (result, runtime.refusal.take()) {
            (Ok(result), None) => return Ok(result),
            (Err(fault), refusal) if refusal.is_none() || fault.over_budget || self.lasting => {
                Failure::Fault(Box::new(fault))
            }
            (_, reason) => Failure::Refused(reason.unwrap_or_default()),
        };
        state.borrow_mut().undo_to(mark);
        Err(result)
    }
}

/// Arguments for a method.
fn arguments(lua: &Lua, values: &[Value]) -> mlua::Result<Vec<LuaValue>> {
    values.iter().map(|value| dee_script::to_lua(lua, value)).collect()
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(reason) => write!(f, "refused: {reason}"),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}
