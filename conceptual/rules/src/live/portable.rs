//! The live content as a folder that stands by itself, and gives the same values in a fresh world.

use std::cmp::Reverse;
use std::path::{Component, Path};

use bytes::Bytes;
use dee_admin_protocol::versions::Pull;

use super::history::Files;
use super::tunes::{Defaults, Tunes};
use super::{History, folder};
use crate::console::{is_identifier, literal};
use crate::runtime::Vm;
use dee_compiler::{self as content, Content, Folder};

impl History {
    /// Begins a pull into a folder. `content` is the live content.
    pub(crate) fn pull(&mut self, source: String, content: &Content) -> Pull {
        let (tuned, version) = (self.with_tunes(content), self.version());
        self.authors.begin_pull(source, version, &self.live, &tuned)
    }

    /// The live files with the tunes written in: into the classes that declare their fields where that has the same
    /// effect, and otherwise into the `[defaults]` of `game.toml`. `content` is the live content.
    pub(crate) fn with_tunes(&self, content: &Content) -> Folder {
        let (live, tunes) = (folder(self.live()), self.tunes());
        if tunes.is_empty() {
            return live;
        }
        let (wanted, in_classes) =
            (Defaults::new(content, &tunes).all(), written(&live, content, &tunes, true));
        let is_same =
            Vm::load(&in_classes).is_ok_and(|vm| Defaults::new(&vm.content, &Tunes::new()).all() == wanted);
        if is_same { in_classes } else { written(&live, content, &tunes, false) }
    }
}

fn written(live: &Folder, content: &Content, tunes: &Tunes, into_classes: bool) -> Folder {
    let mut tunes = Vec::from_iter(tunes.iter().filter_map(|(name, tune)| {
        let (class, field) = name.rsplit_once('.')?;
        Some((content.classes.get(class)?, field, &tune.value, content.defaults.contains_key(name)))
    }));
    // From the bottom up, so that the lines above stay where they were.
    tunes.sort_by_key(|(class, ..)| Reverse(class.origin.line));
    tunes.into_iter().fold(live.clone(), |folder, (class, field, value, is_setting)| {
        let lua = literal(value).filter(|_| into_classes && !is_setting && is_identifier(field));
        let source = lua.and_then(|lua| content::with_default(&folder, class, field, &lua));
        let edited =
            source.and_then(|it| folder.edited([(class.origin.file.clone(), Some(Bytes::from(it)))]).ok());
        edited.or_else(|| content::with_setting(&folder, &class.name, field, value)).unwrap_or(folder)
    })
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
