//! The ground that a body takes up, between two heights.

use dee_geometry::Solid;
use dee_model::catalog::Shape;
use dee_model::space::{Bounds, Vector};

use super::body::BakeBody;

/// A corner is cut off only by more than this, so that small things stay boxes, which make fewer polygons.
const CORNER_SLACK_M: f64 = 0.6;

/// An octagon seen from above: the least and the most of x, z, x + z and x - z.
#[derive(Clone, Copy, Debug)]
pub(super) struct Footprint([(f64, f64); 4]);

impl Footprint {
    const EMPTY: Self = Self([(f64::INFINITY, f64::NEG_INFINITY); 4]);

    /// One for all of a body that is between these heights, if any is.
    pub(super) fn of(body: &BakeBody<'_>, heights: (f64, f64)) -> Option<Self> {
        if body.bounds.max.y < heights.0 || body.bounds.min.y > heights.1 {
            return None;
        }
        let is_upright = (body.pose.rotation * Vector::y()).y > 0.999;
        if let Shape::Ball { radius } | Shape::Capsule { radius, .. } | Shape::Cylinder { radius, .. } =
            *body.shape
            && is_upright
        {
            return Some(Self::EMPTY.with(body.pose.position).grown(radius));
        }
        let mut whole = Self::EMPTY;
        Solid::new(body.shape)
            .triangles(&body.pose, &body.bounds, |it| whole = whole.with_triangle(it, heights));
        whole.unless_empty()
    }

    /// One for each of a body's triangles near `space`, for a body that may be hollow or concave.
    pub(super) fn each_of(
        body: &BakeBody<'_>,
        space: &Bounds,
        heights: (f64, f64),
        mut visit: impl FnMut(Self),
    ) {
        Solid::new(body.shape).triangles(&body.pose, space, |triangle| {
            Self::EMPTY.with_triangle(triangle, heights).unless_empty().into_iter().for_each(&mut visit);
        });
    }

    pub(super) fn of_box(min: (f64, f64), max: (f64, f64)) -> Self {
        let any = (f64::NEG_INFINITY, f64::INFINITY);
        Self([(min.0, max.0), (min.1, max.1), any, any])
    }

    pub(super) fn width_m(self) -> f64 {
        (self.0[0].1 - self.0[0].0).max(self.0[1].1 - self.0[1].0)
    }

    #[must_use]
    pub(super) fn grown(self, metres: f64) -> Self {
        let [x, z, sum, difference] = self.0;
        let grow = |(least, most): (f64, f64), by: f64| (least - by, most + by);
        let slanted = metres * std::f64::consts::SQRT_2;
        Self([grow(x, metres), grow(z, metres), grow(sum, slanted), grow(difference, slanted)])
    }

    pub(super) fn z_range(self) -> (f64, f64) {
        self.0[1]
    }

    /// The least and the most x that it covers along one line.
    pub(super) fn x_range_at(self, z: f64) -> (f64, f64) {
        let [x, _, sum, difference] = self.0;
        let least = (sum.0 - z).max(difference.0 + z) - CORNER_SLACK_M;
        let most = (sum.1 - z).min(difference.1 + z) + CORNER_SLACK_M;
        (x.0.max(least), x.1.min(most))
    }

    fn unless_empty(self) -> Option<Self> {
        (self.0[0].0 <= self.0[0].1).then_some(self)
    }

    fn with(mut self, point: Vector) -> Self {
        for (range, value) in self.0.iter_mut().zip([point.x, point.z, point.x + point.z, point.x - point.z])
        {
            *range = (range.0.min(value), range.1.max(value));
        }
        self
    }

    /// Takes in the part of a triangle that is between two heights.
    fn with_triangle(mut self, [a, b, c]: [Vector; 3], (low, high): (f64, f64)) -> Self {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            if (low..=high).contains(&from.y) {
                self = self.with(from);
            }
            for level in [low, high].into_iter().filter(|level| (from.y < *level) != (to.y < *level)) {
                self = self.with(from.lerp(&to, (level - from.y) / (to.y - from.y)));
            }
        }
        self
    }
}
