//! How many files a game may have, and how large.

use dee_model::asset::MAX_ASSET_BYTES;

/// How much of one kind of file a game may have.
pub(crate) struct SizeLimits {
    pub(crate) what: &'static str,
    pub(crate) file_bytes: u64,
    pub(crate) total_bytes: usize,
    pub(crate) files: usize,
}

impl SizeLimits {
    pub(crate) fn too_large(&self) -> String {
        format!("a file may be at most {} MiB; split this one", self.file_bytes >> 20)
    }

    pub(crate) fn too_many(&self) -> String {
        format!(
            "a game may have at most {} {}, of {} MiB in all",
            self.files,
            self.what,
            self.total_bytes >> 20
        )
    }
}

pub(crate) const SOURCES: SizeLimits =
    SizeLimits { what: "files", file_bytes: 8 << 20, total_bytes: 64 << 20, files: 10_000 };

/// With the sources, they must fit in one message between nodes.
pub(crate) const ASSETS: SizeLimits =
    SizeLimits { what: "assets", file_bytes: MAX_ASSET_BYTES as u64, total_bytes: 180 << 20, files: 10_000 };
