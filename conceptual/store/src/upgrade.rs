//! Brings a store of an earlier format up to date, holding no more in memory than the living world needs.
//!
//! Formats 4 and 5 only add kinds of rows, fields that have defaults and a shorter form for bodies, so the rows of 3
//! and 4 are left as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::time::Time;
use dee_model::wire;
use rustc_hash::FxHashSet;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::archive::{Difference, LiveRow, TuneRow, VersionRow, blob_key};
use crate::change::{EntityRow, RowKey, RowKind};
use crate::database::{ALL_KINDS, Database, Result, Row, RowWriter, columns};
use crate::error::StoreError;
use crate::format::STORE_FORMAT;

/// In MessagePack, what comes before the id of an entity that a stored value or key refers to: `{ "e": `.
const REFERENCE: [u8; 3] = [0x81, 0xa1, b'e'];

/// The format whose tables and rows have to be rewritten, once its log is empty.
pub(super) const REWRITTEN_FORMAT: u32 = 2;

/// Runs inside the caller's transaction.
pub(super) fn upgrade_rows(database: &mut dyn Database, format: u32) -> Result<()> {
    if format == REWRITTEN_FORMAT {
        delete_unused_tombstones(database)?;
        rewrite_versions(database)?;
    }
    database.set_format(STORE_FORMAT)
}

/// A content version in format 2, with every tune that was in force.
#[derive(Deserialize)]
struct OldVersion {
    time: Time,
    author: String,
    summary: String,
    files: Vec<OldFile>,
    tunes: BTreeMap<String, TuneRow>,
}

/// A changed file in format 2. With neither bytes nor an asset, it has gone.
#[derive(Deserialize)]
struct OldFile {
    path: String,
    bytes: Option<Bytes>,
    #[serde(default)]
    asset: Option<Hash>,
}

/// Format 2 kept texts inside versions, and found the live files by replaying all of those.
fn rewrite_versions(database: &mut dyn Database) -> Result<()> {
    let (mut live, mut writer) = (LiveRow::default(), RowWriter::default());
    while let Some(row) = database.rows(vec![columns(VersionRow::key(live.version + 1))], 1)?.pop() {
        let OldVersion { time, author, summary, files: old_files, tunes } = decode(&row)?;
        let (mut files, mut written) = (Vec::new(), BTreeSet::new());
        for OldFile { path, bytes, asset } in old_files {
            let text = bytes.map(|bytes| (Hash::of(&bytes), bytes));
            if let Some(blob) = text.as_ref().filter(|(hash, _)| written.insert(*hash)) {
                writer.put(database, encode(blob_key(blob.0), blob))?;
            }
            files.push(Difference::make(&mut live.files, path, asset.or(text.map(|(hash, _)| hash))));
        }
        let tunes = Difference::replace(&mut live.tunes, &tunes);
        live.version += 1;
        let version = VersionRow { time, author, summary, files, tunes };
        writer.put(database, encode(VersionRow::key(live.version), &version))?;
        // The next version may have one of the same files.
        writer.flush(database)?;
    }
    let mut count = 0;
    database.scan(RowKind::Version as i64..RowKind::Version as i64 + 1, &mut |_| {
        count += 1;
        Ok(())
    })?;
    if count != live.version {
        return Err(StoreError::Damaged(format!("content version {} is missing", live.version + 1)));
    }
    if count == 0 { Ok(()) } else { database.put_rows(vec![encode(LiveRow::KEY, &live)]) }
}

fn encode(key: RowKey, row: &impl Serialize) -> Row {
    Row::new(columns(key), 0, wire::encode(row).into())
}

/// Format 2 kept a row for every entity that was ever destroyed.
fn delete_unused_tombstones(database: &mut dyn Database) -> Result<()> {
    let (mut kept, mut last_id) = (FxHashSet::default(), 0);
    database.scan(ALL_KINDS, &mut |row| {
        row.verify()?;
        if row.key[0] == RowKind::Entity as i64 {
            last_id = row.key[1];
        }
        if row.key[0] != RowKind::Blob as i64 {
            kept.extend(references(&row.data));
        }
        Ok(())
    })?;
    // A start takes the next id from the last row.
    kept.insert(last_id);
    let mut unused: Vec<Range<i64>> = Vec::new();
    database.scan(RowKind::Entity as i64..RowKind::Entity as i64 + 1, &mut |row| {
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
    unused
        .into_iter()
        .flatten()
        .try_for_each(|id| writer.delete(database, [RowKind::Entity as i64, id, 0]))?;
    writer.flush(database)
}

/// The entity ids in a row of any kind. Bytes that only look like one keep a tombstone needlessly, which is harmless.
fn references(row: &[u8]) -> impl Iterator<Item = i64> {
    let starts = row.windows(REFERENCE.len()).enumerate().filter(|(_, bytes)| *bytes == REFERENCE);
    starts.filter_map(|(at, _)| wire::decode(&row[at + REFERENCE.len()..]).ok())
}

fn decode<T: DeserializeOwned>(row: &Row) -> Result<T> {
    let [kind, number, _] = row.key;
    wire::decode(&row.data)
        .map_err(|_| StoreError::Damaged(format!("row {number} of kind {kind} is malformed")))
}
