//! A game's files, held in memory so that what is checked is what runs and what is stored.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use dee_script::Diagnostic;
use include_dir::{Dir, DirEntry, include_dir};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::settings;

/// The settings, and the only file that a game must have.
pub(super) const SETTINGS_FILE: &str = "game.toml";
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_FOLDER_BYTES: usize = 64 << 20;
const MAX_FILES: usize = 10_000;

/// The folders that are read, each with the extension of its files.
const PARTS: [(&str, &str); 5] =
    [("rules", "lua"), ("data", "csv"), ("worlds", "lua"), ("brains", "lua"), ("tests", "lua")];

static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../content/packages");

/// The files of a game and of its packages, by path from the game's folder. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Folder(Arc<BTreeMap<String, Bytes>>);

impl Folder {
    /// Reads a game. Hidden files, and those that editors leave beside the ones they edit, are passed over.
    pub fn read(root: &Path) -> Result<Self, Vec<Diagnostic>> {
        if !root.join(SETTINGS_FILE).is_file() {
            let why = if root.is_dir() { "it has no game.toml" } else { "there is no such folder" };
            let message = format!("{} is not a game: {why}; `dee new DIR` makes one", root.display());
            return Err(vec![Diagnostic::new(SETTINGS_FILE, 0, message)]);
        }
        let mut reader = Reader { root, files: BTreeMap::new(), bytes: 0, errors: Vec::new() };
        reader.file(SETTINGS_FILE.to_owned());
        for (part, extension) in PARTS {
            reader.tree(part, extension);
        }
        for package in Self(Arc::new(reader.files.clone())).package_paths() {
            reader.package(&package);
        }
        if reader.errors.is_empty() { Ok(Self(Arc::new(reader.files))) } else { Err(reader.errors) }
    }

    /// A game from paths and contents.
    pub fn from_files<P: Into<String>, B: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, B)>) -> Self {
        let files =
            files.into_iter().map(|(path, bytes)| (path.into(), Bytes::copy_from_slice(bytes.as_ref())));
        Self(Arc::new(files.collect()))
    }

    /// Every file, in order of path.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.0.iter().map(|(path, bytes)| (path.as_str(), bytes))
    }

    /// One file.
    pub fn get(&self, path: &str) -> Option<&Bytes> {
        self.0.get(path)
    }

    /// The packages that `game.toml` names, as paths from the game's folder.
    pub fn package_paths(&self) -> Vec<String> {
        settings::package_paths(self)
    }

    /// The files anywhere under a folder that have this extension, each with the rest of its path.
    pub(super) fn under(&self, folder: &str, extension: &str) -> Vec<(String, String)> {
        let prefix = format!("{folder}/");
        let paths =
            self.0.range(prefix.clone()..).map_while(|(path, _)| Some((path, path.strip_prefix(&prefix)?)));
        paths.filter_map(|(path, rest)| Some((path.clone(), stem(rest, extension)?.to_owned()))).collect()
    }

    /// A file's text, without a byte order mark.
    pub(super) fn text(&self, path: &str) -> Result<&str, Diagnostic> {
        let bytes = self.get(path).ok_or_else(|| Diagnostic::new(path, 0, "there is no such file"))?;
        // Text in UTF-16 is full of zero bytes, which are valid UTF-8.
        let flaw = match str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => return Ok(text.strip_prefix('\u{feff}').unwrap_or(text)),
            Ok(text) => text.find('\0').unwrap_or(0),
            Err(error) => error.valid_up_to(),
        };
        let line = line_at(bytes, flaw);
        let remedy = if stem(path, "csv").is_some() {
            format!("row {line} is not UTF-8 text; save the sheet as \"CSV UTF-8\"")
        } else {
            "this line is not UTF-8 text; save the file with the encoding UTF-8".to_owned()
        };
        Err(Diagnostic::new(path, line, remedy))
    }
}

/// The line that holds the byte at `offset`.
pub(super) fn line_at(bytes: &[u8], offset: usize) -> u32 {
    1 + bytes.iter().take(offset).filter(|byte| **byte == b'\n').count() as u32
}

/// The names of the packages that are compiled in.
pub(super) fn bundled_packages() -> impl Iterator<Item = &'static str> {
    BUNDLED.dirs().filter_map(|package| package.path().to_str())
}

fn stem<'a>(path: &'a str, extension: &str) -> Option<&'a str> {
    path.rsplit_once('.').filter(|(_, found)| found.eq_ignore_ascii_case(extension)).map(|(stem, _)| stem)
}

struct Reader<'a> {
    root: &'a Path,
    files: BTreeMap<String, Bytes>,
    bytes: usize,
    errors: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn is_full(&self) -> bool {
        self.bytes > MAX_FOLDER_BYTES || self.files.len() > MAX_FILES
    }

    fn package(&mut self, path: &str) {
        if let Some(bundled) = BUNDLED.get_dir(path) {
            self.bundled(bundled);
        } else if self.root.join(path).join("rules").is_dir() {
            self.tree(&format!("{path}/rules"), "lua");
            self.tree(&format!("{path}/data"), "csv");
        } else {
            self.tree(path, "lua");
        }
    }

    fn bundled(&mut self, folder: &'static Dir<'static>) {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => self.bundled(inner),
                DirEntry::File(file) => {
                    self.files
                        .insert(file.path().to_string_lossy().into(), Bytes::from_static(file.contents()));
                }
            }
        }
    }

    fn tree(&mut self, folder: &str, extension: &str) {
        let top = self.root.join(folder);
        if !top.is_dir() {
            return;
        }
        let is_dropping =
            |name: &std::ffi::OsStr| matches!(name.as_encoded_bytes(), [b'.' | b'~' | b'#', ..]);
        let named = |path: &Path| format!("{folder}/{}", path.strip_prefix(&top).unwrap_or(path).display());
        let walk = WalkDir::new(&top).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_dropping(entry.file_name())) {
            match entry {
                _ if self.is_full() => return,
                Ok(entry)
                    if entry.file_type().is_file() && stem(&named(entry.path()), extension).is_some() =>
                {
                    self.file(named(entry.path()));
                }
                Ok(_) => {}
                // Emacs marks a file that is being edited with a link to nowhere.
                Err(error) if error.path().and_then(Path::file_name).is_some_and(is_dropping) => {}
                Err(error) => {
                    let path = error.path().map_or_else(|| folder.to_owned(), named);
                    self.errors.push(Diagnostic::new(path, 0, format!("cannot be read: {error}")));
                }
            }
        }
    }

    fn file(&mut self, path: String) {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(self.root.join(&path));
        let problem = match file.and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
            Err(error) => format!("cannot be read: {error}"),
            Ok(size) if size as u64 > MAX_FILE_BYTES => {
                format!("a file may be at most {} MiB; split this one", MAX_FILE_BYTES >> 20)
            }
            Ok(size) => {
                self.bytes += size;
                self.files.insert(path.clone(), bytes.into());
                if !self.is_full() {
                    return;
                }
                format!("a game may have at most {MAX_FILES} files, of {} MiB in all", MAX_FOLDER_BYTES >> 20)
            }
        };
        self.errors.push(Diagnostic::new(path, 0, problem));
    }
}
