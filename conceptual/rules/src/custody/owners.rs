//! Which bodies a node owns, and the messages that are on its way to them.

use std::mem;

use dee_cluster_protocol::message::BodyMessage;
use dee_model::ids::EntityId;
use rustc_hash::FxHashMap;

use crate::state::State;

#[derive(Default)]
pub(super) struct Owners {
    /// Each owned body, with the number of the last request sent to this copy.
    owned: FxHashMap<EntityId, u64>,
    messages: Vec<(EntityId, BodyMessage)>,
}

impl Owners {
    pub(super) fn is_owned(&self, id: EntityId) -> bool {
        self.owned.contains_key(&id)
    }

    /// Notes a new copy, which has been sent nothing.
    pub(super) fn add_copy(&mut self, id: EntityId) {
        self.owned.insert(id, 0);
    }

    /// Says whether it had an owner.
    pub(super) fn release(&mut self, id: EntityId) -> bool {
        self.owned.remove(&id).is_some()
    }

    /// Gives them in no useful order.
    pub(super) fn release_all(&mut self) -> impl Iterator<Item = EntityId> + use<> {
        mem::take(&mut self.owned).into_keys()
    }

    pub(super) fn send(&mut self, id: EntityId, messages: BodyMessage) {
        self.messages.push((id, messages));
    }

    pub(super) fn send_requests(&mut self, state: &State, id: EntityId) {
        let (Some(body), Some(last_sent)) = (state.entities.body(id), self.owned.get_mut(&id)) else {
            return;
        };
        for request in state.requests.after(id, body.record.applied.max(*last_sent)) {
            *last_sent = request.number;
            self.messages.push((id, BodyMessage::Request(request)));
        }
    }

    pub(super) fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub(super) fn take_messages(&mut self) -> Vec<(EntityId, BodyMessage)> {
        mem::take(&mut self.messages)
    }
}
