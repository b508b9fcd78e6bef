//! A dynamic node: messages in, tiles stepped on the cluster clock, messages out.

mod clock;
mod publisher;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::entities::BodyView;
use dee_cluster_protocol::border::{Border, Note, TileId};
use dee_cluster_protocol::message::{
    Fill, Mail, Message, SceneryChange, ToDynamic, ToGateway, ToManager, ZoneMap,
};
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, NodeId, TypeId, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::weapon::SignalKind;

use self::clock::Clock;
use self::publisher::Publisher;
use crate::body::def::Forms;
use crate::context::Context;
use crate::tile::Tile;

/// How often a node with anything awake reports its work, and at most how often it looks for quiet zones.
const HOUSEKEEPING: Duration = Duration::from_secs(1);

/// How a node runs.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether ticks follow the clock. If not, the node steps as fast as its neighbours allow and waits for
    /// them without limit, which measures work that is too much to do in real time.
    pub paced: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { paced: true }
    }
}

/// The physics of some zones.
pub struct Dynamic {
    cx: Context,
    tiles: BTreeMap<TileId, Tile>,
    clock: Clock,
    publisher: Publisher,
    manager: Option<NodeId>,
    /// Whether it has answered a roll call on its present link to the manager.
    enrolled: bool,
    drained: bool,
    /// The zones that are pinned to it, which it keeps for the next manager.
    pins: Vec<ZoneId>,
    /// Messages for worlds that the node has yet to hear of.
    early: Vec<(NodeId, Border)>,
    housekeeping: Option<Time>,
    /// Whether its last report had any work in it.
    reported_work: bool,
}

impl Dynamic {
    /// A node with no zones.
    pub fn new(id: NodeId, settings: Settings) -> Self {
        Self {
            cx: Context::new(id, settings.paced),
            tiles: BTreeMap::new(),
            clock: Clock::default(),
            publisher: Publisher::default(),
            manager: None,
            enrolled: false,
            drained: false,
            pins: Vec::new(),
            early: Vec::new(),
            housekeeping: None,
            reported_work: false,
        }
    }

    /// Whether it is serving.
    pub fn ready(&self) -> bool {
        self.enrolled && !self.cx.halted
    }

    /// A movable body that it owns.
    pub fn body(&self, entity: EntityId) -> Option<BodyView> {
        let record = self.tiles.get(self.cx.homes.get(&entity)?)?.record(entity)?;
        self.cx.forms.movable(record.entity_type, &[])?;
        let zone = self.cx.catalog.world(record.world)?.zone_at(record.pose.position);
        Some(self.view(entity, zone, record.pose.position, record.velocity, record.asleep))
    }

    /// Its copy of a piece of scenery.
    pub fn scenery_body(&self, entity: EntityId) -> Option<BodyView> {
        self.tiles.values().find_map(|tile| {
            let position = tile.scenery.get(entity)?.scenery.pose.position;
            Some(self.view(entity, tile.world.zone_at(position), position, Vector::zeros(), true))
        })
    }

    fn view(
        &self,
        entity: EntityId,
        zone: ZoneId,
        position: Vector,
        velocity: Vector,
        asleep: bool,
    ) -> BodyView {
        let (tick, zone_name) = (self.cx.last_tick(), self.cx.catalog.zone_name(zone));
        BodyView { entity, tick, position, velocity, asleep, zone, zone_name, node: None }
    }

