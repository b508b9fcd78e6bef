//! The movement function. A zone and a client that give it the same inputs get the same character.
//!
//! A step changes modes, works out a velocity from the input and the surroundings, and then makes that move.

mod character;
mod climbing;
mod forces;
mod open;
mod solver;
mod swimming;
mod walker;

use dee_model::body::{Facing, Medium};
use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::input::{Input, MovementState};
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::{Vector, turned};
use dee_model::time::TICK_SECONDS;

pub use self::character::{Character, MAX_SLOPE_DEGREES, STEP_HEIGHT_M};
pub use self::solver::WalkResult;
use self::solver::{RECOVERY_M, slide};
use self::walker::{NEGLIGIBLE_M, Walker, change_modes};
use crate::index::{Category, SpatialIndex};
use crate::surroundings::{Surroundings, surroundings};

/// How hard a character pushes: enough to slide about 160 kg at the default friction.
const PUSH_FORCE_N: f64 = 800.0;

impl Character {
    /// Whether a step with no input would change nothing, as when it stands, floats, hovers or hangs on a ladder.
    pub fn is_at_rest(&self, movement: &MovementState, world: &World, index: &SpatialIndex) -> bool {
        let mut next = *movement;
        movement.momentum == Vector::zeros() && {
            step(&mut next, Input::idle(movement), self, world, index);
            next == *movement
        }
    }
}

/// The velocity that a rigid body gains in one tick from a character that walks into it at `pusher`.
pub fn push(pusher: Vector, body: Vector, mass_kg: f64) -> Vector {
    let Some(direction) = pusher.try_normalize(1e-3) else { return Vector::zeros() };
    direction * (pusher.norm() - body.dot(&direction)).min(PUSH_FORCE_N * TICK_SECONDS / mass_kg).max(0.0)
}

/// One whole tick of a character: [`walk`], then [`ride`].
pub fn step(
    movement: &mut MovementState,
    input: Input,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) -> WalkResult {
    let result = walk(movement, input, character, world, index);
    if let Some(support) = result.support {
        ride(movement, support, character, world, index);
    }
    result
}

/// Moves a character by one input, among bodies that stand still.
pub fn walk(
    movement: &mut MovementState,
    input: Input,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) -> WalkResult {
    if !(input.modes.is_empty() && movement.stance.modes.is_empty()) {
        change_modes(movement, input.modes, character, world, index);
    }
    let walker = Walker::new(character, movement.stance.modes, world, index);
    let velocity = propel(movement, input, &walker);
    let result = advance(movement, (velocity + movement.momentum) * TICK_SECONDS, &walker);
    movement.position = movement.position.map(|metres| metres.clamp(-MAX_COORDINATE_M, MAX_COORDINATE_M));
    (movement.held.modes, movement.held.jump) = (input.modes, input.jump);
    if movement.grounded || movement.stance.medium.is_some() {
        movement.held.air_jumps = 0;
    }
    result
}

/// Carries a character as far as the body that it stands on moves in the next tick.
pub fn ride(
    movement: &mut MovementState,
    support: EntityId,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) {
    let Some(platform) = index.get(support) else { return };
    let walker = Walker::new(character, movement.stance.modes, world, index);
    // A rider that went round with a rolling body would outrun its surface, and drive it into the floor.
    let arm = match platform.category {
        Category::Mobile if platform.solid.reach_m() < walker.solid.reach_m() => Vector::zeros(),
        Category::Mobile => movement.position - Vector::y() * walker.depth_m() - platform.pose.position,
        _ => movement.position - platform.pose.position,
    };
    let swing = turned(platform.spin * TICK_SECONDS) * arm - arm;
    let travel = platform.velocity * TICK_SECONDS + swing;
    if travel.norm() > NEGLIGIBLE_M {
        let sweeper = walker.sweeper(movement.position, travel.norm(), Some(support));
        movement.position = slide(&sweeper, movement.position, travel, |hit| hit.normal);
    }
}

