//! What rules and brains share of a game's folder: its sheets as `dee.data`, and the names that `require` takes.

use dee_model::value::{Key, Value};
use mlua::{Function, Lua, Table};

use crate::convert::{key_to_lua, to_lua};

/// Column names are kept in lower case, and a row answers to any case. It also gives its key under the first
/// column's name, and a row whose key is a number answers to that number as a string.
const LOOK_UPS: &str = r#"
local lower, tonumber, type = string.lower, tonumber, type
local keys, key_column = ...
local function row(row, column)
  local lowered = type(column) == "string" and lower(column)
  if lowered == key_column then
    return keys[row]
  elseif lowered and lowered ~= column then
    return row[lowered]
  end
  return nil
end
local function sheet(sheet, key)
  return type(key) == "string" and tonumber(key) and sheet[tonumber(key)] or nil
end
return { __index = sheet }, { __index = row }
"#;

/// `dee.rows`, over each sheet's list of keys.
const ROWS: &str = r#"
local error, order_of = error, ...
return function(sheet)
  local keys, at = order_of[sheet] or error("dee.rows takes a sheet, such as dee.data.prices", 2), 0
  return function()
    at = at + 1
    local key = keys[at]
    return key, key and sheet[key]
  end
end
"#;

/// A sheet's row: its key, and its cells by column.
pub type SheetRow = (Value, Vec<(String, Value)>);

/// One sheet, as [`install_data`] takes it.
pub fn sheet_value(key_column: String, rows: Vec<SheetRow>) -> Value {
    let rows = rows.into_iter().map(|(key, cells)| Value::list([key, Value::record(cells)]));
    Value::list([Value::Text(key_column), Value::list(rows)])
}

/// Gives the `dee` table its `data` and `rows`, from a table of sheets by name.
pub fn install_data(lua: &Lua, dee: &Table, sheets: &Value) -> mlua::Result<()> {
    let order_of = lua.create_table()?;
    let (data, look_ups) = (lua.create_table()?, lua.load(LOOK_UPS).set_name("=[dee]").into_function()?);
    for (name, sheet) in entries(sheets) {
        let (key_column, rows) = pair(sheet)?;
        let (table, keys, order) = (lua.create_table()?, lua.create_table()?, lua.create_table()?);
        let (sheet_meta, row_meta): (Table, Table) = look_ups.call((&keys, to_lua(lua, key_column)?))?;
        for (_, written) in entries(rows) {
            let (key, cells) = pair(written)?;
            let (key, row) = (to_lua(lua, key)?, lua.create_table()?);
            for (column, value) in entries(cells) {
                row.raw_set(key_to_lua(lua, column)?, to_lua(lua, value)?)?;
            }
            row.set_metatable(Some(row_meta.clone()))?;
            keys.raw_set(&row, &key)?;
            order.raw_push(&key)?;
            table.raw_set(key, row)?;
        }
        table.set_metatable(Some(sheet_meta))?;
        order_of.raw_set(&table, order)?;
        data.raw_set(key_to_lua(lua, name)?, table)?;
    }
    dee.set("rows", lua.load(ROWS).set_name("=[dee]").call::<Function>(order_of)?)?;
    dee.set("data", data)
}

fn entries(value: &Value) -> impl Iterator<Item = (&Key, &Value)> {
    if let Value::Table(table) = value { table.iter() } else { Default::default() }
}

fn pair(value: &Value) -> mlua::Result<(&Value, &Value)> {
    let mut items = entries(value).map(|(_, item)| item);
    items.next().zip(items.next()).ok_or_else(|| mlua::Error::runtime("a sheet is malformed"))
}

/// The names by which `require` finds a file in a `brains` folder: `lib.paths` for `brains/lib/paths.lua`, and
/// also `doors.lib.paths` if that is in the package `doors`.
pub fn module_names(path: &str) -> Vec<String> {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let names = match (stem.strip_prefix("brains/"), stem.split_once("/brains/")) {
        (Some(own), _) => vec![own.to_owned()],
        (None, Some((package, own))) => {
            vec![own.to_owned(), format!("{}/{own}", package.rsplit('/').next().unwrap_or(package))]
        }
        (None, None) => Vec::new(),
    };
    names.into_iter().map(|name| name.replace('/', ".")).collect()
}
