//! Lists a game's sheets, and changes one cell.

use dee_model::value::Value;
use dee_script::{describe, did_you_mean};

use crate::edit::csv_sheet::CsvSheet;
use crate::edit::table::{SheetTable, same_cell_value, spelling};
use crate::folder::Folder;
use crate::sheets;
use crate::sheets::Sheet;
use crate::sheets::workbooks::WorkbookBudget;
use crate::source::kinds::is_workbook;
use crate::tree::report::Report;

/// Every sheet of a game that loads, by name.
pub fn sheet_tables(folder: &Folder) -> Vec<(String, SheetTable)> {
    let paths = sheets::paths(folder.source(), &folder.package_paths()).into_iter();
    let mut budget = WorkbookBudget::default();
    let mut read = |path: &str| Sheet::in_file(folder.source(), path, &mut budget, &Report::default()).ok();
    let paths = paths.filter(|(name, _)| !name.contains('/'));
    paths.filter_map(|(name, path)| Some((name, SheetTable::from(&read(&path)?)))).collect()
}

/// The file that holds a sheet, and whether [`with_cell`] can change it.
pub fn sheet_file(folder: &Folder, name: &str) -> Option<(String, bool)> {
    let path = sheets::paths(folder.source(), &folder.package_paths()).swap_remove(name)?;
    let is_editable = !is_workbook(&path);
    Some((path, is_editable))
}

/// Why a cell cannot be changed.
pub enum CellError {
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
    let paths = sheets::paths(folder.source(), &folder.package_paths());
    if let Some(path) = paths.get(name).filter(|path| is_workbook(path)) {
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
