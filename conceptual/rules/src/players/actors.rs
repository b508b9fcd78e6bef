//! Which connection acts for which avatar or creature.

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::ToGateway;
use dee_model::ids::EntityId;

use super::creatures::Creatures;
use super::sessions::Sessions;
use crate::link::Link;
use crate::transaction::Journal;

#[derive(Clone, Copy)]
pub(super) struct ActorLinks<'a> {
    sessions: &'a Sessions,
    creatures: &'a Creatures,
}

impl<'a> ActorLinks<'a> {
    pub(super) fn new(sessions: &'a Sessions, creatures: &'a Creatures) -> Self {
        Self { sessions, creatures }
    }

    pub(super) fn actor_on(self, link: Link) -> Option<EntityId> {
        let creature = || Some(EntityId(link.1.0)).filter(|id| self.creatures.link(*id) == Some(link));
        self.sessions.avatar_on(link).or_else(creature)
    }

    pub(super) fn link_of(self, actor: EntityId) -> Option<Link> {
        self.sessions.link_of(actor).or_else(|| self.creatures.link(actor))
    }

    /// Sends an actor's client a message, if it is connected.
    pub(super) fn send(self, journal: &mut Journal, actor: EntityId, message: ToClient) {
        if let Some((gateway, connection)) = self.link_of(actor) {
            journal.reply(gateway, ToGateway::Client(connection, message));
        }
    }
}
