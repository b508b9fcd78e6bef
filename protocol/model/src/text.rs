//! Text that each reader's client puts into its own language.
//!
//! A *message* is a source line with its arguments, such as `"{n} arrows"` and `n = 3`. It is written inside an
//! ordinary string, between noncharacters, which Unicode sets aside for such use. So rules can join messages to other
//! text and store them in fields, and everything that carries text carries them. Whatever comes from outside passes
//! through [`plain`] or is refused by [`has_markers`], so a player cannot write one.
//!
//! ```text
//! OPEN source [PLURAL plural] { ARGUMENT name VALUE text } CLOSE
//! ```

use std::borrow::Cow;
use std::fmt::{Display, Write};

use crate::locale::Language;

const OPEN: char = '\u{FDD0}';
const PLURAL: char = '\u{FDD1}';
const ARGUMENT: char = '\u{FDD2}';
const VALUE: char = '\u{FDD3}';
const CLOSE: char = '\u{FDD4}';

/// How deeply messages may be arguments of each other. A deeper one is left out.
pub const MAX_MESSAGE_DEPTH: usize = 8;
/// The most that a text grows to, however often its lines repeat their arguments.
const MAX_RENDERED_BYTES: usize = 1 << 20;

/// Marks one of the engine's own lines for `dee locales`. With arguments it makes a [`message`], whose second line,
/// if it has one, is its plural.
///
/// ```
/// # use dee_model::{text, tr};
/// assert_eq!(tr!("Settings"), "Settings");
/// assert_eq!(text::plain(&tr!("{n} day", "{n} days", n = 2)), "2 days");
/// ```
#[macro_export]
macro_rules! tr {
    ($line:literal $(,)?) => {
        $line
    };
    ($line:literal, $plural:literal, $($name:ident = $value:expr),+ $(,)?) => {
        $crate::text::message($line, Some($plural), &[$((stringify!($name), &$value)),+])
    };
    ($line:literal, $($name:ident = $value:expr),+ $(,)?) => {
        $crate::text::message($line, None, &[$((stringify!($name), &$value)),+])
    };
}

/// A message. Its plural is chosen by the argument named `n`, or else by the first that is a number. An argument is
/// shown as it is, apart from any messages within it.
pub fn message(source: &str, plural: Option<&str>, arguments: &[(&str, &dyn Display)]) -> String {
    let mut text = format!("{OPEN}{}", plain(source));
    if let Some(plural) = plural {
        _ = write!(text, "{PLURAL}{}", plain(plural));
    }
    for (name, value) in arguments {
        _ = write!(text, "{ARGUMENT}{}{VALUE}{value}", plain(name));
    }
    text.push(CLOSE);
    text
}

/// A line, such as a label, made fit to be part of a longer text and still be translated.
pub fn translatable(line: &str) -> String {
    if line.is_empty() || has_markers(line) { line.to_owned() } else { message(line, None, &[]) }
}

pub fn has_markers(text: &str) -> bool {
    text.contains(is_marker)
}

/// The text in the language that it was written in, for logs and operators.
pub fn plain(text: &str) -> Cow<'_, str> {
    render(text, &Language::default())
}

fn is_marker(character: char) -> bool {
    (OPEN..=CLOSE).contains(&character)
}

/// Replaces each message in a text. A script may have cut one short, so anything is accepted.
pub(crate) fn render<'a>(text: &'a str, language: &Language) -> Cow<'a, str> {
    if !has_markers(text) {
        return Cow::Borrowed(text);
    }
    let mut reader = Reader { rest: text, language };
    let mut rendered = reader.text(0);
    while reader.marker().is_some() {
        rendered += &reader.text(0);
    }
    Cow::Owned(rendered)
}

struct Reader<'a> {
    rest: &'a str,
    language: &'a Language,
}

impl<'a> Reader<'a> {
    /// Reads up to the next marker.
    fn words(&mut self) -> &'a str {
        let (words, rest) = self.rest.split_at(self.rest.find(is_marker).unwrap_or(self.rest.len()));
        self.rest = rest;
        words
    }

    fn marker(&mut self) -> Option<char> {
        let marker = self.rest.chars().next()?;
        self.rest = &self.rest[marker.len_utf8()..];
        Some(marker)
    }

    fn take(&mut self, marker: char) -> bool {
        self.rest.starts_with(marker) && self.marker().is_some()
    }

    /// Reads words and whole messages, up to a marker that belongs to the message around them.
    fn text(&mut self, depth: usize) -> String {
        let mut text = self.words().to_owned();
        while depth < MAX_MESSAGE_DEPTH && self.take(OPEN) {
            self.message(depth, &mut text);
            text += self.words();
        }
        text
    }

    fn message(&mut self, depth: usize, out: &mut String) {
        let source = self.words();
        let plural = self.take(PLURAL).then(|| self.words());
        let mut arguments = Vec::new();
        while self.take(ARGUMENT) {
            let name = self.words();
            self.take(VALUE);
            arguments.push((name, self.text(depth + 1)));
        }
        self.take(CLOSE);
        let line = match plural {
            None => self.language.line(source).unwrap_or(source),
            Some(plural) => {
                let count = count(&arguments);
                self.language.counted_line(source, count).unwrap_or(if count == 1 { source } else { plural })
            }
        };
        fill(line, &arguments, out);
    }
}

/// gettext counts in whole numbers, so a fraction takes the form that two does.
fn count(arguments: &[(&str, String)]) -> u64 {
    let named = arguments.iter().filter(|(name, _)| *name == "n");
    let number = named.chain(arguments).find_map(|(_, value)| value.parse::<f64>().ok()).unwrap_or(1.0);
    if number.fract() == 0.0 { number.abs() as u64 } else { 2 }
}

/// Writes a line with its arguments in place. Braces around anything else are left as they are.
fn fill(line: &str, arguments: &[(&str, String)], out: &mut String) {
    let mut pieces = line.split('{');
    *out += pieces.next().unwrap_or_default();
    for piece in pieces {
        let named = |(name, rest)| Some((arguments.iter().find(|argument| argument.0 == name)?, rest));
        match piece.split_once('}').and_then(named) {
            _ if out.len() > MAX_RENDERED_BYTES => return,
            Some(((_, value), rest)) => out.extend([value.as_str(), rest]),
            None => out.extend(["{", piece]),
        }
    }
}

/// The names in braces in a line.
pub fn placeholders(line: &str) -> impl Iterator<Item = &str> {
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    line.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0)).filter(is_name)
}
