//! The entity types and arrangements that the tests are built from.

use dee_cluster_protocol::record::{Action, Arrival, BodyRecord, Event, Join, JointKind, Place, QueryHit};
use dee_model::catalog::{BodyKind, Dynamic, EntityType, HandledEvents, Shape};
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::space::{Pose, Vector};

use crate::cluster::{Cluster, v};

pub(crate) const EVERYTHING: HandledEvents = HandledEvents {
    sensor: true,
    contact: true,
    hit: true,
    arrive: true,
    out_of_bounds: true,
    fire: true,
    mode: true,
};

pub(crate) fn block(x: f64, y: f64, z: f64) -> Shape {
    Shape::Box { size: v(x, y, z) }
}

pub(crate) fn mobile(shape: Shape, mass: f64) -> Dynamic {
    Dynamic::new(BodyKind::Mobile { mass, ccd: false }, shape)
}

pub(crate) fn cube() -> Dynamic {
    mobile(block(1.0, 1.0, 1.0), 10.0)
}

pub(crate) fn ball(radius: f64, mass: f64) -> Dynamic {
    mobile(Shape::Ball { radius }, mass)
}

pub(crate) fn fixed(shape: Shape) -> Dynamic {
    Dynamic::new(BodyKind::Fixed, shape)
}

pub(crate) fn slider(shape: Shape, axis: Vector) -> Dynamic {
    Dynamic::new(BodyKind::Slider { axis }, shape)
}

pub(crate) fn person() -> Dynamic {
    Dynamic::new(
        BodyKind::Character { speed: 4.0, jump: 5.0, solid: false },
        Shape::Capsule { radius: 0.4, height: 1.8 },
    )
}

pub(crate) fn exactly(position: Vector) -> Place {
    Place { world: WorldId::MAIN, position, ..Place::default() }
}

pub(crate) fn joint(other: EntityId, kind: JointKind, anchor: Vector) -> Action {
    Action::Join(Join { other, kind, anchor, other_anchor: None, length: None })
}

pub(crate) struct Answer {
    pub(crate) refusal: Option<String>,
    pub(crate) position: Vector,
    pub(crate) found: Vec<QueryHit>,
}

impl Cluster {
    /// The type with this representative and interest, which is declared if need be.
    pub(crate) fn declare(&mut self, dynamic: &Dynamic, interest: HandledEvents) -> TypeId {
        let mut types = self.rules.catalog.types.iter();
        if let Some((id, _)) =
            types.find(|(_, ty)| ty.dynamic.as_ref() == Some(dynamic) && ty.interest == interest)
        {
            return *id;
        }
        let id = TypeId(self.rules.catalog.types.len() as u32);
        let entity_type = EntityType {
            name: format!("type_{id}"),
            dynamic: Some(dynamic.clone()),
            interest,
            ..EntityType::default()
        };
        self.change_catalog(|catalog| drop(catalog.types.insert(id, entity_type)));
        id
    }

    pub(crate) fn spawn_with(
        &mut self,
        dynamic: &Dynamic,
        interest: HandledEvents,
        at: Vector,
        velocity: Vector,
    ) -> EntityId {
        let entity_type = self.declare(dynamic, interest);
        self.rules.add(BodyRecord {
            velocity,
            ..BodyRecord::new(EntityId(0), entity_type, WorldId::MAIN, Pose::new(at, 0.0))
        })
    }

    pub(crate) fn spawn(&mut self, dynamic: &Dynamic, at: Vector) -> EntityId {
        self.throw(dynamic, at, Vector::zeros())
    }

    pub(crate) fn throw(&mut self, dynamic: &Dynamic, at: Vector, velocity: Vector) -> EntityId {
        self.spawn_with(dynamic, HandledEvents::default(), at, velocity)
    }

    /// Spawns a body whose class handles every event.
    pub(crate) fn listener(&mut self, dynamic: &Dynamic, at: Vector) -> EntityId {
        self.spawn_with(dynamic, EVERYTHING, at, Vector::zeros())
    }

    pub(crate) fn spawn_near(&mut self, dynamic: &Dynamic, at: Vector) -> EntityId {
        let entity_type = self.declare(dynamic, HandledEvents::default());
        let arrival = Some(Box::new(Arrival {
            place: Place { nearest_free: true, ..exactly(at) },
            pending_move: None,
        }));
        self.rules.add(BodyRecord {
            arrival,
            ..BodyRecord::new(EntityId(0), entity_type, WorldId::MAIN, Pose::new(at, 0.0))
        })
    }

    /// A character that stands at a point and that the gateway steers.
    pub(crate) fn player(&mut self, feet: Vector) -> EntityId {
        let entity = self.spawn(&person(), feet + v(0.0, 0.9, 0.0));
        self.gateway.press(entity, None);
        self.watch();
        self.run(0.5);
        entity
    }

    /// Cubes one on another, leaning a little from side to side so that their owners alternate.
    pub(crate) fn stack(&mut self, foot: Vector, height: usize) -> Vec<EntityId> {
        let lean = |level: usize| {
            [v(0.05, 0.0, 0.05), v(-0.05, 0.0, 0.05), v(-0.05, 0.0, -0.05), v(0.05, 0.0, -0.05)][level % 4]
        };
        (0..height)
            .map(|level| self.spawn(&cube(), foot + lean(level) + v(0.0, level as f64 + 0.5, 0.0)))
            .collect()
    }

    pub(crate) fn positions(&self, entities: &[EntityId]) -> Vec<Vector> {
        entities.iter().map(|entity| self.position(*entity)).collect()
    }

    /// The furthest that any of these bodies is from its place in `from`.
    pub(crate) fn drift(&self, entities: &[EntityId], from: &[Vector]) -> f64 {
        self.positions(entities).iter().zip(from).map(|(now, then)| (now - then).norm()).fold(0.0, f64::max)
    }

    pub(crate) fn answer(&self, entity: EntityId, number: u64) -> Option<Answer> {
        self.rules.events_of(entity).into_iter().find_map(|event| match event.clone() {
            Event::Answered { request, refusal, position, found, .. } if request == number => {
                Some(Answer { refusal, position, found })
            }
            _ => None,
        })
    }

    #[track_caller]
    pub(crate) fn ask(&mut self, entity: EntityId, action: Action) -> Answer {
        let number = self.rules.request(entity, action);
        self.run_until(2.0, |cluster| cluster.answer(entity, number).is_some());
        self.answer(entity, number).expect("it has been answered")
    }

    /// Makes a request that must be accepted.
    #[track_caller]
    pub(crate) fn tell(&mut self, entity: EntityId, action: Action) {
        assert_eq!(self.ask(entity, action).refusal, None);
    }

    /// How many times a body has changed owner or been loaded.
    pub(crate) fn handoffs(&self, entity: EntityId) -> u64 {
        self.rules.record(entity).epoch.handoffs
    }

    pub(crate) fn count_events(&self, entity: EntityId, wanted: impl Fn(&Event) -> bool) -> usize {
        self.rules.events_of(entity).into_iter().filter(|event| wanted(event)).count()
    }
}
