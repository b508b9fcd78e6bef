//! The land and the colliders of the entities in view, which predicted steps collide with.

use dee_geometry::terrain::Land;
use dee_geometry::vehicle::{self, Vehicle};
use dee_geometry::{Category, Obstacle, Solid, SpatialIndex, WalkResult, ride, walk};
use dee_model::body::Modes;
use dee_model::catalog::{BodyKind, Catalog, Dynamic, World};
use dee_model::ids::{EntityId, TypeId};
use dee_model::input::{Input, MovementState};
use dee_model::motion::Motion;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use dee_model::time::{TICK_SECONDS, Tick};
use dee_model::vehicle::Handling;
use rustc_hash::FxHashMap;

use crate::mover::{Mover, MoverBody};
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
    /// Whether it went nowhere because a collider or a tile of the land has not arrived.
    pub(crate) lacks_collider: bool,
}

#[derive(Debug, Default)]
pub(crate) struct CollisionWorld {
    index: SpatialIndex,
    /// By type and the bits of its modes.
    shapes: FxHashMap<(TypeId, u8), Solid>,
    /// The indexed bodies that are not at rest, each with its reach.
    moving: FxHashMap<EntityId, (Motion, f64)>,
    /// The space round each body whose collider has yet to arrive.
    missing_colliders: FxHashMap<EntityId, Bounds>,
    /// The mobile bodies and the vehicles.
    rigid_bodies: FxHashMap<EntityId, RigidBody>,
    pushed: Option<PushedBody>,
    /// `None` until it is needed, and again whenever its settings may have changed.
    mover: Option<Mover>,
}

impl CollisionWorld {
    pub(crate) fn of(view: &View, catalog: &Catalog, avatar: Option<EntityId>) -> Self {
        let mut collision = Self::default();
        for (id, entity) in view.iter() {
            collision.insert(id, entity, catalog, avatar);
        }
        collision
    }

    pub(crate) fn set_land(&mut self, land: Option<&Land>) {
        self.index.set_land(land.cloned());
    }

    pub(crate) fn insert(
        &mut self,
        id: EntityId,
        entity: &Entity,
        catalog: &Catalog,
        avatar: Option<EntityId>,
    ) {
        self.remove(id);
        self.mover.take_if(|mover| mover.id == id);
        // A rider collides with nothing.
        let Some(dynamic) = entity.dynamic(catalog).filter(|_| entity.mount.is_none()) else { return };
        let motion = *entity.motion();
        if !has_colliders(&dynamic) {
            self.missing_colliders.insert(id, dynamic.shape.bounds(&motion.pose));
            return;
        }
        let blocks = Category::BLOCKING.contains(&Category::of(&dynamic.kind));
        if avatar == Some(id) || (!blocks && dynamic.effect.is_none()) {
            return;
        }
        let solid = self.solid(entity.entity_type, &dynamic, motion.stance.modes);
        self.index.insert(id, Obstacle::new(solid, &dynamic, motion.pose));
        if let BodyKind::Mobile { mass, .. } | BodyKind::Vehicle(Handling { mass, .. }) = dynamic.kind {
            self.rigid_bodies.insert(id, RigidBody { mass_kg: mass, friction: dynamic.friction, motion });
        }
        self.update_motion(id, entity, catalog);
    }

    fn solid(&mut self, entity_type: TypeId, dynamic: &Dynamic, modes: Modes) -> Solid {
        self.shapes
            .entry((entity_type, modes.0))
            .or_insert_with(|| Solid::new(dynamic.shape_in(modes)))
            .clone()
    }

    /// Makes ready to step this body, if it has been shown and its collider has arrived.
    pub(crate) fn choose_mover(&mut self, id: EntityId, is_ridden: bool, view: &View, catalog: &Catalog) {
        if self.mover.as_ref().is_none_or(|mover| mover.id != id) {
            self.mover = view.get(id).and_then(|entity| {
                let dynamic = entity.dynamic(catalog).filter(has_colliders)?;
                Mover::new(
                    id,
                    self.solid(entity.entity_type, &dynamic, Modes::default()),
                    &dynamic,
                    is_ridden,
                )
            });
        }
    }

    pub(crate) fn mover(&self) -> Option<&Mover> {
        self.mover.as_ref()
    }

    /// Whether the mover needs no inputs to stay as it is. One that cannot be predicted needs none while it is still.
    pub(crate) fn is_at_rest(&self, movement: &MovementState, world: Option<&World>) -> bool {
        let mover = self.mover.as_ref().filter(|mover| self.knows_around(mover, movement));
        (movement.momentum, movement.attitude.rates) == Default::default()
            && mover.zip(world).is_none_or(|(mover, world)| mover.is_at_rest(movement, world, &self.index))
    }

