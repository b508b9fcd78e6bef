//! One node's part of one tile: a list of its parts, and the order in which they run.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_cluster_protocol::border::{Border, BorderEvent, TileAddress};
use dee_cluster_protocol::message::{BodyMessage, InputRun, SceneryChange, ZoneLoad};
use dee_cluster_protocol::record::{BodyRecord, Scenery};
use dee_geometry::terrain::Land;
use dee_model::catalog::World;
use dee_model::ids::{EntityId, NodeId, TypeId, ZoneId};
use dee_model::terrain::PatchEdits;
use dee_model::time::{TICK_HZ, Tick, Time};
use dee_model::weapon::Shot;

use crate::body::Body;
use crate::context::NodeContext;
use crate::custody::Custody;
use crate::ghosts::{GhostRoster, incoming};
use crate::handoff::HandoffPolicy;
use crate::motion::{
    RigidBodies, awake_among, awake_bodies, characters, drives, projectiles, sleep, vehicles,
};
use crate::neighbours::Neighbours;
use crate::placement::SpotFinder;
use crate::query::search_zone;
use crate::requests::apply_requests;
use crate::scene::{Exit, Scene};
use crate::scenery::SceneryUpdate;
use crate::weapons::{FireQueue, Flights, report_hit};
use crate::zones::Zones;
use crate::{arrival, handoff, land, reload, relocation, review, scenery, workload, zone_changes};

pub(crate) struct Tile {
    scene: Scene,
    zones: Zones,
    custody: Custody,
    neighbours: Neighbours,
    ghosts: GhostRoster,
    handoffs: HandoffPolicy,
    spots: SpotFinder,
    rigid: RigidBodies,
    fire_queue: FireQueue,
    flights: Flights,
    /// The second in which it last did its chores.
    tidied_second: u64,
    /// The work of a step, as last measured.
    work: f32,
}

impl Tile {
    pub(crate) fn new(site: TileAddress, world: &World) -> Self {
        Self {
            scene: Scene::new(site, world),
            zones: Zones::default(),
            custody: Custody::default(),
            neighbours: Neighbours::default(),
            ghosts: GhostRoster::default(),
            handoffs: HandoffPolicy::default(),
            spots: SpotFinder::default(),
            rigid: RigidBodies::default(),
            fire_queue: FireQueue::default(),
            flights: Flights::default(),
            tidied_second: 0,
            work: 0.0,
        }
    }

    /// Steps `cx.tick`.
    pub(crate) fn step(&mut self, cx: &mut NodeContext) {
        let Self { scene, zones, custody, neighbours, handoffs, spots, rigid, fire_queue, flights, .. } =
            self;
        spots.begin_tick();
        scene.begin_tick();
        for site in neighbours.detect_stalls(cx) {
            incoming::apply_stall_change(cx, scene, neighbours, site);
        }
        if !neighbours.is_empty() {
            incoming::reset_strays(scene, rigid.shared());
        }
        review::run(cx, scene, zones, custody, neighbours, handoffs);

        fire_queue.step(cx, scene, neighbours, flights);
        flights.step(cx, scene, zones, neighbours);
        characters::step(cx, scene, zones, neighbours);
        vehicles::step(cx, scene, zones, neighbours);
        if scene.physics.is_busy() {
            for entity in rigid.step(cx, scene, zones) {
                custody.recover_from_overflow(cx, scene, neighbours, entity);
            }
            if cx.tick.ends_round() && !neighbours.is_empty() {
                sleep::agree_across_borders(scene, rigid.shared());
            }
        }
        drives::step(scene);
        projectiles::step(cx, scene, zones);

        scene.dirty.end_step(&mut scene.bodies);
        scene.mark_held_for_review();
        scene.mounts.waiting().for_each(|rider| scene.dirty.review(&mut scene.bodies[rider]));
        let active = &scene.active;
        if active.characters.len() + active.vehicles.len() + active.drives.len() + rigid.moved().len() > 0 {
            scene.parked.note_vacancy();
        }
        let second = cx.tick.0 / TICK_HZ;
        if std::mem::replace(&mut self.tidied_second, second) != second {
            custody.checks_mut().retry_parked(scene);
            scene.history.prune(cx.tick);
            scene.environment.prune(&scene.index, &mut scene.physics);
        }
    }

    /// Has the awake bodies whose turn it is saved. A jointed group has one turn, since it is saved whole.
    pub(crate) fn save_awake(&mut self, has_turn: impl Fn(EntityId) -> bool) {
        let scene = &mut self.scene;
        let is_due =
            |entity: &&EntityId| has_turn(*scene.joints.group_of(**entity).first().unwrap_or(entity));
        let due = awake_among(scene, &self.rigid, is_due).map(|body| body.record.entity).collect();
        scene.dirty.save_all(due);
    }

