//! Splits a CSV file's text into rows, detecting its delimiter.

use crate::sheets::row::{Row, without_titles};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// The delimiter and the rows. The delimiter is the one that Excel's `sep=` line names, or else the one that cuts
/// most rows into as many cells as it cuts the header into. It fails with the line of an unclosed quote.
pub(crate) fn split(text: &str) -> Result<(char, Vec<Row>), u32> {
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
