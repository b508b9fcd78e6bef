//! The land and the water over one tile, at each whole metre, as they are for a walker of one size.

use dee_geometry::terrain::Land;
use dee_model::space::{Bounds, Vector};
use dee_model::terrain::HEIGHT_STEPS_PER_M;

use super::body::{BakeBody, Role};
use super::size::WalkerSize;

/// Paths keep this far below a walker's steepest slope, since its round foot also touches the land beside it.
const SLOPE_MARGIN_DEGREES: f64 = 2.0;
/// The highest bank that a swimmer is taken to climb out on.
const MAX_BANK_M: f64 = 0.8;

/// What one square metre is to a walker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Footing {
    Open,
    /// Too deep to wade.
    Water,
    /// Too steep or, for a boat, too shallow.
    Blocked,
}

/// What is under a tile.
#[derive(Clone, Copy)]
pub(super) struct Floor<'a> {
    pub(super) land: Option<&'a Land>,
    /// Whether there is flat ground at y = 0.
    pub(super) is_flat: bool,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    /// Minus infinity if there is none.
    floor: f64,
    /// The surface of the water, if that is too deep to wade, or deep enough to float in.
    deep_level: Option<f64>,
}

#[derive(Debug)]
pub(super) struct Ground {
    size: WalkerSize,
    /// The x and z of the first sample.
    origin: (i32, i32),
    columns: usize,
    /// Row by row.
    samples: Vec<Sample>,
}

/// The height of a walker's feet over one tile.
#[derive(Debug)]
pub(super) struct Heights {
    origin: (i32, i32),
    columns: usize,
    values: Vec<f32>,
}

/// The first and the last whole metres of x and of z that cover a space.
pub(super) fn sample_range(space: &Bounds) -> [std::ops::RangeInclusive<i32>; 2] {
    [0, 2].map(|axis| space.min[axis].floor() as i32..=space.max[axis].ceil() as i32)
}

impl Ground {
    /// The water is the sea, and any pools among `bodies`.
    pub(super) fn new(size: WalkerSize, space: &Bounds, floor: Floor<'_>, bodies: &[BakeBody<'_>]) -> Self {
        let ([xs, zs], sea) = (sample_range(space), floor.land.and_then(Land::sea_level));
        let pools = Vec::from_iter(bodies.iter().filter(|body| body.role == Role::Pool));
        // A pool may end between two samples, and a walker keeps clear of its edge.
        let margin_m = if size.floats() { 0.0 } else { size.radius_m() };
        let sample = |x: i32, z: i32| {
            let floor = match floor.land {
                Some(land) => f64::from(land.sample(x, z)) / HEIGHT_STEPS_PER_M,
                None if floor.is_flat => 0.0,
                None => f64::NEG_INFINITY,
            };
            let over = pools.iter().filter(|pool| pool.covers(x.into(), z.into(), margin_m));
            // A tank on a tower does not flood the ground under it.
            let reaching = over.filter(|pool| size.floats() || pool.bounds.min.y < floor + size.wading_m());
            let level = reaching.map(|pool| pool.bounds.max.y).chain(sea).reduce(f64::max);
            Sample { floor, deep_level: level.filter(|level| level - floor > size.wading_m()) }
        };
        let samples = zs.clone().flat_map(|z| xs.clone().map(move |x| (x, z))).map(|(x, z)| sample(x, z));
        Self {
            size,
            origin: (*xs.start(), *zs.start()),
            columns: xs.clone().count(),
            samples: samples.collect(),
        }
    }

    /// Each square metre's least x and z, with what it is.
    pub(super) fn cells(&self) -> impl Iterator<Item = (i32, i32, Footing)> {
        let most = (self.size.slope_degrees() - SLOPE_MARGIN_DEGREES).max(0.5).to_radians().tan();
        let rows = self.samples.len() / self.columns;
        (0..rows - 1).flat_map(|row| (0..self.columns - 1).map(move |column| (column, row))).map(
            move |(column, row)| {
                let footing = self.footing(self.corners(column, row), most);
                (self.origin.0 + column as i32, self.origin.1 + row as i32, footing)
            },
        )
    }

    /// Where a walker's feet are at a whole metre.
    pub(super) fn point(&self, x: i32, z: i32) -> Vector {
        let sample = self.samples[(z - self.origin.1) as usize * self.columns + (x - self.origin.0) as usize];
        Vector::new(x.into(), self.feet(sample), z.into())
    }

    /// The lowest and the highest that its feet are.
    pub(super) fn height_range(&self) -> (f64, f64) {
        let heights = self.samples.iter().map(|sample| self.feet(*sample));
        heights.fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)))
    }

    /// The most that the land rises in a metre, where that is not too steep.
    pub(super) fn steepest_gradient(&self) -> f64 {
        let gradients = self.cells().filter(|(.., footing)| *footing == Footing::Open).map(|(x, z, _)| {
            let corners = self.corners((x - self.origin.0) as usize, (z - self.origin.1) as usize);
            gradient_squared(corners.map(|sample| sample.floor))
        });
        gradients.fold(0.0, f64::max).sqrt()
    }

    pub(super) fn heights(&self) -> Heights {
        // A sample with no floor is beside no polygon, but it must not spoil the sums at a polygon's edge.
        let value =
            |sample: &Sample| Some(self.feet(*sample) as f32).filter(|y| y.is_finite()).unwrap_or(0.0);
        Heights {
            origin: self.origin,
            columns: self.columns,
            values: self.samples.iter().map(value).collect(),
        }
    }

    fn corners(&self, column: usize, row: usize) -> [Sample; 4] {
        [0, 1, self.columns, self.columns + 1]
            .map(|offset| self.samples[row * self.columns + column + offset])
    }

    fn feet(&self, sample: Sample) -> f64 {
        sample.deep_level.map_or(sample.floor, |level| sample.floor.max(level - self.size.draft_m()))
    }

    fn footing(&self, corners: [Sample; 4], most_gradient: f64) -> Footing {
        let is_all_deep = corners.iter().all(|corner| corner.deep_level.is_some());
        if self.size.floats() {
            return if is_all_deep { Footing::Open } else { Footing::Blocked };
        }
        let is_gentle = gradient_squared(corners.map(|corner| corner.floor)) <= most_gradient * most_gradient;
        match corners.iter().find_map(|corner| corner.deep_level) {
            None if is_gentle => Footing::Open,
            Some(level) if is_gentle || corners.iter().all(|corner| corner.floor < level + MAX_BANK_M) => {
                Footing::Water
            }
            _ => Footing::Blocked,
        }
    }
}

/// At least that of either of a cell's triangles.
fn gradient_squared([a, b, c, d]: [f64; 4]) -> f64 {
    (b - a).abs().max((d - c).abs()).powi(2) + (c - a).abs().max((d - b).abs()).powi(2)
}

impl Heights {
    pub(super) fn at(&self, x: f64, z: f64) -> f64 {
        let split = |metres: f64, count: usize| {
            let index = (metres.max(0.0) as usize).min(count - 2);
            (index, (metres - index as f64).clamp(0.0, 1.0))
        };
        let (column, across) = split(x - f64::from(self.origin.0), self.columns);
        let (row, down) = split(z - f64::from(self.origin.1), self.values.len() / self.columns);
        let along_row = |row: usize| {
            let [left, right] =
                [0, 1].map(|offset| f64::from(self.values[row * self.columns + column + offset]));
            left + (right - left) * across
        };
        along_row(row) + (along_row(row + 1) - along_row(row)) * down
    }
}
