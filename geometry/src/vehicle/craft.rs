//! Boats, submarines and aircraft: vehicles that are borne by water or air, and only rest on the ground.

use dee_model::input::MovementState;
use dee_model::space::{Bounds, Vector};
use dee_model::time::TICK_SECONDS;
use dee_model::vehicle::Propulsion;

use super::footing::{Ground, LOOKOUT_M, REACH_M};
use super::response::{DAMPING_RATIO, Resistance, SETTLED, Situation, heading, lean, lie_on, steer};
use crate::index::SpatialIndex;
use crate::surroundings;

/// The share of its height that is under water when a boat or an aircraft floats, and when a submarine does.
const DRAFT_SHARE: f64 = 0.35;
const SURFACED_SHARE: f64 = 0.65;
/// The natural frequencies of bobbing and of leaning, in radians a second.
const BOB_FREQUENCY: f64 = 5.0;
const LEAN_FREQUENCY: f64 = 6.0;
/// The most that water lifts a boat by, so that one which starts deep comes up gently.
const MAX_BUOYANCY_M_S2: f64 = 20.0;
const STEERING_LAG_S: f64 = 0.15;
/// The share of its turn that a boat has when it is still.
const PIVOT_SHARE: f64 = 0.5;
const GLIDE: Resistance = Resistance { friction: 0.15, drag: 1.0 };
/// What resists motion sideways, and up or down.
const BROADSIDE: Resistance = Resistance { friction: 0.15, drag: 2.5 };
/// What stops a boat on a beach before it has left the water, and an idle craft on any ground.
const AGROUND: Resistance = Resistance { friction: 6.0, drag: 12.0 };
/// How fast a boat that is aground works its way toward water.
const CRAWL_M_S: f64 = 2.0;
/// The share of its top speed at which a craft rises or dives.
const CLIMB_SHARE: f64 = 0.4;
/// An aircraft with no input sinks at the speed that this long a fall would give it.
const SINKING_S: f64 = 0.1;
/// A craft slows for the surface when it is this many seconds from it.
const SURFACING_S: f64 = 0.3;
/// Feet that are nearer than this to the ground are on it.
const TOUCHING_M: f64 = 0.005;
/// How far a boat and an aircraft bank in their fastest turn, and how far any craft's nose follows its climb.
const BANK_RADIANS: (f64, f64) = (0.12, 0.4);
const CLIMB_PITCH_RADIANS: f64 = 0.25;

pub(super) fn drive(
    movement: &mut MovementState,
    situation: &Situation,
    ground: &Ground,
    index: &SpatialIndex,
) {
    let vehicle = situation.vehicle;
    let (moves, height_m) = (vehicle.handling.moves, vehicle.hull.max.y - vehicle.hull.min.y);
    let draft_m = height_m * if moves == Propulsion::Submarine { SURFACED_SHARE } else { DRAFT_SHARE };
    // How far it is below where it would float, if its keel is wet.
    let keel = movement.position.y + vehicle.hull.min.y;
    let under_m = situation.water_level.map(|level| level - keel - draft_m).filter(|&it| it > -draft_m);
    let is_borne = moves == Propulsion::Air || under_m.is_some();
    let footing = situation.footing.filter(|footing| footing.deepest_m > -TOUCHING_M);
    let (carried, carried_yaw_rate) = footing.and_then(|footing| footing.platform).unwrap_or_default();
    movement.momentum -= carried;

    let is_submerged = moves == Propulsion::Submarine && under_m.is_some_and(|metres| metres > 0.0);
    let is_beached = movement.grounded && moves != Propulsion::Air && !is_submerged;
    let speed = if is_beached {
        crawl(movement, situation, ground, index, carried_yaw_rate)
    } else if is_borne {
        cruise(movement, situation, carried_yaw_rate)
    } else {
        steer(movement, 0.0, STEERING_LAG_S);
        0.0
    };
    // A beach is no ramp to fly off.
    let rise = if is_beached { movement.momentum.y.min(0.0) } else { movement.momentum.y };
    movement.momentum.y = match (moves, under_m) {
        (Propulsion::Air, _) => fly(rise, situation, under_m),
        (Propulsion::Submarine, Some(under_m)) => dive(rise, situation, under_m),
        (_, Some(under_m)) => float(rise, situation, under_m),
        (_, None) => rise + situation.gravity.y * TICK_SECONDS,
    };
    if let Some(footing) = footing {
        let along = Vector::new(movement.momentum.x, 0.0, movement.momentum.z);
        movement.momentum.y =
            movement.momentum.y.max((-along.dot(&footing.normal) / footing.normal.y).max(0.0));
        movement.position.y += (footing.deepest_m - TOUCHING_M).max(0.0);
    }
    movement.grounded = footing.is_some();
    let afloat = under_m.map_or(0.0, |metres| (1.0 + metres / draft_m).min(1.0));
    tilt(movement, situation, speed, afloat);
    movement.momentum += carried;
    if moves == Propulsion::Submarine {
        stay_in_water(movement, index);
    }
}

