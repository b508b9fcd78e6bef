//! Exact distances to one triangle, which is what a character on a mesh spends its time on.

use dee_model::space::Vector;

use crate::gap::Gap;

/// A triangle about its own centre, along the world's axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle {
    pub(crate) corners: [Vector; 3],
    normal: Vector,
    pub(crate) reach_m: f64,
}

impl Triangle {
    /// The triangle, and where its centre is.
    pub(crate) fn new(corners: [Vector; 3]) -> (Self, Vector) {
        let centre = (corners[0] + corners[1] + corners[2]) / 3.0;
        let corners @ [a, b, c] = corners.map(|corner| corner - centre);
        let normal = (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_else(Vector::y);
        let reach_m = a.norm_squared().max(b.norm_squared()).max(c.norm_squared()).sqrt();
        (Self { corners, normal, reach_m }, centre)
    }

    fn edges(&self) -> [(Vector, Vector); 3] {
        let [a, b, c] = self.corners;
        [(a, b - a), (b, c - b), (c, a - c)]
    }

    /// Whether a point is straight in front of it or behind it.
    fn covers(&self, point: Vector) -> bool {
        self.edges().iter().all(|(start, along)| along.cross(&(point - start)).dot(&self.normal) >= -1e-12)
    }

    /// The gap from it to everything within `radius` of a line. Either side of it is solid.
    pub(crate) fn gap_to_round(&self, ends: [Vector; 2], radius: f64, within_m: f64) -> Option<Gap> {
        let side = if (ends[0] + ends[1]).dot(&self.normal) < 0.0 { -self.normal } else { self.normal };
        let [near, far] = if ends[0].dot(&side) <= ends[1].dot(&side) { ends } else { [ends[1], ends[0]] };
        let (low, high) = (near.dot(&side), far.dot(&side));
        if low - radius > within_m {
            return None;
        }
        let lowest = if low < 0.0 { near.lerp(&far, low / (low - high)) } else { near };
        if self.covers(lowest) {
            return Some(Gap { distance: low - radius, normal: side, point: lowest - side * low.max(0.0) });
        }
        let pairs = self.edges().map(|edge| nearest_between((near, far - near), edge));
        let apart = |(mine, theirs): &(Vector, Vector)| (mine - theirs).norm_squared();
        let (mine, point) = pairs.into_iter().min_by(|a, b| apart(a).total_cmp(&apart(b)))?;
        let length = (mine - point).norm();
        let normal = if length > 1e-9 { (mine - point) / length } else { side };
        Some(Gap { distance: length - radius, normal, point })
    }

    /// How far along a ray it is, and its normal on the ray's side.
    pub(crate) fn cast_ray(&self, origin: Vector, direction: Vector, max_m: f64) -> Option<(f64, Vector)> {
        let closing = -direction.dot(&self.normal);
        let distance = origin.dot(&self.normal) / closing;
        ((0.0..=max_m).contains(&distance) && self.covers(origin + direction * distance))
            .then(|| (distance, self.normal * closing.signum()))
    }
}

/// The nearest points of two lines, each given as its start and its span. Only the first may have no length.
fn nearest_between((first, along): (Vector, Vector), (second, across): (Vector, Vector)) -> (Vector, Vector) {
    let offset = first - second;
    let (a, b, c) = (along.norm_squared(), along.dot(&across), across.norm_squared());
    let (d, e) = (along.dot(&offset), across.dot(&offset));
    let share = |part: f64, whole: f64| if whole > 1e-18 { (part / whole).clamp(0.0, 1.0) } else { 0.0 };
    let on_second = share(b * share(b * e - c * d, a * c - b * b) + e, c);
    (first + along * share(b * on_second - d, a), second + across * on_second)
}