    /// Whether all that the mover may touch in its next step has arrived.
    fn knows_around(&self, mover: &Mover, movement: &MovementState) -> bool {
        let reach_m = 2.0 * mover.reach_m + movement.momentum.norm() * TICK_SECONDS;
        let at = movement.position;
        self.missing_colliders.values().all(|it| it.distance_squared(at).sqrt() >= reach_m)
            && self
                .index
                .land()
                .is_none_or(|land| land.is_known(&Bounds::point(at).grown(reach_m + NEARBY_M)))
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

    /// One step from where things are at `tick`. Until the mover has been shown, and the colliders that it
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
        let mover = self.mover.as_ref().filter(|mover| self.knows_around(mover, &from));
        let (Some(mover), Some(world)) = (mover, world) else { return step };
        for (&id, (motion, reach_m)) in &self.moving {
            let is_near =
                |position: Vector| (position - from.position).norm() < NEARBY_M + reach_m + mover.reach_m;
            if is_near(motion.position_at(tick.start())) || is_near(motion.pose.position) {
                set_pose_at(&mut self.index, id, motion, tick);
            }
        }
        if let Some(PushedBody { id, pose, velocity }) = self.pushed {
            self.index.set_motion(id, pose, velocity, Vector::zeros());
        }
        step.lacks_collider = false;
        let character = match &mover.body {
            MoverBody::Character(character) => character,
            MoverBody::Vehicle(vehicle) => return self.drive(step, input, vehicle, tick, world),
        };
        let input = mover.walking(input, &from);
        let WalkResult { support, pushes } = walk(&mut step.movement, input, character, world, &self.index);
        step.walked = step.movement.position - from.position;
        if let Some(id) = support {
            ride(&mut step.movement, id, character, world, &self.index);
            step.platform = self.platform(id, tick + 1);
        }
        let is_mobile = |id| self.index.get(id).is_some_and(|it| it.category == Category::Mobile);
        self.push(pushes.into_iter().find(|(id, _)| is_mobile(*id)), world);
        step
    }

    fn drive(
        &self,
        mut step: StepResult,
        input: Input,
        vehicle: &Vehicle,
        tick: Tick,
        world: &World,
    ) -> StepResult {
        let from = step.movement.position;
        let result = vehicle::step(&mut step.movement, input, vehicle, world, &self.index);
        // A crate is left to the zone: here it would stay where it is, and slow the vehicle again in every step.
        for impact in &result.impacts {
            let other = self.index.get(impact.other).filter(|it| it.category == Category::Vehicle);
            if let Some((other, body)) = other.zip(self.rigid_bodies.get(&impact.other)) {
                step.movement.momentum +=
                    vehicle::collide(impact, vehicle.mass_kg(), body.mass_kg, other.velocity).0;
            }
        }
        let carried = result.support.and_then(|id| self.index.get(id)).map(|it| it.velocity * TICK_SECONDS);
        step.walked = step.movement.position - from - carried.unwrap_or_default();
        step.platform = result.support.and_then(|id| self.platform(id, tick + 1));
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
        let obstacle = self
            .index
            .get(id)
            .filter(|it| matches!(it.category, Category::Driven | Category::Mobile | Category::Vehicle))?;
        Some((id, self.moving.get(&id).map_or(obstacle.pose, |(motion, _)| motion.pose_at(tick.start()))))
    }

    /// The pose at which a body that is sinking away under the avatar would have touched its feet.
    pub(crate) fn sinking_under(&self, id: EntityId, movement: &MovementState) -> Option<(EntityId, Pose)> {
        let body = self.index.get(id).filter(|it| it.velocity.y < 0.0)?;
        let MoverBody::Character(character) = &self.mover.as_ref()?.body else { return None };
        let feet_m = character.solid_in(movement.stance.modes).upright_bounds(Vector::zeros()).min.y;
        let gap_m = body.solid.cast_ray(&body.pose, movement.position, -Vector::y(), NEARBY_M)? + feet_m;
        Some((id, Pose { position: body.pose.position + Vector::y() * gap_m, ..body.pose }))
    }

    pub(crate) fn is_moving(&self, id: EntityId) -> bool {
        self.moving.contains_key(&id)
    }
}

fn has_colliders(dynamic: &Dynamic) -> bool {
    dynamic.shape.meshes().iter().all(|mesh| mesh.triangles.is_some())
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
