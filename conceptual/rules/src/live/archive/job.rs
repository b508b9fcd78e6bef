//! Reads earlier content versions. This runs beside the store, and not on the rules' thread.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use dee_admin_protocol::paging::{MAX_PAGE_ITEMS, Page, PageRequest};
use dee_admin_protocol::versions::VersionView;
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;
use dee_store::archive::{LiveRow, Manifest, VersionRow};
use dee_store::{Store, StoreError};

use super::diff;
use crate::live::error::ArchiveError;
use crate::live::files::{Files, is_asset};
use crate::live::history::{History, tunes_from};
use crate::live::tunes::Tunes;

/// A page of versions ends early once it is this large.
const ENOUGH_PAGE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub(super) enum ArchiveQuery {
    /// The files and tunes of this version, or of the one before the live one.
    Content(Option<u64>),
    Manifest(u64),
    /// Versions from the newest back, with their diffs or without.
    Versions(PageRequest, bool),
    /// What would be unused if only this many of the latest versions were kept.
    Unused(u64),
}

#[derive(Clone)]
pub(super) enum ArchiveData {
    Content(u64, Files, Tunes),
    Manifest(Manifest),
    Versions(Page<VersionView>),
    Unused(u64, BTreeSet<Hash>),
}

#[derive(Debug, thiserror::Error)]
enum JobError {
    #[error("there is no content version {version}; they run from {first} to {last}")]
    Unknown { version: u64, first: u64, last: u64 },
    #[error("content version {version} has been pruned; they run from {first} to {last}")]
    Pruned { version: u64, first: u64, last: u64 },
    #[error("there is no earlier content version to go back to")]
    NoEarlier,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Something that the rules need read from their store.
pub struct ArchiveJob {
    query: ArchiveQuery,
    live: LiveRow,
    /// The live files, which need not be read.
    blobs: BTreeMap<Hash, Bytes>,
}

/// What an [`ArchiveJob`] found. A failure refuses one command, and does not stop the rules.
pub struct ArchiveOutcome(Result<ArchiveData, JobError>);

impl ArchiveOutcome {
    pub(super) fn into_found(self) -> Result<ArchiveData, ArchiveError> {
        self.0.map_err(|failure| ArchiveError::Failed(failure.to_string()))
    }
}

impl ArchiveJob {
    pub(super) fn new(query: ArchiveQuery, history: &History) -> Self {
        Self { query, live: history.row().clone(), blobs: history.blobs() }
    }

    /// Reads the store, and writes nothing.
    pub fn run(self, store: &mut Store) -> ArchiveOutcome {
        ArchiveOutcome(match self.query {
            ArchiveQuery::Content(version) => self.content(store, version),
            ArchiveQuery::Manifest(version) => {
                rewind(self.live, store, version).map(|row| ArchiveData::Manifest(row.files))
            }
            ArchiveQuery::Versions(window, diffs) => self.versions(store, window, diffs),
            ArchiveQuery::Unused(keep) => self.unused(store, keep),
        })
    }

    fn content(self, store: &mut Store, version: Option<u64>) -> Result<ArchiveData, JobError> {
        let Self { live, mut blobs, .. } = self;
        let previous = Some(live.version - 1).filter(|previous| *previous > live.pruned);
        let LiveRow { version, files, tunes, .. } =
            rewind(live, store, version.or(previous).ok_or(JobError::NoEarlier)?)?;
        let read = store.read_blobs(files.values().copied().filter(|hash| !blobs.contains_key(hash)))?;
        blobs.extend(read);
        let files = files.into_iter().map(|(path, hash)| (path, blobs[&hash].clone())).collect();
        Ok(ArchiveData::Content(version, files, tunes_from(tunes)))
    }

    fn versions(self, store: &mut Store, window: PageRequest, diffs: bool) -> Result<ArchiveData, JobError> {
        let (first, last) = (self.live.pruned + 1, window.from.unwrap_or(u64::MAX).min(self.live.version));
        let (mut items, mut bytes) = (Vec::new(), 0);
        store.read_versions(first..=last, |store, number, row| {
            let diff = if diffs { diff::of(store, &row)? } else { String::new() };
            let VersionRow { time, author, summary, files, .. } = row;
            let files = Vec::from_iter(files.into_iter().map(|file| file.name));
            bytes += diff.len() + summary.len() + files.iter().map(String::len).sum::<usize>();
            items.push(VersionView { version: ContentVersion(number), time, author, summary, files, diff });
            Ok(bytes < ENOUGH_PAGE_BYTES && items.len() < window.limit.min(MAX_PAGE_ITEMS) as usize)
        })?;
        let next = items.last().map(|view| view.version.0 - 1).filter(|next| *next >= first);
        Ok(ArchiveData::Versions(Page { items, next }))
    }

    fn unused(self, store: &mut Store, keep: u64) -> Result<ArchiveData, JobError> {
        let through = self.live.version.saturating_sub(keep.max(1)).max(self.live.pruned);
        let (mut used, mut unused) = (BTreeSet::from_iter(self.blobs.into_keys()), BTreeSet::new());
        store.read_versions(self.live.pruned + 1..=self.live.version, |_, number, row| {
            // Every file that is not live is the `old` of some change. The first version that stays keeps the texts
            // that its diff needs.
            for (path, old) in row.files.into_iter().filter_map(|file| Some((file.name, file.old?))) {
                let is_used = number > through + 1 || (number == through + 1 && !is_asset(&path));
                if is_used {
                    used.insert(old)
                } else {
                    unused.insert(old)
                };
            }
            Ok(true)
        })?;
        Ok(ArchiveData::Unused(through, &unused - &used))
    }
}

/// The live row as it was at an earlier version.
fn rewind(mut row: LiveRow, store: &mut Store, version: u64) -> Result<LiveRow, JobError> {
    let (first, last) = (row.pruned + 1, row.version);
    if version == 0 || version > last {
        return Err(JobError::Unknown { version, first, last });
    } else if version < first {
        return Err(JobError::Pruned { version, first, last });
    }
    store.read_versions(version + 1..=last, |_, _, later| {
        later.files.into_iter().for_each(|file| file.undo(&mut row.files));
        later.tunes.into_iter().for_each(|tune| tune.undo(&mut row.tunes));
        Ok(true)
    })?;
    Ok(LiveRow { version, ..row })
}
