//! Vehicles on wheels: traction, suspension, and flight off a crest.

use dee_model::input::MovementState;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;

use super::footing::Footing;
use super::response::{DAMPING_RATIO, Resistance, SETTLED, Situation, heading, lean, lie_on, steer};

/// How far a wheel drops to keep its grip.
const DROOP_M: f64 = 0.25;
/// How far the suspension gives before it meets its stops.
const BUMP_M: f64 = 0.15;
/// The natural frequencies of the suspension, of tilting with the ground and of levelling in the air, in rad/s.
const HEAVE_FREQUENCY: f64 = 12.0;
const TILT_FREQUENCY: f64 = 20.0;
const LEVELLING_FREQUENCY: f64 = 4.0;
/// The lag of the steering on the ground, and how long a yaw lasts in the air.
const STEERING_LAG_S: (f64, f64) = (0.08, 1.0);
/// The speed from which it turns fully, unless that is more than a quarter of its top speed.
const FULL_TURN_M_S: f64 = 3.0;
/// The share of its turn that the throttle gives it even when it is stuck, so that it can work free of a wall.
const PIVOT_SHARE: f64 = 0.4;
/// The least that it slows by with no throttle.
const LEAST_BRAKING_M_S2: f64 = 3.0;
/// What stops a skid, and keeps a parked vehicle in its place on a platform.
const GRIP: Resistance = Resistance { friction: 14.0, drag: 2.0 };
const PARKED_GRIP: Resistance = Resistance { friction: 40.0, drag: 0.0 };
/// A slope takes at most this share of the acceleration, times its sine, so that a weak engine climbs hills too.
const SLOPE_SHARE: f64 = 1.0;
/// A climb takes this share of the top speed, times its sine.
const CLIMB_SHARE: f64 = 0.5;
/// The share of its speed that is left with water up to its middle: enough to crawl out.
const BOGGED_SHARE: f64 = 0.1;
/// The share of its velocity that deep water then takes in a second.
const WATER_DRAG: f64 = 3.0;

pub(super) fn drive(movement: &mut MovementState, situation: &Situation) {
    let bogged = bogged(movement, situation);
    let touching = situation.footing.filter(|footing| footing.deepest_m > -DROOP_M);
    // One that is stranded on its hull still has traction, so that no rock can hold it for good.
    match touching.or(movement.grounded.then_some(Footing::STRANDED)) {
        Some(footing) => roll(movement, situation, &footing, bogged),
        None => fly(movement, situation, bogged),
    }
    movement.grounded = touching.is_some();
}

/// From 0 with water below its hull to 1 with water up to its middle.
fn bogged(movement: &MovementState, situation: &Situation) -> f64 {
    let hull = situation.vehicle.hull;
    situation.water_level.map_or(0.0, |level| {
        let depth_m = level - (movement.position.y + hull.min.y);
        (2.0 * depth_m / (hull.max.y - hull.min.y).max(f64::EPSILON)).clamp(0.0, 1.0)
    })
}

fn roll(movement: &mut MovementState, situation: &Situation, footing: &Footing, bogged: f64) {
    let (handling, throttle, normal) =
        (situation.vehicle.handling, situation.command.throttle, footing.normal);
    let along = |heading: Vector| (heading - Vector::y() * (heading.dot(&normal) / normal.y)).normalize();
    let (carried, carried_yaw_rate) = footing.platform.unwrap_or_default();
    let (velocity, forward) = (movement.momentum - carried, along(heading(movement.yaw)));
    let (speed, skid) = (velocity.dot(&forward), velocity.dot(&forward.cross(&normal)));

    let rolling = speed.abs() / FULL_TURN_M_S.min(handling.speed / 4.0).max(f64::EPSILON);
    let share = rolling.max(PIVOT_SHARE * throttle.abs()).min(1.0);
    steer(movement, situation.wanted_yaw_rate() * share + carried_yaw_rate, STEERING_LAG_S.0);

    let is_parked = footing.platform.is_some() && throttle == 0.0;
    let brakes =
        Resistance { friction: handling.acceleration.max(LEAST_BRAKING_M_S2), drag: WATER_DRAG * bogged };
    let (brakes, grip) = if is_parked { (PARKED_GRIP, PARKED_GRIP) } else { (brakes, GRIP) };
    let climb = (forward.y * throttle.signum()).max(0.0);
    let wanted =
        situation.wanted_speed() * (1.0 - CLIMB_SHARE * climb) * (1.0 - (1.0 - BOGGED_SHARE) * bogged);
    let pull = situation.gravity.cap_magnitude(handling.acceleration * SLOPE_SHARE).dot(&forward);
    let speed = brakes.drive(speed, wanted, handling.acceleration + pull * throttle.signum());
    let rise = suspend(movement, situation, footing, velocity.dot(&normal));

    // The tyres grip, so the velocity turns with the vehicle.
    let heading = heading(movement.yaw);
    let forward = along(heading);
    movement.momentum = carried + forward * speed + forward.cross(&normal) * grip.slow(skid) + normal * rise;
    let (now, lying) = ([movement.attitude.pitch, movement.attitude.roll], lie_on(normal, heading));
    let target = [0, 1].map(|axis| footing.misfit[axis].map_or(lying[axis], |misfit| now[axis] + misfit));
    lean(movement, target, if footing.deepest_m > -DROOP_M { TILT_FREQUENCY } else { LEVELLING_FREQUENCY });
}

/// The speed away from the ground a tick later. The springs only push, so a fast vehicle leaves a crest.
fn suspend(movement: &mut MovementState, situation: &Situation, footing: &Footing, rise: f64) -> f64 {
    let weight = -situation.gravity.dot(&footing.normal);
    if footing.sunk_m.abs() < SETTLED.0 && rise.abs() < SETTLED.1 && weight >= 0.0 {
        return 0.0;
    }
    let past_stops_m = footing.sunk_m - BUMP_M;
    let rise = if past_stops_m > 0.0 { rise.max(0.0) } else { rise };
    movement.position.y += past_stops_m.max(0.0) / footing.normal.y;
    let spring =
        (HEAVE_FREQUENCY * footing.sunk_m.min(BUMP_M) - 2.0 * DAMPING_RATIO * rise) * HEAVE_FREQUENCY;
    rise + if footing.deepest_m > -DROOP_M { spring.max(-weight) } else { -weight } * TICK_SECONDS
}

fn fly(movement: &mut MovementState, situation: &Situation, bogged: f64) {
    movement.momentum += (situation.gravity - movement.momentum * (WATER_DRAG * bogged)) * TICK_SECONDS;
    steer(movement, 0.0, STEERING_LAG_S.1);
    // The nose half follows the arc of a jump.
    let speed = movement.momentum.dot(&heading(movement.yaw));
    let climb = movement.momentum.y * speed / (movement.momentum.norm_squared() + 1.0);
    lean(movement, [climb / 2.0, 0.0], LEVELLING_FREQUENCY);
}
