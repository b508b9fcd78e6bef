//! What a node's tiles share: what the node knows, and what they want sent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use dee_protocol::border::{Border, Site, TileId};
use dee_protocol::catalog::Catalog;
use dee_protocol::ids::{EntityId, NodeId, Term, ZoneId};
use dee_protocol::message::Departure;
use dee_protocol::record::Save;
use dee_protocol::time::{Tick, Time};
use rustc_hash::FxHashMap;

use crate::form::Forms;
use crate::tiling::tile_of;

/// How long an unanswered question to the manager or a neighbour waits before it is asked again.
pub(crate) const ASK_AGAIN: Duration = Duration::from_millis(500);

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
        Self { me, paced, ..Self::default() }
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
