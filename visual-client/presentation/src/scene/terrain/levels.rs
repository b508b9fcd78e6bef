//! Which squares of land are drawn, and how finely.
//!
//! Every chunk has the same number of cells, and each level's cells are twice as wide as the last's. A chunk is drawn
//! if any of it is within its level's range of the focus, less those of its quarters that are drawn as finer chunks.

use dee_model::space::Bounds;
use dee_model::terrain::DRAW_DISTANCE_M;
use glam::{DVec2, IVec2};

/// A level's range, in sides of its chunks. A chunk reaches up to its diagonal beyond that, and must end before the
/// next level begins to morph, which needs more than √2 / (2 × `MORPH_START` - 1).
const RANGE_SIDES: f64 = 2.5;
/// The focus may be a little way from the camera.
const FURTHEST_M: f64 = DRAW_DISTANCE_M + 40.0;
const ALL_QUARTERS: u8 = 0b1111;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ChunkId {
    /// How many cells it has along a side, which is even.
    pub(super) cells: i32,
    /// The side of a cell, which is a power of two.
    pub(super) cell_m: i32,
    /// Its least x and z, in metres.
    pub(super) corner: IVec2,
}

impl ChunkId {
    pub(super) fn side_m(self) -> i32 {
        self.cells * self.cell_m
    }

    pub(super) fn range_m(self) -> f64 {
        f64::from(self.side_m()) * RANGE_SIDES
    }

    /// How far its nearest point is from a point.
    pub(super) fn distance_m(self, from: DVec2) -> f64 {
        from.clamp(self.corner.as_dvec2(), (self.corner + self.side_m()).as_dvec2()).distance(from)
    }

    /// Whether it depends on any land within the bounds. Its normals are taken from up to two cells outside it.
    pub(super) fn depends_on(self, bounds: &Bounds) -> bool {
        let min = (self.corner - 2 * self.cell_m).as_dvec2();
        let max = (self.corner + self.side_m() + 2 * self.cell_m).as_dvec2();
        min.x <= bounds.max.x && bounds.min.x <= max.x && min.y <= bounds.max.z && bounds.min.z <= max.y
    }

    /// Which half it is along x and along z, for each quarter in the order of their bits.
    pub(super) const QUARTERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

    /// The bits of the quarters that are drawn as finer chunks.
    fn finer_quarters(self, focus: DVec2) -> u8 {
        let is_drawn = |half: IVec2| {
            let child =
                Self { cell_m: self.cell_m / 2, corner: self.corner + half * self.side_m() / 2, ..self };
            self.cell_m > 1 && child.distance_m(focus) < child.range_m()
        };
        (0..).zip(Self::QUARTERS).map(|(bit, half)| u8::from(is_drawn(half)) << bit).sum()
    }
}

/// Lists the chunks that are drawn round a focus, nearest first, each with the bits of its hidden quarters.
pub(super) fn select(cells: i32, focus: DVec2, chunks: &mut Vec<(ChunkId, u8)>) {
    let rings = RANGE_SIDES.ceil() as i32;
    chunks.clear();
    for cell_m in (0..).map(|level| 1 << level) {
        let level = ChunkId { cells, cell_m, corner: IVec2::ZERO };
        let middle = (focus / f64::from(level.side_m())).floor().as_ivec2();
        for step in (0..=rings).flat_map(ring) {
            let chunk = ChunkId { corner: (middle + step) * level.side_m(), ..level };
            if chunk.distance_m(focus) < level.range_m().min(FURTHEST_M) {
                let hidden = chunk.finer_quarters(focus);
                chunks.extend((hidden != ALL_QUARTERS).then_some((chunk, hidden)));
            }
        }
        if level.range_m() >= FURTHEST_M {
            return;
        }
    }
}

/// The squares of a grid that are this many steps from its middle one, counting a diagonal step as one.
pub(in crate::scene) fn ring(steps: i32) -> impl Iterator<Item = IVec2> {
    (-steps..=steps).flat_map(move |z| {
        let stride = if z.abs() == steps { 1 } else { 2 * steps as usize };
        (-steps..=steps).step_by(stride).map(move |x| IVec2::new(x, z))
    })
}
