//! Judges the records that nodes save, and stores those of real copies along with their events' handlers.

use std::mem;

use dee_cluster_protocol::message::Mail;
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_model::ids::{EntityId, Term};

use super::fallen::way_back;
use crate::Conceptual;
use crate::schedule::Task;
use dee_store::{Kind, RowKey};

/// A body that is saved this far from its last save has not walked there.
const JUMP_M: f64 = 16.0;

impl Conceptual {
    /// Takes in a group of records. Their events are handled in turn afterwards, so handlers see the whole group.
    pub(crate) fn store_saves(&mut self, term: Term, saves: Vec<Save>) {
        saves.into_iter().for_each(|save| self.judge(term, save));
    }

    /// Finishes with a save whose events have been handled.
    pub(super) fn finish_save(&mut self, id: EntityId, inside: &[EntityId], acknowledge: Option<u64>) {
        self.custody.mail.extend(acknowledge.map(|number| (id, Mail::Acknowledge(number))));
        self.match_sensors(id, inside);
        self.rescue(id);
        self.return_if_fallen(id);
    }

    /// Sends a fallen avatar to its world's spawn point, unless the game sees to it.
    pub(super) fn return_if_fallen(&mut self, id: EntityId) {
        let place = way_back(&self.state.borrow(), id);
        if let Some(place) = place {
            self.change(|state| state.set_down(id, place));
        }
    }

    fn judge(&mut self, term: Term, save: Save) {
        let (id, epoch) = (save.record.entity, save.record.epoch);
        let stored = self.state.borrow().body(id).map(|body| body.record.epoch);
        let disowned = self.custody.settled && !self.custody.owned.contains_key(&id);
        match stored {
            Some(_) if !self.state.borrow().can_store(&save.record) => {
                tracing::warn!(entity = %id, "ignored a save whose type, world or pose is impossible");
            }
            Some(stored) if stored.term == epoch.term && epoch < stored => {}
            Some(stored) if stored.term == epoch.term && !disowned => self.accept(term, save),
            _ if save.released => {}
            _ => self.drop_copy(&save.record, stored.is_none()),
        }
    }

    fn accept(&mut self, term: Term, Save { mut record, released }: Save) {
        let id = record.entity;
        let mut state = self.state.borrow_mut();
        let now = state.now;
        let stored = &mut state.body_mut(id).expect("it was judged").record;
        let events = record.events_after(stored.last_event).to_vec();
        let acknowledge = !mem::take(&mut record.events).is_empty();
        // The stored list is what the sensors have been told, which only a handler's call may change.
        let inside = mem::replace(&mut record.inside, mem::take(&mut stored.inside));
        let (jumped, new_copy, applied) =
            (has_jumped(stored, &record), record.epoch != stored.epoch, record.applied);
        let last_event = record.last_event;
        *stored = record;
        state.relocate(id);
        state.retire_requests(id, applied);
        drop(state);

        self.journal.mark_routine(RowKey::of(Kind::Body, id), now);
        if acknowledge || released {
            self.journal.hurry();
        }
        let owned = self.custody.owned.contains_key(&id);
        if released {
            self.custody.owned.remove(&id);
            self.file_scenery(id);
        } else if if owned { new_copy } else { term == self.custody.term } {
            // Mail may have missed a body that was on its way, or whose owner was out of touch.
            self.custody.owned.insert(id, 0);
        }
        if released || new_copy || !owned {
            self.custody.review(id);
        }
        self.accept_steps();
        if jumped {
            self.send_whereabouts(id);
        }
        events.into_iter().for_each(|event| self.backlog.push(id, Task::Event(event)));
        let acknowledge = (acknowledge && !released).then_some(last_event);
        if self.backlog.has_tasks_of(id) {
            self.backlog.push(id, Task::Saved { inside, acknowledge });
        } else {
            self.finish_save(id, &inside, acknowledge);
        }
    }
}

fn has_jumped(before: &BodyRecord, after: &BodyRecord) -> bool {
    let sent = before.applied != after.applied || before.arrival != after.arrival;
    let distance = (after.pose.position - before.pose.position).norm();
    before.world != after.world || distance > if sent { 1.0 } else { JUMP_M }
}