/// Steers and drives through water or air. Returns the speed ahead.
fn cruise(movement: &mut MovementState, situation: &Situation, carried_yaw_rate: f64) -> f64 {
    let handling = situation.vehicle.handling;
    let ahead = heading(movement.yaw);
    let (speed, slip) = (movement.momentum.dot(&ahead), movement.momentum.dot(&ahead.cross(&Vector::y())));
    let way = 4.0 * speed.abs() / handling.speed.max(f64::EPSILON);
    let share = if handling.moves == Propulsion::Boat { way.clamp(PIVOT_SHARE, 1.0) } else { 1.0 };
    steer(movement, situation.wanted_yaw_rate() * share + carried_yaw_rate, STEERING_LAG_S);
    let is_parked = movement.grounded && situation.command.throttle == 0.0;
    let (along, across) = if is_parked { (AGROUND, AGROUND) } else { (GLIDE, BROADSIDE) };
    let speed = along.drive(speed, situation.wanted_speed(), handling.acceleration);
    let ahead = heading(movement.yaw);
    movement.momentum =
        ahead * speed + ahead.cross(&Vector::y()) * across.slow(slip) + Vector::y() * movement.momentum.y;
    speed
}

/// Works a craft that is aground toward the water, if there is any that way. Returns the speed ahead.
fn crawl(
    movement: &mut MovementState,
    situation: &Situation,
    ground: &Ground,
    index: &SpatialIndex,
    carried_yaw_rate: f64,
) -> f64 {
    let (hull, ahead) = (situation.vehicle.hull, heading(movement.yaw));
    let has_water = |metres_ahead: f64| {
        let top = movement.position + ahead * metres_ahead + Vector::y() * hull.max.y;
        let depth_m = hull.max.y - hull.min.y + LOOKOUT_M;
        let level = surroundings(&Bounds { min: top - Vector::y() * depth_m, max: top }, index).water_level;
        level.is_some_and(|level| ground.below(top, depth_m).is_none_or(|bed| bed.height < level))
    };
    // It looks further astern, so that it can always back off a beach that it has run up.
    let (bow, stern) = (has_water(-hull.min.z), has_water(-hull.max.z - LOOKOUT_M));
    let throttle = situation.command.throttle;
    let can_go = if throttle > 0.0 { bow } else { stern };
    let wanted = if can_go { situation.wanted_speed().clamp(-CRAWL_M_S, CRAWL_M_S) } else { 0.0 };
    let share = if bow || stern { PIVOT_SHARE } else { 0.0 };
    let right = ahead.cross(&Vector::y());
    let speed = AGROUND.drive(movement.momentum.dot(&ahead), wanted, situation.vehicle.handling.acceleration);
    let slip = AGROUND.slow(movement.momentum.dot(&right));
    movement.momentum = ahead * speed + right * slip + Vector::y() * movement.momentum.y;
    steer(movement, situation.wanted_yaw_rate() * share + carried_yaw_rate, STEERING_LAG_S);
    speed
}

