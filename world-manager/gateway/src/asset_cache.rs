//! Assets and colliders for clients: fetched once from the rules, cached, and sent in the line's idle moments.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use dee_client_protocol::download::{Chunk, Fetch, MAX_CHUNK_BYTES, MAX_FETCH_WINDOW_BYTES};
use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{ToConceptual, Violation};
use dee_cluster_protocol::role::Outbox;
use dee_model::asset::{Hash, MAX_ASSET_BYTES};
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, NodeId};
use dee_model::mesh::Mesh;
use dee_model::time::Tick;
use dee_model::wire;

use crate::client::Client;
use crate::client::stream::Outputs;
use crate::{ClientOutput, Gateway};

/// Past it, what has gone longest unused is dropped, and fetched again if it is wanted.
const MAX_CACHE_BYTES: u64 = 256 << 20;
/// What the rules may have been asked for and not yet have sent.
const MAX_REQUESTED_BYTES: u64 = MAX_ASSET_BYTES as u64;
/// Fetches that one client may have unanswered, however small.
const MAX_WAITING_FETCHES: usize = 4096;
/// What all clients together are sent in a tick, so that a crowd of newcomers leaves time for play.
const MAX_TICK_BYTES: usize = 1 << 20;
/// What answering a fetch is counted as, besides its bytes.
const CHUNK_COST_BYTES: usize = 256;

/// One client's unanswered fetches.
#[derive(Debug, Default)]
pub(crate) struct Fetches {
    waiting: VecDeque<Fetch>,
    bytes: u64,
}

#[derive(Debug)]
enum Source {
    Rules,
    Requested,
    /// It is a collider, whose triangles came in the catalog.
    Collider(Mesh),
}

#[derive(Debug)]
struct Listed {
    length: u32,
    source: Source,
    /// Its bytes, and when they were last used. They are empty if the rules no longer have them.
    cached: Option<(Bytes, Tick)>,
}

#[derive(Debug, Default)]
pub(crate) struct Assets {
    listed: BTreeMap<Hash, Listed>,
    cached_bytes: u64,
    requested_bytes: u64,
    /// The clients with fetches waiting, in the order that they are next served.
    queue: VecDeque<ConnectionId>,
    served_at: Tick,
}

impl Assets {
    pub(crate) fn next_turn(&self) -> Option<Tick> {
        (!self.queue.is_empty()).then(|| self.served_at + 1)
    }

    pub(crate) fn set_catalog(&mut self, catalog: &Catalog) {
        let mut before = std::mem::take(&mut self.listed);
        let files = catalog.assets.values().map(|asset| (asset.hash, asset.bytes, Source::Rules));
        let colliders = catalog.meshes().map(|mesh| (mesh.hash, mesh.bytes, Source::Collider(mesh.clone())));
        for (hash, length, source) in files.chain(colliders) {
            let cached =
                before.remove(&hash).and_then(|old| old.cached).filter(|(bytes, _)| !bytes.is_empty());
            self.listed.entry(hash).or_insert(Listed { length, source, cached });
        }
        let cached = self.listed.values().filter_map(|listed| listed.cached.as_ref());
        self.cached_bytes = cached.map(|(bytes, _)| bytes.len() as u64).sum();
        self.requested_bytes = 0;
    }

    /// The rules have gone, and will not answer.
    pub(crate) fn forget_requests(&mut self) {
        let requested = self.listed.values_mut().filter(|listed| matches!(listed.source, Source::Requested));
        requested.for_each(|listed| listed.source = Source::Rules);
        self.requested_bytes = 0;
    }

    pub(crate) fn store(&mut self, hash: Hash, bytes: Bytes) {
        let Some(listed) = self.listed.get_mut(&hash).filter(|listed| listed.cached.is_none()) else {
            return;
        };
        if matches!(listed.source, Source::Requested) {
            listed.source = Source::Rules;
            self.requested_bytes -= u64::from(listed.length);
        }
        self.cached_bytes += bytes.len() as u64;
        listed.cached = Some((bytes, self.served_at + 1));
        while self.cached_bytes > MAX_CACHE_BYTES {
            let cached = self.listed.values_mut().map(|listed| &mut listed.cached).filter(|it| it.is_some());
            let stalest = cached.min_by_key(|cached| cached.as_ref().map(|(_, used)| *used));
            self.cached_bytes -= stalest.and_then(Option::take).expect("bytes are cached").0.len() as u64;
        }
    }

