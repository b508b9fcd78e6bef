//! What the transport needs to know to carry this protocol on links between nodes.

use bytes::Bytes;
use dee_admin_protocol::AdminError;
use dee_model::node::{Peer, Role};
use dee_model::protocol::LinkProtocol;
use dee_model::time::Time;
use dee_model::wire::WireError;

use crate::limits::MAX_NODE_MESSAGE_BYTES;
use crate::message::{Message, ToManager};
use crate::{codec, permissions};

pub struct NodeProtocol;

impl LinkProtocol for NodeProtocol {
    type Message = Message;

    const MAX_MESSAGE_BYTES: usize = MAX_NODE_MESSAGE_BYTES;

    fn encode(message: &Message) -> Bytes {
        codec::encode_message(message)
    }

    fn decode(bytes: &[u8]) -> Result<Message, WireError> {
        codec::decode_message(bytes)
    }

    fn may_send(sender: Role, message: &Message) -> bool {
        permissions::may_send(sender, message)
    }

    /// Only a command gets a reply, since a person may have given it.
    fn refusal(role: Role, message: &Message) -> Option<Message> {
        let Message::Manager(ToManager::Command(number, _)) = message else { return None };
        let reason = format!(
            "a credential for the {role} role cannot give this command; use an operator's, or the cluster secret"
        );
        Some(Message::Operator(*number, Err(AdminError::failed(reason))))
    }

    fn as_roster(message: &Message) -> Option<(&[Peer], Time)> {
        let Message::Roster(peers, time) = message else { return None };
        Some((peers, *time))
    }
}
