//! The sandbox itself: compiling a game's files and running them under a budget.

use std::cell::{OnceCell, Ref, RefCell};
use std::rc::Rc;

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, StdLib};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashSet;

use crate::convert::Host;
use crate::diagnostic::Diagnostic;
use crate::fault::ScriptError;
use crate::library::{self, Internals};
use crate::locals;
use crate::meter::{Budget, Run};
use crate::vm::Vm;

/// One Lua state that holds no way out.
pub struct Sandbox {
    vm: Vm,
    pub(crate) shared: Rc<Shared>,
}

/// What callbacks need of their sandbox, which they reach through the Lua state.
pub(crate) struct Shared {
    pub(crate) random: RefCell<Pcg64Mcg>,
    host: RefCell<Option<Box<dyn Host>>>,
    internals: OnceCell<Internals>,
    files: RefCell<FxHashSet<String>>,
}

impl Shared {
    pub(crate) fn of(lua: &Lua) -> Rc<Self> {
        Rc::clone(&lua.app_data_ref::<Rc<Self>>().expect("the Lua state belongs to a sandbox"))
    }

    pub(crate) fn host(&self) -> Option<Ref<'_, dyn Host>> {
        Ref::filter_map(self.host.borrow(), |host| host.as_deref()).ok()
    }

    pub(crate) fn internals(&self) -> &Internals {
        self.internals.get().expect("the library is installed when the sandbox is made")
    }

    /// The compiled file that Lua calls this. It shortens a long path to "..." and its end.
    pub(crate) fn file_named(&self, shown: &str) -> Option<String> {
        let files = self.files.borrow();
        let by_end = || {
            let end = shown.strip_prefix("...")?;
            files.iter().filter(|file| file.ends_with(end)).min()
        };
        files.get(shown).or_else(by_end).cloned()
    }
}

impl Sandbox {
    /// A state with the safe parts of the standard library and nothing else.
    pub fn new() -> Self {
        Self::build().expect("the sandbox's own Lua loads")
    }

    fn build() -> mlua::Result<Self> {
        let vm = Vm::new(StdLib::COROUTINE | StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::MATH)?;
        let (host, internals, files) = Default::default();
        let shared =
            Rc::new(Shared { random: RefCell::new(Pcg64Mcg::seed_from_u64(0)), host, internals, files });
        vm.lua.set_app_data(Rc::clone(&shared));
        let internals = library::install(&vm)?;
        shared.internals.get_or_init(|| internals);
        Ok(Self { vm, shared })
    }

    /// The state, for adding an API to.
    pub fn lua(&self) -> &Lua {
        &self.vm.lua
    }

    /// Says what entities are in this state.
    pub fn set_host(&self, host: impl Host + 'static) {
        self.shared.host.replace(Some(Box::new(host)));
    }

    /// Restarts the sequence that `math.random` draws from.
    pub fn seed_random(&self, seed: u64) {
        self.shared.random.replace(Pcg64Mcg::seed_from_u64(seed));
    }

    /// `coroutine.yield`, which scripts do not have, for a host that runs one as a thread.
    pub fn yield_function(&self) -> Function {
        self.shared.internals().yield_function.clone()
    }

    /// The function that scripts call to make a vector.
    pub fn vector_function(&self) -> Function {
        self.shared.internals().new_vector.clone()
    }

    /// Compiles a file. Only source is accepted, never bytecode.
    pub fn compile(&self, file: &str, source: &str) -> Result<Function, Diagnostic> {
        self.shared.files.borrow_mut().insert(file.to_owned());
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let chunk = self.lua().load(source).set_name(format!("@{file}")).set_mode(ChunkMode::Text);
        chunk.into_function().map_err(|error| Diagnostic {
            file: file.to_owned(),
            ..ScriptError::new(self.lua(), error).diagnostic
        })
    }

    /// Compiles what an operator typed: an expression to be returned, or else a chunk.
    pub fn compile_eval(&self, source: &str) -> Result<Function, Diagnostic> {
        self.compile("eval", &format!("return {source}")).or_else(|_| self.compile("eval", source))
    }

    /// Runs `body`, and whatever Lua it calls, under one budget. It fails if the budget was spent, even
    /// where the script caught the error and returned.
    pub fn run<R>(&self, budget: Budget, body: impl FnOnce() -> mlua::Result<R>) -> Result<R, ScriptError> {
        let run = Run::begin(budget);
        locals::take_raised();
        self.vm.restart_count();
        let result = body();
        let Some((overrun, at)) = run.finish() else {
            return result.map_err(|error| ScriptError::new(self.lua(), error));
        };
        self.vm.restart_count();
        let fault = ScriptError::spent(self.lua(), overrun, at, result.err());
        self.lua().gc_collect().expect("scripts can set no finaliser, so collecting cannot fail");
        Err(fault)
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}
