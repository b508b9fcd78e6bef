//! Rewrites the rows of format 2 as format 3, holding no more in memory than the living world needs.

use std::ops::Range;

use dee_protocol::wire;
use rustc_hash::FxHashSet;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::database::{ALL_KINDS, Database, Result, Row, RowWriter};
use super::{EntityRow, Kind, STORE_FORMAT, StoreError};

/// In MessagePack, what comes before the id of an entity that a stored value or key refers to: `{ "e": `.
const REFERENCE: [u8; 3] = [0x81, 0xa1, b'e'];

/// Runs inside the caller's transaction, once the log is empty.
pub(super) fn upgrade_rows(database: &mut dyn Database) -> Result<()> {
    delete_unused_graves(database)?;
    database.set_format(STORE_FORMAT)
}

/// Format 2 kept a row for every entity that was ever destroyed.
fn delete_unused_graves(database: &mut dyn Database) -> Result<()> {
    let (mut kept, mut last_id) = (FxHashSet::default(), 0);
    database.scan(ALL_KINDS, &mut |row| {
        row.verify()?;
        if row.key[0] == Kind::Entity as i64 {
            last_id = row.key[1];
        }
        if row.key[0] != Kind::Asset as i64 {
            kept.extend(references(&row.data));
        }
        Ok(())
    })?;
    // A start takes the next id from the last row.
    kept.insert(last_id);
    let mut unused: Vec<Range<i64>> = Vec::new();
    database.scan(Kind::Entity as i64..Kind::Entity as i64 + 1, &mut |row| {
        let id = row.key[1];
        if !kept.contains(&id) && decode::<EntityRow<IgnoredAny>>(&row)?.fields.is_none() {
            match unused.last_mut().filter(|run| run.end == id) {
                Some(run) => run.end += 1,
                None => unused.push(id..id + 1),
            }
        }
        Ok(())
    })?;
    let mut writer = RowWriter::default();
    unused.into_iter().flatten().try_for_each(|id| writer.delete(database, [Kind::Entity as i64, id, 0]))?;
    writer.flush(database)
}

/// The ids in a row of any kind. Bytes that only look like one keep a grave that is not needed, which is harmless.
fn references(row: &[u8]) -> impl Iterator<Item = i64> {
    let starts = row.windows(REFERENCE.len()).enumerate().filter(|(_, bytes)| *bytes == REFERENCE);
    starts.filter_map(|(at, _)| wire::decode(&row[at + REFERENCE.len()..]).ok())
}

fn decode<T: DeserializeOwned>(row: &Row) -> Result<T> {
    let [kind, number, _] = row.key;
    wire::decode(&row.data)
        .map_err(|_| StoreError::Damaged(format!("row {number} of kind {kind} is malformed")))
}
