//! The gateway's mirror as one creature's senses.

use std::borrow::Cow;

use dee_gateway::{CreatureView, VisibleBody};
use dee_geometry::terrain::Land;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::EntityId;
use dee_model::input::{Control, MovementState, PlayerState};
use dee_model::motion::Motion;
use dee_model::sky::WorldLook;
use dee_model::space::{Bounds, Pose, Vector, yaw_of};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::Personal;

use crate::senses::{SensedBody, Senses, is_character};

pub(crate) struct CreatureSenses<'a> {
    view: CreatureView<'a>,
    now: Time,
    me: VisibleBody<'a>,
    world: Cow<'a, World>,
    player_state: PlayerState,
    personal: &'a Personal,
}

impl<'a> CreatureSenses<'a> {
    pub(crate) fn of(
        view: CreatureView<'a>,
        now: Time,
        creature: EntityId,
        personal: &'a Personal,
    ) -> Option<Self> {
        let me = view.creature(creature).filter(|me| is_character(me.of))?;
        let Pose { position, rotation } = me.pose;
        let world = view.catalog().world(me.world).filter(|_| !view.awaits_land(me.world, position))?;
        let player_state = view.player_state(creature).unwrap_or_else(|| PlayerState {
            movement: MovementState { position, yaw: yaw_of(rotation), ..MovementState::default() },
            ..PlayerState::default()
        });
        Some(Self { view, now, me, world, player_state, personal })
    }

    /// The name of the brain that its type has.
    pub(crate) fn brain(&self) -> Option<&'a str> {
        self.me.of.brain.as_deref()
    }

    fn get(&self, entity: EntityId) -> Option<VisibleBody<'a>> {
        if entity == self.me.entity { Some(self.me) } else { self.view.get(self.me.entity, entity) }
    }
}

fn seen(body: VisibleBody<'_>) -> SensedBody<'_> {
    let VisibleBody { entity, entity_type, of, overrides, pose, motion, mount, .. } = body;
    let Motion { velocity, resting, stance, .. } = *motion;
    let visual_state = body.visual_state();
    SensedBody { entity, entity_type, of, overrides, pose, velocity, resting, stance, mount, visual_state }
}

impl Senses for CreatureSenses<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn catalog(&self) -> &Catalog {
        self.view.catalog()
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn me(&self) -> EntityId {
        self.me.entity
    }

    fn position(&self) -> Vector {
        self.me.pose.position
    }

    fn control(&self) -> Control {
        self.player_state.control
    }

    fn movement(&self) -> MovementState {
        self.player_state.movement
    }

    fn land(&self) -> Option<&Land> {
        self.view.land(self.world.id)
    }

    fn world_look(&self) -> Option<&WorldLook> {
        self.view.world_look(self.world.id)
    }

    fn personal(&self) -> &Personal {
        self.personal
    }

    fn seen(&self, entity: EntityId) -> Option<SensedBody<'_>> {
        self.get(entity).map(seen)
    }

    fn bodies<'a>(&'a self, bounds: &Bounds, visit: &mut dyn FnMut(SensedBody<'a>)) {
        self.view.visit_within(self.world.id, bounds, |body| visit(seen(body)));
    }

    fn fields(&self, entity: EntityId) -> Vec<(&str, &Value)> {
        self.get(entity).into_iter().flat_map(|body| body.fields()).collect()
    }
}
