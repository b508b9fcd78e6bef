//! A node's tiles: creating and dropping them, and routing bodies, zones and messages to the right one.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::border::{Border, BorderEvent, TileAddress, TileId};
use dee_cluster_protocol::message::{InputRun, SceneryChange, ToDynamic, ZoneContents, ZoneMap};
use dee_cluster_protocol::record::{BodyRecord, Save, Scenery};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId, TypeId, WorldId, ZoneId};
use dee_model::space::Bounds;
use dee_model::time::Tick;

use crate::body::BodyDefs;
use crate::context::NodeContext;
use crate::tile::Tile;
use crate::tiling::tile_of;

/// While the node is overloaded, a tile gives way to others if it has this share of the busiest one's work.
const HEAVY_SHARE: f32 = 0.25;

#[derive(Default)]
pub(crate) struct Tiles {
    tiles: BTreeMap<TileId, Box<Tile>>,
    /// Those that may have something to do. Whatever changes a tile adds it, and the others cost nothing.
    active: BTreeSet<TileId>,
    /// Messages for worlds that the node has yet to hear of.
    early: Vec<(NodeId, Border)>,
}

impl Tiles {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Tile> {
        self.tiles.values().map(|tile| &**tile)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Tile> {
        self.active = self.tiles.keys().copied().collect();
        self.tiles.values_mut().map(|tile| &mut **tile)
    }

    pub(crate) fn active(&self) -> impl Iterator<Item = &Tile> {
        self.active.iter().filter_map(|id| self.get(*id))
    }

    pub(crate) fn for_each_active(&mut self, mut visit: impl FnMut(&mut Tile)) {
        for id in &self.active {
            self.tiles.get_mut(id).into_iter().for_each(|tile| visit(tile));
        }
    }

    pub(crate) fn deactivate_idle(&mut self) {
        self.active.retain(|id| self.tiles.get(id).is_some_and(|tile| !tile.is_idle()));
    }

    pub(crate) fn get(&self, id: TileId) -> Option<&Tile> {
        self.tiles.get(&id).map(|tile| &**tile)
    }

    fn get_mut(&mut self, id: TileId) -> Option<&mut Tile> {
        let tile = self.tiles.get_mut(&id)?;
        self.active.insert(id);
        Some(tile)
    }

    /// `None` if the tile's world is unknown.
    fn get_or_create(&mut self, cx: &NodeContext, id: TileId) -> Option<&mut Tile> {
        if let Entry::Vacant(new) = self.tiles.entry(id) {
            new.insert(Box::new(Tile::new(
                TileAddress { node: cx.me, tile: id },
                &*cx.catalog.world(id.world)?,
            )));
        }
        self.get_mut(id)
    }

    /// The tiles that may need to know of scenery or land in a box.
    fn near(&self, cx: &NodeContext, world: WorldId, bounds: Bounds) -> Vec<TileId> {
        let Some(settings) = cx.catalog.worlds.get(&world.declared()) else { return Vec::new() };
        let Bounds { min, max } = bounds.grown(settings.zone_size);
        let [first, last] =
            [min, max].map(|corner| tile_of(settings, ZoneId { world, ..settings.zone_at(corner) }));
        let columns = self.tiles.range(first..).map(|(id, _)| *id).take_while(|id| *id <= last);
        columns.filter(|id| (first.z..=last.z).contains(&id.z)).collect()
    }

    pub(crate) fn drop_unused(&mut self) {
        self.tiles.retain(|_, tile| !tile.is_unused());
    }

    /// The tile that owns a body.
    pub(crate) fn owner(&self, cx: &NodeContext, entity: EntityId) -> Option<&Tile> {
        self.get(*cx.body_tiles.get(&entity)?)
    }

    pub(crate) fn owner_mut(&mut self, cx: &NodeContext, entity: EntityId) -> Option<&mut Tile> {
        self.get_mut(*cx.body_tiles.get(&entity)?)
    }

    /// The tile that owns a body or, if it has just been handed on, one that has its ghost.
    pub(crate) fn owner_or_ghost_holder(&mut self, cx: &NodeContext, entity: EntityId) -> Option<&mut Tile> {
        if cx.body_tiles.contains_key(&entity) {
            return self.owner_mut(cx, entity);
        }
        let (id, _) = self.tiles.iter().find(|(_, tile)| tile.scene().bodies.contains(entity))?;
        self.get_mut(*id)
    }

    /// Whether a tile that would step is still waiting for a neighbour's states.
    pub(crate) fn are_waiting(&self, cx: &NodeContext) -> bool {
        self.active().any(|tile| tile.neighbours().is_waiting(cx) && tile.is_busy())
    }

    pub(crate) fn unread_ticks(&self) -> impl Iterator<Item = Tick> {
        self.active().flat_map(|tile| tile.neighbours().unread_ticks())
    }