/// Turns a character and updates its momentum and medium. Gives the velocity that it has by its own effort.
#[inline]
fn propel(movement: &mut MovementState, input: Input, walker: &Walker) -> Vector {
    let abilities = &walker.abilities;
    let mut direction = Vector::zeros();
    if input.throttle > 0 {
        (movement.yaw, direction) = (input.yaw(), input.direction());
    }
    let around = surroundings(&walker.solid.upright_bounds(movement.position), walker.index);
    let was_climbing = movement.stance.medium == Some(Medium::Ladder);
    let (medium, weightless) = move_weightlessly(movement, input, direction, &around, walker).unzip();
    movement.stance.medium = medium.flatten();
    if abilities.locomotion.face == Facing::Aim {
        movement.yaw = input.aim_yaw().unwrap_or(movement.yaw);
    }
    if let Some(velocity) = weightless {
        forces::drift(movement, around.push);
        movement.grounded &= velocity.y + movement.momentum.y < 0.0;
        return velocity;
    }
    if input.jump {
        if movement.grounded || was_climbing {
            movement.momentum.y = abilities.jump;
        } else if !movement.held.jump && movement.held.air_jumps < abilities.locomotion.air_jumps {
            movement.held.air_jumps += 1;
            movement.momentum.y = movement.momentum.y.max(abilities.jump);
        }
    }
    forces::fall(movement, walker.gravity(), around.push);
    direction * abilities.speed
}

/// The medium and the velocity of a character that flies, climbs or swims.
#[inline]
fn move_weightlessly(
    movement: &mut MovementState,
    input: Input,
    direction: Vector,
    around: &Surroundings,
    walker: &Walker,
) -> Option<(Option<Medium>, Vector)> {
    let lift = || input.controls.fractions()[2];
    let lift_or_jump = || if input.jump { 1.0 } else { lift() };
    if walker.abilities.locomotion.fly {
        let effort = (direction + Vector::y() * lift_or_jump()).cap_magnitude(1.0);
        return Some((None, effort * walker.abilities.speed));
    }
    let mut climbing = None;
    let is_holding = movement.stance.medium == Some(Medium::Ladder);
    if is_holding && !around.ladder {
        climbing::leave(movement, direction, walker);
    } else if around.ladder && !(is_holding && input.jump && !movement.held.jump) {
        climbing = climbing::climb(movement, direction, lift(), walker);
    }
    // In deep water a ladder is only for going up.
    if let Some(level) = around.water_level.filter(|_| climbing.is_none_or(|velocity| velocity.y <= 0.0))
        && let Some(velocity) = swimming::swim(movement, direction, lift_or_jump(), level, walker)
    {
        return Some((Some(Medium::Water), velocity));
    }
    climbing.map(|velocity| (Some(Medium::Ladder), velocity))
}

/// Moves a character by as much of `travel` as its surroundings allow.
#[inline]
fn advance(movement: &mut MovementState, travel: Vector, walker: &Walker) -> WalkResult {
    let reach_m = travel.norm() + RECOVERY_M;
    let mut sweeper = walker.open_sweeper();
    walker.add_obstacles(&mut sweeper, movement.position, reach_m, None);
    let land = walker.index.land();
    if let Some(land) = land {
        let start = movement.position;
        if let Some((end, grounded)) = open::cross_land(movement, travel, land, walker)
            && (sweeper.is_open() || sweeper.is_clear_of_bodies(start, end - start))
        {
            (movement.position, movement.grounded) = (end, grounded);
            movement.momentum.y = if grounded { 0.0 } else { movement.momentum.y };
            return WalkResult::default();
        }
        open::lift_out_of_land(movement, land, walker);
        if movement.position != start {
            sweeper = walker.sweeper(movement.position, reach_m, None);
        }
    } else {
        let floor = if walker.world.ground { sweeper.depth_m } else { f64::NEG_INFINITY };
        movement.position.y = movement.position.y.max(floor);
        if sweeper.is_open() {
            open::cross_ground(movement, travel, floor, &walker.abilities);
            return WalkResult::default();
        }
    }
    let mut overlap = sweeper.overlap(movement.position);
    // The triangles of a mesh that it is stuck in would push it further in, and then keep it there.
    if let Some((mesh, way_out)) = overlap.and_then(|_| walker.mesh_penetration(movement.position)) {
        (sweeper, overlap) = (walker.sweeper(movement.position, reach_m, Some(mesh)), Some(way_out));
    }
    let result = solver::solve(movement, travel, overlap, &sweeper, &walker.abilities);
    if let Some(land) = land {
        open::lift_out_of_land(movement, land, walker);
    }
    result
}
