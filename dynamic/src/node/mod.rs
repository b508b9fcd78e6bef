//! A dynamic node: messages in, tiles stepped on the cluster clock, messages out.

mod aiming;
mod clock;
mod housekeeping;
mod manager_link;
mod publisher;
mod routine_saves;
mod tiles;

use std::collections::BTreeSet;
use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::entities::BodyView;
use dee_cluster_protocol::message::{Message, SceneryChange, ToDynamic, ToGateway, ToManager};
use dee_cluster_protocol::record::BodyRecord;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::ids::{EntityId, NodeId, WorldId, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::space::{Pose, Vector};
use dee_model::time::{Tick, Time};
use dee_model::weapon::SignalKind;

use self::clock::StepClock;
use self::housekeeping::Housekeeping;
use self::manager_link::ManagerLink;
use self::publisher::Publisher;
use self::routine_saves::RoutineSaves;
use self::tiles::Tiles;
use crate::body::BodyState;
use crate::context::NodeContext;
use crate::threads::Threads;
use crate::tile::Tile;
use crate::zones::QUIET_AFTER;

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
    cx: NodeContext,
    tiles: Tiles,
    clock: StepClock,
    saves: RoutineSaves,
    publisher: Publisher,
    manager: ManagerLink,
    housekeeping: Housekeeping,
}

impl Dynamic {
    pub fn new(id: NodeId, settings: Settings) -> Self {
        Self {
            cx: NodeContext::new(id, settings.paced),
            tiles: Tiles::default(),
            clock: StepClock::default(),
            saves: RoutineSaves::default(),
            publisher: Publisher::default(),
            manager: ManagerLink::default(),
            housekeeping: Housekeeping::default(),
        }
    }

    /// Sets how many threads a large step may use, which is one at first. It changes no result, so it can be called
    /// at any time.
    pub fn set_threads(&mut self, count: usize) {
        if count != self.cx.threads.count() {
            self.cx.threads = Threads::new(count);
        }
    }

    /// Whether it has lately had to give up ticks.
    pub fn is_overloaded(&self) -> bool {
        self.clock.overloaded(self.cx.now)
    }

    /// Whether it has answered the manager's roll call, and has not been halted.
    pub fn ready(&self) -> bool {
        self.manager.is_enrolled() && !self.cx.halted
    }

    /// A movable body that it owns.
    pub fn body(&self, entity: EntityId) -> Option<BodyView> {
        let tile = self.tiles.owner(&self.cx, entity)?;
        let record = tile.custody().record(tile.scene(), entity)?;
        self.cx.defs.movable(record.entity_type, &[])?;
        let zone = self.cx.catalog.world(record.world)?.zone_at(record.pose.position);
        let view = self.view(entity, zone, &BodyState::of(record), record.asleep);
        let owed_ticks = tile.scene().active.characters.get(&entity).map_or(0, |pace| pace.owed_ticks);
        Some(BodyView { tick: Tick(view.tick.0.saturating_sub(owed_ticks.into())), ..view })
    }

    /// Its copy of a piece of scenery.
    pub fn scenery_body(&self, entity: EntityId) -> Option<BodyView> {
        let tiles = self.cx.scenery_tiles.get(&entity).iter().filter_map(|id| self.tiles.get(*id));
        tiles.map(Tile::scene).find_map(|scene| {
            let pose = scene.scenery.get(entity)?.scenery.pose;
            Some(self.view(entity, scene.world.zone_at(pose.position), &BodyState::still(pose), true))
        })
    }

    fn view(&self, entity: EntityId, zone: ZoneId, state: &BodyState, asleep: bool) -> BodyView {
        let (tick, zone_name) = (self.cx.last_tick(), self.cx.catalog.zone_name(zone));
        let BodyState { pose: Pose { position, rotation }, velocity, spin } = *state;
        BodyView { entity, tick, position, rotation, velocity, spin, asleep, zone, zone_name, node: None }
    }

