//! Vehicles take one step for each of their drivers' inputs, or one a tick with no driver, and knock what they hit.

use dee_cluster_protocol::border::{BorderEvent, Knock};
use dee_cluster_protocol::record::KindState;
use dee_geometry::vehicle::{self, Impact, Vehicle};
use dee_geometry::{Category, sweep};
use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::input::{Attitude, Input, MovementState};
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::{Angles, Pose, Vector, in_range, turned, yawed};
use dee_model::time::TICK_SECONDS;
use dee_model::vehicle::Propulsion;

use super::characters::{self, TICKS_TO_SLEEP};
use super::riders::Driver;
use crate::body::{BodyState, VehicleController};
use crate::context::NodeContext;
use crate::neighbours::Neighbours;
use crate::physics::spin_from;
use crate::scene::Scene;
use crate::zones::Zones;

/// The fastest that a request can make a vehicle turn.
const MAX_SPIN_RADIANS_S: f64 = 20.0;

/// Gives a body that has just been placed its controller.
pub(crate) fn start(scene: &mut Scene, entity: EntityId) {
    let body = &mut scene.bodies[entity];
    let record = &mut body.record;
    let Angles { yaw, pitch, roll } = Angles::of(record.pose.rotation);
    let (rates, grounded) = match record.state {
        KindState::Vehicle { rates, grounded } => (rates, grounded),
        _ => (rates_of(record.spin, yaw), false),
    };
    let movement = MovementState {
        position: record.pose.position,
        yaw,
        momentum: record.velocity,
        grounded,
        attitude: Attitude { pitch, roll, rates },
        ..MovementState::default()
    };
    let vehicle = Vehicle::new(entity, body.def.solid.clone(), &body.def.dynamic);
    let controller = VehicleController {
        vehicle: vehicle.expect("its category is a vehicle's"),
        movement,
        support: None,
        still_ticks: 0,
    };
    (record.state, body.vehicle) = (controller.kind_state(), Some(Box::new(controller)));
    let pose = record.pose;
    if record.asleep { scene.make_dormant(entity, pose) } else { scene.wake(entity) }
}

/// A spin about the world's axes as rates of pitch, yaw and roll. It is exact for a level vehicle.
fn rates_of(spin: Vector, yaw: f64) -> Vector {
    yawed(-yaw) * spin.cap_magnitude(MAX_SPIN_RADIANS_S)
}

/// Gives an owned vehicle another velocity and spin.
pub(crate) fn set_rates(scene: &mut Scene, entity: EntityId, velocity: Vector, spin: Vector) {
    let body = &mut scene.bodies[entity];
    let controller = body.vehicle.as_mut().expect("an owned vehicle has a controller");
    controller.movement.momentum = velocity;
    if spin != body.record.spin {
        controller.movement.attitude.rates = rates_of(spin, controller.movement.yaw);
    }
    (body.record.state, body.record.velocity) = (controller.kind_state(), velocity);
    body.record.spin = vehicle::angular_velocity(&controller.movement);
    scene.wake(entity);
}

pub(crate) fn step(cx: &NodeContext, scene: &mut Scene, zones: &mut Zones, neighbours: &mut Neighbours) {
    for position in 0..scene.active.vehicles.len() {
        step_one(cx, scene, neighbours, scene.active.vehicles[position]);
    }
    // A later vehicle can knock an earlier one, so none sleeps until all have moved.
    let is_still = |entity: &EntityId| {
        scene.bodies[*entity].vehicle.as_ref().is_some_and(|it| it.still_ticks >= TICKS_TO_SLEEP)
    };
    for entity in scene.active.vehicles.iter().copied().filter(is_still).collect::<Vec<_>>() {
        scene.active.vehicles.swap_remove(&entity);
        characters::fall_asleep(cx, scene, zones, entity);
    }
}

fn step_one(cx: &NodeContext, scene: &mut Scene, neighbours: &mut Neighbours, entity: EntityId) {
    if scene.bodies[entity].held {
        return;
    }
    let mut driver = Driver::take(scene, entity);
    let body = &mut scene.bodies[entity];
    let rolls = matches!(body.def.dynamic.kind, BodyKind::Vehicle(it) if it.moves == Propulsion::Wheels);
    let mut own = body.vehicle.take().expect("an active vehicle has a controller");
    let (before, mut steps) = (own.movement, 0);
    let mut last_start = before;
    loop {
        let next = match &mut driver {
            Some(driver) => {
                driver.controller.next(cx.tick, steps, rolls && !own.movement.grounded, Input::default())
            }
            None => (steps == 0).then_some((Input::default(), false)),
        };
        let Some((input, _)) = next else { break };
        last_start = own.movement;
        let result = vehicle::step(&mut own.movement, input, &own.vehicle, &scene.world, &scene.index);
        own.support = result.support;
        for impact in &result.impacts {
            if is_pinned(scene, impact) {
                stop_short(&mut own.movement, last_start.position, impact.normal);
                scene.impacts.note(entity, impact.other, (-impact.velocity.dot(&impact.normal)).max(0.0));
            } else {
                collide(scene, neighbours, entity, &mut own, impact);
            }
        }
        driver.iter_mut().for_each(|driver| driver.controller.note_step(input, &last_start, &own.movement));
        steps += 1;
    }
    let travel = own.movement.position - last_start.position;
    if let Some(platform) = own.support.and_then(|support| scene.index.get(support)).filter(|_| steps != 1) {
        // Each step carries it as far as its platform goes in a tick, but the platform has moved exactly once.
        let arm = own.movement.position - platform.pose.position;
        own.movement.position +=
            (platform.velocity + platform.spin.cross(&arm)) * TICK_SECONDS * (1.0 - steps as f64);
    }
    let (used_input, moved) = (driver.is_some_and(|driver| driver.put_back(scene)), own.movement != before);
    own.still_ticks = if moved || used_input || steps == 0 { 0 } else { own.still_ticks + 1 };
    let body = &mut scene.bodies[entity];
    if moved {
        body.record.state = own.kind_state();
        body.set_state(&own.body_state(), &mut scene.index);
        scene.dirty.review_moved(body);
    }
    body.vehicle = Some(own);
    if body.handle.is_some() || scene.index.has(Category::Mobile) {
        // The proxy repeats the last step, so that it pushes and carries as the vehicle does.
        let (end, spin) = (body.record.pose, if moved { body.record.spin } else { Vector::zeros() });
        let pose =
            Pose { position: end.position - travel, rotation: turned(spin * -TICK_SECONDS) * end.rotation };
        scene.update_proxy(entity, &BodyState { pose, velocity: travel / TICK_SECONDS, spin });
    }
}

