//! Swimming: floating, diving, and climbing out.

use dee_model::body::Medium;
use dee_model::input::MovementState;
use dee_model::space::Vector;
use dee_model::time::TICK_SECONDS;

use super::walker::{NEGLIGIBLE_M, Walker};

/// The share of its height that is under water when a character floats.
const FLOATING_SHARE: f64 = 0.7;
/// It starts to swim in the first share and wades again in the second, so that it does not flicker between the two.
const SWIMMING_SHARES: (f64, f64) = (0.65, 0.55);
/// How fast it floats up by itself.
const BUOYANT_M_S: f64 = 1.0;
/// How far above the water an edge can be for a swimmer to climb out on it.
const MAX_EDGE_M: f64 = 1.0;

/// The velocity at which a character swims, or `None` if it does not. If it climbs out, its momentum carries it up.
pub(super) fn swim(
    movement: &mut MovementState,
    direction: Vector,
    lift: f64,
    level: f64,
    walker: &Walker,
) -> Option<Vector> {
    let body = walker.solid.upright_bounds(movement.position);
    let (height_m, submerged_m) = (body.max.y - body.min.y, level - body.min.y);
    let least_share = match movement.stance.medium {
        Some(Medium::Water) => SWIMMING_SHARES.1,
        // Whoever is leaping out is not held back.
        _ if movement.momentum.y > 0.0 => 1.0,
        _ => SWIMMING_SHARES.0,
    };
    if submerged_m <= height_m * least_share {
        return None;
    }
    let speed = walker.abilities.locomotion.swim;
    if lift < 0.0 {
        return Some((direction + Vector::y() * lift).cap_magnitude(1.0) * speed);
    }
    if submerged_m < height_m
        && let Some(rise_m) = edge_ahead(movement.position, direction, submerged_m + MAX_EDGE_M, walker)
    {
        movement.momentum.y = (2.0 * -walker.gravity().y * (rise_m + 0.2)).sqrt();
        return None;
    }
    // It eases to the height at which it floats, and reaches that exactly so that it can come to rest.
    let below_m = submerged_m - height_m * FLOATING_SHARE;
    let most = if below_m > 0.0 { BUOYANT_M_S.max(lift * speed) } else { BUOYANT_M_S };
    let rate = most.min(below_m.abs() * 6.0 + 0.05).min(below_m.abs() / TICK_SECONDS);
    let rising = if below_m.abs() < NEGLIGIBLE_M { 0.0 } else { rate.copysign(below_m) };
    Some(direction * speed + Vector::y() * rising)
}

/// How far a swimmer must rise to stand on what it is swimming into, if that is at most `most_m`.
fn edge_ahead(position: Vector, direction: Vector, most_m: f64, walker: &Walker) -> Option<f64> {
    const TOUCH_M: f64 = 0.05;
    let ahead = direction.try_normalize(1e-3).filter(|_| walker.gravity().y < 0.0)?;
    let slope = walker.abilities.slope;
    let wall = walker.sweeper(position, TOUCH_M, None).sweep(position, ahead * TOUCH_M)?;
    if slope.admits(wall.normal) || wall.normal.dot(&ahead) > -0.3 {
        return None;
    }
    // The top of a wall is just past its face, and that of a steep bank is further on.
    let radius_m = walker.solid.upright_bounds(Vector::zeros()).max.x;
    let sweeper = walker.sweeper(position, most_m.max(radius_m + 1.5), None);
    let reach =
        |from: Vector, travel: Vector| travel * sweeper.sweep(from, travel).map_or(1.0, |it| it.fraction);
    let up = reach(position, Vector::y() * most_m);
    [0.1, 0.8, 1.5].into_iter().find_map(|beyond_m| {
        let over = position + up + reach(position + up, ahead * (radius_m + beyond_m));
        let landing = sweeper.sweep(over, -up).filter(|landing| slope.admits(landing.normal))?;
        Some(up.y * (1.0 - landing.fraction)).filter(|rise_m| *rise_m > TOUCH_M && landing.fraction > 0.0)
    })
}