    /// The bodies that it has ghosts of, in order of id.
    pub fn ghosts(&self) -> Vec<EntityId> {
        let ghosts = self.tiles.iter().flat_map(|tile| tile.scene().bodies.select(|body| !body.is_owned()));
        ghosts.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The height of the land at a point, if that is in a zone that it serves.
    pub fn land_height(&self, world: WorldId, x: f64, z: f64) -> Option<f64> {
        self.tiles.iter().filter(|tile| tile.scene().world.id == world).find_map(|tile| {
            let served = tile.zones().serves(tile.scene().world.zone_at(Vector::new(x, 0.0, z)));
            Some(tile.scene().index.land().filter(|_| served)?.height(x, z))
        })
    }

    /// The record of a body that it owns, as that is now.
    pub fn record(&self, entity: EntityId) -> Option<&BodyRecord> {
        let tile = self.tiles.owner(&self.cx, entity)?;
        tile.custody().record(tile.scene(), entity)
    }

    /// How many squares of land have colliders, and how many edited patches it keeps.
    pub fn land_usage(&self) -> (usize, usize) {
        let scenes = || self.tiles.iter().map(Tile::scene);
        let edits = scenes().filter_map(|scene| scene.index.land()).map(|land| land.edits().count());
        (scenes().map(|scene| scene.physics.land_colliders()).sum(), edits.sum())
    }

    /// How many physics worlds it keeps.
    pub fn tiles(&self) -> usize {
        self.tiles.iter().count()
    }

    /// Its answer to a survey.
    pub fn report(&self) -> NodeReport {
        // Scenery that has been loaded to apply a request does not count as a body.
        let pending = self.tiles.iter().flat_map(|tile| tile.custody().pending_records());
        let scenery =
            pending.filter(|record| self.cx.defs.movable(record.entity_type, &[]).is_none()).count();
        NodeReport {
            ready: self.ready(),
            bodies: (self.cx.body_tiles.len() - scenery) as u64,
            awake: self.tiles.iter().map(|tile| tile.awake_count() as u64).sum(),
            steps: self.clock.steps(),
            handoffs: self.cx.handoffs,
            overloaded: self.is_overloaded(),
            ..NodeReport::default()
        }
    }

    fn handle(&mut self, from: NodeId, message: ToDynamic, out: &mut Outbox) {
        let Self { cx, tiles, publisher, manager, housekeeping, .. } = self;
        match message {
            ToDynamic::Roll(term, catalog) => {
                (cx.term, cx.halted) = (term, false);
                manager.enrol();
                tiles.reload(cx, catalog);
                housekeeping.schedule(cx.now);
                tiles.save_all(cx);
                manager.flush(cx, out);
                manager.send(ToManager::RollAnswered(term), out);
            }
            ToDynamic::Halt => {
                cx.halted = true;
                tiles.save_all(cx);
                manager.flush(cx, out);
                manager.send(ToManager::Halted, out);
            }
            ToDynamic::Drained(drained) => manager.set_drained(drained),
            ToDynamic::Pins(zones) => manager.set_pins(zones),
            ToDynamic::Catalog(catalog) => {
                tiles.reload(cx, catalog);
                housekeeping.schedule(cx.now);
            }
            ToDynamic::Zones(map) => {
                tiles.remap(cx, map);
                housekeeping.schedule(cx.now);
            }
            ToDynamic::ZoneContents(fill) => tiles.fill(cx, fill),
            ToDynamic::Load(records) => records.into_iter().for_each(|record| tiles.load(cx, record)),
            ToDynamic::Scenery(change) => {
                tiles.change_scenery(cx, &change);
                if matches!(change, SceneryChange::WorldDestroyed(_)) {
                    housekeeping.schedule(cx.now);
                }
            }
            ToDynamic::BodyMessages(mail) => {
                for (entity, mail) in mail {
                    if let Some(tile) = tiles.owner_mut(cx, entity) {
                        tile.receive_mail(cx, entity, mail);
                    }
                }
            }
            ToDynamic::StatusRequest(number, entities) => {
                let found = entities.into_iter().filter_map(|entity| self.body(entity)).collect();
                self.manager
                    .send(ToManager::StatusReport(number, NodeReport { found, ..self.report() }), out);
            }
            ToDynamic::Watch(zones) => {
                let (span, changed) = (publisher.quiet_after(from), publisher.watch(from, &zones));
                self.republish(&changed, span);
            }
            ToDynamic::WatchChanges { added, dropped } => {
                let (span, changed) =
                    (publisher.quiet_after(from), publisher.change_watch(from, &added, &dropped));
                self.republish(&changed, span);
            }
            ToDynamic::Inputs(runs) => tiles.receive_inputs(cx, from, &runs),
            ToDynamic::Unfollow(entity) => {
                if let Some(tile) = tiles.owner_mut(cx, entity) {
                    tile.unfollow(from, entity);
                }
            }
            ToDynamic::Fire(entity, shot) => {
                if let Some(tile) = tiles.owner_or_ghost_holder(cx, entity) {
                    tile.receive_shot(cx, entity, shot);
                }
            }
            ToDynamic::Emote(entity, name) => {
                let Some(tile) = tiles.owner_or_ghost_holder(cx, entity) else { return };
                let ghost = || Some(&tile.scene().bodies.get(entity)?.record);
                if let Some(record) = tile.custody().record(tile.scene(), entity).or_else(ghost) {
                    cx.signal(record, SignalKind::Emote(name));
                }
            }
            ToDynamic::ListGhosts => out.send(from, ToGateway::Ghosts(self.ghosts())),
            ToDynamic::Border(border) => tiles.receive(cx, from, border),
        }
    }

    fn republish(&mut self, zones: &[ZoneId], span: Duration) {
        self.tiles.republish(&mut self.cx, zones, span);
        self.housekeeping.schedule(self.cx.now);
    }

    fn step_due(&self) -> Option<Time> {
        self.clock.step_due(&self.cx, self.tiles.are_waiting(&self.cx))
    }
}

impl Core for Dynamic {
    fn link_up(&mut self, now: Time, peer: &Peer, out: &mut Outbox) {
        self.cx.now = now;
        match peer.role {
            Role::Manager => self.manager.link_up(&self.cx, peer.id, out),
            Role::Dynamic => {
                self.cx.peers.insert(peer.id);
                self.cx.armed.clone().into_iter().for_each(|world| self.cx.send_armed(peer.id, world));
                self.tiles.iter_mut().for_each(|tile| tile.link_up(&self.cx, peer.id));
            }
            Role::Gateway | Role::Brain => self.publisher.add_gateway(peer, out),
            Role::Conceptual | Role::Operator => {}
        }
    }

