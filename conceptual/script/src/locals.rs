//! Local variables, as a designer is shown them: at each line of a recorded run, and where an error was raised.

use std::cell::RefCell;
use std::ffi::c_void;

use dee_model::ids::EntityId;
use dee_model::value::Value;
use mlua::{Function, Lua, Value as LuaValue, Variadic};

use crate::convert::{describe, to_value};
use crate::meter::{Budget, Run};

/// The most lines in a recording.
pub const MAX_RECORDED_LINES: usize = 2000;
/// What copying one table may cost. It is not taken from the script's own budget.
const PREVIEW_BUDGET: Budget = Budget { instructions: 20_000, ..Budget::HANDLER };

/// A function of the game's at one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub file: String,
    pub line: u32,
    /// How many of the game's functions it is inside.
    pub depth: u32,
    /// Its locals, in the order declared.
    pub locals: Vec<(String, ValuePreview)>,
}

/// A value, in brief.
#[derive(Clone, Debug, PartialEq)]
pub enum ValuePreview {
    /// An entity, which only the host can name.
    Entity(EntityId),
    Text(String),
}

#[derive(Default)]
struct Recorder {
    /// The lines so far, while a run is being recorded.
    lines: Option<Vec<Frame>>,
    /// Where the latest error was raised.
    raised: Option<Frame>,
    /// Tables that have proved too large to copy.
    large: Vec<*const c_void>,
}

thread_local! {
    static RECORDER: RefCell<Recorder> = RefCell::default();
}

/// Whether the next line should be recorded. One more than the limit is taken, to show that there were more.
pub(crate) fn wants_lines() -> bool {
    RECORDER.with_borrow(|recorder| {
        recorder.lines.as_ref().is_some_and(|lines| lines.len() <= MAX_RECORDED_LINES)
    })
}

/// Records each line of the game's that is reached in the runs which `runs` begins.
pub fn record_lines<R>(runs: impl FnOnce() -> R) -> (R, Vec<Frame>) {
    RECORDER.set(Recorder { lines: Some(Vec::new()), ..Recorder::default() });
    let result = runs();
    (result, RECORDER.take().lines.unwrap_or_default())
}

/// Where the error that ended a run was raised, if [`call`](crate::call) saw it.
pub(crate) fn take_raised() -> Option<Frame> {
    RECORDER.with_borrow_mut(|recorder| recorder.raised.take())
}

/// The function that the hook and the error handler give a frame to: whether it has raised an error, its source,
/// line and depth, and then each local's name and value.
pub(crate) fn frame_recorder(lua: &Lua) -> mlua::Result<Function> {
    lua.create_function(
        |lua, (raised, source, line, depth, locals): (bool, String, u32, u32, Variadic<LuaValue>)| {
            // Lua's own names, such as "(for state)", are left out.
            let local = |[name, value]: &[LuaValue; 2]| {
                let name = name.as_string()?.to_string_lossy();
                (!name.starts_with('(')).then(|| (name, preview(lua, value)))
            };
            let locals = locals.as_chunks().0.iter().filter_map(local).collect();
            let frame = Frame { file: source[1..].to_owned(), line, depth, locals };
            RECORDER.with_borrow_mut(|recorder| match &mut recorder.lines {
                // The innermost handler hears of an error first.
                _ if raised => _ = recorder.raised.get_or_insert(frame),
                lines => lines.iter_mut().for_each(|lines| lines.push(frame.clone())),
            });
            Ok(())
        },
    )
}

fn preview(lua: &Lua, value: &LuaValue) -> ValuePreview {
    let is_large = RECORDER.with_borrow(|recorder| recorder.large.contains(&value.to_pointer()));
    let run = Run::begin(PREVIEW_BUDGET);
    let copied = (!is_large).then(|| to_value(lua, value).ok()).flatten();
    if run.finish().is_some() {
        RECORDER.with_borrow_mut(|recorder| {
            recorder.large.extend(recorder.lines.as_ref().map(|_| value.to_pointer()))
        });
    }
    match (copied, value) {
        (Some(Value::Entity(id)), _) => ValuePreview::Entity(id),
        (Some(copied), _) => ValuePreview::Text(describe(&copied)),
        (None, LuaValue::Number(number)) => ValuePreview::Text(number.to_string()),
        (None, LuaValue::Table(_) | LuaValue::Function(_) | LuaValue::String(_)) => {
            ValuePreview::Text(format!("a {}", value.type_name()))
        }
        (None, _) => ValuePreview::Text("an object of the engine's".to_owned()),
    }
}
