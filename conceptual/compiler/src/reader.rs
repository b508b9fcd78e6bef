//! Reads a game's folder from disk, and its bundled packages from the binary.

use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use dee_model::asset::MAX_ASSET_BYTES;
use dee_script::Diagnostic;
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;

use super::assets::{ASSET_EXTENSIONS, has_extension, is_asset};
use super::folder::{Folder, SETTINGS_FILE};
use super::packages::{self, MANIFEST_FILE, Shelf};
use super::report::Report;
use super::sheets::{SHEET_EXTENSIONS, is_workbook};

static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../content/packages");

/// How much of one kind of file a game may have.
struct Allowance {
    what: &'static str,
    file_bytes: u64,
    total_bytes: usize,
    files: usize,
}

impl Allowance {
    fn too_large(&self) -> String {
        format!("a file may be at most {} MiB; split this one", self.file_bytes >> 20)
    }

    fn too_many(&self) -> String {
        format!(
            "a game may have at most {} {}, of {} MiB in all",
            self.files,
            self.what,
            self.total_bytes >> 20
        )
    }
}

const SOURCES: Allowance =
    Allowance { what: "files", file_bytes: 8 << 20, total_bytes: 64 << 20, files: 10_000 };
/// With the sources, they must fit in one message between nodes.
const ASSETS: Allowance =
    Allowance { what: "assets", file_bytes: MAX_ASSET_BYTES as u64, total_bytes: 180 << 20, files: 10_000 };

/// The folders of a package that are read, each with the extensions of its files.
const PACKAGE_PARTS: [(&str, &[&str]); 4] =
    [("rules", &["lua"]), ("data", SHEET_EXTENSIONS), ("brains", &["lua"]), ("assets", ASSET_EXTENSIONS)];
/// Those that only a game has.
const GAME_PARTS: [(&str, &[&str]); 2] = [("worlds", &["lua"]), ("tests", &["lua"])];

/// The folders of a game that are read.
pub const GAME_FOLDERS: [&str; 6] = {
    let ([rules, data, brains, assets], [worlds, tests]) = (PACKAGE_PARTS, GAME_PARTS);
    [rules.0, data.0, brains.0, assets.0, worlds.0, tests.0]
};

impl Folder {
    /// Reads a game. Hidden files, and those that editors leave beside the ones they edit, are passed over.
    pub fn read(root: &Path) -> Result<Self, Vec<Diagnostic>> {
        if !root.join(SETTINGS_FILE).is_file() {
            let why = if root.is_dir() { "it has no game.toml" } else { "there is no such folder" };
            let message = format!("{} is not a game: {why}; `dee new DIR` makes one", root.display());
            return Err(vec![Diagnostic::new(SETTINGS_FILE, 0, message)]);
        }
        let mut reader = Reader { root, folder: Self::default(), read: [(0, 0); 2], errors: Vec::new() };
        reader.file(SETTINGS_FILE.to_owned());
        for (part, extensions) in PACKAGE_PARTS.into_iter().chain(GAME_PARTS) {
            reader.tree(part, extensions);
        }
        packages::resolve(&mut reader, &Report::default());
        if reader.errors.is_empty() { Ok(reader.folder) } else { Err(reader.errors) }
    }

    /// This game with the bundled packages that it names, as [`Self::read`] would add them.
    pub fn with_bundled_packages(self) -> Self {
        let mut shelf = Bundle(self);
        packages::resolve(&mut shelf, &Report::default());
        shelf.0
    }

