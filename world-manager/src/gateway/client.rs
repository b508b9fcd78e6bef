//! What a gateway keeps for one client, and the line that it sends down.

use std::collections::VecDeque;

use bytes::Bytes;
use dee_protocol::client::{Act, Hello, ToClient};
use dee_protocol::ids::{ConnectionId, EntityId, WorldId};
use dee_protocol::message::Reach;
use dee_protocol::space::Vector;
use dee_protocol::time::Time;
use dee_protocol::wire;

use super::allowance::Allowance;
use super::steering::Helm;
use super::view::View;
use super::watch::Post;

const VERBS_PER_SECOND: u32 = 30;
const MESSAGES_PER_SECOND: u32 = 500;
const DATAGRAMS_PER_SECOND: u32 = 120;
/// While more than this is unsent, a client is shown nothing new and its field changes are merged.
const BUSY_BACKLOG_BYTES: usize = 16 << 10;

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
pub(super) struct Outputs(Vec<(ConnectionId, ClientOutput)>);

impl Outputs {
    pub(super) fn push(&mut self, connection: ConnectionId, output: ClientOutput) {
        self.0.push((connection, output));
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = (ConnectionId, ClientOutput)> {
        self.0.drain(..)
    }
}

/// A client's reliable stream.
#[derive(Debug)]
pub(super) struct Line {
    pub(super) connection: ConnectionId,
    /// What the shell last said was unsent.
    pub(super) backlog_bytes: usize,
    /// What has been queued in this round.
    pub(super) round_bytes: usize,
}

impl Line {
    pub(super) fn tell(&mut self, message: &ToClient, outputs: &mut Outputs) {
        self.tell_encoded(wire::encode(message), outputs);
    }

    pub(super) fn tell_encoded(&mut self, message: Bytes, outputs: &mut Outputs) {
        self.round_bytes += message.len();
        outputs.push(self.connection, ClientOutput::Message(message));
    }

    pub(super) fn is_busy(&self) -> bool {
        self.backlog_bytes + self.round_bytes > BUSY_BACKLOG_BYTES
    }
}

#[derive(Debug)]
pub(super) struct Client {
    pub(super) line: Line,
    pub(super) hello: Hello,
    /// Known once the rules have let it in.
    pub(super) avatar: Option<EntityId>,
    /// Whether the rules have let it in on the present link to them.
    pub(super) admitted: bool,
    /// Verbs with no reply yet, to send again if the rules restart.
    pub(super) unanswered: VecDeque<(Act, Option<Reach>)>,
    /// Where the rules last said that the avatar is, and when.
    pub(super) hint: Option<(Time, WorldId, Vector)>,
    pub(super) post: Option<Post>,
    pub(super) view: View,
    pub(super) helm: Helm,
    pub(super) overlay: bool,
    pub(super) verbs: Allowance,
    pub(super) messages: Allowance,
    pub(super) datagrams: Allowance,
}

impl Client {
    pub(super) fn new(connection: ConnectionId, hello: Hello) -> Self {
        Self {
            line: Line { connection, backlog_bytes: 0, round_bytes: 0 },
            hello,
            avatar: None,
            admitted: false,
            unanswered: VecDeque::new(),
            hint: None,
            post: None,
            view: View::default(),
            helm: Helm::default(),
            overlay: false,
            verbs: Allowance::new(VERBS_PER_SECOND, 2 * VERBS_PER_SECOND),
            messages: Allowance::new(MESSAGES_PER_SECOND, 4 * MESSAGES_PER_SECOND),
            datagrams: Allowance::new(DATAGRAMS_PER_SECOND, DATAGRAMS_PER_SECOND),
        }
    }
}
