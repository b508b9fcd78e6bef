//! Runs source that a player has written.
//!
//! Each call compiles the script afresh and gives it globals of its own, over a standard library that is read-only.
//! So nothing lasts from one call to the next, and a script can affect only the value that its call returns.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use dee_model::value::Value;
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, Table, Value as LuaValue, Variadic};

use crate::convert::{to_lua, to_value};
use crate::diagnostic::Diagnostic;
use crate::error::ScriptError;
use crate::meter::{Budget, charge};
use crate::sandbox::Sandbox;

/// What errors call a player's script.
const FILE: &str = "script";
const CALL_BUDGET: Budget =
    Budget { instructions: 1_000_000, memory_bytes: 1 << 20, time: Duration::from_millis(15) };
/// One instruction can read a whole string. These keep the time between two looks at the clock to a few milliseconds.
const MAX_STRING_BYTES: usize = 16 << 10;
const HOOK_INTERVAL: u16 = 50;
const COMPILE_INSTRUCTIONS_PER_BYTE: u64 = 4;
const PRINT_INSTRUCTIONS: u64 = 200;
const MAX_PRINTED_LINES: usize = 10;
const MAX_LINE_BYTES: usize = 300;
/// A state that has grown past this is collected before it goes idle.
const MAX_IDLE_BYTES: usize = 512 << 10;

/// A Lua state for one owner's scripts.
pub struct UntrustedSandbox {
    sandbox: Sandbox,
    /// The game's function, which is given a script's globals and a call's input.
    library: Function,
    globals_metatable: Table,
    printed: Rc<RefCell<Vec<String>>>,
}

impl UntrustedSandbox {
    /// `library` is the source of a file that returns a function.
    pub fn new(library: &str) -> Result<Self, ScriptError> {
        let (sandbox, printed) = (Sandbox::new(), Rc::new(RefCell::new(Vec::new())));
        let (library, globals_metatable) = sandbox.run(Budget::HANDLER, || {
            let (lua, lines) = (sandbox.lua(), printed.clone());
            lua.globals().set("print", lua.create_function(move |_, values| print(&lines, values))?)?;
            let library = lua.load(without_mark(library)).set_name("@library").set_mode(ChunkMode::Text);
            let library: Function = library.call(())?;
            sandbox.freeze(&[LuaValue::Table(lua.globals()), LuaValue::Function(library.clone())])?;
            let metatable = lua.create_table_from([("__index", lua.globals())])?;
            metatable.raw_set("__metatable", false)?;
            Ok((library, metatable))
        })?;
        sandbox.tighten(MAX_STRING_BYTES, HOOK_INTERVAL);
        Ok(Self { sandbox, library, globals_metatable, printed })
    }

    /// Runs a script's top level, and gives what the library then returns for its globals and `input`.
    pub fn call(&self, source: &str, input: &Value, seed: u64) -> Result<Value, ScriptError> {
        let lua = self.sandbox.lua();
        self.printed.borrow_mut().clear();
        self.sandbox.seed_random(seed);
        let result = self.sandbox.run(CALL_BUDGET, || {
            charge(source.len() as u64 * COMPILE_INSTRUCTIONS_PER_BYTE)?;
            let chunk = self.sandbox.compile(FILE, source).map_err(mlua::Error::runtime)?;
            let globals = lua.create_table()?;
            globals.raw_set("_G", &globals)?;
            globals.set_metatable(Some(self.globals_metatable.clone()))?;
            chunk.set_environment(globals.clone())?;
            chunk.call::<()>(())?;
            to_value(lua, &self.library.call((globals, to_lua(lua, input)?))?)
        });
        if lua.used_memory() > MAX_IDLE_BYTES {
            lua.gc_collect().expect("scripts can set no finaliser, so collecting cannot fail");
        }
        result.map_err(|mut error| {
            shorten(&mut error.diagnostic.message);
            error
        })
    }

    /// The first lines that the last call printed.
    pub fn take_printed(&self) -> Vec<String> {
        self.printed.take()
    }
}

/// Why a script would not compile, if it would not. None of it is run.
pub fn syntax_error(lua: &Lua, source: &str) -> mlua::Result<Option<Diagnostic>> {
    charge(source.len() as u64 * COMPILE_INSTRUCTIONS_PER_BYTE)?;
    let chunk = lua.load(without_mark(source)).set_name(format!("={FILE}")).set_mode(ChunkMode::Text);
    let text = match chunk.into_function() {
        Ok(_) => return Ok(None),
        Err(mlua::Error::SyntaxError { message, .. }) => message,
        // Lua reports nesting that is too deep as an overflow, with no line.
        Err(_) => "it is nested too deeply".to_owned(),
    };
    let located = text.strip_prefix(FILE).and_then(|rest| {
        let (line, message) = rest.strip_prefix(':')?.split_once(": ")?;
        Some((line.parse().ok()?, message))
    });
    let (line, message) = located.unwrap_or((0, &text));
    let mut mistake = Diagnostic::new(FILE, line, message);
    shorten(&mut mistake.message);
    Ok(Some(mistake))
}

fn without_mark(source: &str) -> &str {
    source.strip_prefix('\u{feff}').unwrap_or(source)
}

fn shorten(line: &mut String) {
    line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
}

fn print(lines: &RefCell<Vec<String>>, values: Variadic<LuaValue>) -> mlua::Result<()> {
    charge(PRINT_INSTRUCTIONS * (1 + values.len() as u64))?;
    let mut line = String::new();
    for value in values {
        if line.len() >= MAX_LINE_BYTES {
            break;
        }
        let word = value.to_string()?;
        charge(word.len() as u64)?;
        line.extend([if line.is_empty() { "" } else { " " }, &word]);
    }
    shorten(&mut line);
    let mut lines = lines.borrow_mut();
    if lines.len() < MAX_PRINTED_LINES {
        lines.push(line);
    }
    Ok(())
}
