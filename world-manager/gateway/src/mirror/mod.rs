//! The gateway's one copy of the bodies that nodes offer it.

mod body;
mod fields;
mod grid;
mod land;
mod search;
mod viewers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::message::{AppearedBody, Departure, FieldUpdate, ToConceptual};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::{Catalog, EntityType, Shape};
use dee_model::ids::{EntityId, NodeId, WorldId};
use dee_model::look::VisualState;
use dee_model::motion::Motion;
use dee_model::mount::MAX_MOUNT_DEPTH;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::Area;
use dee_model::time::Time;
use rustc_hash::FxHashMap;
use slab::Slab;

pub(crate) use self::body::Body;
pub(crate) use self::fields::{Clearance, Viewer};
use self::grid::WorldGrids;
pub(crate) use self::land::{LandMirror, area_bounds, areas_near};
use self::search::CullEntry;
pub(crate) use self::search::{Arrival, ArrivalEffect, Ball, Seen, ViewDiff};
use self::viewers::Subject;
pub(crate) use self::viewers::{Eye, Tier, ViewerIndex};
use crate::slot::{BodySlot, ClientSlot};

/// How long a body that was handed off stays in view until its new owner offers it.
const HANDOFF_GRACE: Duration = Duration::from_millis(500);
/// How long the bodies of a lost node stay in view while they are reloaded elsewhere.
const RECOVERY_GRACE: Duration = Duration::from_secs(5);
/// A body that turns up this far from where it was heading has jumped, perhaps into somebody's view.
const JUMP_M: f64 = 4.0;
/// How often viewers that lack a body's latest motion are checked for having come nearer.
const ROUNDS_PER_RECHECK: u64 = 5;

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    catalog: Arc<Catalog>,
    bodies: Slab<Body>,
    /// By slot.
    culling: Vec<CullEntry>,
    grid: WorldGrids,
    searches: u64,
    slots: FxHashMap<EntityId, BodySlot>,
    moving: BTreeSet<BodySlot>,
    /// Bodies whose latest motion some viewer may lack, each with that motion's number.
    moved: Vec<(BodySlot, u32)>,
    /// By client slot.
    eyes: Vec<Eye>,
    motions: u32,
    /// Bodies that no node offers, with when to give up on them.
    unowned: BTreeMap<EntityId, Time>,
    /// Since the last round.
    arrivals: Vec<Arrival>,
    /// Subscriptions to start or end.
    subscriptions: BTreeMap<EntityId, bool>,
    /// When anything last moved.
    changed_at: Time,
    land: LandMirror,
}

impl Mirror {
    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub(crate) fn land(&self) -> &LandMirror {
        &self.land
    }

    pub(crate) fn land_mut(&mut self) -> &mut LandMirror {
        &mut self.land
    }

    pub(crate) fn watch_area(&mut self, area: Area) {
        self.land.watch(area, &self.catalog);
    }

    pub(crate) fn get(&self, entity: EntityId) -> Option<&Body> {
        Some(&self.bodies[*self.slots.get(&entity)?])
    }

    fn get_mut(&mut self, entity: EntityId) -> Option<&mut Body> {
        Some(&mut self.bodies[*self.slots.get(&entity)?])
    }

    pub(crate) fn body(&self, slot: BodySlot) -> &Body {
        &self.bodies[slot]
    }

    /// What carries a body, and what carries that, as far as they are here.
    pub(crate) fn carriers<'a>(&'a self, rider: &'a Body) -> impl Iterator<Item = &'a Body> {
        let carrier =
            |body: &&'a Body| self.get(body.mount.as_ref()?.carrier).filter(|it| it.world == body.world);
        // Offers from different nodes may be of different ages, and so may make a cycle for a moment.
        std::iter::successors(Some(rider), carrier).skip(1).take(MAX_MOUNT_DEPTH)
    }

    /// A body's box at the last round.
    pub(crate) fn bounds(&self, slot: BodySlot) -> &Bounds {
        &self.culling[slot.index()].bounds
    }