    /// Does everything that does not wait for a tick.
    pub(crate) fn settle(&mut self, cx: &mut NodeContext) {
        // A clock that is a second ahead is wrong, and is not waited for.
        let (tick, paced, halted) = (cx.tick, cx.paced, cx.halted);
        self.read_messages(cx, |_, of| of <= tick || halted || (paced && of.since(tick) > TICK_HZ));
        if !cx.halted {
            self.update_scenery().promote_spares();
            let Self { scene, zones, custody, neighbours, handoffs, spots, .. } = self;
            zone_changes::review_changes(scene, zones);
            arrival::advance_all(cx, scene, zones, custody, neighbours, spots);
            apply_requests(cx, scene, zones, custody, neighbours, spots);
            relocation::run(cx, scene, zones, custody, neighbours, spots);
            review::run(cx, scene, zones, custody, neighbours, handoffs);
            zones.request_confirmations(cx, scene.site, neighbours);
            zone_changes::drop_handed_off(cx, scene, zones);
            self.answer_questions(cx);
        }
        self.custody.flush_saves(cx, &mut self.scene);
        self.neighbours.flush(cx, self.scene.site.tile);
    }

    /// Acts on the neighbours' messages whose term and content version the node has reached, and that are `due`.
    pub(crate) fn read_messages(&mut self, cx: &mut NodeContext, due: impl Fn(TileAddress, Tick) -> bool) {
        for site in self.neighbours.with_unread() {
            while let Some((message, recovered)) = self.neighbours.pop_message(cx, site, |of| due(site, of)) {
                self.dispatch(cx, site, message);
                if recovered {
                    incoming::apply_stall_change(cx, &mut self.scene, &self.neighbours, site);
                }
            }
        }
    }

    fn dispatch(&mut self, cx: &mut NodeContext, from: TileAddress, message: Border) {
        let Self { scene, zones, custody, neighbours, ghosts, fire_queue, flights, .. } = self;
        let (mut handed, mut shots, mut hits) = (Vec::new(), Vec::new(), Vec::new());
        for note in message.notes {
            match note {
                BorderEvent::AddGhost(info) => {
                    if let Some(def) = ghosts.admit(cx, &info)
                        && custody.discard_older(cx, scene, neighbours, info.entity, info.epoch)
                    {
                        ghosts.insert(scene, from, *info, def, &message.states);
                    }
                }
                BorderEvent::RemoveGhost(entity, epoch) => {
                    ghosts.remove(cx, scene, entity, epoch, Exit::Removed)
                }
                BorderEvent::GhostStored(entity, epoch) => {
                    ghosts.remove(cx, scene, entity, epoch, Exit::Stored)
                }
                BorderEvent::OwnerChanged(entity, epoch, to) => {
                    ghosts.change_owner(cx, scene, neighbours, entity, epoch, to)
                }
                BorderEvent::Handoff(record, holders) => handed.push((*record, holders)),
                BorderEvent::Push(entity, velocity) => characters::push(scene, None, entity, velocity),
                BorderEvent::Knock(knock) => vehicles::knock(scene, &knock),
                BorderEvent::Confirmed(theirs, mine) if cx.site_of(theirs) == Some(from) => {
                    zones.confirm(theirs, mine);
                    custody.checks_mut().retry_deferred();
                    cx.confirmed_tiles.insert(theirs, scene.site.tile);
                    scene.mark_held_for_review();
                    if theirs == mine {
                        scene.mark_all_for_review(Body::is_owned);
                    }
                }
                BorderEvent::Confirmed(..) | BorderEvent::Armed => {}
                BorderEvent::Fire(shooter, shot, hops) => shots.push((shooter, shot, hops)),
                BorderEvent::Flight(flight) => flights.add(*flight),
                BorderEvent::Struck(event, hops) => hits.push((*event, hops)),
                BorderEvent::Found(search, found, body) => {
                    if let Some(query) = custody.requests_mut().query_mut(search.asker) {
                        query.receive(&search, (found, body));
                    }
                }
                question @ (BorderEvent::Confirm(..) | BorderEvent::Search(_)) => {
                    neighbours.defer(from, question, cx.now)
                }
            }
        }
        for state in &message.states {
            incoming::receive(cx, scene, neighbours, from, message.tick, state);
        }
        handoff::receive(cx, scene, zones, custody, neighbours, message.tick, handed);
        for (shooter, shot, hops) in shots {
            fire_queue.push(cx, scene, neighbours, shooter, shot, hops);
        }
        for (event, hops) in hits {
            report_hit(cx, scene, neighbours, event, from, hops);
        }
    }

