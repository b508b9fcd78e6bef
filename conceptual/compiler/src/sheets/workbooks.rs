//! Reads the first worksheet of an `.xlsx` or `.ods` workbook. Its cells have types, so nothing is guessed.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{Cursor, Read};

use calamine::{Data, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Xlsx};
use dee_model::value::Value;
use quick_xml::events::{BytesStart, Event};

use crate::error::InvalidValue;
use crate::sheets::cells::{failed_formula, whole_if_possible};
use crate::sheets::row::Row;
use crate::source::kinds::has_extension;

/// The most that a game's workbooks may unpack to, and the most text that their cells may hold.
const MAX_BYTES: u64 = 64 << 20;
/// Blank cells count too, if they lie before a filled one.
const MAX_CELLS: u64 = 2_000_000;

#[derive(Debug, thiserror::Error)]
pub(crate) enum WorkbookError {
    #[error("the workbook cannot be read ({0}); save it again in this format, with no password")]
    Unreadable(String),
    #[error("the game's workbooks unpack to more than {} MiB; delete pictures or unused worksheets", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the game's workbooks span more than {MAX_CELLS} cells; delete any that lie far from a table")]
    TooManyCells,
}

fn unreadable(error: impl Display) -> WorkbookError {
    WorkbookError::Unreadable(error.to_string().chars().take(200).collect())
}

/// The cells that are not text, by row and column: each a value, or why it is refused.
pub(crate) type TypedCells = BTreeMap<(u32, usize), Result<Value, InvalidValue>>;

/// The first visible worksheet that has any cells.
pub(crate) struct Worksheet<'a> {
    pub(crate) rows: Vec<Row>,
    pub(crate) typed: TypedCells,
    size: &'a mut Size,
}

/// What the workbooks of one game have taken so far.
#[derive(Default)]
pub(crate) struct WorkbookBudget {
    unpacked: Size,
    expanded: Size,
    read: Size,
}

impl<'a> Worksheet<'a> {
    pub(crate) fn read(
        path: &str,
        bytes: &[u8],
        budget: &'a mut WorkbookBudget,
    ) -> Result<Self, WorkbookError> {
        check_archive(bytes, budget)?;
        let mut sheet = Self { rows: Vec::new(), typed: TypedCells::new(), size: &mut budget.read };
        if has_extension(path, &["ods"]) { sheet.read_ods(bytes) } else { sheet.read_xlsx(bytes) }?;
        Ok(sheet)
    }

