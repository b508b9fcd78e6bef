//! Changes the values in a sheet's text, and leaves every other byte as its author's spreadsheet wrote it.

use std::collections::BTreeMap;

use dee_model::value::Value;
use dee_script::describe;

use crate::edit::table::{SheetTable, same_cell_value, spelling};
use crate::sheets::{Sheet, delimited};
use crate::tree::report::Report;

const BOM: &str = "\u{feff}";

/// A sheet that has no mistakes, with its text.
pub struct CsvSheet<'a> {
    pub grid: SheetTable,
    /// The cells of the rows above its header.
    pub titles: Vec<Vec<String>>,
    bom: &'a str,
    delimiter: char,
    records: Vec<Record<'a>>,
    /// Where among the records its header is, and each of its rows.
    header: usize,
    rows: Vec<usize>,
    /// Where in a record each column of the grid is.
    places: Vec<usize>,
}

/// One row of the text, which may be blank. Its cells have their quotes and their padding.
#[derive(Clone, Default)]
struct Record<'a> {
    line: u32,
    cells: Vec<String>,
    ending: &'a str,
}

/// One way to write values. How a cell is read depends on the rest of its sheet, so each is tried in turn.
#[derive(Clone, Copy)]
struct Style {
    decimal_comma: bool,
    /// Keeps three decimals from being taken for thousands.
    trailing_zero: bool,
    /// Keeps text from being taken for a number.
    apostrophe: bool,
}

impl<'a> CsvSheet<'a> {
    /// Gives nothing if the sheet has a mistake or no header.
    pub fn read(text: &'a str) -> Option<Self> {
        let (bom, text) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
        let report = Report::default();
        let sheet = Sheet::read("", text, &report).ok().filter(|_| report.diagnostics().is_empty())?;
        let ((delimiter, mut filled), grid) = (delimited::split(text).ok()?, SheetTable::from(&sheet));
        let first_row = filled.split_off(filled.len().checked_sub(sheet.lines.len())?).into_iter().next();
        let header = filled.pop()?;
        let key = first_row.as_ref().unwrap_or(&header).cells.iter().position(|cell| !cell.is_empty())?;
        let records = records(text, delimiter);
        let find = |line: &u32| records.binary_search_by_key(line, |record| record.line).ok();
        Some(Self {
            header: find(&header.line)?,
            rows: sheet.lines.iter().map(find).collect::<Option<_>>()?,
            places: [key].into_iter().chain(sheet.columns.keys().copied()).collect(),
            titles: filled.into_iter().map(|row| row.cells).collect(),
            grid,
            bom,
            delimiter,
            records,
        })
    }

    /// The text with these values, if it can be made to read back so. New columns must come last.
    pub fn with(&self, wanted: &SheetTable) -> Option<String> {
        let is_decimal = |cell: &String| {
            let parts = cell.trim().trim_matches('"').split_once(',');
            parts.is_some_and(|(whole, part)| whole.parse::<i64>().is_ok() && part.parse::<u64>().is_ok())
        };
        let mut cells = self.records.iter().flat_map(|record| &record.cells);
        let has_commas = self.delimiter != ',' && cells.any(is_decimal);
        let styles = [has_commas, !has_commas].into_iter().flat_map(|decimal_comma| {
            [(false, false), (true, false), (false, true), (true, true)]
                .map(|(trailing_zero, apostrophe)| Style { decimal_comma, trailing_zero, apostrophe })
        });
        let mut texts = styles.map(|style| self.written(wanted, style));
        texts.find(|text| CsvSheet::read(text).is_some_and(|read| read.grid.agrees_with(wanted)))
    }

