//! The gateways that a client knows of, and which of them it is using.

use std::net::SocketAddr;
use std::sync::Arc;

use dee_transport::Trust;

/// A gateway of a world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    /// Where it listens.
    pub address: SocketAddr,
    /// How it is recognised.
    pub trust: Trust,
}

/// One or more gateways of one world. A client goes on to the next whenever it loses one.
#[derive(Clone, Debug)]
pub struct Gateways {
    servers: Arc<[Server]>,
    current: usize,
}

impl Gateways {
    /// These gateways, starting with the first; nothing if there are none.
    pub fn new(servers: &[Server]) -> Option<Self> {
        (!servers.is_empty()).then(|| Self { servers: servers.into(), current: 0 })
    }

    /// The same gateways, starting so many further on.
    pub fn skipping(&self, count: usize) -> Self {
        Self { servers: self.servers.clone(), current: (self.current + count) % self.count() }
    }

    /// The one in use, or next to be dialled.
    pub fn current(&self) -> &Server {
        &self.servers[self.current]
    }

    pub(crate) fn count(&self) -> usize {
        self.servers.len()
    }

    /// Every address, for a message.
    pub(crate) fn addresses(&self) -> String {
        Vec::from_iter(self.servers.iter().map(|server| server.address.to_string())).join(" or ")
    }
}

impl From<Server> for Gateways {
    fn from(server: Server) -> Self {
        Self { servers: [server].into(), current: 0 }
    }
}
