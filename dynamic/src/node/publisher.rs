//! What gateways are sent at the end of a round: only what they could not have extrapolated.

use std::collections::BTreeMap;
use std::mem::take;
use std::time::Duration;

use dee_cluster_protocol::message::{AppearedBody, Departure, ToGateway, ZoneState};
use dee_cluster_protocol::record::Scenery;
use dee_cluster_protocol::role::Outbox;
use dee_geometry::terrain::Land;
use dee_model::catalog::World;
use dee_model::ids::{EntityId, NodeId, ZoneId};
use dee_model::motion::Motion;
use dee_model::node::{Peer, Role};
use dee_model::space::{Bounds, Vector};
use dee_model::time::{TICKS_PER_ROUND, Tick};
use dee_model::weapon::{Signal, SignalKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::aiming;
use super::tiles::Tiles;
use crate::body::{Audience, Body, modes};
use crate::context::NodeContext;
use crate::tiling::ZoneRect;
use crate::zones::{QUIET_AFTER, QUIET_AFTER_CREATURES};

/// How far out a moving rider may be. Clients draw it on its carrier, and gateways need only know roughly where it is.
const RIDER_TOLERANCE_M: f64 = 0.25;

/// What one gateway watches, what it has been sent, and what it will be sent next.
#[derive(Default)]
struct Subscriber {
    is_brain: bool,
    watched: FxHashSet<ZoneId>,
    bodies: FxHashSet<EntityId>,
    scenery: FxHashMap<EntityId, Scenery>,
    outgoing: ZoneState,
}

#[derive(Default)]
pub(crate) struct Publisher {
    gateways: BTreeMap<NodeId, Subscriber>,
    /// The gateways that watch each zone.
    watchers: FxHashMap<ZoneId, SmallVec<[NodeId; 2]>>,
    /// Counts the gateways that have gone, since one that comes back has been sent nothing.
    revision: u64,
    /// Counts the changes to what gateways watch.
    watch_revision: u64,
    /// Whether the gateways have been told that the node is overloaded.
    is_overloaded: bool,
}

impl Publisher {
    /// Sets what a gateway watches, and returns the zones for which that has changed.
    pub(crate) fn watch(&mut self, node: NodeId, zones: &[ZoneId]) -> Vec<ZoneId> {
        let (gateway, kept) = (self.gateways.entry(node).or_default(), FxHashSet::from_iter(zones));
        let dropped = Vec::from_iter(gateway.watched.iter().filter(|zone| !kept.contains(zone)).copied());
        self.change_watch(node, zones, &dropped)
    }

    /// As [`Self::watch`], from the difference.
    pub(crate) fn change_watch(&mut self, node: NodeId, added: &[ZoneId], dropped: &[ZoneId]) -> Vec<ZoneId> {
        let (watched, mut changed) = (&mut self.gateways.entry(node).or_default().watched, Vec::new());
        for zone in dropped.iter().filter(|zone| watched.remove(*zone)) {
            let watchers = self.watchers.entry(*zone).or_default();
            watchers.retain(|watcher| *watcher != node);
            if watchers.is_empty() {
                self.watchers.remove(zone);
            }
            changed.push(*zone);
        }
        for zone in added.iter().filter(|zone| watched.insert(**zone)) {
            self.watchers.entry(*zone).or_default().push(node);
            changed.push(*zone);
        }
        self.watch_revision += u64::from(!changed.is_empty());
        changed
    }

    pub(crate) fn is_watched(&self, zone: ZoneId) -> bool {
        self.watchers.contains_key(&zone)
    }

    /// How long a zone stays loaded after this gateway has stopped watching it.
    pub(crate) fn quiet_after(&self, node: NodeId) -> Duration {
        if self.gateways.get(&node).is_some_and(|it| it.is_brain) {
            QUIET_AFTER_CREATURES
        } else {
            QUIET_AFTER
        }
    }

    pub(crate) fn add_gateway(&mut self, peer: &Peer, out: &mut Outbox) {
        self.gateways.entry(peer.id).or_default().is_brain = peer.role == Role::Brain;
        if self.is_overloaded {
            out.send(peer.id, ToGateway::Overloaded(true));
        }
    }

    pub(crate) fn remove_gateway(&mut self, node: NodeId) -> Vec<ZoneId> {
        let changed = self.watch(node, &[]);
        self.gateways.remove(&node);
        self.revision += 1;
        changed
    }

    pub(crate) fn is_overloaded(&self) -> bool {
        self.is_overloaded
    }

    pub(crate) fn set_overloaded(&mut self, is_overloaded: bool, out: &mut Outbox) {
        if std::mem::replace(&mut self.is_overloaded, is_overloaded) != is_overloaded {
            self.gateways.keys().for_each(|node| out.send(*node, ToGateway::Overloaded(is_overloaded)));
        }
    }

    /// Unless the round has ended, the only bodies that it offers are those that have been taken over.
    pub(crate) fn publish(
        &mut self,
        cx: &mut NodeContext,
        tiles: &mut Tiles,
        round_has_ended: bool,
        out: &mut Outbox,
    ) {
        for (entity, departure) in take(&mut cx.departed) {
            if tiles.owner(cx, entity).and_then(|tile| tile.scene().bodies.owned(entity)).is_none() {
                for gateway in self.gateways.values_mut() {
                    if gateway.bodies.remove(&entity) {
                        gateway.outgoing.vanished.push((entity, departure));
                    }
                }
            }
        }
        for (entity, departure) in take(&mut cx.changed_scenery) {
            self.publish_scenery(cx, tiles, entity, departure);
        }
        let taken_over = take(&mut cx.taken_over);
        if round_has_ended {
            tiles.for_each_active(|tile| {
                tile.drain_unpublished(|world, land, body| self.offer(cx, world, land, body))
            });
        } else {
            for entity in taken_over {
                let Some(tile) = tiles.owner_mut(cx, entity) else { continue };
                tile.publish_early(entity, |world, land, body| self.offer(cx, world, land, body));
            }
        }
        for signal in take(&mut cx.signals) {
            self.publish_signal(cx, &signal);
        }
        for (node, gateway) in &mut self.gateways {
            let ZoneState { appeared, moved, vanished, player_state, armed, violations, signals } =
                &mut gateway.outgoing;
            if !vanished.is_empty() && !appeared.is_empty() {
                // A reload can turn a body into scenery, or back, within one round.
                vanished.retain(|(entity, _)| {
                    !gateway.bodies.contains(entity) && !gateway.scenery.contains_key(entity)
                });
            }
            let of_bodies = appeared.len() + moved.len() + vanished.len() + player_state.len();
            if of_bodies + armed.len() + violations.len() + signals.len() > 0 {
                out.send(*node, ToGateway::State(take(&mut gateway.outgoing)));
            }
        }
    }

    fn publish_signal(&mut self, cx: &NodeContext, signal: &Signal) {
        let Some(world) = cx.catalog.world(signal.world) else { return };
        // A noise that carries further than anyone sees is for gateways that do not watch its zone, too.
        let loud = matches!(signal.kind, SignalKind::Noise(_, metres) if metres > world.view_distance);
        // A body that has yet to be handed off may be just over the border.
        let place = ZoneRect::under(&world, &Bounds::point(signal.position).grown(1.0));
        for gateway in self.gateways.values_mut() {
            if loud || place.zones().any(|zone| gateway.watched.contains(&zone)) {
                gateway.outgoing.signals.push(signal.clone());
            }
        }
    }

    /// False if the body must be offered again in the next round.
    fn offer(&mut self, cx: &NodeContext, world: &World, land: Option<&Land>, body: &mut Body) -> bool {
        self.publish_body(cx, ZoneRect::under(world, &body.bounds), land, body);
        self.publish_steering(cx.last_tick(), body)
    }

    /// Works out which gateways need a body, and says whether they are those that already have it.
    fn update_audience(&self, cx: &NodeContext, rect: ZoneRect, body: &mut Body) -> bool {
        let is_interior = body.interior.is_some_and(|(.., is_interior)| is_interior);
        let basis = is_interior.then_some((self.watch_revision, rect));
        if is_interior && body.audience.basis == basis {
            return true;
        }
        let mut gateways = SmallVec::<[NodeId; 4]>::new();
        for zone in rect.zones().chain((!rect.contains(body.zone)).then_some(body.zone)) {
            for node in self.watchers.get(&zone).into_iter().flatten() {
                gateways.extend((!gateways.contains(node)).then_some(*node));
            }
        }
        if cx.zone_map.get(&body.zone) != Some(&cx.me) {
            // Gateways have turned to its zone's new node, which is not yet ready to take it.
            for (node, gateway) in &self.gateways {
                let is_following = gateway.bodies.contains(&body.record.entity) && !gateways.contains(node);
                gateways.extend(is_following.then_some(*node));
            }
        }
        let audience = Audience { gateways, revision: Some(self.revision), basis };
        let old = std::mem::replace(&mut body.audience, audience);
        old.revision == body.audience.revision && old.gateways == body.audience.gateways
    }

    fn publish_body(&mut self, cx: &NodeContext, rect: ZoneRect, land: Option<&Land>, body: &mut Body) {
        let is_same_audience = self.update_audience(cx, rect, body) && !body.pending.appear;
        let audience = &body.audience.gateways;
        let (record, renewed) = (&body.record, take(&mut body.pending.appear));
        let (resting, stance) = (record.asleep, modes::stance_of(record));
        let mut motion = Motion { resting, stance, ..Motion::at_rest(cx.last_tick(), record.pose) };
        if !record.asleep && !body.held {
            (motion.velocity, motion.spin) = (record.velocity, record.spin);
        }
        let is_new = |node| !self.gateways[node].bodies.contains(&record.entity);
        let newcomers = !is_same_audience && audience.iter().any(is_new);
        let misled = |published: Motion| match body.is_rider() && !resting && !published.resting {
            true => {
                (published.position_at(motion.tick.start()) - motion.pose.position).norm() > RIDER_TOLERANCE_M
            }
            false => published.diverges_from(&motion, body.def.solid.reach_m()),
        };
        let changed = !audience.is_empty() && (renewed || newcomers || body.published.is_none_or(misled));
        if changed {
            if let Some(land) = land.filter(|_| motion.velocity != Vector::zeros() && body.stands_on_ground())
            {
                motion.velocity.y = aiming::vertical_speed(land, motion.pose.position, motion.velocity);
            }
            body.published = Some(motion.quantised());
        }
        if is_same_audience {
            for node in audience.iter().filter(|_| changed) {
                self.gateways.entry(*node).or_default().outgoing.moved.push((record.entity, motion));
            }
            return;
        }
        for (node, gateway) in &mut self.gateways {
            if !audience.contains(node) {
                if gateway.bodies.remove(&record.entity) {
                    gateway.outgoing.vanished.push((record.entity, Departure::Gone));
                }
            } else if (newcomers && gateway.bodies.insert(record.entity)) || renewed {
                gateway.outgoing.appeared.push(AppearedBody {
                    entity: record.entity,
                    entity_type: record.entity_type,
                    epoch: record.epoch,
                    world: record.world,
                    overrides: record.overrides.clone(),
                    motion,
                    mount: record.mount.clone(),
                });
            } else if changed {
                gateway.outgoing.moved.push((record.entity, motion));
            }
        }
    }

    /// A moving character's steering goes every second round. False if this one must wait for the next.
    fn publish_steering(&mut self, tick: Tick, body: &mut Body) -> bool {
        let Some(controller) = &mut body.controller else { return true };
        let entity = body.record.entity;
        let stopped = body.record.velocity == Vector::zeros() && !controller.has_inputs();
        let due = (tick.0 / TICKS_PER_ROUND) % 2 == entity.0 % 2 || stopped || controller.published.is_none();
        if !due && controller.weapon_published && controller.violation.is_none() {
            return false;
        }
        let player_state = controller.player_state();
        let update = (due && controller.published != Some(player_state)).then_some((entity, player_state));
        let rearmed = !std::mem::replace(&mut controller.weapon_published, true);
        let violations = controller.violation.take().map(|violation| (entity, violation));
        controller.gateways.retain(|node| {
            let Some(gateway) = self.gateways.get_mut(node) else { return false };
            gateway.outgoing.player_state.extend(update);
            gateway.outgoing.armed.extend(rearmed.then(|| (entity, body.record.weapon.as_deref().cloned())));
            gateway.outgoing.violations.extend(violations);
            true
        });
        if due || controller.gateways.is_empty() {
            controller.published = Some(player_state);
        }
        controller.published == Some(player_state)
    }

    fn publish_scenery(&mut self, cx: &NodeContext, tiles: &Tiles, entity: EntityId, why: Departure) {
        let copies = Vec::from_iter(cx.scenery_tiles.get(&entity).iter().filter_map(|id| {
            let tile = tiles.get(*id)?;
            let copy = tile.scene().scenery.get(entity)?;
            Some((&copy.scenery, tile.zones().within(ZoneRect::under(&tile.scene().world, &copy.bounds))))
        }));
        for gateway in self.gateways.values_mut() {
            let offered = copies.iter().find_map(|(scenery, zones)| {
                zones.iter().any(|zone| gateway.watched.contains(zone)).then_some(*scenery)
            });
            match offered {
                Some(scenery) if gateway.scenery.get(&entity) != Some(scenery) => {
                    gateway.scenery.insert(entity, scenery.clone());
                    gateway.outgoing.appeared.push(AppearedBody {
                        entity,
                        entity_type: scenery.entity_type,
                        epoch: scenery.epoch,
                        world: scenery.world,
                        overrides: scenery.overrides.clone(),
                        motion: Motion::at_rest(cx.last_tick(), scenery.pose),
                        mount: None,
                    });
                }
                None if gateway.scenery.remove(&entity).is_some() => {
                    gateway.outgoing.vanished.push((entity, why))
                }
                _ => {}
            }
        }
    }
}
