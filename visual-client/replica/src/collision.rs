//! The colliders of the entities in view, which predicted steps collide with.

use dee_geometry::{Category, Character, Obstacle, Solid, SpatialIndex, WalkResult, ride, walk};
use dee_model::catalog::{BodyKind, Catalog, World};
use dee_model::ids::{EntityId, TypeId};
use dee_model::input::{Input, MovementState};
use dee_model::motion::Motion;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use dee_model::time::Tick;
use rustc_hash::FxHashMap;

use crate::pushing::{PushedBody, RigidBody};
use crate::view::{Entity, View};

/// A moving body further than this from the avatar, beyond both their sizes, is not brought up to date.
const NEARBY_M: f64 = 8.0;

/// Where a predicted step ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepResult {
    pub(crate) movement: MovementState,
    /// How far it went by itself, not counting being carried.
    pub(crate) walked: Vector,
    /// The movable body that it stands on, and where that was taken to be.
    pub(crate) platform: Option<(EntityId, Pose)>,
    /// Whether that body has sunk into the floor that it now stands on.
    pub(crate) set_down: bool,
    /// Whether it went nowhere because a collider has not arrived.
    pub(crate) lacks_collider: bool,
}

#[derive(Debug, Default)]
pub(crate) struct CollisionWorld {
    index: SpatialIndex,
    shapes: FxHashMap<TypeId, Solid>,
    /// The indexed bodies that are not at rest, each with its reach.
    moving: FxHashMap<EntityId, (Motion, f64)>,
    /// The space round each body whose collider has yet to arrive.
    missing_colliders: FxHashMap<EntityId, Bounds>,
    rigid_bodies: FxHashMap<EntityId, RigidBody>,
    pushed: Option<PushedBody>,
    /// The avatar and its reach.
    character: Option<(Character, f64)>,
}

impl CollisionWorld {
    pub(crate) fn of(view: &View, catalog: &Catalog, avatar: Option<EntityId>) -> Self {
        let mut collision = Self::default();
        for (id, entity) in view.iter() {
            collision.insert(id, entity, catalog, avatar);
        }
        collision
    }

    pub(crate) fn insert(
        &mut self,
        id: EntityId,
        entity: &Entity,
        catalog: &Catalog,
        avatar: Option<EntityId>,
    ) {
        self.remove(id);
        let Some(dynamic) = entity.dynamic(catalog) else { return };
        if dynamic.shape.meshes().iter().any(|mesh| mesh.triangles.is_none()) {
            self.missing_colliders.insert(id, dynamic.shape.bounds(&entity.motion().pose));
            return;
        }
        let mut solid =
            || self.shapes.entry(entity.entity_type).or_insert_with(|| Solid::new(&dynamic.shape)).clone();
        if avatar == Some(id) {
            self.character = Character::new(id, solid(), &dynamic).map(|it| (it, dynamic.shape.reach()));
        } else if Category::BLOCKING.contains(&Category::of(&dynamic.kind)) {
            self.index.insert(id, Obstacle::new(solid(), &dynamic, entity.motion().pose));
            if let BodyKind::Mobile { mass, .. } = dynamic.kind {
                self.rigid_bodies.insert(
                    id,
                    RigidBody { mass_kg: mass, friction: dynamic.friction, motion: *entity.motion() },
                );
            }
            self.update_motion(id, entity, catalog);
        }
    }

    pub(crate) fn remove(&mut self, id: EntityId) {
        self.index.remove(id);
        self.missing_colliders.remove(&id);
        self.rigid_bodies.remove(&id);
        self.moving.remove(&id);
    }

    pub(crate) fn update_motion(&mut self, id: EntityId, entity: &Entity, catalog: &Catalog) {
        let motion = *entity.motion();
        if !set_pose_at(&mut self.index, id, &motion, motion.tick) {
            return;
        }
        self.rigid_bodies.entry(id).and_modify(|rigid_bodies| rigid_bodies.motion = motion);
        match catalog.types.get(&entity.entity_type).and_then(|entity_type| entity_type.shape()) {
            Some(shape) if !motion.resting => self.moving.insert(id, (motion, shape.reach())),
            _ => self.moving.remove(&id),
        };
    }

