//! The packages that are compiled into the binary.

use std::path::Path;

use bytes::Bytes;
use include_dir::{Dir, DirEntry, include_dir};

use crate::source::files::Files;
use crate::source::kinds::{MANIFEST_FILE, PACKAGE_PARTS, has_extension};

static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../content/packages");

pub(crate) fn bundled_packages() -> impl Iterator<Item = &'static str> {
    BUNDLED.dirs().filter_map(|package| package.path().to_str())
}

/// Whether a game's file is a bundled package's, just as this release has it.
pub fn is_bundled(path: &str, bytes: &[u8]) -> bool {
    BUNDLED.get_file(path).is_some_and(|file| file.contents() == bytes)
}

/// The bundled package whose rules have this text, if one's do.
pub(crate) fn bundled_package_with(text: &str) -> Option<&'static str> {
    bundled_packages().find(|package| {
        let mut files = BUNDLED.get_dir(Path::new(package).join("rules")).into_iter().flat_map(Dir::files);
        files.any(|file| file.contents_utf8().is_some_and(|source| source.contains(text)))
    })
}

/// Adds the bundled package of this name, if there is one.
pub(crate) fn add_bundled(files: &mut Files, name: &str) {
    let Some(package) = BUNDLED.get_dir(name).filter(|_| bundled_packages().any(|it| it == name)) else {
        return;
    };
    let part = |part: &str| package.get_entry(Path::new(name).join(part));
    part(MANIFEST_FILE).into_iter().for_each(|entry| add_entry(files, entry, &["toml"]));
    for (folder, extensions) in PACKAGE_PARTS {
        part(folder).into_iter().for_each(|entry| add_entry(files, entry, extensions));
    }
}

fn add_entry(files: &mut Files, entry: &'static DirEntry<'static>, extensions: &[&str]) {
    let path = entry.path().to_string_lossy();
    match entry {
        DirEntry::Dir(inner) => inner.entries().iter().for_each(|entry| add_entry(files, entry, extensions)),
        DirEntry::File(file) if has_extension(&path, extensions) => {
            files.insert(path.into(), Bytes::from_static(file.contents()));
        }
        DirEntry::File(_) => {}
    }
}
