//! The live content as a folder that stands by itself, and gives the same values in a fresh world.

use std::cmp::Reverse;

use bytes::Bytes;
use dee_compiler as content;
use dee_compiler::{Content, Folder};

use super::files::folder;
use super::history::History;
use super::tunes::{Defaults, Tunes};
use crate::export::{is_identifier, literal};
use crate::runtime::Vm;

/// The live files with the tunes written in: into the classes that declare their fields where that has the same
/// effect, and otherwise into the `[defaults]` of `game.toml`. `content` is the live content.
pub(crate) fn with_tunes(history: &History, content: &Content) -> Folder {
    let (live, tunes) = (folder(history.live()), history.tunes());
    if tunes.is_empty() {
        return live;
    }
    let (wanted, in_classes) = (Defaults::new(content, &tunes).all(), written(&live, content, &tunes, true));
    let is_same =
        Vm::load(&in_classes).is_ok_and(|vm| Defaults::new(&vm.content, &Tunes::new()).all() == wanted);
    if is_same { in_classes } else { written(&live, content, &tunes, false) }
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
