//! A walker's size, and the sizes of the navmesh's cells and tiles that follow from it.

use std::hash::Hash;

use dee_model::catalog::Layers;
use dee_model::space::{Bounds, Pose, Vector};

use super::tile::TileCoord;
use crate::senses::SensedBody;

const TILE_CELLS: f64 = 64.0;

/// All that a navmesh depends on in a walker. Walkers of one size share tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct WalkerSize {
    radius_cm: u32,
    height_cm: u32,
    layers: (u8, u32),
}

impl WalkerSize {
    pub(super) fn of(me: &SensedBody<'_>) -> Option<Self> {
        let dynamic = me.of.dynamic.as_ref()?;
        let Bounds { min, max } = dynamic.shape.bounds(&Pose::default());
        let (extent_cm, Layers { layer, ignores }) = ((max - min) * 100.0, dynamic.layers);
        Some(Self {
            radius_cm: (extent_cm.x.max(extent_cm.z) / 2.0).round() as u32,
            height_cm: extent_cm.y.round() as u32,
            layers: (layer, ignores),
        })
    }

    pub(super) fn radius_m(self) -> f64 {
        f64::from(self.radius_cm) / 100.0
    }

    pub(super) fn height_m(self) -> f64 {
        f64::from(self.height_cm) / 100.0
    }

    /// A walker is seven cells wide, so it finds any gap of eight.
    pub(super) fn cell_m(self) -> f64 {
        (self.radius_m() / 3.5).clamp(0.08, 0.3)
    }

    /// How many cells from a wall its centre stays.
    pub(super) fn margin_cells(self) -> u16 {
        (self.radius_m() / self.cell_m() - 0.501).ceil().clamp(1.0, 100.0) as u16
    }

    /// How far past its sides a tile looks, so that its neighbours agree with it about those sides.
    pub(super) fn border_cells(self) -> u16 {
        self.margin_cells() + 3
    }

    pub(super) fn tile_m(self) -> f64 {
        TILE_CELLS * self.cell_m()
    }

    pub(super) fn tile_at(self, point: Vector) -> TileCoord {
        ((point.x / self.tile_m()).floor() as i32, (point.z / self.tile_m()).floor() as i32)
    }

    pub(super) fn corner_of(self, (x, z): TileCoord) -> Vector {
        Vector::new(x.into(), 0.0, z.into()) * self.tile_m()
    }

    /// The space whose bodies shape a tile.
    pub(super) fn bake_bounds(self, corner: Vector) -> Bounds {
        let border_m = f64::from(self.border_cells()) * self.cell_m();
        let (low, high) = (-border_m, self.tile_m() + border_m);
        Bounds { min: corner + Vector::new(low, -1e8, low), max: corner + Vector::new(high, 1e8, high) }
    }

    pub(super) fn layers(self) -> Layers {
        Layers { layer: self.layers.0, ignores: self.layers.1 }
    }
}
