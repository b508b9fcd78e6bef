//! What a gateway has queued for clients, for creatures' brains and for zones.

use bytes::Bytes;
use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{InputRun, ToDynamic};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{ConnectionId, EntityId, NodeId};

/// Something for the shell to send to a client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClientOutput {
    /// An encoded [`ToClient`], for the reliable stream.
    Message(Bytes),
    /// A snapshot.
    Datagram(Bytes),
    /// Close the connection with this reason, which is empty if the client asked.
    Close(String),
    /// Close the connection as lost, for this reason, so that the client dials again.
    HangUp(&'static str),
}

/// Something that a creature's brain should know of.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly every event is the large one")]
pub enum CreatureEvent {
    /// The rules have assigned the creature to this node.
    Joined,
    /// This node no longer drives it.
    Left,
    /// What a player would be sent, except for bodies in view. The only signals are other bodies' noises in earshot.
    Message(ToClient),
}

/// The queues that the shell, or the brain node, drains.
#[derive(Debug, Default)]
pub(crate) struct Outputs {
    pub(crate) clients: Vec<(ConnectionId, ClientOutput)>,
    pub(crate) creatures: Vec<(EntityId, CreatureEvent)>,
}

/// Inputs gathered since the last wake, so that each dynamic node gets them in one message.
#[derive(Debug, Default)]
pub(crate) struct InputBatch(Vec<(NodeId, InputRun)>);

impl InputBatch {
    pub(crate) fn push(&mut self, node: NodeId, run: InputRun) {
        self.0.push((node, run));
    }

    pub(crate) fn flush(&mut self, out: &mut Outbox) {
        while let Some(&(node, _)) = self.0.first() {
            let runs = self.0.extract_if(.., |(to, _)| *to == node).map(|(_, run)| run);
            out.send(node, ToDynamic::Inputs(runs.collect()));
        }
    }
}