    pub(crate) fn is_showable(&self, slot: BodySlot) -> bool {
        self.culling[slot.index()].showable
    }

    pub(crate) fn type_of(&self, body: &Body) -> Option<&EntityType> {
        self.catalog.types.get(&body.entity_type)
    }

    /// How far a client sees in a world.
    pub(crate) fn view_distance_m(&self, world: WorldId) -> Option<f64> {
        Some(self.catalog.worlds.get(&world.declared())?.view_distance)
    }

    pub(crate) fn changed_at(&self) -> Time {
        self.changed_at
    }

    pub(crate) fn awaits_handoffs(&self) -> bool {
        !self.unowned.is_empty()
    }

    /// Visits the bodies whose boxes overlapped this one at the last round.
    pub(crate) fn visit_overlapping<'a>(
        &'a self,
        world: WorldId,
        bounds: &Bounds,
        mut visit: impl FnMut(&'a Body),
    ) {
        self.grid.visit(world, bounds, |slot| {
            if self.bounds(slot).overlaps(bounds) {
                visit(&self.bodies[slot]);
            }
        });
    }

    pub(crate) fn add_viewer(&mut self, body: BodySlot, client: ClientSlot) -> ViewerIndex {
        self.eyes.resize(self.eyes.len().max(client.index() + 1), Eye::default());
        self.bodies[body].viewers.add(client)
    }

    pub(crate) fn remove_viewer(&mut self, body: BodySlot, viewer: ViewerIndex) {
        self.bodies[body].viewers.remove(viewer);
    }

    /// Notes that a viewer has been sent a body's latest motion out of turn.
    pub(crate) fn resync_viewer(&mut self, body: BodySlot, viewer: ViewerIndex) {
        self.bodies[body].viewers.resync(viewer);
    }

    /// Says whether a motion of the body is waiting for a viewer. Returns whether that is a change.
    pub(crate) fn hold_viewer(&mut self, body: BodySlot, viewer: ViewerIndex, is_held: bool) -> bool {
        self.bodies[body].viewers.set_held(viewer, is_held)
    }

    /// Call it in each round, for each client that has a view.
    pub(crate) fn set_eye(&mut self, client: ClientSlot, eye: Eye) {
        if let Some(kept) = self.eyes.get_mut(client.index()) {
            *kept = eye;
        }
    }

    /// Takes new content. Every subscription starts again, since the rules may be new, or see other fields.
    pub(crate) fn set_catalog(&mut self, catalog: Arc<Catalog>) {
        self.land.set_catalog(&catalog);
        self.catalog = catalog;
        Vec::from_iter(self.bodies.iter().map(|(_, body)| body.slot))
            .into_iter()
            .for_each(|slot| self.apply_type(slot));
    }

    /// Takes a node's offer, and says whether those who have been shown the body must be shown it again.
    pub(crate) fn accept_offer(&mut self, node: NodeId, appearance: AppearedBody) -> bool {
        let Some(&slot) = self.slots.get(&appearance.entity) else {
            self.add(node, appearance);
            return false;
        };
        let AppearedBody { entity, entity_type, epoch, world, overrides, motion, mount } = appearance;
        let scenery = self.catalog.types.get(&entity_type).is_some_and(EntityType::is_scenery);
        let body = &mut self.bodies[slot];
        if !scenery && epoch < body.epoch {
            return false;
        }
        body.offers.retain(|other| scenery && *other != node);
        body.offers.push(node);
        self.unowned.remove(&entity);
        if epoch < body.epoch {
            return false;
        }
        let same = (body.entity_type, body.world, &body.overrides) == (entity_type, world, &overrides);
        (body.epoch, body.entity_type, body.world, body.overrides) = (epoch, entity_type, world, overrides);
        let same_mount = body.mount == mount;
        self.culling[slot.index()].is_rider = mount.is_some();
        body.mount = mount;
        let is_still = motion.resting && body.motion.resting && motion.pose == body.motion.pose;
        if !(same && same_mount && is_still && motion.stance == body.motion.stance) {
            self.set_motion(slot, motion);
        }
        if !same {
            self.apply_type(slot);
        } else if !same_mount {
            // Those who see it must now see its carrier too.
            self.arrivals.push(Arrival { slot, from: *self.bounds(slot) });
        }
        !(same && same_mount)
    }

