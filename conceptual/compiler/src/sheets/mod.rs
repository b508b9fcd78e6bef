//! Reads balance sheets as spreadsheets save them, into `dee.data`.

mod columns;
mod workbooks;

use std::collections::BTreeMap;

use dee_model::value::Value;
use dee_script::{Diagnostic, SheetRow, sheet_value};
use indexmap::IndexMap;

use self::columns::Column;
use self::workbooks::{TypedCells, Worksheet};
pub(super) use self::workbooks::{WorkbookBudget, is_workbook};
use super::cells::{self, Notation};
use super::folder::Folder;
use super::report::Report;

/// The extensions of a sheet's file. Where two files hold one sheet, the later is used.
pub(super) const SHEET_EXTENSIONS: &[&str] = &["ods", "xlsx", "csv"];
const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// A line that is not blank: its number and its trimmed cells.
pub(super) struct Row {
    pub(super) line: u32,
    pub(super) cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
    }
}

/// Each sheet's name and path. One of the game's own replaces a package's of the same name.
pub(super) fn paths(folder: &Folder, packages: &[String]) -> IndexMap<String, String> {
    let folders = packages.iter().map(|package| format!("{package}/data")).chain(["data".to_owned()]);
    folders.flat_map(|data| files_in(folder, &data)).map(|(path, name)| (name, path)).collect()
}

fn files_in(folder: &Folder, data: &str) -> Vec<(String, String)> {
    SHEET_EXTENSIONS.iter().flat_map(|extension| folder.under(data, extension)).collect()
}

/// Every sheet of the game and its packages.
pub(super) async fn load(folder: &Folder, packages: &[String], report: &Report) -> Value {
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
        check_twins(folder, &path, &sheet, &mut budget, report);
        sheets.push((name, sheet_value(sheet.key_column, sheet.rows)));
        super::pause::pause().await;
    }
    Value::record(sheets)
}

