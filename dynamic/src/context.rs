//! What a node's tiles share: what the node knows, and what they want sent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::border::{Border, Note, Site, TileId};
use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::Save;
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId, Term, WorldId, ZoneId};
use dee_model::time::{Tick, Time};
use dee_model::weapon::Signal;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use rustc_hash::FxHashMap;

use crate::body::def::Forms;
use crate::tiling::tile_of;

/// How long an unanswered question to the manager or a neighbour waits before it is asked again.
pub(crate) const ASK_AGAIN: Duration = Duration::from_millis(500);

/// What chooses the moves to check. It is seeded by the node's id, which is random and unknown to clients.
pub(crate) struct Dice(Pcg32);

impl Default for Dice {
    fn default() -> Self {
        Self(Pcg32::seed_from_u64(0))
    }
}

impl Dice {
    /// True for this share of calls.
    pub(crate) fn chance(&mut self, share: f64) -> bool {
        self.0.random::<f64>() < share
    }
}

#[derive(Default)]
pub(crate) struct Context {
    pub(crate) me: NodeId,
    pub(crate) paced: bool,
    pub(crate) halted: bool,
    pub(crate) now: Time,
    /// The tick to be stepped next, or being stepped.
    pub(crate) tick: Tick,
    pub(crate) term: Term,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) forms: Forms,
    /// Every loaded zone in the cluster.
    pub(crate) map: FxHashMap<ZoneId, NodeId>,
    /// The other dynamic nodes that there is a link to.
    pub(crate) peers: BTreeSet<NodeId>,
    /// The tile of every body that the node owns.
    pub(crate) homes: FxHashMap<EntityId, TileId>,

    /// Bodies that it has been handed since it started.
    pub(crate) handoffs: u64,

    /// The declared worlds in which anyone, on any node, has been armed. Only they keep trails.
    pub(crate) armed: BTreeSet<WorldId>,
    pub(crate) dice: Dice,

    pub(crate) signals: Vec<Signal>,
    pub(crate) saves: Vec<Save>,
    pub(crate) borders: Vec<(NodeId, Border)>,
    pub(crate) needs: Vec<ZoneId>,
    needed_at: FxHashMap<ZoneId, Time>,
    /// Bodies that gateways may have to be told are gone.
    pub(crate) departed: Vec<(EntityId, Departure)>,
    /// Scenery that gateways may have to be told of, and why it would have gone.
    pub(crate) scenery_news: BTreeMap<EntityId, Departure>,
    /// Whether gateways should hear before the round ends, because a player's inputs wait on it.
    pub(crate) publish_now: bool,
}

impl Context {
    pub(crate) fn new(me: NodeId, paced: bool) -> Self {
        Self { me, paced, dice: Dice(Pcg32::seed_from_u64(me.0)), ..Self::default() }
    }

    /// Has every node keep trails in a tile's world from now on.
    pub(crate) fn note_armed(&mut self, tile: TileId) {
        if self.armed.insert(tile.world.declared()) {
            self.peers.clone().into_iter().for_each(|peer| self.tell_armed(peer, tile.world));
        }
    }

    pub(crate) fn tell_armed(&mut self, peer: NodeId, world: WorldId) {
        let (tile, notes) = (TileId { world, x: 0, z: 0 }, vec![Note::Armed]);
        let (term, version, tick) = (self.term, self.catalog.version, self.tick);
        let message =
            Border { from: tile, to: tile, term, version, tick, lively: false, notes, states: Vec::new() };
        self.borders.push((peer, message));
    }

    pub(crate) fn tile_of(&self, zone: ZoneId) -> Option<TileId> {
        // An instance's zones are its template's size, and `Catalog::world` would build a name for it.
        Some(tile_of(self.catalog.worlds.get(&zone.world.declared())?, zone))
    }

    pub(crate) fn site_of(&self, zone: ZoneId) -> Option<Site> {
        Some(Site { node: *self.map.get(&zone)?, tile: self.tile_of(zone)? })
    }

    pub(crate) fn reaches(&self, site: Site) -> bool {
        site.node == self.me || self.peers.contains(&site.node)
    }

    /// Asks for a zone to be loaded, unless it is.
    pub(crate) fn need(&mut self, zone: ZoneId) {
        if !self.map.contains_key(&zone)
            && self.needed_at.get(&zone).is_none_or(|at| *at + ASK_AGAIN <= self.now)
        {
            self.needed_at.insert(zone, self.now);
            self.needs.push(zone);
        }
    }

    /// Changes the map, and gives the zone's last node.
    pub(crate) fn place(&mut self, zone: ZoneId, node: Option<NodeId>) -> Option<NodeId> {
        self.needed_at.remove(&zone);
        match node {
            Some(node) => self.map.insert(zone, node),
            None => self.map.remove(&zone),
        }
    }

    /// The tick that the bodies' present states are the result of.
    pub(crate) fn last_tick(&self) -> Tick {
        Tick(self.tick.0.saturating_sub(1))
    }
}
