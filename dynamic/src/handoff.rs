//! Changing a body's owner. The old owner keeps it as a ghost and the new one promotes its ghost, so neither
//! side's contacts start again.

use std::cell::OnceCell;
use std::mem::take;

use dee_cluster_protocol::border::{BorderEvent, TileAddress};
use dee_cluster_protocol::record::{BodyRecord, FallDelay};
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Vector};
use dee_model::time::Tick;
use rustc_hash::FxHashMap;

use crate::body::{Audience, Body, BodyState, Ghost, GhostHolder};
use crate::context::NodeContext;
use crate::custody::{Custody, spawn_body};
use crate::motion::{characters, drives, projectiles, riders};
use crate::neighbours::Neighbours;
use crate::placement::CheckReason;
use crate::scene::{Exit, GroupRoot, Scene, TOUCH_M};
use crate::tiling::ZoneRect;
use crate::zones::Zones;

/// How far past a border a body goes before it changes owner, so that one standing on it does not keep changing.
const OVERSHOOT_M: f64 = 0.25;

/// Decides when an owned body must go to another site, and to which.
#[derive(Default)]
pub(crate) struct HandoffPolicy {
    /// The platform that carries each rigid rider. It is worked out only when a handoff may depend on it.
    riders: OnceCell<FxHashMap<EntityId, EntityId>>,
}

impl HandoffPolicy {
    /// Call this when bodies may have moved.
    pub(crate) fn invalidate(&mut self) {
        self.riders.take();
    }

    /// The site that should now take an owned body, if there is one that is ready to.
    pub(crate) fn receiver(
        &self,
        cx: &NodeContext,
        scene: &Scene,
        zones: &mut Zones,
        neighbours: &Neighbours,
        entity: EntityId,
    ) -> Option<TileAddress> {
        let body = &scene.bodies[entity];
        let projectile = body.def.category == Category::Projectile;
        let receiver = match self.root_of(scene, entity) {
            GroupRoot::Anchor(position) => receiver_at(cx, scene, zones, position, 0.0),
            GroupRoot::Body(leader) => match scene.bodies.get(leader).unwrap_or(body) {
                Body { ghost: Some(ghost), .. } => Some(ghost.owner).filter(|site| cx.is_reachable(*site)),
                leader => {
                    // A zone that is leaving waits to be empty, and its neighbours no longer confirm their ghosts to it.
                    let may_linger = !projectile && zones.serves(leader.zone);
                    receiver_at(
                        cx,
                        scene,
                        zones,
                        leader.position(),
                        if may_linger { OVERSHOOT_M } else { 0.0 },
                    )
                }
            },
        };
        receiver.filter(|site| projectile || !neighbours.is_stalled(*site))
    }

    /// What decides an owned body's owner: itself, or what it rides or is joined to.
    fn root_of(&self, scene: &Scene, entity: EntityId) -> GroupRoot {
        let support = scene.bodies[entity].controller.as_ref().and_then(|controller| controller.support);
        let entity = support
            .filter(|support| scene.bodies.get(*support).is_some_and(|it| it.is_rigid() || it.is_vehicle()))
            .unwrap_or(entity);
        match scene.joints.root_of(entity) {
            GroupRoot::Body(leader) => {
                let riders = self.riders.get_or_init(|| drives::find_riders(scene));
                let platform = riders.get(&leader).filter(|platform| scene.bodies.contains(**platform));
                platform.map_or(GroupRoot::Body(leader), |platform| scene.joints.root_of(*platform))
            }
            anchor => anchor,
        }
    }
}

/// The site that should take whatever is at a position, if it is not this one and is ready to.
pub(crate) fn receiver_at(
    cx: &NodeContext,
    scene: &Scene,
    zones: &mut Zones,
    position: Vector,
    overshoot_m: f64,
) -> Option<TileAddress> {
    let mut close = ZoneRect::under(&scene.world, &Bounds::point(position).grown(overshoot_m)).zones();
    if close.any(|zone| cx.site_of(zone) == Some(scene.site)) {
        return None;
    }
    let zone = scene.world.zone_at(position);
    cx.site_of(zone).filter(|site| cx.is_reachable(*site) && zones.is_ready(zone))
}

/// Gives an owned body to another site, with all that rides on it in the same message.
pub(crate) fn send(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
    receiver: TileAddress,
) {
    let aboard = scene.owned_riders(entity);
    for rider in &aboard {
        riders::follow(scene, *rider);
    }
    send_one(cx, scene, custody, neighbours, entity, receiver);
    for rider in aboard {
        send(cx, scene, custody, neighbours, rider, receiver);
    }
}

