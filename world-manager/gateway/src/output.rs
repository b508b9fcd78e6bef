//! What a gateway has queued for clients, for creatures' brains and for zones.

use bytes::{Bytes, BytesMut};
use dee_client_protocol::limits::MAX_DATAGRAM_BYTES;
use dee_client_protocol::message::ToClient;
use dee_client_protocol::snapshot::SnapshotWriter;
use dee_cluster_protocol::message::{InputRun, ToDynamic};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{ConnectionId, EntityId, NodeId};

use crate::templates::SharedTemplates;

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
    pub(crate) templates: SharedTemplates,
    snapshots: BytesMut,
}

impl Outputs {
    /// Returns the datagram's length. Snapshots are dropped as soon as they are sent, so they share allocations.
    pub(crate) fn send_snapshot(&mut self, connection: ConnectionId, snapshot: SnapshotWriter) -> usize {
        if self.snapshots.capacity() < MAX_DATAGRAM_BYTES {
            self.snapshots.reserve(64 * MAX_DATAGRAM_BYTES);
        }
        let datagram = snapshot.finish_in(&mut self.snapshots);
        let bytes = datagram.len();
        self.clients.push((connection, ClientOutput::Datagram(datagram)));
        bytes
    }
}

/// Inputs gathered since the last wake, so that each dynamic node gets them in one message.
#[derive(Debug, Default)]
pub(crate) struct InputBatch {
    runs: Vec<(NodeId, InputRun)>,
    /// Characters whose state is no longer wanted from these nodes.
    unfollowed: Vec<(NodeId, EntityId)>,
}

impl InputBatch {
    pub(crate) fn push(&mut self, node: NodeId, run: InputRun) {
        self.unfollowed.retain(|it| *it != (node, run.entity));
        self.runs.push((node, run));
    }

    pub(crate) fn unfollow(&mut self, node: NodeId, entity: EntityId) {
        self.unfollowed.push((node, entity));
    }

    pub(crate) fn flush(&mut self, out: &mut Outbox) {
        while let Some(&(node, _)) = self.runs.first() {
            let runs = self.runs.extract_if(.., |(to, _)| *to == node).map(|(_, run)| run);
            out.send(node, ToDynamic::Inputs(runs.collect()));
        }
        self.unfollowed.drain(..).for_each(|(node, entity)| out.send(node, ToDynamic::Unfollow(entity)));
    }
}