    /// Whether a tile should give way to the lighter ones. One that is in lock-step with a neighbour cannot.
    fn heavy_test(&self) -> impl Fn(&Tile) -> bool + use<> {
        let least = self.active().map(Tile::work).fold(0.0, f32::max) * HEAVY_SHARE;
        move |tile| tile.work() > least && !tile.neighbours().are_in_lock_step()
    }

    /// Whether some busy tiles would give way to others, and those would gain by it.
    pub(crate) fn are_uneven(&self) -> bool {
        let is_heavy = self.heavy_test();
        let busy = || self.active().filter(|tile| tile.is_busy());
        busy().any(&is_heavy) && !busy().all(&is_heavy)
    }

    pub(crate) fn step(&mut self, cx: &mut NodeContext, light_only: bool) {
        let is_heavy = light_only.then(|| self.heavy_test());
        self.for_each_active(|tile| {
            if tile.is_busy() && !is_heavy.as_ref().is_some_and(|is_heavy| is_heavy(tile)) {
                tile.step(cx);
            }
        });
    }

    pub(crate) fn receive_inputs(&mut self, cx: &NodeContext, gateway: NodeId, runs: &[InputRun]) {
        // A tile that takes all its runs together can fetch several bodies at once.
        let mut routed =
            Vec::from_iter(runs.iter().filter_map(|run| Some((*cx.body_tiles.get(&run.entity)?, run))));
        routed.sort_by_key(|(tile, _)| *tile);
        for group in routed.chunk_by(|a, b| a.0 == b.0) {
            let Some(tile) = self.get_mut(group[0].0) else { continue };
            tile.receive_inputs(cx.tick, gateway, &Vec::from_iter(group.iter().map(|(_, run)| *run)));
        }
    }

    pub(crate) fn change_scenery(&mut self, cx: &mut NodeContext, change: &SceneryChange) {
        let concerned: BTreeSet<TileId> = match change {
            SceneryChange::Put(Scenery { entity, entity_type, world, pose, .. }) => {
                let near = cx.catalog.types.get(entity_type).map(|it| self.near(cx, *world, it.bounds(pose)));
                cx.scenery_tiles.get(entity).iter().copied().chain(near.into_iter().flatten()).collect()
            }
            SceneryChange::Remove(entity) => cx.scenery_tiles.get(entity).iter().copied().collect(),
            SceneryChange::Land(world, edits) => {
                edits.iter().flat_map(|(patch, _)| self.near(cx, *world, patch.bounds())).collect()
            }
            SceneryChange::WorldDestroyed(world) => {
                let corner = |end| TileId { world: *world, x: end, z: end };
                self.tiles.range(corner(i32::MIN)..=corner(i32::MAX)).map(|(id, _)| *id).collect()
            }
        };
        for id in concerned {
            self.get_mut(id).into_iter().for_each(|tile| tile.change_scenery(cx, change));
        }
    }

    /// Offers gateways everything in the zones whose watchers have changed, and keeps those loaded for a `span`.
    pub(crate) fn republish(&mut self, cx: &mut NodeContext, changed: &[ZoneId], span: Duration) {
        let mut by_tile = BTreeMap::<_, BTreeSet<_>>::new();
        for (id, zone) in changed.iter().filter_map(|zone| Some((cx.tile_of(*zone)?, *zone))) {
            by_tile.entry(id).or_default().insert(zone);
        }
        for (id, zones) in by_tile {
            self.get_mut(id).into_iter().for_each(|tile| tile.republish(cx, &zones, span));
        }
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

    /// Settles every active tile, until none has more to say to another on this node.
    pub(crate) fn settle(&mut self, cx: &mut NodeContext, out: &mut Outbox) {
        loop {
            self.for_each_active(|tile| tile.settle(cx));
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
        self.active = self.tiles.keys().copied().collect();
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
        let mut zones = BTreeMap::new();
        if map.whole {
            zones.extend(cx.zone_map.keys().map(|zone| (*zone, None)));
        }
        zones.extend(map.zones);
        zones.retain(|zone, node| cx.assign_zone(*zone, *node) != *node);
        let mut by_tile = BTreeMap::<_, Vec<_>>::new();
        for (zone, node) in zones {
            for id in cx.confirmed_tiles.take(&zone) {
                self.get_mut(id).into_iter().for_each(|tile| tile.forget_ready(zone));
            }
            if let Some(id) = cx.tile_of(zone).filter(|_| node == Some(cx.me)) {
                self.get_or_create(cx, id);
            }
            for id in zone.block().filter_map(|near| cx.tile_of(near)) {
                let changed = by_tile.entry(id).or_default();
                changed.extend((changed.last() != Some(&zone)).then_some(zone));
            }
        }
        for (id, changed) in by_tile {
            self.get_mut(id).into_iter().for_each(|tile| tile.remap(cx, &changed));
        }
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
