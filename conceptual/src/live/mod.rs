//! Changes a running world's content. A reload, a rollback, a tune and a start are all one transaction:
//! the new content is loaded aside, the world is brought into line with it, and either all of that is kept
//! or the old rules go on as if nothing had been tried.

mod adopt;
mod assets;
mod edits;
mod history;
mod layout;
mod migrate;
mod placements;
mod tunes;

use std::rc::Rc;

use dee_protocol::ids::ContentVersion;
use dee_protocol::operator::ContentChange;

pub(crate) use self::adopt::ON_FIELDS_EDITED;
pub(crate) use self::history::History;
use self::history::{Files, delta, patch};
pub(crate) use self::placements::{Outcome, Placed, furnish};
use self::tunes::Tunes;
use crate::Conceptual;
use crate::content::{Diagnostic, Folder};
use crate::runtime::Vm;

/// Content that has loaded, and is not yet live.
pub(crate) struct Candidate {
    pub(crate) vm: Rc<Vm>,
    files: Files,
    tunes: Tunes,
    /// The folder that it came from, unless it came from the history.
    folder: Option<Files>,
    author: String,
    summary: String,
    rollback: bool,
}

pub(crate) fn folder(files: &Files) -> Folder {
    Folder::sharing(files.clone())
}

fn load(files: &Files) -> Result<Rc<Vm>, Vec<Diagnostic>> {
    Vm::load(&folder(files)).map(Rc::new)
}

fn listed(errors: Vec<Diagnostic>) -> String {
    errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

impl History {
    /// What a folder would make live. Unless it is taken `whole`, a file that was rolled back stays so until
    /// the folder changes it, or until the rest of the folder no longer loads with it.
    pub(crate) fn candidate(
        &self,
        folder: Files,
        whole: bool,
        author: String,
    ) -> Result<Candidate, Vec<Diagnostic>> {
        let folder = self.share(folder);
        let mut mixed = self.live.clone();
        patch(&mut mixed, &delta(&self.accepted, &folder));
        let (vm, files) = match (!whole && !delta(&mixed, &folder).is_empty()).then(|| load(&mixed)) {
            Some(Ok(vm)) => (vm, mixed),
            _ => (load(&folder)?, folder.clone()),
        };
        let summary = if self.version().0 == 0 { "first start" } else { "reload" }.to_owned();
        Ok(Candidate {
            vm,
            files,
            tunes: self.tunes(),
            folder: Some(folder),
            author,
            summary,
            rollback: false,
        })
    }
}

impl Conceptual {
    pub(crate) fn reload(
        &mut self,
        files: Files,
        author: String,
        whole: bool,
        dry_run: bool,
    ) -> Result<ContentChange, String> {
        let started = self.profile.read_stopwatch();
        let candidate = self.history.candidate(files.clone(), whole, author);
        let outcome = candidate.and_then(|candidate| self.adopt(candidate, dry_run, &[])).map_err(listed);
        if !dry_run {
            if let Err(errors) = &outcome {
                self.log.write(
                    self.now(),
                    true,
                    format!("the reload was refused, so nothing has changed:\n{errors}"),
                );
            }
            self.history.refused = outcome.is_err().then_some(files);
        }
        outcome.map(|change| ContentChange { pause_ms: self.profile.milliseconds_since(started), ..change })
    }

    pub(crate) fn roll_back(
        &mut self,
        to: Option<ContentVersion>,
        author: String,
    ) -> Result<ContentChange, String> {
        let (started, live) = (self.profile.read_stopwatch(), self.history.version());
        let version = to.unwrap_or(ContentVersion(live.0 - 1));
        let (files, tunes) = self.history.content_of(version).ok_or_else(|| match to {
            Some(version) => format!("there is no content version {version}; they run from 1 to {live}"),
            None => "there is no earlier content version to go back to".to_owned(),
        })?;
        let summary = format!("rollback to {version}");
        let change = load(&files).and_then(|vm| {
            self.adopt(
                Candidate { vm, files, tunes, folder: None, author, summary, rollback: true },
                false,
                &[],
            )
        });
        Ok(ContentChange { pause_ms: self.profile.milliseconds_since(started), ..change.map_err(listed)? })
    }

    pub(crate) fn tune(&mut self, field: &str, value: &str, author: String) -> Result<ContentChange, String> {
        let (started, mut tunes) = (self.profile.read_stopwatch(), self.history.tunes());
        tunes::add(&mut tunes, &self.rules.content, field, value)?;
        let (vm, files, summary) =
            (self.rules.clone(), self.history.live.clone(), format!("tune {field} {value}"));
        let candidate = Candidate { vm, files, tunes, folder: None, author, summary, rollback: false };
        let change = self.adopt(candidate, false, &[]).map_err(listed)?;
        Ok(ContentChange { pause_ms: self.profile.milliseconds_since(started), ..change })
    }
}
