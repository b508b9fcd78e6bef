//! A client's replica as a bot's senses.

use std::cell::OnceCell;

use dee_geometry::terrain::Land;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::EntityId;
use dee_model::input::{Control, MovementState};
use dee_model::sky::WorldLook;
use dee_model::space::{Bounds, Vector};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::{Entity, Personal, Replica};

use crate::senses::{SensedBody, Senses, is_character};

pub(crate) struct ReplicaSenses<'a> {
    replica: &'a Replica,
    now: Time,
    /// Others are taken to be where they would be drawn, since that is where shots at them are judged.
    drawn: Time,
    world: &'a World,
    me: EntityId,
    /// The avatar's own state, also when it is carried.
    own: MovementState,
    /// Listed on first use, which most rounds never reach.
    bodies: OnceCell<Vec<(Bounds, SensedBody<'a>)>>,
}

impl<'a> ReplicaSenses<'a> {
    pub(crate) fn of(now: Time, replica: &'a Replica) -> Option<Self> {
        let me = replica.avatar().filter(|_| replica.is_admitted() && !replica.awaits_colliders())?;
        Some(Self {
            replica,
            now: replica.cluster_time(now),
            drawn: replica.render_time(now),
            world: replica.world()?,
            me,
            own: replica.movement().filter(|_| replica.type_of(me).is_some_and(is_character))?,
            bodies: OnceCell::new(),
        })
    }

    fn see(&self, id: EntityId, entity: &'a Entity) -> Option<SensedBody<'a>> {
        let motion = entity.motion();
        Some(SensedBody {
            entity: id,
            entity_type: entity.entity_type,
            of: self.replica.catalog().types.get(&entity.entity_type)?,
            overrides: &entity.overrides,
            pose: if motion.resting { motion.pose } else { entity.pose_at(self.drawn) },
            velocity: motion.velocity,
            resting: motion.resting,
            stance: if id == self.me { self.own.stance } else { motion.stance },
            mount: entity.mount.as_ref(),
            visual_state: entity.visual_state.as_deref(),
        })
    }
}

impl Senses for ReplicaSenses<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn catalog(&self) -> &Catalog {
        self.replica.catalog()
    }

    fn world(&self) -> &World {
        self.world
    }

    fn me(&self) -> EntityId {
        self.me
    }

    fn position(&self) -> Vector {
        self.own.position
    }

    fn control(&self) -> Control {
        self.replica.control()
    }

    fn movement(&self) -> MovementState {
        self.replica.steered().map_or(self.own, |(_, movement)| movement)
    }

    fn land(&self) -> Option<&Land> {
        self.replica.land()
    }

    fn world_look(&self) -> Option<&WorldLook> {
        Some(self.replica.world_look())
    }

    fn personal(&self) -> &Personal {
        self.replica.personal()
    }

    fn seen(&self, entity: EntityId) -> Option<SensedBody<'_>> {
        self.see(entity, self.replica.entity(entity)?)
    }

    fn bodies<'a>(&'a self, bounds: &Bounds, visit: &mut dyn FnMut(SensedBody<'a>)) {
        let bodies = self.bodies.get_or_init(|| {
            let seen = self.replica.entities().filter_map(|(id, entity)| self.see(id, entity));
            seen.map(|seen| (seen.of.bounds(&seen.pose), seen)).collect()
        });
        bodies.iter().filter(|(own, _)| own.overlaps(bounds)).for_each(|(_, seen)| visit(*seen));
    }

    fn fields(&self, entity: EntityId) -> Vec<(&str, &Value)> {
        let fields = self.replica.entity(entity).into_iter().flat_map(|entity| &entity.fields);
        fields.map(|(name, value)| (name.as_str(), value)).collect()
    }
}
