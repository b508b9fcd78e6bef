//! Three-way merges of a game's text files.

mod lines;
mod sheets;

use std::fmt;

use bytes::Bytes;

const BOM: &str = "\u{feff}";

/// Why two changes to one file cannot both be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// Both changed the text at this line of the folder's file.
    Line(usize),
    /// Both changed this cell of a sheet, or one did and the other removed its row or column.
    Cell {
        /// The row's key, as Lua would write it.
        row: String,
        column: String,
    },
    /// Both put a sheet's rows in another order.
    Order,
    /// A sheet cannot be written so that it reads back with the values of both.
    Notation,
    BothAdded,
    /// One deleted the file, and the other changed it.
    Deleted,
    /// It is an asset, or is not UTF-8.
    NotText,
    /// The changes span more lines than are compared.
    TooLong,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "both changed line {line}"),
            Self::Cell { row, column } => write!(f, "both changed the column {column:?} of the row {row}"),
            Self::Order => f.write_str("both changed the order of its rows"),
            Self::Notation => f.write_str("the sheet cannot hold the values of both"),
            Self::BothAdded => f.write_str("both made a file of this name"),
            Self::Deleted => f.write_str("one deleted or renamed it, and the other changed it"),
            Self::NotText => f.write_str("both changed it, and only text can be merged"),
            Self::TooLong => {
                write!(f, "both changed it, over more than the {} lines that are merged", lines::MAX_LINES)
            }
        }
    }
}

fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

/// Whether a file is of a kind that can be merged.
pub(super) fn is_text(path: &str) -> bool {
    ["lua", "toml", "csv"].into_iter().any(|extension| has_extension(path, extension))
}

/// A file with what a folder and the live world have each changed since `base`. It has the line ends and the byte
/// order mark of the folder's file. `None` stands for a file that does not exist.
pub fn merge(
    path: &str,
    base: Option<&Bytes>,
    folder: Option<&Bytes>,
    live: Option<&Bytes>,
) -> Result<Option<Bytes>, Conflict> {
    if folder == base || folder == live {
        return Ok(live.cloned());
    } else if live == base {
        return Ok(folder.cloned());
    }
    let (folder, live) = folder.zip(live).ok_or(Conflict::Deleted)?;
    let text = |bytes| str::from_utf8(bytes).ok().filter(|_| is_text(path)).ok_or(Conflict::NotText);
    let (ours, theirs) = (text(folder)?, text(live)?);
    if plain(ours) == plain(theirs) {
        return Ok(Some(folder.clone()));
    }
    let base = text(base.ok_or(Conflict::BothAdded)?)?;
    let merged = lines::merge(&plain(base), &plain(ours), &plain(theirs)).map(|it| styled_like(ours, &it));
    let merged =
        if has_extension(path, "csv") { sheets::merge([base, ours, theirs], merged) } else { merged };
    Ok(Some(merged?.into()))
}

/// Text without the differences that editors make unasked: the byte order mark and the kind of line end.
fn plain(text: &str) -> String {
    let mut plain = text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n");
    if !plain.is_empty() && !plain.ends_with('\n') {
        plain.push('\n');
    }
    plain
}

fn styled_like(model: &str, plain: &str) -> String {
    let plain = if model.ends_with('\n') { plain } else { plain.strip_suffix('\n').unwrap_or(plain) };
    let text = if model.contains("\r\n") { plain.replace('\n', "\r\n") } else { plain.to_owned() };
    if model.starts_with(BOM) { format!("{BOM}{text}") } else { text }
}
