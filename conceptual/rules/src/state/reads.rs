//! What a screen's `draw` has read, so that it can run again when any of that changes.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::value::Value;
use dee_store::RowKind;
use rustc_hash::FxBuildHasher;

/// A part of the state. Names and values are hashed, since a collision only causes a needless redraw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Read {
    /// A field, by its slot, with all that is inside it.
    Field(EntityId, usize),
    /// Whether an entity exists, its name and its world.
    Entity(EntityId),
    /// An entity's rows of one kind.
    Rows(EntityId, RowKind),
    /// Any row of one kind.
    AnyRow(RowKind),
    /// What is put into an entity. What leaves it is a change to that one's [`RowKind::Holder`].
    Contents(EntityId),
    /// An avatar's account, and whether it is online.
    Account(EntityId),
    /// Which entities of a type exist.
    Type(TypeId),
    /// Which worlds the entities of a type are in.
    Worlds(TypeId),
    /// Which entities of a type gain a value in an indexed field.
    Indexed(TypeId, usize, u64),
    /// Which entities and avatars have a name.
    Name(u64),
    /// Who is online.
    Players,
    /// Something that changes with time alone.
    Clock,
}

impl Read {
    pub(crate) fn name(name: &str) -> Self {
        Self::Name(FxBuildHasher.hash_one(name))
    }

    /// The rows that are keyed by a world, in the place where others have an entity.
    pub(crate) fn world_rows(world: WorldId, kind: RowKind) -> Self {
        Self::Rows(EntityId(world.0), kind)
    }

    pub(crate) fn indexed(entity_type: TypeId, slot: usize, value: &Value) -> Self {
        let hash = match value {
            Value::Boolean(boolean) => u64::from(*boolean),
            Value::Text(text) => FxBuildHasher.hash_one(text),
            Value::Entity(id) => id.0,
            other => other.number().unwrap_or_default() as i64 as u64,
        };
        Self::Indexed(entity_type, slot, hash)
    }
}

/// It records only while a screen is being drawn.
#[derive(Default)]
pub(crate) struct ReadLog {
    log: RefCell<Option<Vec<Read>>>,
    latest_mark: Cell<usize>,
}

impl ReadLog {
    pub(crate) fn begin(&self) {
        self.log.replace(Some(Vec::new()));
        self.latest_mark.set(0);
    }

    /// A place in the log, for [`Self::with_since`].
    pub(crate) fn mark(&self) -> usize {
        self.latest_mark.set(self.log.borrow().as_ref().map_or(0, Vec::len));
        self.latest_mark.get()
    }

    pub(crate) fn with_since(&self, mark: usize, visit: impl FnOnce(&[Read])) {
        visit(self.log.borrow().as_ref().map_or(&[], |log| &log[mark..]));
    }

    pub(crate) fn note(&self, read: Read) {
        self.note_all([read]);
    }

    /// `reads` is run only if they are being recorded.
    pub(crate) fn note_all(&self, reads: impl IntoIterator<Item = Read>) {
        if let Some(log) = &mut *self.log.borrow_mut() {
            for read in reads {
                if log[self.latest_mark.get()..].last() != Some(&read) {
                    log.push(read);
                }
            }
        }
    }

    /// All that has been read since [`Self::begin`], in order, and each once.
    pub(crate) fn end(&self) -> Vec<Read> {
        let mut reads = self.log.take().unwrap_or_default();
        reads.sort_unstable();
        reads.dedup();
        reads.shrink_to_fit();
        reads
    }
}
