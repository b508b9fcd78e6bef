//! The gateways that a client knows of.

use std::net::SocketAddr;
use std::sync::Arc;

use dee_transport::Trust;

/// A gateway of a world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub address: SocketAddr,
    pub trust: Trust,
}

/// One or more gateways of one world. A client goes on to the next whenever it loses one.
#[derive(Clone, Debug)]
pub struct Gateways {
    servers: Arc<[Server]>,
    first: usize,
}

impl Gateways {
    /// These gateways, starting with the first. `None` if there are none.
    pub fn new(servers: &[Server]) -> Option<Self> {
        (!servers.is_empty()).then(|| Self { servers: servers.into(), first: 0 })
    }

    /// The same gateways, starting so many further on.
    pub fn skipping(&self, count: usize) -> Self {
        Self { servers: self.servers.clone(), first: (self.first + count) % self.count() }
    }

    /// The one that is dialled first.
    pub fn current(&self) -> &Server {
        self.get(0)
    }

    /// The gateway so many after the first.
    pub(crate) fn get(&self, index: usize) -> &Server {
        &self.servers[(self.first + index) % self.count()]
    }

    pub(crate) fn count(&self) -> usize {
        self.servers.len()
    }

    /// Every address, for an error message.
    pub(crate) fn addresses(&self) -> String {
        Vec::from_iter(self.servers.iter().map(|server| server.address.to_string())).join(" or ")
    }
}

impl From<Server> for Gateways {
    fn from(server: Server) -> Self {
        Self { servers: [server].into(), first: 0 }
    }
}