    fn read_ods(&mut self, bytes: &[u8]) -> Result<(), WorkbookError> {
        let mut workbook = Ods::new(Cursor::new(bytes)).map_err(unreadable)?;
        for name in visible_worksheets(workbook.sheets_metadata()) {
            let range = workbook.worksheet_range(&name).map_err(unreadable)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                self.add((top + row as u32, left + column as u32), data.clone())?;
            }
            if !self.rows.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Reads cell by cell, since a whole range would take memory for every blank between two far corners.
    fn read_xlsx(&mut self, bytes: &[u8]) -> Result<(), WorkbookError> {
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
        // Worksheets can share one part of the archive, so only so many empty ones are tried.
        for name in visible_worksheets(workbook.sheets_metadata()).into_iter().take(8) {
            let mut cells = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
            while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
                match Data::from(cell.value) {
                    Data::Empty if cell.formula.is_some() => {
                        let why = "its formula has no result; open the workbook in a spreadsheet and save it";
                        self.put(cell.pos, "=", Some(Err(InvalidValue::new(why))))?;
                    }
                    data => self.add(cell.pos, data)?,
                }
            }
            if !self.rows.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn add(&mut self, position: (u32, u32), data: Data) -> Result<(), WorkbookError> {
        let (text, typed) = match data {
            Data::Empty => return Ok(()),
            Data::Int(whole) => (whole.to_string(), Some(Ok(Value::Integer(whole)))),
            Data::Float(number) if number.is_finite() => {
                (number.to_string(), Some(Ok(whole_if_possible(number))))
            }
            Data::Float(number) => {
                (number.to_string(), Some(Err(InvalidValue::new(format!("{number} is not a finite number")))))
            }
            Data::Bool(flag) => (flag.to_string(), Some(Ok(Value::Boolean(flag)))),
            Data::Error(error) => {
                (error.to_string(), Some(Err(InvalidValue::new(failed_formula(&error.to_string())))))
            }
            Data::DateTime(moment) => (date_text(&moment), None),
            Data::DateTimeIso(text) | Data::String(text) => (text, None),
            Data::DurationIso(text) => (text.replace(['P', 'T', 'S'], "").replace(['H', 'M'], ":"), None),
        };
        self.put(position, text.trim(), typed)
    }

    fn put(
        &mut self,
        (row, column): (u32, u32),
        text: &str,
        typed: Option<Result<Value, InvalidValue>>,
    ) -> Result<(), WorkbookError> {
        let (line, column) = (row.saturating_add(1), column as usize);
        if text.is_empty() {
            return Ok(());
        }
        if self.rows.last().is_none_or(|last| last.line < line) {
            self.rows.push(Row { line, cells: Vec::new() });
        }
        let last = self.rows.last_mut().filter(|last| last.line == line && last.cells.len() <= column);
        let cells = &mut last.ok_or_else(|| unreadable("its cells are out of order"))?.cells;
        self.size.add((column + 1 - cells.len()) as u64, text.len() as u64)?;
        cells.resize(column, String::new());
        cells.push(text.to_owned());
        self.typed.extend(typed.map(|value| ((line, column), value)));
        Ok(())
    }
}

fn visible_worksheets(sheets: &[calamine::Sheet]) -> Vec<String> {
    let is_shown =
        |it: &&calamine::Sheet| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible;
    sheets.iter().filter(is_shown).map(|sheet| sheet.name.clone()).collect()
}

/// A date as ISO 8601 has it, or a time as hours, minutes and seconds.
fn date_text(moment: &ExcelDateTime) -> String {
    const LAST_DAY_OF_9999: f64 = 2_958_465.0;
    if moment.is_duration() || !(1.0..=LAST_DAY_OF_9999).contains(&moment.as_f64()) {
        let (sign, seconds) =
            (if moment.as_f64() < 0.0 { "-" } else { "" }, moment.as_f64().abs() * 86_400.0);
        let seconds = seconds.round() as u64;
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    match (hour, minute, second) {
        (0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"),
    }
}

/// Cells and text so far, held to the limits.
#[derive(Default)]
struct Size {
    cells: u64,
    bytes: u64,
}

impl Size {
    fn add(&mut self, cells: u64, bytes: u64) -> Result<(), WorkbookError> {
        (self.cells, self.bytes) = (self.cells.saturating_add(cells), self.bytes.saturating_add(bytes));
        match self {
            Self { cells, .. } if *cells > MAX_CELLS => Err(WorkbookError::TooManyCells),
            Self { bytes, .. } if *bytes > MAX_BYTES => Err(WorkbookError::TooLarge),
            _ => Ok(()),
        }
    }
}

/// Refuses a small file that would take a great deal of memory, which calamine does not. The sizes that an archive
/// declares may be false, so it is unpacked.
fn check_archive(bytes: &[u8], budget: &mut WorkbookBudget) -> Result<(), WorkbookError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let ods_content = archive.index_for_name("content.xml");
    for index in 0..archive.len() {
        let (part, mut unpacked) = (archive.by_index(index).map_err(unreadable)?, Vec::new());
        part.take((MAX_BYTES + 1).saturating_sub(budget.unpacked.bytes))
            .read_to_end(&mut unpacked)
            .map_err(unreadable)?;
        budget.unpacked.add(0, unpacked.len() as u64)?;
        if Some(index) == ods_content {
            let mut measure =
                OdsMeasure { size: std::mem::take(&mut budget.expanded), ..OdsMeasure::default() };
            let outcome = measure.check(&unpacked);
            budget.expanded = measure.size;
            outcome?;
        }
    }
    Ok(())
}

/// Measures the tables of an `.ods`, where one attribute repeats a row, a cell or a space any number of times.
#[derive(Default)]
struct OdsMeasure {
    size: Size,
    /// How many of a table, a row and a cell are open.
    depth: usize,
    /// The rows of this table so far, with the open one's repeats.
    rows: u64,
    row_repeats: u64,
    /// The columns of this row so far.
    columns: u64,
    /// The blank cells at the end of this row so far.
    blanks: u64,
    /// How often the open cell appears; 0 if it is blank.
    copies: u64,
    /// The rows and columns up to this table's last filled ones.
    extent: (u64, u64),
}

impl OdsMeasure {
    fn check(&mut self, xml: &[u8]) -> Result<(), WorkbookError> {
        let mut reader = quick_xml::Reader::from_reader(xml);
        reader.config_mut().expand_empty_elements = true;
        loop {
            let before = reader.buffer_position();
            match reader.read_event().map_err(unreadable)? {
                Event::Eof => return Ok(()),
                Event::Start(element) => self.open(&element)?,
                Event::End(element) if level(element.name().0).is_some() => {
                    (self.depth, self.copies) = (self.depth.saturating_sub(1), 0);
                }
                _ => {}
            }
            if self.copies > 1 {
                self.size.add(0, self.copies.saturating_mul(reader.buffer_position() - before))?;
            }
        }
    }

    fn open(&mut self, element: &BytesStart<'_>) -> Result<(), WorkbookError> {
        let count = |name| match element.try_get_attribute(name).map_err(unreadable)? {
            Some(count) => {
                count.value.parse::<u32>().map(|count| u64::from(count.max(1))).map_err(unreadable)
            }
            None => Ok(1),
        };
        let name = element.name().0;
        let Some(level) = level(name) else {
            return if name == "text:s" {
                self.size.add(0, count("text:c")?.saturating_mul(self.copies))
            } else {
                Ok(())
            };
        };
        if level != self.depth {
            return Err(unreadable("it has a table inside a table"));
        }
        self.depth += 1;
        match level {
            0 => (self.rows, self.extent) = (0, (0, 0)),
            1 => {
                (self.row_repeats, self.columns, self.blanks) = (count("table:number-rows-repeated")?, 0, 0);
                self.rows += self.row_repeats;
            }
            _ => return self.open_cell(element, count("table:number-columns-repeated")?),
        }
        Ok(())
    }

    fn open_cell(&mut self, cell: &BytesStart<'_>, repeats: u64) -> Result<(), WorkbookError> {
        let mut is_filled = false;
        for attribute in cell.attributes().with_checks(false) {
            let name = attribute.map_err(unreadable)?.key.0;
            is_filled |=
                name.starts_with("office:") || name.starts_with("calcext:") || name == "table:formula";
        }
        // calamine makes a run of blanks once any cell follows it, even another blank.
        let mut cells = std::mem::take(&mut self.blanks);
        self.columns += repeats;
        if is_filled {
            let area = |(rows, columns): (u64, u64)| rows.saturating_mul(columns);
            let before = area(self.extent);
            self.extent = (self.rows, self.extent.1.max(self.columns));
            self.copies = repeats.saturating_mul(self.row_repeats);
            cells = cells.max(area(self.extent) - before);
        } else {
            self.blanks = repeats;
        }
        self.size.add(cells, 0)
    }
}

/// How deep in a table of an `.ods` an element belongs.
fn level(element: &str) -> Option<usize> {
    match element {
        "table:table" => Some(0),
        "table:table-row" => Some(1),
        "table:table-cell" | "table:covered-table-cell" => Some(2),
        _ => None,
    }
}
