//! The Lua side of the rules: what a running handler can call.
//!
//! Lua holds nothing but ids. A VM is joined to the state only while a handler runs, so the same state can be served
//! by the rules' VM, by its successor and by a test's.
//!
//! Each topic's module has a `bind` function that lists its Lua names. A new Lua function is a line there and a Rust
//! function below it. A new topic also needs a line in [`install`].

mod accounts;
mod bindings;
mod body_settings;
mod cameras;
mod channels;
mod classes;
mod context;
mod entities;
mod handles;
mod holding;
mod host;
mod land;
mod lifecycle;
mod looks;
mod lookups;
mod members;
mod messages;
mod mounts;
mod open_screens;
pub(crate) mod options;
mod place;
mod placements;
mod poses;
mod print;
mod proxies;
mod requests;
mod screens;
mod scripts;
mod services;
mod sky;
mod speech;
mod tables;
mod teams;
mod text;
mod timed_verbs;
mod timers;
mod typed_text;
mod widgets;
mod worlds;

use std::fmt;
use std::rc::Rc;

use dee_compiler::{Content, Folder};
use dee_model::ids::EntityId;
use dee_script::{Budget, Diagnostic, Sandbox, ScriptError};
use mlua::Lua;
use mlua::state::{GcGenParams, GcMode};

use self::bindings::Bindings;
pub(crate) use self::body_settings::value_of as setting_value;
use self::classes::Classes;
use self::context::HandlerContext;
pub(crate) use self::context::SharedState;
pub(crate) use self::handles::Handle;
use self::host::Host;
pub(crate) use self::land::{sculpted, take_brush};
use self::lifecycle::Lifecycle;
pub(crate) use self::place::take_pose_keys;
pub(crate) use self::placements::{PlacementIndex, create_placed, instance_placements, place_of, rejoin};
pub(crate) use self::requests::answer;
pub(crate) use self::screens::panel;
pub use self::screens::panel_value;
use self::speech::Speech;
use self::tables::FieldTables;
use self::timed_verbs::TimedVerbs;
pub(crate) use self::widgets::{DrawMemo, Drawing, Subject, draw};
use crate::state::Schema;

/// The parts of one VM's API that the engine calls too.
pub(crate) struct Runtime {
    pub(crate) context: Rc<HandlerContext>,
    pub(crate) classes: Rc<Classes>,
    pub(crate) speech: Rc<Speech>,
    pub(crate) timed_verbs: Rc<TimedVerbs>,
    pub(crate) lifecycle: Rc<Lifecycle>,
    tables: Rc<FieldTables>,
}

/// Adds the run-time half of the API to a VM that has yet to run a game's files.
pub(crate) fn install(sandbox: &Sandbox, dee: &mlua::Table) -> mlua::Result<()> {
    let lua = sandbox.lua();
    let context = Rc::new(HandlerContext::new(lua));
    let (classes, speech) = (Classes::new(&context), Speech::new(&context));
    let tables = FieldTables::new(lua, &context)?;
    let timed_verbs = TimedVerbs::new(&context, &classes, &speech);
    let lifecycle = Lifecycle::new(&context, &classes, &tables, &timed_verbs);

    let mut bindings = Bindings::new(lua);
    accounts::bind(lua, &mut bindings, &context, &speech)?;
    cameras::bind(lua, &mut bindings, &context, &speech)?;
    messages::bind(&mut bindings, &context)?;
    open_screens::bind(&mut bindings, &context)?;
    scripts::bind(&mut bindings, &context)?;
    services::bind(&mut bindings, &context)?;
    teams::bind(&mut bindings, &context)?;
    channels::bind(lua, &mut bindings, &context, &speech)?;
    entities::bind(&mut bindings, &context)?;
    holding::bind(&mut bindings, &context, &timed_verbs)?;
    lifecycle::bind(&mut bindings, &lifecycle)?;
    looks::bind(&mut bindings, &context, &speech)?;
    lookups::bind(&mut bindings, &context)?;
    poses::bind(&mut bindings, &context)?;
    print::bind(lua, &mut bindings, &context)?;
    requests::bind(&mut bindings, &context)?;
    mounts::bind(&mut bindings, &context)?;
    screens::bind(&mut bindings, &context, &speech)?;
    speech::bind(&mut bindings, &speech)?;
    text::bind(&mut bindings, &context)?;
    timed_verbs::bind(&mut bindings, &timed_verbs)?;
    timers::bind(&mut bindings, &context)?;
    worlds::bind(&mut bindings, &context, &classes, &lifecycle)?;
    land::bind(&mut bindings, &context)?;
    sky::bind(&mut bindings, &context)?;

    bindings.dee.iter().try_for_each(|(name, function)| dee.set(name, function))?;
    members::install(lua, bindings, &context, &classes, &tables, &speech)?;
    sandbox.set_host(Host { context: context.clone(), tables: tables.clone() });
    lua.set_app_data(Runtime { context, classes, speech, timed_verbs, lifecycle, tables });
    Ok(())
}

