//! A walker's size, and the sizes of the navmesh's cells and tiles that follow from it.

use std::hash::Hash;

use dee_model::catalog::Layers;
use dee_model::space::{Bounds, Vector};

use super::tile::TileCoord;

const TILE_CELLS: f64 = 64.0;

/// All that a navmesh depends on in a walker. Walkers of one size share tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct WalkerSize {
    radius_cm: u32,
    height_cm: u32,
    layers: (u8, u32),
    step_cm: u32,
    slope_degrees: u8,
    wading_cm: u32,
    draft_cm: u32,
    /// Whether it is a boat, whose only floor is the water.
    floats: bool,
}

impl WalkerSize {
    pub(super) fn new(radius_m: f64, height_m: f64, Layers { layer, ignores }: Layers) -> Self {
        let [radius_cm, height_cm] = [radius_m, height_m].map(centimetres);
        Self { radius_cm, height_cm, layers: (layer, ignores), ..Self::default() }
    }

    pub(super) fn climbing(self, step_m: f64, slope_degrees: f64) -> Self {
        Self { step_cm: centimetres(step_m), slope_degrees: slope_degrees.min(88.0) as u8, ..self }
    }

    /// See [`Self::wading_m`] and [`Self::draft_m`].
    pub(super) fn wading(self, wading_m: f64, draft_m: f64) -> Self {
        Self { wading_cm: centimetres(wading_m), draft_cm: centimetres(draft_m), ..self }
    }

    pub(super) fn afloat(self) -> Self {
        Self { floats: true, ..self }
    }

    pub(super) fn radius_m(self) -> f64 {
        f64::from(self.radius_cm) / 100.0
    }

    pub(super) fn height_m(self) -> f64 {
        f64::from(self.height_cm) / 100.0
    }

    pub(super) fn step_m(self) -> f64 {
        f64::from(self.step_cm) / 100.0
    }

    pub(super) fn slope_degrees(self) -> f64 {
        self.slope_degrees.into()
    }

    pub(super) fn floats(self) -> bool {
        self.floats
    }

    /// The deepest water that it walks through or, for a boat, the shallowest that it floats in.
    pub(super) fn wading_m(self) -> f64 {
        f64::from(self.wading_cm) / 100.0
    }

    /// How far under the surface its feet, or its keel, are when it floats.
    pub(super) fn draft_m(self) -> f64 {
        f64::from(self.draft_cm) / 100.0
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

fn centimetres(metres: f64) -> u32 {
    (metres * 100.0).round() as u32
}
