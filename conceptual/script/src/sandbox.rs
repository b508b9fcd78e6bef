//! The sandbox itself: compiling a game's files and running them under a budget.

use std::rc::Rc;

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, StdLib, Value};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::diagnostic::Diagnostic;
use crate::error::ScriptError;
use crate::meter::{Budget, Run};
use crate::state::{Host, SandboxState};
use crate::vm::Vm;
use crate::{freeze, library, locals};

/// One Lua state, with no access to anything outside it.
pub struct Sandbox {
    vm: Vm,
    shared: Rc<SandboxState>,
}

impl Sandbox {
    /// A state with the safe parts of the standard library and nothing else.
    pub fn new() -> Self {
        Self::build().expect("the sandbox's own Lua loads")
    }

    fn build() -> mlua::Result<Self> {
        let vm = Vm::new(StdLib::COROUTINE | StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::MATH)?;
        let shared = Rc::new(SandboxState::new());
        vm.lua.set_app_data(Rc::clone(&shared));
        shared.set_internals(library::install(&vm)?);
        Ok(Self { vm, shared })
    }

    /// The state, for adding an API to.
    pub fn lua(&self) -> &Lua {
        &self.vm.lua
    }

    /// Sets what converts entities to and from Lua values in this state.
    pub fn set_host(&self, host: impl Host + 'static) {
        self.shared.set_host(Box::new(host));
    }

    /// Allows only strings of up to so many bytes, and checks a run's limits after every so many instructions.
    pub(crate) fn tighten(&self, max_string_bytes: usize, hook_interval: u16) {
        self.vm.heap.tighten(max_string_bytes, hook_interval);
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
        self.shared.add_file(file);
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

    /// Every assignment, in the functions reachable from `roots`, to a local that outlives a call.
    pub fn lasting_assignments(&self, roots: &[Value]) -> mlua::Result<Vec<Diagnostic>> {
        freeze::lasting_assignments(self.shared.internals(), roots)
    }

    /// Makes every table reachable from `roots` read-only.
    pub fn freeze(&self, roots: &[Value]) -> mlua::Result<()> {
        freeze::freeze(self.shared.internals(), roots)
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
        let error = ScriptError::spent(self.lua(), overrun, at, result.err());
        self.lua().gc_collect().expect("scripts can set no finaliser, so collecting cannot fail");
        Err(error)
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}