    /// The bytes that answer a fetch, or nothing until the rules have sent them.
    fn read(&mut self, fetch: Fetch, rules: Option<NodeId>, out: &mut Outbox) -> Option<Bytes> {
        let Some(listed) = self.listed.get_mut(&fetch.hash) else { return Some(Bytes::new()) };
        match (&mut listed.cached, &listed.source, rules) {
            (Some((bytes, used)), ..) => {
                *used = self.served_at;
                let within = |offset: u32| bytes.len().min(offset as usize);
                return Some(
                    bytes.slice(within(fetch.offset)..within(fetch.offset.saturating_add(fetch.bytes))),
                );
            }
            (None, Source::Collider(mesh), _) => {
                let bytes = mesh.triangles.as_ref().map(wire::encode).unwrap_or_default();
                self.store(fetch.hash, bytes);
            }
            (None, Source::Rules, Some(rules)) if self.requested_bytes < MAX_REQUESTED_BYTES => {
                listed.source = Source::Requested;
                self.requested_bytes += u64::from(listed.length);
                out.send(rules, ToConceptual::Asset(fetch.hash));
            }
            _ => {}
        }
        None
    }

    /// Answers a client's next fetches, if all that it was sent before has gone. Returns what that cost.
    fn serve(
        &mut self,
        client: &mut Client,
        rules: Option<NodeId>,
        outputs: &mut Outputs,
        out: &mut Outbox,
    ) -> usize {
        let mut cost_bytes = 0;
        while client.line.backlog_bytes == 0
            && cost_bytes < MAX_CHUNK_BYTES as usize
            && let Some(&fetch) = client.fetches.waiting.front()
            && let Some(bytes) = self.read(fetch, rules, out)
        {
            client.fetches.waiting.pop_front();
            client.fetches.bytes -= u64::from(fetch.bytes);
            cost_bytes += bytes.len() + CHUNK_COST_BYTES;
            client.line.asset_bytes = cost_bytes;
            let chunk = ToClient::Chunk(Chunk { hash: fetch.hash, offset: fetch.offset, bytes });
            outputs.clients.push((client.line.connection, ClientOutput::Message(wire::encode(&chunk))));
        }
        cost_bytes
    }
}

impl Gateway {
    /// A hash that is not in the catalog is no offence, since content may just have changed.
    pub(crate) fn fetch(&mut self, connection: ConnectionId, fetch: Fetch, out: &mut Outbox) {
        let Some(client) = self.clients.on(connection) else { return };
        let fetches = &mut client.fetches;
        fetches.bytes += u64::from(fetch.bytes);
        let length = self.assets.listed.get(&fetch.hash).map(|listed| listed.length);
        let (violation, reason) = if client.avatar.is_none() {
            (Violation::Probing, "a client must be let in before it fetches")
        } else if fetch.bytes > MAX_CHUNK_BYTES || length.is_some_and(|length| fetch.offset > length) {
            (Violation::Probing, "a fetch is too long, or begins past the end of its asset")
        } else if fetches.bytes > MAX_FETCH_WINDOW_BYTES.into()
            || fetches.waiting.len() == MAX_WAITING_FETCHES
        {
            (Violation::Flooding, "too many fetches are unanswered")
        } else {
            self.assets.queue.extend(fetches.waiting.is_empty().then_some(connection));
            return fetches.waiting.push_back(fetch);
        };
        self.accuse(connection, violation, out);
        self.close(connection, reason.to_owned(), out);
    }

    /// Gives the waiting clients a turn each, once a tick.
    pub(crate) fn serve_assets(&mut self, tick: Tick, out: &mut Outbox) {
        if std::mem::replace(&mut self.assets.served_at, tick) == tick {
            return;
        }
        let (rules, mut cost_bytes) = (self.ready_rules(), 0);
        for _ in 0..self.assets.queue.len() {
            let Some(connection) = self.assets.queue.pop_front_if(|_| cost_bytes < MAX_TICK_BYTES) else {
                break;
            };
            let Some(client) = self.clients.on(connection) else { continue };
            cost_bytes += self.assets.serve(client, rules, &mut self.outputs, out);
            self.assets.queue.extend((!client.fetches.waiting.is_empty()).then_some(connection));
        }
    }
}
