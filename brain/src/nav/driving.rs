//! Works a vehicle's throttle and wheel so that it follows a route.

use std::collections::VecDeque;
use std::f64::consts::{PI, TAU};

use dee_model::input::{Controls, Input};
use dee_model::space::{Vector, yaw_toward, yawed};
use dee_model::vehicle::{Handling, Propulsion};

use super::mover::Mover;
use super::tile::horizontal;

/// The share of its acceleration that a driver counts on for braking.
const BRAKING_SHARE: f64 = 0.5;
/// A turn of one radian is taken at this speed, and a gentler one faster in proportion.
const CORNERING_M_S: f64 = 2.5;
const CRAWL_M_S: f64 = 1.8;
/// How long it means to take to turn onto its heading.
const TURN_SECONDS: f64 = 0.4;
/// A throttle asks for a share of the top speed, so one that is this much too fast must brake against its motion.
const OVERSPEED_M_S: f64 = 1.0;
/// The share of its top speed at which a vehicle reverses.
const REVERSE_SHARE: f64 = 0.4;
/// Below this speed, the throttle says which way wheels are going, and so which way they swing the nose.
const CREEPING_M_S: f64 = 0.3;
/// Wheels back up when the way is further round than the first angle, until it is within the second.
const REVERSING_RADIANS: (f64, f64) = (1.9, 0.6);
/// About the tightest that wheels turn, as a multiple of the room that the vehicle takes.
const TURNING_RADII: f64 = 2.2;

#[derive(Debug, Default)]
pub(super) struct Driver {
    is_reversing: bool,
}

impl Driver {
    /// The input that takes a vehicle to the first corner, no faster than lets it take the rest and stop at the last.
    pub(super) fn steer(
        &mut self,
        mover: &Mover,
        handling: Handling,
        corners: &VecDeque<Vector>,
        most_m_s: f64,
    ) -> Input {
        let Some(way) = corners.front().map(|corner| horizontal(corner - mover.position)) else {
            return Input::default();
        };
        let (error, speed_m_s) = (turn_between(mover.yaw, yaw_toward(way)), forward_speed(mover));
        // Wheels cannot turn on the spot, and would circle for ever round a point that is inside their turn.
        let is_inside_turn = way.norm() < 2.0 * TURNING_RADII * mover.size.radius_m() * error.abs().sin();
        self.is_reversing = handling.moves == Propulsion::Wheels
            && error.abs() > REVERSING_RADIANS.1
            && (self.is_reversing || error.abs() > REVERSING_RADIANS.0 || is_inside_turn);
        let wanted_m_s = safe_speed(mover, handling, corners).min(cornering_speed(error)).min(most_m_s);
        let throttle = match handling.speed.max(1e-3) {
            top_m_s if self.is_reversing => -CRAWL_M_S / (top_m_s * REVERSE_SHARE),
            _ if speed_m_s > wanted_m_s + OVERSPEED_M_S => -0.1,
            top_m_s => wanted_m_s / top_m_s,
        };
        let turn = error / (handling.turn.to_radians() * TURN_SECONDS).max(1e-3);
        let is_backing = handling.moves == Propulsion::Wheels
            && speed_m_s + throttle.clamp(-1.0, 1.0) * CREEPING_M_S < 0.0;
        drive(throttle, if is_backing { -turn } else { turn })
    }

    /// Gets away from whatever it has run into, with the wheel turned this way.
    pub(super) fn back_off(&mut self, turn: f64) -> Input {
        drive(if std::mem::take(&mut self.is_reversing) { 0.6 } else { -0.6 }, turn)
    }
}

fn drive(throttle: f64, turn: f64) -> Input {
    Input { controls: Controls::new(throttle, turn, 0.0), ..Input::default() }
}

fn forward_speed(mover: &Mover) -> f64 {
    mover.momentum.dot(&(yawed(mover.yaw) * -Vector::z()))
}

/// The lesser turn from one yaw to another. Positive is to the left.
pub(crate) fn turn_between(from: f64, to: f64) -> f64 {
    (to - from + PI).rem_euclid(TAU) - PI
}

fn cornering_speed(turn: f64) -> f64 {
    (CORNERING_M_S / turn.abs().max(1e-3)).max(CRAWL_M_S)
}

/// The fastest from which it can still slow down for every corner ahead.
fn safe_speed(mover: &Mover, handling: Handling, corners: &VecDeque<Vector>) -> f64 {
    let braking = handling.acceleration * BRAKING_SHARE;
    let (mut from, mut distance_m, mut safe_m_s) =
        (mover.position, -mover.tolerance_m() / 2.0, handling.speed);
    for (index, &corner) in corners.iter().enumerate() {
        distance_m += horizontal(corner - from).norm();
        let turn = |next: &Vector| turn_between(yaw_toward(corner - from), yaw_toward(next - corner));
        let there_m_s = corners.get(index + 1).map(turn).map_or(0.0, cornering_speed);
        safe_m_s = safe_m_s.min((there_m_s * there_m_s + 2.0 * braking * distance_m.max(0.0)).sqrt());
        from = corner;
    }
    safe_m_s
}
