//! Changes a running world's content. A reload, a rollback, a tune and a start are all one transaction:
//! the new content is loaded aside, the world is brought into line with it, and either all of that is kept
//! or the old rules go on as if nothing had been tried.

mod archive;
mod authors;
mod callbacks;
mod candidate;
mod checks;
mod error;
mod files;
mod history;
mod layout;
mod lines;
mod merge;
mod migrate;
mod open_change;
mod placements;
mod portable;
mod preparation;
mod reconcile;
mod scatters;
mod steps;
mod stored_placements;
mod surroundings;
mod tunes;

use std::collections::BTreeSet;
use std::rc::Rc;

use dee_admin_protocol::versions::{ContentChange, Pruned, Pull, ReloadMode};
use dee_compiler::{Content, Diagnostic, Folder, Placement};
use dee_model::ids::{ContentVersion, EntityId};
use dee_script::{describe, work_done};
use dee_store::{Changes, RowKey, RowKind, StoredWorld};

pub use self::archive::{ArchiveJob, ArchiveOutcome};
pub use self::authors::Offer;
use self::authors::{Authors, Cause, Offered};
use self::candidate::{Candidate, START_UP};
use self::error::{ArchiveError, ChangeError};
pub(crate) use self::files::folder;
use self::files::{Delta, Files, delta, files_of};
pub(crate) use self::history::History;
use self::history::Version;
use self::lines::PlacementLines;
pub use self::merge::{Conflict, merge};
use self::open_change::OpenChange;
pub(crate) use self::portable::with_tunes;
pub(crate) use self::preparation::Preparation;
pub(crate) use self::reconcile::ON_FIELDS_EDITED;
use self::reconcile::RemainingWork;
use self::stored_placements::StoredPlacements;
use crate::state::Schema;
use crate::transaction::{BodyEffect, ClientEffect, ScatterEffect, Transactions};
use crate::verbs;

pub(crate) struct LiveContent {
    history: History,
    authors: Authors,
    placements: StoredPlacements,
}

impl LiveContent {
    /// Reads the live version and its authors, or gives the key of a row that is damaged.
    pub(crate) fn restore(stored: &StoredWorld, changes: &mut Changes) -> Result<Self, RowKey> {
        let history = History::restore(stored);
        let folders = stored.rows_of_kind(RowKind::Folder);
        let authors = Authors::restore(history.live(), folders, changes)?;
        Ok(Self { history, authors, placements: StoredPlacements::default() })
    }

    pub(crate) fn restore_placement(&mut self, id: EntityId, placement: Placement) {
        self.placements.restore(id, placement);
    }

    pub(crate) fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn authors(&self) -> &Authors {
        &self.authors
    }

    pub(crate) fn apply_effects(&mut self, tx: &mut Transactions) {
        self.placements.apply_effects(tx);
    }

    /// How live content differs from the folder, a sentence each.
    pub(crate) fn differences(&self) -> Vec<String> {
        let tunes = self.history.tunes().into_iter().map(|(name, tune)| {
            format!("{name} is tuned to {}, from {}", describe(&tune.value), describe(&tune.base))
        });
        self.authors.differences().into_iter().chain(tunes).collect()
    }

    /// Begins a pull into a folder. `content` is the live content.
    pub(crate) fn begin_pull(&mut self, source: String, content: &Content) -> Pull {
        let tuned = with_tunes(&self.history, content);
        self.authors.begin_pull(source, self.history.version(), self.history.live(), &tuned)
    }

    /// Gives nothing if no such pull is under way.
    pub(crate) fn end_pull(
        &mut self,
        source: &str,
        version: ContentVersion,
        changes: &mut Changes,
    ) -> Option<()> {
        self.authors.end_pull(source, version, changes)
    }

    pub(crate) fn prune(
        &mut self,
        tx: &mut Transactions,
        preparation: &mut Preparation,
        keep: u64,
        author: &str,
    ) -> Result<Pruned, ArchiveError> {
        let (through, files) = preparation.archive().unused(keep)?;
        let versions = through - self.history.row().pruned;
        if versions == 0 {
            return Ok(Pruned { versions, files: 0, first: ContentVersion(through + 1) });
        }
        self.history.prune(through, &files, tx.journal.changes());
        tx.audit(author, &format!("content versions up to {through}"), "prune");
        Ok(Pruned { versions, files: files.len() as u64, first: ContentVersion(through + 1) })
    }