    /// One step from where things are at `tick`. Until the avatar has been shown, and the colliders that it
    /// may be touching have arrived, it goes nowhere, so that only snapshots move it.
    pub(crate) fn step(
        &mut self,
        from: MovementState,
        input: Input,
        tick: Tick,
        world: Option<&World>,
    ) -> StepResult {
        let mut step = StepResult {
            movement: from,
            walked: Vector::zeros(),
            platform: None,
            set_down: false,
            lacks_collider: true,
        };
        let (Some((character, own_reach_m)), Some(world)) = (&self.character, world) else { return step };
        if self
            .missing_colliders
            .values()
            .any(|it| it.distance_squared(from.position).sqrt() < 2.0 * own_reach_m)
        {
            return step;
        }
        for (&id, (motion, reach_m)) in &self.moving {
            let is_near =
                |position: Vector| (position - from.position).norm() < NEARBY_M + reach_m + own_reach_m;
            if is_near(motion.position_at(tick.start())) || is_near(motion.pose.position) {
                set_pose_at(&mut self.index, id, motion, tick);
            }
        }
        if let Some(PushedBody { id, pose, velocity }) = self.pushed {
            self.index.set_motion(id, pose, velocity, Vector::zeros());
        }
        let WalkResult { support, pushes } = walk(&mut step.movement, input, character, world, &self.index);
        step.lacks_collider = false;
        step.walked = step.movement.position - from.position;
        if let Some(id) = support {
            ride(&mut step.movement, id, character, world, &self.index);
            step.platform = self.platform(id, tick + 1);
        }
        self.push(pushes.into_iter().find(|(id, _)| self.rigid_bodies.contains_key(id)), world);
        step
    }

    /// Moves on the body that the avatar is pushing, or has just walked into at a velocity.
    fn push(&mut self, contact: Option<(EntityId, Vector)>, world: &World) {
        if let Some((id, _)) = contact.filter(|(id, _)| self.pushed.is_none_or(|pushed| pushed.id != *id)) {
            self.release_pushed();
            self.pushed =
                self.index.get(id).map(|body| PushedBody { id, pose: body.pose, velocity: body.velocity });
        }
        let pusher = contact.map(|(_, velocity)| velocity);
        let slides = |pushed: &mut PushedBody| {
            self.rigid_bodies
                .get(&pushed.id)
                .is_some_and(|body| pushed.slide(pusher, body, world, &self.index))
        };
        if !self.pushed.as_mut().is_some_and(slides) && contact.is_none() {
            self.release_pushed();
        }
    }

    pub(crate) fn pushed(&self) -> Option<PushedBody> {
        self.pushed
    }

    /// Puts a pushed body back where the zone last said that it was.
    pub(crate) fn release_pushed(&mut self) {
        if let Some((id, body)) =
            self.pushed.take().and_then(|it| Some((it.id, self.rigid_bodies.get(&it.id)?)))
        {
            set_pose_at(&mut self.index, id, &body.motion, body.motion.tick);
        }
    }

    /// The pose at `tick` of a body that can carry a rider.
    pub(crate) fn platform(&self, id: EntityId, tick: Tick) -> Option<(EntityId, Pose)> {
        let obstacle =
            self.index.get(id).filter(|it| matches!(it.category, Category::Driven | Category::Mobile))?;
        Some((id, self.moving.get(&id).map_or(obstacle.pose, |(motion, _)| motion.pose_at(tick.start()))))
    }

    /// The pose at which a body that is sinking away under the avatar would have touched its feet.
    pub(crate) fn sinking_under(&self, id: EntityId, position: Vector) -> Option<(EntityId, Pose)> {
        let (body, (character, _)) =
            (self.index.get(id).filter(|it| it.velocity.y < 0.0)?, self.character.as_ref()?);
        let gap_m = body.solid.cast_ray(&body.pose, position, -Vector::y(), NEARBY_M)? - character.depth_m();
        Some((id, Pose { position: body.pose.position + Vector::y() * gap_m, ..body.pose }))
    }

    pub(crate) fn is_moving(&self, id: EntityId) -> bool {
        self.moving.contains_key(&id)
    }
}

/// Puts a body where its motion has it at `tick`. Says whether it is in the index.
fn set_pose_at(index: &mut SpatialIndex, id: EntityId, motion: &Motion, tick: Tick) -> bool {
    let Some(obstacle) = index.get(id) else { return false };
    let mut pose = motion.pose_at(tick.start());
    if obstacle.category == Category::SolidCharacter {
        pose.rotation = Rotation::identity();
    }
    index.set_motion(id, pose, motion.velocity, motion.spin);
    true
}
