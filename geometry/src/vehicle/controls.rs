//! Turns a driver's controls into a vehicle's command or a mount's input, and a walker's input into a command.

use dee_model::bits::quantise_angle;
use dee_model::input::{Controls, HEADING_BITS, Input, MovementState};
use dee_model::time::TICK_SECONDS;
use dee_model::vehicle::Propulsion;

use super::chassis::Vehicle;
use super::response::{heading, shortest_turn};

const MOUNT_TURN_DEGREES_S: f64 = 120.0;
/// A vehicle that steers itself eases off when it is this many seconds of turning from its heading.
const EASING_S: f64 = 0.3;
/// The share of its throttle that it keeps while its heading is to one side or behind.
const CORNERING_THROTTLE: f64 = 0.3;
/// It begins to reverse when its heading is further behind than the first angle, and ends within the second.
const REVERSING_RADIANS: (f64, f64) = (2.1, 1.2);
/// Below this speed, the throttle says which way a vehicle is going.
const CREEPING_M_S: f64 = 0.3;

/// What a vehicle is to do in one step. Each part is from -1 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Command {
    pub(super) throttle: f64,
    /// Positive swings the nose to the left, whichever way the vehicle is going.
    pub(super) swing: f64,
    pub(super) lift: f64,
}

impl Command {
    pub(super) fn new(input: Input, movement: &MovementState, vehicle: &Vehicle) -> Self {
        let [throttle, turn, lift] = input.controls.fractions();
        let lift = if input.jump && lift == 0.0 { 1.0 } else { lift };
        let has_wheels = vehicle.handling.moves == Propulsion::Wheels;
        let speed = || movement.momentum.dot(&heading(movement.yaw));
        if throttle != 0.0 || turn != 0.0 || input.throttle == 0 {
            // Wheels that are turned to the left swing the nose to the right as they reverse.
            let reverses = has_wheels && turn != 0.0 && speed() + throttle * CREEPING_M_S < 0.0;
            return Self { throttle, swing: if reverses { -turn } else { turn }, lift };
        }
        let (error, pace) = (shortest_turn(input.yaw() - movement.yaw), f64::from(input.throttle) / 255.0);
        let easing = (vehicle.handling.turn.to_radians() * EASING_S).max(f64::EPSILON);
        let can_reverse = has_wheels || (movement.grounded && vehicle.handling.moves == Propulsion::Boat);
        let behind = if speed() < -CREEPING_M_S { REVERSING_RADIANS.1 } else { REVERSING_RADIANS.0 };
        let throttle = if can_reverse && error.abs() > behind && speed() < CREEPING_M_S {
            -1.0
        } else {
            libm::cos(error).max(CORNERING_THROTTLE)
        };
        Self { throttle: throttle * pace, swing: (error / easing).clamp(-1.0, 1.0), lift }
    }

    pub(super) fn is_idle(&self) -> bool {
        (self.throttle, self.swing, self.lift) == (0.0, 0.0, 0.0)
    }
}

/// The input of a character that is ridden, so that a driver's controls steer it too. It does not walk backward.
pub fn mount_input(input: Input, movement: &MovementState) -> Input {
    if (input.controls.throttle, input.controls.turn) == (0, 0) {
        return input;
    }
    let [throttle, turn, _] = input.controls.fractions();
    let swing = turn * MOUNT_TURN_DEGREES_S.to_radians() * TICK_SECONDS;
    let [yaw, swing] = [movement.yaw, swing].map(|radians| quantise_angle(radians, HEADING_BITS) as u16);
    let heading = yaw.wrapping_add(swing);
    // A character turns only as it walks, so to turn on the spot it takes the least step that there is.
    let throttle = ((throttle * 255.0).round() as u8).max(u8::from(turn != 0.0));
    let controls = Controls { throttle: 0, turn: 0, ..input.controls };
    Input { heading, throttle, aim: Some(heading), controls, ..input }
}
