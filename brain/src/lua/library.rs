//! A game's brains in a sandbox of their own, and one thought of one creature in it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use dee_model::brains::BrainFiles;
use dee_model::time::Time;
use dee_script::{
    Budget, Diagnostic, Sandbox, ScriptError, caller, charge, describe, did_you_mean, install_data,
    module_names, to_value,
};
use mlua::{Function, LightUserData, Lua, MultiValue, Table, Value as LuaValue, Variadic};

use super::controls;
use super::handle::{self, Handles};
use super::me::{self, BrainApi};
use super::memory::{self, MemoryOverflow};
use super::tables;
use crate::actions::ActionQueue;
use crate::events::BrainEvent;
use crate::senses::Senses;

/// The budget for one call of a handler.
const THINK_BUDGET: Budget =
    Budget { instructions: 2_000_000, memory_bytes: 16 << 20, time: Duration::from_millis(100) };
const DEFAULT_INTERVAL: Duration = Duration::from_millis(500);
const LOG_INSTRUCTIONS: u64 = 20_000;
const MAX_LOG_LINE_BYTES: usize = 2000;

/// Why a brain cannot be run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BrainError {
    #[error(transparent)]
    File(#[from] Diagnostic),
    #[error("the game has no brain {name:?}{advice}")]
    Unknown { name: String, advice: String },
}

/// One `dee.brain`.
pub(crate) struct BrainDefinition {
    pub(crate) name: String,
    pub(crate) interval: Duration,
    handlers: Table,
    /// Where it is declared, for an error that has no line of its own.
    place: (String, u32),
    /// When a thought last spent its whole budget.
    pub(crate) overran: Cell<Option<Time>>,
}

/// One creature's brain, state and memory. It is of no use once its library has been replaced.
pub(crate) struct BrainInstance {
    pub(crate) brain: Rc<BrainDefinition>,
    record: Table,
}

/// A thought that failed.
pub(crate) struct ThinkError {
    pub(crate) text: String,
    pub(crate) over_budget: bool,
}

/// What the functions in `dee` share with the engine.
#[derive(Default)]
struct SharedState {
    brains: RefCell<BTreeMap<String, Rc<BrainDefinition>>>,
    /// The time of the present thought. There is none while the files load.
    now: Cell<Option<Time>>,
    lines: RefCell<Vec<String>>,
}

pub(crate) struct BrainLibrary {
    sandbox: Sandbox,
    shared: Rc<SharedState>,
    /// How each call is passed to `engine.lua`.
    turn: Table,
    handle: Function,
    /// `me.band`, in which bots tell one another what players would outside the game.
    band: Option<Table>,
}

impl BrainLibrary {
    pub(crate) fn load(files: &BrainFiles, seed: u64, for_bots: bool) -> Result<Self, BrainError> {
        let sandbox = Sandbox::new();
        let chunks: Result<Vec<_>, _> =
            files.files.iter().map(|(path, text)| sandbox.compile(path, text)).collect();
        let (chunks, shared) = (chunks?, Rc::new(SharedState::default()));
        let internal =
            |error: mlua::Error| Diagnostic::new("", 0, format!("the brains cannot be loaded: {error}"));
        let (turn, engine) = install(&sandbox, &shared, files, chunks).map_err(internal)?;
        let run: Function = engine.get("run").map_err(internal)?;
        for (path, _) in &files.files {
            sandbox
                .run(Budget::LOADING, || run.call::<()>(path.as_str()))
                .map_err(|fault| fault.diagnostic)?;
        }
        let mut roots =
            vec![LuaValue::Table(sandbox.lua().globals()), engine.get("loaded").map_err(internal)?];
        roots.extend(shared.brains.borrow().values().map(|brain| LuaValue::Table(brain.handlers.clone())));
        if let Some(mistake) = sandbox.lasting_assignments(&roots).map_err(internal)?.into_iter().next() {
            return Err(mistake.into());
        }
        sandbox.freeze(&roots).map_err(internal)?;
        sandbox.seed_random(seed);
        shared.lines.take();
        let band = for_bots.then(|| sandbox.lua().create_table()).transpose().map_err(internal)?;
        Ok(Self { sandbox, shared, turn, band, handle: engine.get("handle").map_err(internal)? })
    }

    /// An instance of this brain that remembers nothing yet.
    pub(crate) fn instantiate(&self, name: &str) -> Result<BrainInstance, BrainError> {
        let brains = self.shared.brains.borrow();
        let brain = brains.get(name).cloned().ok_or_else(|| {
            let names: Vec<_> = brains.keys().map(String::as_str).collect();
            let advice = match did_you_mean(name, names.iter().copied()) {
                _ if names.is_empty() => "; dee.brain declares one, in a file in brains/".to_owned(),
                advice if advice.is_empty() => format!("; it has {}", names.join(", ")),
                advice => advice,
            };
            BrainError::Unknown { name: name.to_owned(), advice }
        })?;
        let lua = self.sandbox.lua();
        let record = lua.create_table().and_then(|memory| {
            lua.create_table_from([
                ("brain", Some(brain.handlers.clone())),
                ("memory", Some(memory)),
                ("band", self.band.clone()),
            ])
        });
        Ok(BrainInstance { brain, record: record.expect("nothing limits memory outside a run") })
    }

