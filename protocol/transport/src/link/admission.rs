//! Checks what a process says of itself against the role that its credential proves.

use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};

/// The low bits of an id are its role's, so that no node can take the place of another role's on a link.
const ROLE_BITS: u32 = 3;
const MAX_NODE_NAME_CHARS: usize = 253;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum AdmissionError {
    #[error("a credential for the {proved} role cannot be used for the {claimed} role")]
    OtherRole { proved: Role, claimed: Role },
    #[error("the {listener} role takes no link from the {dialler} role")]
    NoSuchLink { listener: Role, dialler: Role },
    #[error("the node's id is not one of its role's")]
    ForeignId,
    #[error("only a gateway has an address for players")]
    NoGateway,
    #[error(transparent)]
    BadName(#[from] InvalidNodeName),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("a node's name is 1 to {MAX_NODE_NAME_CHARS} letters, digits, `-`, `_` or `.`, and not `auto`")]
pub struct InvalidNodeName;

/// Names go into metrics' labels, and `auto` means no node to `dee move-zone`.
pub fn check_node_name(name: &str) -> Result<(), InvalidNodeName> {
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
    let is_valid = is_plain && (1..=MAX_NODE_NAME_CHARS).contains(&name.len()) && name != "auto";
    is_valid.then_some(()).ok_or(InvalidNodeName)
}

pub fn random_node_id(role: Role) -> NodeId {
    NodeId(rand::random::<u64>() << ROLE_BITS | role as u64)
}

/// Checks a peer's description of itself against its credential.
pub(super) fn check_peer(peer: &Peer, proved: Role) -> Result<(), AdmissionError> {
    if peer.role != proved {
        return Err(AdmissionError::OtherRole { proved, claimed: peer.role });
    }
    if peer.id.0 % (1 << ROLE_BITS) != peer.role as u64 {
        return Err(AdmissionError::ForeignId);
    }
    if peer.role != Role::Gateway && (peer.play.is_some() || peer.web.is_some() || peer.fingerprint.is_some())
    {
        return Err(AdmissionError::NoGateway);
    }
    if peer.name.is_empty() { Ok(()) } else { Ok(check_node_name(&peer.name)?) }
}

/// Checks a peer that has dialled a node whose role is `listener`.
pub(super) fn check_dialler(peer: &Peer, proved: Role, listener: Role) -> Result<(), AdmissionError> {
    // Any credential opens a link for commands. It carries only those that the credential's role may give.
    check_peer(peer, if peer.role == Role::Operator { Role::Operator } else { proved })?;
    match (peer.role, listener) {
        (dialler, Role::Manager) if dialler != Role::Manager => Ok(()),
        (Role::Gateway | Role::Brain, Role::Conceptual | Role::Dynamic) | (Role::Dynamic, Role::Dynamic) => {
            Ok(())
        }
        (dialler, listener) => Err(AdmissionError::NoSuchLink { listener, dialler }),
    }
}