/// Whether a vehicle has hit a rigid body that has a wall behind it, or a row of others that ends at one. Its proxy
/// would force that through the wall.
fn is_pinned(scene: &Scene, impact: &Impact) -> bool {
    const MAX_ROW: usize = 8;
    const MIN_ROOM_M: f64 = 0.05;
    /// A surface that faces the push less squarely than this turns it aside.
    const SQUARELY: f64 = 0.7;
    let Some(toward) = Vector::new(impact.normal.x, 0.0, impact.normal.z).try_normalize(0.5) else {
        return false;
    };
    let push = -toward * (-impact.velocity.dot(&toward) * TICK_SECONDS).max(MIN_ROOM_M);
    let mut pushed = impact.other;
    for _ in 0..MAX_ROW {
        let Some(body) = scene.index.get(pushed).filter(|it| it.category == Category::Mobile) else {
            return pushed != impact.other;
        };
        let solids = [Category::Fixed, Category::Driven, Category::Mobile];
        let hit = sweep(pushed, body, push, &solids, &scene.world, &scene.index);
        match hit.filter(|hit| hit.normal.dot(&toward) > SQUARELY).map(|hit| hit.other) {
            Some(Some(next)) => pushed = next,
            Some(None) => return true,
            None => return false,
        }
    }
    false
}

/// Takes back the part of a step from `start`, and of the velocity, that is against a normal.
fn stop_short(movement: &mut MovementState, start: Vector, normal: Vector) {
    let normal = Vector::new(normal.x, 0.0, normal.z).normalize();
    movement.position -= normal * normal.dot(&(movement.position - start)).min(0.0);
    movement.momentum -= normal * normal.dot(&movement.momentum).min(0.0);
}

/// Shares a vehicle's momentum with what it has hit, if that can move.
fn collide(
    scene: &mut Scene,
    neighbours: &mut Neighbours,
    entity: EntityId,
    own: &mut VehicleController,
    impact: &Impact,
) {
    let Impact { other: struck, point, normal, velocity } = *impact;
    let other = scene.bodies.get(struck);
    let theirs = other.filter(|it| !it.held).map_or(Vector::zeros(), |other| other.record.velocity);
    let closing = (theirs - velocity).dot(&normal).max(0.0);
    scene.impacts.note(entity, struck, closing);
    let Some(mass_kg) = other.and_then(|other| other.def.mass_kg()) else { return };
    let (own_gain, their_gain) = vehicle::collide(impact, own.vehicle.mass_kg(), mass_kg, theirs);
    own.movement.momentum += own_gain;
    let Some(direction) = their_gain.try_normalize(1e-6) else { return };
    let speed = (theirs + their_gain).dot(&direction);
    let blow = Knock { vehicle: entity, struck, point, direction, speed, closing };
    match scene.bodies.ghost_owner(struck) {
        Some(owner) if neighbours.is_stalled(owner) => {}
        Some(owner) => {
            // Until its owner answers, the next step must not take it to be still closing.
            scene.bodies[struck].record.velocity += their_gain;
            neighbours.send(owner, BorderEvent::Knock(Box::new(blow)));
        }
        None => knock(scene, &blow),
    }
}

/// Speeds up a body that a vehicle has hit, if the tile owns it.
pub(crate) fn knock(scene: &mut Scene, knock: &Knock) {
    let Knock { vehicle, struck, point, direction, speed, closing } = *knock;
    let valid = [point, direction, direction * speed].into_iter().all(in_range);
    let Some(body) = scene.bodies.owned_mut(struck).filter(|it| valid && !it.inert && !it.is_rider()) else {
        return;
    };
    scene.impacts.note(vehicle, struck, closing);
    let gain = |velocity: Vector| direction * (speed - velocity.dot(&direction)).clamp(0.0, MAX_SPEED_M_S);
    let BodyState { pose, velocity, spin } = BodyState::of(&body.record);
    match body.def.category {
        Category::Vehicle => set_rates(scene, struck, velocity + gain(velocity), spin),
        Category::Character | Category::SolidCharacter => {
            characters::set_momentum(scene, struck, |momentum| momentum + gain(momentum))
        }
        Category::Mobile => {
            let impulse = gain(velocity) * body.def.mass_kg().unwrap_or_default();
            let twist = spin_from(&body.def, pose.rotation, (point - pose.position).cross(&impulse));
            // The gain was worked out for a blow at the centre, so an unlimited spin would add energy.
            body.record.spin += twist.cap_magnitude(gain(velocity).norm() / body.def.solid.reach_m() / 2.0);
            body.record.velocity += gain(velocity);
            scene.wake_with_contacts(struck);
        }
        _ => {}
    }
}