    /// The bodies that it has ghosts of, in order of id.
    pub fn ghosts(&self) -> Vec<EntityId> {
        self.tiles.values().flat_map(Tile::ghosts).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// How many physics worlds it keeps.
    pub fn tiles(&self) -> usize {
        self.tiles.len()
    }

    /// What it says of itself when surveyed.
    pub fn report(&self) -> NodeReport {
        NodeReport {
            ready: self.ready(),
            bodies: self.cx.homes.len() as u64
                - self.tiles.values().map(|tile| tile.scenery_in_hand(&self.cx)).sum::<u64>(),
            awake: self.tiles.values().map(|tile| tile.awake().count() as u64).sum(),
            steps: self.clock.steps,
            handoffs: self.cx.handoffs,
            overloaded: self.clock.overloaded(self.cx.now),
            ..NodeReport::default()
        }
    }

    fn tell_manager(&self, message: ToManager, out: &mut Outbox) {
        if let Some(manager) = self.manager {
            out.send(manager, message);
        }
    }

    fn each_tile(&mut self, mut act: impl FnMut(&mut Tile, &mut Context)) {
        self.tiles.values_mut().for_each(|tile| act(tile, &mut self.cx));
    }

    /// A tile, which is made if need be. Nothing if its world is unknown.
    fn tile(&mut self, id: TileId) -> Option<(&mut Tile, &mut Context)> {
        let tile = match self.tiles.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Tile::new(&self.cx, id, &*self.cx.catalog.world(id.world)?)),
        };
        Some((tile, &mut self.cx))
    }

    fn home(&mut self, entity: EntityId) -> Option<(&mut Tile, &mut Context)> {
        Some((self.tiles.get_mut(self.cx.homes.get(&entity)?)?, &mut self.cx))
    }

    /// The tile that owns a body or, if it has just been handed on, one that has its ghost.
    fn nearest(&mut self, entity: EntityId) -> Option<(&mut Tile, &mut Context)> {
        if self.cx.homes.contains_key(&entity) {
            return self.home(entity);
        }
        Some((self.tiles.values_mut().find(|tile| tile.bodies.contains_key(&entity))?, &mut self.cx))
    }

    fn handle(&mut self, from: NodeId, message: ToDynamic, out: &mut Outbox) {
        match message {
            ToDynamic::Roll(term, catalog) => {
                (self.cx.term, self.cx.halted, self.enrolled) = (term, false, true);
                self.reload(catalog);
                self.save_everything(out);
                self.tell_manager(ToManager::RollAnswered(term), out);
            }
            ToDynamic::Halt => {
                self.cx.halted = true;
                self.save_everything(out);
                self.tell_manager(ToManager::Halted, out);
            }
            ToDynamic::Drained(drained) => self.drained = drained,
            ToDynamic::Pins(zones) => self.pins = zones,
            ToDynamic::Catalog(catalog) => self.reload(catalog),
            ToDynamic::Zones(map) => self.remap(map),
            ToDynamic::Fill(fill) => self.fill(fill),
            ToDynamic::Load(records) => records.into_iter().for_each(|record| self.load(record)),
            ToDynamic::Scenery(SceneryChange::Put(scenery)) => {
                self.each_tile(|tile, cx| tile.put_scenery(cx, scenery.clone()))
            }
            ToDynamic::Scenery(SceneryChange::Remove(entity)) => {
                self.each_tile(|tile, cx| tile.remove_scenery(cx, entity))
            }
            ToDynamic::Mail(mail) => mail.into_iter().for_each(|(entity, mail)| self.deliver(entity, mail)),
            ToDynamic::Survey(number, entities) => {
                let found = entities.into_iter().filter_map(|entity| self.body(entity)).collect();
                self.tell_manager(ToManager::Surveyed(number, NodeReport { found, ..self.report() }), out);
            }
            ToDynamic::Watch(zones) => {
                let changed = self.publisher.watch(from, zones.into_iter().collect());
                self.rewatch(&changed);
            }
            ToDynamic::Inputs(runs) => {
                for run in &runs {
                    if let Some((tile, _)) = self.home(run.entity) {
                        tile.steer(from, run);
                    }
                }
            }
            ToDynamic::Fire(entity, shot) => {
                if let Some((tile, cx)) = self.nearest(entity) {
                    tile.pull_trigger(cx, entity, shot, 0);
                }
            }
            ToDynamic::Emote(entity, name) => {
                if let Some((tile, cx)) = self.nearest(entity) {
                    tile.signal(cx, entity, SignalKind::Emote(name));
                }
            }
            ToDynamic::ListGhosts => out.send(from, ToGateway::Ghosts(self.ghosts())),
            ToDynamic::Border(border) => self.pass_on(from, border),
        }
    }

    fn pass_on(&mut self, from: NodeId, border: Border) {
        if let [Note::Armed] = border.notes[..] {
            self.cx.armed.insert(border.to.world.declared());
            return;
        }
        // A body that has come back to the node by way of another tile replaces any stale copy here.
        for note in &border.notes {
            if let Note::Handoff(record, _) = note
                && self.cx.homes.get(&record.entity).is_some_and(|home| *home != border.to)
                && let Some((tile, cx)) = self.home(record.entity)
            {
                tile.make_way(cx, record);
            }
        }
        match self.tile(border.to) {
            Some((tile, _)) => tile.receive(from, border),
            None => self.early.push((from, border)),
        }
    }

    fn save_everything(&mut self, out: &mut Outbox) {
        self.each_tile(|tile, cx| tile.hear_until(cx, |_, _| true));
        self.each_tile(Tile::save_everything);
        self.send_to_manager(out);
    }

    fn reload(&mut self, catalog: Arc<Catalog>) {
        let old = std::mem::replace(&mut self.cx.catalog, catalog.clone());
        let behaviour = |catalog: &Catalog, id| {
            catalog.types.get(id).map(|ty| (ty.dynamic.clone(), ty.interest, ty.shape().cloned()))
        };
        let changed: BTreeSet<TypeId> =
            old.types.keys().filter(|id| behaviour(&old, id) != behaviour(&catalog, id)).copied().collect();
        self.cx.forms = Forms::new(&catalog);
        self.tiles.retain(|id, tile| {
            let kept = catalog.world(id.world).is_some_and(|world| world.zone_size == tile.world.zone_size);
            if kept {
                tile.reload(&mut self.cx, &changed)
            } else {
                tile.evacuate(&mut self.cx)
            }
            kept
        });
        self.recut(&old);
        for (from, border) in take(&mut self.early) {
            if border.version > catalog.version || catalog.world(border.to.world).is_some() {
                self.pass_on(from, border);
            }
        }
    }

    /// Makes new tiles for a world whose zones have changed size, which the rules allow only while it is empty.
    fn recut(&mut self, old: &Catalog) {
        let size = |catalog: &Catalog, zone: &ZoneId| catalog.world(zone.world).map(|world| world.zone_size);
        let recut = self.cx.map.iter().filter(|(zone, _)| size(old, zone) != size(&self.cx.catalog, zone));
        let zones: Vec<_> = recut.map(|(zone, node)| (*zone, Some(*node))).collect();
        self.cx.map.retain(|zone, _| size(old, zone) == size(&self.cx.catalog, zone));
        self.remap(ZoneMap { whole: false, zones: zones.clone() });
        let me = Some(self.cx.me);
        for (zone, _) in zones.into_iter().filter(|(_, node)| *node == me) {
            self.fill(Fill { zone, scenery: Vec::new(), bodies: Vec::new() });
        }
    }

    fn remap(&mut self, map: ZoneMap) {
        let mut zones: BTreeMap<_, _> =
            self.cx.map.keys().filter(|_| map.whole).map(|zone| (*zone, None)).collect();
        zones.extend(map.zones);
        zones.retain(|zone, node| self.cx.place(*zone, *node) != *node);
        for (zone, _) in zones.iter().filter(|(_, node)| **node == Some(self.cx.me)).collect::<Vec<_>>() {
            if let Some(id) = self.cx.tile_of(*zone) {
                self.tile(id);
            }
        }
        let changed: Vec<_> = zones.into_keys().collect();
        self.each_tile(|tile, cx| tile.remap(cx, &changed));
        self.plan_housekeeping();
    }

    fn fill(&mut self, Fill { zone, scenery, bodies }: Fill) {
        if let Some((tile, cx)) = self.cx.tile_of(zone).and_then(|id| self.tile(id)) {
            tile.fill_scenery(cx, zone, scenery);
            tile.mark_filled(cx, zone);
        }
        bodies.into_iter().for_each(|record| self.load(record));
    }

    fn load(&mut self, record: BodyRecord) {
        if self.home(record.entity).is_some_and(|(tile, cx)| !tile.make_way(cx, &record)) {
            return;
        }
        let zone = self.cx.catalog.world(record.world).map(|world| world.zone_at(record.pose.position));
        match zone.and_then(|zone| self.cx.tile_of(zone)).and_then(|id| self.tile(id)) {
            Some((tile, cx)) => tile.take_in(cx, record),
            None => self.cx.saves.push(Save { record, released: true }),
        }
    }

    fn deliver(&mut self, entity: EntityId, mail: Mail) {
        let Some((tile, cx)) = self.home(entity) else { return };
        match mail {
            Mail::Request(request) => tile.post(entity, request),
            Mail::Acknowledge(durable) => tile.acknowledge(entity, durable),
            Mail::Drop(term) => tile.discard(cx, entity, term),
        }
    }

    fn rewatch(&mut self, zones: &[ZoneId]) {
        self.each_tile(|tile, cx| tile.republish(cx, zones));
        self.plan_housekeeping();
    }

    fn plan_housekeeping(&mut self) {
        let soon = self.cx.now + HOUSEKEEPING;
        self.housekeeping = Some(self.housekeeping.map_or(soon, |planned| planned.min(soon)));
    }

    fn keep_house(&mut self, out: &mut Outbox) {
        let (mut loads, mut quiet, mut next) = (Vec::new(), Vec::new(), Vec::new());
        for tile in self.tiles.values_mut() {
            loads.extend(tile.measure(&self.cx));
            next.extend(tile.sweep_up(&mut self.cx));
            next.extend(tile.zones.take_quiet(self.cx.now, &self.publisher.watchers, &mut quiet));
        }
        self.tiles.retain(|_, tile| !tile.is_deserted());
        self.housekeeping = next.into_iter().min().map(|next| next.max(self.cx.now + HOUSEKEEPING));
        if std::mem::replace(&mut self.reported_work, !loads.is_empty()) || self.reported_work {
            self.tell_manager(ToManager::Workload(loads), out);
            self.plan_housekeeping();
        }
        if !quiet.is_empty() {
            self.tell_manager(ToManager::Quiet(quiet), out);
        }
    }

    /// Settles every tile, until none has more to say to another on this node.
    fn settle(&mut self, out: &mut Outbox) {
        loop {
            self.each_tile(Tile::settle);
            let mut heard = false;
            for (node, border) in take(&mut self.cx.borders) {
                if node == self.cx.me {
                    heard = true;
                    self.pass_on(node, border);
                } else {
                    out.send(node, ToDynamic::Border(border));
                }
            }
            if !heard {
                return;
            }
        }
    }

    fn send_to_manager(&mut self, out: &mut Outbox) {
        let (saves, needs) = (take(&mut self.cx.saves), take(&mut self.cx.needs));
        if !saves.is_empty() {
            self.tell_manager(ToManager::Saves(self.cx.term, saves), out);
        }
        if !needs.is_empty() {
            self.tell_manager(ToManager::Need(needs), out);
        }
    }

    /// When the next tick can be stepped; never, if that waits on a neighbour without limit.
    fn step_due(&self) -> Option<Time> {
        let waiting = self.tiles.values().any(|tile| tile.is_waiting(&self.cx) && tile.is_busy());
        match (self.clock.running, self.cx.paced) {
            (false, _) => None,
            (true, true) => Some(self.clock.due(self.cx.tick, waiting)),
            (true, false) => (!waiting).then_some(self.cx.now),
        }
    }

    /// Brings the next tick up to date, for a node that has been idle or has fallen behind.
    fn keep_time(&mut self, now: Time) {
        self.cx.now = now;
        let news = || self.tiles.values().filter_map(Tile::earliest_news).min();
        self.cx.tick = match (self.clock.running, self.cx.paced) {
            (true, true) => self.clock.skip(now, self.cx.tick),
            (true, false) => self.cx.tick,
            (false, true) => Clock::resume(now, self.cx.tick, news()),
            (false, false) => self.cx.tick.max(news().unwrap_or_default()),
        };
    }
}

