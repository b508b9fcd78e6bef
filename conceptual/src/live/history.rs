//! Every content version of a world, each kept as its difference from the one before.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use bytes::Bytes;
use dee_protocol::ids::ContentVersion;
use dee_protocol::operator::VersionView;
use dee_protocol::time::Time;
use dee_script::describe;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::Preparation;
use super::assets::{Archive, StoredFile, is_asset};
use super::authors::Authors;
use super::tunes::Tunes;
use crate::store::{Changes, Kind, RowKey};

/// The longest file whose changes are shown line by line.
const MAX_DIFFED_BYTES: usize = 256 << 10;

/// A game folder's files, by path.
pub(crate) type Files = BTreeMap<String, Bytes>;
/// Files that have changed, with nothing for one that has gone.
pub(crate) type Delta = Vec<(String, Option<Bytes>)>;

pub(super) fn delta(from: &Files, to: &Files) -> Delta {
    let paths: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let changed = paths.into_iter().filter(|path| !from.get(*path).zip(to.get(*path)).is_some_and(same));
    changed.map(|path| (path.clone(), to.get(path).cloned())).collect()
}

/// Files that have not changed share their bytes, so most need not be compared.
fn same((a, b): (&Bytes, &Bytes)) -> bool {
    a.as_ptr_range() == b.as_ptr_range() || a == b
}

pub(super) fn patch(files: &mut Files, delta: &Delta) {
    for (path, bytes) in delta {
        match bytes {
            Some(bytes) => files.insert(path.clone(), bytes.clone()),
            None => files.remove(path),
        };
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Version<F = Delta> {
    pub(super) time: Time,
    pub(super) author: String,
    pub(super) summary: String,
    pub(super) files: F,
    /// Every tune that is in force.
    pub(super) tunes: Tunes,
}

#[derive(Default)]
pub(crate) struct History {
    versions: Vec<Version>,
    pub(super) live: Files,
    pub(crate) authors: Authors,
    pub(crate) archive: Archive,
    /// That of the command that is being tried.
    pub(crate) preparation: RefCell<Preparation>,
}

impl History {
    pub(crate) fn version(&self) -> ContentVersion {
        ContentVersion(self.versions.len() as u64)
    }

    pub(super) fn tunes(&self) -> Tunes {
        self.versions.last().map(|version| version.tunes.clone()).unwrap_or_default()
    }

    /// Logs the next version, and makes it the live one.
    pub(super) fn record(&mut self, mut version: Version, changes: &mut Changes) {
        let files = self.archive.store(&mut version.files, changes);
        let Version { time, author, summary, tunes, .. } = &version;
        let stored = Version {
            time: *time,
            author: author.clone(),
            summary: summary.clone(),
            files,
            tunes: tunes.clone(),
        };
        changes.put(RowKey(Kind::Version, self.version().0 + 1, 0), Some(stored));
        self.push(version);
    }

    /// Takes the next version from the store; nothing if an asset is missing.
    pub(crate) fn restore_version(&mut self, stored: Version<Vec<StoredFile>>) -> Option<()> {
        let Version { time, author, summary, files, tunes } = stored;
        self.push(Version { time, author, summary, files: self.archive.recall(files)?, tunes });
        Some(())
    }

    fn push(&mut self, version: Version) {
        patch(&mut self.live, &version.files);
        self.versions.push(version);
    }

    pub(super) fn content_of(&self, version: ContentVersion) -> Option<(Files, Tunes)> {
        let versions = self.versions.get(..usize::try_from(version.0).ok()?)?;
        let mut files = Files::new();
        versions.iter().for_each(|version| patch(&mut files, &version.files));
        Some((files, versions.last()?.tunes.clone()))
    }

    /// What a change does to the live files, a sentence each.
    pub(super) fn describe(&self, delta: &Delta) -> Vec<String> {
        let describe = |(path, bytes): &(String, Option<_>)| match (self.live.contains_key(path), bytes) {
            (true, Some(_)) => format!("{path} is changed"),
            (false, _) => format!("{path} is added"),
            (true, None) => format!("{path} is removed"),
        };
        delta.iter().map(describe).collect()
    }

    pub(crate) fn views(&self) -> Vec<VersionView> {
        let (mut files, mut tunes) = (Files::new(), &Tunes::new());
        let mut views = Vec::new();
        for (version, number) in self.versions.iter().zip(1..) {
            let mut diff = String::new();
            for (path, bytes) in &version.files {
                write_diff(&mut diff, path, files.get(path).map(|old| &old[..]), bytes.as_deref());
            }
            if *tunes != version.tunes {
                write_diff(
                    &mut diff,
                    "tunes",
                    Some(listed(tunes).as_bytes()),
                    Some(listed(&version.tunes).as_bytes()),
                );
            }
            patch(&mut files, &version.files);
            tunes = &version.tunes;
            let (author, summary) = (version.author.clone(), version.summary.clone());
            views.push(VersionView {
                version: ContentVersion(number),
                time: version.time,
                author,
                summary,
                files: version.files.iter().map(|(path, _)| path.clone()).collect(),
                diff,
            });
        }
        views
    }
}

fn listed(tunes: &Tunes) -> String {
    tunes.iter().map(|(name, tune)| format!("{name} = {}\n", describe(&tune.value))).collect()
}

fn write_diff(diff: &mut String, path: &str, old: Option<&[u8]>, new: Option<&[u8]>) {
    let name = |side, file: Option<_>| file.map_or("/dev/null".to_owned(), |_| format!("{side}/{path}"));
    let text = |file| {
        Some(file)
            .filter(|file: &&[u8]| !is_asset(path) && file.len() <= MAX_DIFFED_BYTES)
            .and_then(|it| str::from_utf8(it).ok())
    };
    _ = match (text(old.unwrap_or_default()), text(new.unwrap_or_default())) {
        (Some(before), Some(after)) => {
            let lines = TextDiff::from_lines(before, after);
            write!(diff, "{}", lines.unified_diff().header(&name("a", old), &name("b", new)))
        }
        _ => writeln!(diff, "Files {} and {} differ", name("a", old), name("b", new)),
    };
}
