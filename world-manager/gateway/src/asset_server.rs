//! Sends assets and colliders to clients in their connections' idle moments, each client in turn.

use std::collections::{BTreeSet, VecDeque};

use bytes::Bytes;
use dee_client_protocol::download::Fetch;
use dee_cluster_protocol::role::Outbox;
use dee_model::asset::Hash;
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, NodeId};
use dee_model::time::Tick;

use crate::asset_cache::AssetCache;
use crate::client::Client;
use crate::clients::Clients;
use crate::error::ClientError;
use crate::output::Outputs;

/// What all clients together are sent in a tick, so that a crowd of newcomers leaves time for play. Other
/// fetches wait for a later tick.
const MAX_TICK_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct AssetServer {
    cache: AssetCache,
    /// The theme's assets, which a visitor to the title screen may fetch.
    public: BTreeSet<Hash>,
    /// The clients with fetches waiting, in the order that they are next served.
    queue: VecDeque<ConnectionId>,
    served_at: Tick,
}

impl AssetServer {
    pub(crate) fn next_wake(&self) -> Option<Tick> {
        (!self.queue.is_empty()).then(|| self.served_at + 1)
    }

    pub(crate) fn set_catalog(&mut self, catalog: &Catalog) {
        self.cache.set_catalog(catalog);
        self.public =
            catalog.theme.assets().filter_map(|name| Some(catalog.assets.get(name)?.hash)).collect();
    }

    pub(crate) fn rules_lost(&mut self) {
        self.cache.forget_requests();
    }

    /// Takes an asset from the rules.
    pub(crate) fn store(&mut self, hash: Hash, bytes: Bytes) {
        self.cache.store(self.served_at, hash, bytes);
    }

    pub(crate) fn fetch(&mut self, client: &mut Client, fetch: Fetch) -> Result<(), ClientError> {
        let was_queued = client.feed().has_fetches();
        client.queue_fetch(fetch, self.cache.length(fetch.hash), self.public.contains(&fetch.hash))?;
        self.queue.extend((!was_queued).then_some(client.connection()));
        Ok(())
    }

    /// Gives the waiting clients a turn each, once a tick.
    pub(crate) fn serve(
        &mut self,
        tick: Tick,
        clients: &mut Clients,
        rules: Option<NodeId>,
        outputs: &mut Outputs,
        out: &mut Outbox,
    ) {
        if std::mem::replace(&mut self.served_at, tick) == tick {
            return;
        }
        let mut cost_bytes = 0;
        for _ in 0..self.queue.len() {
            let Some(connection) = self.queue.pop_front_if(|_| cost_bytes < MAX_TICK_BYTES) else { break };
            let Some(client) = clients.by_connection(connection) else { continue };
            cost_bytes +=
                client.feed_mut().serve_fetches(|fetch| self.cache.read(tick, fetch, rules, out), outputs);
            self.queue.extend(client.feed().has_fetches().then_some(connection));
        }
    }
}
