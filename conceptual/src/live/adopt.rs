//! The transaction that makes content live. Unless a type's saved data or bodies must change, it does not
//! look at a single entity.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use dee_protocol::catalog::EntityType;
use dee_protocol::ids::{ContentVersion, EntityId, TypeId};
use dee_protocol::message::{ToGateway, ToManager};
use dee_protocol::operator::ContentChange;
use dee_protocol::record::Action;
use mlua::Lua;
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use super::history::{Delta, Version, delta};
use super::placements::{Outcome, Placed};
use super::{Candidate, layout, tunes};
use crate::Conceptual;
use crate::content::{Diagnostic, Origin};
use crate::runtime::{Failure, Run, Runtime, Shared, Vm};
use crate::state::Schema;
use crate::store::{Kind, RowKey};

/// A change of content while its transaction is open.
pub(super) struct Adoption<'a> {
    pub(super) state: &'a Shared,
    pub(super) vm: &'a Vm,
    pub(super) old: &'a Schema,
    pub(super) new: &'a Schema,
    random: &'a mut Pcg64Mcg,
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
}

impl<'a> Adoption<'a> {
    /// Brings the world into line with the new content, leaving the transaction open either way.
    fn attempt(
        mut self,
        placed: &'a Placed,
        starting: bool,
    ) -> Result<(ContentChange, Aftermath), Vec<Diagnostic>> {
        let plan = self.plan_placements(placed);
        self.check_zone_sizes();
        let reshaped = self.conform_types(placed);
        let placements = if self.errors.is_empty() { self.carry_out(plan) } else { Vec::new() };
        if self.errors.is_empty() {
            self.check_orphans(starting);
        }
        let change = ContentChange {
            changes: self.changes,
            entities: self.touched.len() as u64,
            ..ContentChange::default()
        };
        if self.errors.is_empty() {
            Ok((change, Aftermath { reshaped, placements }))
        } else {
            Err(self.errors)
        }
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
            if resized && bodies().any(|body| body.record.world == *id) {
                let message = format!(
                    "the zone_size of \"{}\" cannot change while it runs; restart to change it",
                    old.name
                );
                self.errors.push(Diagnostic::new("game.toml", 0, message));
            }
        }
    }

    /// Refuses content that has no type, or no world, for an entity that exists.
    fn check_orphans(&mut self, starting: bool) {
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
        let kept = |world: &_| self.new.catalog.worlds.contains_key(world);
        if starting || !self.old.catalog.worlds.keys().all(kept) {
            let standing = types.flat_map(|id| state.of_type(id)).filter_map(|id| Some((id, state.get(id)?)));
            let standing = standing.flat_map(|(id, entity)| {
                [
                    (id, entity.world()),
                    (id, entity.body.as_ref().map_or(entity.home, |body| body.record.world)),
                ]
            });
            let bound = state.requests.iter().filter_map(|((id, _), pending)| match pending.action {
                Action::MoveTo(place) => Some((*id, place.world)),
                _ => None,
            });
            if let Some((id, world)) = standing.chain(bound).find(|(_, world)| !kept(world)) {
                let (world, entity) = (self.new.world_name(world), state.describe(id));
                let message =
                    format!("the world \"{world}\" is gone, but {entity} is in it; move or destroy it first");
                self.errors.push(Diagnostic::new("game.toml", 0, message));
            }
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
            self.accept_folder(candidate, dry_run);
            return Ok(ContentChange { version: live, ..ContentChange::default() });
        }
        let (vm, version) = (candidate.vm.clone(), ContentVersion(live.0 + u64::from(changed)));
        let mut new = Schema::new(&vm.content, old.numbering.clone(), version);
        tunes::apply(&mut candidate.tunes, &vm.content, &mut new);
        layout::update(&mut new, &vm.content, candidate.rollback);
        vm.bind(&new);
        let new = Rc::new(new);
        self.state.borrow_mut().schema = new.clone();

        let adoption = Adoption {
            state: &self.state,
            vm: &vm,
            old: &old,
            new: &new,
            random: &mut self.random,
            rollback: candidate.rollback,
            dry_run,
            doomed: BTreeSet::new(),
            changes: self.history.describe(&files),
            touched: BTreeSet::new(),
            errors: Vec::new(),
        };
        let attempt = adoption.attempt(&self.placed, starting);
        if dry_run || attempt.is_err() {
            let mut state = self.state.borrow_mut();
            state.undo_to(0);
            state.said.clear();
            state.schema = old;
            return attempt.map(|(change, _)| ContentChange { version: live, changed, ..change });
        }
        let (change, aftermath) = attempt?;
        self.rules = vm;
        self.announce_content(&old, &new);
        self.keep(aftermath, restored);
        if changed {
            self.record_version(&candidate, files, &change);
        }
        self.journal.changes().put(RowKey(Kind::Numbering, 0, 0), Some(&new.numbering));
        self.accept_folder(candidate, false);
        Ok(ContentChange { version, changed, ..change })
    }

    /// Ends the transaction of a change that has succeeded.
    fn keep(&mut self, aftermath: Aftermath, restored: &[EntityId]) {
        // The steps are set aside, so that stored bodies are filed before anything follows from a change to one.
        let steps = mem::take(&mut self.state.borrow_mut().steps);
        restored.iter().for_each(|id| self.body_restored(*id));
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
        let version = Version { time, author, summary, files, tunes: candidate.tunes.clone() };
        self.journal.changes().put(RowKey(Kind::Version, number, 0), Some(&version));
        self.history.push(version);
    }

    /// Remembers the folder, so that the next look at it shows what has changed since.
    fn accept_folder(&mut self, candidate: Candidate, dry_run: bool) {
        if !dry_run {
            let difference =
                delta(&self.history.live, candidate.folder.as_ref().unwrap_or(&self.history.accepted));
            self.journal.changes().put(RowKey(Kind::Folder, 0, 0), Some(&difference));
            self.history.restore_folder(&difference);
        }
    }
}

/// Whether custody must look again at the bodies of a type. Their owners follow the catalog by themselves.
pub(super) fn is_reshaped(old: &EntityType, new: &EntityType) -> bool {
    let kind = |entity_type: &EntityType| entity_type.dynamic.as_ref().map(|it| mem::discriminant(&it.kind));
    old.shape() != new.shape() || kind(old) != kind(new)
}
