//! What a creature sees: the mirror, less whatever a player in its place would not have been shown.

use std::sync::Arc;

use dee_geometry::terrain::Land;
use dee_model::body::{Medium, Stance};
use dee_model::catalog::{BodyKind, Catalog, EntityType, Setting};
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::input::{Control, Input, PlayerState};
use dee_model::look::VisualState;
use dee_model::motion::Motion;
use dee_model::mount::Mount;
use dee_model::sky::WorldLook;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::{TICK_SECONDS, Time};
use dee_model::value::Value;

use crate::client::NEAR_M;
use crate::clients::Clients;
use crate::mirror::{Body, Clearance, Mirror};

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
    pub mount: Option<&'a Mount>,
    body: &'a Body,
    clearance: Clearance,
}

impl<'a> VisibleBody<'a> {
    /// A field, if the creature may see it and it is not nil. One that drifts is read with [`Value::at`].
    pub fn field(&self, name: &str) -> Option<&'a Value> {
        self.body.visible_fields(self.clearance).find_map(|fields| fields.get(name))
    }

    /// Every such field.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.body.visible_fields(self.clearance).flatten().map(|(name, value)| (name.as_str(), value))
    }

    /// What else the rules show of it.
    pub fn visual_state(&self) -> Option<&'a VisualState> {
        self.body.visual_state()
    }

    /// How fast a character goes in this stance. `None` for any other kind of body.
    fn speed_m_s(&self, stance: Stance) -> Option<f64> {
        let own = self.of.dynamic.as_ref()?.with(self.overrides);
        let laid_over =
            stance.modes.among(&own.modes).fold(own.clone(), |so_far, mode| so_far.with(&mode.settings));
        let BodyKind::Character { speed, .. } = laid_over.kind else { return None };
        Some(if stance.medium == Some(Medium::Water) { laid_over.locomotion.swim } else { speed })
    }
}

impl<'a> CreatureView<'a> {
    pub(crate) fn new(mirror: &'a Mirror, clients: &'a Clients, now: Time) -> Self {
        Self { mirror, clients, now }
    }

    pub fn catalog(self) -> &'a Arc<Catalog> {
        self.mirror.catalog()
    }

    /// A world's terrain, with the edits near its creatures.
    pub fn land(self, world: WorldId) -> Option<&'a Land> {
        self.mirror.land().land(world)
    }

    /// Whether the rules have yet to send the edits of the land round a point.
    pub fn awaits_land(self, world: WorldId, position: Vector) -> bool {
        self.catalog().worlds.get(&world.declared()).is_some_and(|settings| settings.terrain.is_some())
            && !self.mirror.land().is_known_near(world, position, NEAR_M)
    }

    pub fn world_look(self, world: WorldId) -> Option<&'a WorldLook> {
        self.mirror.land().look(world).map(|look| &**look)
    }

    /// A creature's own body, where the inputs that it has sent will take it if nothing is in the way.
    pub fn creature(self, creature: EntityId) -> Option<VisibleBody<'a>> {
        let mut seen = self.see(self.mirror.get(creature)?, Some(creature))?;
        if let Some(state) = self.player_state(creature).filter(|state| state.control == Control::Itself) {
            seen.pose.position = state.movement.position;
        }
        Some(seen)
    }

    /// A creature's state as its zone last gave it, moved on likewise by the inputs that it has sent since.
    pub fn player_state(self, creature: EntityId) -> Option<PlayerState> {
        let inputs = self.clients.by_avatar(creature)?.inputs();
        let mut state = inputs.player_state()?;
        let moved = match state.control {
            Control::Itself => creature,
            Control::Steers(carrier) => carrier,
            Control::Carried => return Some(state),
        };
        let (movement, seconds) = (&mut state.movement, inputs.unapplied().len() as f64 * TICK_SECONDS);
        let Some(body) = self.mirror.get(moved).filter(|_| seconds > 0.0).and_then(|it| self.see(it, None))
        else {
            return Some(state);
        };
        if let Some(speed_m_s) = body.speed_m_s(movement.stance) {
            let direction: Vector = inputs.unapplied().map(Input::direction).sum();
            movement.position += direction * speed_m_s * TICK_SECONDS;
        } else {
            movement.position += movement.momentum * seconds;
            movement.yaw += movement.attitude.rates.y * seconds;
        }
        Some(state)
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
            mount: body.mount.as_deref(),
            body,
            clearance: (viewer.and_then(|creature| self.clients.by_avatar(creature)))
                .map(|client| body.clearance(client.viewer()))
                .unwrap_or_default(),
        })
    }
}
