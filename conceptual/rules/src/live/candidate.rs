//! Content that has loaded and is not yet live, and how a folder becomes that.

use std::rc::Rc;

use dee_admin_protocol::versions::ReloadMode;
use dee_compiler::Diagnostic;

use super::authors::{Authors, Cause, Merged, Offered};
use super::error::ChangeError;
use super::files::Files;
use super::history::History;
use super::preparation::Preparation;
use super::tunes::Tunes;
use crate::runtime::Vm;

/// The author of a version that a start makes.
pub(super) const START_UP: &str = "start-up";

pub(crate) struct Candidate {
    pub(crate) vm: Rc<Vm>,
    pub(super) files: Files,
    pub(super) tunes: Tunes,
    /// The folder that it came from, if one.
    pub(super) folder: Option<Rc<Offered>>,
    pub(super) cause: Cause,
    /// The paths at which it keeps another author's changes.
    pub(super) kept: Vec<String>,
    pub(super) author: String,
    pub(super) summary: String,
    /// What becomes of other authors' changes, a sentence each.
    pub(super) notes: Vec<String>,
}

impl Candidate {
    /// A candidate that keeps the tunes that are in force.
    pub(super) fn new(
        history: &History,
        vm: Rc<Vm>,
        files: Files,
        cause: Cause,
        author: &str,
        summary: &str,
    ) -> Candidate {
        let (author, summary) = (author.to_owned(), summary.to_owned());
        let (kept, notes) = Default::default();
        Candidate { vm, files, tunes: history.tunes(), folder: None, cause, kept, author, summary, notes }
    }

    /// What a folder would make live.
    pub(super) fn of_folder(
        history: &History,
        authors: &Authors,
        preparation: &mut Preparation,
        offered: &Rc<Offered>,
    ) -> Result<Candidate, ChangeError> {
        let mut attempt = |mode| {
            let merged = authors.merge(offered, mode, history.live())?;
            match preparation.load(&merged.files) {
                Ok(vm) => Ok((vm, merged)),
                Err(errors) => Err([authors.merge_errors(&merged), errors].concat()),
            }
        };
        // A rollback also ends when the rest of the folder no longer loads with it.
        let outcome = attempt(offered.mode).or_else(|errors| match offered.mode {
            ReloadMode::Saved if authors.has_rollback() => attempt(ReloadMode::Asked).map_err(|_| errors),
            _ => Err(errors),
        });
        let (vm, Merged { files, notes, kept }) =
            outcome.map_err(|errors| rejection(history, authors, preparation, offered, errors))?;
        let summary = if history.version().0 == 0 { "first start" } else { "reload" };
        let author = if offered.is_at_start { START_UP } else { &offered.author };
        let draft = Self::new(history, vm, files, offered.cause(), author, summary);
        Ok(Candidate { folder: Some(offered.clone()), kept, notes, ..draft })
    }
}

/// The folder is blamed only for what is wrong with it whatever the other authors have done.
fn rejection(
    history: &History,
    authors: &Authors,
    preparation: &mut Preparation,
    offered: &Offered,
    errors: Vec<Diagnostic>,
) -> ChangeError {
    match authors.merge(offered, offered.mode, history.live()) {
        Err(conflicts) => ChangeError::Conflicts(conflicts),
        Ok(merged) if merged.kept.is_empty() => ChangeError::Mistakes(errors),
        Ok(_) => preparation
            .load(&offered.files)
            .map_or_else(ChangeError::Mistakes, |_| ChangeError::Conflicts(errors)),
    }
}
