//! Makes ghosts follow the states that their owners send.
//!
//! A near ghost is a real dynamic body that is overwritten before each step, so both sides solve the same
//! contacts and each keeps its own half of the result. Any write wakes a whole island, so the ghost of a
//! sleeping body is left alone, and is put back only if it strays.

use dee_cluster_protocol::border::{Activity, GhostState, TileAddress};
use dee_geometry::{Category, precision};
use dee_model::catalog::World;
use dee_model::ids::{EntityId, NodeId};
use dee_model::space::in_range;
use dee_model::time::Tick;

use crate::body::{BodyState, Ghost, displacement_m};
use crate::context::NodeContext;
use crate::neighbours::Neighbours;
use crate::scene::Scene;
use crate::tiling::origin_of;

/// How far a sleeping ghost may be from where its owner has it.
const STRAY_M: f64 = 0.02;
/// For how long it may be further, which leaves time to hear that it has been hit.
const STRAY_TICKS: u8 = 3;

/// A received state in world coordinates. `None` if it is not finite, or is out of range.
pub(crate) fn decode_state(world: &World, from: TileAddress, state: &GhostState) -> Option<BodyState> {
    let pose = rapier3d::math::Pose::from_parts(
        state.position.into(),
        rapier3d::math::Rotation::from_array(state.rotation),
    );
    let state = BodyState {
        pose: precision::widen_pose(&pose, origin_of(world, from.tile)),
        velocity: precision::widen(state.velocity.into()),
        spin: precision::widen(state.spin.into()),
    };
    let valid = [state.pose.position, state.velocity, state.spin].into_iter().all(in_range);
    (valid && pose.rotation.is_finite()).then_some(state)
}

/// Applies a state that a ghost's owner has sent for `tick`.
pub(crate) fn receive(
    cx: &NodeContext,
    scene: &mut Scene,
    neighbours: &mut Neighbours,
    from: TileAddress,
    tick: Tick,
    update: &GhostState,
) {
    let Some(received) = decode_state(&scene.world, from, update) else { return };
    let Some(body) = scene.bodies.get_mut(update.entity) else { return };
    let Some(ghost) = body.ghost.as_mut().filter(|ghost| ghost.owner == from) else { return };
    let before = std::mem::replace(&mut ghost.received, received).pose;
    (ghost.activity, ghost.near) = (update.activity(), update.near);
    body.count_slow_tick(&before, &received.pose);
    body.record.asleep = update.activity() == Activity::Asleep;
    body.resting &= update.activity() != Activity::Moving;
    if body.streams(update.activity()) {
        neighbours.entry(from).note_motion_heard(cx.tick);
    }
    follow_owner(cx, scene, neighbours, update.entity, tick);
}

/// Moves a ghost as its owner last said, in a state for the tick `of`.
pub(crate) fn follow_owner(
    cx: &NodeContext,
    scene: &mut Scene,
    neighbours: &Neighbours,
    entity: EntityId,
    of: Tick,
) {
    let body = &mut scene.bodies[entity];
    let ghost = body.ghost.as_mut().expect("the caller has found a ghost");
    let stalled = ghost.orphaned.is_some() || neighbours.is_stalled(ghost.owner);
    let (present, received) = (BodyState::of(&body.record), ghost.received);
    if body.record.mount.is_some() {
        let moving = ghost.activity == Activity::Moving && !stalled;
        return scene.set_state(entity, &if moving { received } else { BodyState::still(received.pose) });
    }
    let simulated = ghost.near && body.def.category == Category::Mobile;
    let stepped = body.def.is_stepped();
    let awake = ghost.activity == Activity::Moving
        || (ghost.activity == Activity::Resting && body.def.category == Category::Mobile);
    match ghost.activity {
        Activity::Resting | Activity::Asleep if body.resting && body.simulated == simulated => {
            scene.mark_for_review(entity)
        }
        _ if awake && !stalled => {
            if !body.simulated {
                ghost.clear_history();
            }
            let of = if stepped { cx.tick } else { of };
            let state = ghost.reconcile(&received, of, cx.tick, &present, false);
            ghost.strayed_ticks = 0;
            scene.leave_dormancy(entity);
            scene.move_ghost(entity, &state, simulated);
        }
        Activity::Asleep if simulated && body.simulated => {
            ghost.clear_history();
            scene.move_ghost(entity, &received, true);
        }
        Activity::Asleep if simulated || stepped => scene.make_dormant(entity, received.pose),
        _ => {
            // A late state leaves a ghost where it has got to here, so that nothing beside it is overlapped.
            let pose = if awake && of == cx.tick { present.pose } else { received.pose };
            scene.leave_dormancy(entity);
            scene.set_kinematic(entity, &BodyState::still(pose));
            scene.bodies[entity].pending.moved = pose != present.pose;
        }
    }
}

/// Freezes or releases what is shared with a site that has just stalled or recovered.
pub(crate) fn apply_stall_change(
    cx: &NodeContext,
    scene: &mut Scene,
    neighbours: &Neighbours,
    site: TileAddress,
) {
    let is_moving = |ghost: &Ghost| ghost.owner == site && ghost.activity <= Activity::Resting;
    for entity in scene.bodies.select(|body| body.ghost.as_deref().is_some_and(is_moving)) {
        if neighbours.is_stalled(site) || !scene.bodies[entity].simulated {
            follow_owner(cx, scene, neighbours, entity, cx.tick);
        }
    }
    scene.mark_all_for_review(|body| body.ghost_holders.iter().any(|holder| holder.site == site));
}

/// Freezes the ghosts from a node whose link is lost, and stops sending to it.
pub(crate) fn orphan(cx: &NodeContext, scene: &mut Scene, neighbours: &mut Neighbours, node: NodeId) {
    for body in scene.bodies.iter_mut() {
        body.ghost_holders.retain(|holder| holder.site.node != node);
        if let Some(ghost) = body.ghost.as_mut().filter(|ghost| ghost.owner.node == node) {
            ghost.orphaned = Some((cx.now, cx.term));
        }
    }
    for site in neighbours.sites_of(node) {
        neighbours.disconnect(site);
        apply_stall_change(cx, scene, neighbours, site);
    }
}

/// Puts back the ghosts of sleeping bodies that rapier has moved away from where their owners have them.
pub(crate) fn reset_strays(scene: &mut Scene, moved: &[EntityId]) {
    let mut strays = Vec::new();
    for entity in moved {
        let Some(body) = scene.bodies.get_mut(*entity).filter(|body| body.simulated) else { continue };
        let Some(ghost) = body.ghost.as_mut().filter(|ghost| ghost.activity == Activity::Asleep) else {
            continue;
        };
        let away =
            displacement_m(&ghost.received.pose, &body.record.pose, body.def.solid.reach_m()) > STRAY_M;
        ghost.strayed_ticks = if away { ghost.strayed_ticks + 1 } else { 0 };
        if ghost.strayed_ticks > STRAY_TICKS {
            ghost.strayed_ticks = 0;
            strays.push((*entity, ghost.received.pose));
        }
    }
    for (entity, pose) in strays {
        scene.make_dormant(entity, pose);
    }
}
