//! Whether to believe what a process says of itself, given the role that its credential proves.

use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};

use crate::args::node_name;

/// The low bits of an id are its role's, so that no node can take the place of another role's on a link.
const ROLE_BITS: u32 = 3;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Refusal {
    #[error("a credential for the {proved} role cannot be used for the {claimed} role")]
    OtherRole { proved: Role, claimed: Role },
    #[error("the {listener} role takes no link from the {dialler} role")]
    NoSuchLink { listener: Role, dialler: Role },
    #[error("the node's id is not one of its role's")]
    ForeignId,
    #[error("only a gateway has an address for players")]
    NoGateway,
    #[error("{0}")]
    BadName(String),
}

/// A fresh id for a process of this role.
pub(crate) fn node_id(role: Role) -> NodeId {
    NodeId(rand::random::<u64>() << ROLE_BITS | role as u64)
}

/// Checks a peer's description of itself against its credential.
pub(super) fn check_peer(peer: &Peer, proved: Role) -> Result<(), Refusal> {
    if peer.role != proved {
        return Err(Refusal::OtherRole { proved, claimed: peer.role });
    }
    if peer.id.0 % (1 << ROLE_BITS) != peer.role as u64 {
        return Err(Refusal::ForeignId);
    }
    if peer.role != Role::Gateway && (peer.play.is_some() || peer.web.is_some() || peer.fingerprint.is_some())
    {
        return Err(Refusal::NoGateway);
    }
    if peer.name.is_empty() { Ok(()) } else { node_name(&peer.name).map(drop).map_err(Refusal::BadName) }
}

/// Checks a peer that has dialled a node whose role is `listener`.
pub(super) fn check_dialler(peer: &Peer, proved: Role, listener: Role) -> Result<(), Refusal> {
    // Any credential opens a link for commands. It carries only those that the credential's role may give.
    check_peer(peer, if peer.role == Role::Operator { Role::Operator } else { proved })?;
    match (peer.role, listener) {
        (dialler, Role::Manager) if dialler != Role::Manager => Ok(()),
        (Role::Gateway | Role::Brain, Role::Conceptual | Role::Dynamic) | (Role::Dynamic, Role::Dynamic) => {
            Ok(())
        }
        (dialler, listener) => Err(Refusal::NoSuchLink { listener, dialler }),
    }
}
