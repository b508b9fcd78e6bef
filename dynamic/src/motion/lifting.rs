//! Lifts bodies out of the land, when that has risen round them or they have been forced through it.

use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Pose, Vector};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::drive_sweep::RIDER_NORMAL_Y;
use crate::body::{Body, BodyState};
use crate::scene::{GroupRoot, Scene, TOUCH_M};

/// Contacts and the step functions get a body out of the land from this deep.
const SUNK_M: f64 = 0.05;

/// Whether the middle of a body is under the land, where no contact will bring it back.
#[inline]
pub(super) fn is_buried(scene: &Scene, body: &Body) -> bool {
    let centre = body.bounds.min.lerp(&body.bounds.max, 0.5);
    scene.index.land().is_some_and(|land| centre.y < land.height(centre.x, centre.z))
}

/// If an owned body is in the land, raises it to the surface along with whatever is stacked on it.
pub(crate) fn lift_out_of_land(scene: &mut Scene, entity: EntityId) {
    let (Some(land), body) = (scene.index.land(), &scene.bodies[entity]) else { return };
    let sunk_m = -land.clearance(&body.def.solid, &body.def.shape_pose(&body.record.pose));
    // A joint to scenery would pull it straight back.
    if sunk_m <= SUNK_M || matches!(scene.joints.root_of(entity), GroupRoot::Anchor(_)) {
        return;
    }
    let normal = land.normal(body.position().x, body.position().z);
    let rise_m = sunk_m + body.def.ride_height_m();
    for member in stack_on(scene, entity) {
        raise(scene, member, rise_m, normal);
    }
}

/// A body, and the tile's own bodies that rest on it or on one another above it.
fn stack_on(scene: &Scene, base: EntityId) -> IndexSet<EntityId, FxBuildHasher> {
    let (mut stack, mut next) = (IndexSet::from_iter([base]), 0);
    while let Some(under) = stack.get_index(next).and_then(|under| scene.index.get(*under)) {
        next += 1;
        for entity in scene.index.within(&under.solid.bounds(&under.pose).grown(TOUCH_M), Category::LOOSE) {
            let above = scene.index.get(entity).expect("it has just been found");
            let gap = || above.solid.gap(&above.pose, &under.solid, &under.pose, TOUCH_M);
            let rests =
                || above.layers.meets(under.layers) && gap().is_some_and(|it| it.normal.y >= RIDER_NORMAL_Y);
            if scene.bodies[entity].is_owned() && !stack.contains(&entity) && rests() {
                stack.insert(entity);
            }
        }
    }
    stack
}

/// Moves a body straight up. A rigid one loses its speed into the land, whose normal is given.
fn raise(scene: &mut Scene, entity: EntityId, metres: f64, normal: Vector) {
    scene.leave_dormancy(entity);
    let body = &mut scene.bodies[entity];
    let mut state = BodyState::of(&body.record);
    state.pose = Pose { position: state.pose.position + Vector::y() * metres, ..state.pose };
    if let Some(controller) = &mut body.controller {
        controller.movement.position = state.pose.position;
        controller.claims.suspend();
    } else if let Some(vehicle) = &mut body.vehicle {
        vehicle.movement.position = state.pose.position;
    } else {
        state.velocity -= normal * normal.dot(&state.velocity).min(0.0);
    }
    if body.held {
        scene.set_kinematic(entity, &BodyState::still(state.pose));
    }
    scene.set_state(entity, &state);
    scene.wake_with_contacts(entity);
    scene.dirty.save(entity);
}
