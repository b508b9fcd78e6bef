//! Changes a running world's content. A reload, a rollback, a tune and a start are all one transaction:
//! the new content is loaded aside, the world is brought into line with it, and either all of that is kept
//! or the old rules go on as if nothing had been tried.

mod adopt;
mod archive;
mod authors;
mod callbacks;
mod edits;
mod history;
mod layout;
mod merge;
mod migrate;
mod placements;
mod portable;
mod preparation;
mod steps;
mod tunes;

use std::fmt;
use std::rc::Rc;

use dee_admin_protocol::versions::{ContentChange, ReloadMode};
use dee_model::ids::ContentVersion;

pub(crate) use self::adopt::ON_FIELDS_EDITED;
pub(crate) use self::archive::Archive;
pub use self::archive::{ArchiveJob, ArchiveOutcome};
pub(crate) use self::authors::Authors;
pub use self::authors::Offer;
use self::authors::{Cause, Merged, Offered};
use self::history::Files;
pub(crate) use self::history::History;
pub use self::merge::{Conflict, merge};
pub(crate) use self::placements::{Outcome, Placed, furnish, place};
use self::preparation::Loaded;
pub(crate) use self::preparation::Preparation;
use self::tunes::Tunes;
use crate::Conceptual;
use crate::runtime::Vm;
use dee_compiler::{Diagnostic, Folder};

/// The author of a version that a start makes.
const START_UP: &str = "start-up";

/// Content that has loaded, and is not yet live.
pub(crate) struct Candidate {
    pub(crate) vm: Rc<Vm>,
    files: Files,
    tunes: Tunes,
    /// The folder that it came from, if one.
    folder: Option<Rc<Offered>>,
    cause: Cause,
    /// The paths at which it keeps another author's changes.
    kept: Vec<String>,
    author: String,
    summary: String,
    /// What becomes of other authors' changes, a sentence each.
    notes: Vec<String>,
}

/// Why a folder cannot be made live.
pub(crate) enum Rejection {
    /// It has these mistakes of its own.
    Mistakes(Vec<Diagnostic>),
    /// It conflicts with other authors' changes to these files.
    Conflicts(Vec<Diagnostic>),
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mistakes(errors) => f.write_str(&listed(errors)),
            Self::Conflicts(files) => write!(
                f,
                "{}\n`dee pull DIR` writes the live content into a folder, and `dee reload --overwrite` replaces it \
                 with the folder's",
                listed(files)
            ),
        }
    }
}

pub(crate) fn folder(files: &Files) -> Folder {
    Folder::sharing(files.clone())
}