    fn link_down(&mut self, now: Time, peer: NodeId, out: &mut Outbox) {
        self.cx.now = now;
        if self.manager.link_down(peer) {
            return;
        }
        if self.cx.peers.remove(&peer) {
            self.tiles.link_down(&mut self.cx, peer);
            self.manager.send(ToManager::LinkLost, out);
            self.housekeeping.schedule(now);
        } else {
            // Its clients will soon be back by way of another, whatever they are.
            let changed = self.publisher.remove_gateway(peer);
            self.republish(&changed, QUIET_AFTER);
        }
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        self.cx.now = now;
        if let Message::Dynamic(message) = message {
            self.handle(from, message, out);
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        let Self { cx, tiles, clock, saves, publisher, manager, housekeeping } = self;
        cx.now = now;
        cx.tick = clock.next_tick(cx, tiles.unread_ticks(), || tiles.are_uneven());
        if housekeeping.due().is_some_and(|due| due <= now) && !cx.halted {
            housekeeping.run(cx, tiles, publisher, manager, out);
        }
        tiles.settle(cx, out);
        let mut round_has_ended = false;
        if clock.step_due(cx, tiles.are_waiting(cx)).is_some_and(|due| due <= now) && !cx.halted {
            tiles.step(cx, clock.is_light_only());
            if let Some(batch) = saves.take_due(cx.me, cx.tick, tiles.active().map(Tile::moving_count).sum())
            {
                tiles.for_each_active(|tile| tile.save_awake(|entity| batch.includes(entity)));
            }
            clock.stepped(now);
            round_has_ended = cx.tick.ends_round();
            cx.tick = cx.tick + 1;
            tiles.settle(cx, out);
            housekeeping.schedule(now);
        }
        if round_has_ended || !cx.taken_over.is_empty() {
            publisher.publish(cx, tiles, round_has_ended, out);
        }
        publisher.set_overloaded(clock.overloaded(now), out);
        manager.flush(cx, out);
        tiles.deactivate_idle();
        let unpublished = !(cx.departed.is_empty() && cx.changed_scenery.is_empty() && cx.signals.is_empty());
        let is_running = !cx.halted && (unpublished || tiles.active().any(Tile::is_busy));
        clock.set_running(is_running);
        if !is_running {
            saves.pause();
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let recovery = self.clock.overload_ends().filter(|_| self.publisher.is_overloaded());
        [self.step_due(), self.housekeeping.due().filter(|_| !self.cx.halted), recovery]
            .into_iter()
            .flatten()
            .min()
    }
}
