//! Rays against the land.

use dee_model::space::Vector;

use super::land::Land;

/// A ray is followed over at most this much land, so that one along the horizon ends.
pub const MAX_RAY_M: f64 = 10_000.0;

/// The distances at which a ray crosses a family of parallel edges, which are a unit apart.
struct Crossings {
    next_m: f64,
    apart_m: f64,
}

impl Crossings {
    /// `position` is measured across the edges at `start_m`, and grows by `rate` in each metre of the ray.
    fn new(start_m: f64, position: f64, rate: f64) -> Self {
        let (past, apart_m) = (position - libm::floor(position), 1.0 / rate.abs());
        let ahead = if rate > 0.0 { 1.0 - past } else { past };
        Self { next_m: if apart_m.is_finite() { start_m + ahead * apart_m } else { f64::INFINITY }, apart_m }
    }
}

impl Land {
    /// How far along a ray the land is, and its normal there. The distance is zero if the ray starts under it.
    pub fn cast_ray(&self, origin: Vector, unit_direction: Vector, max_m: f64) -> Option<(f64, Vector)> {
        let above_m = origin.y - self.whole_height_range().1;
        if above_m > 0.0 && unit_direction.y >= 0.0 {
            return None;
        }
        let mut from_m = if above_m > 0.0 { above_m / -unit_direction.y } else { 0.0 };
        let (start, end_m) = (origin + unit_direction * from_m, max_m.min(from_m + MAX_RAY_M));
        // Past this distance a metre more may not change the sum, and the ray would never end.
        if !(from_m <= end_m && from_m < 1e12 && (start + unit_direction).sum().is_finite()) {
            return None;
        }
        let mut edges = [
            Crossings::new(from_m, start.x, unit_direction.x),
            Crossings::new(from_m, start.z, unit_direction.z),
            Crossings::new(from_m, start.x + start.z, unit_direction.x + unit_direction.z),
        ];
        let ceiling = origin.y - above_m;
        loop {
            // Between two crossings the ray is over one facet.
            let to_m = edges.iter().fold(end_m, |nearest, it| nearest.min(it.next_m));
            let [from, middle, to] =
                [from_m, (from_m + to_m) / 2.0, to_m].map(|metres| origin + unit_direction * metres);
            let facet = self.facet(middle.x, middle.z);
            let (before, after) = (facet.drop_from(from), facet.drop_from(to));
            if before < 0.0 || after < 0.0 || (after == 0.0 && before > 0.0) {
                let share = if before > 0.0 { before / (before - after) } else { 0.0 };
                return Some((from_m + (to_m - from_m) * share, facet.normal()));
            }
            if to_m >= end_m || (to.y > ceiling && unit_direction.y >= 0.0) {
                return None;
            }
            edges.iter_mut().filter(|it| it.next_m <= to_m).for_each(|it| it.next_m += it.apart_m);
            from_m = to_m;
        }
    }
}
