//! A row of a sheet as text, whatever its file's format.

/// A line that is not blank: its number and its trimmed cells.
pub(crate) struct Row {
    pub(crate) line: u32,
    pub(crate) cells: Vec<String>,
}

impl Row {
    pub(crate) fn filled(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
    }
}

/// Passes over lone cells above a row that can only be a header: one with several cells, none of them a number.
pub(crate) fn without_titles(rows: &[Row]) -> &[Row] {
    let is_name =
        |(_, cell): (usize, &str)| cell.starts_with(|first: char| first.is_alphabetic() || first == '_');
    match rows.iter().position(|row| row.filled().count() > 1) {
        Some(header) if header + 1 < rows.len() && rows[header].filled().all(is_name) => &rows[header..],
        _ => rows,
    }
}