fn listed(errors: &[Diagnostic]) -> String {
    errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

impl History {
    fn load(&self, files: &Files) -> Loaded {
        self.preparation.borrow_mut().load(files)
    }

    /// A candidate that keeps the tunes that are in force.
    fn draft(&self, vm: Rc<Vm>, files: Files, cause: Cause, author: &str, summary: &str) -> Candidate {
        let (author, summary) = (author.to_owned(), summary.to_owned());
        let (kept, notes) = Default::default();
        Candidate { vm, files, tunes: self.tunes(), folder: None, cause, kept, author, summary, notes }
    }

    /// What a folder would make live.
    fn candidate(&self, offered: &Rc<Offered>) -> Result<Candidate, Rejection> {
        let attempt = |mode| {
            let merged = self.authors.merge(offered, mode, &self.live)?;
            match self.load(&merged.files) {
                Ok(vm) => Ok((vm, merged)),
                Err(errors) => Err([self.authors.misfits(&merged), errors].concat()),
            }
        };
        // A rollback also ends when the rest of the folder no longer loads with it.
        let outcome = attempt(offered.mode).or_else(|errors| match offered.mode {
            ReloadMode::Saved if self.authors.has_rollback() => {
                attempt(ReloadMode::Asked).map_err(|_| errors)
            }
            _ => Err(errors),
        });
        let (vm, Merged { files, notes, kept }) =
            outcome.map_err(|errors| self.rejection(offered, errors))?;
        let summary = if self.version().0 == 0 { "first start" } else { "reload" };
        let author = if offered.is_at_start { START_UP } else { &offered.author };
        let draft = self.draft(vm, files, offered.cause(), author, summary);
        Ok(Candidate { folder: Some(offered.clone()), kept, notes, ..draft })
    }

    /// The folder is blamed only for what is wrong with it whatever the other authors have done.
    fn rejection(&self, offered: &Offered, errors: Vec<Diagnostic>) -> Rejection {
        match self.authors.merge(offered, offered.mode, &self.live) {
            Err(conflicts) => Rejection::Conflicts(conflicts),
            Ok(merged) if merged.kept.is_empty() => Rejection::Mistakes(errors),
            Ok(_) => {
                self.load(&offered.files).map_or_else(Rejection::Mistakes, |_| Rejection::Conflicts(errors))
            }
        }
    }

    /// The content to start on. If the folder conflicts with what is stored, that is the stored content, and the
    /// conflict is given with it.
    pub(crate) fn at_start(
        &mut self,
        offer: Option<Offer>,
    ) -> Result<(Candidate, Option<Rejection>), Vec<Diagnostic>> {
        let mut conflict = None;
        if let Some(offer) = offer {
            let offered = self.authors.read(offer, ReloadMode::Saved, &self.live);
            let offered = Rc::new(Offered { is_at_start: true, ..offered });
            match self.candidate(&offered) {
                Ok(candidate) => return Ok((candidate, None)),
                Err(Rejection::Mistakes(errors)) => return Err(errors),
                Err(rejection) => conflict = Some(rejection),
            }
            self.authors.refused(&offered);
        }
        let empty = || Files::from([("game.toml".to_owned(), Default::default())]);
        let files = if self.version().0 == 0 { empty() } else { self.live.clone() };
        Ok((self.draft(self.load(&files)?, files, Cause::Unknown, START_UP, "first start"), conflict))
    }
}

impl Conceptual {
    pub(crate) fn reload(
        &mut self,
        offer: Offer,
        mode: ReloadMode,
        dry_run: bool,
    ) -> Result<ContentChange, String> {
        let started = self.profile.read_stopwatch();
        let offered = Rc::new(self.history.authors.read(offer, mode, &self.history.live));
        let outcome = self
            .history
            .candidate(&offered)
            .and_then(|candidate| self.adopt(candidate, dry_run, &[]).map_err(Rejection::Mistakes));
        if let (Err(rejection), false) =
            (&outcome, dry_run || self.history.preparation.borrow().is_unfinished())
        {
            let text = format!("the reload was refused, so nothing has changed:\n{rejection}");
            self.log.write(self.now(), true, text);
            self.history.authors.refused(&offered);
        }
        let change = outcome.map_err(|rejection| rejection.to_string())?;
        Ok(ContentChange { pause_ms: self.profile.milliseconds_since(started), ..change })
    }

    pub(crate) fn roll_back(
        &mut self,
        to: Option<ContentVersion>,
        author: String,
    ) -> Result<ContentChange, String> {
        let started = self.profile.read_stopwatch();
        let (version, files, tunes) = self.history.content_of(to)?;
        let summary = format!("rollback to {version}");
        let change = self.history.load(&files).and_then(|vm| {
            let draft = self.history.draft(vm, files, Cause::Rollback, &author, &summary);
            self.adopt(Candidate { tunes, ..draft }, false, &[])
        });
        let change = change.map_err(|errors| listed(&errors))?;
        Ok(ContentChange { pause_ms: self.profile.milliseconds_since(started), ..change })
    }

    pub(crate) fn tune(&mut self, field: &str, value: &str, author: String) -> Result<ContentChange, String> {
        let (started, mut tunes) = (self.profile.read_stopwatch(), self.history.tunes());
        tunes::add(&mut tunes, &self.rules.content, field, value)?;
        let (vm, files, summary) =
            (self.rules.clone(), self.history.live.clone(), format!("tune {field} {value}"));
        let draft = self.history.draft(vm, files, Cause::Unknown, &author, &summary);
        let change =
            self.adopt(Candidate { tunes, ..draft }, false, &[]).map_err(|errors| listed(&errors))?;
        Ok(ContentChange { pause_ms: self.profile.milliseconds_since(started), ..change })
    }
}
