//! The step function of vehicles. A zone and a client that give it the same inputs get the same vehicle.
//!
//! It is an arcade model. The controls set speeds rather than forces, and springs draw pitch and roll toward the
//! ground or the level, so a vehicle neither spins out nor stays on its roof.
//!
//! A step reads the controls (`controls`), finds the ground under the wheels (`footing`), changes the velocities
//! (`wheels` or `craft`), and then moves (`contacts`).

mod chassis;
mod contacts;
mod controls;
mod craft;
mod footing;
mod response;
mod wheels;

use std::f64::consts::TAU;

use dee_model::bits::{dequantise, quantise};
use dee_model::catalog::World;
use dee_model::input::{Attitude, Input, MovementState};
use dee_model::limits::{MAX_COORDINATE_M, MAX_SPEED_M_S};
use dee_model::space::{Bounds, Vector, turned, yawed};
use dee_model::time::TICK_SECONDS;
use dee_model::vehicle::Propulsion;

pub use self::chassis::Vehicle;
pub use self::contacts::{DriveResult, Impact, collide};
use self::controls::Command;
pub use self::controls::mount_input;
use self::footing::Ground;
use self::response::Situation;
use crate::index::SpatialIndex;
use crate::surroundings;

// A step rounds its state to the grid on which snapshots carry it. So a client that replays from a snapshot, and a
// zone that takes over from a record, go on from exactly where the last zone was.
const POSITION_STEPS_PER_M: f64 = 4096.0;
const RATE_STEPS: f64 = 16384.0;
const ANGLE_STEPS_PER_TURN: i64 = 1 << 20;
/// Nearer to the vertical, a record's rotation would not give back the same yaw and roll.
const MAX_PITCH_RADIANS: f64 = 1.5;

impl Vehicle {
    /// Whether a step with no input would change nothing.
    pub fn is_at_rest(&self, movement: &MovementState, world: &World, index: &SpatialIndex) -> bool {
        (movement.momentum, movement.attitude.rates) == Default::default() && {
            let mut next = *movement;
            step(&mut next, Input::default(), self, world, index);
            next == rounded(movement)
        }
    }
}

/// One whole tick of a vehicle, including being carried by whatever it stands on.
pub fn step(
    movement: &mut MovementState,
    input: Input,
    vehicle: &Vehicle,
    world: &World,
    index: &SpatialIndex,
) -> DriveResult {
    let before = rounded(movement);
    *movement = before;
    let (pose, command) = (before.pose(), Command::new(input, &before, vehicle));
    let space = vehicle.bounds(&pose);
    let ground = Ground::near(vehicle, &space, world, index);
    let footing = ground.footing(vehicle, &pose);
    // The ground is a little below a vehicle that stands on it, and so may be a pad that is laid on it.
    let around = surroundings(&Bounds { min: space.min - Vector::y() * 0.05, ..space }, index);
    movement.momentum += around.push * TICK_SECONDS;
    let situation = Situation {
        vehicle,
        command,
        footing,
        gravity: world.gravity * vehicle.gravity,
        water_level: around.water_level,
    };
    match vehicle.handling.moves {
        Propulsion::Wheels => wheels::drive(movement, &situation),
        _ => craft::drive(movement, &situation, &ground, index),
    }
    movement.momentum = movement.momentum.cap_magnitude(MAX_SPEED_M_S);
    let mut result = contacts::advance(movement, &before, vehicle, world, index);
    result.support = result.support.or(footing.filter(|_| movement.grounded).and_then(|it| it.support));
    *movement = rounded(movement);
    // A velocity that is too small to move it would otherwise keep it awake.
    if movement.grounded && command.is_idle() && movement.position == before.position {
        movement.momentum = Vector::zeros();
    }
    result
}

/// How fast a vehicle is turning about the world's axes, in radians a second.
pub fn angular_velocity(movement: &MovementState) -> Vector {
    let Attitude { pitch, rates, .. } = movement.attitude;
    let rolling = turned(Vector::x() * pitch) * Vector::z() * rates.z;
    Vector::y() * rates.y + yawed(movement.yaw) * (Vector::x() * rates.x + rolling)
}

fn rounded(movement: &MovementState) -> MovementState {
    let vector = |vector: Vector, steps: f64| dequantise(quantise(vector, steps), steps);
    let angle = |radians: f64| {
        let (steps, half) = ((radians / TAU * ANGLE_STEPS_PER_TURN as f64).round(), ANGLE_STEPS_PER_TURN / 2);
        let wrapped = ((steps as i64).wrapping_add(half) & (ANGLE_STEPS_PER_TURN - 1)) - half;
        wrapped as f64 * TAU / ANGLE_STEPS_PER_TURN as f64
    };
    let position = movement.position.map(|metres| metres.clamp(-MAX_COORDINATE_M, MAX_COORDINATE_M));
    let Attitude { pitch, roll, rates } = movement.attitude;
    MovementState {
        position: vector(position, POSITION_STEPS_PER_M),
        yaw: angle(movement.yaw),
        momentum: vector(movement.momentum, RATE_STEPS),
        attitude: Attitude {
            pitch: angle(pitch.clamp(-MAX_PITCH_RADIANS, MAX_PITCH_RADIANS)),
            roll: angle(roll),
            rates: vector(rates, RATE_STEPS),
        },
        ..*movement
    }
}
