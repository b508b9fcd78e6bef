//! Applies a new content version to live bodies.

use std::borrow::Cow;
use std::collections::BTreeSet;

use dee_cluster_protocol::message::Departure;
use dee_model::ids::{EntityId, TypeId};

use crate::context::NodeContext;
use crate::custody::Custody;
use crate::neighbours::Neighbours;
use crate::placement::{CheckReason, PositionChecks, PositionTester};
use crate::scene::{Exit, Scene};
use crate::{land, scenery};

/// Applies the catalog that `cx` now has, in which the `changed` types differ.
pub(crate) fn update_bodies(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    changed: &BTreeSet<TypeId>,
) {
    if let Some(world) = cx.catalog.world(scene.world.id).map(Cow::into_owned) {
        let forces_changed = (world.gravity, world.ground) != (scene.world.gravity, scene.world.ground);
        let land_changed = land::reload(scene, &world);
        scene.physics.configure(&world);
        scene.world = world;
        if forces_changed || land_changed {
            for entity in scene.bodies.select(|_| true) {
                custody.rebuild(cx, scene, neighbours, entity);
                custody.checks_mut().check(entity, CheckReason::Changed);
            }
        }
    }
    if changed.is_empty() {
        return;
    }
    for entity in scene.bodies.select(|body| changed.contains(&body.record.entity_type)) {
        custody.rebuild(cx, scene, neighbours, entity);
        check_new_shape(scene, custody.checks_mut(), entity);
    }
    scene.parked.note_vacancy();
    custody.checks_mut().retry_parked(scene);
}

/// A body whose type has changed may have grown into the ground, or into a crowd of others.
fn check_new_shape(scene: &mut Scene, checks: &mut PositionChecks, entity: EntityId) {
    let Some(body) = scene.bodies.owned(entity).filter(|body| !body.inert && !body.is_rider()) else {
        return;
    };
    if PositionTester::for_body(scene, body).is_crowded(body.position()) {
        scene.park(entity);
    } else {
        checks.check(entity, CheckReason::Changed);
    }
}

/// Gives every body back to the store, for a world that has gone or whose zones have changed size.
pub(crate) fn evacuate(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
) {
    for entity in BTreeSet::from_iter(custody.entities(scene)) {
        custody.release(cx, scene, neighbours, entity, Exit::Stored);
    }
    for entity in scene.scenery.iter().map(|scenery| scenery.entity).collect::<Vec<_>>() {
        scenery::unload(cx, scene, entity, Departure::Gone);
    }
}