    fn answer_questions(&mut self, cx: &NodeContext) {
        let Self { scene, zones, neighbours, .. } = self;
        neighbours.answer_deferred(cx.now, |from, question| match *question {
            BorderEvent::Confirm(mine, theirs) => {
                zones.can_confirm(cx, from, mine, theirs).then_some(BorderEvent::Confirmed(mine, theirs))
            }
            BorderEvent::Search(search) => search_zone(cx, scene, zones, &search)
                .map(|(found, body)| BorderEvent::Found(search, found, body)),
            _ => unreachable!("only questions are deferred"),
        });
    }

    /// Forgets expired ghosts and idle neighbours, and says when there may be more to forget.
    pub(crate) fn prune(&mut self, cx: &NodeContext) -> Option<Time> {
        self.ghosts.expire_tombstones(cx.now);
        self.neighbours.expire_deferred(cx.now);
        if self.neighbours.is_empty() {
            return None;
        }
        let orphans_remain = self.ghosts.expire_orphans(cx, &mut self.scene, &self.zones);
        self.neighbours
            .prune(&self.scene.bodies.iter().filter_map(|it| Some(it.ghost.as_ref()?.owner)).collect());
        orphans_remain.then_some(cx.now)
    }

    // What the node reads.

    pub(crate) fn scene(&self) -> &Scene {
        &self.scene
    }

    pub(crate) fn zones(&self) -> &Zones {
        &self.zones
    }

    pub(crate) fn custody(&self) -> &Custody {
        &self.custody
    }

    pub(crate) fn neighbours(&self) -> &Neighbours {
        &self.neighbours
    }

    pub(crate) fn awake_count(&self) -> usize {
        awake_bodies(&self.scene, &self.rigid).count()
    }

    /// About as many as [`Self::awake_count`], at no cost.
    pub(crate) fn moving_count(&self) -> usize {
        self.rigid.moved().len() + self.scene.active.count()
    }

    pub(crate) fn work(&self) -> f32 {
        self.work
    }

    /// Whether it will do nothing until it is next changed from outside.
    pub(crate) fn is_idle(&self) -> bool {
        let is_settled = self.scene.dirty.awaiting_review().is_empty() && !self.custody.checks().are_due();
        is_settled && !self.is_busy() && !self.neighbours.has_deferred()
    }

    /// Whether it has a reason to be stepped.
    pub(crate) fn is_busy(&self) -> bool {
        self.scene.is_busy()
            || self.custody.is_busy()
            || !(self.fire_queue.is_empty() && self.flights.is_empty())
            || self.zones.are_changing()
            || self.neighbours.is_busy()
    }

    /// Whether nothing would be lost if it were dropped.
    pub(crate) fn is_unused(&self) -> bool {
        self.zones.is_empty()
            && self.scene.bodies.is_empty()
            && !self.neighbours.has_deferred()
            && !self.is_busy()
    }

    // What the node passes on to the parts.

    pub(crate) fn receive(&mut self, from: NodeId, message: Border) {
        self.neighbours.receive(from, message);
    }

    pub(crate) fn receive_inputs(&mut self, tick: Tick, gateway: NodeId, runs: &[&InputRun]) {
        characters::receive_inputs(&mut self.scene, tick, gateway, runs);
    }

    pub(crate) fn unfollow(&mut self, gateway: NodeId, entity: EntityId) {
        if let Some(controller) = self.scene.bodies.get_mut(entity).and_then(|body| body.controller.as_mut())
        {
            controller.gateways.retain(|other| *other != gateway);
        }
    }

    pub(crate) fn receive_shot(&mut self, cx: &NodeContext, shooter: EntityId, shot: Shot) {
        self.fire_queue.push(cx, &mut self.scene, &mut self.neighbours, shooter, shot, 0);
    }

    pub(crate) fn receive_mail(&mut self, cx: &mut NodeContext, entity: EntityId, mail: BodyMessage) {
        let Self { scene, custody, neighbours, .. } = self;
        match mail {
            BodyMessage::Request(request) => custody.queue_request(scene, entity, request),
            BodyMessage::Acknowledge(durable) => custody.acknowledge(scene, entity, durable),
            BodyMessage::Drop(term) => custody.discard(cx, scene, neighbours, entity, term),
        }
    }

    pub(crate) fn load(&mut self, cx: &mut NodeContext, record: BodyRecord) {
        self.custody.add_pending(cx, self.scene.site.tile, record);
    }