    /// This game with some of its own text files written or, given nothing, deleted.
    pub fn edited(
        &self,
        changes: impl IntoIterator<Item = (String, Option<Bytes>)>,
    ) -> Result<Self, Diagnostic> {
        let mut folder = self.clone();
        for (path, bytes) in changes {
            match bytes {
                _ if !is_own_source(&path) => {
                    let why = "is not game.toml, a .lua file in rules, worlds, brains or tests, or a .csv file in data";
                    return Err(Diagnostic::new(path, 0, why));
                }
                Some(bytes) if bytes.len() as u64 > SOURCES.file_bytes => {
                    return Err(Diagnostic::new(path, 0, SOURCES.too_large()));
                }
                Some(bytes) => folder.insert(path, bytes),
                None => _ = Arc::make_mut(&mut folder.0).remove(&path),
            }
        }
        let sizes = folder.files().filter(|(path, _)| !is_asset(path)).map(|(_, bytes)| bytes.len());
        let (files, bytes) = sizes.fold((0, 0), |(files, bytes), size| (files + 1, bytes + size));
        if files > SOURCES.files || bytes > SOURCES.total_bytes {
            return Err(Diagnostic::new("", 0, SOURCES.too_many()));
        }
        Ok(folder.with_bundled_packages())
    }

    fn insert(&mut self, path: String, bytes: Bytes) {
        Arc::make_mut(&mut self.0).insert(path, bytes);
    }

    fn add_bundled(&mut self, name: &str) {
        let Some(package) = BUNDLED.get_dir(name).filter(|_| bundled_packages().any(|it| it == name)) else {
            return;
        };
        let part = |part: &str| package.get_entry(Path::new(name).join(part));
        part(MANIFEST_FILE).into_iter().for_each(|entry| self.add_entry(entry, &["toml"]));
        for (folder, extensions) in PACKAGE_PARTS {
            part(folder).into_iter().for_each(|entry| self.add_entry(entry, extensions));
        }
    }

    fn add_entry(&mut self, entry: &'static DirEntry<'static>, extensions: &[&str]) {
        let path = entry.path().to_string_lossy();
        match entry {
            DirEntry::Dir(inner) => {
                inner.entries().iter().for_each(|entry| self.add_entry(entry, extensions))
            }
            DirEntry::File(file) if has_extension(&path, extensions) => {
                self.insert(path.into(), Bytes::from_static(file.contents()));
            }
            DirEntry::File(_) => {}
        }
    }
}

/// The names of the packages that are compiled in.
pub(super) fn bundled_packages() -> impl Iterator<Item = &'static str> {
    BUNDLED.dirs().filter_map(|package| package.path().to_str())
}

/// Whether a game's file is a bundled package's, just as this release has it.
pub fn is_bundled(path: &str, bytes: &[u8]) -> bool {
    BUNDLED.get_file(path).is_some_and(|file| file.contents() == bytes)
}

/// The bundled package whose rules have this text, if one's do.
pub(super) fn bundled_package_with(text: &str) -> Option<&'static str> {
    bundled_packages().find(|package| {
        let mut files = BUNDLED.get_dir(Path::new(package).join("rules")).into_iter().flat_map(Dir::files);
        files.any(|file| file.contents_utf8().is_some_and(|source| source.contains(text)))
    })
}

/// Whether a path is that of a text file which [`Folder::read`] would take as the game's own.
pub fn is_own_source(path: &str) -> bool {
    const MAX_PATH_BYTES: usize = 255;
    let is_plain = |step: &str| {
        !step.is_empty()
            && !is_dropping(step.as_ref())
            && !step.contains(|it: char| it.is_control() || it == '\\')
    };
    let is_in = |(part, extensions): (&str, &[&str])| {
        path.split('/').next() == Some(part) && has_extension(path, extensions)
    };
    let is_source =
        PACKAGE_PARTS.into_iter().chain(GAME_PARTS).any(is_in) && !is_asset(path) && !is_workbook(path);
    path == SETTINGS_FILE || is_source && path.len() <= MAX_PATH_BYTES && path.split('/').all(is_plain)
}

fn is_dropping(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes(), [b'.' | b'~' | b'#', ..])
}

struct Bundle(Folder);

impl Shelf for Bundle {
    fn folder(&self) -> &Folder {
        &self.0
    }

