//! Reads the tables that `lua/read_only.lua` has frozen.

use mlua::Table;

/// The table that really holds a frozen table's entries; any other table itself. For raw access and iteration.
pub fn contents(table: &Table) -> Table {
    let held = table.metatable().and_then(|meta| meta.raw_get::<Option<Table>>("__contents").ok().flatten());
    held.unwrap_or_else(|| table.clone())
}
