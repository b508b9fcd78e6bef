//! How gravity, jumps, pushes and drag change a character's momentum.

use dee_model::input::MovementState;
use dee_model::limits::MAX_SPEED_M_S;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;

use super::walker::horizontal;

/// The share of a knockback that is left after each tick on the ground, and when swimming, climbing or flying.
const KEPT_WITH_GRIP: f64 = 0.9;
/// The share that is left in the air.
const KEPT_IN_AIR: f64 = 0.99;
const STOPPED_M_S: f64 = 0.05;

/// One tick for a character that stands or falls.
#[inline]
pub(super) fn fall(movement: &mut MovementState, gravity: Vector, push: Vector) {
    movement.grounded &= movement.momentum.y <= 0.0 && gravity.y + push.y <= 0.0;
    if movement.momentum != Vector::zeros() {
        let kept = if movement.grounded { KEPT_WITH_GRIP } else { KEPT_IN_AIR };
        // Without gravity there is no fall to keep, so a knockback upward fades like any other.
        movement.momentum -= if gravity.y == 0.0 {
            drag(movement.momentum, kept, push)
        } else {
            drag(horizontal(movement.momentum), kept, horizontal(push))
        };
    }
    if movement.grounded {
        movement.momentum = horizontal(movement.momentum + push * TICK_SECONDS);
    } else {
        movement.momentum =
            (movement.momentum + (gravity + push) * TICK_SECONDS).cap_magnitude(MAX_SPEED_M_S);
    }
}

/// One tick for a character that swims, climbs or flies, and so has no weight.
pub(super) fn drift(movement: &mut MovementState, push: Vector) {
    let slowed = movement.momentum - drag(movement.momentum, KEPT_WITH_GRIP, push);
    movement.momentum = (slowed + push * TICK_SECONDS).cap_magnitude(MAX_SPEED_M_S);
}

/// What is lost of a momentum in one tick. Along a push only the air slows it, or else grip would cancel any wind.
fn drag(momentum: Vector, kept: f64, push: Vector) -> Vector {
    let driven =
        push.try_normalize(1e-9).map_or(Vector::zeros(), |along| along * along.dot(&momentum).max(0.0));
    let free = momentum - driven;
    free * (if free.norm() < STOPPED_M_S { 1.0 } else { 1.0 - kept }) + driven * (1.0 - KEPT_IN_AIR)
}
