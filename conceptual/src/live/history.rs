//! Every content version of a world, each kept as its difference from the one before.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use bytes::Bytes;
use dee_protocol::ids::ContentVersion;
use dee_protocol::operator::VersionView;
use dee_protocol::time::Time;
use dee_script::describe;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::assets::{Archive, StoredFile, is_asset};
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
    /// The folder as it last loaded. It differs from what is live after a rollback.
    pub(crate) accepted: Files,
    /// The folder as it was last seen, if that was refused.
    pub(super) refused: Option<Files>,
    pub(crate) archive: Archive,
}

impl History {
    pub(crate) fn version(&self) -> ContentVersion {
        ContentVersion(self.versions.len() as u64)
    }

    pub(super) fn tunes(&self) -> Tunes {
        self.versions.last().map(|version| version.tunes.clone()).unwrap_or_default()
    }

    /// A folder whose files share the bytes of those that they equal. The rest are copied, so that the history
    /// does not hold on to the whole message that they came in.
    pub(super) fn share(&self, mut folder: Files) -> Files {
        for (path, bytes) in &mut folder {
            let known = [&self.live, &self.accepted].into_iter().filter_map(|files| files.get(path));
            let equal = known.into_iter().find(|known| same((known, bytes)));
            *bytes = equal.cloned().unwrap_or_else(|| Bytes::copy_from_slice(bytes));
        }
        folder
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

    /// Logs the folder that has loaded, or the same one again, as its difference from what is live.
    pub(super) fn accept(&mut self, folder: Option<&Files>, changes: &mut Changes) {
        let mut difference = delta(&self.live, folder.unwrap_or(&self.accepted));
        let stored = self.archive.store(&mut difference, changes);
        changes.put(RowKey(Kind::Folder, 0, 0), Some(stored));
        self.set_accepted(&difference);
    }

    pub(crate) fn restore_folder(&mut self, difference: Vec<StoredFile>) -> Option<()> {
        self.archive.recall(difference).map(|difference| self.set_accepted(&difference))
    }

    fn set_accepted(&mut self, difference: &Delta) {
        self.accepted = self.live.clone();
        patch(&mut self.accepted, difference);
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

    /// How live content differs from the folder, a sentence each.
    pub(crate) fn differences(&self) -> Vec<String> {
        let (folder, why) = match &self.refused {
            Some(folder) => (folder, "the folder was refused"),
            None => (&self.accepted, "it was rolled back"),
        };
        let files = delta(&self.live, folder).into_iter().map(|(path, _)| {
            let last =
                self.versions.iter().rfind(|version| version.files.iter().any(|(other, _)| *other == path));
            let edited = self.refused.is_none() && last.is_some_and(|last| last.summary.starts_with("edit"));
            format!("{path} differs, since {}", if edited { "it was edited in the console" } else { why })
        });
        let tunes = self.tunes().into_iter().map(|(name, tune)| {
            format!("{name} is tuned to {}, from {}", describe(&tune.value), describe(&tune.base))
        });
        files.chain(tunes).collect()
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
