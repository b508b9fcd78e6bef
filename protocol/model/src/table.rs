//! Changes inside a table field. The rules, their undo log and the store all apply the same edits.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::limits::MAX_VALUE_DEPTH;
use crate::value::{Key, Table, Value};

/// The fixed size that each key or value counts toward its entity's size limit. Text counts its bytes too.
const ITEM_BYTES: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    /// Sets an entry. Nil removes it.
    #[serde(rename = "s")]
    Set(Key, Value),
    /// Puts a value at `at`, moving the items from there up by one, so that `last` is filled.
    #[serde(rename = "i")]
    Insert { at: i64, last: i64, value: Value },
    /// Takes out the item at `at`, moving the items after it down by one, so that `last` is emptied.
    #[serde(rename = "r")]
    Remove { at: i64, last: i64 },
    #[serde(rename = "a")]
    Replace(Table),
}

/// An edit to the table at the end of a path of keys within a field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldEdit {
    pub field: String,
    pub path: Vec<Key>,
    pub edit: Edit,
}

impl FieldEdit {
    /// Changes the field's value, if it has such a table.
    pub fn apply(self, value: &mut Value) {
        if let Some(table) = descend_mut(value, &self.path) {
            self.edit.apply(table);
        }
    }
}

impl Edit {
    /// Applies the change and returns its inverse.
    pub fn apply(self, table: &mut Table) -> Self {
        match self {
            Self::Set(key, Value::Nil) => {
                let old = table.remove(&key);
                Self::Set(key, old.unwrap_or_default())
            }
            Self::Set(key, value) => Self::Set(key.clone(), table.insert(key, value).unwrap_or_default()),
            Self::Insert { at, last, value } => {
                shift(table, at, last, Some(value));
                Self::Remove { at, last }
            }
            Self::Remove { at, last } => Self::Insert { at, last, value: shift(table, at, last, None) },
            Self::Replace(entries) => Self::Replace(mem::replace(table, entries)),
        }
    }

    /// The size of what this puts into a table.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Set(_, Value::Nil) | Self::Insert { value: Value::Nil, .. } | Self::Remove { .. } => 0,
            Self::Set(key, value) => key_bytes(key) + bytes(value),
            Self::Insert { value, .. } => ITEM_BYTES + bytes(value),
            Self::Replace(entries) => entries_bytes(entries),
        }
    }
}

/// Moves items up to let `incoming` in or, without one, down. Returns the item that falls out.
fn shift(table: &mut Table, at: i64, last: i64, incoming: Option<Value>) -> Value {
    let range = Key::Integer(at)..=Key::Integer(last);
    table.entry(Key::Integer(last)).or_default();
    let dense = table.range(range.clone()).count() as i64 == last - at + 1;
    if !dense {
        (at..last).for_each(|index| _ = table.entry(Key::Integer(index)).or_default());
    }
    // Values move between the entries that are there, which is far cheaper than changing keys.
    let items = table.range_mut(range.clone()).map(|(_, item)| item);
    let pass = |carried, item: &mut Value| mem::replace(item, carried);
    let out = match incoming {
        Some(value) => items.fold(value, pass),
        None => items.rev().fold(Value::Nil, pass),
    };
    table.extract_if(range, |_, item| matches!(item, Value::Nil)).for_each(drop);
    out
}

/// Lua's `#`: an index that has an item while the next has none, found by the same search as Lua's.
pub fn length(table: &Table) -> i64 {
    let has = |index| table.contains_key(&Key::Integer(index));
    let count = table.len() as i64;
    if !has(1) {
        return 0;
    } else if has(count) && !has(count + 1) {
        return count;
    }
    let (mut full, mut empty) = (1, 2);
    while has(empty) {
        if empty > i64::MAX / 4 {
            return (1..).find(|index| !has(index + 1)).expect("a table is finite");
        }
        (full, empty) = (empty, empty * 2);
    }
    while empty - full > 1 {
        let middle = full.midpoint(empty);
        *(if has(middle) { &mut full } else { &mut empty }) = middle;
    }
    full
}

/// The table at the end of a path of keys.
pub fn descend<'a>(value: &'a Value, path: &[Key]) -> Option<&'a Table> {
    let Value::Table(table) = value else { return None };
    match path.split_first() {
        None => Some(table),
        Some((key, rest)) => descend(table.get(key)?, rest),
    }
}

/// The table at the end of a path of keys, to be changed.
pub fn descend_mut<'a>(value: &'a mut Value, path: &[Key]) -> Option<&'a mut Table> {
    let Value::Table(table) = value else { return None };
    match path.split_first() {
        None => Some(table),
        Some((key, rest)) => descend_mut(table.get_mut(key)?, rest),
    }
}

/// What a value counts toward the size of its entity.
pub fn bytes(value: &Value) -> usize {
    match value {
        Value::Text(text) => ITEM_BYTES + text.len(),
        Value::Table(table) => ITEM_BYTES + entries_bytes(table),
        _ => ITEM_BYTES,
    }
}

pub fn entries_bytes(table: &Table) -> usize {
    table.iter().map(|(key, value)| key_bytes(key) + bytes(value)).sum()
}

pub fn key_bytes(key: &Key) -> usize {
    ITEM_BYTES + if let Key::Text(text) = key { text.len() } else { 0 }
}

/// Its text is the rest of a sentence that begins with the table's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("would be nested more than {MAX_VALUE_DEPTH} tables deep")]
pub struct TooDeep;

/// Refuses an edit, to the table at the end of a path, that would nest tables too deeply to be stored.
pub fn check_depth(path: &[Key], edit: &Edit) -> Result<(), TooDeep> {
    match edit {
        Edit::Set(_, value) | Edit::Insert { value, .. }
            if path.len() + 1 + depth(value) > MAX_VALUE_DEPTH =>
        {
            Err(TooDeep)
        }
        _ => Ok(()),
    }
}

/// How many tables deep a value is.
pub fn depth(value: &Value) -> usize {
    let Value::Table(table) = value else { return 0 };
    1 + table.values().map(depth).max().unwrap_or(0)
}
