//! A change of content while its transaction is open: what it works on, and what it has found so far.

use std::collections::BTreeSet;

use dee_compiler::{Content, Diagnostic, SourceLocation};
use dee_model::catalog::World;
use dee_model::ids::{EntityId, WorldId};
use dee_script::work_done;
use mlua::Lua;

use super::lines::PlacementLines;
use super::preparation::Preparation;
use crate::limits::MAX_CHANGE_INSTRUCTIONS;
use crate::runtime::{Failure, RunOptions, Runtime, SharedState, Vm};
use crate::state::Schema;
use crate::transaction::Transactions;

pub(super) struct OpenChange<'a> {
    pub(super) state: &'a SharedState,
    /// For the seeds of the handlers that it runs.
    pub(super) tx: &'a mut Transactions,
    pub(super) vm: &'a Vm,
    pub(super) old: &'a Schema,
    pub(super) new: &'a Schema,
    pub(super) lines: &'a PlacementLines,
    /// The content that is being replaced, if it is known.
    pub(super) previous: Option<&'a Content>,

    pub(super) preparation: &'a mut Preparation,
    /// What it has spent on migrations that could have taken turns.
    pub(super) quick_work: u64,
    /// What had been spent on Lua when it began.
    pub(super) work_before: u64,
    pub(super) starting: bool,
    pub(super) rollback: bool,
    pub(super) dry_run: bool,
    /// Entities whose placements have gone, which need not fit the new content.
    pub(super) removed_entities: BTreeSet<EntityId>,
    pub(super) changes: Vec<String>,
    pub(super) touched: BTreeSet<EntityId>,
    pub(super) errors: Vec<Diagnostic>,
}

impl OpenChange<'_> {
    /// A world's settings in the content that is being replaced.
    pub(super) fn previous_world(&self, world: WorldId) -> Option<&World> {
        self.previous?.worlds.get(&self.new.world_name(world.declared()))
    }

    /// Whether the heights of a world's ground, or of its sea, are different in the new content.
    pub(super) fn changes_ground_of(&self, world: WorldId) -> bool {
        let worlds = self.previous_world(world).zip(self.new.catalog.worlds.get(&world.declared()));
        worlds.is_some_and(|(old, new)| {
            let [before, after] = [old, new].map(|world| {
                world.terrain.as_ref().map(|it| (&it.source, it.heights, it.sea.map(|sea| sea.level)))
            });
            before != after || old.ground != new.ground
        })
    }

    pub(super) fn refuse(&mut self, origin: &SourceLocation, message: impl Into<String>) {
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
        self.vm.run(
            self.state,
            RunOptions { acting: Some(acting), read_only, seed: self.tx.next_seed() },
            body,
        )
    }

    /// Refuses the content because of Lua that failed, at the line where it did.
    pub(super) fn refuse_for(&mut self, failure: Failure, origin: &SourceLocation, during: &str) {
        match failure {
            Failure::Fault(fault) if fault.diagnostic.line > 0 => {
                let message = format!("{} ({during})", fault.diagnostic.message);
                self.errors.push(Diagnostic { message, ..fault.diagnostic });
            }
            Failure::Fault(fault) => self.refuse(origin, format!("{} ({during})", fault.diagnostic.message)),
            refusal => self.refuse(origin, format!("{refusal} ({during})")),
        }
    }
}