    fn add(&mut self, node: NodeId, appearance: AppearedBody) {
        let (entity, motion) = (appearance.entity, appearance.motion);
        let slot = BodySlot::next_in(&self.bodies);
        let entry = CullEntry::new(motion.pose.position, appearance.mount.is_some());
        self.bodies.insert(Body::new(slot, node, appearance));
        self.culling.resize(self.culling.len().max(slot.index() + 1), entry);
        self.culling[slot.index()] = entry;
        self.slots.insert(entity, slot);
        self.grid.insert(slot, self.bodies[slot].world, &entry.bounds);
        self.set_motion(slot, motion);
        self.apply_type(slot);
    }

    /// Takes a motion, if it comes from the body's owner.
    pub(crate) fn accept_motion(&mut self, node: NodeId, entity: EntityId, motion: Motion) {
        if let Some(body) = self.get(entity).filter(|body| body.offers.contains(&node)) {
            self.set_motion(body.slot, motion);
        }
    }

    /// Withdraws a node's offer, and says whether the body is now gone.
    pub(crate) fn withdraw_offer(
        &mut self,
        now: Time,
        node: NodeId,
        entity: EntityId,
        departure: Departure,
    ) -> bool {
        let Some(body) = self.get_mut(entity).filter(|body| body.offers.contains(&node)) else {
            return false;
        };
        body.offers.retain(|other| *other != node);
        let unoffered = body.offers.is_empty();
        if unoffered && departure == Departure::HandedOff {
            self.unowned.insert(entity, now + HANDOFF_GRACE);
            return false;
        }
        unoffered
    }

    pub(crate) fn node_lost(&mut self, now: Time, node: NodeId) {
        for body in self.bodies.iter_mut().map(|(_, body)| body).filter(|body| body.offers.contains(&node)) {
            body.offers.retain(|other| *other != node);
            if body.offers.is_empty() {
                self.unowned.insert(body.entity, now + RECOVERY_GRACE);
            }
        }
    }

    pub(crate) fn remove(&mut self, entity: EntityId) -> Option<Body> {
        let body = self.bodies.remove(self.slots.remove(&entity)?.index());
        self.grid.remove(body.slot, body.grid_world, &self.culling[body.slot.index()].bounds);
        self.moving.remove(&body.slot);
        self.unowned.remove(&entity);
        self.subscriptions.insert(entity, false);
        Some(body)
    }

    /// Takes a change to fields. Says whether viewers need all of them again; nothing if the body is not here.
    pub(crate) fn set_fields(&mut self, update: &FieldUpdate) -> Option<bool> {
        let body = &mut self.bodies[*self.slots.get(&update.entity)?];
        let whole = body.set_fields(update)?;
        let entry = &mut self.culling[body.slot.index()];
        if !entry.showable && self.catalog.types.contains_key(&body.entity_type) {
            entry.showable = true;
            self.arrivals.push(Arrival { slot: body.slot, from: entry.bounds });
        }
        Some(whole)
    }

    /// Returns the body, with what its outward was before.
    pub(crate) fn replace_outward(
        &mut self,
        entity: EntityId,
        visual_state: Arc<VisualState>,
    ) -> Option<(&Body, Arc<VisualState>)> {
        let body = self.get_mut(entity)?;
        let before = body.visual_state.take().unwrap_or_default();
        body.set_outward(visual_state);
        Some((body, before))
    }

    /// Brings moving bodies up to `now`, and returns those that no new owner has offered in time.
    pub(crate) fn advance(&mut self, now: Time) -> Vec<EntityId> {
        let moving = std::mem::take(&mut self.moving);
        moving.iter().for_each(|slot| self.update_bounds(*slot, now));
        self.moving = moving;
        if !self.moving.is_empty() {
            self.changed_at = now;
        }
        self.unowned.iter().filter(|(_, until)| now >= **until).map(|(entity, _)| *entity).collect()
    }

