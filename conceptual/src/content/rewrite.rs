//! Changes one value in a game's file: a sheet's cell, or a field's default.

use dee_protocol::value::Value;
use dee_script::{describe, did_you_mean};

use super::folder::Folder;
use super::key_lines::Outline;
use super::model::Class;
use super::report::Report;
use super::sheets::{self, Sheet, WorkbookBudget};

/// A sheet as a table.
#[derive(Debug, PartialEq)]
pub struct Grid {
    /// Its columns' names, the key's first.
    pub columns: Vec<String>,
    /// Its rows, each with a value or nil for every column.
    pub rows: Vec<Vec<Value>>,
}

impl From<&Sheet> for Grid {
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

/// A sheet that has no mistakes.
fn sheet(text: &str) -> Option<Sheet> {
    let report = Report::default();
    Sheet::read("", text, &report).ok().filter(|_| report.diagnostics().is_empty())
}

/// Every sheet of a game that loads, by name.
pub fn grids(folder: &Folder) -> Vec<(String, Grid)> {
    let paths = sheets::paths(folder, &folder.package_paths()).into_iter();
    let mut budget = WorkbookBudget::default();
    let mut read = |path: &str| Sheet::in_file(folder, path, &mut budget, &Report::default()).ok();
    let paths = paths.filter(|(name, _)| !name.contains('/'));
    paths.filter_map(|(name, path)| Some((name, Grid::from(&read(&path)?)))).collect()
}

/// Why a cell cannot be changed.
pub enum CellFault {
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
) -> Result<Option<(String, String)>, CellFault> {
    let missing = |what, name: &str, known: Vec<&str>| {
        CellFault::Missing(format!("there is no {what} {name:?}{}", did_you_mean(name, known)))
    };
    let paths = sheets::paths(folder, &folder.package_paths());
    if let Some(path) = paths.get(name).filter(|path| sheets::is_workbook(path)) {
        return Err(CellFault::Unwritable(format!("{path} is a workbook; change it in your spreadsheet")));
    }
    let read = paths.get(name).and_then(|path| {
        let text = folder.text(path).ok()?;
        Some((path, sheet(text)?, sheets::split(text).ok()?))
    });
    let (path, old, (delimiter, mut lines)) =
        read.ok_or_else(|| missing("sheet", name, paths.keys().map(String::as_str).collect()))?;
    let row = old
        .rows
        .iter()
        .position(|(key, _)| spelling(key) == row)
        .ok_or_else(|| missing("row", row, Vec::new()))?;
    let found = old.columns.iter().zip(1..).find(|((_, known), _)| **known == column.to_lowercase());
    let ((&place, _), column) = found.ok_or_else(|| {
        missing("column of values", column, old.columns.values().map(String::as_str).collect())
    })?;
    let mut wanted = Grid::from(&old);
    if same(&std::mem::replace(&mut wanted.rows[row][column], value.clone()), value) {
        return Ok(None);
    }
    let line = lines.iter().position(|line| line.line == old.lines[row]).expect("a row is one of the lines");
    let width = lines[line].cells.len().max(place + 1);
    lines[line].cells.resize(width, String::new());
    // How a cell is read depends on the rest of its sheet, so each way of writing it is tried.
    let text = spellings(value).into_iter().find_map(|cell| {
        lines[line].cells[place] = cell;
        let text = csv_text(delimiter, &lines)?;
        let read = Grid::from(&sheet(&text)?);
        let mut cells = read.rows.iter().flatten().zip(wanted.rows.iter().flatten());
        (read.columns == wanted.columns
            && read.rows.len() == wanted.rows.len()
            && cells.all(|(a, b)| same(a, b)))
        .then_some(text)
    });
    let text =
        text.ok_or_else(|| CellFault::Unwritable(format!("{path} cannot hold {} there", describe(value))))?;
    Ok(Some((if path.starts_with("data/") { path.clone() } else { format!("data/{name}.csv") }, text)))
}

fn same(a: &Value, b: &Value) -> bool {
    a == b || a.number().is_some_and(|number| Some(number) == b.number())
}

fn spelling(value: &Value) -> String {
    match value {
        Value::Nil => String::new(),
        Value::Text(text) => text.clone(),
        other => other.to_json().to_string(),
    }
}

fn spellings(value: &Value) -> Vec<String> {
    let plain = spelling(value);
    match value {
        // A spreadsheet would run it as a formula.
        Value::Text(_) if plain.starts_with(['=', '+', '-', '@']) => vec![format!("'{plain}")],
        Value::Text(_) => vec![plain.clone(), format!("'{plain}")],
        _ => vec![
            plain.clone(),
            plain.replace('.', ","),
            format!("{plain}0"),
            format!("{plain}0").replace('.', ","),
        ],
    }
}

fn csv_text(delimiter: char, lines: &[sheets::Row]) -> Option<String> {
    let mut writer =
        csv::WriterBuilder::new().delimiter(delimiter as u8).flexible(true).from_writer(Vec::new());
    lines.iter().try_for_each(|line| writer.write_record(&line.cells)).ok()?;
    String::from_utf8(writer.into_inner().ok()?).ok()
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
    Some(source)
}
