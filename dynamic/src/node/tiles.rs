//! A node's tiles: creating and dropping them, and routing bodies, zones and messages to the right one.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use dee_cluster_protocol::border::{Border, BorderEvent, TileAddress, TileId};
use dee_cluster_protocol::message::{ToDynamic, ZoneContents, ZoneMap};
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId, TypeId, ZoneId};
use dee_model::time::Tick;

use crate::body::BodyDefs;
use crate::context::NodeContext;
use crate::tile::Tile;

#[derive(Default)]
pub(crate) struct Tiles {
    tiles: BTreeMap<TileId, Tile>,
    /// Messages for worlds that the node has yet to hear of.
    early: Vec<(NodeId, Border)>,
}

impl Tiles {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Tile> {
        self.tiles.values()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Tile> {
        self.tiles.values_mut()
    }

    /// `None` if the tile's world is unknown.
    fn get_or_create(&mut self, cx: &NodeContext, id: TileId) -> Option<&mut Tile> {
        Some(match self.tiles.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Tile::new(TileAddress { node: cx.me, tile: id }, &*cx.catalog.world(id.world)?))
            }
        })
    }

    pub(crate) fn drop_unused(&mut self) {
        self.tiles.retain(|_, tile| !tile.is_unused());
    }

    /// The tile that owns a body.
    pub(crate) fn owner(&self, cx: &NodeContext, entity: EntityId) -> Option<&Tile> {
        self.tiles.get(cx.body_tiles.get(&entity)?)
    }

    pub(crate) fn owner_mut(&mut self, cx: &NodeContext, entity: EntityId) -> Option<&mut Tile> {
        self.tiles.get_mut(cx.body_tiles.get(&entity)?)
    }

    /// The tile that owns a body or, if it has just been handed on, one that has its ghost.
    pub(crate) fn owner_or_ghost_holder(&mut self, cx: &NodeContext, entity: EntityId) -> Option<&mut Tile> {
        if cx.body_tiles.contains_key(&entity) {
            return self.owner_mut(cx, entity);
        }
        self.iter_mut().find(|tile| tile.scene().bodies.contains(entity))
    }

    /// Whether a tile that would step is still waiting for a neighbour's states.
    pub(crate) fn are_waiting(&self, cx: &NodeContext) -> bool {
        self.iter().any(|tile| tile.neighbours().is_waiting(cx) && tile.is_busy())
    }

    pub(crate) fn earliest_unread(&self) -> Option<Tick> {
        self.iter().filter_map(|tile| tile.neighbours().earliest_unread()).min()
    }

    /// Puts a message from another tile in the inbox of the tile that it is for.
    pub(crate) fn receive(&mut self, cx: &mut NodeContext, from: NodeId, border: Border) {
        if let [BorderEvent::Armed] = border.notes[..] {
            cx.armed.insert(border.to.world.declared());
            return;
        }
        // A body that has come back to the node by way of another tile replaces any stale copy here.
        for note in &border.notes {
            if let BorderEvent::Handoff(record, _) = note
                && cx.body_tiles.get(&record.entity).is_some_and(|tile| *tile != border.to)
                && let Some(tile) = self.owner_mut(cx, record.entity)
            {
                tile.discard_older(cx, record);
            }
        }
        match self.get_or_create(cx, border.to) {
            Some(tile) => tile.receive(from, border),
            None => self.early.push((from, border)),
        }
    }

    /// Settles every tile, until none has more to say to another on this node.
    pub(crate) fn settle(&mut self, cx: &mut NodeContext, out: &mut Outbox) {
        loop {
            self.iter_mut().for_each(|tile| tile.settle(cx));
            let mut delivered = false;
            for (node, border) in take(&mut cx.borders) {
                if node == cx.me {
                    delivered = true;
                    self.receive(cx, node, border);
                } else {
                    out.send(node, ToDynamic::Border(border));
                }
            }
            if !delivered {
                return;
            }
        }
    }

    pub(crate) fn link_down(&mut self, cx: &mut NodeContext, node: NodeId) {
        self.early.retain(|(from, _)| *from != node);
        self.iter_mut().for_each(|tile| tile.link_down(cx, node));
    }

    /// Saves every body, including those in handoffs that have yet to be read.
    pub(crate) fn save_all(&mut self, cx: &mut NodeContext) {
        self.iter_mut().for_each(|tile| tile.read_messages(cx, |_, _| true));
        self.iter_mut().for_each(|tile| tile.save_all(cx));
    }

    pub(crate) fn reload(&mut self, cx: &mut NodeContext, catalog: Arc<Catalog>) {
        let old = std::mem::replace(&mut cx.catalog, catalog.clone());
        let behaviour = |catalog: &Catalog, id| {
            catalog.types.get(id).map(|ty| (ty.dynamic.clone(), ty.interest, ty.shape().cloned()))
        };
        let changed: BTreeSet<TypeId> =
            old.types.keys().filter(|id| behaviour(&old, id) != behaviour(&catalog, id)).copied().collect();
        cx.defs = BodyDefs::new(&catalog);
        self.tiles.retain(|id, tile| {
            let kept =
                catalog.world(id.world).is_some_and(|world| world.zone_size == tile.scene().world.zone_size);
            if kept {
                tile.reload(cx, &changed)
            } else {
                tile.evacuate(cx)
            }
            kept
        });
        self.retile(cx, &old);
        for (from, border) in take(&mut self.early) {
            if border.version > catalog.version || catalog.world(border.to.world).is_some() {
                self.receive(cx, from, border);
            }
        }
    }

    /// Makes new tiles for a world whose zones have changed size, which the rules allow only while it is empty.
    fn retile(&mut self, cx: &mut NodeContext, old: &Catalog) {
        let size = |catalog: &Catalog, zone: &ZoneId| catalog.world(zone.world).map(|world| world.zone_size);
        let resized = cx.zone_map.iter().filter(|(zone, _)| size(old, zone) != size(&cx.catalog, zone));
        let zones: Vec<_> = resized.map(|(zone, node)| (*zone, Some(*node))).collect();
        cx.zone_map.retain(|zone, _| size(old, zone) == size(&cx.catalog, zone));
        self.remap(cx, ZoneMap { whole: false, zones: zones.clone() });
        let me = Some(cx.me);
        for (zone, _) in zones.into_iter().filter(|(_, node)| *node == me) {
            self.fill(cx, ZoneContents { zone, scenery: Vec::new(), bodies: Vec::new(), land: Vec::new() });
        }
    }

    pub(crate) fn remap(&mut self, cx: &mut NodeContext, map: ZoneMap) {
        let mut zones: BTreeMap<_, _> =
            cx.zone_map.keys().filter(|_| map.whole).map(|zone| (*zone, None)).collect();
        zones.extend(map.zones);
        zones.retain(|zone, node| cx.assign_zone(*zone, *node) != *node);
        for (zone, _) in zones.iter().filter(|(_, node)| **node == Some(cx.me)).collect::<Vec<_>>() {
            if let Some(id) = cx.tile_of(*zone) {
                self.get_or_create(cx, id);
            }
        }
        let changed: Vec<_> = zones.into_keys().collect();
        self.iter_mut().for_each(|tile| tile.remap(cx, &changed));
    }

    pub(crate) fn fill(
        &mut self,
        cx: &mut NodeContext,
        ZoneContents { zone, scenery, bodies, land }: ZoneContents,
    ) {
        if let Some(tile) = cx.tile_of(zone).and_then(|id| self.get_or_create(cx, id)) {
            tile.fill(cx, zone, scenery, land);
        }
        bodies.into_iter().for_each(|record| self.load(cx, record));
    }

    pub(crate) fn load(&mut self, cx: &mut NodeContext, record: BodyRecord) {
        if self.owner_mut(cx, record.entity).is_some_and(|tile| !tile.discard_older(cx, &record)) {
            return;
        }
        let zone = cx.catalog.world(record.world).map(|world| world.zone_at(record.pose.position));
        match zone.and_then(|zone| cx.tile_of(zone)).and_then(|id| self.get_or_create(cx, id)) {
            Some(tile) => tile.load(cx, record),
            None => cx.saves.push(Save { record, released: true }),
        }
    }
}
