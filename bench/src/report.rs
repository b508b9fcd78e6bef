//! How a scenario reports its figures and its progress.

use std::io::{self, Write};

use serde_json::Value as Json;

/// A measurement to four significant figures, which is more than any of them repeats to.
pub(crate) fn figure(value: f64) -> Json {
    format!("{value:.3e}").parse::<f64>().ok().into()
}

/// Says on standard error what a scenario is doing, in one write so that lines of several threads do not mingle.
pub fn progress(doing: impl std::fmt::Display) {
    _ = io::stderr().write_all(format!("{doing}...\n").as_bytes());
}
