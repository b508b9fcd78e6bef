//! Which bodies a node owns, and the mail that is on its way to them.

use std::collections::BTreeMap;
use std::mem;

use dee_cluster_protocol::message::BodyMessage;
use dee_model::ids::EntityId;

use crate::state::State;

#[derive(Default)]
pub(super) struct Owners {
    /// Each owned body, with the number of the last request mailed to this copy.
    owned: BTreeMap<EntityId, u64>,
    mail: Vec<(EntityId, BodyMessage)>,
}

impl Owners {
    pub(super) fn is_owned(&self, id: EntityId) -> bool {
        self.owned.contains_key(&id)
    }

    /// Notes a new copy, which has been mailed nothing.
    pub(super) fn add_copy(&mut self, id: EntityId) {
        self.owned.insert(id, 0);
    }

    /// Says whether it had an owner.
    pub(super) fn release(&mut self, id: EntityId) -> bool {
        self.owned.remove(&id).is_some()
    }

    pub(super) fn release_all(&mut self) -> impl Iterator<Item = EntityId> + use<> {
        mem::take(&mut self.owned).into_keys()
    }

    pub(super) fn post(&mut self, id: EntityId, mail: BodyMessage) {
        self.mail.push((id, mail));
    }

    pub(super) fn mail_requests(&mut self, state: &State, id: EntityId) {
        let (Some(body), Some(mailed)) = (state.entities.body(id), self.owned.get_mut(&id)) else { return };
        for request in state.requests.after(id, body.record.applied.max(*mailed)) {
            *mailed = request.number;
            self.mail.push((id, BodyMessage::Request(request)));
        }
    }

    pub(super) fn has_mail(&self) -> bool {
        !self.mail.is_empty()
    }

    pub(super) fn take_mail(&mut self) -> Vec<(EntityId, BodyMessage)> {
        mem::take(&mut self.mail)
    }
}
