//! Reads a stretch of the log as the changes that it makes to each row.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use bytes::Bytes;
use dee_model::wire;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::change::{EntityRow, HEADER_BYTES, Operation, RowKey};
use crate::database::{BATCH_BYTES, BATCH_ROWS, Database, Entry, Header, KeyColumns, Result, Row};
use crate::error::StoreError;
use crate::{change, database};

/// How many of a row's latest changes are searched for one that a write makes needless.
const SEARCHED_CHANGES: usize = 8;

/// What an entry adds to the log's size. Empty ones count too, so that they are folded in the end.
pub(super) fn entry_size(data_bytes: usize) -> usize {
    data_bytes + HEADER_BYTES
}

struct LoggedChange {
    entry: i64,
    operation: Operation,
    payload: Bytes,
}

impl LoggedChange {
    /// The field that it writes or edits, if its name is short enough to be a MessagePack `fixstr`.
    fn field(&self) -> Option<&[u8]> {
        match &self.payload[..] {
            _ if self.operation.replaces() => None,
            [0x92 | 0x93, marker @ 0xa0..=0xbf, rest @ ..] => rest.get(..usize::from(marker - 0xa0)),
            _ => None,
        }
    }
}

/// One row's changes, from the last that replaces it.
#[derive(Default)]
pub(super) struct PendingChanges {
    changes: SmallVec<[LoggedChange; 1]>,
    /// Writes that have been replaced count too, so that a fold's pace follows the log's.
    bytes: usize,
}

