//! The slow parts of a change of content, which take turns with play: loading its files, and running its migrations.
//!
//! A command that needs either fails for now, and leaves the work here. Once that is done the command is tried again
//! from the start, and finds the results waiting. So the change itself is still one transaction, against the world and
//! the content as they are by then.

use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;

use dee_compiler::{Diagnostic, Folder, pause};
use dee_model::ids::{ContentVersion, EntityId};
use dee_model::time::Time;
use dee_model::value::Value;
use rustc_hash::FxHashMap;

use super::archive::ArchiveRead;
use super::files::{Files, files_of, folder};
use super::steps::{Fields, MigrationSteps};
use crate::runtime::Vm;
use crate::state::{State, WrittenFields};

/// Entities that change while they are being migrated are migrated again. After this many rounds, play waits.
const MAX_BACKGROUND_ROUNDS: u32 = 2;

pub(crate) type Loaded = Result<Rc<Vm>, Vec<Diagnostic>>;

/// What is known of one entity's migration.
pub(super) enum Migrated {
    /// It had these fields at this time, and its migration makes these of them.
    Done(WrittenFields, Time, Fields),
    /// Its migration reads the world, or fails, so it can run only in the change itself.
    InPlace,
}

struct Load {
    files: Files,
    steps: Pin<Box<dyn Future<Output = Result<Vm, Vec<Diagnostic>>>>>,
}

#[derive(Default)]
pub(crate) struct Preparation {
    /// Whether its command can be tried again. At a start nothing else could run, so everything is done at once.
    can_wait: bool,
    loaded: Vec<(Files, Loaded)>,
    loading: Option<Load>,
    /// What the migrations are from and to.
    basis: Option<(ContentVersion, Rc<Vm>)>,
    migrated: FxHashMap<EntityId, Migrated>,
    unmigrated: VecDeque<(Rc<MigrationSteps>, EntityId)>,
    rounds: u32,
    archive: ArchiveRead,
}

impl Preparation {
    /// For a command that can be tried again.
    pub(crate) fn waiting() -> Self {
        Self { can_wait: true, ..Self::default() }
    }

    pub(crate) fn archive(&mut self) -> &mut ArchiveRead {
        &mut self.archive
    }

    pub(crate) fn waits_for_archive(&self) -> bool {
        self.archive.is_waiting()
    }

    /// Loads content that is only to be looked at. Like any load, it takes turns with play.
    pub(crate) fn load_aside(&mut self, folder: &Folder) -> Loaded {
        self.load(&files_of(folder))
    }

    pub(super) fn can_wait(&self) -> bool {
        self.can_wait
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        self.archive.is_waiting() || self.loading.is_some() || !self.unmigrated.is_empty()
    }

    /// Whether play must wait for it, because its entities have been changing faster than it migrates them.
    pub(crate) fn stops_play(&self) -> bool {
        self.rounds > MAX_BACKGROUND_ROUNDS
    }

    /// These files, loaded. Until they have been, it is an error with no mistakes in it.
    pub(super) fn load(&mut self, files: &Files) -> Loaded {
        if !self.can_wait {
            return Vm::load(&folder(files)).map(Rc::new);
        } else if let Some((_, loaded)) = self.loaded.iter().find(|(loaded, _)| loaded == files) {
            return loaded.clone();
        }
        let begin = || Load { files: files.clone(), steps: Box::pin(Vm::load_in_steps(folder(files))) };
        self.loading.get_or_insert_with(begin);
        Err(Vec::new())
    }

    /// Forgets migrations that were between other versions than these.
    pub(super) fn set_target(&mut self, from: ContentVersion, to: &Rc<Vm>) {
        if !self.basis.as_ref().is_some_and(|(version, vm)| *version == from && Rc::ptr_eq(vm, to)) {
            (self.basis, self.migrated, self.rounds) = (Some((from, to.clone())), FxHashMap::default(), 0);
        }
    }

    /// What is known of an entity's migration, unless its fields have changed since.
    pub(super) fn migrated(&self, id: EntityId, written: &[(Rc<str>, Value)]) -> Option<&Migrated> {
        self.migrated.get(&id).filter(|it| !matches!(it, Migrated::Done(before, ..) if before != written))
    }

    pub(super) fn postpone(&mut self, steps: &Rc<MigrationSteps>, entities: &[EntityId]) {
        self.rounds += u32::from(self.unmigrated.is_empty());
        self.unmigrated.extend(entities.iter().map(|id| (steps.clone(), *id)));
    }

    /// Loads one file, or migrates one entity.
    pub(crate) fn step(&mut self, state: &State, seed: u64) {
        if let Some(mut load) = self.loading.take() {
            match pause::step(load.steps.as_mut()) {
                Some(vm) => self.loaded.push((load.files, vm.map(Rc::new))),
                None => self.loading = Some(load),
            }
        } else if let (Some((steps, id)), Some((_, vm))) = (self.unmigrated.pop_front(), &self.basis)
            && let Some(entity) =
                state.entities.get(id).filter(|entity| self.migrated(id, &entity.fields).is_none())
        {
            let fields = steps.run(&entity.fields, state.now, |step, given| {
                vm.run_alone(seed, |lua| step.call(lua, given))
            });
            let done = |fields| Migrated::Done(entity.fields.to_vec(), state.now, fields);
            self.migrated.insert(id, fields.map_or(Migrated::InPlace, done));
        }
    }
}
