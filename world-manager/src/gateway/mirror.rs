//! The gateway's one copy of the bodies that nodes offer it, with their visible fields.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dee_protocol::catalog::{Catalog, EntityType, Setting};
use dee_protocol::ids::{ConnectionId, EntityId, Epoch, NodeId, TypeId, WorldId};
use dee_protocol::message::{Appearance, Departure, FieldUpdate, ToConceptual};
use dee_protocol::motion::Motion;
use dee_protocol::role::Outbox;
use dee_protocol::space::{Bounds, Vector};
use dee_protocol::time::Time;
use dee_protocol::value::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::grid::{Grid, Span};

/// How long a body that was handed off stays in view while its new owner's word is awaited.
const HANDOFF_GRACE: Duration = Duration::from_millis(500);
/// How long the bodies of a lost node stay in view while they are reloaded elsewhere.
const RECOVERY_GRACE: Duration = Duration::from_secs(5);
/// A body that turns up this far from where it was heading has jumped, perhaps into somebody's view.
const JUMP_M: f64 = 4.0;

#[derive(Debug)]
pub(super) struct Body {
    pub(super) entity_type: TypeId,
    pub(super) world: WorldId,
    pub(super) overrides: Vec<Setting>,
    pub(super) motion: Motion,
    /// Where it was at the last round.
    pub(super) bounds: Bounds,
    /// The nodes that offer it: its owner, or any number for scenery. None while a handoff is awaited.
    pub(super) offers: SmallVec<[NodeId; 2]>,
    /// The clients that have been shown it.
    pub(super) viewers: Vec<ConnectionId>,
    /// Whether it can be shown: its type is known, and so are its visible fields.
    pub(super) showable: bool,
    fields: Option<Box<Fields>>,
    epoch: Epoch,
    span: Span,
}

#[derive(Debug, Default)]
struct Fields {
    owner: Option<EntityId>,
    public: BTreeMap<String, Value>,
    private: BTreeMap<String, Value>,
}

impl Body {
    /// Every field that this avatar's client may see.
    pub(super) fn fields_for(&self, avatar: Option<EntityId>) -> Vec<(String, Value)> {
        let Some(fields) = &self.fields else { return Vec::new() };
        let private = fields.private.iter().filter(|_| avatar.is_some() && avatar == fields.owner);
        fields.public.iter().chain(private).map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

/// What an appearance changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Nothing,
    /// Its owner or its motion.
    Motion,
    /// What a client is told when shown it.
    Description,
}

#[derive(Debug, Default)]
pub(super) struct Mirror {
    catalog: Arc<Catalog>,
    bodies: FxHashMap<EntityId, Body>,
    grid: Grid,
    moving: FxHashSet<EntityId>,
    /// Bodies that no node offers, with when to give up on them.
    awaited: BTreeMap<EntityId, Time>,
    /// Where something has turned up since the last round.
    arrivals: Vec<(WorldId, Bounds)>,
    /// Subscriptions to start or end.
    subscriptions: BTreeMap<EntityId, bool>,
    /// When anything last moved.
    changed_at: Time,
}

impl Mirror {
    pub(super) fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub(super) fn get(&self, entity: EntityId) -> Option<&Body> {
        self.bodies.get(&entity)
    }

    pub(super) fn viewers(&mut self, entity: EntityId) -> Option<&mut Vec<ConnectionId>> {
        Some(&mut self.bodies.get_mut(&entity)?.viewers)
    }

    pub(super) fn type_of(&self, body: &Body) -> Option<&EntityType> {
        self.catalog.types.get(&body.entity_type)
    }

    pub(super) fn changed_at(&self) -> Time {
        self.changed_at
    }

    pub(super) fn awaits_handoffs(&self) -> bool {
        !self.awaited.is_empty()
    }

    /// The bodies that may overlap a box.
    pub(super) fn near(&self, world: WorldId, bounds: &Bounds) -> impl Iterator<Item = (EntityId, &Body)> {
        self.grid.search(Span::over(world, bounds)).map(|entity| (entity, &self.bodies[&entity]))
    }

