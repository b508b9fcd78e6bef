//! A limit on what creatures remember. A thought's budget cannot see a `me.memory` that grows a little each time.

use mlua::{Table, Value as LuaValue};
use rustc_hash::FxHashSet;

use super::{Library, Psyche};

/// The most that one creature's memory may hold.
pub(crate) const MAX_MEMORY_BYTES: usize = 1 << 20;
/// About what Lua takes for a table, and for each of its entries.
const TABLE_BYTES: usize = 64;
const ENTRY_BYTES: usize = 32;

impl Library {
    /// Weighs `me.memory` and `me.band`. Gives their bytes, or the name of one that was too heavy and is now empty.
    pub(crate) fn weigh_notes(&self, psyche: &Psyche) -> Result<usize, &'static str> {
        let weigh = |name: &'static str| {
            let Some(notes) = psyche.record.raw_get::<Option<Table>>(name)? else { return Ok(Ok(0)) };
            match self.weigh(notes.clone())? {
                bytes if bytes <= MAX_MEMORY_BYTES => Ok(Ok(bytes)),
                _ => notes.clear().map(|()| Err(name)),
            }
        };
        ["memory", "band"]
            .into_iter()
            .map(|name| weigh(name).expect("raw access outside a run cannot fail"))
            .sum()
    }

    /// Stops counting once past the limit. What the files hold is frozen, and so looks empty.
    fn weigh(&self, memory: Table) -> mlua::Result<usize> {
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
}
