//! Tells whether a game on disk may have changed, without reading its files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::source::kinds::{ASSET_EXTENSIONS, GAME_FOLDERS, SETTINGS_FILE, SHEET_EXTENSIONS, has_extension};

/// More entries than a game that loads can have, so that a link to some vast folder is not walked to its end.
const MAX_ENTRIES: usize = 100_000;

/// What the file system says of a game's files, through any links.
#[derive(Debug, PartialEq)]
pub struct FolderStamp {
    /// Where the folder really is, and when it was made.
    root: Option<(PathBuf, Option<SystemTime>)>,
    /// Each file's length, and when it was written and made.
    files: BTreeMap<PathBuf, (u64, [Option<SystemTime>; 2])>,
}

impl FolderStamp {
    /// `packages` are paths from the game's folder.
    pub fn of(game: &Path, packages: &[String]) -> Self {
        let tops = [SETTINGS_FILE].into_iter().chain(GAME_FOLDERS).chain(packages.iter().map(String::as_str));
        let entries = tops.flat_map(|top| WalkDir::new(game.join(top)).follow_links(true)).take(MAX_ENTRIES);
        let files = entries.flatten().filter(|entry| Self::is_content(entry.path())).filter_map(|entry| {
            let facts = entry.metadata().ok()?;
            Some((entry.into_path(), (facts.len(), [facts.modified().ok(), facts.created().ok()])))
        });
        let made = game.metadata().and_then(|facts| facts.created()).ok();
        Self { root: game.canonicalize().ok().map(|real| (real, made)), files: files.collect() }
    }

    /// Whether a file is of a kind that a game is read from.
    pub fn is_content(path: &Path) -> bool {
        let kinds = [&["lua", "toml", "po"], SHEET_EXTENSIONS, ASSET_EXTENSIONS];
        kinds.into_iter().any(|extensions| has_extension(&path.to_string_lossy(), extensions))
    }

    /// Whether it is of the same folder with the same files in it, whatever they hold.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        self.root == other.root && self.files.keys().eq(other.files.keys())
    }
}
