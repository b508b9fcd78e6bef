//! What a creature sees: the mirror, less whatever a player in its place would not have been shown.

use std::sync::Arc;

use dee_model::catalog::{BodyKind, Catalog, EntityType, Setting};
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::input::{Input, MovementState};
use dee_model::look::VisualState;
use dee_model::motion::Motion;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::{TICK_SECONDS, Time};
use dee_model::value::Value;

use crate::clients::Clients;
use crate::mirror::{Body, Mirror};

/// The world at one moment, for creatures to look at.
#[derive(Clone, Copy, Debug)]
pub struct CreatureView<'a> {
    mirror: &'a Mirror,
    clients: &'a Clients,
    now: Time,
}

/// A body as one creature sees it.
#[derive(Clone, Copy, Debug)]
pub struct VisibleBody<'a> {
    pub entity: EntityId,
    pub entity_type: TypeId,
    pub of: &'a EntityType,
    pub world: WorldId,
    /// Where it is now.
    pub pose: Pose,
    pub motion: &'a Motion,
    /// The box round it at the last round.
    pub bounds: Bounds,
    pub overrides: &'a [Setting],
    body: &'a Body,
    viewer: Option<EntityId>,
}

impl<'a> VisibleBody<'a> {
    /// A field, if the creature may see it and it is not nil. One that drifts is read with [`Value::at`].
    pub fn field(&self, name: &str) -> Option<&'a Value> {
        self.body.visible_fields(self.viewer).find_map(|fields| fields.get(name))
    }

    /// Every such field.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.body.visible_fields(self.viewer).flatten().map(|(name, value)| (name.as_str(), value))
    }

    /// What else the rules show of it.
    pub fn visual_state(&self) -> Option<&'a VisualState> {
        self.body.visual_state()
    }

    fn walking_speed_m_s(&self) -> f64 {
        match self.of.dynamic.as_ref().map(|dynamic| dynamic.with(self.overrides).kind) {
            Some(BodyKind::Character { speed, .. }) => speed,
            _ => 0.0,
        }
    }
}

impl<'a> CreatureView<'a> {
    pub(crate) fn new(mirror: &'a Mirror, clients: &'a Clients, now: Time) -> Self {
        Self { mirror, clients, now }
    }

    pub fn catalog(self) -> &'a Arc<Catalog> {
        self.mirror.catalog()
    }

    /// A creature's own body, where the inputs that it has sent will take it if nothing is in the way.
    pub fn creature(self, creature: EntityId) -> Option<VisibleBody<'a>> {
        let mut seen = self.see(self.mirror.get(creature)?, Some(creature))?;
        if let Some((movement, inputs)) = self.movement(creature) {
            let direction: Vector = inputs.map(Input::direction).sum();
            let ahead =
                if direction == Vector::zeros() { direction } else { direction * seen.walking_speed_m_s() };
            seen.pose.position = movement.position + ahead * TICK_SECONDS;
        }
        Some(seen)
    }

    /// A creature's state as its zone last gave it, and the inputs that it has sent since.
    fn movement(
        self,
        creature: EntityId,
    ) -> Option<(MovementState, impl ExactSizeIterator<Item = Input> + use<'a>)> {
        let inputs = self.clients.by_avatar(creature)?.inputs();
        Some((inputs.player_state()?.movement, inputs.unapplied()))
    }

    /// An entity, if it is within a creature's view distance.
    pub fn get(self, creature: EntityId, entity: EntityId) -> Option<VisibleBody<'a>> {
        let (world, position, range_m) = self.viewpoint(creature)?;
        let seen = self.see(self.mirror.get(entity)?, Some(creature))?;
        (seen.world == world && seen.bounds.distance_squared(position) <= range_m * range_m).then_some(seen)
    }

    /// Visits every body whose box overlaps this one, in no order, with the fields that all may see.
    pub fn visit_within(self, world: WorldId, bounds: &Bounds, mut visit: impl FnMut(VisibleBody<'a>)) {
        self.mirror
            .visit_overlapping(world, bounds, |body| self.see(body, None).into_iter().for_each(&mut visit));
    }

    fn viewpoint(self, creature: EntityId) -> Option<(WorldId, Vector, f64)> {
        let body = self.mirror.get(creature)?;
        Some((body.world, body.motion.position_at(self.now), self.mirror.view_distance_m(body.world)?))
    }

    fn see(self, body: &'a Body, viewer: Option<EntityId>) -> Option<VisibleBody<'a>> {
        if !self.mirror.is_showable(body.slot) {
            return None;
        }
        Some(VisibleBody {
            entity: body.entity,
            entity_type: body.entity_type,
            of: self.mirror.type_of(body)?,
            world: body.world,
            pose: body.motion.pose_at(self.now),
            motion: &body.motion,
            bounds: *self.mirror.bounds(body.slot),
            overrides: &body.overrides,
            body,
            viewer,
        })
    }
}
