//! A game folder's files, and the differences between two sets of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use bytes::Bytes;
use dee_compiler::Folder;

/// A game folder's files, by path.
pub(crate) type Files = BTreeMap<String, Bytes>;

/// Files that have changed, with nothing for one that has gone.
pub(crate) type Delta = Vec<(String, Option<Bytes>)>;

pub(super) fn is_asset(path: &str) -> bool {
    path.starts_with("assets/") || path.contains("/assets/")
}

pub(super) fn delta(from: &Files, to: &Files) -> Delta {
    let paths: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let changed = paths.into_iter().filter(|path| !from.get(*path).zip(to.get(*path)).is_some_and(same));
    changed.map(|path| (path.clone(), to.get(path).cloned())).collect()
}

/// Files that have not changed share their bytes, so most need not be compared.
fn same((a, b): (&Bytes, &Bytes)) -> bool {
    a.as_ptr_range() == b.as_ptr_range() || a == b
}

pub(crate) fn folder(files: &Files) -> Folder {
    Folder::sharing(files.clone())
}

pub(super) fn files_of(folder: &Folder) -> Files {
    folder.files().map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect()
}

/// Moves the packages that lie outside a game's folder into its `packages/`, except those that may `stay`.
pub(super) fn with_packages_inside(game: &Folder, stay: impl Fn(&str) -> bool) -> Files {
    let mut files: Files = game.files().map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect();
    let is_outside =
        |path: &String| !Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
    for package in game.package_paths().into_iter().filter(|path| is_outside(path) && !stay(path)) {
        // Its name stays, since `require` and other packages know it by that.
        let name = package.rsplit('/').next().unwrap_or(&package);
        let is_taken = |home: &String| files.keys().any(|path| path.starts_with(&format!("{home}/")));
        let mut homes = (0..).map(|more| format!("packages{}/{name}", "_".repeat(more)));
        let (home, prefix) = (homes.find(|home| !is_taken(home)).unwrap_or_default(), format!("{package}/"));
        let moved = Vec::from_iter(files.extract_if(.., |path, _| path.starts_with(&prefix)));
        files.extend(
            moved.into_iter().map(|(path, bytes)| (format!("{home}/{}", &path[prefix.len()..]), bytes)),
        );
        let mut settings = String::from_utf8_lossy(&files["game.toml"]).into_owned();
        for spelling in [package.clone(), format!("./{package}"), prefix.clone(), format!("./{prefix}")] {
            for quote in ['"', '\''] {
                settings =
                    settings.replace(&format!("{quote}{spelling}{quote}"), &format!("{quote}{home}{quote}"));
            }
        }
        files.insert("game.toml".to_owned(), settings.into());
    }
    files
}
