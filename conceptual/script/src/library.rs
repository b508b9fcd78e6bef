//! Builds the standard library that scripts see: what is unsafe is removed, and what could run for ever or
//! differ between runs is replaced. The replacements that are written in Lua are in `lua/`.

use mlua::{Lua, Table, Value, Variadic};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::arguments::Arguments;
use crate::diagnostic::Diagnostic;
use crate::error::{ScriptError, caller, without_engine_position};
use crate::meter::{CALLBACK_INSTRUCTIONS, charge};
use crate::state::{Internals, SandboxState};
use crate::vm::Vm;
use crate::{convert, freeze, strings};

/// In the order in which they build on each other.
const SOURCES: [&str; 5] = [
    include_str!("lua/read_only.lua"),
    include_str!("lua/order.lua"),
    include_str!("lua/base.lua"),
    include_str!("lua/tables.lua"),
    include_str!("lua/vector.lua"),
];

const REMOVED_GLOBALS: [&str; 6] = ["collectgarbage", "coroutine", "dofile", "load", "loadfile", "warn"];

/// What catching an error costs: mlua has built a traceback for it.
const CATCH_INSTRUCTIONS: u64 = 2000;

pub(crate) fn install(vm: &Vm) -> mlua::Result<Internals> {
    let (lua, globals) = (&vm.lua, vm.lua.globals());
    let yield_function = globals.get::<Table>("coroutine")?.get("yield")?;
    for name in REMOVED_GLOBALS {
        globals.raw_remove(name)?;
    }
    globals.set("print", lua.create_function(print)?)?;
    let math: Table = globals.get("math")?;
    math.set("random", lua.create_function(random)?)?;
    math.set("randomseed", lua.create_function(randomseed)?)?;
    strings::install(lua)?;

    let engine = natives(vm)?;
    for source in SOURCES {
        lua.load(source).set_name("=[dee]").call::<()>(&engine)?;
    }
    Ok(Internals {
        yield_function,
        new_vector: engine.get("new_vector")?,
        read_only_vector: engine.get("read_only_vector")?,
        vector_metatable: engine.get("vector_metatable")?,
        reach: engine.get("reach")?,
        freeze: engine.get("freeze")?,
    })
}

/// The table that the files in `lua/` are given, and add to.
fn natives(vm: &Vm) -> mlua::Result<Table> {
    let (lua, heap) = (&vm.lua, vm.heap.clone());
    let engine = lua.create_table()?;
    engine.set(
        "charge",
        lua.create_function(|_, cost: f64| charge(CALLBACK_INSTRUCTIONS.saturating_add(cost as u64)))?,
    )?;
    engine.set("caught", lua.create_function(caught)?)?;
    engine.set("upvalues", lua.create_function(freeze::upvalues)?)?;
    engine.set("raw_metatable", lua.create_function(|_, table: Table| Ok(table.metatable()))?)?;
    engine.set(
        "set_raw_metatable",
        lua.create_function(|_, (table, meta): (Table, Table)| table.set_metatable(Some(meta)))?,
    )?;
    let rank = move |lua: &Lua, key: Value| {
        charge(4 * CALLBACK_INSTRUCTIONS)?;
        Ok(match &key {
            Value::LightUserData(handle) => format!("a{:020}", handle.0.addr()),
            Value::Table(table) => format!("c{:020}", heap.serial_of(table.to_pointer())),
            Value::Function(function) => {
                let info = function.info();
                let (file, line) = (info.source.unwrap_or_default(), info.line_defined.unwrap_or(0));
                // Closures of one line must differ too, or `next` would pass over some.
                format!("d{file}:{line:010}:{:020}", function.to_pointer().addr())
            }
            _ => match convert::to_key(lua, &key) {
                Ok(dee_model::value::Key::Entity(id)) => format!("a{:020}", id.0),
                _ => format!("b{}", key.to_string()?),
            },
        })
    };
    engine.set("rank", lua.create_function(rank)?)?;
    Ok(engine)
}

/// What `pcall` gives for an error: the engine's become strings with a position, as Lua's own are.
fn caught(lua: &Lua, error: Value) -> mlua::Result<Value> {
    charge(CATCH_INSTRUCTIONS)?;
    let text = match &error {
        Value::Error(error) => ScriptError::new(lua, (**error).clone()).diagnostic.to_string(),
        Value::String(text) if text.as_bytes().starts_with(b"[dee]") => {
            let (file, line) = caller(lua).unwrap_or_default();
            Diagnostic::new(file, line, without_engine_position(&text.to_string_lossy())).to_string()
        }
        _ => return Ok(error),
    };
    lua.create_string(text).map(Value::String)
}

fn print(_: &Lua, values: Variadic<Value>) -> mlua::Result<()> {
    let mut words = Vec::new();
    for value in values {
        let word = value.to_string()?;
        charge(CATCH_INSTRUCTIONS + word.len() as u64)?;
        words.push(word);
    }
    tracing::info!(target: "lua", "{}", words.join("\t").escape_debug());
    Ok(())
}

fn random(lua: &Lua, bounds: Variadic<Value>) -> mlua::Result<Value> {
    charge(CALLBACK_INSTRUCTIONS)?;
    let (arguments, shared) = (Arguments { lua, function: "random" }, SandboxState::of(lua));
    let mut generator = shared.random.borrow_mut();
    let (low, high) = match &bounds[..] {
        [] => return Ok(Value::Number(generator.random())),
        [high] => match arguments.integer(1, high)? {
            0 => return Ok(Value::Integer(generator.random())),
            high => (1, high),
        },
        [low, high] => (arguments.integer(1, low)?, arguments.integer(2, high)?),
        _ => return Err(mlua::Error::runtime("wrong number of arguments")),
    };
    if low > high {
        return Err(arguments.bad(bounds.len(), "interval is empty"));
    }
    Ok(Value::Integer(generator.random_range(low..=high)))
}

/// Gives the two integers that repeat the sequence. With none it draws them, so that a run's seed still decides all.
fn randomseed(lua: &Lua, seeds: Variadic<Value>) -> mlua::Result<(i64, i64)> {
    /// Odd, so that multiplying by it loses nothing.
    const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
    charge(CALLBACK_INSTRUCTIONS)?;
    let (arguments, shared) = (Arguments { lua, function: "randomseed" }, SandboxState::of(lua));
    let second = seeds.get(1).map_or(Ok(None), |seed| arguments.optional_integer(2, seed))?.unwrap_or(0);
    let (first, second) = match seeds.first().map(|seed| (seed, arguments.integer(1, seed))) {
        None => (shared.random.borrow_mut().random(), 0),
        Some((_, Ok(first))) => (first, second),
        Some((Value::Number(number), _)) => (0, number.to_bits().cast_signed() ^ second),
        Some((_, Err(error))) => return Err(error),
    };
    // Worlds are laid out from these sequences, so a seed's must never change: it is that of the seed as a float.
    let rounded = first as f64;
    let lost = first.wrapping_sub(rounded as i64).cast_unsigned();
    let seed = rounded.to_bits() ^ lost.wrapping_mul(SPREAD) ^ second.cast_unsigned();
    shared.random.replace(Pcg64Mcg::seed_from_u64(seed));
    Ok((first, second))
}
