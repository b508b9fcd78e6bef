//! Sensors, contacts and falling out of the world. Only a body's owner reports its events, and only those that
//! some class handles.

use dee_cluster_protocol::record::{Contact, Event};
use dee_geometry::{Category, Gap, Obstacle, sweep_among};
use dee_model::ids::EntityId;
use dee_model::limits::{FLOOR_OF_THE_WORLD_M, MAX_COORDINATE_M};
use dee_model::space::Pose;
use dee_model::time::TICK_SECONDS;
use rapier3d::prelude::RigidBodyHandle;

use crate::body::{Body, MAX_UNACKNOWLEDGED_EVENTS, push_event};
use crate::context::NodeContext;
use crate::scene::Scene;
use crate::tiling::swept;

/// The sensors that one body may be inside. It enters another only once it has left one of them.
const MAX_SENSORS: usize = 256;
/// The contacts that one body may have. Another is reported only once one of them has ended.
const MAX_CONTACTS: usize = 1024;
/// A body is inside a sensor once it overlaps by the first, and until it is clear by the second.
const SENSOR_M: (f64, f64) = (0.001, 0.02);
/// A contact begins within the first distance, and ends past the second.
const CONTACT_M: (f64, f64) = (0.005, 0.05);

/// Has the bodies that handle contacts reviewed, if one that has moved is near them.
pub(crate) fn review_contact_listeners(scene: &mut Scene, mover: EntityId) {
    let body = &scene.bodies[mover];
    let reach = CONTACT_M.1 + body.prior_velocity.norm() * TICK_SECONDS;
    if body.def.category == Category::Projectile || body.is_rider() {
        return;
    }
    for entity in scene.index.within(&body.bounds.grown(reach), touchable(body)) {
        if entity != mover && scene.bodies.get(entity).is_some_and(|body| body.def.interest.contact) {
            scene.mark_for_review(entity);
        }
    }
}

/// Reports the sensors that an owned body has entered or left, and the contacts that it has begun.
pub(crate) fn detect(cx: &NodeContext, scene: &mut Scene, entity: EntityId, moved: bool) {
    let body = &scene.bodies[entity];
    if body.held || body.record.events.len() >= MAX_UNACKNOWLEDGED_EVENTS {
        return;
    }
    let mut events = sensor_events(scene, body, moved);
    if cx.defs.contacts_matter && !body.inert && !body.is_rider() && body.def.category != Category::Projectile
    {
        let touching = contacts(scene, body, &mut events);
        scene.bodies[entity].record.touching = touching;
    }
    if events.is_empty() {
        return;
    }
    scene.dirty.save(entity);
    let record = &mut scene.bodies[entity].record;
    for event in events {
        match event {
            Event::Entered(sensor) => record.inside.push(sensor),
            Event::Left(sensor) => record.inside.retain(|inside| *inside != sensor),
            _ => {}
        }
        push_event(record, event);
    }
}

/// Makes inert a body that has fallen out of the world, and reports that.
pub(crate) fn fall_out_of_world(scene: &mut Scene, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    if body.def.interest.out_of_bounds {
        push_event(&mut body.record, Event::OutOfBounds);
    }
    let mut position = body.position().map(|metres| metres.clamp(-MAX_COORDINATE_M, MAX_COORDINATE_M));
    // A position under the floor is how a stored record shows that this has been reported.
    position.y = position.y.min(FLOOR_OF_THE_WORLD_M);
    scene.make_inert(entity, position.map(|metres| if metres.is_nan() { 0.0 } else { metres }));
}

