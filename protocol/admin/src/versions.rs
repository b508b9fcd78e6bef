//! Content versions: reloads, pulls, history and pruning.

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::ids::ContentVersion;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

/// How a folder comes to be offered, which decides what it may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReloadMode {
    /// It is the folder that the world runs on, at a start or after a save. A file that was rolled back stays so
    /// until the folder changes it.
    Saved,
    /// By `dee reload`, which ends a rollback to what the folder once had.
    Asked,
    /// By `dee reload --overwrite`, which replaces what every other author has changed.
    Overwrite,
}

/// The outcome of a change to content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ContentChange {
    pub version: ContentVersion,
    /// Whether the content differs from what was live. Unless it was a dry run, `version` is then new.
    pub changed: bool,
    /// What changes, a sentence each.
    pub changes: Vec<String>,
    /// How many entities it makes, destroys, edits, reshapes or migrates. A dry run also counts those that
    /// only follow a new default or look.
    pub entities: u64,
    /// How long the rules ran nothing else, in milliseconds; zero if they were given no stopwatch.
    pub pause_ms: f64,
}

/// The live content, and what it takes to merge it into one folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pull {
    pub version: ContentVersion,
    /// Its files, with the tunes written in.
    pub files: Vec<(String, Bytes)>,
    /// What the folder held when it was last pushed or pulled, if it ever was.
    pub base: Option<Vec<BaseFile>>,
    /// The files that the world has lately had from any folder.
    pub seen: Vec<Hash>,
}

/// One file, as a folder once had it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaseFile {
    pub path: String,
    pub hash: Hash,
    /// Those bytes, if it is text.
    pub text: Option<Bytes>,
}

/// One content version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionView {
    pub version: ContentVersion,
    pub time: Time,
    pub author: String,
    /// How it came about, such as `rollback to 3`.
    pub summary: String,
    /// The paths of the files that it added, changed or removed.
    pub files: Vec<String>,
    /// A unified diff against the version before.
    pub diff: String,
}

/// What a prune deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pruned {
    pub versions: u64,
    /// How many states of assets and other files.
    pub files: u64,
    /// The oldest version that is left.
    pub first: ContentVersion,
}