    fn fetch(&mut self, path: &str) {
        if !packages::exists(&self.0, path) {
            self.0.add_bundled(path);
        }
    }
}

struct Reader<'a> {
    root: &'a Path,
    folder: Folder,
    /// The files and bytes read, of sources and of assets.
    read: [(usize, usize); 2],
    errors: Vec<Diagnostic>,
}

impl Shelf for Reader<'_> {
    fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The game's own folder wins over a bundled package of the same name.
    fn fetch(&mut self, path: &str) {
        let manifest = format!("{path}/{MANIFEST_FILE}");
        let has_manifest = self.root.join(&manifest).is_file();
        if has_manifest {
            self.file(manifest);
        }
        if has_manifest || self.root.join(path).join("rules").is_dir() {
            for (part, extensions) in PACKAGE_PARTS {
                self.tree(&format!("{path}/{part}"), extensions);
            }
        } else {
            self.tree(path, &["lua"]);
        }
        if !packages::exists(&self.folder, path) {
            self.folder.add_bundled(path);
        }
    }
}

impl Reader<'_> {
    fn is_full(&self) -> bool {
        let mut kinds = self.read.iter().zip([SOURCES, ASSETS]);
        kinds.any(|(&(files, bytes), most)| files > most.files || bytes > most.total_bytes)
    }

    fn tree(&mut self, folder: &str, extensions: &[&str]) {
        let Some(top) = self.root.join(folder).canonicalize().ok().filter(|top| top.is_dir()) else { return };
        let named = |path: &Path| format!("{folder}/{}", path.strip_prefix(&top).unwrap_or(path).display());
        let mut walk = WalkDir::new(&top).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next().filter(|_| !self.is_full()) {
            let entry = match entry {
                Ok(entry) => entry,
                // Emacs marks a file that is being edited with a link to nowhere.
                Err(error) if error.path().and_then(Path::file_name).is_some_and(is_dropping) => continue,
                Err(error) => {
                    let path = error.path().map_or_else(|| folder.to_owned(), named);
                    self.errors.push(Diagnostic::new(path, 0, format!("cannot be read: {error}")));
                    continue;
                }
            };
            let (path, kind) = (named(entry.path()), entry.file_type());
            let mut wanted = !is_dropping(entry.file_name())
                && (kind.is_dir() || kind.is_file() && has_extension(&path, extensions));
            // Any player can fetch an asset, so a link must not make one of some other file on the server.
            let leaves = || entry.path().canonicalize().is_ok_and(|target| !target.starts_with(&top));
            if wanted && extensions == ASSET_EXTENSIONS && entry.path_is_symlink() && leaves() {
                let why =
                    format!("is a link to outside {folder}/, which players may not be sent; copy it in");
                self.errors.push(Diagnostic::new(&path, 0, why));
                wanted = false;
            }
            match (kind.is_dir(), wanted) {
                (true, false) => walk.skip_current_dir(),
                (false, true) => self.file(path),
                _ => {}
            }
        }
    }

    fn file(&mut self, path: String) {
        let is_asset = is_asset(&path);
        let most = if is_asset { ASSETS } else { SOURCES };
        let problem = match read_at_most(&self.root.join(&path), most.file_bytes) {
            Err(error) => format!("cannot be read: {error}"),
            Ok(None) => most.too_large(),
            Ok(Some(bytes)) => {
                let (files, total) = &mut self.read[usize::from(is_asset)];
                (*files, *total) = (*files + 1, *total + bytes.len());
                self.folder.insert(path.clone(), bytes.into());
                if !self.is_full() {
                    return;
                }
                most.too_many()
            }
        };
        self.errors.push(Diagnostic::new(path, 0, problem));
    }
}

fn read_at_most(path: &Path, most_bytes: u64) -> std::io::Result<Option<Vec<u8>>> {
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > most_bytes {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(most_bytes + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= most_bytes).then_some(bytes))
}