/// The sensors that a body has left, then those that it has entered.
fn sensor_events(scene: &Scene, body: &Body, moved: bool) -> Vec<Event> {
    let (def, inside) = (&body.def, &body.record.inside);
    let pose = def.shape_pose(&body.record.pose);
    let within = |sensor: &Obstacle, metres: f64| {
        sensor.layers.meets(def.dynamic.layers)
            && def.solid.gap(&pose, &sensor.solid, &sensor.pose, metres).is_some()
    };
    let left =
        inside.iter().filter(|sensor| !scene.index.get(**sensor).is_some_and(|s| within(s, SENSOR_M.1)));
    let mut events: Vec<_> = left.map(|sensor| Event::Left(*sensor)).collect();
    let room = MAX_SENSORS.saturating_sub(inside.len() - events.len());
    let near = if room > 0 { scene.index.within(&body.bounds, &[Category::Sensor]) } else { Vec::new() };
    // The index also has the sensors that only have an effect.
    let listens = |sensor: &EntityId| {
        scene.scenery.get(*sensor).and_then(|copy| copy.def.as_ref()).is_some_and(|def| def.interest.sensor)
    };
    let enters = |sensor: &EntityId| {
        !inside.contains(sensor)
            && listens(sensor)
            && scene.index.get(*sensor).is_some_and(|it| within(it, -SENSOR_M.0))
    };
    let entered: Vec<_> = near.into_iter().filter(enters).take(room).collect();
    // A fast body can be through a sensor between two ticks.
    let travel = body.record.pose.position - body.prior_position;
    if moved && room > 0 && travel.norm() > def.solid.reach_m() {
        let start = def.obstacle(&Pose { position: body.prior_position, ..body.record.pose });
        let mut sensors = Vec::new();
        scene.index.visit(&swept(&body.bounds, -travel), &[Category::Sensor], |sensor, obstacle| {
            sensors.extend(listens(&sensor).then_some((sensor, obstacle)));
        });
        let met = sweep_among(&start, travel, &scene.world, sensors);
        let passed =
            met.and_then(|met| met.other).filter(|met| !inside.contains(met) && !entered.contains(met));
        events.extend(passed.into_iter().flat_map(|sensor| [Event::Entered(sensor), Event::Left(sensor)]));
    }
    events.extend(entered.into_iter().map(Event::Entered));
    events
}

/// Adds the contacts that have begun, and returns all that the body is now touching.
fn contacts(scene: &Scene, body: &Body, events: &mut Vec<Event>) -> Vec<EntityId> {
    let (def, record) = (&body.def, &body.record);
    let reach = CONTACT_M.1 + body.prior_velocity.norm().max(record.velocity.norm()) * TICK_SECONDS * 2.0;
    // What a sleeper touches may be in a zone that is not loaded.
    let unseen = record.touching.iter().filter(|other| record.asleep && scene.index.get(**other).is_none());
    let mut touching: Vec<_> = unseen.copied().collect();
    for entity in scene.index.within(&body.bounds.grown(reach), touchable(body)) {
        let other = scene.index.get(entity).expect("it has just been found");
        let scenery = scene.scenery.get(entity);
        let scenery_listens =
            scenery.and_then(|copy| copy.def.as_ref()).is_some_and(|def| def.interest.contact);
        if entity == record.entity || !(def.interest.contact || scenery_listens) || !collide(body, other) {
            continue;
        }
        let Some(gap) = def.solid.gap(&def.shape_pose(&record.pose), &other.solid, &other.pose, reach) else {
            continue;
        };
        let movable = scene.bodies.get(entity);
        let handle = movable.map_or_else(|| scenery.and_then(|copy| copy.handle), |other| other.handle);
        let impact = scene.impacts.closing_m_s(record.entity, entity);
        if record.touching.contains(&entity) {
            touching.extend((gap.distance <= CONTACT_M.1).then_some(entity));
        } else if touching.len() < MAX_CONTACTS
            && (gap.distance <= CONTACT_M.0 || impact.is_some() || bounced(scene, body, handle))
        {
            touching.push(entity);
            let mut contact = contact(body, entity, movable, &gap);
            contact.speed = impact.unwrap_or(contact.speed);
            events.extend(def.interest.contact.then_some(Event::Touched(contact)));
            events.extend(scenery_listens.then_some(Event::TouchedScenery(contact)));
        }
    }
    touching
}

fn bounced(scene: &Scene, body: &Body, other: Option<RigidBodyHandle>) -> bool {
    !body.record.asleep && body.handle.zip(other).is_some_and(|(a, b)| scene.physics.pressed(a, b))
}

/// The categories that a body can touch. Leaving out the rest keeps a crowd of characters cheap.
fn touchable(body: &Body) -> &'static [Category] {
    if body.def.category == Category::Character { Category::BLOCKING } else { Category::MATERIAL }
}

/// Whether two bodies are of kinds and layers that can touch.
fn collide(body: &Body, other: &Obstacle) -> bool {
    let passes =
        matches!((body.def.category, other.category), (Category::Driven, Category::Fixed | Category::Driven));
    !passes && body.def.dynamic.layers.meets(other.layers)
}

fn contact(body: &Body, entity: EntityId, other: Option<&Body>, gap: &Gap) -> Contact {
    let closing = |velocity: fn(&Body) -> dee_model::space::Vector| {
        (other.map(velocity).unwrap_or_default() - velocity(body)).dot(&gap.normal)
    };
    let speed = closing(|body| body.prior_velocity).max(closing(|body| body.record.velocity)).max(0.0);
    Contact { other: Some(entity), position: gap.point, normal: gap.normal, speed }
}
