//! Creatures: the clients of the gateway inside a brain node.
//!
//! A creature has no connection, view or snapshots. It reads the mirror through [`Sight`](super::Sight), and what
//! it does takes the same path, with the same checks, as what a player does.

use dee_client_protocol::message::{FromClient, ToClient};
use dee_cluster_protocol::message::InputRun;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{ConnectionId, EntityId, NodeId, WorldId};
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};

use crate::Gateway;
use crate::client::Mind;
use crate::client::inputs::Helm;

/// Inputs that a creature may have waiting. Past it, a slow zone slows the creature and does not make it late.
const MAX_UNAPPLIED: usize = 4 * TICKS_PER_ROUND as usize;

/// Something that a creature's brain should know of.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly every event is the large one")]
pub enum CreatureEvent {
    /// It is this node's to drive.
    Joined,
    /// It no longer is.
    Left,
    /// What a player would be sent, except for bodies in view. The only signals are other bodies' noises in earshot.
    Told(ToClient),
}

/// The input that a creature holds, which stands in for a client's datagrams.
#[derive(Debug, Default)]
pub(crate) struct Strings {
    input: Input,
    /// The input that was last sent, and when.
    last: (Input, Tick),
}

impl Strings {
    /// Makes this round's inputs. A creature at rest needs none.
    pub(crate) fn pull(
        &mut self,
        now: Time,
        creature: EntityId,
        helm: &mut Helm,
    ) -> Option<(NodeId, InputRun)> {
        let (before, since) = std::mem::replace(&mut self.last, (self.input, now.tick()));
        let count = if self.input != Input::default() || helm.steering()?.walker.momentum != Vector::zeros() {
            now.tick().since(since).min(2 * TICKS_PER_ROUND) as usize
        } else {
            // One idle input tells the zone not to wait for more.
            usize::from(before != self.input)
        };
        let room = MAX_UNAPPLIED.saturating_sub(helm.unapplied().len());
        helm.make(creature, self.input, count.min(room))
    }
}

fn connection_of(creature: EntityId) -> ConnectionId {
    ConnectionId(creature.0)
}

impl Gateway {
    /// Takes what creatures' brains should know of, in order.
    pub fn drain_creatures(&mut self) -> impl Iterator<Item = (EntityId, CreatureEvent)> {
        self.outputs.creatures.drain(..)
    }

    /// Sets what a creature does with every tick from the next round on.
    pub fn set_input(&mut self, creature: EntityId, input: Input) {
        if let Some(Mind::Creature(strings)) = self.clients.of_mut(creature).map(|client| &mut client.mind) {
            strings.input = input;
        }
    }

    /// Says for a creature what a client would.
    pub fn creature_message(&mut self, now: Time, creature: EntityId, message: FromClient, out: &mut Outbox) {
        self.client_message(now, connection_of(creature), message, out);
    }

    pub(crate) fn adopt(&mut self, now: Time, creature: EntityId, world: WorldId, position: Vector) {
        let connection = connection_of(creature);
        if self.clients.on(connection).is_none() {
            self.clients.add(connection, Mind::Creature(Strings::default()));
            self.clients.embody(connection, creature);
            self.outputs.creatures.push((creature, CreatureEvent::Joined));
            self.take_helm(creature);
        }
        if let Some(client) = self.clients.on(connection) {
            (client.admitted, client.hint) = (true, Some((now, world, position)));
        }
    }

    pub(crate) fn retire(&mut self, creature: EntityId, out: &mut Outbox) {
        self.forget(connection_of(creature), false, out);
    }
}
