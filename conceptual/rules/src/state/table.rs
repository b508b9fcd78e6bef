//! Tables of rows that only some entities need, so that the rest pay nothing for them.
//!
//! A change to a table is undone with its transaction, or else stored under its rows' [`RowKind`].

use std::collections::{BTreeMap, BTreeSet};

use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::wire;
use dee_store::{Changes, RowKey, RowKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::entities::Entities;
use super::sets::toggle;
use super::undo::{OldRow, Step, UndoLog};

/// A row's key within its table. The first half is usually an entity.
pub(super) type RowId = (u64, u64);

/// Two coordinates as half of a key, which sorts as they do.
pub(super) fn pack((x, z): (i32, i32)) -> u64 {
    let [x, z] = [x, z].map(|it| u64::from((it ^ i32::MIN).cast_unsigned()));
    x << 32 | z
}

pub(super) fn unpack(key: u64) -> (i32, i32) {
    [key >> 32, key].map(|it| (it as u32).cast_signed() ^ i32::MIN).into()
}

/// Rows are stored as arrays, so a new field goes last, with a default.
pub(super) trait Row: Serialize + DeserializeOwned + 'static {
    const KIND: RowKind;
    type Index: Default;

    /// Adds the row to its table's index, or removes it.
    fn index(&self, _index: &mut Self::Index, _id: RowId, _present: bool) {}

    /// When the rules must next look at the row.
    fn due(&self) -> Option<Time> {
        None
    }

    /// Whether a row from the store refers only to what exists.
    fn is_valid(&self, entities: &Entities, (entity, _): RowId) -> bool {
        entities.get(EntityId(entity)).is_some()
    }
}

pub(super) struct Table<R: Row> {
    rows: BTreeMap<RowId, R>,
    index: R::Index,
    by_due: BTreeSet<(Time, RowId)>,
}

impl<R: Row> Default for Table<R> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), index: R::Index::default(), by_due: BTreeSet::new() }
    }
}

impl<R: Row> Table<R> {
    pub(super) fn get(&self, id: RowId) -> Option<&R> {
        self.rows.get(&id)
    }

    /// The row of a table that has at most one for each entity.
    pub(super) fn of(&self, entity: EntityId) -> Option<&R> {
        self.get((entity.0, 0))
    }

    /// An entity's rows, each with the second half of its key.
    pub(super) fn all_of(&self, entity: EntityId) -> impl DoubleEndedIterator<Item = (u64, &R)> {
        self.rows.range((entity.0, 0)..=(entity.0, u64::MAX)).map(|((_, second), row)| (*second, row))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (EntityId, &R)> {
        self.rows.iter().map(|((entity, _), row)| (EntityId(*entity), row))
    }

    /// The rows from one key to another, both included.
    pub(super) fn between(&self, first: RowId, last: RowId) -> impl Iterator<Item = (RowId, &R)> {
        self.rows.range(first..=last).map(|(id, row)| (*id, row))
    }

    pub(super) fn index(&self) -> &R::Index {
        &self.index
    }

    /// Replaces a row or, given `None`, removes it.
    pub(super) fn set(&mut self, undo: &mut UndoLog, id: RowId, row: Option<R>) {
        if row.is_some() || self.rows.contains_key(&id) {
            undo.push(Step::Row(RowKey(R::KIND, id.0, id.1), OldRow::new(self.replace(id, row))));
        }
    }

    /// Adds a row after an entity's others.
    pub(super) fn append(&mut self, undo: &mut UndoLog, entity: EntityId, row: R) {
        let second = self.all_of(entity).next_back().map_or(0, |(last, _)| last + 1);
        self.set(undo, (entity.0, second), Some(row));
    }

    pub(super) fn remove_all_of(&mut self, undo: &mut UndoLog, entity: EntityId) {
        self.remove_all_under(undo, entity.0);
    }

    /// Removes every row whose key has this first half.
    pub(super) fn remove_all_under(&mut self, undo: &mut UndoLog, first: u64) {
        while let Some(id) = { self.between((first, 0), (first, u64::MAX)).next().map(|(id, _)| id) } {
            self.set(undo, id, None);
        }
    }

    pub(super) fn next_due(&self) -> Option<(Time, RowKey)> {
        self.by_due.first().map(|&(due, (first, second))| (due, RowKey(R::KIND, first, second)))
    }

    /// Hides a row from [`Self::next_due`] while it has to wait, or shows it again.
    pub(super) fn set_scheduled(&mut self, id: RowId, scheduled: bool) {
        if let Some(due) = self.get(id).and_then(R::due) {
            toggle(&mut self.by_due, (due, id), scheduled);
        }
    }

    /// Replaces a row without logging the change.
    pub(super) fn replace(&mut self, id: RowId, new: Option<R>) -> Option<R> {
        let old = self.rows.remove(&id);
        if let Some(old) = &old {
            old.due().map(|due| self.by_due.remove(&(due, id)));
            old.index(&mut self.index, id, false);
        }
        if let Some(new) = new {
            self.by_due.extend(new.due().map(|due| (due, id)));
            new.index(&mut self.index, id, true);
            self.rows.insert(id, new);
        }
        old
    }
}

/// What can be done to a table that is known only by its kind.
pub(super) trait AnyTable {
    fn save(&self, key: RowKey, to: &mut Changes);
    /// `None` if the row is malformed or invalid.
    fn restore(&mut self, entities: &Entities, id: RowId, bytes: &[u8]) -> Option<()>;
    fn undo(&mut self, id: RowId, old: OldRow);
}

impl<R: Row> AnyTable for Table<R> {
    fn save(&self, key: RowKey, to: &mut Changes) {
        to.put(key, self.get((key.1, key.2)));
    }

    fn restore(&mut self, entities: &Entities, id: RowId, bytes: &[u8]) -> Option<()> {
        let row = wire::decode::<R>(bytes).ok().filter(|row| row.is_valid(entities, id))?;
        self.replace(id, Some(row));
        Some(())
    }

    fn undo(&mut self, id: RowId, old: OldRow) {
        self.replace(id, old.into_row());
    }
}
