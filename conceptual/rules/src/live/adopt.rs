//! The transaction that makes content live. Unless a type's saved data or bodies must change, it does not
//! look at a single entity.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use dee_admin_protocol::versions::ContentChange;
use dee_cluster_protocol::message::{ToGateway, ToManager};
use dee_cluster_protocol::record::Action;
use dee_model::catalog::EntityType;
use dee_model::ids::{ContentVersion, EntityId, TypeId, WorldId};
use dee_script::work_done;
use mlua::Lua;
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use super::authors::Cause;
use super::callbacks::Redirection;
use super::history::{Delta, Version, delta};
use super::placements::{Lines, Outcome, Placed};
use super::{Candidate, Preparation, layout, tunes};
use crate::Conceptual;
use crate::limits::MAX_CHANGE_INSTRUCTIONS;
use crate::runtime::{Failure, Run, Runtime, Shared, Vm};
use crate::state::Schema;
use dee_compiler::{Content, Diagnostic, Origin};
use dee_store::{Kind, RowKey};

/// The handler that tells an entity that a designer has changed what its fields read.
pub(crate) const ON_FIELDS_EDITED: &str = "on_fields_edited";

/// A change of content while its transaction is open.
pub(super) struct Adoption<'a> {
    pub(super) state: &'a Shared,
    pub(super) vm: &'a Vm,
    pub(super) old: &'a Schema,
    pub(super) new: &'a Schema,
    pub(super) lines: &'a Lines<'a>,
    /// The content that is being replaced, if it is known.
    previous: Option<&'a Content>,
    random: &'a mut Pcg64Mcg,
    pub(super) preparation: &'a mut Preparation,
    /// What it has spent on migrations that could have taken turns.
    pub(super) quick_work: u64,
    /// What had been spent on Lua when it began.
    work_before: u64,
    starting: bool,
    pub(super) rollback: bool,
    pub(super) dry_run: bool,
    /// Entities whose placements have gone, which need not fit the new content.
    pub(super) doomed: BTreeSet<EntityId>,
    pub(super) changes: Vec<String>,
    pub(super) touched: BTreeSet<EntityId>,
    pub(super) errors: Vec<Diagnostic>,
}

/// What is left to do once a change is known to succeed.
struct Aftermath {
    reshaped: Vec<EntityId>,
    placements: Vec<(EntityId, Outcome)>,
    /// Whom to tell that their fields have been edited.
    edited: BTreeSet<EntityId>,
}

impl<'a> Adoption<'a> {
    /// Brings the world into line with the new content, leaving the transaction open either way.
    fn attempt(mut self, placed: &'a Placed) -> Result<(ContentChange, Aftermath), Vec<Diagnostic>> {
        let plan = self.plan_placements(placed);
        let mut edited = plan.with_new_fields();
        edited.extend(self.with_new_defaults());
        self.check_zone_sizes();
        let redirection = Redirection::between(self.previous, self.new, self.rollback);
        let (changes, errors) = redirection.apply(&mut self.state.borrow_mut(), &self.doomed);
        self.changes.extend(changes);
        self.errors.extend(errors);
        let reshaped = self.conform_types(placed);
        let placements = if self.errors.is_empty() { self.carry_out(plan) } else { Vec::new() };
        if self.errors.is_empty() {
            self.check_orphans();
        }
        let change = ContentChange {
            changes: self.changes,
            entities: self.touched.len() as u64,
            ..ContentChange::default()
        };
        if self.errors.is_empty() {
            Ok((change, Aftermath { reshaped, placements, edited }))
        } else {
            Err(self.errors)
        }
    }

    /// The entities of each type whose defaults have changed, if it cares. The others must cost nothing.
    fn with_new_defaults(&self) -> Vec<EntityId> {
        let changed = |id: &&TypeId| {
            let Some((old, new)) = self.old.blueprint(**id).zip(self.new.blueprint(**id)) else {
                return false;
            };
            let cares =
                new.declared.class.as_ref().is_some_and(|it| it.methods.contains_key(ON_FIELDS_EDITED));
            let mut kept =
                new.slots.iter().filter_map(|slot| Some((slot, &old.slots[old.slot_index(&slot.name)?])));
            cares && kept.any(|(new, old)| new.default != old.default)
        };
        let state = self.state.borrow();
        self.new.type_ids.values().filter(changed).flat_map(|id| state.of_type(*id)).collect()
    }

    pub(super) fn refuse(&mut self, origin: &Origin, message: impl Into<String>) {
        self.errors.push(Diagnostic::new(&origin.file, origin.line, message));
    }

    /// Runs Lua of the new content, with a handler's budget, as part of this transaction.
    pub(super) fn run<R>(
        &mut self,
        acting: EntityId,
        read_only: bool,
        body: impl FnOnce(&Runtime, &Lua) -> mlua::Result<R>,
    ) -> Result<R, Failure> {
        if !self.starting && work_done() - self.work_before > MAX_CHANGE_INSTRUCTIONS {
            return Err(Failure::Refused(format!(
                "this change needs more than {MAX_CHANGE_INSTRUCTIONS} instructions while play waits; make it in \
                 smaller parts, or restart the world with it"
            )));
        }
        self.vm.run(self.state, Run { acting: Some(acting), read_only, seed: self.random.next_u64() }, body)
    }

