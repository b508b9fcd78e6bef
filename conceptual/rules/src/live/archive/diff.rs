//! What a content version changed, as a unified diff.

use std::fmt::Write;

use dee_script::describe;
use dee_store::archive::{Difference, TuneRow, VersionRow};
use dee_store::{Store, StoreError};
use similar::TextDiff;

use crate::live::files::is_asset;

/// The longest file whose changes are shown line by line.
const MAX_DIFFED_BYTES: usize = 256 << 10;

pub(super) fn of(store: &mut Store, version: &VersionRow) -> Result<String, StoreError> {
    let texts = version.files.iter().filter(|file| !is_asset(&file.name));
    let texts = store.read_blobs(texts.flat_map(|file| [file.old, file.new]).flatten())?;
    let mut diff = String::new();
    for Difference { name, old, new } in &version.files {
        let text = |hash| {
            let bytes = texts.get(&hash).filter(|bytes| !is_asset(name) && bytes.len() <= MAX_DIFFED_BYTES);
            bytes.and_then(|bytes| str::from_utf8(bytes).ok())
        };
        write_file(&mut diff, name, old.map(text), new.map(text));
    }
    if !version.tunes.is_empty() {
        let line = |name, tune: &Option<TuneRow>| Some(format!("{name} = {}\n", describe(&tune.as_ref()?.0)));
        let old: String = version.tunes.iter().filter_map(|tune| line(&tune.name, &tune.old)).collect();
        let new: String = version.tunes.iter().filter_map(|tune| line(&tune.name, &tune.new)).collect();
        write_file(&mut diff, "tunes", Some(Some(&old)), Some(Some(&new)));
    }
    Ok(diff)
}

/// One side of a change: nothing if there was no such file, and otherwise its text, if that can be shown.
type Side<'a> = Option<Option<&'a str>>;

fn write_file(diff: &mut String, path: &str, old: Side, new: Side) {
    let name = |prefix, side: Side| side.map_or("/dev/null".to_owned(), |_| format!("{prefix}/{path}"));
    let (old_name, new_name) = (name("a", old), name("b", new));
    _ = match (old.unwrap_or(Some("")), new.unwrap_or(Some(""))) {
        (Some(before), Some(after)) => {
            write!(
                diff,
                "{}",
                TextDiff::from_lines(before, after).unified_diff().header(&old_name, &new_name)
            )
        }
        _ => writeln!(diff, "Files {old_name} and {new_name} differ"),
    };
}
