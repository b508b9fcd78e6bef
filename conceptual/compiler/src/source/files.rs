//! A game's files, held in memory so that what is checked is what runs and what is stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use dee_script::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::source::kinds::stem;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Files(Arc<BTreeMap<String, Bytes>>);

impl Files {
    pub(crate) fn new(files: BTreeMap<String, Bytes>) -> Self {
        Self(Arc::new(files))
    }

    pub(crate) fn insert(&mut self, path: String, bytes: Bytes) {
        Arc::make_mut(&mut self.0).insert(path, bytes);
    }

    pub(crate) fn remove(&mut self, path: &str) {
        Arc::make_mut(&mut self.0).remove(path);
    }

    /// Every file, in order of path.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.0.iter().map(|(path, bytes)| (path.as_str(), bytes))
    }

    pub(crate) fn get(&self, path: &str) -> Option<&Bytes> {
        self.0.get(path)
    }

    /// The files anywhere under a folder that have this extension, each with the rest of its path.
    pub(crate) fn under(&self, folder: &str, extension: &str) -> Vec<(String, String)> {
        let files = self.all_under(folder);
        files.filter_map(|(path, rest)| Some((path.to_owned(), stem(rest, extension)?.to_owned()))).collect()
    }

    /// The files anywhere under a folder, each with the rest of its path.
    pub(crate) fn all_under(&self, folder: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let prefix = format!("{folder}/");
        let paths = self.0.range(prefix.clone()..);
        paths.map_while(move |(path, _)| Some((path.as_str(), path.strip_prefix(&prefix)?)))
    }

    /// A file's text, without a byte order mark.
    pub(crate) fn text(&self, path: &str) -> Result<&str, Diagnostic> {
        let bytes = self.get(path).ok_or_else(|| Diagnostic::new(path, 0, "there is no such file"))?;
        // Text in UTF-16 is full of zero bytes, which are valid UTF-8.
        let flaw = match str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => return Ok(text.strip_prefix('\u{feff}').unwrap_or(text)),
            Ok(text) => text.find('\0').unwrap_or(0),
            Err(error) => error.valid_up_to(),
        };
        let line = line_at(bytes, flaw);
        let remedy = if stem(path, "csv").is_some() {
            format!("row {line} is not UTF-8 text; save the sheet as \"CSV UTF-8\"")
        } else {
            "this line is not UTF-8 text; save the file with the encoding UTF-8".to_owned()
        };
        Err(Diagnostic::new(path, line, remedy))
    }
}

/// The line that holds the byte at `offset`.
fn line_at(bytes: &[u8], offset: usize) -> u32 {
    1 + bytes.iter().take(offset).filter(|byte| **byte == b'\n').count() as u32
}
