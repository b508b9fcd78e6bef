//! Makes what a game's files have left behind read-only, so that state can live only in fields.
//!
//! Tables are frozen by `lua/read_only.lua`. A local that a function has captured cannot be, so a function that
//! assigns to one is found in its bytecode and refused.

use mlua::{Function, Lua, Table, Value};

use crate::bytecode::{Instruction, Prototype};
use crate::diagnostic::Diagnostic;
use crate::state::Internals;
use crate::vm::upvalue;

/// The game's own functions that `roots` lead to, through tables and captured locals. What has been frozen
/// is not looked into.
fn functions_behind(internals: &Internals, roots: &[Value]) -> mlua::Result<Vec<Function>> {
    let (_, functions): (Table, Table) = internals.reach.call(roots.to_vec())?;
    functions.sequence_values().collect()
}

pub(crate) fn lasting_assignments(internals: &Internals, roots: &[Value]) -> mlua::Result<Vec<Diagnostic>> {
    let mut found = Vec::new();
    for function in functions_behind(internals, roots)? {
        if let Some(prototype) = Prototype::of(&function) {
            find_assignments(&prototype, &vec![true; prototype.upvalues.len()], &mut found);
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

pub(crate) fn freeze(internals: &Internals, roots: &[Value]) -> mlua::Result<()> {
    let tables: Table = internals.reach.call(roots.to_vec())?;
    internals.freeze.call(tables)
}

/// `lasting` says which of the function's upvalues existed before any handler ran.
fn find_assignments(function: &Prototype, lasting: &[bool], found: &mut Vec<Diagnostic>) {
    for (instruction, line) in &function.code {
        if let Instruction::SetUpvalue { upvalue } = *instruction
            && lasting[usize::from(upvalue)]
        {
            let name = &function.upvalues[usize::from(upvalue)].name;
            let message = format!(
                "cannot assign to the file-level local {name:?}: it is read-only after loading; keep state in fields"
            );
            found.push(Diagnostic::new(&*function.file, *line, message));
        }
    }
    for inner in &function.functions {
        let inherited =
            inner.upvalues.iter().map(|upvalue| !upvalue.is_local && lasting[usize::from(upvalue.index)]);
        find_assignments(inner, &inherited.collect::<Vec<_>>(), found);
    }
}

/// What one of the game's functions has captured; nil for the engine's.
pub(crate) fn upvalues(lua: &Lua, function: Function) -> mlua::Result<Option<Table>> {
    let info = function.info();
    if !info.source.is_some_and(|source| source.starts_with('@')) {
        return Ok(None);
    }
    let values: mlua::Result<Vec<_>> =
        (0..info.num_upvalues).map(|index| upvalue(lua, &function, index)).collect();
    lua.create_sequence_from(values?).map(Some)
}
