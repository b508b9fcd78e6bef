//! Turns a sheet's cells into values. A number that could be read in two ways is refused, never guessed.

use dee_model::value::Value;

use crate::error::InvalidValue;

/// What a spreadsheet saves in place of a formula that failed.
const FORMULA_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
/// The failures that are not capitals between `#` and a last `!` or `?`. Most are `#N/A` in other languages.
const OTHER_ERRORS: &str =
    "#N/A #NV #N/D #N/B #I/T #N/DISP #BRAK #YOK #HIÁNYZIK #NENÍ_K_DISPOZICI #Н/Д #Δ/Υ #GETTING_DATA";
/// How LibreOffice begins a numbered failure, such as `Err:502`, in its languages.
const ERROR_WORDS: &str = "Err Error Fehler Erreur Errore Erro Fout Błąd Ошибка Помилка Chyba Hiba Fel Feil Fejl Virhe Hata エラー 错误 錯誤 오류";
/// Danish for true is left out, since it is SAND.
const FOREIGN_TRUE: &str =
    "WAHR VRAI VERDADERO VERO VERDADEIRO WAAR PRAWDA PRAVDA ИСТИНА SANT SANN TOSI IGAZ DOĞRU";
const FOREIGN_FALSE: &str =
    "FALSCH FAUX FALSO ONWAAR FAŁSZ NEPRAVDA ЛОЖЬ FALSKT FALSK USANN EPÄTOSI HAMIS YANLIŞ";
/// What may stand between thousands, besides whichever of the point and the comma is not the decimal mark.
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
/// What a spreadsheet's number formats put round a number.
const FORMAT_SYMBOLS: [char; 11] = ['%', '$', '€', '£', '¥', '₹', '(', ')', '-', ' ', '\u{a0}'];
const AS_TEXT: &str = "or put ' before it if it is text";

/// How one sheet writes its numbers.
pub(crate) struct Notation {
    /// The decimal mark that its delimiter and its other cells all point to, if they agree.
    mark: Option<char>,
    has_decimal_commas: bool,
    delimiter: char,
}

impl Notation {
    pub(crate) fn of<'a>(delimiter: char, cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut points, mut commas) = (false, false);
        for cell in cells {
            match (number(cell, '.'), number(cell, ',')) {
                (Some(_), None) => points = true,
                (None, Some(_)) => commas = true,
                _ => {}
            }
        }
        let mark = match (points, commas) {
            (true, false) => Some('.'),
            (false, true) => Some(','),
            (false, false) => Some(if delimiter == ';' { ',' } else { '.' }),
            (true, true) => None,
        };
        Self { mark, has_decimal_commas: commas, delimiter }
    }

    pub(crate) fn value(&self, cell: &str) -> Result<Value, InvalidValue> {
        let value = match (number(cell, '.'), number(cell, ',')) {
            (Some(by_point), Some(by_comma)) if by_point == by_comma => by_point,
            // It has one mark with three digits after it, which is taken only as the sheet's decimal mark.
            (Some(by_point), Some(_)) if self.mark == Some('.') && cell.contains('.') => by_point,
            (Some(_), Some(by_comma))
                if self.mark == Some(',') && self.delimiter != ',' && cell.contains(',') =>
            {
                by_comma
            }
            (Some(_), Some(_)) => return Err(InvalidValue::new(self.ambiguous(cell))),
            // Between commas, a quoted "1,5" is as likely a list.
            (None, Some(_)) if self.delimiter == ',' && cell.contains(',') => {
                let fraction = cell.replace('.', "").replace(',', ".");
                return Err(InvalidValue::new(format!(
                    "{cell:?} is ambiguous in a file with commas between cells; write {fraction}, {AS_TEXT}"
                )));
            }
            (Some(value), None) | (None, Some(value)) => value,
            (None, None) => return word(cell),
        };
        match value {
            Value::Number(number) if !number.is_finite() => {
                Err(InvalidValue::new(format!("{cell} is too large a number; correct it, {AS_TEXT}")))
            }
            Value::Number(number) => Ok(whole_if_possible(number)),
            value => Ok(value),
        }
    }

    /// Whether a number's one mark could stand between thousands, as in `1.250`.
    pub(crate) fn may_be_thousands(&self, cell: &str) -> bool {
        let is_settled = self.has_decimal_commas && cell.contains(',');
        !is_settled && number(cell, '.').zip(number(cell, ',')).is_some_and(|(a, b)| a != b)
    }

    /// Whether a number can only be read with a decimal mark, as `0.125` or `2.5`.
    pub(crate) fn has_fraction(&self, cell: &str) -> bool {
        let mark = self.mark.unwrap_or('.');
        cell.contains(mark) && matches!(number(cell, mark), Some(Value::Number(_)))
    }

    /// The refusal of a number that has one mark with three digits after it.
    pub(crate) fn ambiguous(&self, cell: &str) -> String {
        let whole = cell.replace(['.', ','], "");
        let fraction = if self.mark == Some(',') && self.delimiter != ',' {
            cell.replace('.', ",")
        } else {
            cell.replace(',', ".")
        };
        let fraction = match fraction.ends_with('0') {
            true => fraction.trim_end_matches('0').trim_end_matches(['.', ',']).to_owned(),
            false => format!("{fraction}0"),
        };
        format!("{cell:?} is ambiguous; write {whole} or {fraction}, {AS_TEXT}")
    }
}