    /// The content to start on. If the folder conflicts with what is stored, that is the stored content, and the
    /// conflict is given with it.
    pub(crate) fn candidate_at_start(
        &mut self,
        offer: Option<Offer>,
    ) -> Result<(Candidate, Option<ChangeError>), Vec<Diagnostic>> {
        let (mut conflict, mut preparation) = (None, Preparation::default());
        if let Some(offer) = offer {
            let offered = self.authors.read(offer, ReloadMode::Saved, self.history.live());
            let offered = Rc::new(Offered { is_at_start: true, ..offered });
            match Candidate::of_folder(&self.history, &self.authors, &mut preparation, &offered) {
                Ok(candidate) => return Ok((candidate, None)),
                Err(ChangeError::Mistakes(errors)) => return Err(errors),
                Err(rejection) => conflict = Some(rejection),
            }
            self.authors.refused(&offered);
        }
        let empty = || Files::from([("game.toml".to_owned(), Default::default())]);
        let files = if self.history.version().0 == 0 { empty() } else { self.history.live().clone() };
        Ok((
            Candidate::new(
                &self.history,
                preparation.load(&files)?,
                files,
                Cause::Unknown,
                START_UP,
                "first start",
            ),
            conflict,
        ))
    }

    pub(crate) fn reload(
        &mut self,
        tx: &mut Transactions,
        preparation: &mut Preparation,
        offer: Offer,
        mode: ReloadMode,
        dry_run: bool,
    ) -> Result<ContentChange, ChangeError> {
        let started = tx.profile().read_stopwatch();
        let offered = Rc::new(self.authors.read(offer, mode, self.history.live()));
        let outcome =
            Candidate::of_folder(&self.history, &self.authors, preparation, &offered).and_then(|candidate| {
                self.make_live(tx, preparation, candidate, dry_run).map_err(ChangeError::Mistakes)
            });
        if let (Err(rejection), false) = (&outcome, dry_run || preparation.is_unfinished()) {
            let text = format!("the reload was refused, so nothing has changed:\n{rejection}");
            tx.log.write(tx.state.borrow().now, true, text);
            self.authors.refused(&offered);
        }
        let change = outcome?;
        Ok(ContentChange { pause_ms: tx.profile().milliseconds_since(started), ..change })
    }

    pub(crate) fn roll_back(
        &mut self,
        tx: &mut Transactions,
        preparation: &mut Preparation,
        to: Option<ContentVersion>,
        author: String,
    ) -> Result<ContentChange, ChangeError> {
        let started = tx.profile().read_stopwatch();
        let (version, files, tunes) = preparation.archive().content_of(to)?;
        let summary = format!("rollback to {version}");
        let change = preparation.load(&files).and_then(|vm| {
            let draft = Candidate::new(&self.history, vm, files, Cause::Rollback, &author, &summary);
            self.make_live(tx, preparation, Candidate { tunes, ..draft }, false)
        });
        let change = change.map_err(ChangeError::Mistakes)?;
        Ok(ContentChange { pause_ms: tx.profile().milliseconds_since(started), ..change })
    }

    pub(crate) fn tune(
        &mut self,
        tx: &mut Transactions,
        preparation: &mut Preparation,
        field: &str,
        value: &str,
        author: String,
    ) -> Result<ContentChange, ChangeError> {
        let (started, mut tunes) = (tx.profile().read_stopwatch(), self.history.tunes());
        tunes::add(&mut tunes, &tx.vm().content, field, value)?;
        let (vm, files, summary) =
            (tx.vm().clone(), self.history.live().clone(), format!("tune {field} {value}"));
        let draft = Candidate::new(&self.history, vm, files, Cause::Unknown, &author, &summary);
        let change = self
            .make_live(tx, preparation, Candidate { tunes, ..draft }, false)
            .map_err(ChangeError::Mistakes)?;
        Ok(ContentChange { pause_ms: tx.profile().milliseconds_since(started), ..change })
    }

    /// Makes live an edit that was made in the console, and not in a folder.
    pub(crate) fn edit(
        &mut self,
        tx: &mut Transactions,
        preparation: &mut Preparation,
        edited: &Folder,
        author: &str,
        summary: &str,
        dry_run: bool,
    ) -> Result<ContentChange, Vec<Diagnostic>> {
        let (files, cause) = (files_of(edited), Cause::Console { author: author.to_owned() });
        let candidate =
            Candidate::new(&self.history, preparation.load(&files)?, files, cause, author, summary);
        self.make_live(tx, preparation, candidate, dry_run)
    }