    /// Refuses the content because of Lua that failed, at the line where it did.
    pub(super) fn refuse_for(&mut self, failure: Failure, origin: &Origin, during: &str) {
        match failure {
            Failure::Fault(fault) if fault.diagnostic.line > 0 => {
                let message = format!("{} ({during})", fault.diagnostic.message);
                self.errors.push(Diagnostic { message, ..fault.diagnostic });
            }
            Failure::Fault(fault) => self.refuse(origin, format!("{} ({during})", fault.diagnostic.message)),
            refusal => self.refuse(origin, format!("{refusal} ({during})")),
        }
    }

    /// Refuses to redraw the zones of a world that has a body in it, since nodes hold bodies by zone.
    fn check_zone_sizes(&mut self) {
        let state = self.state.borrow();
        let bodies = || {
            self.old.catalog.types.keys().flat_map(|id| state.of_type(*id)).filter_map(|id| state.body(id))
        };
        for (id, old) in &self.old.catalog.worlds {
            let resized = self.new.catalog.worlds.get(id).is_some_and(|new| new.zone_size != old.zone_size);
            if resized && bodies().any(|body| body.record.world.declared() == *id) {
                let message = format!(
                    "the zone_size of \"{}\" cannot change while it runs; restart to change it",
                    old.name
                );
                self.errors.push(Diagnostic::new("game.toml", 0, message));
            }
        }
    }

    /// Refuses content that has no type, or no world, for an entity that exists.
    fn check_orphans(&mut self) {
        let state = self.state.borrow();
        let types = (0..self.new.types.len() as u32).map(TypeId);
        for id in types.clone().filter(|id| self.new.blueprint(*id).is_none()) {
            let (name, count) = (self.new.type_name(id), state.of_type(id).len());
            let Some(first) = state.of_type(id).next() else { continue };
            let message = format!(
                "the entity type \"{name}\" is gone, but {count} of it exist, such as {}; destroy them first",
                state.describe(first)
            );
            let origin = self.old.blueprint(id).map(|blueprint| &blueprint.declared.origin);
            self.errors.push(Diagnostic::new(origin.map_or("rules", |origin| &origin.file), 0, message));
        }
        drop(state);
        self.check_worlds();
    }

    /// Refuses content that has no world for an instance, or for an entity that is in it or on its way there.
    fn check_worlds(&mut self) {
        let state = self.state.borrow();
        let lost = |world: &WorldId| !state.has_world(*world) && !state.is_razed(*world);
        let mut refuse = |world: WorldId, obstacle: String| {
            let now = match self.new.catalog.worlds.get(&world.declared()) {
                None => "is gone",
                Some(declared) if declared.template => "is now a template",
                Some(_) => "is no longer a template",
            };
            let message =
                format!("the world \"{}\" {now}, but {obstacle}", self.new.world_name(world.declared()));
            self.errors.push(Diagnostic::new("game.toml", 0, message));
        };
        if let Some(world) = state.instances().find(lost) {
            return refuse(
                world,
                format!("its instance \"{}\" exists; destroy it first", self.new.world_name(world)),
            );
        }
        let declared = (0..self.new.numbering.worlds.len() as u64).map(WorldId);
        let newly = |world: &WorldId| self.old.catalog.worlds.get(world).is_some_and(|old| !old.template);
        let gone = Vec::from_iter(declared.filter(|world| lost(world) && (self.starting || newly(world))));
        if gone.is_empty() {
            return;
        }
        let inside = gone.iter().flat_map(|world| state.residents(*world).map(|id| (id, *world)));
        let all = (0..self.new.types.len() as u32).flat_map(|id| state.of_type(TypeId(id)));
        let arriving = all.filter_map(|id| Some((id, state.body(id)?.record.arrival.as_ref()?.place.world)));
        let bound = state.requests.iter().filter_map(|((id, _), pending)| match pending.action {
            Action::MoveTo(place) => Some((*id, place.world)),
            _ => None,
        });
        if let Some((id, world)) = inside.chain(arriving).chain(bound).find(|(_, world)| gone.contains(world))
        {
            refuse(world, format!("{} is in it; move or destroy it first", state.describe(id)));
        }
    }
}