    /// Takes new content. Every subscription starts again, since the rules may be new, or see other fields.
    pub(super) fn set_catalog(&mut self, catalog: Arc<Catalog>) {
        self.catalog = catalog;
        for entity in self.bodies.keys().copied().collect::<Vec<_>>() {
            self.describe(entity);
        }
    }

    pub(super) fn appear(&mut self, node: NodeId, appearance: Appearance) -> Change {
        let Appearance { entity, entity_type, epoch, world, overrides, motion } = appearance;
        let scenery = self.catalog.types.get(&entity_type).is_some_and(EntityType::is_scenery);
        let Some(body) = self.bodies.get_mut(&entity) else {
            let bounds = Bounds::point(motion.pose.position);
            let span = Span::over(world, &bounds);
            let (offers, viewers) = (SmallVec::from_slice(&[node]), Vec::new());
            let (showable, fields) = (false, None);
            let body = Body {
                entity_type,
                world,
                overrides,
                motion,
                bounds,
                offers,
                viewers,
                showable,
                fields,
                epoch,
                span,
            };
            self.grid.insert(entity, span);
            self.bodies.insert(entity, body);
            self.describe(entity);
            return Change::Description;
        };
        if !scenery && epoch < body.epoch {
            return Change::Nothing;
        }
        body.offers.retain(|other| scenery && *other != node);
        body.offers.push(node);
        self.awaited.remove(&entity);
        if epoch < body.epoch {
            return Change::Nothing;
        }
        let same = (body.entity_type, body.world, &body.overrides) == (entity_type, world, &overrides);
        (body.epoch, body.entity_type, body.world, body.overrides) = (epoch, entity_type, world, overrides);
        if same && motion.resting && body.motion.resting && motion.pose == body.motion.pose {
            return Change::Nothing;
        }
        // Clients keep the motion with the later tick, and the new owner's must be the one.
        let tick = motion.tick.max(body.motion.tick);
        self.set_motion(entity, Motion { tick, ..motion });
        if same {
            return Change::Motion;
        }
        self.describe(entity);
        Change::Description
    }

    /// Takes a motion, and says whether it came from the body's owner.
    pub(super) fn moved(&mut self, node: NodeId, entity: EntityId, motion: Motion) -> bool {
        let body = self.bodies.get(&entity).filter(|body| body.offers.contains(&node));
        let Some(tick) = body.map(|body| body.motion.tick.max(motion.tick)) else { return false };
        self.set_motion(entity, Motion { tick, ..motion });
        true
    }

    /// Withdraws a node's offer, and says whether the body is now gone.
    pub(super) fn vanish(&mut self, now: Time, node: NodeId, entity: EntityId, departure: Departure) -> bool {
        let Some(body) = self.bodies.get_mut(&entity).filter(|body| body.offers.contains(&node)) else {
            return false;
        };
        body.offers.retain(|other| *other != node);
        if body.offers.is_empty() && departure == Departure::HandedOff {
            self.awaited.insert(entity, now + HANDOFF_GRACE);
            return false;
        }
        body.offers.is_empty()
    }

    pub(super) fn node_lost(&mut self, now: Time, node: NodeId) {
        for (entity, body) in self.bodies.iter_mut().filter(|(_, body)| body.offers.contains(&node)) {
            body.offers.retain(|other| *other != node);
            if body.offers.is_empty() {
                self.awaited.insert(*entity, now + RECOVERY_GRACE);
            }
        }
    }

    /// Forgets a body, and returns those who were shown it.
    pub(super) fn remove(&mut self, entity: EntityId) -> Vec<ConnectionId> {
        let Some(body) = self.bodies.remove(&entity) else { return Vec::new() };
        self.grid.remove(entity, body.span);
        self.moving.remove(&entity);
        self.awaited.remove(&entity);
        if self.type_of(&body).is_some_and(|of| of.has_visible_fields) || body.fields.is_some() {
            self.subscriptions.insert(entity, false);
        }
        body.viewers
    }