/// A workbook may lie beside the CSV that was saved from it, as long as neither has an edit that the other lacks.
fn check_twins(folder: &Folder, path: &str, sheet: &Sheet, budget: &mut WorkbookBudget, report: &Report) {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    for twin in SHEET_EXTENSIONS.iter().map(|extension| format!("{stem}.{extension}")) {
        let mut agrees = || {
            Sheet::in_file(folder, &twin, budget, &Report::default()).is_ok_and(|it| it.rows == sheet.rows)
        };
        if twin != path && folder.get(&twin).is_some() && !agrees() {
            let why = format!("{twin} has the same name and other values; move one of them out of data/");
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
pub(super) struct Sheet {
    pub(super) key_column: String,
    pub(super) rows: Vec<SheetRow>,
    /// The names of the other columns, by their places in a line.
    pub(super) columns: BTreeMap<usize, String>,
    /// The line of each row.
    pub(super) lines: Vec<u32>,
}

impl Sheet {
    /// Reads a CSV file or a workbook, as [`Self::read`] does text.
    pub(super) fn in_file(
        folder: &Folder,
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
    pub(super) fn read(path: &str, text: &str, report: &Report) -> Result<Self, Diagnostic> {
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
        let columns = column_names(header).map_err(|message| mistake(header.line, message))?;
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
                    None => Err(format!(
                        "row {line} has {text:?} in a column with no name in the header (row {}); name the column, {}or \
                         delete whatever is above the header",
                        header.line,
                        format.quoting_advice()
                    )),
                };
                cell.map_err(|message| report.add(mistake(line, message))).ok()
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
        let doubt = match self.format {
            Format::Workbook(typed) => typed.get(&(line, index)).and_then(|value| value.clone().err()),
            Format::Csv { .. } => self.columns[&index].key_doubt(text),
        };
        doubt.into_iter().for_each(|why| self.doubt(line, format!("row {line}, its key: {why}")));
        cells::key(text)
    }

    fn value(&self, line: u32, (index, name): (usize, &str), text: &str) -> Result<Value, String> {
        let placed = |why| format!("row {line}, column {name:?}: {why}");
        if let Format::Workbook(typed) = self.format {
            return typed.get(&(line, index)).cloned().unwrap_or_else(|| Ok(text.into())).map_err(placed);
        }
        let column = &self.columns[&index];
        let value = column.value(text).map_err(placed)?;
        column.doubt(text, &value).into_iter().for_each(|why| self.doubt(line, placed(why)));
        Ok(value)
    }

    fn doubt(&self, line: u32, message: String) {
        self.report.add_soft(Diagnostic::new(self.path, line, message), &[]);
    }
}

fn column_names(header: &Row) -> Result<BTreeMap<usize, String>, String> {
    let mut columns = IndexMap::new();
    for (index, name) in header.filled() {
        if columns.insert(name.to_lowercase(), index).is_some() {
            return Err(format!(
                "row {} has the duplicate column {name:?}; rename or delete one of them",
                header.line
            ));
        }
    }
    Ok(columns.into_iter().map(|(name, index)| (index, name)).collect())
}

/// Passes over lone cells above a row that can only be a header: one with several cells, none of them a number.
fn without_titles(rows: &[Row]) -> &[Row] {
    let is_name =
        |(_, cell): (usize, &str)| cell.starts_with(|first: char| first.is_alphabetic() || first == '_');
    match rows.iter().position(|row| row.filled().count() > 1) {
        Some(header) if header + 1 < rows.len() && rows[header].filled().all(is_name) => &rows[header..],
        _ => rows,
    }
}

/// The delimiter and the rows. The delimiter is the one that Excel's `sep=` line names, or else the one that cuts
/// most rows into as many cells as it cuts the header into. It fails with the line of an unclosed quote.
pub(super) fn split(text: &str) -> Result<(char, Vec<Row>), u32> {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(delimiter) =
        DELIMITERS.into_iter().find(|delimiter| text.starts_with(&format!("sep={delimiter}\n")))
    {
        return Ok((delimiter, rows(&text["sep=,".len()..], delimiter)?));
    }
    let fit = |rows: &Result<Vec<Row>, u32>| {
        let rows = without_titles(rows.as_deref().unwrap_or_default());
        let width = rows.first().map_or(0, |header| header.cells.len());
        (width > 1, rows.iter().filter(|row| row.cells.len() == width).count(), width)
    };
    let attempts =
        DELIMITERS.into_iter().rev().filter(|delimiter| *delimiter == ',' || text.contains(*delimiter));
    let attempts: Vec<_> = attempts.map(|delimiter| (delimiter, rows(text, delimiter))).collect();
    let unclosed = attempts.iter().find_map(|(_, rows)| rows.as_ref().err().copied());
    let (delimiter, best) =
        attempts.into_iter().max_by_key(|(_, rows)| fit(rows)).expect("the comma is always tried");
    match unclosed {
        Some(line) if !fit(&best).0 => Err(line),
        _ => Ok((delimiter, best?)),
    }
}

fn rows(text: &str, delimiter: char) -> Result<Vec<Row>, u32> {
    let text = tighten_quotes(text, delimiter)?;
    let mut builder = csv::ReaderBuilder::new();
    let mut reader =
        builder.delimiter(delimiter as u8).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let rows = reader.records().map(|record| {
        let record = record.expect("UTF-8 text in memory, with rows of any length, cannot fail to be read");
        let start = record.position().expect("a record that was read has a position");
        let blank_lines = text[start.byte() as usize..].bytes().take_while(|byte| *byte == b'\n').count();
        Row {
            line: start.line() as u32 + blank_lines as u32,
            cells: record.iter().map(|cell| cell.trim().to_owned()).collect(),
        }
    });
    Ok(rows.filter(|row| row.filled().next().is_some()).collect())
}

/// Drops the spaces before each cell, since the `csv` crate sees a quote only at a cell's very start. It also
/// lets an unclosed quote swallow the rest of the file, so that is found here.
fn tighten_quotes(text: &str, delimiter: char) -> Result<String, u32> {
    enum Place {
        BeforeCell,
        Bare,
        Quoted,
        AfterQuote,
    }
    let (mut tight, mut place, mut line, mut opened) =
        (String::with_capacity(text.len()), Place::BeforeCell, 1, 0);
    for character in text.chars() {
        line += u32::from(character == '\n');
        place = match (place, character) {
            (Place::Quoted, '"') => Place::AfterQuote,
            (Place::Quoted, _) | (Place::AfterQuote, '"') => Place::Quoted,
            (_, end) if end == delimiter || end == '\n' => Place::BeforeCell,
            (Place::BeforeCell, '"') => {
                opened = line;
                Place::Quoted
            }
            (Place::BeforeCell, space) if space.is_whitespace() => {
                place = Place::BeforeCell;
                continue;
            }
            // A quote that was meant to open a later cell has closed this one.
            (Place::AfterQuote, other) if opened < line && !other.is_whitespace() => return Err(opened),
            _ => Place::Bare,
        };
        tight.push(character);
    }
    if matches!(place, Place::Quoted) { Err(opened) } else { Ok(tight) }
}
