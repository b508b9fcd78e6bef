//! Reads balance sheets as spreadsheets save them, into `dee.data`.

mod cells;
mod columns;
pub(crate) mod delimited;
mod row;
pub(crate) mod workbooks;

use std::collections::BTreeMap;
use std::fmt::Display;

use dee_model::value::Value;
use dee_script::{Diagnostic, SheetRow, sheet_value};
use indexmap::IndexMap;

use crate::error::InvalidValue;
use crate::pause::pause;
use crate::sheets::cells::Notation;
use crate::sheets::columns::Column;
use crate::sheets::delimited::split;
use crate::sheets::row::{Row, without_titles};
use crate::sheets::workbooks::{TypedCells, WorkbookBudget, Worksheet};
use crate::source::files::Files;
use crate::source::kinds::{SHEET_EXTENSIONS, is_workbook};
use crate::tree::report::Report;

const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// Each sheet's name and path. One of the game's own replaces a package's of the same name.
pub(crate) fn paths(folder: &Files, packages: &[String]) -> IndexMap<String, String> {
    let folders = packages.iter().map(|package| format!("{package}/data")).chain(["data".to_owned()]);
    folders.flat_map(|data| files_in(folder, &data)).map(|(path, name)| (name, path)).collect()
}

fn files_in(folder: &Files, data: &str) -> Vec<(String, String)> {
    SHEET_EXTENSIONS.iter().flat_map(|extension| folder.under(data, extension)).collect()
}

/// Every sheet of the game and its packages.
pub(crate) async fn load(folder: &Files, packages: &[String], report: &Report) -> Value {
    let (mut sheets, mut budget) = (Vec::new(), WorkbookBudget::default());
    for (name, path) in paths(folder, packages) {
        if name.contains('/') {
            // A folder of workbooks in data/ is a designer's own, and the rules have no name for them.
            if !is_workbook(&path) {
                report.add(Diagnostic::new(path, 1, "a sheet goes in data/ itself, not in a folder there"));
            }
            continue;
        }
        let sheet = Sheet::in_file(folder, &path, &mut budget, report).unwrap_or_else(|mistake| {
            report.add(mistake);
            Sheet::default()
        });
        check_duplicate_files(folder, &path, &sheet, &mut budget, report);
        sheets.push((name, sheet_value(sheet.key_column, sheet.rows)));
        pause().await;
    }
    Value::record(sheets)
}

/// A workbook may lie beside the CSV that was saved from it, as long as neither has an edit that the other lacks.
fn check_duplicate_files(
    folder: &Files,
    path: &str,
    sheet: &Sheet,
    budget: &mut WorkbookBudget,
    report: &Report,
) {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    for duplicate in SHEET_EXTENSIONS.iter().map(|extension| format!("{stem}.{extension}")) {
        let mut agrees = || {
            Sheet::in_file(folder, &duplicate, budget, &Report::default())
                .is_ok_and(|it| it.rows == sheet.rows)
        };
        if duplicate != path && folder.get(&duplicate).is_some() && !agrees() {
            let why =
                format!("{duplicate} has the same name and other values; move one of them out of data/");
            report.add(Diagnostic::new(path, 0, why));
        }
    }
}

/// What gives the cells of a sheet their types.
enum Format {
    Csv { delimiter: char },
    Workbook(TypedCells),
}

#[derive(Default)]
pub(crate) struct Sheet {
    pub(crate) key_column: String,
    pub(crate) rows: Vec<SheetRow>,
    /// The names of the other columns, by their places in a line.
    pub(crate) columns: BTreeMap<usize, String>,
    /// The line of each row.
    pub(crate) lines: Vec<u32>,
}

impl Sheet {
    /// Reads a CSV file or a workbook, as [`Self::read`] does text.
    pub(crate) fn in_file(
        folder: &Files,
        path: &str,
        budget: &mut WorkbookBudget,
        report: &Report,
    ) -> Result<Self, Diagnostic> {
        let Some(bytes) = folder.get(path).filter(|_| is_workbook(path)) else {
            return Self::read(path, folder.text(path)?, report);
        };
        let sheet =
            Worksheet::read(path, bytes, budget).map_err(|why| Diagnostic::new(path, 0, why.to_string()))?;
        Self::from_rows(path, &sheet.rows, &Format::Workbook(sheet.typed), report)
    }

    /// Fails if the file has no shape as a table. A mistake in one row is reported, and the rest are read.
    pub(crate) fn read(path: &str, text: &str, report: &Report) -> Result<Self, Diagnostic> {
        let (delimiter, rows) = split(text).map_err(|line| {
            Diagnostic::new(path, line, format!("row {line} opens a quotation mark that is never closed"))
        })?;
        Self::from_rows(path, &rows, &Format::Csv { delimiter }, report)
    }

