//! Which files a game has, by folder and extension.

use std::ffi::OsStr;

/// The settings, and the only file that a game must have.
pub(crate) const SETTINGS_FILE: &str = "game.toml";

/// The file in which a package says what it needs.
pub(crate) const MANIFEST_FILE: &str = "package.toml";

/// The kinds of file in `assets` that are read. Players can fetch all but heightmaps and material maps.
pub const ASSET_EXTENSIONS: &[&str] =
    &["glb", "gltf", "bin", "glbin", "png", "jpg", "jpeg", "wav", "ogg", "r16", "ttf", "otf"];

pub(crate) const MODEL_EXTENSIONS: &[&str] = &["glb", "gltf"];

pub(crate) const SOUND_EXTENSIONS: &[&str] = &["wav", "ogg"];

pub(crate) const IMAGE_EXTENSIONS: &[&str] = &["png", "jpg", "jpeg"];

pub(crate) const FONT_EXTENSIONS: &[&str] = &["ttf", "otf"];

pub(crate) const HEIGHTMAP_EXTENSIONS: &[&str] = &["png", "r16"];

/// The extensions of a sheet's file. Where two files hold one sheet, the later is used.
pub(crate) const SHEET_EXTENSIONS: &[&str] = &["ods", "xlsx", "csv"];

/// The folders of a package that are read, each with the extensions of its files.
pub(crate) const PACKAGE_PARTS: [(&str, &[&str]); 4] =
    [("rules", &["lua"]), ("data", SHEET_EXTENSIONS), ("brains", &["lua"]), ("assets", ASSET_EXTENSIONS)];

/// Those that only a game has.
pub(crate) const GAME_PARTS: [(&str, &[&str]); 3] =
    [("worlds", &["lua"]), ("tests", &["lua"]), ("locales", &["po"])];

pub const GAME_FOLDERS: [&str; 7] = {
    let ([rules, data, brains, assets], [worlds, tests, locales]) = (PACKAGE_PARTS, GAME_PARTS);
    [rules.0, data.0, brains.0, assets.0, worlds.0, tests.0, locales.0]
};

/// Whether a file of a game's folder is an asset, and not text.
pub fn is_asset(path: &str) -> bool {
    has_extension(path, ASSET_EXTENSIONS)
}

pub(crate) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| stem(path, extension).is_some())
}

/// Whether a sheet's file is a workbook, and so not text.
pub(crate) fn is_workbook(path: &str) -> bool {
    has_extension(path, &["xlsx", "ods"])
}

/// A path without its extension, if that is the one given.
pub(crate) fn stem<'a>(path: &'a str, extension: &str) -> Option<&'a str> {
    path.rsplit_once('.').filter(|(_, found)| found.eq_ignore_ascii_case(extension)).map(|(stem, _)| stem)
}

/// Whether a path is that of a text file which [`Folder::read`](crate::Folder::read) would take as the game's own.
pub fn is_own_source(path: &str) -> bool {
    const MAX_PATH_BYTES: usize = 255;
    let is_plain = |step: &str| {
        !step.is_empty()
            && !is_hidden_or_temporary(step.as_ref())
            && !step.contains(|it: char| it.is_control() || it == '\\')
    };
    let is_in = |(part, extensions): (&str, &[&str])| {
        path.split('/').next() == Some(part) && has_extension(path, extensions)
    };
    let is_source =
        PACKAGE_PARTS.into_iter().chain(GAME_PARTS).any(is_in) && !is_asset(path) && !is_workbook(path);
    path == SETTINGS_FILE || is_source && path.len() <= MAX_PATH_BYTES && path.split('/').all(is_plain)
}

/// Whether a file is hidden, or is an editor's backup or lock file.
pub(crate) fn is_hidden_or_temporary(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes(), [b'.' | b'~' | b'#', ..])
}
