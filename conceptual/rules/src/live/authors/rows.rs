//! What is stored of who changed which file.

use std::collections::BTreeMap;
use std::fmt;

use dee_model::asset::Hash;
use dee_store::{RowKey, RowKind};
use serde::{Deserialize, Serialize};

/// What the first number in the key of a [`RowKind::Folder`] row stands for. Rows are restored in this order.
pub(super) struct FolderRow;

impl FolderRow {
    /// Format 2's one row: the last folder, as its difference from the live files.
    pub(super) const FORMAT_2: u64 = 0;
    pub(super) const TEXT: u64 = 1;
    pub(super) const SNAPSHOT: u64 = 2;
    pub(super) const PROVENANCE: u64 = 3;

    /// By the first 63 bits of the hash: a database's numbers are signed.
    pub(super) fn text(Hash(hash): Hash) -> RowKey {
        RowKey(RowKind::Folder, Self::TEXT, u64::from_be_bytes(hash.as_chunks().0[0]) >> 1)
    }

    pub(super) fn snapshot(number: u64) -> RowKey {
        RowKey(RowKind::Folder, Self::SNAPSHOT, number)
    }
}

/// How a live file came to be as it is. It displays as what follows "it was".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cause {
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
pub(super) struct Provenance {
    /// The folder that the rules were last started on, which `dee run` watches.
    pub(super) home: Option<String>,
    /// For each path that has changed since the first version.
    pub(super) causes: BTreeMap<String, Cause>,
}

impl Provenance {
    pub(super) fn cause(&self, path: &str) -> &Cause {
        self.causes.get(path).unwrap_or(&Cause::Unknown)
    }
}