impl Core for Dynamic {
    fn link_up(&mut self, now: Time, peer: &Peer, out: &mut Outbox) {
        self.cx.now = now;
        match peer.role {
            Role::Manager => {
                self.manager = Some(peer.id);
                let held = self.cx.map.iter().filter(|(_, node)| **node == self.cx.me).map(|(zone, _)| *zone);
                out.send(peer.id, ToManager::Holding(held.collect::<BTreeSet<_>>().into_iter().collect()));
                if self.drained {
                    out.send(peer.id, ToManager::Draining);
                }
                if !self.pins.is_empty() {
                    out.send(peer.id, ToManager::Pinned(self.pins.clone()));
                }
            }
            Role::Dynamic => {
                self.cx.peers.insert(peer.id);
                self.cx.armed.clone().into_iter().for_each(|world| self.cx.tell_armed(peer.id, world));
                self.each_tile(|tile, cx| tile.greet(cx, peer.id));
            }
            Role::Gateway | Role::Brain => self.publisher.greet(peer.id),
            Role::Conceptual | Role::Operator => {}
        }
    }

    fn link_down(&mut self, now: Time, peer: NodeId, out: &mut Outbox) {
        self.cx.now = now;
        if self.manager.take_if(|manager| *manager == peer).is_some() {
            self.enrolled = false;
        } else if self.cx.peers.remove(&peer) {
            self.early.retain(|(from, _)| *from != peer);
            self.each_tile(|tile, cx| tile.part_from(cx, peer));
            self.tell_manager(ToManager::LinkLost, out);
            self.plan_housekeeping();
        } else {
            let changed = self.publisher.forget(peer);
            self.rewatch(&changed);
        }
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        self.cx.now = now;
        if let Message::Dynamic(message) = message {
            self.handle(from, message, out);
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        self.keep_time(now);
        if self.housekeeping.is_some_and(|due| due <= now) && !self.cx.halted {
            self.keep_house(out);
        }
        self.settle(out);
        if self.step_due().is_some_and(|due| due <= now) && !self.cx.halted {
            self.tiles.values_mut().filter(|tile| tile.is_busy()).for_each(|tile| tile.step(&mut self.cx));
            self.clock.stepped(now);
            self.cx.publish_now |= self.cx.tick.ends_round();
            self.cx.tick = self.cx.tick + 1;
            self.settle(out);
            self.plan_housekeeping();
        }
        if take(&mut self.cx.publish_now) {
            self.publisher.publish(&mut self.cx, &mut self.tiles, out);
        }
        self.send_to_manager(out);
        let unpublished =
            !(self.cx.departed.is_empty() && self.cx.scenery_news.is_empty() && self.cx.signals.is_empty());
        self.clock.running = !self.cx.halted && (unpublished || self.tiles.values().any(Tile::is_busy));
    }

    fn next_wake(&self) -> Option<Time> {
        self.step_due().into_iter().chain(self.housekeeping.filter(|_| !self.cx.halted)).min()
    }
}
