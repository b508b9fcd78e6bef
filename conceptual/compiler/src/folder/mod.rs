//! A game's folder as other crates hold it: read from disk, completed with its packages, and edited.

mod disk;
mod limits;
pub(crate) mod stamp;

use std::collections::BTreeMap;
use std::path::Path;

use bytes::Bytes;
use dee_script::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::folder::limits::SOURCES;
use crate::packages;
use crate::packages::PackageSource;
use crate::source::bundled::add_bundled;
use crate::source::files::Files;
use crate::source::kinds::{is_asset, is_own_source};
use crate::tree::report::Report;

/// The files of a game and of its packages, by path from the game's folder. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Folder(Files);

impl Folder {
    pub fn from_files<P: Into<String>, B: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, B)>) -> Self {
        let copy = |(path, bytes): (P, B)| (path.into(), Bytes::copy_from_slice(bytes.as_ref()));
        Self::sharing(files.into_iter().map(copy).collect())
    }

    /// Like [`Self::from_files`], without copying the contents.
    pub fn sharing(files: BTreeMap<String, Bytes>) -> Self {
        Self(Files::new(files))
    }

    /// Reads a game. Hidden files, and those that editors leave beside the ones they edit, are passed over.
    pub fn read(root: &Path) -> Result<Self, Vec<Diagnostic>> {
        disk::read(root).map(Self)
    }

    /// This game with the bundled packages that it names, as [`Self::read`] would add them.
    pub fn with_bundled_packages(self) -> Self {
        let mut source = BundledSource(self.0);
        packages::resolve(&mut source, &Report::default());
        Self(source.0)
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
                    let why = "is not game.toml, a .lua file in rules, worlds, brains or tests, a .csv file in data, or a .po file in locales";
                    return Err(Diagnostic::new(path, 0, why));
                }
                Some(bytes) if bytes.len() as u64 > SOURCES.file_bytes => {
                    return Err(Diagnostic::new(path, 0, SOURCES.too_large()));
                }
                Some(bytes) => folder.0.insert(path, bytes),
                None => folder.0.remove(&path),
            }
        }
        let sizes = folder.files().filter(|(path, _)| !is_asset(path)).map(|(_, bytes)| bytes.len());
        let (files, bytes) = sizes.fold((0, 0), |(files, bytes), size| (files + 1, bytes + size));
        if files > SOURCES.files || bytes > SOURCES.total_bytes {
            return Err(Diagnostic::new("", 0, SOURCES.too_many()));
        }
        Ok(folder.with_bundled_packages())
    }

    /// Every file, in order of path.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.0.iter()
    }

    pub fn get(&self, path: &str) -> Option<&Bytes> {
        self.0.get(path)
    }

    /// The packages that `game.toml` names and those that they need, as paths from the game's folder.
    pub fn package_paths(&self) -> Vec<String> {
        packages::paths(&self.0)
    }

    pub(crate) fn source(&self) -> &Files {
        &self.0
    }
}

/// Finds packages among the bundled ones only.
struct BundledSource(Files);

impl PackageSource for BundledSource {
    fn folder(&self) -> &Files {
        &self.0
    }

    fn fetch(&mut self, path: &str) {
        if !packages::exists(&self.0, path) {
            add_bundled(&mut self.0, path);
        }
    }
}
