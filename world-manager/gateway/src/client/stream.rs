//! The way down to one client, and what is waiting to go down all of them.

use bytes::Bytes;
use dee_client_protocol::message::ToClient;
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::wire;

use crate::creatures::CreatureEvent;

/// While more than this is unsent, a client is shown nothing new and its field changes are merged.
const BUSY_BACKLOG_BYTES: usize = 16 << 10;
/// A client with more than this unsent has stopped reading. It is above the largest single message.
const MAX_BACKLOG_BYTES: usize = dee_model::limits::MAX_SERVER_MESSAGE_BYTES + (1 << 20);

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

#[derive(Debug, Default)]
pub(crate) struct Outputs {
    pub(crate) clients: Vec<(ConnectionId, ClientOutput)>,
    pub(crate) creatures: Vec<(EntityId, CreatureEvent)>,
}

/// A client's reliable stream.
#[derive(Debug)]
pub(crate) struct Line {
    pub(crate) connection: ConnectionId,
    /// What the shell last said was unsent.
    pub(crate) backlog_bytes: usize,
    /// What has been queued in this round.
    pub(crate) round_bytes: usize,
    /// How much of the backlog may be assets, which must not keep the game from being shown.
    pub(crate) asset_bytes: usize,
    /// News of others that is waiting for the round.
    news: Vec<Bytes>,
}

impl Line {
    pub(crate) fn new(connection: ConnectionId) -> Self {
        Self { connection, backlog_bytes: 0, round_bytes: 0, asset_bytes: 0, news: Vec::new() }
    }

    pub(crate) fn tell(&mut self, message: &ToClient, outputs: &mut Outputs) {
        self.tell_encoded(wire::encode(message), outputs);
    }

    pub(crate) fn tell_encoded(&mut self, message: Bytes, outputs: &mut Outputs) {
        self.tell_later(message);
        self.flush(outputs);
    }

    /// Keeps a message until the round, or until another must go. In a crowd, news of others comes in nearly every
    /// tick, and a packet costs far more than its bytes. Others are drawn more than a round behind in any case.
    pub(crate) fn tell_later(&mut self, message: Bytes) {
        self.round_bytes += message.len();
        self.news.push(message);
    }

    pub(crate) fn flush(&mut self, outputs: &mut Outputs) {
        outputs.clients.extend(self.news.drain(..).map(|it| (self.connection, ClientOutput::Message(it))));
    }

    pub(crate) fn is_deaf(&self) -> bool {
        self.backlog_bytes > MAX_BACKLOG_BYTES
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.backlog_bytes.saturating_sub(self.asset_bytes) + self.round_bytes > BUSY_BACKLOG_BYTES
    }
}
