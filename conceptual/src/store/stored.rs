//! What the rules start from.

use dee_protocol::ids::Term;

use super::RowKey;
use super::change::{self, Changes, Operation};
use super::database::{ALL_KINDS, Database, Result};
use super::log::Overlay;

/// Rows are held in pages of about this size, so that a start can free each as it goes.
const PAGE_BYTES: usize = 1 << 20;

/// The rows that the rules start from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    pub(crate) term: Term,
    pages: Vec<Changes>,
}

impl Stored {
    /// Also gives the size of the log.
    pub(super) fn read(database: &mut (dyn Database + 'static)) -> Result<(Self, usize)> {
        let header = database.header()?;
        let (log, mut stored) =
            (Overlay::read(database, &header)?, Self { term: header.term, pages: Vec::new() });
        log.scan(database, ALL_KINDS, &mut |key, row| {
            stored.push(key, row);
            Ok(())
        })?;
        Ok((stored, log.log_bytes))
    }

    fn push(&mut self, key: RowKey, row: &[u8]) {
        if self.pages.last().is_none_or(|page| page.0.len() + row.len() > PAGE_BYTES) {
            self.pages.push(Changes::default());
        }
        let page = self.pages.last_mut().expect("one has just been added");
        page.push(Operation::Put, key, |bytes| bytes.extend_from_slice(row));
    }

    /// Every row, in order of key.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (RowKey, &[u8])> {
        self.pages.iter().flat_map(rows_of)
    }

    /// Visits every row in order of key, freeing them on the way.
    pub(crate) fn consume<E>(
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
