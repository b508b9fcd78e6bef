//! What commands print: one report on standard output, as JSON or as text, and all else on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use dee_model::time::Time;
use serde_json::Value as Json;

/// A failure whose cause is on standard error already.
#[derive(Debug, thiserror::Error)]
#[error("the cause has been reported")]
pub(crate) struct AlreadyReported;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints a command's report in the form asked for.
    pub(crate) fn report(self, json: &Json, text: impl Display) {
        if self.json {
            say(json)
        } else {
            say(text)
        };
    }

    /// Prints a line that is for people only.
    pub(crate) fn text(self, line: impl Display) {
        if !self.json {
            say(line);
        }
    }
}

/// Prints a line, and says whether anyone is still reading. A closed pipe is no reason to stop a world.
pub(crate) fn say(line: impl Display) -> bool {
    writeln!(io::stdout(), "{line}").is_ok()
}

/// Prints a line on standard error, in one write so that those of several processes do not mingle.
pub(crate) fn note(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Says why a command has failed.
pub(crate) fn print_error(error: &anyhow::Error) {
    if error.is::<AlreadyReported>() {
        return;
    }
    if crate::logging::is_json() {
        tracing::error!("{error:#}");
    } else {
        note(format_args!("dee: {error:#}"));
    }
}

/// Each item on a line of its own.
pub(crate) fn lines(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("\n")
}

/// Rows of cells, in columns as wide as their widest.
pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    lines(rows.iter().map(|row| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    }))
}

/// Such as "1 error" or "3 errors".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An instant in RFC 3339.
pub(crate) fn timestamp(time: Time) -> String {
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_micros(time.0)).to_string()
}
