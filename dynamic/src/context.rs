//! What a node's tiles share: what the node knows of the cluster, and what they want it to send.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::border::{Border, BorderEvent, TileAddress, TileId};
use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId, Term, WorldId, ZoneId};
use dee_model::time::{Tick, Time};
use dee_model::weapon::{Signal, SignalKind};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::body::BodyDefs;
use crate::threads::Threads;
use crate::tiling::tile_of;

/// How long to wait for the manager or a neighbour to answer before asking again.
pub(crate) const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// Chooses which trusted moves to check. It is seeded by the node's id, which is random and unknown to clients.
pub(crate) struct Sampler(Pcg32);

impl Default for Sampler {
    fn default() -> Self {
        Self(Pcg32::seed_from_u64(0))
    }
}

impl Sampler {
    /// True for this share of calls.
    pub(crate) fn chance(&mut self, share: f64) -> bool {
        self.0.random::<f64>() < share
    }
}

/// The tiles that have to do with each of something, so that a change to it need not visit them all.
pub(crate) struct TileIndex<K>(FxHashMap<K, SmallVec<[TileId; 1]>>);

impl<K> Default for TileIndex<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + Hash> TileIndex<K> {
    /// In order.
    pub(crate) fn get(&self, key: &K) -> &[TileId] {
        self.0.get(key).map_or(&[], |tiles| tiles)
    }

    pub(crate) fn insert(&mut self, key: K, tile: TileId) {
        let tiles = self.0.entry(key).or_default();
        if let Err(place) = tiles.binary_search(&tile) {
            tiles.insert(place, tile);
        }
    }

    pub(crate) fn remove(&mut self, key: &K, tile: TileId) {
        let Some(tiles) = self.0.get_mut(key) else { return };
        tiles.retain(|other| *other != tile);
        if tiles.is_empty() {
            self.0.remove(key);
        }
    }

    pub(crate) fn take(&mut self, key: &K) -> SmallVec<[TileId; 1]> {
        self.0.remove(key).unwrap_or_default()
    }
}

#[derive(Default)]
pub(crate) struct NodeContext {
    pub(crate) me: NodeId,
    pub(crate) paced: bool,
    pub(crate) halted: bool,
    pub(crate) threads: Threads,
    pub(crate) now: Time,
    /// The tick to be stepped next, or being stepped.
    pub(crate) tick: Tick,
    pub(crate) term: Term,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) defs: BodyDefs,
    /// Every loaded zone in the cluster.
    pub(crate) zone_map: FxHashMap<ZoneId, NodeId>,
    /// The other dynamic nodes that there is a link to.
    pub(crate) peers: BTreeSet<NodeId>,
    /// The tile of every body that the node owns.
    pub(crate) body_tiles: FxHashMap<EntityId, TileId>,
    /// The tiles that have a copy of each piece of scenery.
    pub(crate) scenery_tiles: TileIndex<EntityId>,
    /// The tiles that each zone's site has confirmed it to.
    pub(crate) confirmed_tiles: TileIndex<ZoneId>,

    /// Bodies that it has been handed since it started.
    pub(crate) handoffs: u64,

    /// The declared worlds in which anyone, on any node, has been armed. Only they keep pose histories.
    pub(crate) armed: BTreeSet<WorldId>,
    pub(crate) sampler: Sampler,

    pub(crate) signals: Vec<Signal>,
    pub(crate) saves: Vec<Save>,
    pub(crate) borders: Vec<(NodeId, Border)>,
    pub(crate) requested_zones: Vec<ZoneId>,
    requested_at: FxHashMap<ZoneId, Time>,
    /// Bodies that gateways may have to be told are gone.
    pub(crate) departed: Vec<(EntityId, Departure)>,
    /// Scenery that gateways may have to be told of, and why it would have gone.
    pub(crate) changed_scenery: BTreeMap<EntityId, Departure>,
    /// Bodies that gateways should hear of before the round ends, because a player's inputs wait on that.
    pub(crate) taken_over: Vec<EntityId>,
}

impl NodeContext {
    pub(crate) fn new(me: NodeId, paced: bool) -> Self {
        Self { me, paced, sampler: Sampler(Pcg32::seed_from_u64(me.0)), ..Self::default() }
    }

    /// Makes every node keep pose histories in a tile's world from now on.
    pub(crate) fn note_armed(&mut self, tile: TileId) {
        if self.armed.insert(tile.world.declared()) {
            self.peers.clone().into_iter().for_each(|peer| self.send_armed(peer, tile.world));
        }
    }

    pub(crate) fn send_armed(&mut self, peer: NodeId, world: WorldId) {
        let (tile, notes) = (TileId { world, x: 0, z: 0 }, vec![BorderEvent::Armed]);
        let (term, version, tick) = (self.term, self.catalog.version, self.tick);
        let message = Border {
            from: tile,
            to: tile,
            term,
            version,
            tick,
            has_awake_bodies: false,
            notes,
            states: Vec::new(),
        };
        self.borders.push((peer, message));
    }

    /// Tells the gateways that watch a body's position of something that it has done.
    pub(crate) fn signal(&mut self, record: &BodyRecord, kind: SignalKind) {
        let (source, world, position) = (record.entity, record.world, record.pose.position);
        self.signals.push(Signal { source, world, position, time: self.now, kind });
    }

    pub(crate) fn tile_of(&self, zone: ZoneId) -> Option<TileId> {
        // An instance's zones are its template's size, and `Catalog::world` would build a name for it.
        Some(tile_of(self.catalog.worlds.get(&zone.world.declared())?, zone))
    }

    pub(crate) fn site_of(&self, zone: ZoneId) -> Option<TileAddress> {
        Some(TileAddress { node: *self.zone_map.get(&zone)?, tile: self.tile_of(zone)? })
    }

    pub(crate) fn is_reachable(&self, site: TileAddress) -> bool {
        site.node == self.me || self.peers.contains(&site.node)
    }

    /// Asks the manager to load a zone, unless it is loaded.
    pub(crate) fn request_zone(&mut self, zone: ZoneId) {
        if !self.zone_map.contains_key(&zone)
            && self.requested_at.get(&zone).is_none_or(|at| *at + RETRY_INTERVAL <= self.now)
        {
            self.requested_at.insert(zone, self.now);
            self.requested_zones.push(zone);
        }
    }

    /// Changes the zone map, and returns the zone's previous node.
    pub(crate) fn assign_zone(&mut self, zone: ZoneId, node: Option<NodeId>) -> Option<NodeId> {
        self.requested_at.remove(&zone);
        match node {
            Some(node) => self.zone_map.insert(zone, node),
            None => self.zone_map.remove(&zone),
        }
    }

    /// The tick that the bodies' present states are the result of.
    pub(crate) fn last_tick(&self) -> Tick {
        Tick(self.tick.0.saturating_sub(1))
    }
}
