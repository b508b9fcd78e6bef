//! Scattered things that are too far away for their models, as flat shapes in the land's own meshes.
//!
//! Where the land's cells are wider than a scatter's, only some of its things are drawn, and larger. They grow and
//! the rest shrink as the land morphs.

use dee_model::terrain::{LandFilter, Scatter};
use glam::{IVec2, Vec2, Vec3, Vec4};

use super::vertex::Vertex;
use crate::assets::{Mesh, Slice};

/// The most cells, along each axis, that one cutout stands for. Further away only the ground's colour is left.
const MAX_STRIDE: i32 = 4;
/// A thing is left out where the land's cells are more than this many times its height.
const MAX_CELL_HEIGHTS: f32 = 5.0;
const SLICES: usize = 12;
/// A slice's furthest point is further out than most of its edge.
const WIDTH_SHARE: f32 = 0.85;

/// The outline of an upright thing, as four rows from its foot and then its tip.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::scene) struct Silhouette {
    /// Each has its height.
    rows: [(f32, Slice); 4],
    height_m: f32,
}

impl Silhouette {
    const WIDEST_ROW: usize = 2;

    /// `slice_at` takes a height above the ground.
    pub(in crate::scene) fn fit(height_m: f32, slice_at: impl Fn(f32) -> Slice) -> Self {
        let slices: [_; SLICES] = std::array::from_fn(|index| {
            let at_m = (index as f32 + 0.5) / SLICES as f32 * height_m;
            (at_m, slice_at(at_m))
        });
        let radius_m = |index: usize| slices[index].1.radius_m;
        let widest =
            (1..SLICES - 1).fold(1, |best, it| if radius_m(it) > radius_m(best) { it } else { best });
        let neck = (0..widest).rfind(|&index| radius_m(index) < radius_m(widest) * 0.45).unwrap_or(0);
        let shoulder = (widest + 2 * SLICES).div_ceil(3).min(SLICES - 1);
        // The top of a trunk has the colour of the leaves, which would otherwise fade to brown at their lower edge.
        let neck = (slices[neck].0, Slice { color: slices[widest].1.color * 0.7, ..slices[neck].1 });
        Self { rows: [(-0.1 * height_m, slices[0].1), neck, slices[widest], slices[shoulder]], height_m }
    }

    pub(super) fn color(&self) -> Vec3 {
        self.rows[Self::WIDEST_ROW].1.color
    }

    fn radius_m(&self) -> f32 {
        self.rows[Self::WIDEST_ROW].1.radius_m * WIDTH_SHARE
    }
}

/// How one scatter is drawn in the distance.
#[derive(Clone, PartialEq)]
pub(in crate::scene) struct Cutout {
    pub(super) scatter: Scatter,
    /// The same without its limits of height and slope, which is quick to ask.
    pub(super) unfiltered: Scatter,
    pub(super) silhouette: Silhouette,
    /// The share of the ground that its things hide from above, where they stand.
    pub(super) cover: f32,
    /// Within this distance of the camera, they are drawn as models.
    pub(super) nearest_m: f32,
}

impl Cutout {
    pub(in crate::scene) fn new(scatter: &Scatter, silhouette: Silhouette, nearest_m: f32) -> Self {
        let cover = std::f32::consts::PI * (silhouette.radius_m() / scatter.spacing as f32).powi(2);
        let unfiltered = Scatter { filter: LandFilter::default(), ..scatter.clone() };
        Self { scatter: scatter.clone(), unfiltered, silhouette, cover, nearest_m }
    }

    /// Where the land's cells are this wide, only the scatter's cells at multiples of this are drawn, if any.
    pub(super) fn stride(&self, cell_m: i32) -> Option<i32> {
        let stride =
            ((f64::from(cell_m) / self.scatter.spacing).ceil().min(1e3) as u32).next_power_of_two() as i32;
        (stride <= MAX_STRIDE && cell_m as f32 <= self.silhouette.height_m * MAX_CELL_HEIGHTS)
            .then_some(stride)
    }

    /// What multiplies the width and the height of a cell's thing.
    fn scale(&self, cell: IVec2, cell_m: i32) -> Vec2 {
        let stride = self.stride(cell_m).filter(|&stride| cell % stride == IVec2::ZERO).unwrap_or(0) as f32;
        Vec2::new(stride.powf(0.7), stride.powf(0.35))
    }

    /// The most that one reaches from the point that it stands on.
    pub(super) fn reach_m(&self) -> f32 {
        (self.silhouette.height_m * 2.0).max(self.silhouette.radius_m() * 3.0)
    }

    /// Adds the thing of one cell. `foot` is the ground that it stands on, and `shade` multiplies its colours.
    pub(super) fn push(&self, (cell, cell_m): (IVec2, i32), foot: Vertex, shade: f32, mesh: &mut Mesh) {
        /// How far each row's faces, and the tip's, look upward.
        const UPWARD: [f32; 5] = [0.1, -0.3, 0.35, 0.75, 1.6];
        let Silhouette { rows, height_m } = self.silhouette;
        let (own, coarser) = (self.scale(cell, cell_m), self.scale(cell, cell_m * 2));
        let first = mesh.positions.len() as u32;
        for corner in 0..9 {
            let (row, side) = (corner / 2, if corner == 8 { 0.0 } else { (corner % 2) as f32 * 2.0 - 1.0 });
            let (up_m, slice) = rows.get(row).copied().unwrap_or((height_m, rows[3].1));
            let spread = Vec2::new(side * slice.radius_m * WIDTH_SHARE, up_m);
            let color = (slice.color * shade).extend(0.0);
            let shape = Vec4::from((spread * own, spread * coarser));
            let normal = Vec3::new(side * 0.8, UPWARD[row], 0.6).normalize();
            Vertex { normal, color, coarser: [foot.coarser[0].with_w(self.nearest_m), shape, color], ..foot }
                .push(mesh);
        }
        mesh.indices
            .extend([0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5, 4, 5, 6, 6, 5, 7, 6, 7, 8].map(|it| first + it));
    }
}
