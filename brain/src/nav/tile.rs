//! One square of the navmesh: convex polygons on which a walker's centre may be.

use std::rc::Rc;

use dee_model::space::Vector;
use smallvec::SmallVec;

use super::ground::Heights;

/// A tile's column and row.
pub(super) type TileCoord = (i32, i32);

/// The way to the tile beyond each side, numbered as Recast numbers them.
pub(super) const SIDES: [TileCoord; 4] = [(-1, 0), (0, 1), (1, 0), (0, -1)];

/// What is beyond a polygon's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Neighbour {
    Wall,
    Polygon(u16),
    /// The next tile, by its place in [`SIDES`].
    Side(u8),
}

#[derive(Debug)]
pub(super) struct Polygon {
    /// Each corner, with what is beyond the edge that starts there. The inside is where [`cross`] is positive.
    pub(super) corners: SmallVec<[(Vector, Neighbour); 6]>,
    /// Whether a door or a loose body is in the way here.
    pub(super) obstructed: bool,
    /// Whether it is too deep to wade.
    pub(super) water: bool,
    /// The land that it lies on, which may bend far more than its corners show.
    pub(super) heights: Option<Rc<Heights>>,
}

#[derive(Debug, Default)]
pub(super) struct Tile {
    pub(super) polygons: Vec<Polygon>,
    /// The edges along each side, each with its polygon.
    pub(super) sides: [Vec<(u16, Vector, Vector)>; 4],
}

/// The area that two vectors span, seen from above.
pub(super) fn cross(a: Vector, b: Vector) -> f64 {
    a.x * b.z - a.z * b.x
}

/// A vector without its height.
pub(super) fn horizontal(vector: Vector) -> Vector {
    Vector::new(vector.x, 0.0, vector.z)
}

impl Tile {
    pub(super) fn new(polygons: Vec<Polygon>) -> Self {
        let mut sides: [Vec<_>; 4] = Default::default();
        for (index, polygon) in (0..).zip(&polygons) {
            for (from, to, beyond) in polygon.edges() {
                if let Neighbour::Side(side) = beyond {
                    sides[usize::from(side)].push((index, from, to));
                }
            }
        }
        Self { polygons, sides }
    }

    /// A tile of bare ground.
    pub(super) fn open(corner: Vector, side_m: f64) -> Self {
        let corners = [(0.0, 0.0, 3), (side_m, 0.0, 2), (side_m, side_m, 1), (0.0, side_m, 0)];
        let corners = corners.map(|(x, z, side)| (corner + Vector::new(x, 0.0, z), Neighbour::Side(side)));
        let corners = corners.into_iter().collect();
        Self::new(vec![Polygon { corners, obstructed: false, water: false, heights: None }])
    }
}

impl Polygon {
    pub(super) fn edges(&self) -> impl Iterator<Item = (Vector, Vector, Neighbour)> {
        let next = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(next).map(|(&(from, beyond), &(to, _))| (from, to, beyond))
    }

    /// Its point that is nearest to `point`, seen from above.
    pub(super) fn nearest(&self, point: Vector) -> Vector {
        if self.edges().all(|(from, to, _)| cross(to - from, point - from) >= 0.0) {
            return Vector::new(point.x, self.height_at(point), point.z);
        }
        let on_edges = self.edges().map(|(from, to, _)| {
            let along = horizontal(to - from);
            from.lerp(&to, (along.dot(&(point - from)) / along.norm_squared().max(1e-12)).clamp(0.0, 1.0))
        });
        let gap = |on_edge: &Vector| horizontal(on_edge - point).norm_squared();
        let nearest = on_edges.min_by(|a, b| gap(a).total_cmp(&gap(b))).expect("a polygon has edges");
        let y = self.heights.as_ref().map_or(nearest.y, |heights| heights.at(nearest.x, nearest.z));
        Vector::new(nearest.x, y, nearest.z)
    }

    /// A polygon need not be flat, so this is the height of the triangle of its fan that holds the point.
    fn height_at(&self, point: Vector) -> f64 {
        if let Some(heights) = &self.heights {
            return heights.at(point.x, point.z);
        }
        let hub = self.corners[0].0;
        let height = |(from, to, _): (Vector, Vector, Neighbour)| {
            let (a, b, offset) = (from - hub, to - hub, point - hub);
            let (area, of_a, of_b) = (cross(a, b), cross(offset, b), cross(a, offset));
            (area > 1e-9 && of_a >= 0.0 && of_b >= 0.0).then(|| hub.y + (a.y * of_a + b.y * of_b) / area)
        };
        self.edges().find_map(height).unwrap_or(hub.y)
    }

    /// The edge by which the line from `origin` along `travel` leaves, and the share of `travel` by then.
    pub(super) fn exit(&self, origin: Vector, travel: Vector) -> Option<(usize, f64)> {
        let exits = self.edges().enumerate().filter_map(|(index, (from, to, _))| {
            let outward = -cross(to - from, travel);
            (outward > 1e-12).then(|| {
                let share = cross(to - from, origin - from) / outward;
                // Of two edges in one line, the one that the line really passes through comes first.
                let along = horizontal(to - from);
                let at = along.dot(&(origin + travel * share - from)) / along.norm_squared();
                (index, share, share + (at - at.clamp(0.0, 1.0)).abs())
            })
        });
        exits.min_by(|a, b| a.2.total_cmp(&b.2)).map(|(index, share, _)| (index, share))
    }
}