    fn written(&self, wanted: &SheetTable, style: Style) -> String {
        let mut header = self.records[self.header].clone();
        let known: BTreeMap<_, _> = self.grid.columns.iter().zip(0..).collect();
        let mut width =
            self.records[self.header..].iter().map(|record| record.cells.len()).max().unwrap_or(0);
        let mut place = |name: &String| match known.get(name) {
            Some(&column) => (self.places[column], Some(column)),
            None => {
                header.set(width, name, self.delimiter);
                width += 1;
                (width - 1, None)
            }
        };
        let places = Vec::from_iter(wanted.columns.iter().map(&mut place));
        let old_rows: BTreeMap<_, _> =
            self.grid.rows.iter().zip(&self.rows).map(|it| (describe(&it.0[0]), it)).collect();
        let mut rows = wanted.rows.iter().map(|values| {
            let old = old_rows.get(&describe(&values[0]));
            let mut record = old.map(|(_, at)| self.records[**at].clone()).unwrap_or_default();
            if old.is_none() || places.iter().any(|(_, column)| column.is_none()) {
                record.cells.resize(record.cells.len().max(header.cells.len()), String::new());
            }
            for (value, (place, column)) in values.iter().zip(&places) {
                let before = old.zip(*column).map_or(&Value::Nil, |((values, _), column)| &values[column]);
                if !same_cell_value(before, value) {
                    record.set(*place, &style.spell(value), self.delimiter);
                }
            }
            record
        });
        // New rows replace old ones in place, so that blank lines stay where they were.
        let (last, mut table) = (self.rows.last().copied().unwrap_or(self.header), vec![header.clone()]);
        for at in self.header..self.records.len() {
            match self.rows.binary_search(&at) {
                Ok(_) => table.extend(rows.next()),
                Err(_) if at > self.header => table.push(self.records[at].clone()),
                Err(_) => {}
            }
            if at == last {
                table.extend(&mut rows);
            }
        }
        let gone =
            self.grid.columns.iter().zip(&self.places).filter(|(name, _)| !wanted.columns.contains(name));
        for (_, &place) in gone.rev() {
            table.iter_mut().filter(|it| it.cells.len() > place).for_each(|it| _ = it.cells.remove(place));
        }
        self.text_of(&[&self.records[..self.header], &table].concat())
    }

    fn text_of(&self, records: &[Record]) -> String {
        let usual = self.records.iter().map(|record| record.ending).find(|it| !it.is_empty()).unwrap_or("\n");
        let is_unended = self.records.last().is_some_and(|record| record.ending.is_empty());
        let mut text = self.bom.to_owned();
        for (record, number) in records.iter().zip(1..) {
            text += &record.cells.join(self.delimiter.encode_utf8(&mut [0; 4]));
            text += match record.ending {
                _ if is_unended && number == records.len() => "",
                "" => usual,
                ending => ending,
            };
        }
        text
    }
}

impl Record<'_> {
    fn set(&mut self, place: usize, text: &str, delimiter: char) {
        self.cells.resize(self.cells.len().max(place + 1), String::new());
        let old = &self.cells[place];
        let padding = &old[..old.len() - old.trim_start().len()];
        let needs_quotes = |text: &str| text.contains([delimiter, '"', '\r', '\n']);
        // Some programs quote every cell.
        let is_always_quoted = old.trim().starts_with('"') && !needs_quotes(old.trim().trim_matches('"'));
        self.cells[place] = if is_always_quoted || needs_quotes(text) {
            format!("{padding}\"{}\"", text.replace('"', "\"\""))
        } else {
            format!("{padding}{text}")
        };
    }
}

impl Style {
    fn spell(self, value: &Value) -> String {
        let plain = spelling(value);
        match value {
            // A spreadsheet would run these as formulas.
            Value::Text(_) if self.apostrophe || plain.starts_with(['=', '+', '-', '@']) => {
                format!("'{plain}")
            }
            Value::Number(_) => {
                let has_decimals = plain.contains('.') && !plain.contains(['e', 'E']);
                let padded = if self.trailing_zero && has_decimals { plain + "0" } else { plain };
                if self.decimal_comma { padded.replace('.', ",") } else { padded }
            }
            _ => plain,
        }
    }
}

/// Cuts text, whose quotes are all closed, into records. The `csv` crate does not say which bytes a cell came from.
fn records(text: &str, delimiter: char) -> Vec<Record<'_>> {
    let (mut records, mut record) = (Vec::new(), Record { line: 1, ..Record::default() });
    let (mut start, mut line, mut is_quoted) = (0, 1, false);
    for (at, character) in text.char_indices() {
        let is_line_end = character == '\n' || character == '\r' && !text[at..].starts_with("\r\n");
        line += u32::from(is_line_end);
        let cell = &text[start..at];
        if character == '"' {
            is_quoted = !is_quoted
                && (cell.trim_start().is_empty()
                    || cell.trim_start().starts_with('"') && cell.ends_with('"'));
        } else if !is_quoted && character == delimiter {
            record.cells.push(cell.to_owned());
            start = at + 1;
        } else if !is_quoted && is_line_end {
            let cell = cell.strip_suffix('\r').unwrap_or(cell);
            record.cells.push(cell.to_owned());
            record.ending = &text[start + cell.len()..=at];
            records.push(std::mem::replace(&mut record, Record { line, ..Record::default() }));
            start = at + 1;
        }
    }
    if start < text.len() || !record.cells.is_empty() {
        record.cells.push(text[start..].to_owned());
        records.push(record);
    }
    records
}