    pub(crate) fn discard_older(&mut self, cx: &mut NodeContext, record: &BodyRecord) -> bool {
        self.custody.discard_older(cx, &mut self.scene, &mut self.neighbours, record.entity, record.epoch)
    }

    pub(crate) fn save_all(&mut self, cx: &mut NodeContext) {
        self.custody.save_all(cx, &mut self.scene);
    }

    fn update_scenery(&mut self) -> SceneryUpdate<'_> {
        SceneryUpdate::new(&mut self.scene, &self.zones, self.custody.checks_mut(), &mut self.spots)
    }

    pub(crate) fn change_scenery(&mut self, cx: &mut NodeContext, change: &SceneryChange) {
        match change {
            SceneryChange::Put(scenery) => self.update_scenery().put(cx, scenery.clone()),
            SceneryChange::Remove(entity) => scenery::destroy(cx, &mut self.scene, *entity),
            SceneryChange::Land(_, edits) => {
                land::edit(&mut self.scene, &self.zones, self.custody.checks_mut(), &mut self.spots, edits)
            }
            SceneryChange::WorldDestroyed(_) => self.zones.note_destroyed(cx.now),
        }
    }

    pub(crate) fn fill(
        &mut self,
        cx: &mut NodeContext,
        zone: ZoneId,
        scenery: Vec<Scenery>,
        edits: PatchEdits,
    ) {
        land::fill(&mut self.scene, self.custody.checks_mut(), &mut self.spots, zone, edits);
        self.update_scenery().fill(cx, zone, scenery);
        if self.zones.mark_filled(zone, cx.now) {
            self.scene.mark_held_for_review();
            self.custody.checks_mut().retry_deferred();
        }
    }

    pub(crate) fn remap(&mut self, cx: &mut NodeContext, changed: &[ZoneId]) {
        let Self { scene, zones, custody, neighbours, .. } = self;
        zone_changes::remap(cx, scene, zones, custody, neighbours, changed);
    }

    pub(crate) fn forget_ready(&mut self, zone: ZoneId) {
        self.zones.forget_ready(zone);
    }

    pub(crate) fn reload(&mut self, cx: &mut NodeContext, changed: &BTreeSet<TypeId>) {
        // A body that has become scenery must be gone before that scenery is added.
        reload::update_bodies(cx, &mut self.scene, &mut self.custody, &mut self.neighbours, changed);
        self.update_scenery().reload(cx, changed);
    }

    pub(crate) fn evacuate(&mut self, cx: &mut NodeContext) {
        reload::evacuate(cx, &mut self.scene, &mut self.custody, &mut self.neighbours);
    }

    pub(crate) fn link_up(&mut self, cx: &NodeContext, node: NodeId) {
        self.zones.reconfirm_all(cx, self.scene.site, node);
        self.scene.mark_all_for_review(|_| true);
    }

    pub(crate) fn link_down(&mut self, cx: &mut NodeContext, node: NodeId) {
        self.read_messages(cx, |site, _| site.node == node);
        incoming::orphan(cx, &mut self.scene, &mut self.neighbours, node);
    }

    pub(crate) fn republish(&mut self, cx: &mut NodeContext, changed: &BTreeSet<ZoneId>, span: Duration) {
        zone_changes::republish(cx, &mut self.scene, &mut self.zones, changed, span);
    }

    pub(crate) fn drain_unpublished(
        &mut self,
        mut publish: impl FnMut(&World, Option<&Land>, &mut Body) -> bool,
    ) {
        let Scene { world, index, bodies, dirty, .. } = &mut self.scene;
        dirty.drain_unpublished(bodies, |body| publish(world, index.land(), body));
    }

    /// Offers one body before the round ends. It is offered again then.
    pub(crate) fn publish_early(
        &mut self,
        entity: EntityId,
        publish: impl FnOnce(&World, Option<&Land>, &mut Body) -> bool,
    ) {
        let Scene { world, index, bodies, .. } = &mut self.scene;
        if let Some(body) = bodies.owned_mut(entity) {
            publish(world, index.land(), body);
        }
    }

    pub(crate) fn measure(&mut self, cx: &NodeContext) -> Vec<ZoneLoad> {
        let loads = workload::measure(cx, &self.scene, &self.rigid, &mut self.zones);
        self.work = loads.iter().map(|load| load.work).sum();
        loads
    }

    pub(crate) fn take_quiet(
        &mut self,
        now: Time,
        watched: impl Fn(ZoneId) -> bool,
        quiet: &mut Vec<ZoneId>,
    ) -> Option<Time> {
        self.zones.take_quiet(now, watched, quiet)
    }
}
