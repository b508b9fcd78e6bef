//! Riders follow their carriers, and the one in a steering seat has its inputs spent on its carrier.

use dee_cluster_protocol::border::TileAddress;
use dee_cluster_protocol::record::Event;
use dee_geometry::Obstacle;
use dee_model::ids::{EntityId, ZoneId};
use dee_model::input::{Control, MovementState};
use dee_model::limits::{FLOOR_OF_THE_WORLD_M, MAX_COORDINATE_M};
use dee_model::space::{Pose, Vector, yaw_of};

use crate::body::{BodyState, CharacterController, out_of_bounds, push_event};
use crate::scene::Scene;

/// Where a rider's carrier is.
#[derive(Clone, Copy)]
pub(crate) enum Carrier {
    /// The tile owns it, in this zone.
    Owned(ZoneId),
    /// This site owns it.
    Ghost(TileAddress),
    Scenery,
    Missing,
}

/// The rider whose inputs move an owned character or vehicle.
#[inline]
pub(crate) fn driver_of(scene: &Scene, carrier: EntityId) -> Option<EntityId> {
    scene.mounts.riders_of(carrier).iter().copied().find(|rider| {
        let steerable = scene.bodies.get(carrier).filter(|it| it.movement().is_some() && !it.inert);
        let (rider, dynamic) =
            (&scene.bodies[*rider], steerable.filter(|it| !it.is_rider()).map(|it| &it.def.dynamic));
        rider.controller.is_some() && rider.record.mount.as_ref().is_some_and(|mount| mount.steers(dynamic))
    })
}

/// A driver's controller, taken from its body while its inputs are spent on its carrier.
pub(super) struct Driver {
    entity: EntityId,
    pub(super) controller: Box<CharacterController>,
}

impl Driver {
    #[inline]
    pub(super) fn take(scene: &mut Scene, carrier: EntityId) -> Option<Self> {
        let entity = driver_of(scene, carrier)?;
        Some(Self { entity, controller: scene.bodies[entity].controller.take()? })
    }

    /// Returns whether it has used any input.
    pub(super) fn put_back(self, scene: &mut Scene) -> bool {
        let (body, state) = (&mut scene.bodies[self.entity], self.controller.kind_state());
        body.controller = Some(self.controller);
        let used = body.record.state != state;
        if used {
            body.record.state = state;
            scene.dirty.review(body);
        }
        used
    }
}

/// Puts an owned rider where its carrier has it, or keeps it still if that is not in the scene.
pub(crate) fn follow(scene: &mut Scene, entity: EntityId) -> Carrier {
    let record = &scene.bodies[entity].record;
    let mount = record.mount.as_deref().expect("the caller has found a rider");
    let carrier = mount.carrier;
    let body = scene.bodies.get(carrier).filter(|body| {
        body.ghost.as_ref().is_none_or(|ghost| ghost.orphaned.is_none())
            && scene.mounts.root_of(entity).is_some()
    });
    let (found, state, asleep) = match (body, scene.scenery.get(carrier)) {
        (Some(body), _) => {
            let base =
                if body.held { BodyState::still(body.record.pose) } else { BodyState::of(&body.record) };
            let found = body.ghost.as_ref().map_or(Carrier::Owned(body.zone), |it| Carrier::Ghost(it.owner));
            (found, carried(&base, &mount.local_pose(Some(&body.def.dynamic))), body.record.asleep)
        }
        (None, Some(copy)) => {
            let local = mount.local_pose(copy.def.as_ref().map(|def| &def.dynamic));
            (Carrier::Scenery, carried(&BodyState::still(copy.scenery.pose), &local), true)
        }
        (None, None) => (Carrier::Missing, BodyState::still(record.pose), record.asleep),
    };
    let travel = body.map_or(Vector::zeros(), |body| body.position() - body.prior_position);
    let steered =
        body.filter(|_| driver_of(scene, carrier) == Some(entity)).and_then(|it| it.movement().copied());
    let (before, body) = (BodyState::of(record), &mut scene.bodies[entity]);
    // What is asleep is not saved again later, so a rider that moves to its seat on a sleeping carrier is saved now.
    if std::mem::replace(&mut body.record.asleep, asleep) != asleep || (asleep && state != before) {
        scene.dirty.save(entity);
    }
    if out_of_bounds(state.pose.position) && !out_of_bounds(before.pose.position) {
        if body.def.interest.out_of_bounds {
            push_event(&mut body.record, Event::OutOfBounds);
        }
        scene.dirty.save(entity);
    }
    if state != before {
        body.set_state(&state, &mut scene.index);
        // A rider that has jumped to its seat has passed through no sensor on the way.
        (body.prior_position, body.pending.moved) = (state.pose.position - travel, true);
    }
    let Some(controller) = &mut body.controller else { return found };
    let (position, yaw) = (state.pose.position, yaw_of(state.pose.rotation));
    controller.movement = MovementState { position, yaw, ..MovementState::default() };
    controller.steered = steered;
    controller.control = if steered.is_some() { Control::Steers(carrier) } else { Control::Carried };
    if steered.is_none() {
        controller.discard_inputs();
    }
    body.record.state = controller.kind_state();
    if asleep && controller.has_inputs() {
        scene.wake(carrier);
    }
    found
}

/// The state of a point that is fixed in a carrier's frame. It falls out of the world when the carrier does.
fn carried(carrier: &BodyState, local: &Pose) -> BodyState {
    let mut pose = carrier.pose.then(local);
    let velocity = carrier.velocity + carrier.spin.cross(&(pose.position - carrier.pose.position));
    pose.position.apply(|metres| *metres = metres.clamp(-MAX_COORDINATE_M, MAX_COORDINATE_M));
    if out_of_bounds(carrier.pose.position) {
        pose.position.y = pose.position.y.min(FLOOR_OF_THE_WORLD_M);
    }
    BodyState { pose, velocity, spin: carrier.spin }
}

/// Tells the clients of whatever is on a body that the rules have moved it.
pub(crate) fn count_relocation(scene: &mut Scene, carrier: EntityId) {
    let mut next = scene.owned_riders(carrier);
    while let Some(rider) = next.pop() {
        scene.history.forget(rider);
        let body = &mut scene.bodies[rider];
        if let Some(controller) = &mut body.controller {
            controller.relocations = controller.relocations.wrapping_add(1);
            body.record.state = controller.kind_state();
        }
        next.extend(scene.owned_riders(rider).into_iter().filter(|other| *other != carrier));
    }
}

/// A body of the index as a shot meets it, if it is in a seat. Only shots and projectiles can hit a rider.
pub(crate) fn as_target(scene: &Scene, entity: EntityId, obstacle: &Obstacle) -> Option<Obstacle> {
    let body = scene.bodies.get(entity).filter(|body| body.is_seated())?;
    Some(Obstacle { layers: body.def.dynamic.layers, ..obstacle.clone() })
}
