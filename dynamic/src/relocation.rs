//! Moves the bodies that have lost their support, are under the ground, or have no room.

use dee_cluster_protocol::record::{KindState, Place};
use dee_model::ids::EntityId;
use dee_model::space::Vector;

use crate::context::NodeContext;
use crate::custody::Custody;
use crate::motion::lifting;
use crate::neighbours::Neighbours;
use crate::placement::{
    CheckReason, Penetration, PositionSource, PositionTester, SpotFinder, Verdict, falling_body, judge_place,
};
use crate::scene::Scene;
use crate::zones::Zones;
use crate::{arrival, events};

/// Makes the moves and runs the position checks that are due.
pub(crate) fn run(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    spots: &mut SpotFinder,
) {
    // The lowest go first, since those above them may then have nothing to rest on.
    let height = |entity: EntityId| scene.bodies.get(entity).map_or(0.0, |body| body.bounds.min.y);
    let mut moves = Vec::from_iter(custody.checks_mut().take_moves());
    moves.sort_by(|a, b| height(a.0).total_cmp(&height(b.0)));
    let checks = custody.checks_mut().take_due(cx.tick).into_iter();
    let mut checks = Vec::from_iter(checks.filter_map(|(entity, reason)| {
        let body = falling_body(scene, entity)?;
        Some((body.bounds.min.y, entity, reason, body.dormant.is_some()))
    }));
    checks.sort_by(|a, b| a.0.total_cmp(&b.0));
    for wanted in moves {
        relocate(cx, scene, zones, custody, neighbours, spots, wanted);
    }
    for (_, entity, reason, asleep) in checks {
        if let Some(near) = check_position(cx, scene, zones, custody, entity, reason, asleep) {
            relocate(cx, scene, zones, custody, neighbours, spots, (entity, near));
        }
    }
}

/// Checks where a body is. If it must be moved, returns the position near which to put it.
fn check_position(
    cx: &NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    custody: &mut Custody,
    entity: EntityId,
    reason: CheckReason,
    asleep: bool,
) -> Option<Vector> {
    falling_body(scene, entity)?;
    lifting::lift_out_of_land(scene, entity);
    let body = falling_body(scene, entity).filter(|body| body.record.joints.is_empty())?;
    let (tester, position, bounds) = (PositionTester::for_body(scene, body), body.position(), body.bounds);
    let source = match reason {
        CheckReason::Loaded if asleep && !tester.is_supported(position) => PositionSource::Unsupported,
        _ if asleep || reason == CheckReason::Wedged => PositionSource::Resting,
        _ => PositionSource::Exact,
    };
    let penetration = tester.penetration(position, source).filter(|_| !custody.requests().is_joining(entity));
    let stood = matches!(body.record.state, KindState::Character { grounded: true, .. });
    let stranded = reason == CheckReason::Loaded && stood && tester.is_over_void(position);
    if penetration.is_none() && !stranded && source != PositionSource::Unsupported {
        return None;
    }
    if !zones.unknown_near(cx, &scene.world, body.zone, &bounds).is_empty() {
        custody.checks_mut().defer(entity, reason);
        return None;
    }
    match penetration {
        Some(Penetration::Under(surface)) => return Some(surface),
        Some(Penetration::Wedged) if body.is_mobile() && reason != CheckReason::Wedged => {
            custody.checks_mut().note_wedged(entity, cx.tick);
            scene.wake_dormant(&bounds);
        }
        Some(Penetration::Inside | Penetration::Wedged) => return Some(position),
        // What it stood on has gone while it was stored. It is spared the fall.
        None if stranded => events::fall_out_of_world(scene, entity),
        None => scene.wake_dormant(&bounds),
    }
    None
}

/// Moves an owned body to the nearest free spot to a position, if there is one.
fn relocate(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    spots: &mut SpotFinder,
    (entity, position): (EntityId, Vector),
) {
    let Some(body) = scene.bodies.owned(entity).filter(|body| !body.is_rider()) else { return };
    let place = Place { world: scene.world.id, position, nearest_free: true, ..Place::default() };
    match judge_place(cx, scene, zones, spots, &body.record, &place) {
        Verdict::Wait => custody.checks_mut().queue_move(entity, position),
        Verdict::Elsewhere(position) => {
            arrival::depart(cx, scene, custody, neighbours, entity, Place { position, ..place }, false);
            scene.dirty.save(entity);
        }
        Verdict::Free(pose) => arrival::teleport(cx, scene, custody, neighbours, entity, pose),
        Verdict::Occupied(Some(pose)) if body.def.is_stepped() && !scene.parked.contains(entity) => {
            arrival::teleport(cx, scene, custody, neighbours, entity, pose);
        }
        Verdict::Occupied(_) => {}
    }
}
