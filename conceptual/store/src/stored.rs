//! What the rules start from.

use std::collections::BTreeMap;

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::ids::Term;
use dee_model::wire;

use crate::archive::LiveRow;
use crate::change::{Changes, HEADER_BYTES, Operation, RowKey, RowKind};
use crate::database::{ALL_KINDS, Database, Result};
use crate::error::StoreError;
use crate::log::LogOverlay;
use crate::{archive, change};

/// Rows are held in pages of about this size, so that a start can free each as it goes.
const PAGE_BYTES: usize = 1 << 20;

/// The rows that the rules start from: all but those of earlier content versions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredWorld {
    pub term: Term,
    pages: Vec<Changes>,
    live: LiveRow,
    blobs: BTreeMap<Hash, Bytes>,
}

impl StoredWorld {
    /// Also gives the size of the log.
    pub(super) fn read(database: &mut (dyn Database + 'static)) -> Result<(Self, usize)> {
        let header = database.header()?;
        let (log, mut stored) =
            (LogOverlay::read(database, &header)?, Self { term: header.term, ..Self::default() });
        let (versions, blobs) = (RowKind::Version as i64, RowKind::Blob as i64);
        for kinds in [ALL_KINDS.start..versions, versions + 1..blobs, blobs + 1..ALL_KINDS.end] {
            log.scan(database, kinds, &mut |key, row| {
                if key == LiveRow::KEY {
                    let malformed = || StoreError::Damaged("its live content is malformed".to_owned());
                    stored.live = wire::decode(row).ok().filter(LiveRow::is_valid).ok_or_else(malformed)?;
                } else {
                    stored.push(key, row);
                }
                Ok(())
            })?;
        }
        stored.blobs = archive::read_blobs(database, stored.live.files.values().copied())?;
        Ok((stored, log.log_bytes))
    }

    fn push(&mut self, key: RowKey, row: &[u8]) {
        if self.pages.last().is_none_or(|page| page.0.len() + HEADER_BYTES + row.len() > PAGE_BYTES) {
            self.pages.push(Changes::with_capacity(PAGE_BYTES));
        }
        let page = self.pages.last_mut().expect("one has just been added");
        page.push(Operation::Put, key, |bytes| bytes.extend_from_slice(row));
    }

    /// The live content version, and its files by path.
    pub fn live_content(&self) -> (LiveRow, BTreeMap<String, Bytes>) {
        let files = self.live.files.iter().map(|(path, hash)| (path.clone(), self.blobs[hash].clone()));
        (self.live.clone(), files.collect())
    }

    /// Every other row, in order of key.
    pub fn rows(&self) -> impl Iterator<Item = (RowKey, &[u8])> {
        self.pages.iter().flat_map(rows_of)
    }

    /// The rows of one kind, in order of key.
    pub fn rows_of_kind(&self, kind: RowKind) -> impl Iterator<Item = (RowKey, &[u8])> {
        let begins_earlier = |page: &Changes| rows_of(page).next().is_some_and(|(key, _)| key.0 < kind);
        let pages = &self.pages[self.pages.partition_point(begins_earlier).saturating_sub(1)..];
        let rows = pages.iter().flat_map(rows_of).skip_while(move |(key, _)| key.0 < kind);
        rows.take_while(move |(key, _)| key.0 == kind)
    }

    /// Visits every row in order of key, freeing them on the way.
    pub fn consume<E>(
        self,
        mut visit: impl FnMut(RowKey, &[u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.pages.into_iter().try_for_each(|page| rows_of(&page).try_for_each(|(key, row)| visit(key, row)))
    }

    /// How many entities, bodies, timers and other rows it has.
    pub fn row_count(&self) -> usize {
        self.rows().count()
    }
}

fn rows_of(page: &Changes) -> impl Iterator<Item = (RowKey, &[u8])> {
    let mut bytes = &page.0[..];
    std::iter::from_fn(move || change::take(&mut bytes).map(|(_, key, row)| (key, row)))
}
