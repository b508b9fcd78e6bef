//! Changes one value in a game's file: a sheet's cell, or a field's default.

use dee_model::value::Value;
use dee_script::{describe, did_you_mean};

use super::csv_sheet::CsvSheet;
use super::folder::Folder;
use super::key_lines::Outline;
use super::model::Class;
use super::report::Report;
use super::sheets::{self, Sheet, WorkbookBudget};

/// A sheet as a table.
#[derive(Clone, Debug, PartialEq)]
pub struct SheetTable {
    /// Its columns' names, the key's first.
    pub columns: Vec<String>,
    /// Its rows, each with a value or nil for every column.
    pub rows: Vec<Vec<Value>>,
}

impl From<&Sheet> for SheetTable {
    fn from(sheet: &Sheet) -> Self {
        let row = |(key, cells): &(Value, Vec<(String, Value)>)| {
            let cell =
                |column| cells.iter().find(|(name, _)| name == column).map_or(Value::Nil, |it| it.1.clone());
            [key.clone()].into_iter().chain(sheet.columns.values().map(cell)).collect()
        };
        let columns = [&sheet.key_column].into_iter().chain(sheet.columns.values()).cloned().collect();
        Self { columns, rows: sheet.rows.iter().map(row).collect() }
    }
}

impl SheetTable {
    /// Whether another has the same columns and values, in the same order.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let mut cells = self.rows.iter().flatten().zip(other.rows.iter().flatten());
        self.columns == other.columns
            && self.rows.len() == other.rows.len()
            && cells.all(|(a, b)| same_cell_value(a, b))
    }
}

/// Every sheet of a game that loads, by name.
pub fn sheet_tables(folder: &Folder) -> Vec<(String, SheetTable)> {
    let paths = sheets::paths(folder, &folder.package_paths()).into_iter();
    let mut budget = WorkbookBudget::default();
    let mut read = |path: &str| Sheet::in_file(folder, path, &mut budget, &Report::default()).ok();
    let paths = paths.filter(|(name, _)| !name.contains('/'));
    paths.filter_map(|(name, path)| Some((name, SheetTable::from(&read(&path)?)))).collect()
}

/// The file that holds a sheet, and whether [`with_cell`] can change it.
pub fn sheet_file(folder: &Folder, name: &str) -> Option<(String, bool)> {
    let path = sheets::paths(folder, &folder.package_paths()).swap_remove(name)?;
    let is_editable = !sheets::is_workbook(&path);
    Some((path, is_editable))
}

/// Why a cell cannot be changed.
pub enum CellError {
    /// There is no such sheet, row or column.
    Missing(String),
    /// The sheet would not read back with that value.
    Unwritable(String),
}

/// The path and text of a sheet with one cell changed; nothing if the cell has that value. A package's sheet becomes
/// the game's own.
pub fn with_cell(
    folder: &Folder,
    name: &str,
    row: &str,
    column: &str,
    value: &Value,
) -> Result<Option<(String, String)>, CellError> {
    let missing = |what, name: &str, known: Vec<&str>| {
        CellError::Missing(format!("there is no {what} {name:?}{}", did_you_mean(name, known)))
    };
    let paths = sheets::paths(folder, &folder.package_paths());
    if let Some(path) = paths.get(name).filter(|path| sheets::is_workbook(path)) {
        return Err(CellError::Unwritable(format!("{path} is a workbook; change it in your spreadsheet")));
    }
    let read = |path| CsvSheet::read(str::from_utf8(folder.get(path)?).ok()?);
    let (path, old) = (paths.get(name).and_then(|path| Some((path, read(path)?))))
        .ok_or_else(|| missing("sheet", name, paths.keys().map(String::as_str).collect()))?;
    let mut wanted = old.grid.clone();
    let row = wanted
        .rows
        .iter_mut()
        .find(|cells| spelling(&cells[0]) == row)
        .ok_or_else(|| missing("row", row, Vec::new()))?;
    let names = || old.grid.columns.iter().skip(1).map(String::as_str);
    let place = names().position(|known| known == column.to_lowercase());
    let place = place.ok_or_else(|| missing("column of values", column, names().collect()))?;
    if same_cell_value(&std::mem::replace(&mut row[place + 1], value.clone()), value) {
        return Ok(None);
    }
    let text = old
        .with(&wanted)
        .ok_or_else(|| CellError::Unwritable(format!("{path} cannot hold {} there", describe(value))))?;
    Ok(Some((if path.starts_with("data/") { path.clone() } else { format!("data/{name}.csv") }, text)))
}

/// Whether two cells have one value, be it a whole number or not.
pub fn same_cell_value(a: &Value, b: &Value) -> bool {
    a == b || a.number().is_some_and(|number| Some(number) == b.number())
}

pub(super) fn spelling(value: &Value) -> String {
    match value {
        Value::Nil => String::new(),
        Value::Text(text) => text.clone(),
        other => other.to_json().to_string(),
    }
}

/// The file that declares a class, with this Lua as a field's default; nothing unless the declaration is written
/// out on a line of its own, since otherwise it may serve other classes too.
pub fn with_default(folder: &Folder, class: &Class, field: &str, default: &str) -> Option<String> {
    let mut source = folder.text(&class.origin.file).ok()?.to_owned();
    let line = source.lines().nth(class.origin.line.checked_sub(1)? as usize)?;
    let (before, after) = line.split_once("dee.class(")?;
    let is_named = after.strip_prefix(['"', '\''])?.strip_prefix(&class.name)?.starts_with(['"', '\'']);
    (is_named && !before.contains('{')).then_some(())?;
    let (bytes, text) =
        Outline::of(&source).setting(class.origin.line, &["fields", field, "default"], default)?;
    source.replace_range(bytes, &text);
    if folder.get(&class.origin.file)?.starts_with("\u{feff}".as_bytes()) {
        source.insert(0, '\u{feff}');
    }
    Some(source)
}
