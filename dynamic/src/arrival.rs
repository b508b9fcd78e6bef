//! Brings pending bodies into the scene: those that are loaded, spawned or sent by `move_to`.

use std::sync::Arc;

use dee_cluster_protocol::message::Departure;
use dee_cluster_protocol::record::{Arrival, BodyRecord, KindState, PendingMove, Place};
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::input::Control;
use dee_model::space::{Pose, Vector};

use crate::body::{BodyDef, count_relocation, out_of_bounds, push_answer};
use crate::context::NodeContext;
use crate::custody::{Custody, PendingBody, spawn_body};
use crate::motion::riders;
use crate::neighbours::Neighbours;
use crate::placement::{
    CheckReason, PositionTester, SpotFinder, Verdict, judge_place, pose_at_offset, requested_pose,
    resolve_anchor,
};
use crate::refusal::Refusal;
use crate::scene::{Exit, Scene};
use crate::zones::Zones;

/// Checking a body against this many others is as much work as trying one spot for it.
const NEIGHBOURS_PER_TRY: usize = 4;

/// Advances every pending body.
pub(crate) fn advance_all(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    spots: &mut SpotFinder,
) {
    // Those with exact places go first, so that the others can keep clear of them.
    let mut order: Vec<_> =
        custody.pending_records().map(|record| (record.arrival.is_some(), record.entity)).collect();
    order.sort_unstable();
    for (_, entity) in order {
        advance(cx, scene, zones, custody, neighbours, spots, entity);
    }
}

/// Takes a pending body as far as it can go now: into the scene, to another site, or back to the store.
pub(crate) fn advance(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    spots: &mut SpotFinder,
    entity: EntityId,
) {
    let Some(PendingBody { record, release_at }) = custody.pending(entity) else { return };
    let Some(zone) = cx.catalog.world(record.world).map(|world| world.zone_at(record.pose.position)) else {
        return custody.release(cx, scene, neighbours, entity, Exit::Stored);
    };
    let arriving = record.arrival.is_some();
    let def = cx.defs.movable(record.entity_type, &record.overrides);
    if def.is_none() && !arriving {
        if cx.now >= *release_at && !custody.requests().contains(entity) {
            custody.pending_mut(entity).expect("it has been found").record.asleep = true;
            custody.release(cx, scene, neighbours, entity, Exit::Stored);
        }
        return;
    }
    let carrier = record.mount.as_ref().filter(|_| !arriving).map(|mount| mount.carrier);
    if let Some(def) = def.clone().filter(|_| carrier.is_some_and(|it| scene.bodies.owned(it).is_some())) {
        return spawn_body(cx, scene, custody.take_pending(entity), def);
    }
    match cx.site_of(zone) {
        None if record.asleep && !arriving && !custody.requests().contains(entity) => {
            custody.release(cx, scene, neighbours, entity, Exit::Stored);
        }
        None => cx.request_zone(zone),
        Some(site) if site != scene.site => {
            if cx.is_reachable(site) {
                let record = custody.take_pending(entity);
                custody.transfer(cx, scene, neighbours.entry(site), record, Vec::new());
            }
        }
        Some(_) if !zones.serves(zone) => {}
        Some(_) if arriving => {
            if judge_arrival(cx, scene, zones, custody, spots, entity) {
                advance(cx, scene, zones, custody, neighbours, spots, entity);
            }
        }
        Some(_) => {
            zones.note_activity(zone, cx.now);
            admit(cx, scene, custody, spots, entity, def.expect("scenery has been dealt with"));
        }
    }
}

/// Puts a pending body in the scene where its record has it, unless too many bodies are there already.
fn admit(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    spots: &mut SpotFinder,
    entity: EntityId,
    def: Arc<BodyDef>,
) {
    let record = &custody.pending(entity).expect("the caller has found it").record;
    let position = record.pose.position;
    let tester = PositionTester::new(scene, entity, &def, record.pose.rotation);
    let crowd = if out_of_bounds(position) || record.mount.is_some() {
        Vec::new()
    } else {
        tester.neighbours(position)
    };
    if !spots.spend(crowd.len() / NEIGHBOURS_PER_TRY) {
        return;
    }
    if tester.is_crowded_by(position, &crowd) {
        let position =
            if let KindState::Driven { home, .. } = &record.state { home.position } else { position };
        let place = Place { world: record.world, position, nearest_free: true, ..Place::default() };
        let record = custody.record_mut(scene, entity).expect("it has been found");
        record.arrival = Some(Box::new(Arrival { place, pending_move: None }));
        return;
    }
    spawn_body(cx, scene, custody.take_pending(entity), def);
    custody.checks_mut().check(entity, CheckReason::Loaded);
}

