//! Infers the type of a CSV sheet's cells from the rest of their column.

use std::collections::BTreeSet;

use dee_model::value::Value;

use crate::error::InvalidValue;
use crate::sheets::cells;
use crate::sheets::cells::Notation;

/// What one column of a CSV sheet holds.
pub(crate) struct Column<'a> {
    notation: &'a Notation,
    numbers: usize,
    booleans: usize,
    /// Its different texts, but for those marked with an apostrophe and booleans in other languages.
    words: usize,
    /// Whether numbers such as `1.250` are likelier to be thousands than fractions.
    has_thousands: bool,
}

impl<'a> Column<'a> {
    pub(crate) fn of<'b>(notation: &'a Notation, cells: impl Iterator<Item = &'b str>) -> Self {
        let (mut numbers, mut booleans, mut words) = (0, 0, BTreeSet::new());
        let (mut has_fraction, mut ends_in_zero) = (false, false);
        for cell in cells {
            match notation.value(cell) {
                Ok(Value::Boolean(_)) => booleans += 1,
                Ok(Value::Text(_)) if cell.starts_with('\'') || cells::foreign_boolean(cell).is_some() => {}
                Ok(Value::Text(_)) => _ = words.insert(cell),
                Ok(_) => {
                    numbers += 1;
                    // A spreadsheet drops the last zero of a fraction, but not of a thousand.
                    match notation.may_be_thousands(cell) {
                        true => ends_in_zero |= cell.ends_with(['0', '０']),
                        false => has_fraction |= notation.has_fraction(cell),
                    }
                }
                Err(_) => {}
            }
        }
        Self { notation, numbers, booleans, words: words.len(), has_thousands: ends_in_zero && !has_fraction }
    }

    pub(crate) fn value(&self, cell: &str) -> Result<Value, InvalidValue> {
        match cell.strip_prefix('\'').filter(|text| !text.is_empty() && !text.ends_with('\'')) {
            // Among words, an apostrophe may be part of one, as in 'tis.
            Some(text) if self.numbers + self.booleans > 0 || cells::is_reserved(text) => Ok(text.into()),
            _ => self.notation.value(cell),
        }
    }

    /// Why the cell's value may not be what the spreadsheet had, if so.
    pub(crate) fn ambiguity(&self, cell: &str, value: &Value) -> Option<String> {
        if !matches!(value, Value::Text(_)) {
            let is_ambiguous = self.has_thousands && self.notation.may_be_thousands(cell);
            return is_ambiguous.then(|| self.notation.ambiguous(cell));
        }
        let as_text = format!("write '{cell} if it is text");
        let is_capitals = !cell.contains(char::is_lowercase);
        match cells::foreign_boolean(cell) {
            _ if cell.starts_with('\'') => None,
            _ if cells::is_formula_error(cell) => {
                Some(format!("{}, or {as_text}", cells::failed_formula(cell)))
            }
            _ if cells::is_formatted_number(&cell.replace('\u{202f}', " ")) => Some(cells::formatted(cell)),
            Some(flag) if is_capitals || self.words == 0 => {
                Some(format!("{cell} is a boolean in another language; write {flag}, or {as_text}"))
            }
            _ if self.numbers >= self.words.max(1) => {
                Some(format!("{cell:?} is text in a column of numbers; correct it, or {as_text}"))
            }
            _ if self.booleans > self.words => {
                Some(format!("{cell:?} is text in a column of booleans; write true or false, or {as_text}"))
            }
            _ => None,
        }
    }

    /// Like [`Self::ambiguity`] for the key column, where only a plainly written whole number is a number.
    pub(crate) fn key_ambiguity(&self, cell: &str) -> Option<String> {
        let is_text = matches!(cells::key(cell), Value::Text(_));
        let is_grouped = self.has_thousands || !self.notation.may_be_thousands(cell);
        match cells::thousands(cell) {
            _ if cells::is_formula_error(cell) => Some(cells::failed_formula(cell)),
            Some(whole) if is_text && is_grouped && whole.unsigned_abs() >= 1000 && self.words == 0 => {
                Some(format!("{cell:?} would be a text, not a number; write {whole}"))
            }
            _ => None,
        }
    }
}