    /// Makes content live, or changes nothing.
    pub(crate) fn make_live(
        &mut self,
        tx: &mut Transactions,
        preparation: &mut Preparation,
        mut candidate: Candidate,
        dry_run: bool,
    ) -> Result<ContentChange, Vec<Diagnostic>> {
        let (old, live) = (tx.state.borrow().schema().clone(), self.history.version());
        let starting = old.catalog.worlds.is_empty();
        let files = delta(self.history.live(), &candidate.files);
        let changed = !files.is_empty() || candidate.tunes != self.history.tunes();
        if !changed && !starting {
            self.accept_folder(tx, &candidate, dry_run);
            return Ok(ContentChange { version: live, changes: candidate.notes, ..ContentChange::default() });
        }
        let rollback = candidate.cause == Cause::Rollback;
        let fresh = candidate
            .vm
            .content
            .soft_errors(|path| !rollback && files.iter().any(|(changed, _)| changed == path));
        if !fresh.is_empty() {
            return Err(fresh);
        } else if starting || rollback {
            let kept = candidate.vm.content.soft_errors(|_| true).into_iter();
            candidate
                .notes
                .extend(kept.map(|error| format!("{error} (it runs as it did, until that file is changed)")));
        }
        let (vm, version) = (candidate.vm.clone(), ContentVersion(live.0 + u64::from(changed)));
        let mut new = Schema::new(&vm.content, old.numbering.clone(), version);
        tunes::apply(&mut candidate.tunes, &vm.content, &mut new);
        candidate.notes.extend(tunes::ended(&self.history.tunes(), &candidate.tunes, &vm.content));
        layout::update(&mut new, &vm.content, &candidate.files, rollback);
        vm.bind(&new);
        let new = Rc::new(new);
        let kept = tx.state.borrow().undo.len();
        tx.state.borrow_mut().entities.set_schema(new.clone());
        let previous = match (starting, files.is_empty()) {
            (false, _) => Some(tx.vm().clone()),
            (true, true) => Some(vm.clone()),
            (true, false) => preparation.load(self.history.live()).ok(),
        };

        let made = previous.as_ref().filter(|_| !starting).map(|vm| &vm.content);
        let lines = PlacementLines::new(&vm.content, made, &old, &tx.state.borrow());

        preparation.set_target(live, &vm);
        let state = tx.state.clone();
        let open_change = OpenChange {
            state: &state,
            vm: &vm,
            old: &old,
            new: &new,
            lines: &lines,
            previous: previous.as_ref().map(|vm| &vm.content),
            tx,
            preparation,
            quick_work: 0,
            work_before: work_done(),
            starting,
            rollback,
            dry_run,
            removed_entities: BTreeSet::new(),
            changes: [self.history.describe(&files), candidate.notes.clone()].concat(),
            touched: BTreeSet::new(),
            errors: Vec::new(),
        };
        let attempt = reconcile::reconcile(open_change, self.placements.index());
        if dry_run || attempt.is_err() {
            let mut state = tx.state.borrow_mut();
            state.undo_to(kept);
            state.printed.clear();
            state.entities.set_schema(old);
            return attempt.map(|(change, _)| ContentChange { version: live, changed, ..change });
        }
        let (change, RemainingWork { reshaped, disturbed, placements, edited }) = attempt?;
        tx.set_vm(vm.clone());
        tx.effects.bodies.push(BodyEffect::ContentChanged);
        tx.effects.clients.push(ClientEffect::ContentChanged(old));
        tx.effects.scatters.push(ScatterEffect::ContentChanged);
        tx.accept_steps();
        disturbed.into_iter().for_each(|id| tx.effects.bodies.push(BodyEffect::Disturbed(id)));
        reshaped.into_iter().for_each(|id| tx.effects.bodies.push(BodyEffect::Redefined(id)));
        self.placements.apply_effects(tx);
        placements.into_iter().for_each(|(id, outcome)| self.placements.store(tx, id, outcome));
        verbs::timed::review_after_reload(tx);
        if changed {
            self.record_version(tx, &candidate, files, &change);
        }
        tx.tracer_mut().set_sources(self.history.live().clone());
        tx.journal.changes().put(RowKey(RowKind::Numbering, 0, 0), Some(&new.numbering));
        self.accept_folder(tx, &candidate, false);
        candidate.notes.into_iter().for_each(|note| tx.log.announce(tx.state.borrow().now, note));
        edited.into_iter().for_each(|id| tx.notify_later(id, ON_FIELDS_EDITED, Vec::new()));
        Ok(ContentChange { version, changed, ..change })
    }

    fn record_version(
        &mut self,
        tx: &mut Transactions,
        candidate: &Candidate,
        files: Delta,
        change: &ContentChange,
    ) {
        let (time, number) = (tx.now(), self.history.version().0 + 1);
        let (author, summary) = (candidate.author.clone(), candidate.summary.clone());
        let touched = change.entities;
        tx.log.announce(
            time,
            format!("content version {number} is live: {summary}, by {author}; {touched} entities changed"),
        );
        tx.log.collect(&mut tx.state.borrow_mut());
        tx.log.content_changed();
        self.authors.changed(&files, &candidate.cause, &candidate.kept, tx.journal.changes());
        let version = Version { time, author, summary, files, tunes: candidate.tunes.clone() };
        self.history.record(version, tx.journal.changes());
    }

    /// Remembers the folder, so that the next look at it shows what has changed since.
    fn accept_folder(&mut self, tx: &mut Transactions, candidate: &Candidate, dry_run: bool) {
        if let Some(folder) = candidate.folder.as_ref().filter(|_| !dry_run) {
            self.authors.record_accepted(folder, tx.journal.changes());
        }
    }
}