    /// Takes a change to fields. Says whether viewers need all of them again; nothing if the body is not here.
    pub(super) fn set_fields(&mut self, update: &FieldUpdate) -> Option<bool> {
        let body =
            self.bodies.get_mut(&update.entity).filter(|body| update.whole || body.fields.is_some())?;
        let fields = body.fields.get_or_insert_default();
        let whole = update.whole || fields.owner != update.owner;
        fields.owner = update.owner;
        for (kept, changes) in [(&mut fields.public, &update.public), (&mut fields.private, &update.private)]
        {
            if update.whole {
                kept.clear();
            }
            for (name, value) in changes {
                match value {
                    Value::Nil => kept.remove(name),
                    _ => kept.insert(name.clone(), value.clone()),
                };
            }
        }
        if !body.showable && self.catalog.types.contains_key(&body.entity_type) {
            body.showable = true;
            self.arrivals.push((body.world, body.bounds));
        }
        Some(whole)
    }

    /// Brings moving bodies up to `now`, and returns those whose new owner never spoke.
    pub(super) fn advance(&mut self, now: Time) -> Vec<EntityId> {
        let moving = std::mem::take(&mut self.moving);
        for entity in &moving {
            self.place(*entity, now);
        }
        self.moving = moving;
        if !self.moving.is_empty() {
            self.changed_at = now;
        }
        self.awaited.iter().filter(|(_, until)| now >= **until).map(|(entity, _)| *entity).collect()
    }

    pub(super) fn take_arrivals(&mut self) -> Vec<(WorldId, Bounds)> {
        std::mem::take(&mut self.arrivals)
    }

    pub(super) fn flush_subscriptions(&mut self, rules: Option<NodeId>, out: &mut Outbox) {
        let changes = std::mem::take(&mut self.subscriptions);
        let Some(rules) = rules.filter(|_| !changes.is_empty()) else { return };
        let those = |wanted: bool| {
            changes.iter().filter(|(_, on)| **on == wanted).map(|(entity, _)| *entity).collect()
        };
        out.send(rules, ToConceptual::Unsubscribe(those(false)));
        out.send(rules, ToConceptual::Subscribe(those(true)));
    }

    /// Applies what a body's type says of it.
    fn describe(&mut self, entity: EntityId) {
        let Some(body) = self.bodies.get_mut(&entity) else { return };
        let of = self.catalog.types.get(&body.entity_type);
        if of.is_some_and(|of| of.has_visible_fields) || body.fields.is_some() {
            self.subscriptions.insert(entity, true);
        }
        body.showable = of.is_some_and(|of| !of.has_visible_fields || body.fields.is_some());
        let motion = body.motion;
        self.set_motion(entity, motion);
        let body = &self.bodies[&entity];
        self.arrivals.push((body.world, body.bounds));
    }

    fn set_motion(&mut self, entity: EntityId, motion: Motion) {
        let Some(body) = self.bodies.get_mut(&entity) else { return };
        let at = motion.tick.start();
        let jumped = (body.motion.position_at(at) - motion.pose.position).norm_squared() > JUMP_M * JUMP_M;
        let world = body.world;
        body.motion = motion;
        if motion.resting {
            self.moving.remove(&entity);
        } else {
            self.moving.insert(entity);
        }
        self.changed_at = self.changed_at.max(at);
        let before = body.bounds;
        self.place(entity, at);
        if jumped {
            self.arrivals.extend([(world, before), (world, self.bodies[&entity].bounds)]);
        }
    }

    fn place(&mut self, entity: EntityId, time: Time) {
        let Some(body) = self.bodies.get_mut(&entity) else { return };
        body.bounds = match self.catalog.types.get(&body.entity_type).and_then(EntityType::shape) {
            Some(shape) if body.motion.resting => shape.bounds(&body.motion.pose),
            shape => Bounds::around(
                body.motion.position_at(time),
                Vector::repeat(shape.map_or(0.0, |shape| shape.reach())),
            ),
        };
        let span = Span::over(body.world, &body.bounds);
        if span != body.span {
            self.grid.remove(entity, body.span);
            self.grid.insert(entity, span);
            body.span = span;
        }
    }
}
