//! Keeps the authors of a world's content from overwriting each other.
//!
//! Any number of folders, and the console, change the live files. A folder brings only what it has changed since
//! the world last took it, and that is merged with what the others have changed meanwhile.

mod offer;
mod pulls;
mod snapshots;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::wire;
use serde::{Deserialize, Serialize};

pub use self::offer::Offer;
pub(super) use self::offer::{Merged, Offered};
use self::pulls::OpenPull;
use self::snapshots::{Manifest, Snapshot, Snapshots};
use super::history::{Delta, Files};
use super::merge::is_text;
use dee_store::{Changes, Kind, RowKey};

/// What the first number in the key of a [`Kind::Folder`] row stands for. Rows are restored in this order.
struct Row;

impl Row {
    /// Format 2's one row: the last folder, as its difference from the live files.
    const FORMAT_2: u64 = 0;
    const TEXT: u64 = 1;
    const SNAPSHOT: u64 = 2;
    const LEDGER: u64 = 3;

    /// By the first 63 bits of the hash: a database's numbers are signed.
    fn text(Hash(hash): Hash) -> RowKey {
        RowKey(Kind::Folder, Self::TEXT, u64::from_be_bytes(hash.as_chunks().0[0]) >> 1)
    }

    fn snapshot(number: u64) -> RowKey {
        RowKey(Kind::Folder, Self::SNAPSHOT, number)
    }
}

/// How a live file came to be as it is. It displays as what follows "it was".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Cause {
    Folder {
        author: String,
        source: String,
    },
    Console {
        author: String,
    },
    Rollback,
    /// A store of format 2 does not say.
    Unknown,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder { author, source } => write!(f, "pushed by {author} from {source}"),
            Self::Console { author } => write!(f, "edited in the console by {author}"),
            Self::Rollback => f.write_str("rolled back"),
            Self::Unknown => f.write_str("changed in the live world"),
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Ledger {
    /// The folder that the rules were last started on, which `dee run` watches.
    home: Option<String>,
    /// For each path that has changed since the first version.
    causes: BTreeMap<String, Cause>,
}

#[derive(Default)]
pub(crate) struct Authors {
    snapshots: Snapshots,
    ledger: Ledger,
    live: Manifest,
    /// The last folder that was offered, if it was refused.
    refused: Option<Manifest>,
    pulls: Vec<OpenPull>,
}

impl Authors {
    /// Takes the stored rows of [`Kind::Folder`] in order, or gives the key of one that is damaged. A row of format 2
    /// is rewritten through `changes`.
    pub(crate) fn restore<'a>(
        live: &Files,
        rows: impl Iterator<Item = (RowKey, &'a [u8])>,
        changes: &mut Changes,
    ) -> Result<Self, RowKey> {
        let hashes = live.iter().map(|(path, bytes)| (path.clone(), Hash::of(bytes))).collect();
        let mut authors = Self { live: hashes, ..Self::default() };
        for (key, row) in rows {
            match key.1 {
                Row::FORMAT_2 => wire::decode(row).ok().map(|it| authors.upgrade(live, it, changes)),
                Row::TEXT => wire::decode(row).ok().map(|text| authors.snapshots.restore_text(text)),
                Row::SNAPSHOT => wire::decode(row).ok().and_then(|it| authors.snapshots.restore(key.2, it)),
                Row::LEDGER => wire::decode(row).ok().map(|ledger| authors.ledger = ledger),
                _ => None,
            }
            .ok_or(key)?;
        }
        Ok(authors)
    }

    fn upgrade(&mut self, live: &Files, difference: Vec<Format2File>, changes: &mut Changes) {
        let (mut files, mut texts) = (self.live.clone(), texts_by_hash(live, &self.live));
        for Format2File { path, bytes, asset } in difference {
            self.ledger.causes.insert(path.clone(), Cause::Unknown);
            let hash = bytes.as_deref().map(Hash::of).or(asset);
            texts.extend(hash.zip(bytes));
            match hash.filter(|hash| !is_text(&path) || texts.contains_key(hash)) {
                Some(hash) => files.insert(path, hash),
                None => files.remove(&path),
            };
        }
        let snapshot = Snapshot { source: String::new(), author: String::new(), files, pulled: None };
        self.snapshots.add(snapshot, &texts, None, changes);
        changes.put(RowKey(Kind::Folder, Row::FORMAT_2, 0), None::<()>);
        self.store_ledger(changes);
    }

