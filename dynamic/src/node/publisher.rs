//! What gateways are told at the end of a round: only what they could not have worked out.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use dee_cluster_protocol::border::TileId;
use dee_cluster_protocol::message::{Appearance, Departure, ToGateway, ZoneState};
use dee_cluster_protocol::record::Scenery;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, NodeId, ZoneId};
use dee_model::motion::Motion;
use dee_model::space::{Bounds, Vector};
use dee_model::time::{TICKS_PER_ROUND, Tick};
use dee_model::weapon::{Signal, SignalKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::body::Body;
use crate::context::Context;
use crate::tile::Tile;
use crate::tiling::Patch;

#[derive(Default)]
struct Gateway {
    watched: BTreeSet<ZoneId>,
    bodies: FxHashSet<EntityId>,
    scenery: FxHashMap<EntityId, Scenery>,
    news: ZoneState,
}

#[derive(Default)]
pub(crate) struct Publisher {
    gateways: BTreeMap<NodeId, Gateway>,
    /// The gateways that watch each zone.
    pub(crate) watchers: FxHashMap<ZoneId, Vec<NodeId>>,
}

impl Publisher {
    /// Sets what a gateway watches, and gives the zones for which that has changed.
    pub(crate) fn watch(&mut self, node: NodeId, zones: BTreeSet<ZoneId>) -> Vec<ZoneId> {
        let gateway = self.gateways.entry(node).or_default();
        let changed: Vec<_> = gateway.watched.symmetric_difference(&zones).copied().collect();
        for zone in &changed {
            let watchers = self.watchers.entry(*zone).or_default();
            watchers.retain(|watcher| *watcher != node);
            watchers.extend(zones.contains(zone).then_some(node));
            if watchers.is_empty() {
                self.watchers.remove(zone);
            }
        }
        gateway.watched = zones;
        changed
    }

    pub(crate) fn greet(&mut self, node: NodeId) {
        self.gateways.entry(node).or_default();
    }

    pub(crate) fn forget(&mut self, node: NodeId) -> Vec<ZoneId> {
        let changed = self.watch(node, BTreeSet::new());
        self.gateways.remove(&node);
        changed
    }

    pub(crate) fn publish(&mut self, cx: &mut Context, tiles: &mut BTreeMap<TileId, Tile>, out: &mut Outbox) {
        for (entity, departure) in take(&mut cx.departed) {
            let tile = cx.homes.get(&entity).and_then(|tile| tiles.get(tile));
            if tile.and_then(|tile| tile.bodies.get(&entity)).is_none_or(|body| !body.is_owned()) {
                for gateway in self.gateways.values_mut() {
                    if gateway.bodies.remove(&entity) {
                        gateway.news.vanished.push((entity, departure));
                    }
                }
            }
        }
        for (entity, departure) in take(&mut cx.scenery_news) {
            self.publish_scenery(cx, tiles, entity, departure);
        }
        for tile in tiles.values_mut() {
            for entity in take(&mut tile.unpublished) {
                let Some(body) = tile.bodies.get_mut(&entity) else { continue };
                body.pending.publish = false;
                if body.is_owned() {
                    self.publish_body(cx, Patch::under(&tile.world, &body.bounds), body);
                    if !self.publish_steering(cx.last_tick(), body) {
                        body.pending.publish = true;
                        tile.unpublished.push(entity);
                    }
                }
            }
        }
        for signal in take(&mut cx.signals) {
            self.publish_signal(cx, &signal);
        }
        for (node, gateway) in &mut self.gateways {
            let ZoneState { appeared, moved, vanished, steering, armed, caught, signals } = &mut gateway.news;
            if !vanished.is_empty() && !appeared.is_empty() {
                // A reload can turn a body into scenery, or back, within one round.
                vanished.retain(|(entity, _)| {
                    !gateway.bodies.contains(entity) && !gateway.scenery.contains_key(entity)
                });
            }
            let of_bodies = appeared.len() + moved.len() + vanished.len() + steering.len();
            if of_bodies + armed.len() + caught.len() + signals.len() > 0 {
                out.send(*node, ToGateway::State(take(&mut gateway.news)));
            }
        }
    }

    fn publish_signal(&mut self, cx: &Context, signal: &Signal) {
        let Some(world) = cx.catalog.world(signal.world) else { return };
        // A noise that carries further than anyone sees is for gateways that do not watch its zone, too.
        let loud = matches!(signal.kind, SignalKind::Noise(_, metres) if metres > world.view_distance);
        // A body that has yet to be handed off may be just over the border.
        let place = Patch::under(&world, &Bounds::point(signal.position).grown(1.0));
        for gateway in self.gateways.values_mut() {
            if loud || place.zones().any(|zone| gateway.watched.contains(&zone)) {
                gateway.news.signals.push(signal.clone());
            }
        }
    }

    fn publish_body(&mut self, cx: &Context, patch: Patch, body: &mut Body) {
        let mut audience = SmallVec::<[NodeId; 4]>::new();
        for zone in patch.zones().chain((!patch.contains(body.zone)).then_some(body.zone)) {
            audience.extend(self.watchers.get(&zone).into_iter().flatten().copied());
        }
        if cx.map.get(&body.zone) != Some(&cx.me) {
            // Gateways have turned to its zone's new node, which is not yet ready to take it.
            let following =
                self.gateways.iter().filter(|(_, gateway)| gateway.bodies.contains(&body.record.entity));
            audience.extend(following.map(|(node, _)| *node));
        }
        let (record, renewed) = (&body.record, take(&mut body.pending.appear));
        let mut motion = Motion { resting: record.asleep, ..Motion::at_rest(cx.last_tick(), record.pose) };
        if !record.asleep && !body.held {
            (motion.velocity, motion.spin) = (record.velocity, record.spin);
        }
        let newcomers = audience.iter().any(|node| !self.gateways[node].bodies.contains(&record.entity));
        let misled = |published: Motion| published.misleads(&motion, body.form.solid.reach_m());
        let news = !audience.is_empty() && (renewed || newcomers || body.published.is_none_or(misled));
        if news {
            body.published = Some(motion.quantised());
        }
        for (node, gateway) in &mut self.gateways {
            if !audience.contains(node) {
                if gateway.bodies.remove(&record.entity) {
                    gateway.news.vanished.push((record.entity, Departure::Gone));
                }
            } else if (newcomers && gateway.bodies.insert(record.entity)) || renewed {
                gateway.news.appeared.push(Appearance {
                    entity: record.entity,
                    entity_type: record.entity_type,
                    epoch: record.epoch,
                    world: record.world,
                    overrides: record.overrides.clone(),
                    motion,
                });
            } else if news {
                gateway.news.moved.push((record.entity, motion));
            }
        }
    }

    /// A moving character's steering goes every second round. False if this one must wait for the next.
    fn publish_steering(&mut self, tick: Tick, body: &mut Body) -> bool {
        let Some(pilot) = &mut body.pilot else { return true };
        let (entity, steering) = (body.record.entity, pilot.steering());
        let stopped = body.record.velocity == Vector::zeros() && !pilot.has_inputs();
        let due = pilot.told.is_none() || stopped || (tick.0 / TICKS_PER_ROUND) % 2 == entity.0 % 2;
        let news = (due && pilot.told != Some(steering)).then_some((entity, steering));
        let rearmed = !std::mem::replace(&mut pilot.weapon_told, true);
        let caught = pilot.caught.take().map(|violation| (entity, violation));
        pilot.gateways.retain(|node| {
            let Some(gateway) = self.gateways.get_mut(node) else { return false };
            gateway.news.steering.extend(news);
            gateway.news.armed.extend(rearmed.then(|| (entity, body.record.weapon.as_deref().cloned())));
            gateway.news.caught.extend(caught);
            true
        });
        if due || pilot.gateways.is_empty() {
            pilot.told = Some(steering);
        }
        pilot.told == Some(steering)
    }

    fn publish_scenery(
        &mut self,
        cx: &Context,
        tiles: &BTreeMap<TileId, Tile>,
        entity: EntityId,
        why: Departure,
    ) {
        for gateway in self.gateways.values_mut() {
            let offered = tiles.values().find_map(|tile| {
                let copy = tile.scenery.get(entity)?;
                let zones = tile.zones.within(Patch::under(&tile.world, &copy.bounds));
                zones.iter().any(|zone| gateway.watched.contains(zone)).then_some(&copy.scenery)
            });
            match offered {
                Some(scenery) if gateway.scenery.get(&entity) != Some(scenery) => {
                    gateway.scenery.insert(entity, scenery.clone());
                    gateway.news.appeared.push(Appearance {
                        entity,
                        entity_type: scenery.entity_type,
                        epoch: scenery.epoch,
                        world: scenery.world,
                        overrides: scenery.overrides.clone(),
                        motion: Motion::at_rest(cx.last_tick(), scenery.pose),
                    });
                }
                None if gateway.scenery.remove(&entity).is_some() => {
                    gateway.news.vanished.push((entity, why))
                }
                _ => {}
            }
        }
    }
}

impl Tile {
    /// Has everything in zones whose watchers have changed offered again.
    pub(crate) fn republish(&mut self, cx: &mut Context, zones: &[ZoneId]) {
        let zones: Vec<_> = zones.iter().filter(|zone| cx.tile_of(**zone) == Some(self.id())).collect();
        for &&zone in &zones {
            self.zones.note_activity(zone, cx.now);
            // A gateway stops watching a zone that has moved, and should keep its scenery meanwhile.
            let moved = cx.map.get(&zone).is_some_and(|node| *node != cx.me);
            for entity in self.scenery.within(&self.world.zone_bounds(zone)) {
                cx.scenery_news.entry(entity).or_insert(if moved {
                    Departure::HandedOff
                } else {
                    Departure::Gone
                });
            }
        }
        for body in self
            .bodies
            .values_mut()
            .filter(|body| !zones.is_empty() && body.is_owned() && !body.pending.publish)
        {
            let patch = Patch::under(&self.world, &body.bounds);
            if zones.iter().any(|zone| **zone == body.zone || patch.contains(**zone)) {
                body.pending.publish = true;
                self.unpublished.push(body.record.entity);
            }
        }
    }
}