impl PendingChanges {
    /// A write takes the place of the last one to its field, so a busy field is decoded only once.
    fn add(&mut self, change: LoggedChange) {
        if change.operation.replaces() {
            *self = Self::default();
        }
        self.bytes += change.payload.len() + HEADER_BYTES;
        let mut latest = self.changes.iter_mut().rev().take(SEARCHED_CHANGES);
        let written = change.field().filter(|_| change.operation == Operation::Write);
        match written.and_then(|field| latest.find(|it| it.field() == Some(field))) {
            Some(earlier) if earlier.operation == Operation::Write => *earlier = change,
            _ => self.changes.push(change),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn needs_row(&self) -> bool {
        !self.changes[0].operation.replaces()
    }

    /// What the changes make of a stored row; nothing if they delete it.
    pub(super) fn apply(&self, key: KeyColumns, stored: Option<&Row>) -> Result<Option<Bytes>> {
        let mismatch = || StoreError::Damaged(format!("the log does not fit entity {}", key[1]));
        let (folded, base, edits) = match &self.changes[..] {
            [LoggedChange { operation: Operation::Delete, .. }] => return Ok(None),
            [LoggedChange { operation: Operation::Put, payload, .. }] => return Ok(Some(payload.clone())),
            [LoggedChange { operation: Operation::Put, payload, .. }, edits @ ..] => (0, &payload[..], edits),
            [LoggedChange { operation: Operation::Delete, .. }, ..] => return Err(mismatch()),
            edits => stored.map(|row| (row.folded, &row.data[..], edits)).ok_or_else(mismatch)?,
        };
        let mut row: EntityRow = wire::decode(base).map_err(|_| mismatch())?;
        for edit in edits.iter().filter(|edit| edit.entry > folded) {
            row.apply(edit.operation, &edit.payload).ok_or_else(mismatch)?;
        }
        Ok(Some(wire::encode(&row)))
    }
}

/// Gathers changes from the start of the log, up to its end or to the entry that brings them to a size.
pub(super) struct LogReader {
    /// The last entry that has been read, and the last that will be.
    read: i64,
    through: i64,
    bytes: usize,
    max_bytes: usize,
    gathered: FxHashMap<KeyColumns, PendingChanges>,
}

impl LogReader {
    pub(super) fn new(header: &Header, max_bytes: usize) -> Result<Self> {
        if header.folded < 0 || header.last < header.folded {
            return Err(StoreError::Damaged("its header does not fit its log".to_owned()));
        }
        Ok(Self {
            read: header.folded,
            through: header.last,
            bytes: 0,
            max_bytes,
            gathered: Default::default(),
        })
    }

    pub(super) fn is_finished(&self) -> bool {
        self.read == self.through
    }

    pub(super) fn last_entry(&self) -> i64 {
        self.read
    }

    /// The size of the entries read so far.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Reads about this much more.
    pub(super) fn read(&mut self, database: &mut dyn Database, enough_bytes: usize) -> Result<()> {
        let goal = self.bytes.saturating_add(enough_bytes);
        while self.bytes < goal && !self.is_finished() {
            let through = self.through.min(self.read.saturating_add(BATCH_ROWS as i64));
            let entries = database.entries(self.read, through, (goal - self.bytes).min(BATCH_BYTES))?;
            if entries.is_empty() {
                return Err(self.next_entry("is missing"));
            }
            for entry in entries {
                self.add_entry(entry)?;
                if self.bytes >= self.max_bytes {
                    self.through = self.read;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Takes the changes read so far, in order of key.
    pub(super) fn take_changes(&mut self) -> VecDeque<(KeyColumns, PendingChanges)> {
        let mut changes = Vec::from_iter(mem::take(&mut self.gathered));
        changes.sort_unstable_by_key(|(key, _)| *key);
        changes.into()
    }

    fn add_entry(&mut self, Entry { number, checksum, data }: Entry) -> Result<()> {
        if number != self.read + 1 {
            return Err(self.next_entry("is missing"));
        } else if checksum != database::entry_checksum(&data) {
            return Err(self.next_entry("fails its checksum"));
        }
        let data = Bytes::from(data);
        let mut rest = &data[..];
        while !rest.is_empty() {
            let (operation, key, payload) =
                change::take(&mut rest).ok_or_else(|| self.next_entry("is malformed"))?;
            let change = LoggedChange { entry: number, operation, payload: data.slice_ref(payload) };
            self.gathered.entry(database::columns(key)).or_default().add(change);
        }
        (self.read, self.bytes) = (number, self.bytes + entry_size(data.len()));
        Ok(())
    }

    fn next_entry(&self, problem: &str) -> StoreError {
        StoreError::Damaged(format!("log entry {} {problem}", self.read + 1))
    }
}

/// The whole log, which readers lay over the rows without writing anything.
pub(super) struct LogOverlay {
    changes: VecDeque<(KeyColumns, PendingChanges)>,
    pub(super) log_bytes: usize,
}

impl LogOverlay {
    pub(super) fn read(database: &mut dyn Database, header: &Header) -> Result<Self> {
        let mut reader = LogReader::new(header, usize::MAX)?;
        reader.read(database, usize::MAX)?;
        Ok(Self { changes: reader.take_changes(), log_bytes: reader.bytes() })
    }

    /// Visits the rows of some kinds in order of key, each as it would be with the log folded in.
    pub(super) fn scan(
        &self,
        database: &mut dyn Database,
        kinds: Range<i64>,
        visit: &mut dyn FnMut(RowKey, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let start_of = |kind| self.changes.partition_point(|(key, _)| key[0] < kind);
        let mut logged = self.changes.range(start_of(kinds.start)..start_of(kinds.end)).peekable();
        let mut keep = |key: KeyColumns, data: Option<&[u8]>| {
            data.map_or(Ok(()), |data| visit(database::row_key(key)?, data))
        };
        database.scan(kinds, &mut |row| {
            row.verify()?;
            while let Some((key, pending)) = logged.next_if(|(key, _)| *key < row.key) {
                keep(*key, pending.apply(*key, None)?.as_deref())?;
            }
            match logged.next_if(|(key, _)| *key == row.key) {
                Some((key, pending)) => keep(*key, pending.apply(*key, Some(&row))?.as_deref()),
                None => keep(row.key, Some(&row.data)),
            }
        })?;
        logged.try_for_each(|(key, pending)| keep(*key, pending.apply(*key, None)?.as_deref()))
    }
}
