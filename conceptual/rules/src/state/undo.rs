//! The steps of a transaction, and taking them back.

use std::rc::Rc;

use dee_client_protocol::message::Notice;
use dee_model::ids::{EntityId, WorldId};
use dee_model::value::{Key, Value};

use super::{Body, Entity, Pending, Reseat, State, Timer, Written};
use dee_compiler::Placement;
use dee_model::table::Edit;
use dee_store::RowKey;

/// One change, with what it replaced.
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
        change: Box<Edited>,
    },
    /// All of an entity's fields were replaced, by a change of content.
    Rewrote(EntityId, Written),
    /// A body was given or taken, by a change of content.
    Embodied(EntityId, Option<Box<Body>>),
    Reseated(EntityId, Option<Box<Reseat>>),
    /// An avatar's player joined or quit, or an entity was picked up or dropped.
    Presence(EntityId, bool),
    Timer(u64, Option<Box<Timer>>),
    Request(EntityId, u64, Option<Box<Pending>>),
    Occupancy {
        sensor: EntityId,
        body: EntityId,
        was_inside: bool,
    },
    Told(EntityId, Rc<Notice>),
    /// An entity with no body went to another world, from this one.
    Rehomed(EntityId, WorldId),
    /// An entity was made for a template's placement, in a new instance.
    Placed(EntityId, Box<Placement>),
    /// A ledger's row was changed. The function changes it back.
    Entered(RowKey, Box<dyn FnOnce(&mut State)>),
}

#[derive(Debug)]
pub(crate) struct Edited {
    pub(crate) path: Vec<Key>,
    pub(crate) redo: Edit,
    pub(super) undo: Edit,
}

impl State {
    /// Takes back every step after the first `kept`.
    pub(crate) fn undo_to(&mut self, kept: usize) {
        for step in self.steps.split_off(kept).into_iter().rev() {
            self.undo(step);
        }
    }

    fn undo(&mut self, step: Step) {
        match step {
            Step::Spawned(id) => {
                self.remove(id);
                self.entities.retract();
            }
            Step::Destroyed(id, entity) => {
                self.graves.remove(id);
                self.insert(id, entity);
            }
            Step::Wrote { entity, slot, old } => _ = self.swap_field(entity, slot, old),
            Step::Edited { entity, slot, change } => {
                _ = self.swap_edit(entity, slot, &change.path, change.undo)
            }
            Step::Rewrote(id, fields) => _ = self.swap_fields(id, fields),
            Step::Embodied(id, body) => {
                self.entity_mut(id).body = body;
                self.refile(id);
            }
            Step::Reseated(id, reseat) => {
                self.body_mut(id).expect("it had a body").reseat = reseat;
                self.refile(id);
            }
            Step::Presence(id, present) => {
                self.body_mut(id).expect("it had a body").present = present;
                self.refile(id);
            }
            Step::Rehomed(id, world) => _ = self.swap_home(id, world),
            Step::Entered(_, undo) => undo(self),
            Step::Timer(number, timer) => _ = self.swap_timer(number, timer.map(|timer| *timer)),
            Step::Request(id, number, old) => _ = self.swap_request(id, number, old.map(|old| *old)),
            Step::Occupancy { sensor, body, was_inside } => _ = self.swap_inside(sensor, body, was_inside),
            Step::Told(..) | Step::Placed(..) => {}
        }
    }
}
