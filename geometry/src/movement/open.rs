//! The quick cases of a step, in which only the flat ground or gentle land is in the way.

use dee_model::input::MovementState;
use dee_model::space::Vector;

use super::character::{Abilities, STEP_HEIGHT_M};
use super::walker::{SETTLED_M, Walker, horizontal, upright};
use crate::distance::GRAZE_M;
use crate::terrain::Land;

/// A fast character tries the land at least this often, so that it cannot pass through a ridge.
const STRIDE_M: f64 = 0.5;

/// The furthest drop that a character follows without falling, when it goes `run_m` over bodies or the flat ground.
pub(super) fn snap_m(abilities: &Abilities, run_m: f64) -> f64 {
    abilities.locomotion.step.max((run_m * abilities.slope.gradient + 0.01).min(STEP_HEIGHT_M))
}

/// The same over land, where no speed makes it bounce down a hill.
pub(super) fn land_snap_m(abilities: &Abilities, run_m: f64) -> f64 {
    snap_m(abilities, run_m).max(run_m * abilities.slope.gradient.min(3.0) + 0.01)
}

/// `floor` is the height of the character's position when it stands.
#[inline]
pub(super) fn cross_ground(movement: &mut MovementState, travel: Vector, floor: f64, abilities: &Abilities) {
    movement.position += travel;
    let reach = if movement.grounded { abilities.locomotion.step.max(0.01) } else { 0.0 };
    movement.grounded = travel.y <= 0.0 && movement.position.y - reach <= floor;
    if movement.grounded {
        (movement.position.y, movement.momentum.y) = (floor, 0.0);
    }
}

/// Where a move over the land ends, and whether it ends standing. `None` if it meets a steep slope or a drop, or
/// begins under the land.
pub(super) fn cross_land(
    movement: &MovementState,
    travel: Vector,
    land: &Land,
    walker: &Walker,
) -> Option<(Vector, bool)> {
    let (abilities, run_m) = (&walker.abilities, horizontal(travel).norm());
    let strides = (run_m / STRIDE_M) as u32 + 1;
    let (stride, run_m) = (travel / f64::from(strides), run_m / f64::from(strides));
    let (mut position, mut grounded) = (movement.position, movement.grounded);
    for _ in 0..strides {
        let from_y = position.y;
        position += if grounded { horizontal(stride) } else { stride };
        let rest = land.rest(walker.solid, &upright(position));
        if !grounded && rest.drop_m > 0.0 {
            continue;
        }
        let is_gentle = abilities.slope.admits(rest.normal)
            && position.y - rest.drop_m - from_y <= run_m * abilities.slope.gradient + 2.0 * GRAZE_M
            && rest.drop_m <= land_snap_m(abilities, run_m);
        if !is_gentle {
            return None;
        }
        if !grounded || run_m > 0.0 || rest.drop_m.abs() > SETTLED_M {
            position.y -= rest.drop_m;
        }
        grounded |= travel.y <= 0.0;
    }
    Some((position, grounded))
}

/// Lifts a character that is deeper in the land than a sweep allows, as it is when the land has risen.
pub(super) fn lift_out_of_land(movement: &mut MovementState, land: &Land, walker: &Walker) {
    let rest = land.rest(walker.solid, &upright(movement.position));
    if rest.drop_m * rest.normal.y.max(0.02) < -2.0 * GRAZE_M {
        movement.position.y -= rest.drop_m;
    }
}
