//! A limit on what creatures remember. A thought's budget cannot see a `me.memory` that grows a little each time.

use mlua::{Table, Value as LuaValue};
use rustc_hash::FxHashSet;

/// The most that one creature's memory may hold.
const MAX_MEMORY_BYTES: usize = 1 << 20;
/// About what Lua takes for a table, and for each of its entries.
const TABLE_BYTES: usize = 64;
const ENTRY_BYTES: usize = 32;

/// Names the table.
#[derive(Debug, thiserror::Error)]
#[error("me.{0} has grown past {mib} MiB, and has been emptied", mib = MAX_MEMORY_BYTES >> 20)]
pub(crate) struct MemoryOverflow(&'static str);

/// Measures `memory` and `band` in a creature's record, and empties the first that is over the limit.
pub(super) fn enforce_limit(record: &Table) -> Result<usize, MemoryOverflow> {
    let check = |name: &'static str| {
        let Some(table) = record.raw_get::<Option<Table>>(name)? else { return Ok(Ok(0)) };
        match measure(table.clone())? {
            bytes if bytes <= MAX_MEMORY_BYTES => Ok(Ok(bytes)),
            _ => table.clear().map(|()| Err(MemoryOverflow(name))),
        }
    };
    ["memory", "band"]
        .into_iter()
        .map(|name| check(name).expect("raw access outside a run cannot fail"))
        .sum()
}

/// Stops counting once past the limit. What the files hold is frozen, and so looks empty.
fn measure(memory: Table) -> mlua::Result<usize> {
    let (mut bytes, mut seen, mut waiting) = (0, FxHashSet::default(), vec![memory]);
    while let Some(table) = waiting.pop().filter(|_| bytes <= MAX_MEMORY_BYTES) {
        table.for_each(|key: LuaValue, value: LuaValue| {
            bytes += ENTRY_BYTES;
            for part in [key, value] {
                match part {
                    LuaValue::String(text) => bytes += text.as_bytes().len(),
                    LuaValue::Table(inner)
                        if bytes <= MAX_MEMORY_BYTES && seen.insert(inner.to_pointer()) =>
                    {
                        bytes += TABLE_BYTES;
                        waiting.push(inner);
                    }
                    _ => {}
                }
            }
            Ok(())
        })?;
    }
    Ok(bytes)
}
