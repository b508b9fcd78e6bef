//! The undo log: each change of the open transaction, with what it replaced.

use std::any::Any;
use std::mem;
use std::ops::Deref;
use std::rc::Rc;

use dee_accounts::{ChangeLog, Row as AccountRow};
use dee_client_protocol::message::Notice;
use dee_compiler::Placement;
use dee_model::ids::{EntityId, WorldId};
use dee_model::table::Edit;
use dee_model::terrain::PatchId;
use dee_model::value::{Key, Value};
use dee_store::{RowKey, RowKind};

use super::body::{Body, PendingRequest, Reposition};
use super::callback::Timer;
use super::entity::{Entity, WrittenFields};
use super::script_calls::ScriptCall;

pub(crate) enum Step {
    Spawned(EntityId),
    Destroyed(EntityId, Box<Entity>),
    /// A field was written whole. Without an old value it had followed its default.
    Wrote {
        entity: EntityId,
        slot: usize,
        old: Option<Value>,
    },
    /// A table inside a field was changed.
    Edited {
        entity: EntityId,
        slot: usize,
        change: Box<FieldEdit>,
    },
    /// All of an entity's fields were replaced, by a change of content.
    Rewrote(EntityId, WrittenFields),
    /// A body was given or taken, by a change of content.
    BodyReplaced(EntityId, Option<Box<Body>>),
    Repositioned(EntityId, Option<Box<Reposition>>),
    /// An avatar's player joined or quit, or an entity was picked up or dropped.
    Presence(EntityId, bool),
    Timer(u64, Option<Box<Timer>>),
    Request(EntityId, u64, Option<Box<PendingRequest>>),
    Occupancy {
        sensor: EntityId,
        body: EntityId,
        was_inside: bool,
    },
    Told(EntityId, Rc<Notice>),
    CalledScript(Box<ScriptCall>),
    /// An entity with no body went to another world, from this one.
    HomeChanged(EntityId, WorldId),
    /// An entity was made for a template's placement, in a new instance.
    Placed(EntityId, Box<Placement>),
    /// The heights of a patch of land were changed. The change to its row is another step.
    Reshaped(WorldId, PatchId),
    /// A row of a table or of the accounts was changed or, under [`RowKind::Entity`], an entity's name.
    Row(RowKey, OldRow),
}

#[derive(Debug)]
pub(crate) struct FieldEdit {
    pub(crate) path: Vec<Key>,
    pub(crate) redo: Edit,
    pub(super) undo: Edit,
}

/// A row as it was, if it existed. Its type follows from its key's kind.
pub(crate) struct OldRow(Option<Box<dyn Any>>);

impl OldRow {
    pub(super) fn new(row: Option<impl Any>) -> Self {
        Self(row.map(|row| Box::new(row) as Box<dyn Any>))
    }

    pub(super) fn into_row<R: Any>(self) -> Option<R> {
        self.0.map(|row| *row.downcast().expect("each kind of row has one type"))
    }
}

#[derive(Default)]
pub(crate) struct UndoLog {
    steps: Vec<Step>,
}

impl UndoLog {
    pub(crate) fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    pub(crate) fn extend(&mut self, steps: impl IntoIterator<Item = Step>) {
        self.steps.extend(steps);
    }

    /// Empties the log, so that its changes can no longer be undone.
    pub(crate) fn take(&mut self) -> Vec<Step> {
        mem::take(&mut self.steps)
    }

    /// Replaces the log with what [`Self::take`] gave, or with its emptied buffer.
    pub(crate) fn put_back(&mut self, steps: Vec<Step>) {
        self.steps = steps;
    }

    pub(super) fn pop(&mut self) -> Option<Step> {
        self.steps.pop()
    }
}

impl Deref for UndoLog {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.steps
    }
}

impl ChangeLog for UndoLog {
    fn record(&mut self, old: AccountRow) {
        let (kind, (first, second)) = match old {
            AccountRow::Profile(id, _) => (RowKind::Profile, id),
            AccountRow::Token(id, _) => (RowKind::Token, id),
            AccountRow::Log(id, _) => (RowKind::LogRecord, id),
        };
        self.push(Step::Row(RowKey(kind, first, second), OldRow::new(Some(old))));
    }
}
