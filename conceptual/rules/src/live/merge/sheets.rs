//! Merges sheets cell by cell, so that it does not matter how either spreadsheet spelled or ordered them.

use std::collections::BTreeMap;

use dee_compiler::{CsvSheet, SheetTable, same_cell_value};
use dee_model::value::Value;
use dee_script::describe;
use indexmap::{IndexMap, IndexSet};

use super::Conflict;

/// A sheet's values by name.
struct SheetValues<'a> {
    columns: IndexSet<&'a str>,
    /// By key. The key is also the first value.
    rows: IndexMap<String, &'a [Value]>,
}

impl<'a> SheetValues<'a> {
    fn of(grid: &'a SheetTable) -> Self {
        let rows = grid.rows.iter().map(|row| (describe(&row[0]), &row[..])).collect();
        Self { columns: grid.columns.iter().skip(1).map(String::as_str).collect(), rows }
    }

    fn cell(&self, key: &str, column: &str) -> &'a Value {
        let found = self.rows.get(key).zip(self.columns.get_index_of(column));
        found.map_or(&Value::Nil, |(row, column)| &row[column + 1])
    }

    /// The keys that another table has too, in order.
    fn keys_among<'b>(&'b self, others: &'b [&SheetValues]) -> impl Iterator<Item = &'b String> {
        self.rows.keys().filter(|key| others.iter().all(|other| other.rows.contains_key(*key)))
    }
}

/// `by_lines` is the outcome of merging the texts line by line, which is kept if it has the right values.
pub(super) fn merge(
    [base, ours, theirs]: [&str; 3],
    by_lines: Result<String, Conflict>,
) -> Result<String, Conflict> {
    let [Some(base), Some(ours), Some(theirs)] = [base, ours, theirs].map(CsvSheet::read) else {
        return by_lines;
    };
    let heading = |sheet: &CsvSheet| (sheet.titles.clone(), sheet.grid.columns[0].clone());
    // The result is written into the text of whoever has changed what is not a value.
    let (ours, theirs) = match heading(&theirs) {
        other if other == heading(&base) || other == heading(&ours) => (ours, theirs),
        _ if heading(&ours) == heading(&base) => (theirs, ours),
        _ => return Err(by_lines.err().unwrap_or(Conflict::Line(1))),
    };
    let wanted = merge_grids(&base.grid, &ours.grid, &theirs.grid)?;
    let is_right = |text: &String| CsvSheet::read(text).is_some_and(|read| read.grid.agrees_with(&wanted));
    by_lines.ok().filter(is_right).or_else(|| ours.with(&wanted)).ok_or(Conflict::Notation)
}

fn merge_grids(base: &SheetTable, ours: &SheetTable, theirs: &SheetTable) -> Result<SheetTable, Conflict> {
    let key_column = ours.columns[0].clone();
    let (base, ours, theirs) = (SheetValues::of(base), SheetValues::of(ours), SheetValues::of(theirs));
    let stays = |[was, in_ours, in_theirs]: [bool; 3]| !was || in_ours && in_theirs;
    let column_stays = |column: &str| stays([&base, &ours, &theirs].map(|it| it.columns.contains(column)));
    let columns = Vec::from_iter(ours.columns.union(&theirs.columns).copied());
    let mut rows = Vec::new();
    for key in order(&base, &ours, &theirs)? {
        let row_stays = stays([&base, &ours, &theirs].map(|it| it.rows.contains_key(key)));
        let mut row = vec![ours.rows.get(key).unwrap_or_else(|| &theirs.rows[key])[0].clone()];
        for &column in &columns {
            let [was, a, b] = [&base, &ours, &theirs].map(|table| table.cell(key, column));
            let value = if same_cell_value(b, was) || same_cell_value(a, b) {
                Some(a)
            } else {
                same_cell_value(a, was).then_some(b)
            };
            match value {
                Some(value) if row_stays && column_stays(column) => row.push(value.clone()),
                Some(Value::Nil) => {}
                _ => return Err(Conflict::Cell { row: key.clone(), column: column.to_owned() }),
            }
        }
        rows.extend(row_stays.then_some(row));
    }
    let columns = columns.into_iter().filter(|column| column_stays(column)).map(str::to_owned);
    Ok(SheetTable { columns: [key_column].into_iter().chain(columns).collect(), rows })
}

/// The keys of both sides, in the order of the one that has sorted them, if either has. A row that only the other
/// has follows the row that it follows there.
fn order<'a>(
    base: &SheetValues,
    ours: &'a SheetValues,
    theirs: &'a SheetValues,
) -> Result<Vec<&'a String>, Conflict> {
    let all = [base, ours, theirs];
    let is_alike = |a: &SheetValues, b: &SheetValues| a.keys_among(&all).eq(b.keys_among(&all));
    let (leader, follower) = match is_alike(theirs, base) || is_alike(theirs, ours) {
        true => (ours, theirs),
        false if is_alike(ours, base) => (theirs, ours),
        false => return Err(Conflict::Order),
    };
    let (mut after, mut last) = (BTreeMap::<Option<&String>, Vec<&String>>::new(), None);
    for key in follower.rows.keys() {
        if leader.rows.contains_key(key) {
            last = Some(key);
        } else {
            after.entry(last).or_default().push(key);
        }
    }
    let slots = [None].into_iter().chain(leader.rows.keys().map(Some));
    Ok(slots.flat_map(|key| key.into_iter().chain(after.remove(&key).unwrap_or_default())).collect())
}
