//! One client's reliable stream, and how far behind it is.

use bytes::Bytes;
use dee_client_protocol::download::Chunk;
use dee_client_protocol::message::ToClient;
use dee_model::ids::ConnectionId;
use dee_model::wire;

use crate::output::{ClientOutput, Outputs};
use crate::templates::SLOTS;

/// While more than this is unsent, a client is shown nothing new and its field changes are merged.
const BUSY_BACKLOG_BYTES: usize = 16 << 10;
/// A client with more than this unsent has stopped reading. It is above the largest single message. Such a
/// client is disconnected.
const MAX_BACKLOG_BYTES: usize = dee_client_protocol::limits::MAX_SERVER_MESSAGE_BYTES + (1 << 20);
/// In a busy place, news of far bodies waits for up to this many rounds, to share a packet.
const MAX_ROUNDS_HELD: u8 = 4;

#[derive(Debug)]
pub(super) struct ReliableStream {
    connection: ConnectionId,
    /// What the shell last said was unsent.
    backlog_bytes: usize,
    /// What has been queued in this round.
    round_bytes: usize,
    /// How much of that is news of bodies in view.
    news_bytes: usize,
    /// How much of the backlog may be assets, which must not keep the game from being shown.
    asset_bytes: usize,
    /// Messages that are waiting for the round.
    deferred: Vec<Bytes>,
    /// Once the client has been in a busy place: the generation of the template that it has in each slot.
    templates: Option<Box<[u64; SLOTS]>>,
    /// Shortened messages, which follow the deferred ones.
    patches: Vec<u8>,
    /// The rounds for which those can go on waiting.
    rounds_to_spare: u8,
}

impl ReliableStream {
    pub(super) fn new(connection: ConnectionId) -> Self {
        Self {
            connection,
            backlog_bytes: 0,
            round_bytes: 0,
            news_bytes: 0,
            asset_bytes: 0,
            deferred: Vec::new(),
            templates: None,
            patches: Vec::new(),
            rounds_to_spare: 0,
        }
    }

    pub(super) fn connection(&self) -> ConnectionId {
        self.connection
    }

    pub(super) fn set_backlog(&mut self, unsent_bytes: usize) {
        self.backlog_bytes = unsent_bytes;
    }

    pub(super) fn is_drained(&self) -> bool {
        self.backlog_bytes == 0
    }

    pub(super) fn is_busy(&self) -> bool {
        self.backlog_bytes.saturating_sub(self.asset_bytes) + self.round_bytes > BUSY_BACKLOG_BYTES
    }

    pub(super) fn is_overflowing(&self) -> bool {
        self.backlog_bytes > MAX_BACKLOG_BYTES
    }

    pub(super) fn send(&mut self, message: &ToClient, outputs: &mut Outputs) {
        self.send_encoded(wire::encode(message), outputs);
    }

    pub(super) fn send_encoded(&mut self, message: Bytes, outputs: &mut Outputs) {
        self.defer(message);
        self.flush(outputs);
    }

    /// Keeps a message until the round, or until another must go. In a crowd, news of others comes in nearly every
    /// tick, and a packet costs far more than its bytes. Others are drawn more than a round behind in any case.
    pub(super) fn defer_news(&mut self, message: &Bytes, is_urgent: bool, outputs: &mut Outputs) {
        if is_urgent {
            self.rounds_to_spare = 0;
        }
        let Some((known, short)) =
            self.templates.as_mut().and_then(|known| Some((known, outputs.templates.shorten(message)?)))
        else {
            self.news_bytes += message.len();
            return self.defer(message.clone());
        };
        if std::mem::replace(&mut known[short.slot], short.generation) != short.generation {
            self.defer(short.definition.clone());
        }
        self.round_bytes += short.patch.len();
        self.news_bytes += short.patch.len();
        self.patches.extend_from_slice(short.patch);
    }

    /// From now on, news is shortened, and what is not urgent may wait for a few rounds.
    pub(super) fn economise(&mut self) {
        self.templates.get_or_insert_with(|| Box::new([0; SLOTS]));
    }

    fn defer(&mut self, message: Bytes) {
        self.close_patches();
        self.round_bytes += message.len();
        self.deferred.push(message);
    }

    fn close_patches(&mut self) {
        if !self.patches.is_empty() {
            self.deferred.push(wire::encode(&ToClient::Patched(std::mem::take(&mut self.patches).into())));
        }
    }

    /// Sends part of an asset. `asset_bytes` counts it and the other chunks since the stream was last drained.
    pub(super) fn send_chunk(&mut self, chunk: Chunk, asset_bytes: usize, outputs: &mut Outputs) {
        self.asset_bytes = asset_bytes;
        outputs.clients.push((self.connection, ClientOutput::Message(wire::encode(&ToClient::Chunk(chunk)))));
    }

    /// Returns the bytes of news that were queued in the last round.
    pub(super) fn begin_round(&mut self, outputs: &mut Outputs) -> usize {
        match self.rounds_to_spare.checked_sub(1) {
            Some(left) => self.rounds_to_spare = left,
            None => self.flush(outputs),
        }
        self.round_bytes = 0;
        std::mem::take(&mut self.news_bytes)
    }

    fn flush(&mut self, outputs: &mut Outputs) {
        self.close_patches();
        self.rounds_to_spare = if self.templates.is_some() { MAX_ROUNDS_HELD - 1 } else { 0 };
        outputs
            .clients
            .extend(self.deferred.drain(..).map(|it| (self.connection, ClientOutput::Message(it))));
    }
}
