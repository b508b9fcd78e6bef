//! The processes of a cluster: their roles and addresses.

use core::net::SocketAddr;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::ids::NodeId;

/// What a process does in a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Places zones and routes to bodies.
    Manager,
    /// Runs the rules and owns the store.
    Conceptual,
    /// Runs the physics of some zones.
    Dynamic,
    /// Holds clients' connections.
    Gateway,
    /// Runs creatures. To other nodes it is a gateway whose clients are those creatures.
    Brain,
    /// A command such as `dee status`, which talks only to the manager.
    Operator,
}

impl Role {
    /// Whether it sends characters' inputs and watches zones for them.
    pub fn has_clients(self) -> bool {
        matches!(self, Self::Gateway | Self::Brain)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Manager => "manager",
            Self::Conceptual => "conceptual",
            Self::Dynamic => "dynamic",
            Self::Gateway => "gateway",
            Self::Brain => "brain",
            Self::Operator => "operator",
        })
    }
}

/// A node as its peers know it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Peer {
    /// A restarted process has a new id.
    pub id: NodeId,
    pub name: String,
    pub role: Role,
    /// Its process id on its own host.
    pub pid: u32,
    /// Where other nodes reach it.
    pub address: Option<SocketAddr>,
    /// Where players reach it, if it is a gateway.
    pub play: Option<SocketAddr>,
    /// The fingerprint of the certificate that it shows to players, if it is a gateway.
    pub fingerprint: Option<Fingerprint>,
    /// Where it serves HTTP, if it does.
    pub http: Option<SocketAddr>,
    /// Where it serves players over HTTP, if it is a gateway.
    pub web: Option<WebAddress>,
}

/// A gateway's HTTP port for players. It displays as a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WebAddress {
    pub address: SocketAddr,
    pub tls: bool,
}

impl fmt::Display for WebAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}/", if self.tls { "https" } else { "http" }, self.address)
    }
}

impl Peer {
    /// A node with no process or addresses of its own, as in a simulation.
    pub fn new(id: NodeId, name: &str, role: Role) -> Self {
        Self {
            id,
            name: name.to_owned(),
            role,
            pid: 0,
            address: None,
            play: None,
            fingerprint: None,
            http: None,
            web: None,
        }
    }

    /// Whether this node opens a link to `other`. Every node also opens one to the manager.
    pub fn dials(&self, other: &Self) -> bool {
        match (self.role, other.role) {
            (Role::Gateway | Role::Brain, Role::Conceptual | Role::Dynamic) => true,
            (Role::Dynamic, Role::Dynamic) => self.id < other.id,
            _ => false,
        }
    }
}