    fn store_ledger(&self, changes: &mut Changes) {
        changes.put(RowKey(Kind::Folder, Row::LEDGER, 0), Some(&self.ledger));
    }

    /// Notes a change to the live files. Those that have `kept` another author's changes stay in that one's name.
    pub(super) fn changed(&mut self, files: &Delta, cause: &Cause, kept: &[String], changes: &mut Changes) {
        let is_first = self.live.is_empty();
        for (path, bytes) in files {
            match bytes {
                Some(bytes) => self.live.insert(path.clone(), Hash::of(bytes)),
                None => self.live.remove(path),
            };
        }
        if !is_first && !files.is_empty() {
            let own = files.iter().filter(|(path, _)| kept.binary_search(path).is_err());
            self.ledger.causes.extend(own.map(|(path, _)| (path.clone(), cause.clone())));
            let is_known = |path| self.snapshots.iter().any(|(_, it)| it.files.contains_key::<String>(path));
            let forgotten =
                self.ledger.causes.keys().filter(|it| !self.live.contains_key(*it) && !is_known(it));
            for path in Vec::from_iter(forgotten.cloned()) {
                self.ledger.causes.remove(&path);
            }
            self.store_ledger(changes);
        }
    }

    /// Notes that the world has taken a folder, so that its next offer shows what it has changed since.
    pub(super) fn took(&mut self, offered: &Offered, changes: &mut Changes) {
        if offered.is_home() && self.ledger.home.as_ref() != Some(&offered.source) {
            self.ledger.home = Some(offered.source.clone());
            self.store_ledger(changes);
        }
        let (source, author) = (offered.source.clone(), offered.author.clone());
        let snapshot = Snapshot { source, author, files: offered.hashes.clone(), pulled: None };
        let texts = texts_by_hash(&offered.files, &offered.hashes);
        self.snapshots.add(snapshot, &texts, self.ledger.home.as_deref(), changes);
        self.refused = None;
    }

    pub(super) fn refused(&mut self, offered: &Offered) {
        self.refused = Some(offered.hashes.clone());
    }

    /// The folder that the world was started on or, without one, the last that was pushed.
    fn folder(&self) -> Option<&Manifest> {
        let home = self.ledger.home.as_deref().and_then(|home| self.snapshots.latest_of(home));
        let pushed = || self.snapshots.iter().rfind(|(_, snapshot)| snapshot.pulled.is_none());
        home.or_else(pushed).map(|(_, snapshot)| &snapshot.files)
    }

    fn cause(&self, path: &str) -> &Cause {
        self.ledger.causes.get(path).unwrap_or(&Cause::Unknown)
    }

    /// The paths at which the live files differ from the game's folder.
    pub(crate) fn apart_from_folder(&self) -> Vec<&str> {
        self.folder()
            .map_or_else(|| self.live.keys().map(String::as_str).collect(), |it| differing(&self.live, it))
    }

    /// How the live files differ from the game's folder, a sentence each.
    pub(crate) fn differences(&self) -> Vec<String> {
        let Some(folder) = self.refused.as_ref().or(self.folder()) else { return Vec::new() };
        let sentence = |path| match self.refused {
            Some(_) => format!("{path} differs, since the folder was refused"),
            None => format!("{path} differs, since it was {}", self.cause(path)),
        };
        differing(&self.live, folder).into_iter().map(sentence).collect()
    }
}

/// A changed file in format 2. With neither bytes nor an asset, it has gone.
#[derive(Deserialize)]
struct Format2File {
    path: String,
    bytes: Option<Bytes>,
    #[serde(default)]
    asset: Option<Hash>,
}

fn differing<'a>(a: &'a Manifest, b: &'a Manifest) -> Vec<&'a str> {
    let paths = a.keys().chain(b.keys()).filter(|path| a.get(*path) != b.get(*path));
    Vec::from_iter(BTreeSet::from_iter(paths.map(String::as_str)))
}

fn texts_by_hash(files: &Files, hashes: &Manifest) -> BTreeMap<Hash, Bytes> {
    let texts = files.iter().filter(|(path, _)| is_text(path));
    texts.map(|(path, bytes)| (hashes[path], bytes.clone())).collect()
}