    /// Calls the handler for an event or, with none, `think`. What it did before an error stands.
    pub(crate) fn think(
        &self,
        instance: &BrainInstance,
        senses: &dyn Senses,
        actions: &mut ActionQueue,
        event: Option<BrainEvent>,
    ) -> Result<(), ThinkError> {
        let (lua, api) = (self.sandbox.lua(), BrainApi::new(senses, actions));
        self.shared.now.set(Some(senses.now()));
        let thought = || {
            lua.scope(|scope| {
                let dispatch = scope.create_function(|lua, call: MultiValue| api.dispatch(lua, call))?;
                self.turn.raw_set("ask", dispatch)?;
                self.turn.raw_set("me", handle::handle(senses.me()))?;
                self.turn.raw_set("mind", &instance.record)?;
                self.handle.call::<()>(tables::event(lua, event)?)
            })
        };
        self.sandbox.run(THINK_BUDGET, thought).map_err(|fault| ThinkError {
            over_budget: fault.over_budget,
            text: instance.brain.describe_fault(fault),
        })
    }

    /// What `dee.log` has been given since this was last called.
    pub(crate) fn take_lines(&self) -> Vec<String> {
        self.shared.lines.take()
    }
}

impl BrainInstance {
    /// The bytes in `me.memory` and `me.band`. One that is over the limit is emptied.
    pub(crate) fn measure_memory(&self) -> Result<usize, MemoryOverflow> {
        memory::enforce_limit(&self.record)
    }

    pub(crate) fn state(&self) -> Option<String> {
        self.record.raw_get("state").ok().flatten()
    }
}

impl BrainDefinition {
    /// The message for an error that is the whole brain's.
    pub(crate) fn error_at_declaration(&self, message: impl Into<String>) -> String {
        Diagnostic::new(&self.place.0, self.place.1, message).to_string()
    }

    fn describe_fault(&self, mut fault: ScriptError) -> String {
        let mistake = &mut fault.diagnostic;
        if mistake.file.is_empty() {
            (mistake.file, mistake.line) = self.place.clone();
        }
        // The sandbox's advice is for rules.
        for advice in ["; keep state in fields", "; use a local or a field"] {
            if let Some(cause) = mistake.message.strip_suffix(advice) {
                mistake.message = format!("{cause}; keep state in me.memory");
            }
        }
        fault.to_string()
    }
}

/// Sets up the globals. Returns the table for passing a turn to `engine.lua`, and what that file returns.
fn install(
    sandbox: &Sandbox,
    shared: &Rc<SharedState>,
    files: &BrainFiles,
    chunks: Vec<Function>,
) -> mlua::Result<(Table, Table)> {
    let (lua, globals) = (sandbox.lua(), sandbox.lua().globals());
    sandbox.set_host(Handles);
    let (for_brain, for_now, for_log) = (Rc::clone(shared), Rc::clone(shared), Rc::clone(shared));
    let dee = lua.create_table()?;
    let brain = move |lua: &Lua, (name, handlers)| match for_brain.now.get() {
        None => for_brain.declare(lua, name, handlers),
        Some(_) => Err(mlua::Error::runtime("dee.brain can be called only while the game is loading")),
    };
    let now = move |_: &Lua, ()| {
        let now = for_now.now.get().map(Time::seconds);
        now.ok_or_else(|| mlua::Error::runtime("dee.now cannot be called while the game is loading"))
    };
    let log = lua.create_function(move |lua, values| for_log.log(lua, values))?;
    dee.set("brain", lua.create_function(brain)?)?;
    dee.set("now", lua.create_function(now)?)?;
    dee.set("log", &log)?;
    dee.set("vector", sandbox.vector_function())?;
    dee.set("random", globals.get::<Table>("math")?.get::<Function>("random")?)?;
    install_data(lua, &dee, &files.data)?;
    globals.set("dee", dee)?;
    globals.set("print", log)?;

    let paths = files.files.iter().map(|(path, _)| path.as_str());
    let names = paths.clone().flat_map(|path| module_names(path).into_iter().map(move |name| (name, path)));
    let (turn, names, chunks) =
        (lua.create_table()?, lua.create_table_from(names)?, lua.create_table_from(paths.zip(chunks))?);
    let methods = [handle::METHODS, me::METHODS, controls::METHODS].concat();
    let engine: Table =
        lua.load(include_str!("engine.lua")).set_name("=[dee]").call((&turn, methods, names, chunks))?;
    lua.set_type_metatable::<LightUserData>(engine.get("handle_metatable")?);
    Ok((turn, engine))
}

impl SharedState {
    /// The rules have checked the declaration before letting it go live.
    fn declare(&self, lua: &Lua, name: String, handlers: Table) -> mlua::Result<()> {
        let interval = handlers.get::<Option<f64>>("interval")?.map(Duration::try_from_secs_f64).transpose();
        let interval = interval.map_err(|_| mlua::Error::runtime("interval is a number of seconds"))?;
        let (interval, place) = (interval.unwrap_or(DEFAULT_INTERVAL), caller(lua).unwrap_or_default());
        let brain =
            BrainDefinition { name: name.clone(), interval, handlers, place, overran: Cell::new(None) };
        self.brains.borrow_mut().insert(name, Rc::new(brain));
        Ok(())
    }

    fn log(&self, lua: &Lua, values: Variadic<LuaValue>) -> mlua::Result<()> {
        charge(LOG_INSTRUCTIONS)?;
        let mut line = String::new();
        for value in values {
            let word = match value.is_table().then(|| to_value(lua, &value)) {
                Some(Ok(table)) => describe(&table),
                _ => value.to_string()?,
            };
            line.push_str(if line.is_empty() { "" } else { " " });
            line.push_str(&word);
            line.truncate(line.floor_char_boundary(MAX_LOG_LINE_BYTES));
        }
        self.lines.borrow_mut().push(line);
        Ok(())
    }
}