impl Conceptual {
    /// Makes content live, or changes nothing. `restored` are the bodies that a start has just read.
    pub(crate) fn adopt(
        &mut self,
        mut candidate: Candidate,
        dry_run: bool,
        restored: &[EntityId],
    ) -> Result<ContentChange, Vec<Diagnostic>> {
        let (old, live) = (self.state.borrow().schema.clone(), self.history.version());
        let starting = old.catalog.worlds.is_empty();
        let files = delta(&self.history.live, &candidate.files);
        let changed = !files.is_empty() || candidate.tunes != self.history.tunes();
        if !changed && !starting {
            self.accept_folder(&candidate, dry_run);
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
        let kept = self.state.borrow().steps.len();
        self.state.borrow_mut().set_schema(new.clone());
        let lines = Lines::new(&vm.content, &old, &self.state.borrow());

        let previous = match (starting, files.is_empty()) {
            (false, _) => Some(self.rules.clone()),
            (true, true) => Some(vm.clone()),
            (true, false) => self.history.load(&self.history.live).ok(),
        };
        let mut preparation = self.history.preparation.borrow_mut();
        preparation.aim(live, &vm);
        let adoption = Adoption {
            state: &self.state,
            vm: &vm,
            old: &old,
            new: &new,
            lines: &lines,
            previous: previous.as_ref().map(|vm| &vm.content),
            random: &mut self.random,
            preparation: &mut preparation,
            quick_work: 0,
            work_before: work_done(),
            starting,
            rollback,
            dry_run,
            doomed: BTreeSet::new(),
            changes: [self.history.describe(&files), candidate.notes.clone()].concat(),
            touched: BTreeSet::new(),
            errors: Vec::new(),
        };
        let attempt = adoption.attempt(&self.placed);
        drop(preparation);
        if dry_run || attempt.is_err() {
            let mut state = self.state.borrow_mut();
            state.undo_to(kept);
            state.said.clear();
            state.set_schema(old);
            return attempt.map(|(change, _)| ContentChange { version: live, changed, ..change });
        }
        let (change, mut aftermath) = attempt?;
        let edited = mem::take(&mut aftermath.edited);
        self.rules = vm.clone();
        self.announce_content(&old, &new);
        self.keep(aftermath, restored);
        self.announce_brains(&old);
        self.review_doings();
        if changed {
            self.record_version(&candidate, files, &change);
        }
        self.journal.changes().put(RowKey(Kind::Numbering, 0, 0), Some(&new.numbering));
        self.accept_folder(&candidate, false);
        candidate.notes.into_iter().for_each(|note| self.log.announce(self.now(), note));
        edited.into_iter().for_each(|id| self.notify_later(id, ON_FIELDS_EDITED, Vec::new()));
        Ok(ContentChange { version, changed, ..change })
    }

    /// Ends the transaction of a change that has succeeded.
    fn keep(&mut self, aftermath: Aftermath, restored: &[EntityId]) {
        // The steps are set aside, so that stored bodies are filed before anything follows from a change to one.
        let steps = mem::take(&mut self.state.borrow_mut().steps);
        self.bodies_restored(restored);
        self.state.borrow_mut().steps = steps;
        self.accept_steps();
        aftermath.reshaped.into_iter().for_each(|id| self.body_redefined(id));
        aftermath.placements.into_iter().for_each(|(id, outcome)| self.store_placement(id, outcome));
    }

    fn announce_content(&mut self, old: &Schema, new: &Schema) {
        self.tell_manager(ToManager::Catalog(new.catalog.clone()));
        for gateway in self.subscriptions.gateways() {
            self.journal.send(gateway, ToGateway::Catalog(new.catalog.clone()));
        }
        let shown = |schema: &Schema, id| -> Option<Vec<_>> {
            Some(
                schema
                    .blueprint(id)?
                    .slots
                    .iter()
                    .map(|it| (it.name.clone(), it.field.see, it.default.clone()))
                    .collect(),
            )
        };
        let redrawn: BTreeSet<_> =
            new.type_ids.values().filter(|id| shown(old, **id) != shown(new, **id)).collect();
        if !redrawn.is_empty() {
            let state = self.state.borrow();
            self.subscriptions.refresh(|id| state.type_of(id).is_some_and(|it| redrawn.contains(&it)));
            self.personal.refresh(|id| state.type_of(id).is_some_and(|it| redrawn.contains(&it)));
        }
    }

    fn record_version(&mut self, candidate: &Candidate, files: Delta, change: &ContentChange) {
        let (time, number) = (self.now(), self.history.version().0 + 1);
        let (author, summary) = (candidate.author.clone(), candidate.summary.clone());
        let touched = change.entities;
        self.log.announce(
            time,
            format!("content version {number} is live: {summary}, by {author}; {touched} entities changed"),
        );
        self.log.collect(&mut self.state.borrow_mut());
        self.log.content_changed();
        self.history.authors.changed(&files, &candidate.cause, &candidate.kept, self.journal.changes());
        let version = Version { time, author, summary, files, tunes: candidate.tunes.clone() };
        self.history.record(version, self.journal.changes());
    }

    /// Remembers the folder, so that the next look at it shows what has changed since.
    fn accept_folder(&mut self, candidate: &Candidate, dry_run: bool) {
        if let Some(folder) = candidate.folder.as_ref().filter(|_| !dry_run) {
            self.history.authors.took(folder, self.journal.changes());
        }
    }
}

/// Whether custody must look again at the bodies of a type. Their owners follow the catalog by themselves.
pub(super) fn is_reshaped(old: &EntityType, new: &EntityType) -> bool {
    let kind = |entity_type: &EntityType| entity_type.dynamic.as_ref().map(|it| mem::discriminant(&it.kind));
    old.shape() != new.shape() || kind(old) != kind(new)
}