/// A boat's speed upward a tick later.
fn float(rise: f64, situation: &Situation, under_m: f64) -> f64 {
    if under_m.abs() < SETTLED.0 && rise.abs() < SETTLED.1 {
        return 0.0;
    }
    let lift =
        (BOB_FREQUENCY * BOB_FREQUENCY * under_m).min(MAX_BUOYANCY_M_S2).max(situation.gravity.y.min(0.0));
    rise + (lift - 2.0 * DAMPING_RATIO * BOB_FREQUENCY * rise) * TICK_SECONDS
}

/// A submarine's speed upward a tick later. It keeps its depth, and rises no further than the surface.
fn dive(rise: f64, situation: &Situation, under_m: f64) -> f64 {
    let climbed = climb(rise, situation, 0.0);
    if under_m < -SETTLED.0 {
        float(rise, situation, under_m).min(climbed)
    } else if situation.command.lift > 0.0 {
        climbed.min(under_m.max(0.0) / SURFACING_S)
    } else {
        climbed
    }
}

/// An aircraft's speed upward a tick later. It keeps its height while it is flown, and floats on water.
fn fly(rise: f64, situation: &Situation, under_m: Option<f64>) -> f64 {
    let sinking = if situation.command.is_idle() { situation.gravity.y * SINKING_S } else { 0.0 };
    match under_m.filter(|&metres| metres > -SETTLED.0 && situation.command.lift <= 0.0) {
        Some(under_m) => float(rise.max(0.0), situation, under_m),
        None => climb(rise, situation, sinking),
    }
}

fn climb(rise: f64, situation: &Situation, drift: f64) -> f64 {
    let handling = situation.vehicle.handling;
    BROADSIDE.drive(
        rise,
        situation.command.lift * handling.speed * CLIMB_SHARE + drift,
        handling.acceleration,
    )
}

/// Leans into turns and climbs, or lies on the ground as it nears that. `afloat` is how much the water bears it.
fn tilt(movement: &mut MovementState, situation: &Situation, speed: f64, afloat: f64) {
    let handling = situation.vehicle.handling;
    let share = |value: f64, most: f64| (value / most.max(f64::EPSILON)).clamp(-1.0, 1.0);
    let bank = if handling.moves == Propulsion::Air { BANK_RADIANS.1 } else { BANK_RADIANS.0 };
    let pace = share(speed, handling.speed);
    let mut target = [
        CLIMB_PITCH_RADIANS * pace * share(movement.momentum.y, handling.speed * CLIMB_SHARE),
        bank * pace * share(movement.attitude.rates.y, handling.turn.to_radians()),
    ];
    if let Some(footing) = situation.footing {
        // It lies fully a little before it touches, so that settling on the ground does not change how it lies.
        let nearness = (1.5 * (1.0 + footing.deepest_m / REACH_M)).clamp(0.0, 1.0) * (1.0 - afloat);
        let lying = lie_on(footing.normal, heading(movement.yaw));
        target = [0, 1].map(|axis| target[axis] + (lying[axis] - target[axis]) * nearness);
    }
    lean(movement, target, LEAN_FREQUENCY);
}

/// Stops a submarine at the side or the bottom of a body of water.
fn stay_in_water(movement: &mut MovementState, index: &SpatialIndex) {
    let is_wet = |point: Vector| surroundings(&Bounds::point(point), index).water_level.is_some();
    let mut at = movement.position;
    // It looks a little further than it goes, so that rounding its position cannot put it outside.
    let travel = movement.momentum.map(|speed| speed * TICK_SECONDS + speed.signum() * TOUCHING_M);
    if is_wet(at + travel) || !is_wet(at) {
        return;
    }
    for axis in [0, 2, 1] {
        let mut next = at;
        next[axis] += travel[axis];
        if is_wet(next) || (axis == 1 && travel.y > 0.0) { at = next } else { movement.momentum[axis] = 0.0 }
    }
}
