//! Predicts the rigid body that the avatar is pushing, so that the avatar does not stop at it for a round trip.
//!
//! It is a rough model, with friction and obstacles but no turning. Each correction from the zone resets it.

use dee_geometry::{Category, SpatialIndex, push, sweep};
use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::motion::Motion;
use dee_model::space::{Pose, Vector};
use dee_model::time::{TICK_SECONDS, Time};

/// The friction of what a body is taken to slide on.
const FLOOR_FRICTION: f64 = 0.5;
/// How long a body that has been let go takes to fall back to where others are drawn. It is longer than the
/// body is ever drawn ahead by, so that it does not seem to go backward.
const RELEASE_S: f64 = 0.8;

/// A rigid body in view.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RigidBody {
    pub(crate) mass_kg: f64,
    pub(crate) friction: f64,
    pub(crate) motion: Motion,
}

/// A body that is being pushed, as predicted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PushedBody {
    pub(crate) id: EntityId,
    pub(crate) pose: Pose,
    pub(crate) velocity: Vector,
}

impl PushedBody {
    /// One tick, in which the avatar may walk into it at a velocity. Says whether it moved.
    pub(crate) fn slide(
        &mut self,
        pusher: Option<Vector>,
        body: &RigidBody,
        world: &World,
        index: &SpatialIndex,
    ) -> bool {
        let Some(obstacle) = index.get(self.id) else { return false };
        let velocity =
            self.velocity + pusher.map_or(Vector::zeros(), |it| push(it, self.velocity, body.mass_kg));
        let braking = body.friction.midpoint(FLOOR_FRICTION) * world.gravity.y.abs() * TICK_SECONDS;
        let level = Vector::new(velocity.x, 0.0, velocity.z);
        self.velocity = level - level.cap_magnitude(braking);
        let travel = self.velocity * TICK_SECONDS;
        let hit = sweep(self.id, obstacle, travel, Category::BLOCKING, world, index);
        // A body in its way is taken to be a wall, and a floor that it has sunk into a little is not.
        let wall = hit.filter(|hit| hit.normal.y < 0.7);
        self.pose.position += travel * wall.map_or(1.0, |wall| wall.fraction);
        if let Some(wall) = wall {
            self.velocity -= wall.normal * wall.normal.dot(&self.velocity).min(0.0);
        }
        travel != Vector::zeros()
    }
}

/// How far ahead of its track a pushed body is drawn, so that the avatar is not drawn inside it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PushOffset {
    pub(crate) id: EntityId,
    pub(crate) gap: Vector,
    pub(crate) since: Time,
}

impl PushOffset {
    pub(crate) fn at(&self, now: Time) -> Vector {
        self.gap * (1.0 - now.seconds_after(self.since) / RELEASE_S).clamp(0.0, 1.0)
    }
}
