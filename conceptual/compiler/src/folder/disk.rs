//! Reads a game's folder from disk.

use std::io::Read;
use std::path::Path;

use dee_script::Diagnostic;
use walkdir::WalkDir;

use crate::folder::limits::{ASSETS, SOURCES};
use crate::packages;
use crate::packages::PackageSource;
use crate::source::bundled::add_bundled;
use crate::source::files::Files;
use crate::source::kinds::{
    ASSET_EXTENSIONS, GAME_PARTS, MANIFEST_FILE, PACKAGE_PARTS, SETTINGS_FILE, has_extension, is_asset,
    is_hidden_or_temporary,
};
use crate::tree::report::Report;

pub(super) fn read(root: &Path) -> Result<Files, Vec<Diagnostic>> {
    if !root.join(SETTINGS_FILE).is_file() {
        let why = if root.is_dir() { "it has no game.toml" } else { "there is no such folder" };
        let message = format!("{} is not a game: {why}; `dee new DIR` makes one", root.display());
        return Err(vec![Diagnostic::new(SETTINGS_FILE, 0, message)]);
    }
    let mut reader = DiskReader { root, folder: Files::default(), read: [(0, 0); 2], errors: Vec::new() };
    reader.file(SETTINGS_FILE.to_owned());
    for (part, extensions) in PACKAGE_PARTS.into_iter().chain(GAME_PARTS) {
        reader.tree(part, extensions);
    }
    packages::resolve(&mut reader, &Report::default());
    if reader.errors.is_empty() { Ok(reader.folder) } else { Err(reader.errors) }
}

struct DiskReader<'a> {
    root: &'a Path,
    folder: Files,
    /// The files and bytes read, of sources and of assets.
    read: [(usize, usize); 2],
    errors: Vec<Diagnostic>,
}

impl PackageSource for DiskReader<'_> {
    fn folder(&self) -> &Files {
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
            add_bundled(&mut self.folder, path);
        }
    }
}

impl DiskReader<'_> {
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
                Err(error) if error.path().and_then(Path::file_name).is_some_and(is_hidden_or_temporary) => {
                    continue;
                }
                Err(error) => {
                    let path = error.path().map_or_else(|| folder.to_owned(), named);
                    self.errors.push(Diagnostic::new(path, 0, format!("cannot be read: {error}")));
                    continue;
                }
            };
            let (path, kind) = (named(entry.path()), entry.file_type());
            let mut wanted = !is_hidden_or_temporary(entry.file_name())
                && (kind.is_dir() || kind.is_file() && has_extension(&path, extensions));
            // Any player can fetch an asset, so a symbolic link must not expose some other file on the server.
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
