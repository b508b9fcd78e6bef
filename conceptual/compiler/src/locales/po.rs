//! Reads the entries of a gettext catalogue. Comments and obsolete entries are passed over.

use std::str::Chars;

use dee_script::Diagnostic;

/// The most plural forms. Arabic, which has the most, has six.
pub(super) const MAX_FORMS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Entry {
    /// The line of its `msgid`.
    pub(super) line: u32,
    pub(super) is_fuzzy: bool,
    pub(super) has_context: bool,
    pub(super) source: String,
    pub(super) plural: Option<String>,
    /// Each `msgstr`, with its line.
    pub(super) forms: Vec<(u32, String)>,
}

#[derive(Debug, thiserror::Error)]
enum SyntaxError {
    #[error("a quotation mark is never closed")]
    Unclosed,
    #[error("\\{0} is not an escape; write \\\\ for a backslash")]
    Escape(char),
    #[error("the escapes here do not spell UTF-8 text")]
    NotUtf8,
    #[error("{0:?} is outside quotation marks; write \\\" for a quotation mark within a line")]
    Stray(String),
    #[error("{0} needs a text in straight quotation marks")]
    NoText(String),
    #[error(
        "{0} cannot come here; an entry is msgid and msgstr, or msgid, msgid_plural and msgstr[0], msgstr[1]..."
    )]
    OutOfOrder(String),
    #[error("this entry has no msgstr")]
    NoTranslation,
}

/// A keyword with its text. Escapes spell bytes, so that is not yet known to be UTF-8.
struct Statement<'a> {
    line: u32,
    keyword: &'a str,
    follows_fuzzy_flag: bool,
    text: Option<Vec<u8>>,
}

pub(super) fn parse(path: &str, text: &str) -> Result<Vec<Entry>, Diagnostic> {
    let text = text.replace("\r\n", "\n");
    statements(&text).and_then(entries).map_err(|(line, why)| Diagnostic::new(path, line, why.to_string()))
}

fn statements(text: &str) -> Result<Vec<Statement<'_>>, (u32, SyntaxError)> {
    let (mut statements, mut is_fuzzy) = (Vec::<Statement>::new(), false);
    for (line, mut rest) in (1..).zip(text.split(['\n', '\r']).map(str::trim_start)) {
        if let Some(flags) = rest.strip_prefix("#,") {
            is_fuzzy |= flags.split(',').any(|flag| flag.trim() == "fuzzy");
        }
        // An obsolete entry takes the flags before it with it.
        is_fuzzy &= !rest.starts_with("#~");
        while !rest.is_empty() && !rest.starts_with('#') {
            let word_end = rest.find(|it: char| it == '"' || it.is_whitespace()).unwrap_or(rest.len());
            match (rest.strip_prefix('"'), statements.last_mut()) {
                (Some(quoted), Some(statement)) => {
                    rest = read_string(quoted, statement.text.get_or_insert_default())
                        .map_err(|why| (line, why))?;
                }
                _ if rest.starts_with("msg") => {
                    let follows_fuzzy_flag = std::mem::take(&mut is_fuzzy);
                    statements.push(Statement {
                        line,
                        keyword: &rest[..word_end],
                        follows_fuzzy_flag,
                        text: None,
                    });
                    rest = &rest[word_end..];
                }
                _ => return Err((line, SyntaxError::Stray(rest.chars().take(20).collect()))),
            }
            rest = rest.trim_start();
        }
    }
    Ok(statements)
}

/// Reads up to the closing quotation mark, and gives what follows that.
fn read_string<'a>(quoted: &'a str, bytes: &mut Vec<u8>) -> Result<&'a str, SyntaxError> {
    let mut characters = quoted.chars();
    loop {
        match characters.next().ok_or(SyntaxError::Unclosed)? {
            '"' => return Ok(characters.as_str()),
            '\\' => bytes.push(read_escape(&mut characters)?),
            other => bytes.extend(other.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
}

fn read_escape(characters: &mut Chars<'_>) -> Result<u8, SyntaxError> {
    let whole = characters.as_str();
    let first = characters.next().ok_or(SyntaxError::Unclosed)?;
    let (digits, radix, most) = match first {
        'x' => (characters.as_str(), 16, 2),
        '0'..='7' => (whole, 8, 3),
        '"' | '\\' | '\'' | '?' => return Ok(first as u8),
        // These are the control characters from 7 on.
        _ => return "abtnvfr".find(first).map(|index| 7 + index as u8).ok_or(SyntaxError::Escape(first)),
    };
    let (digits, rest) =
        digits.split_at(digits.chars().take(most).take_while(|it| it.is_digit(radix)).count());
    *characters = rest.chars();
    u8::from_str_radix(digits, radix).map_err(|_| SyntaxError::Escape(first))
}

fn entries(statements: Vec<Statement<'_>>) -> Result<Vec<Entry>, (u32, SyntaxError)> {
    let (mut entries, mut previous) = (Vec::<Entry>::new(), "msgstr");
    for Statement { line, keyword, follows_fuzzy_flag, text } in statements {
        let text = text.ok_or_else(|| (line, SyntaxError::NoText(keyword.to_owned())))?;
        let text = String::from_utf8(text).map_err(|_| (line, SyntaxError::NotUtf8))?;
        if previous.starts_with("msgstr") && matches!(keyword, "msgctxt" | "msgid") {
            entries.push(Entry { line, is_fuzzy: follows_fuzzy_flag, ..Entry::default() });
            previous = "";
        }
        let is_next_form = |entry: &Entry| {
            let count = entry.forms.len();
            entry.plural.is_some() && count < MAX_FORMS && keyword == format!("msgstr[{count}]")
        };
        match (entries.last_mut(), previous, keyword) {
            (Some(entry), "", "msgctxt") => entry.has_context = true,
            (Some(entry), "" | "msgctxt", "msgid") => (entry.line, entry.source) = (line, text),
            (Some(entry), "msgid", "msgid_plural") => entry.plural = Some(text),
            (Some(entry), "msgid", "msgstr") => entry.forms.push((line, text)),
            (Some(entry), ..) if is_next_form(entry) => entry.forms.push((line, text)),
            (Some(entry), _, "msgctxt" | "msgid") => return Err((entry.line, SyntaxError::NoTranslation)),
            _ => return Err((line, SyntaxError::OutOfOrder(keyword.to_owned()))),
        }
        previous = keyword;
    }
    match entries.last() {
        Some(last) if last.forms.is_empty() => Err((last.line, SyntaxError::NoTranslation)),
        _ => Ok(entries),
    }
}

/// A text as a catalogue writes it.
pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted += "\\n",
            '\t' => quoted += "\\t",
            _ if character.is_ascii_control() => quoted += &format!("\\{:03o}", character as u8),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