/// Judges the place that a pending body is going to. True if its record has changed and it can advance further.
fn judge_arrival(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    custody: &mut Custody,
    spots: &mut SpotFinder,
    entity: EntityId,
) -> bool {
    let record = &custody.pending(entity).expect("the caller has found it").record;
    let Arrival { place, pending_move } = record.arrival.as_deref().expect("it is arriving").clone();
    let place = resolve_anchor(scene, &place);
    // Thousands may be waiting for one search.
    if place.nearest_free && spots.is_suspended(place.position, record.entity_type) {
        return false;
    }
    let spot = match judge_place(cx, scene, zones, spots, record, &place) {
        Verdict::Wait => return false,
        Verdict::Elsewhere(position) => {
            let record = custody.record_mut(scene, entity).expect("it has been found");
            let place = Place { position, anchor: None, ..place };
            (record.pose.position, record.arrival) =
                (position, Some(Box::new(Arrival { place, pending_move })));
            return true;
        }
        Verdict::Free(pose) => Some(pose),
        Verdict::Occupied(nearest) if pending_move.is_none() => {
            let pose = nearest.unwrap_or(requested_pose(record, &place));
            return arrive_without_room(cx, scene, custody, entity, pose);
        }
        Verdict::Occupied(_) => None,
    };
    let record = custody.record_mut(scene, entity).expect("it has been found");
    record.arrival = None;
    match (spot, &pending_move) {
        (Some(pose), _) => arrive(cx, record, pose, pending_move.is_some()),
        (None, Some(back)) => (record.world, record.pose) = (back.world, back.pose),
        (None, None) => unreachable!("a spawn is never refused"),
    }
    if pending_move.is_some_and(|pending_move| pending_move.answer) {
        push_answer(record, spot.is_none().then(|| Refusal::Occupied.to_string()), Vec::new());
    }
    scene.dirty.save(entity);
    true
}

/// A spawn or drop cannot be refused. A character stands among the others, but a rigid body would force them
/// through the walls, so it is parked. True if the body is still pending.
fn arrive_without_room(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    entity: EntityId,
    pose: Pose,
) -> bool {
    let record = custody.record_mut(scene, entity).expect("the caller has found it");
    record.arrival = None;
    arrive(cx, record, pose, false);
    scene.dirty.save(entity);
    let record = &custody.pending(entity).expect("it has been found").record;
    let must_park = |def: &Arc<BodyDef>| {
        def.category == Category::Mobile
            || PositionTester::new(scene, entity, def, record.pose.rotation).is_crowded(record.pose.position)
    };
    let Some(def) = cx.defs.movable(record.entity_type, &record.overrides).filter(must_park) else {
        return true;
    };
    scene.parked.insert(entity);
    spawn_body(cx, scene, custody.take_pending(entity), def);
    scene.park(entity);
    false
}

/// Takes an owned body out of the scene, to be judged by the site that it is going to.
pub(crate) fn depart(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
    place: Place,
    answer: bool,
) {
    let mut record = custody.take_record(scene, neighbours, entity, Exit::Removed);
    cx.departed.push((entity, Departure::HandedOff));
    let pending_move = Some(PendingMove { answer, world: record.world, pose: record.pose });
    (record.world, record.pose.position) = (place.world, place.position);
    record.arrival = Some(Box::new(Arrival { place, pending_move }));
    custody.add_pending(cx, scene.site.tile, record);
    for rider in scene.owned_riders(entity) {
        scene.mounts.wait(rider, cx.now);
    }
}

/// Moves an owned body to a pose that has been judged free.
pub(crate) fn teleport(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
    pose: Pose,
) {
    let Some(body) = scene.bodies.get_mut(entity) else {
        return arrive(cx, custody.record_mut(scene, entity).expect("the caller owns it"), pose, true);
    };
    arrive(cx, &mut body.record, pose, true);
    body.inert &= body.def.category == Category::Projectile;
    restart(cx, scene, custody, neighbours, entity);
}

/// Makes an owned body again from a record that has it somewhere else. A character keeps its inputs.
pub(crate) fn restart(
    cx: &mut NodeContext,
    scene: &mut Scene,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
) {
    let steered = scene.bodies[entity].controller.take();
    scene.history.forget(entity);
    custody.checks_mut().forget(&mut scene.parked, entity);
    custody.rebuild(cx, scene, neighbours, entity);
    riders::count_relocation(scene, entity);
    if let Some((controller, mut kept)) = scene.bodies[entity].controller.as_mut().zip(steered) {
        (kept.movement, kept.support, kept.still_ticks) = (controller.movement, None, 0);
        (kept.control, kept.steered, kept.relocations) = (Control::Itself, None, controller.relocations);
        kept.claims.suspend();
        *controller = kept;
    }
}

/// Puts a record at a pose. One that is moved there, and not spawned, stops, unless it is a projectile.
fn arrive(cx: &NodeContext, record: &mut BodyRecord, pose: Pose, moved: bool) {
    let def = cx.defs.get(record.entity_type, &record.overrides);
    record.pose = def.map_or(pose, |def| pose_at_offset(&def, record, &pose));
    match &mut record.state {
        KindState::Projectile { .. } => return,
        KindState::Driven { home, .. } => **home = pose,
        KindState::Character { momentum, grounded, .. } => (*momentum, *grounded) = (Vector::zeros(), false),
        KindState::Vehicle { rates, grounded } => (*rates, *grounded) = (Vector::zeros(), false),
        KindState::None => {}
    }
    record.asleep = false;
    if moved {
        (record.velocity, record.spin) = (Vector::zeros(), Vector::zeros());
        count_relocation(record);
    }
}
