//! A script's failure, reduced to a file, a line, a cause and the game's own part of the traceback.

use std::fmt::{self, Write};

use mlua::Lua;

use crate::diagnostic::Diagnostic;
use crate::locals;
use crate::locals::ValuePreview;
use crate::meter::Overrun;
use crate::state::SandboxState;

/// The longest message that a script's error keeps.
const MAX_MESSAGE_BYTES: usize = 4000;
/// How the engine's own Lua appears in Lua's messages.
const ENGINE: &str = "[dee]";
const TRACEBACK: &str = "stack traceback:";

/// Why a run of a script failed.
#[derive(Clone, Debug)]
pub struct ScriptError {
    /// The cause, at the innermost line of the game's own code.
    pub diagnostic: Diagnostic,
    /// The calls that led there, innermost first, one indented line each.
    pub traceback: String,
    /// Whether the budget was spent.
    pub over_budget: bool,
    /// The locals of the function that raised it, if they were seen.
    pub locals: Vec<(String, ValuePreview)>,
    error: Box<mlua::Error>,
}

impl ScriptError {
    pub(crate) fn new(lua: &Lua, error: mlua::Error) -> Self {
        let (message, trace) = message_and_traceback(&error);
        let mut frames = Vec::new();
        for frame in trace.lines() {
            frames.extend(position(lua, frame.trim()));
        }
        let (file, line, message) = match (position(lua, &message), frames.first()) {
            (Some(named), _) => named,
            (None, Some((file, line, _))) => (file.clone(), *line, without_engine_position(&message)),
            (None, None) => (String::new(), 0, without_engine_position(&message)),
        };
        let diagnostic =
            Diagnostic::new(file, line, &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)]);
        // An earlier error may have been caught.
        let raised = locals::take_raised()
            .filter(|frame| frames.iter().any(|(file, line, _)| (file, *line) == (&frame.file, frame.line)));
        let locals = raised.map(|frame| frame.locals).unwrap_or_default();
        let mut traceback = String::new();
        for (file, line, what) in frames {
            let _ =
                write!(traceback, "{}  {file}:{line}: {what}", if traceback.is_empty() { "" } else { "\n" });
        }
        Self { diagnostic, traceback, over_budget: false, locals, error: Box::new(error) }
    }

    /// A spent budget, whatever error it ended in, if any.
    pub(crate) fn spent(lua: &Lua, overrun: Overrun, at: Option<String>, error: Option<mlua::Error>) -> Self {
        let trace =
            at.or_else(|| error.as_ref().map(|error| message_and_traceback(error).1)).unwrap_or_default();
        Self {
            over_budget: true,
            ..Self::new(lua, mlua::Error::runtime(format!("{overrun}\n{TRACEBACK}{trace}")))
        }
    }

    /// The engine's own error, if a callback raised one with `mlua::Error::external`.
    pub fn downcast_ref<T: std::error::Error + 'static>(&self) -> Option<&T> {
        self.error.downcast_ref()
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)?;
        if self.traceback.is_empty() { Ok(()) } else { write!(f, "\n{}", self.traceback) }
    }
}

impl std::error::Error for ScriptError {}

/// The file and line of the innermost call made by a game's own code.
pub fn caller(lua: &Lua) -> Option<(String, u32)> {
    let frames = (1..).map_while(|level| {
        lua.inspect_stack(level, |frame| {
            let file = frame.source().source?.strip_prefix('@')?.to_owned();
            Some((file, frame.current_line()? as u32))
        })
    });
    frames.flatten().next()
}

/// The innermost message and the innermost traceback.
fn message_and_traceback(error: &mlua::Error) -> (String, String) {
    match error {
        mlua::Error::CallbackError { traceback, cause } => {
            let (message, inner) = message_and_traceback(cause);
            (message, if inner.is_empty() { traceback.clone() } else { inner })
        }
        mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. } => {
            let (message, trace) = text.split_once(TRACEBACK).unwrap_or((text, ""));
            // mlua adds a second traceback to what `call` passes on.
            (
                message.trim_end().to_owned(),
                trace.split(TRACEBACK).find(|trace| !trace.is_empty()).unwrap_or_default().to_owned(),
            )
        }
        mlua::Error::BadArgument { pos, cause, .. } => {
            (format!("bad argument #{pos}: {}", message_and_traceback(cause).0), String::new())
        }
        mlua::Error::FromLuaConversionError { from, to, .. } => {
            (format!("expected {}, not {from}", lua_name_of(to)), String::new())
        }
        other => (other.to_string(), String::new()),
    }
}

/// mlua names the Rust type that it wanted.
fn lua_name_of(rust_type: &str) -> &str {
    match rust_type {
        "f64" | "f32" => "a number",
        "i64" | "i32" | "u64" | "u32" | "u8" | "usize" => "an integer",
        "String" | "string" | "BorrowedStr" | "BorrowedBytes" => "a string",
        "table" => "a table",
        "function" => "a function",
        other => other,
    }
}

/// Splits `file:line: rest`, where the file is one that this sandbox compiled.
fn position<'a>(lua: &Lua, text: &'a str) -> Option<(String, u32, &'a str)> {
    text.match_indices(':').take(4).find_map(|(colon, _)| {
        let (line, rest) = text[colon + 1..].split_once(':')?;
        let line = line.parse().ok()?;
        Some((SandboxState::of(lua).file_named(&text[..colon])?, line, rest.trim_start()))
    })
}

pub(crate) fn without_engine_position(message: &str) -> &str {
    message.strip_prefix(ENGINE).and_then(|rest| rest.split_once(": ")).map_or(message, |(_, rest)| rest)
}
