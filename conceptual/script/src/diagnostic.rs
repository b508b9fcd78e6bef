//! Errors for a designer, in a compiler's form, with the nearest valid name.

use std::fmt;

use serde::{Deserialize, Serialize};

/// No name that a person types is longer, and comparing two names takes the product of their lengths.
const MAX_COMPARED_BYTES: usize = 64;

/// A mistake in a game's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    /// The path, relative to the game's folder. Empty if the mistake is in no file.
    pub file: String,
    /// The line, from 1. Zero if the mistake is in the file as a whole.
    pub line: u32,
    pub message: String,
}

impl Diagnostic {
    pub fn new(file: impl Into<String>, line: u32, message: impl Into<String>) -> Self {
        Self { file: file.into(), line, message: message.into() }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file.as_str(), self.line) {
            ("", _) => f.write_str(&self.message),
            (file, 0) => write!(f, "{file}: {}", self.message),
            (file, line) => write!(f, "{file}:{line}: {}", self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `name` is most likely a slip for, if any is near enough.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_COMPARED_BYTES {
        return None;
    }
    let name = name.to_lowercase();
    let distance = |candidate: &'a str| {
        let lower = candidate.to_lowercase();
        let edits = strsim::osa_distance(&name, &lower);
        let (shorter, longer) = (name.len().min(lower.len()), name.len().max(lower.len()));
        let abridged = shorter >= 3 && (lower.contains(&name) || name.contains(&lower));
        (edits <= longer.div_ceil(3) && edits < longer || abridged).then_some((edits, candidate))
    };
    let comparable = candidates.into_iter().filter(|candidate| candidate.len() <= MAX_COMPARED_BYTES);
    comparable.filter_map(distance).min().map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown name: `; did you mean "open"?`, or nothing if none is near.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map(|candidate| format!("; did you mean {candidate:?}?")).unwrap_or_default()
}
