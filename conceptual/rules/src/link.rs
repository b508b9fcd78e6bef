//! How the rules name a client.

use dee_model::ids::{ConnectionId, NodeId};

/// A client's connection, and the gateway that holds it.
pub(crate) type Link = (NodeId, ConnectionId);
