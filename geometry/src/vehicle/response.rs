//! How speeds and angles answer what is asked of them. Every kind of vehicle is made of these.

use std::f64::consts::{PI, TAU};

use dee_model::input::MovementState;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;

use super::chassis::Vehicle;
use super::controls::Command;
use super::footing::Footing;

/// The share of its top speed at which a vehicle reverses.
const REVERSE_SHARE: f64 = 0.4;
/// How much harder than it accelerates a vehicle slows when its throttle is against its motion.
const BRAKING_RATIO: f64 = 2.0;
/// Springs are damped just short of critically.
pub(super) const DAMPING_RATIO: f64 = 0.9;
/// A spring that is this near to its place, and this slow, stops, so that its vehicle can sleep.
pub(super) const SETTLED: (f64, f64) = (0.004, 0.04);
/// A slower yaw than this, in radians a second, stops.
const LEAST_YAW_RATE: f64 = 0.002;

/// What acts on a vehicle in one step.
pub(super) struct Situation<'a> {
    pub(super) vehicle: &'a Vehicle,
    pub(super) command: Command,
    pub(super) footing: Option<Footing>,
    pub(super) gravity: Vector,
    /// The surface of any water that it is in.
    pub(super) water_level: Option<f64>,
}

impl Situation<'_> {
    /// The speed that the throttle asks for.
    pub(super) fn wanted_speed(&self) -> f64 {
        let throttle = self.command.throttle;
        throttle * self.vehicle.handling.speed * if throttle < 0.0 { REVERSE_SHARE } else { 1.0 }
    }

    /// The yaw that the steering asks for, in radians a second.
    pub(super) fn wanted_yaw_rate(&self) -> f64 {
        self.command.swing * self.vehicle.handling.turn.to_radians()
    }
}

/// What slows something that is going faster than it is asked to.
#[derive(Clone, Copy)]
pub(super) struct Resistance {
    /// In metres a second squared.
    pub(super) friction: f64,
    /// The share of the excess that is lost in a second.
    pub(super) drag: f64,
}

impl Resistance {
    /// The speed a tick later, with no engine.
    pub(super) fn slow(self, speed: f64) -> f64 {
        approach(speed, 0.0, self.friction + self.drag * speed.abs())
    }

    /// The speed a tick later, with an engine that is asked for `wanted`.
    pub(super) fn drive(self, speed: f64, wanted: f64, acceleration: f64) -> f64 {
        if speed * wanted < 0.0 {
            approach(self.slow(speed), wanted, acceleration * BRAKING_RATIO)
        } else if speed.abs() < wanted.abs() {
            approach(speed, wanted, acceleration)
        } else {
            wanted + self.slow(speed - wanted)
        }
    }
}

/// A value after a tick of changing at `rate` toward `target`.
fn approach(value: f64, target: f64, rate: f64) -> f64 {
    let (gap, most) = (target - value, rate * TICK_SECONDS);
    if gap.abs() <= most { target } else { value + most.copysign(gap) }
}

/// The level direction that a vehicle faces.
pub(super) fn heading(yaw: f64) -> Vector {
    let (sin, cos) = libm::sincos(yaw);
    Vector::new(-sin, 0.0, -cos)
}

/// The same turn, from -π to π.
pub(super) fn shortest_turn(radians: f64) -> f64 {
    radians - TAU * ((radians + PI) / TAU).floor()
}

/// Yaws for a tick, at a rate that nears `wanted` with a lag of about `lag_s`.
pub(super) fn steer(movement: &mut MovementState, wanted: f64, lag_s: f64) {
    let rate = &mut movement.attitude.rates.y;
    let gap = (*rate - wanted) * (1.0 - TICK_SECONDS / lag_s);
    *rate = if gap.abs() < LEAST_YAW_RATE { wanted } else { wanted + gap };
    movement.yaw += *rate * TICK_SECONDS;
}

/// The pitch and the roll of something that faces along `heading` and lies on a plane.
pub(super) fn lie_on(normal: Vector, heading: Vector) -> [f64; 2] {
    if normal.y == 1.0 {
        return [0.0; 2];
    }
    let right = heading.cross(&Vector::y());
    [libm::atan2(-normal.dot(&heading), normal.y), -libm::asin(normal.dot(&right).clamp(-1.0, 1.0))]
}

/// Pitches and rolls for a tick, on springs of this natural frequency, in radians a second.
pub(super) fn lean(movement: &mut MovementState, [pitch, roll]: [f64; 2], frequency: f64) {
    let spring = |angle: &mut f64, rate: &mut f64, target: f64| {
        let error = shortest_turn(target - *angle);
        if error.abs() < SETTLED.0 / 4.0 && rate.abs() < SETTLED.1 / 2.0 {
            // Level is worth reaching exactly, since an upright pose takes fewer bits to send.
            (*angle, *rate) = (if target.abs() < SETTLED.0 / 4.0 { 0.0 } else { *angle }, 0.0);
        } else {
            *rate += (frequency * error - 2.0 * DAMPING_RATIO * *rate) * frequency * TICK_SECONDS;
            *angle += *rate * TICK_SECONDS;
        }
    };
    let attitude = &mut movement.attitude;
    spring(&mut attitude.pitch, &mut attitude.rates.x, pitch);
    spring(&mut attitude.roll, &mut attitude.rates.z, roll);
}
