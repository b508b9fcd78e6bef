//! One triangle of the land.

use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::Vector;

use super::base::metres;

/// The last sample at or before a coordinate. It is kept near the world's limits, so that counting on cannot overflow.
#[inline]
pub(super) fn cell_of(coordinate: f64) -> i32 {
    // Not `floor`, which is a library call on the baseline x86-64.
    let coordinate = coordinate.clamp(-2.0 * MAX_COORDINATE_M, 2.0 * MAX_COORDINATE_M);
    coordinate as i32 - i32::from(coordinate < f64::from(coordinate as i32))
}

/// Half of a square metre of land.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facet {
    /// The corner that is a right angle when seen from above.
    corner: Vector,
    /// 1 if its other corners are toward +x and +z of that one, and otherwise -1.
    toward: f64,
    /// How far it rises in a metre along x, and along z.
    gradient: (f64, f64),
}

impl Facet {
    /// The two halves of a cell, from its samples at (x, z), (x + 1, z), (x, z + 1) and (x + 1, z + 1).
    #[inline]
    pub(super) fn pair(x: i32, z: i32, samples: [i32; 4]) -> [Self; 2] {
        let (x, z) = (f64::from(x), f64::from(z));
        let [first, right, below, last] = samples.map(metres);
        [
            Self { corner: Vector::new(x, first, z), toward: 1.0, gradient: (right - first, below - first) },
            Self {
                corner: Vector::new(x + 1.0, last, z + 1.0),
                toward: -1.0,
                gradient: (last - below, last - right),
            },
        ]
    }

    /// The one that a point is over.
    #[inline]
    pub(super) fn under(x: f64, z: f64, sample: impl Fn(i32, i32) -> i32) -> Self {
        let (column, row) = (cell_of(x), cell_of(z));
        let is_far = (x - f64::from(column)) + (z - f64::from(row)) > 1.0;
        let own = sample(column + i32::from(is_far), row + i32::from(is_far));
        let samples = [own, sample(column + 1, row), sample(column, row + 1), own];
        Self::pair(column, row, samples)[usize::from(is_far)]
    }

    /// The height of its plane, which goes on beyond its edges.
    #[inline]
    pub(super) fn height(&self, x: f64, z: f64) -> f64 {
        self.corner.y + self.gradient.0 * (x - self.corner.x) + self.gradient.1 * (z - self.corner.z)
    }

    /// How far a point is above its plane, measured vertically.
    #[inline]
    pub(super) fn drop_from(&self, point: Vector) -> f64 {
        point.y - self.height(point.x, point.z)
    }

    #[inline]
    pub(super) fn covers(&self, point: Vector) -> bool {
        let (x, z) = ((point.x - self.corner.x) * self.toward, (point.z - self.corner.z) * self.toward);
        x >= 0.0 && z >= 0.0 && x + z <= 1.0
    }

    #[inline]
    pub(super) fn normal(&self) -> Vector {
        let upward = Vector::new(-self.gradient.0, 1.0, -self.gradient.1);
        upward * (1.0 / upward.norm())
    }

    pub(super) fn slope_degrees(&self) -> f64 {
        let (x, z) = self.gradient;
        libm::atan((x * x + z * z).sqrt()).to_degrees()
    }

    /// Anticlockwise from above.
    #[inline]
    pub(super) fn corners(&self) -> [Vector; 3] {
        let along_x = Vector::new(1.0, self.gradient.0, 0.0) * self.toward;
        let along_z = Vector::new(0.0, self.gradient.1, 1.0) * self.toward;
        [self.corner, self.corner + along_z, self.corner + along_x]
    }

    /// The heights of its lowest and highest corners.
    #[inline]
    pub(super) fn height_range(&self) -> (f64, f64) {
        let (x, z) = (self.gradient.0 * self.toward, self.gradient.1 * self.toward);
        (self.corner.y + x.min(z).min(0.0), self.corner.y + x.max(z).max(0.0))
    }
}
