//! What a protocol tells the transport about itself, so that neither crate depends on the other.

use bytes::Bytes;

use crate::node::{Peer, Role};
use crate::time::Time;
use crate::wire::WireError;

/// The version and size limits of connections between clients and a server.
#[derive(Clone, Copy, Debug)]
pub struct ConnectionProtocol {
    /// Sent in the preamble. A peer with another version is refused.
    pub version: u32,
    pub max_client_message_bytes: usize,
    pub max_server_message_bytes: usize,
    pub max_datagram_bytes: usize,
}

/// The messages on links between nodes.
pub trait LinkProtocol {
    type Message;

    const MAX_MESSAGE_BYTES: usize;

    fn encode(message: &Self::Message) -> Bytes;

    fn decode(bytes: &[u8]) -> Result<Self::Message, WireError>;

    /// Whether a peer with this role's credential may send the message.
    fn may_send(sender: Role, message: &Self::Message) -> bool;

    /// The reply to a message that `sender` may not send. If there is none, the link is closed.
    fn refusal(sender: Role, message: &Self::Message) -> Option<Self::Message>;

    /// The cluster's nodes and the manager's time, if the message is a roster.
    fn as_roster(message: &Self::Message) -> Option<(&[Peer], Time)>;
}
