//! How high something flies or dives: at its goal's height, unless it must rise over what is ahead.

use dee_geometry::Category;
use dee_model::space::{Bounds, Vector};

use super::mover::Mover;
use crate::senses::Senses;

/// How far ahead it looks, at the least and in time.
const LOOK_AHEAD: (f64, f64) = (8.0, 2.5);
const MAX_LOOK_AHEAD_M: f64 = 120.0;
/// How far apart the land ahead is sampled.
const SAMPLE_M: f64 = 2.0;
/// The room that it keeps beneath it, except as it arrives.
const CLEARANCE_M: f64 = 1.5;
/// How long it means to take to reach its height.
const CLIMB_SECONDS: f64 = 0.3;

pub(super) struct Climb {
    /// From -1 to 1.
    pub(super) lift: f64,
    /// The share of its speed that leaves it time to rise over what is ahead.
    pub(super) pace: f64,
}

/// The climb for going along `way`, which is level, to end at the height `goal_y`.
pub(super) fn climb(senses: &dyn Senses, mover: &Mover, way: Vector, goal_y: f64) -> Climb {
    let (here, half_m) = (mover.position, mover.size.height_m() / 2.0);
    let look_m = (mover.speed * LOOK_AHEAD.1).clamp(LOOK_AHEAD.0, MAX_LOOK_AHEAD_M).min(way.norm());
    let ahead = way.try_normalize(1e-6).unwrap_or_default();
    let mut tops = Vec::new();
    let reach = Bounds::point(here).union(Bounds::point(here + ahead * look_m)).grown(mover.size.radius_m());
    let corridor = Bounds {
        min: Vector::new(reach.min.x, here.y.min(goal_y) - half_m, reach.min.z),
        max: Vector::new(reach.max.x, here.y.max(goal_y) + half_m, reach.max.z),
    };
    senses.bodies(&corridor, &mut |seen| {
        let bounds = seen.of.bounds(&seen.pose);
        // There is no rising over a room that it is in, or over its goal.
        if matches!(seen.class(), Some(Category::Fixed | Category::Driven))
            && bounds.distance_squared(here) > 0.0
            && bounds.distance_squared(Vector::new(here.x + way.x, goal_y, here.z + way.z)) > 0.0
        {
            tops.push(bounds);
        }
    });
    let (mut wanted_y, mut pace) = (goal_y, 1.0_f64);
    let samples = (look_m / SAMPLE_M).ceil().max(1.0);
    for along_m in (0..=samples as usize).map(|sample| look_m * sample as f64 / samples) {
        let at = here + ahead * along_m;
        let column = Bounds::around(at, Vector::new(0.0, f64::INFINITY, 0.0))
            .grown(mover.size.radius_m() + (look_m / samples / 2.0).min(way.norm() - along_m));
        let under = tops.iter().filter(|bounds| bounds.overlaps(&column)).map(|bounds| bounds.max.y);
        let Some(top) = under.chain(senses.ground_height(at.x, at.z)).reduce(f64::max) else { continue };
        wanted_y = wanted_y.max(top + half_m + CLEARANCE_M.min((way.norm() - along_m) / 2.0));
        let short_m = top + half_m - here.y;
        if short_m > 0.05 && along_m > 0.0 {
            pace = pace.min(((along_m - SAMPLE_M / 2.0) / short_m / 2.0).max(0.0));
        }
    }
    // A vehicle is slow to change its climb, so it is steered by where that will take it.
    let drift_m = if mover.propulsion().is_some() { mover.momentum.y * 2.0 * CLIMB_SECONDS } else { 0.0 };
    let band_m = if mover.propulsion().is_some() { 1.0 } else { (mover.speed * CLIMB_SECONDS).max(0.1) };
    Climb { lift: ((wanted_y - here.y - drift_m) / band_m).clamp(-1.0, 1.0), pace }
}