/// What has loaded never changes, and nothing that a handler makes outlives it. So only new objects need collecting,
/// and collecting them early lets the next handler use memory that is still in the processor's cache.
fn collect_by_generations(lua: &Lua) {
    const YOUNG_BYTES: usize = 256 << 10;
    // This collects, so that the size below has no garbage in it.
    lua.gc_set_mode(GcMode::Generational(GcGenParams::default()));
    let percent = (100 * YOUNG_BYTES / lua.used_memory()).clamp(5, 100);
    lua.gc_set_mode(GcMode::Generational(GcGenParams::default().minor_multiplier(percent as i32)));
}

/// Why a handler was undone.
#[derive(Debug)]
pub(crate) enum Failure {
    /// It called `dee.refuse`.
    Refused(String),
    /// It raised an error, or spent its budget.
    Fault(Box<ScriptError>),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) => write!(f, "refused: {reason}"),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

/// What a handler is run with.
#[derive(Clone, Copy)]
pub(crate) struct RunOptions {
    pub(crate) acting: Option<EntityId>,
    pub(crate) read_only: bool,
    /// For `dee.random`.
    pub(crate) seed: u64,
}

/// One content version's VM, ready to run handlers.
pub(crate) struct Vm {
    pub(crate) content: Content,
    runtime: Runtime,
    /// A test's variables outlive a transaction, and so do its table proxies.
    is_for_tests: bool,
}

impl Vm {
    pub(crate) fn load(folder: &Folder) -> Result<Self, Vec<Diagnostic>> {
        dee_compiler::load(folder, &install).map(|content| Self::new(content, false))
    }

    /// Pauses after each file.
    pub(crate) async fn load_in_steps(folder: Folder) -> Result<Self, Vec<Diagnostic>> {
        dee_compiler::load_in_steps(&folder, &install).await.map(|content| Self::new(content, false))
    }

    pub(crate) fn load_with_tests(folder: &Folder) -> Result<Self, Vec<Diagnostic>> {
        dee_compiler::load_with_tests(folder, &install).map(|content| Self::new(content, true))
    }

    fn new(content: Content, is_for_tests: bool) -> Self {
        let runtime = content.sandbox.lua().remove_app_data().expect("`install` left it there");
        collect_by_generations(content.sandbox.lua());
        Self { content, runtime, is_for_tests }
    }

    /// Learns the numbers that a store gives to this content's types.
    pub(crate) fn bind(&self, schema: &Schema) {
        self.runtime.classes.bind(&self.content, schema);
    }

    /// Forgets the tables that earlier transactions touched.
    pub(crate) fn forget_tables(&self) {
        self.runtime.tables.clear();
    }

    /// Runs Lua with a handler's budget and no world. It gives `None` if that fails or asks for the world, so a
    /// result depends on its arguments alone.
    pub(crate) fn run_alone<R>(&self, seed: u64, handler: impl FnOnce(&Lua) -> mlua::Result<R>) -> Option<R> {
        let (context, sandbox) = (&self.runtime.context, &self.content.sandbox);
        context.open(None, None, true);
        sandbox.seed_random(seed);
        let result = sandbox.run(Budget::HANDLER, || handler(sandbox.lua()));
        let refusal = context.close();
        result.ok().filter(|_| refusal.is_none() && !context.needed_state())
    }

    /// Runs one handler within its budget. If it fails, every step that it took is undone.
    pub(crate) fn run<R>(
        &self,
        state: &SharedState,
        run: RunOptions,
        handler: impl FnOnce(&Runtime, &Lua) -> mlua::Result<R>,
    ) -> Result<R, Failure> {
        let (runtime, sandbox) = (&self.runtime, &self.content.sandbox);
        let mark = state.borrow().undo.len();
        runtime.context.open(Some(state.clone()), run.acting, run.read_only);
        runtime.speech.begin();
        sandbox.seed_random(run.seed);
        let result = sandbox.run(Budget::HANDLER, || {
            let result = handler(runtime, sandbox.lua())?;
            runtime.context.check_budget().map(|()| result)
        });
        let refusal = runtime.context.close();
        if !self.is_for_tests {
            self.forget_tables();
        }
        let failure = match (result, refusal) {
            (Ok(result), None) => return Ok(result),
            (Err(fault), refusal) if refusal.is_none() || fault.over_budget || self.is_for_tests => {
                Failure::Fault(Box::new(fault))
            }
            (_, reason) => Failure::Refused(reason.unwrap_or_default()),
        };
        state.borrow_mut().undo_to(mark);
        Err(failure)
    }
}