fn send_one(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
    receiver: TileAddress,
) {
    let body = &scene.bodies[entity];
    if body.inert || body.def.category == Category::Projectile {
        let record = custody.take_record(scene, neighbours, entity, Exit::Removed);
        return custody.transfer(cx, scene, neighbours.entry(receiver), record, Vec::new());
    }
    // Whatever follows it must go in the same message.
    let followers = scene.index.within(&body.bounds.grown(TOUCH_M), Category::LOOSE);
    let (activity, rigid) = (body.activity(), body.is_rigid());
    scene.deactivate(entity);
    custody.checks_mut().forget(&mut scene.parked, entity);
    let body = &mut scene.bodies[entity];
    body.record.spent.steps =
        body.controller.as_ref().map_or(Tick::default(), |controller| controller.last_used_tick);
    body.record.spent.fall =
        body.controller.as_ref().map_or(FallDelay::default(), |controller| controller.fall);
    let record = body.record.clone();
    body.record.epoch = record.epoch.handed_off();
    (body.record.events, body.controller, body.published, body.resting) = (Vec::new(), None, None, false);
    (body.vehicle, body.audience) = (None, Audience::default());
    body.ghost = Some(Ghost::new(receiver, BodyState::of(&record), activity));
    let (epoch, mut holders) = (body.record.epoch, vec![scene.site]);
    for GhostHolder { site, .. } in take(&mut body.ghost_holders) {
        if site == receiver {
            neighbours.entry(site).remove_ghost(None);
        } else {
            neighbours.entry(site).remove_ghost(Some(BorderEvent::OwnerChanged(entity, epoch, receiver)));
            holders.push(site);
        }
    }
    if scene.bodies[entity].is_vehicle() {
        scene.update_proxy(entity, &BodyState::still(record.pose));
    }
    if rigid && !record.asleep {
        neighbours.entry(receiver).expect_messages(cx.tick);
    }
    custody.transfer(cx, scene, neighbours.entry(receiver), record, holders);
    scene.mark_for_review(entity);
    followers.into_iter().for_each(|follower| scene.mark_for_review(follower));
}

/// Takes the bodies of one message, whose states were those at the start of `tick`.
pub(crate) fn receive(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    tick: Tick,
    handed: Vec<(BodyRecord, Vec<TileAddress>)>,
) {
    // A platform and its riders carry on from the same moment, however late that is heard of.
    let category = |record: &BodyRecord| cx.defs.get(record.entity_type, &[]).map(|def| def.category);
    let together = handed.iter().any(|(record, _)| category(record) == Some(Category::Driven));
    let (mut spawned, mut handed_characters) = (Vec::new(), Vec::new());
    for (mut record, holders) in handed {
        let entity = record.entity;
        if !custody.discard_older(cx, scene, neighbours, entity, record.epoch) {
            remove_ghosts(neighbours, &record, &holders);
            continue;
        }
        scene.dirty.save(entity);
        cx.handoffs += 1;
        let def = cx.defs.movable(record.entity_type, &record.overrides);
        let carried = record.mount.is_some();
        let flying = def.as_ref().is_some_and(|def| def.category == Category::Projectile && !carried)
            && zones.serves(scene.world.zone_at(record.pose.position));
        let Some(def) =
            def.filter(|_| record.arrival.is_none() && (flying || carried || !holders.is_empty()))
        else {
            remove_ghosts(neighbours, &record, &holders);
            custody.add_pending(cx, scene.site.tile, record);
            continue;
        };
        // Something here may have set its ghost moving since it was sent.
        record.asleep &= scene.bodies.get(entity).is_none_or(|ghost| !ghost.simulated || ghost.is_slow());
        if def.category == Category::Mobile && !record.asleep && !together && !carried {
            bring_record_forward(cx, scene, tick, &mut record);
        }
        handed_characters.extend(def.is_character().then_some(entity));
        // The land may have been sculpted under it after its last owner gave up the zone.
        if record.asleep && scene.index.land().is_some() {
            custody.checks_mut().check(entity, CheckReason::Loaded);
        }
        spawn_body(cx, scene, record, def);
        spawned.push(entity);
        for site in holders.into_iter().filter(|site| cx.is_reachable(*site)) {
            neighbours.entry(site).add_ghost();
            let holder = GhostHolder { site, near: true, added: None, last_sent: None };
            scene.bodies[entity].ghost_holders.push(holder);
        }
        if flying {
            projectiles::resume(cx, scene, zones, entity, tick);
        }
    }
    if !handed_characters.is_empty() {
        cx.taken_over.extend(spawned);
    }
    for entity in handed_characters {
        characters::take_over(cx, scene, entity);
    }
}

fn remove_ghosts(neighbours: &mut Neighbours, record: &BodyRecord, holders: &[TileAddress]) {
    for site in holders {
        neighbours.send(*site, BorderEvent::RemoveGhost(record.entity, record.epoch));
    }
}

/// Advances a record from `tick` to the present, using what its ghost has done here meanwhile.
fn bring_record_forward(cx: &NodeContext, scene: &mut Scene, tick: Tick, record: &mut BodyRecord) {
    let received = BodyState::of(record);
    let state = match scene.bodies.get_mut(record.entity) {
        Some(Body { ghost: Some(ghost), simulated: true, record: present, .. }) => {
            ghost.reconcile(&received, tick, cx.tick, &BodyState::of(present), true)
        }
        _ if !record.joints.is_empty() && cx.tick.since(tick) <= 2 => {
            received.extrapolated(cx.tick.since(tick))
        }
        _ => received,
    };
    (record.pose, record.velocity, record.spin) = (state.pose, state.velocity, state.spin);
}