/// A row's key: a whole number if it is written as one, or else text.
pub(crate) fn key(cell: &str) -> Value {
    match cell.parse::<i64>() {
        Ok(whole) if whole.to_string() == cell => Value::Integer(whole),
        _ => Value::Text(cell.to_owned()),
    }
}

/// The cell as a whole number, if all its marks can stand between thousands.
pub(crate) fn thousands(cell: &str) -> Option<i64> {
    ['.', ','].into_iter().find_map(|mark| match number(cell, mark)? {
        Value::Integer(whole) => Some(whole),
        _ => None,
    })
}

/// A spreadsheet has one kind of number, so `20.0` is the integer 20. Past 2^53 the last digits are not exact.
pub(crate) fn whole_if_possible(number: f64) -> Value {
    let is_whole = number.fract() == 0.0 && number.abs() <= (1u64 << 53) as f64;
    if is_whole { Value::Integer(number as i64) } else { Value::Number(number) }
}

/// The boolean that a spreadsheet in another language saves as this word.
pub(crate) fn foreign_boolean(cell: &str) -> Option<bool> {
    let word = cell.to_uppercase();
    let is_in = |words: &str| words.split(' ').any(|it| it == word);
    if is_in(FOREIGN_TRUE) { Some(true) } else { is_in(FOREIGN_FALSE).then_some(false) }
}

/// Whether the cell is such as `#SPILL!`, `#VALEUR !`, `#NV` or `Err:502`.
pub(crate) fn is_formula_error(cell: &str) -> bool {
    let cell: String = cell.chars().filter(|it| !it.is_whitespace()).map(narrow).collect();
    let name = cell.strip_prefix('#').and_then(|rest| rest.strip_suffix(['!', '?']));
    let is_numbered = |(word, code): (&str, &str)| {
        code.len() == 3 && is_digits(code) && ERROR_WORDS.split(' ').any(|it| it == word)
    };
    name.is_some_and(|name| name.contains(char::is_alphabetic) && !name.contains(char::is_lowercase))
        || OTHER_ERRORS.split(' ').any(|it| it == cell)
        || cell.split_once(':').is_some_and(is_numbered)
}

/// Whether a word needs an apostrophe before it to be text.
pub(crate) fn is_reserved(word: &str) -> bool {
    ["true", "false"].iter().any(|it| word.eq_ignore_ascii_case(it))
        || foreign_boolean(word).is_some()
        || is_formula_error(word)
}

pub(crate) fn failed_formula(cell: &str) -> String {
    format!("{cell} is a formula that failed; mend it in the spreadsheet")
}

pub(crate) fn formatted(cell: &str) -> String {
    format!("{cell:?} is a number with a format; give the cell the plain number format, {AS_TEXT}")
}

fn word(cell: &str) -> Result<Value, InvalidValue> {
    match cell.strip_prefix('\'') {
        _ if cell.eq_ignore_ascii_case("true") => Ok(Value::Boolean(true)),
        _ if cell.eq_ignore_ascii_case("false") => Ok(Value::Boolean(false)),
        _ if FORMULA_ERRORS.contains(&cell) => Err(InvalidValue::new(failed_formula(cell))),
        Some(text) if !text.starts_with(char::is_alphabetic) && !text.ends_with('\'') => Ok(text.into()),
        _ if is_formatted_number(cell) => Err(InvalidValue::new(formatted(cell))),
        _ => Ok(cell.into()),
    }
}

/// Whether the cell is such as `50%`, `$12` or `(3)`, whose value depends on how the spreadsheet showed it.
pub(crate) fn is_formatted_number(cell: &str) -> bool {
    let bare = cell.trim_matches(FORMAT_SYMBOLS);
    bare != cell && number(bare, '.').or_else(|| number(bare, ',')).is_some()
}

/// The ASCII form of a full-width character, as East Asian keyboards type digits.
fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - u32::from('！')) as u8 + b'!'),
        other => other,
    }
}

/// The cell as a number, if it is one when `mark` is the decimal mark. A code such as 007 is not.
fn number(cell: &str, mark: char) -> Option<Value> {
    let cell: String = cell.chars().map(narrow).collect();
    let (sign, unsigned) = match cell.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", cell.strip_prefix('+').unwrap_or(&cell)),
    };
    let exponent_at = unsigned.find(['e', 'E']).unwrap_or(unsigned.len());
    let (mantissa, exponent) = unsigned.split_at(exponent_at);
    let (whole, fraction) =
        mantissa.split_once(mark).map_or((mantissa, None), |(whole, fraction)| (whole, Some(fraction)));
    let whole = ungrouped(whole, if mark == '.' { ',' } else { '.' })?;
    match fraction {
        _ if whole.len() > 1 && whole.starts_with('0') => None,
        None if exponent.is_empty() => format!("{sign}{whole}").parse().ok().map(Value::Integer),
        Some(fraction) if !is_digits(fraction) => None,
        _ => format!("{sign}{whole}.{}{exponent}", fraction.unwrap_or("")).parse().ok().map(Value::Number),
    }
}

/// Digits, without the one kind of separator that may stand between each three.
fn ungrouped(digits: &str, other_mark: char) -> Option<String> {
    let Some(separator) = digits.chars().find(|character| !character.is_ascii_digit()) else {
        return Some(digits.to_owned());
    };
    let groups: Vec<_> = digits.split(separator).collect();
    let is_grouped = (separator == other_mark || GROUP_SEPARATORS.contains(&separator))
        && groups.iter().all(|group| is_digits(group))
        && groups[0].len() <= 3
        && groups[1..].iter().all(|group| group.len() == 3);
    is_grouped.then(|| groups.concat())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
