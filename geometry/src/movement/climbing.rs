//! Ladders. Walking into what is behind one climbs it, and walking away from that climbs down.

use dee_model::body::Medium;
use dee_model::input::MovementState;
use dee_model::space::{Vector, yaw_toward};

use super::walker::{Walker, horizontal};

/// How near a character must come to the wall to start up it.
const GRAB_M: f64 = 0.1;
/// How far from the wall it can be once it is on the ladder, or as it steps off the top.
const HOLD_M: f64 = 0.6;
/// A heading goes up or down a ladder if the cosine of its angle to the wall's normal is more than this.
const SQUARE_ON: f64 = 0.5;
/// A character that is not going up lets go when a floor is this near its feet.
const DISMOUNT_M: f64 = 0.1;
/// How far above the top of a ladder's sensor a ledge can be reached.
const LAST_RUNG_M: f64 = 0.35;

/// The velocity at which a character in a ladder's sensor climbs, or `None` if it does not hold on.
pub(super) fn climb(
    movement: &mut MovementState,
    direction: Vector,
    lift: f64,
    walker: &Walker,
) -> Option<Vector> {
    let is_holding = movement.stance.medium == Some(Medium::Ladder);
    let speed = walker.abilities.locomotion.climb;
    if speed <= 0.0 || (!is_holding && movement.momentum.y > 0.0) {
        return None;
    }
    let (position, effort) = (movement.position, direction.norm());
    let sweeper = walker.sweeper(position, HOLD_M, None);
    let wall = |sign: f64, reach_m: f64| {
        let toward = direction.try_normalize(1e-3)? * sign;
        let hit = sweeper.sweep(position, toward * reach_m)?;
        let normal = horizontal(hit.normal).try_normalize(1e-3)?;
        (!walker.abilities.slope.admits(hit.normal) && normal.dot(&toward) < -SQUARE_ON).then_some(normal)
    };
    let (facing, velocity) = if let Some(normal) = wall(1.0, if is_holding { HOLD_M } else { GRAB_M }) {
        // It keeps pressing on the wall, which takes it over the top.
        (Some(-normal), Vector::y() * if lift < 0.0 { lift } else { effort } - normal * effort)
    } else if let Some(normal) = wall(-1.0, HOLD_M) {
        (Some(-normal), Vector::y() * if lift > 0.0 { lift } else { -effort })
    } else if is_holding || lift != 0.0 {
        (None, (direction + Vector::y() * lift).cap_magnitude(1.0))
    } else {
        return None;
    };
    let floor = || sweeper.sweep(position, Vector::y() * -DISMOUNT_M);
    if velocity.y <= 0.0
        && (movement.grounded || floor().is_some_and(|it| walker.abilities.slope.admits(it.normal)))
    {
        return None;
    }
    if !is_holding {
        movement.momentum = Vector::zeros();
    }
    movement.yaw = facing.map_or(movement.yaw, yaw_toward);
    Some(velocity * speed)
}

/// Gives a character that has climbed out of a ladder's sensor a last pull up, if a wall is still in its way.
pub(super) fn leave(movement: &mut MovementState, direction: Vector, walker: &Walker) {
    let Some(ahead) = direction.try_normalize(1e-3) else { return };
    let wall = walker.sweeper(movement.position, GRAB_M, None).sweep(movement.position, ahead * GRAB_M);
    if wall.is_some_and(|wall| !walker.abilities.slope.admits(wall.normal)) {
        movement.momentum.y = (2.0 * (-walker.gravity().y).max(0.0) * LAST_RUNG_M).sqrt();
    }
}
