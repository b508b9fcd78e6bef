//! Where a user's settings and cached assets are kept.
//!
//! The `directories` crate finds no folder for a user who has no home, even when the XDG variable is set.

use std::io;
use std::path::PathBuf;

/// `dee` under `XDG_CONFIG_HOME`, or else under `~/.config`.
pub fn config_folder() -> io::Result<PathBuf> {
    let folder = user_folder("XDG_CONFIG_HOME", ".config");
    folder.ok_or_else(|| io::Error::other("this user has no home folder; set XDG_CONFIG_HOME"))
}

/// `dee` under `XDG_CACHE_HOME`, or else under `~/.cache`.
pub fn cache_folder() -> Option<PathBuf> {
    user_folder("XDG_CACHE_HOME", ".cache")
}

fn user_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let chosen = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(in_home)))?.join("dee"))
}
