//! The gateway's mirror as one creature's senses.

use std::borrow::Cow;

use dee_gateway::{CreatureView, VisibleBody};
use dee_model::catalog::{Catalog, World};
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Vector};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::Personal;

use crate::senses::{SensedBody, Senses, speed_of};

pub(crate) struct CreatureSenses<'a> {
    view: CreatureView<'a>,
    now: Time,
    me: VisibleBody<'a>,
    world: Cow<'a, World>,
    speed: f64,
    personal: &'a Personal,
}

impl<'a> CreatureSenses<'a> {
    pub(crate) fn of(
        view: CreatureView<'a>,
        now: Time,
        creature: EntityId,
        personal: &'a Personal,
    ) -> Option<Self> {
        let me = view.creature(creature)?;
        let (world, speed) = (view.catalog().world(me.world)?, speed_of(me.of, me.overrides)?);
        Some(Self { view, now, me, world, speed, personal })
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
    let VisibleBody { entity, entity_type, of, pose, motion, .. } = body;
    SensedBody { entity, entity_type, of, pose, resting: motion.resting, visual_state: body.visual_state() }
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

    fn speed(&self) -> f64 {
        self.speed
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