    fn from_rows(path: &str, rows: &[Row], format: &Format, report: &Report) -> Result<Self, Diagnostic> {
        let mistake = |line, message: String| Diagnostic::new(path, line, message);
        let Some((header, rows)) = without_titles(rows).split_first() else { return Ok(Self::default()) };
        let key_index = rows
            .iter()
            .chain([header])
            .filter_map(|row| row.filled().next())
            .map(|(index, _)| index)
            .min()
            .unwrap_or(0);
        let columns = column_names(header).map_err(|message| mistake(header.line, message.into()))?;
        let notation = format.notation(rows);
        let reader = CellReader::new(path, format, notation.as_ref(), rows, report);

        let mut sheet = Self { columns: columns.clone(), ..Self::default() };
        sheet.key_column = sheet.columns.remove(&key_index).unwrap_or_default();
        let mut seen = BTreeMap::new();
        for row in rows {
            let line = row.line;
            let Some(key_text) = row.cells.get(key_index).filter(|key| !key.is_empty()) else {
                report.add(mistake(
                    line,
                    format!("row {line} has values but no key; fill in its first column"),
                ));
                continue;
            };
            let key = reader.key(line, key_index, key_text);
            if let Some(first) = seen.insert(dee_script::describe(&key), line) {
                let remedy = "rename or delete one of them";
                report.add(mistake(
                    line,
                    format!("row {line} has the duplicate key {key_text:?}, as row {first} does; {remedy}"),
                ));
            }
            let cell = |(index, text): (usize, &str)| {
                let cell = match columns.get(&index) {
                    Some(column) => {
                        reader.value(line, (index, column), text).map(|value| (column.clone(), value))
                    }
                    None => Err(InvalidValue::new(format!(
                        "row {line} has {text:?} in a column with no name in the header (row {}); name the column, {}or \
                         delete whatever is above the header",
                        header.line,
                        format.quoting_advice()
                    ))),
                };
                cell.map_err(|message| report.add(mistake(line, message.into()))).ok()
            };
            sheet.lines.push(line);
            sheet.rows.push((key, row.filled().skip(1).filter_map(cell).collect()));
        }
        if let Some(Row { line, .. }) = rows.last().filter(|_| sheet.ends_in_totals()) {
            let remedy = "delete it or, if it is data, give it another key";
            return Err(mistake(*line, format!("row {line} adds up the rows above it; {remedy}")));
        }
        Ok(sheet)
    }

    /// Whether the last row is called a total and is one, in some column. A game would take it for one more item.
    fn ends_in_totals(&self) -> bool {
        let Some(((Value::Text(key), totals), above)) = self.rows.split_last() else { return false };
        let number = |value: &Value| match *value {
            Value::Integer(integer) => Some(integer as f64),
            Value::Number(number) => Some(number),
            _ => None,
        };
        let adds_up = |(column, total): &(String, Value)| {
            let cells = above.iter().flat_map(|(_, cells)| cells).filter(|(other, _)| other == column);
            let sum: f64 = cells.filter_map(|(_, value)| number(value)).sum();
            number(total).is_some_and(|total| total != 0.0 && (total - sum).abs() <= total.abs() * 1e-3)
        };
        above.len() > 1 && TOTALS.contains(&key.to_lowercase().as_str()) && totals.iter().any(adds_up)
    }
}

impl Format {
    fn notation(&self, rows: &[Row]) -> Option<Notation> {
        let Self::Csv { delimiter } = self else { return None };
        Some(Notation::of(*delimiter, rows.iter().flat_map(|row| row.filled().map(|(_, cell)| cell))))
    }

    fn quoting_advice(&self) -> String {
        let Self::Csv { delimiter } = self else { return String::new() };
        format!("put quotes round any cell that holds {delimiter:?}, ")
    }
}

/// Gives the cells of one sheet their values, and reports those that may have been misread.
struct CellReader<'a> {
    path: &'a str,
    format: &'a Format,
    /// Empty for a workbook.
    columns: BTreeMap<usize, Column<'a>>,
    report: &'a Report,
}

impl<'a> CellReader<'a> {
    fn new(
        path: &'a str,
        format: &'a Format,
        notation: Option<&'a Notation>,
        rows: &[Row],
        report: &'a Report,
    ) -> Self {
        let mut columns = BTreeMap::new();
        if let Some(notation) = notation {
            let mut cells = BTreeMap::<usize, Vec<&str>>::new();
            rows.iter()
                .flat_map(Row::filled)
                .for_each(|(index, cell)| cells.entry(index).or_default().push(cell));
            columns.extend(
                cells.into_iter().map(|(index, cells)| (index, Column::of(notation, cells.into_iter()))),
            );
        }
        Self { path, format, columns, report }
    }

    fn key(&self, line: u32, index: usize, text: &str) -> Value {
        let ambiguity = match self.format {
            Format::Workbook(typed) => {
                typed.get(&(line, index)).and_then(|value| value.clone().err()).map(String::from)
            }
            Format::Csv { .. } => self.columns[&index].key_ambiguity(text),
        };
        ambiguity.into_iter().for_each(|why| self.warn(line, format!("row {line}, its key: {why}")));
        cells::key(text)
    }

    fn value(&self, line: u32, (index, name): (usize, &str), text: &str) -> Result<Value, InvalidValue> {
        let locate = |why: &dyn Display| format!("row {line}, column {name:?}: {why}");
        let located = |why: InvalidValue| InvalidValue::new(locate(&why));
        if let Format::Workbook(typed) = self.format {
            return typed.get(&(line, index)).cloned().unwrap_or_else(|| Ok(text.into())).map_err(located);
        }
        let column = &self.columns[&index];
        let value = column.value(text).map_err(located)?;
        column.ambiguity(text, &value).into_iter().for_each(|why| self.warn(line, locate(&why)));
        Ok(value)
    }

    fn warn(&self, line: u32, message: String) {
        self.report.add_soft(Diagnostic::new(self.path, line, message), &[]);
    }
}

fn column_names(header: &Row) -> Result<BTreeMap<usize, String>, InvalidValue> {
    let mut columns = IndexMap::new();
    for (index, name) in header.filled() {
        if columns.insert(name.to_lowercase(), index).is_some() {
            return Err(InvalidValue::new(format!(
                "row {} has the duplicate column {name:?}; rename or delete one of them",
                header.line
            )));
        }
    }
    Ok(columns.into_iter().map(|(name, index)| (index, name)).collect())
}
