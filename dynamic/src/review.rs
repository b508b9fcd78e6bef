//! Reviews the bodies that have changed: may each move, what has it entered or touched, who should own it, and
//! who needs a ghost of it. Whatever changes a body only marks it for review, so cost follows activity.

use std::mem::take;

use dee_geometry::Category;
use dee_model::ids::EntityId;

use crate::body::out_of_bounds;
use crate::context::NodeContext;
use crate::custody::Custody;
use crate::ghosts::outgoing;
use crate::handoff::HandoffPolicy;
use crate::motion::{characters, drives, riders};
use crate::neighbours::Neighbours;
use crate::scene::Scene;
use crate::zones::Zones;
use crate::{events, handoff, hold, rider_custody};

/// Reviews the marked bodies, and any that this marks in turn.
pub(crate) fn run(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    handoffs: &mut HandoffPolicy,
) {
    loop {
        scene.sync_joints();
        if scene.dirty.awaiting_review().is_empty() {
            return;
        }
        handoffs.invalidate();
        scene.joints.review_whole_groups(&mut scene.bodies, &mut scene.dirty);
        for entity in scene.dirty.take_reviews() {
            review(cx, scene, zones, custody, neighbours, handoffs, entity);
        }
    }
}

/// `MoveFilter` skips this where it would do nothing, so whatever is added here must be added there too.
fn review(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    handoffs: &HandoffPolicy,
    entity: EntityId,
) {
    let Some(body) = scene.bodies.get_mut(entity) else { return };
    body.pending.review = false;
    if body.is_rider() && body.is_owned() {
        return review_rider(cx, scene, zones, custody, neighbours, entity);
    }
    let moved = take(&mut body.pending.moved);
    let disturbs = moved && (body.is_rigid() || body.is_vehicle()) && (!body.is_mobile() || !body.is_slow());
    let (owned, path) =
        (body.is_owned(), (disturbs && !scene.dormant.is_empty()).then(|| body.wake_bounds()));
    let may_carry = moved && !disturbs && !scene.dormant.is_empty() && body.may_carry_characters();
    if owned {
        scene.dirty.publish(body);
    }
    let fallen = owned && !body.inert && out_of_bounds(body.position());
    let at_border = owned && zones.locate(body, &scene.world, cx);
    let (plain, is_platform) = (body.is_unattached(), !owned || body.is_vehicle());
    scene.review_riders(entity);
    if let Some(path) = path {
        scene.wake_dormant(&path);
    } else if may_carry {
        characters::wake_riders(scene, entity);
    }
    if moved && cx.armed.contains(&scene.world.id.declared()) {
        scene.history.record(&scene.bodies[entity], cx.last_tick());
    }
    if fallen {
        events::fall_out_of_world(scene, entity);
    }
    if moved && cx.defs.contacts_matter {
        events::review_contact_listeners(scene, entity);
    }
    if is_platform {
        drives::update_platform(scene, entity);
    }
    if !owned {
        return outgoing::update_ghost_region(cx, scene, entity);
    }
    let involved = at_border || !plain || !scene.regions.is_empty() || scene.joints.involves(entity);
    if involved {
        hold::update(cx, scene, zones, neighbours, custody.requests(), entity);
    }
    if !plain || cx.defs.contacts_matter || scene.index.has(Category::Sensor) {
        events::detect(cx, scene, entity, moved);
    }
    if involved {
        match handoffs.receiver(cx, scene, zones, neighbours, entity) {
            Some(receiver) => handoff::send(cx, scene, custody, neighbours, entity, receiver),
            None => outgoing::send(cx, scene, neighbours, entity),
        }
    }
}

fn review_rider(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
) {
    let carrier = riders::follow(scene, entity);
    let body = &mut scene.bodies[entity];
    let moved = take(&mut body.pending.moved);
    scene.dirty.publish(body);
    let at_border = zones.locate(body, &scene.world, cx);
    let plain = body.is_unattached();
    if moved && cx.armed.contains(&scene.world.id.declared()) {
        scene.history.record(&scene.bodies[entity], cx.last_tick());
    }
    if !rider_custody::settle(cx, scene, zones, custody, neighbours, entity, carrier) {
        return;
    }
    scene.review_riders(entity);
    if !plain || scene.index.has(Category::Sensor) {
        events::detect(cx, scene, entity, moved);
    }
    if at_border || !plain || !scene.regions.is_empty() {
        outgoing::send(cx, scene, neighbours, entity);
    }
}