    /// Calls `send` for each client that needs a body's latest motion in this round, with the motion's number.
    pub(crate) fn publish_motions(
        &mut self,
        now: Time,
        round: u64,
        mut send: impl FnMut(ClientSlot, BodySlot, u32, Tier),
    ) {
        self.moved.retain(|&(slot, number)| {
            let Some(body) = self.bodies.get_mut(slot.index()).filter(|body| body.motion_number == number)
            else {
                return false;
            };
            let (bounds, is_rider) = (&self.culling[slot.index()].bounds, body.mount.is_some());
            let subject = Subject { slot, motion: &body.motion, bounds, reach_m: body.reach_m, is_rider };
            let eyes = &self.eyes[..];
            let recheck = (round + slot.index() as u64).is_multiple_of(ROUNDS_PER_RECHECK);
            body.viewers
                .publish(now, &subject, eyes, recheck, |client, tier| send(client, slot, number, tier));
            body.viewers.is_lagging()
        });
    }

    pub(crate) fn take_arrivals(&mut self) -> Vec<Arrival> {
        std::mem::take(&mut self.arrivals)
    }

    pub(crate) fn flush_subscriptions(&mut self, rules: Option<NodeId>, out: &mut Outbox) {
        self.land.flush(rules, out);
        let changes = std::mem::take(&mut self.subscriptions);
        let Some(rules) = rules.filter(|_| !changes.is_empty()) else { return };
        let those = |wanted: bool| {
            changes.iter().filter(|(_, on)| **on == wanted).map(|(entity, _)| *entity).collect()
        };
        out.send(rules, ToConceptual::Unsubscribe(those(false)));
        out.send(rules, ToConceptual::Subscribe(those(true)));
    }

    /// Applies what a body's type says of it, and asks the rules for the rest.
    fn apply_type(&mut self, slot: BodySlot) {
        let body = &mut self.bodies[slot];
        let of = self.catalog.types.get(&body.entity_type);
        self.subscriptions.insert(body.entity, true);
        body.outward_stale = true;
        self.culling[slot.index()].entity_type = body.entity_type;
        body.reach_m = of.and_then(EntityType::shape).map_or(0.0, Shape::reach);
        self.culling[slot.index()].showable =
            of.is_some_and(|of| !of.has_visible_fields || body.has_fields());
        let at = body.motion.tick.start();
        self.update_bounds(slot, at);
        self.arrivals.push(Arrival { slot, from: *self.bounds(slot) });
    }

    fn set_motion(&mut self, slot: BodySlot, motion: Motion) {
        let body = &mut self.bodies[slot];
        // Clients keep the motion with the later tick, and a new owner's must be the one.
        let motion = Motion { tick: motion.tick.max(body.motion.tick), ..motion };
        let at = motion.tick.start();
        let jumped = (body.motion.position_at(at) - motion.pose.position).norm_squared() > JUMP_M * JUMP_M;
        self.motions = self.motions.wrapping_add(1);
        body.set_motion(motion, self.motions);
        if body.has_viewers() {
            self.moved.push((slot, self.motions));
        }
        if motion.resting {
            self.moving.remove(&slot);
        } else {
            self.moving.insert(slot);
        }
        self.changed_at = self.changed_at.max(at);
        let before = *self.bounds(slot);
        self.update_bounds(slot, at);
        if jumped {
            self.arrivals.push(Arrival { slot, from: before });
        }
    }

    fn update_bounds(&mut self, slot: BodySlot, time: Time) {
        let body = &mut self.bodies[slot];
        let at_rest = body.motion.resting.then(|| self.catalog.types.get(&body.entity_type)).flatten();
        let bounds = match at_rest {
            Some(of) => of.bounds(&body.motion.pose),
            None => Bounds::around(body.motion.position_at(time), Vector::repeat(body.reach_m)),
        };
        let before = std::mem::replace(&mut self.culling[slot.index()].bounds, bounds);
        self.grid.shift(slot, (body.grid_world, &before), (body.world, &bounds));
        body.grid_world = body.world;
    }
}
