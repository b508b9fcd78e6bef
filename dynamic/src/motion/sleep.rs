//! Puts an island that spans sites to sleep on all of them at once.
//!
//! Writing a ghost wakes its whole island, so rapier alone would never let one sleep. But ghosts that are left
//! unwritten drift from their owners, and putting them back starts everything moving again. So they are written
//! to the end: a site says that its bodies are resting once all of their island is slow, and when every ghost in
//! the island says so too, the writing stops and rapier is told that the island has been still for long enough.

use dee_cluster_protocol::border::Activity;
use dee_model::ids::EntityId;
use rustc_hash::FxHashSet;

use crate::body::{Body, BodyState, Rocking};
use crate::scene::Scene;

/// Rapier sleeps after 30 slow ticks. This leaves a round to agree in, so that a border changes nothing.
const CALM_TICKS: u8 = 26;

fn is_calm(body: &Body) -> bool {
    match &body.ghost {
        _ if body.def.is_character() || (body.is_mobile() && body.slow_ticks >= CALM_TICKS) => true,
        Some(ghost) => ghost.activity != Activity::Moving,
        None => !body.simulated && body.activity() != Activity::Moving,
    }
}

/// Lets a body that rapier has just moved sleep more readily, while it is only rocking on the land.
pub(super) fn allow_for_rocking(scene: &mut Scene, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    let Some(handle) = body.handle.filter(|_| body.is_mobile() && scene.index.land().is_some()) else {
        return;
    };
    let rocking = body.rocking.get_or_insert_with(|| Rocking::new(body.record.pose));
    if let Some(tolerance) = rocking.note(&body.record.pose, body.def.solid.reach_m()) {
        scene.physics.set_sleep_tolerance(handle, tolerance);
    }
}

/// Updates whether each shared island that has a body in `moved` is resting.
pub(crate) fn agree_across_borders(scene: &mut Scene, moved: &[EntityId]) {
    let mut seen = FxHashSet::default();
    for &entity in moved {
        let Some(body) = scene.bodies.get(entity) else { continue };
        let shared = !body.is_owned() || !body.ghost_holders.is_empty();
        if !shared || !(is_calm(body) || body.resting) || !seen.insert(entity) {
            continue;
        }
        let island = island_of(scene, entity, &mut seen);
        let members = || island.iter().map(|member| &scene.bodies[*member]);
        let calm = members().all(is_calm);
        let mut ghosts = members().filter(|body| body.is_mobile()).filter_map(|body| body.ghost.as_ref());
        let agreed = calm && ghosts.all(|ghost| ghost.activity != Activity::Moving);
        for member in island {
            let body = &mut scene.bodies[member];
            body.resting = if body.is_owned() { calm } else { agreed };
            if agreed {
                allow_sleep(scene, member);
            }
        }
    }
}

fn island_of(scene: &Scene, first: EntityId, seen: &mut FxHashSet<EntityId>) -> Vec<EntityId> {
    let (mut island, mut next) = (vec![first], 0);
    while let Some(&entity) = island.get(next) {
        next += 1;
        let touching =
            scene.bodies[entity].handle.into_iter().flat_map(|handle| scene.physics.touching(handle));
        let joined = scene.joints.group_of(entity).iter().copied();
        island.extend(
            touching.chain(joined).filter(|other| scene.bodies.contains(*other) && seen.insert(*other)),
        );
    }
    island
}

fn allow_sleep(scene: &mut Scene, entity: EntityId) {
    let body = &scene.bodies[entity];
    let Some(handle) = body.handle else { return };
    // Rapier lets a kinematic body sleep only if it is quite still.
    if !body.simulated && body.is_mobile() && !body.is_owned() {
        scene.set_kinematic(entity, &BodyState::still(body.record.pose));
    }
    scene.physics.allow_sleep(handle);
}
